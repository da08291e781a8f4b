#include "views/report/ReportDialog.h"

#include "views/support/Theme.h"
#include "views/text/TextPane.h"

#include <QCheckBox>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QGuiApplication>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTabWidget>
#include <QVBoxLayout>

namespace irscope {

ReportDialog::ReportDialog(QWidget* parent)
    : QDialog(parent), m_description(new QPlainTextEdit), m_weights(new QCheckBox("Include &weights")),
      m_folders(new QCheckBox("Include the &folders of local paths")), m_summary(new QPlainTextEdit),
      m_text(new TextPane), m_status(new QLabel), m_copy(new QPushButton("Copy &Markdown")),
      m_save(new QPushButton("&Save HTML…")) {
  setObjectName("report-dialog");
  setWindowTitle("Bug Report");
  resize(1000, 700);
  m_description->setObjectName("report-description");
  m_description->setAccessibleName("What went wrong");
  m_description->setPlaceholderText("What went wrong, and what did you expect?");
  m_description->setTabChangesFocus(true);
  m_description->setMaximumHeight(4 * fontMetrics().lineSpacing());
  m_weights->setObjectName("report-weights");
  m_folders->setObjectName("report-folders");
  m_summary->setObjectName("report-summary");
  m_summary->setAccessibleName("Summary");
  m_summary->setReadOnly(true);
  m_summary->setFont(codeFont());
  m_status->setTextFormat(Qt::PlainText);
  m_status->setWordWrap(true);
  m_copy->setObjectName("report-copy");
  m_save->setObjectName("report-save");

  auto* choices = new QHBoxLayout;
  choices->addWidget(m_weights);
  choices->addWidget(m_folders, 1);
  auto* preview = new QTabWidget;
  preview->addTab(m_summary, "S&ummary");
  preview->addTab(m_text, "&IR as it will be shared");
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  buttons->addButton(m_copy, QDialogButtonBox::ActionRole);
  buttons->addButton(m_save, QDialogButtonBox::AcceptRole);
  auto* column = new QVBoxLayout(this);
  column->addWidget(m_description);
  column->addLayout(choices);
  column->addWidget(preview, 1);
  column->addWidget(m_status);
  column->addWidget(buttons);

  connect(m_description, &QPlainTextEdit::textChanged, this, &ReportDialog::choicesChanged);
  for (QCheckBox* box : {m_weights, m_folders}) connect(box, &QCheckBox::toggled, this, &ReportDialog::choicesChanged);
  connect(m_copy, &QPushButton::clicked, this,
          [this] { QGuiApplication::clipboard()->setText(m_summary->toPlainText()); });
  connect(buttons, &QDialogButtonBox::accepted, this, &ReportDialog::saveRequested);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

Disclosure ReportDialog::disclosure() const { return {m_weights->isChecked(), m_folders->isChecked()}; }

QString ReportDialog::description() const { return m_description->toPlainText(); }

void ReportDialog::showStatus(const QString& status) {
  m_status->setText(status);
  for (QPushButton* button : {m_copy, m_save}) button->setEnabled(false);
}

void ReportDialog::showSaveError(const QString& error) { m_status->setText("Not saved: " + error); }

void ReportDialog::showPreview(const Report& report, qsizetype htmlSize) {
  m_summary->setPlainText(toMarkdown(report));
  TextContent content{.titles = {"Before", "After"}, .missing = {{}, "The report holds no IR."}};
  if (const TextDocumentPtr& document = report.document) {
    content = {
        {document->snapshot(Side::Before), document->snapshot(Side::After)}, content.titles, {}, document->diff()};
    if (!content.snapshots.before) content.titles.after = "IR";
  }
  m_text->setContent(content);

  QString status = "The page takes " + locale().formattedDataSize(htmlSize, 1, QLocale::DataSizeSIFormat) + '.';
  if (report.document) status += " It holds the summary, all of this IR, and pictures of any schedule in it.";
  if (!report.omissions.isEmpty()) status += "\nNot in it: " + report.omissions.join(' ');
  m_status->setText(status);
  for (QPushButton* button : {m_copy, m_save}) button->setEnabled(true);
}

} // namespace irscope
