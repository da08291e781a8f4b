#include "views/pipeline/DebugViews.h"

#include "views/support/Theme.h"

namespace irscope {

BreakpointsView::BreakpointsView(const std::vector<Kind>& kinds, QWidget* parent)
    : QWidget(parent), m_list(new QListWidget) {
  auto* kind = new QComboBox;
  kind->setObjectName("breakpoints.kind");
  kind->setAccessibleName("Kind of breakpoint");
  auto* text = new QLineEdit;
  text->setObjectName("breakpoints.text");
  text->setAccessibleName("What to break on");
  connect(kind, &QComboBox::currentIndexChanged, text,
          [=] { text->setPlaceholderText(kind->currentData().toString()); });
  for (const Kind& each : kinds) kind->addItem(each.name, each.hint);

  auto* add = new QPushButton("Add");
  connect(text, &QLineEdit::returnPressed, add, &QPushButton::click);
  connect(add, &QPushButton::clicked, this, [=, this] {
    Q_EMIT addRequested(kind->currentIndex(), text->text().trimmed());
    text->clear();
  });
  auto* remove = new QPushButton("Remove");
  remove->setEnabled(false);
  connect(remove, &QPushButton::clicked, this, [this] { Q_EMIT removeRequested(m_list->currentRow()); });
  new QShortcut(Qt::Key_Delete, m_list, remove, &QPushButton::click, Qt::WidgetShortcut);

  m_list->setObjectName("breakpoints.list");
  m_list->setAccessibleName("Breakpoints");
  connect(m_list, &QListWidget::currentRowChanged, remove, [remove](int row) { remove->setEnabled(row >= 0); });
  // Queued, because the answer replaces the item.
  connect(m_list, &QListWidget::itemChanged, this, [this](QListWidgetItem* item) {
    QTimer::singleShot(0, this, [this, row = m_list->row(item), enabled = item->checkState() == Qt::Checked] {
      Q_EMIT enableRequested(row, enabled);
    });
  });
  auto* note = new QLabel("No breakpoints. Add one above, or press F9 on a pass in the Pipeline pane or on an op. "
                          "Run then pauses at the first step that matches, in a log too.");
  note->setWordWrap(true);
  note->setAlignment(Qt::AlignCenter);
  note->setForegroundRole(QPalette::PlaceholderText);
  m_emptyNote = note;
  (new QVBoxLayout(m_list->viewport()))->addWidget(note);

  auto* controls = new QHBoxLayout;
  for (QWidget* control : std::initializer_list<QWidget*>{kind, text, add, remove}) controls->addWidget(control);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(4, 4, 4, 4);
  layout->addLayout(controls);
  layout->addWidget(m_list);
  setFocusProxy(text);
}

void BreakpointsView::setRows(const std::vector<std::pair<QString, bool>>& rows) {
  const int current = m_list->currentRow();
  m_list->clear();
  for (const auto& [description, enabled] : rows) {
    auto* item = new QListWidgetItem(description);
    item->setCheckState(enabled ? Qt::Checked : Qt::Unchecked);
    m_list->addItem(item);
  }
  m_list->setCurrentRow(std::min(current, m_list->count() - 1));
  m_emptyNote->setVisible(rows.empty());
}

PassOutputView::PassOutputView(QWidget* parent) : QTextBrowser(parent) {
  setAccessibleName("Output of the pass");
  setFrameShape(QFrame::NoFrame);
  setOpenLinks(false);
  setLineWrapMode(QTextEdit::WidgetWidth);
  setPlaceholderText("Go to a step to see its time, its diagnostics and whatever else it printed.");
  connect(this, &QTextBrowser::anchorClicked, this,
          [this](const QUrl& url) { Q_EMIT linkChosen(url.fragment().toUInt()); });
}

void PassOutputView::showOutput(const QString& heading, const std::vector<Part>& parts) {
  clear();
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  QTextCharFormat bold;
  bold.setFontWeight(QFont::DemiBold);
  cursor.insertText(heading, bold);
  for (const Part& part : parts) {
    QTextCharFormat format;
    format.setFont(codeFont());
    if (part.link) {
      format.setAnchor(true);
      format.setAnchorHref("#" + QString::number(*part.link));
      format.setFontUnderline(true);
      format.setToolTip("Select the op");
    }
    cursor.insertBlock();
    cursor.insertText(part.text, format);
  }
  cursor.endEditBlock();
  moveCursor(QTextCursor::Start);
}

} // namespace irscope
