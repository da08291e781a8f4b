#include "views/chrome/StartPage.h"

#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <QAbstractButton>
#include <QFileInfo>
#include <QGridLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace irscope {
namespace {

/// A title over a line of detail, which is one large button.
class Card : public QAbstractButton {
public:
  explicit Card(const StartPage::Entry& entry) : m_detail(entry.detail) {
    setObjectName(QFileInfo(entry.path).fileName());
    setText(entry.title);
    setAccessibleDescription(entry.detail);
    setToolTip(asRichText(entry.detail));
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  }

  QSize sizeHint() const override { return {400, 2 * fontMetrics().height() + 2 * padding + 2}; }

protected:
  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
      click();
    else
      QAbstractButton::keyPressEvent(event);
  }

  void paintEvent(QPaintEvent*) override {
    const Theme& theme = Theme::of(palette());
    const bool isLit = underMouse() || hasFocus();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(isLit ? theme.accent : theme.grid);
    painter.setBrush(isLit ? theme.tint(theme.accent, 0.07) : theme.background);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    const QRect inner = rect().adjusted(padding + 3, padding, -padding, -padding);
    painter.setPen(theme.faintText);
    painter.drawText(inner, Qt::AlignBottom, fontMetrics().elidedText(m_detail, Qt::ElideMiddle, inner.width()));
    QFont bold = font();
    bold.setBold(true);
    painter.setFont(bold);
    painter.setPen(theme.accent);
    painter.drawText(inner, Qt::AlignTop, painter.fontMetrics().elidedText(text(), Qt::ElideMiddle, inner.width()));
  }

private:
  static constexpr int padding = 9;
  QString m_detail;
};

QLabel* heading(const QString& text, double scale) {
  auto* label = new QLabel(text);
  QFont font = label->font();
  font.setPointSizeF(font.pointSizeF() * scale);
  font.setBold(true);
  label->setFont(font);
  return label;
}

QLabel* remark(const QString& text) {
  auto* label = new QLabel(text);
  label->setForegroundRole(QPalette::PlaceholderText);
  label->setWordWrap(true);
  return label;
}

} // namespace

StartPage::StartPage(QWidget* parent) : QWidget(parent), m_samples(new QVBoxLayout), m_recent(new QVBoxLayout) {
  auto* open = new QPushButton("Open a file or log…");
  open->setObjectName("browse");
  open->setMinimumSize(190, 36);
  connect(open, &QPushButton::clicked, this, &StartPage::browseRequested);
  auto* openRow = new QHBoxLayout;
  openRow->addWidget(open);
  openRow->addSpacing(10);
  openRow->addWidget(
      remark("or drop one here: MLIR in any dialect, LLVM IR, a pass log, a folder of dumps or a workspace."), 1);

  auto* content = new QWidget;
  content->setMaximumWidth(1040);
  auto* grid = new QGridLayout(content);
  grid->setHorizontalSpacing(28);
  grid->setVerticalSpacing(8);
  grid->addWidget(heading("IRScope", 2.6), 0, 0, 1, 2);
  grid->addWidget(remark("Step through passes, see what each one changed, and check NPU schedules."), 1, 0, 1, 2);
  grid->setRowMinimumHeight(2, 12);
  grid->addLayout(openRow, 3, 0, 1, 2);
  grid->setRowMinimumHeight(4, 16);
  grid->addWidget(heading("Try a sample", 1.15), 5, 0);
  grid->addWidget(heading("Recent", 1.15), 5, 1);
  for (QVBoxLayout* column : {m_samples, m_recent}) column->setSpacing(8);
  grid->addLayout(m_samples, 6, 0, Qt::AlignTop);
  grid->addLayout(m_recent, 6, 1, Qt::AlignTop);
  grid->setColumnStretch(0, 4);
  grid->setColumnStretch(1, 3);

  auto* outer = new QGridLayout(this);
  outer->addWidget(content, 1, 1);
  outer->setRowStretch(0, 2);
  outer->setRowStretch(2, 3);
  for (const int column : {0, 1, 2}) outer->setColumnStretch(column, column == 1 ? 100 : 1);
}

void StartPage::setSamples(const QList<Entry>& samples) { fill(m_samples, samples); }

void StartPage::setRecent(const QList<Entry>& recent) {
  fill(m_recent, recent);
  if (recent.empty()) m_recent->addWidget(remark("Files that you open will be listed here."));
}

void StartPage::fill(QVBoxLayout* column, const QList<Entry>& entries) {
  while (const std::unique_ptr<QLayoutItem> item{column->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  for (const Entry& entry : entries) {
    auto* card = new Card(entry);
    connect(card, &Card::clicked, this, [this, path = entry.path] { Q_EMIT pathChosen(path); });
    column->addWidget(card);
  }
}

} // namespace irscope
