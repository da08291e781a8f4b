#include "views/export/ExportDialog.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

namespace irscope {

ExportDialog::ExportDialog(QWidget* parent, const QString& title, const QString& stem, Sheet sheet,
                           std::optional<QRectF> visible)
    : QFileDialog(parent, title), m_sheet(std::move(sheet)), m_part(new QComboBox), m_theme(new QComboBox) {
  setObjectName("export-dialog");
  setAttribute(Qt::WA_DeleteOnClose);
  setOption(DontUseNativeDialog); // A native dialog has no room for our choices.
  setAcceptMode(AcceptSave);
  QStringList filters{"SVG image (*.svg)", "PNG image (*.png)", "PDF document (*.pdf)"};
  if (m_sheet.picture->isGraph()) filters += "Graphviz source (*.dot)";
  setNameFilters(filters);
  setDefaultSuffix("svg");
  selectFile(stem + ".svg");
  addChoices(visible);
  connect(this, &QFileDialog::filterSelected, this,
          [this](const QString& filter) { setDefaultSuffix(filter.right(4).left(3)); });
  connect(this, &QFileDialog::fileSelected, this, &ExportDialog::choose);
}

void ExportDialog::addChoices(std::optional<QRectF> visible) {
  const Picture& picture = *m_sheet.picture;
  m_part->setObjectName("export-part");
  m_part->setAccessibleName("Part to export");
  m_part->addItem("Whole picture");
  if (visible) m_part->addItem("What is in view", *visible);
  if (const std::optional<QRectF> selected = picture.locateAll(m_sheet.marks.selected))
    m_part->addItem("Selection and its surroundings", picture.surroundings(*selected));
  if (m_sheet.part) {
    m_part->addItem("Selected part", *m_sheet.part);
    m_part->setCurrentIndex(m_part->count() - 1);
  }
  m_theme->setObjectName("export-theme");
  m_theme->setAccessibleName("Theme of the export");
  m_theme->addItems({"Light", "Dark"});
  auto* copy = new QPushButton("Copy to Clip&board");
  copy->setObjectName("export-copy");
  copy->setAutoDefault(false);
  connect(copy, &QPushButton::clicked, this, [this] {
    choose({});
    reject();
  });

  auto* label = new QLabel("&Part:");
  label->setBuddy(m_part);
  auto* choices = new QHBoxLayout;
  choices->addWidget(m_part, 1);
  choices->addWidget(m_theme);
  auto* grid = static_cast<QGridLayout*>(layout());
  const int row = grid->rowCount();
  grid->addWidget(label, row, 0);
  grid->addLayout(choices, row, 1);
  grid->addWidget(copy, row, 2);
}

void ExportDialog::choose(const QString& path) {
  const QVariant part = m_part->currentData();
  m_sheet.part = part.isValid() ? std::optional(part.toRectF()) : std::nullopt;
  Q_EMIT chosen(m_sheet, m_theme->currentIndex() == 0 ? Theme::light() : Theme::dark(), path);
}

} // namespace irscope
