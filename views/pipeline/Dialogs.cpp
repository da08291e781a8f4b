#include "views/pipeline/Dialogs.h"

#include "views/support/Strings.h"
#include "views/support/Theme.h"

namespace irscope {
namespace {

constexpr int passIndexRole = Qt::UserRole;

QTreeWidget* makeTable(const QString& name, const QString& firstColumn) {
  auto* table = new QTreeWidget;
  table->setObjectName(name);
  table->setAccessibleName(firstColumn);
  table->setHeaderLabels({firstColumn, "Description"});
  table->setRootIsDecorated(false);
  table->setUniformRowHeights(true);
  table->setColumnWidth(0, 290);
  return table;
}

QTreeWidgetItem* addRow(QTreeWidget* table, const PassDialog::Described& row) {
  auto* item = new QTreeWidgetItem(table, {row.name, row.description});
  item->setToolTip(1, asRichText(row.description));
  return item;
}

QLineEdit* makeLine(const QString& name, const QString& text, const QString& placeholder) {
  auto* line = new QLineEdit(text);
  line->setObjectName(name);
  line->setPlaceholderText(placeholder);
  return line;
}

} // namespace

CheckedDialog::CheckedDialog(const QString& name, const QString& title, const QString& explanation,
                             const QString& acceptText, QWidget* parent)
    : QDialog(parent), m_fields(new QVBoxLayout), m_complaint(new QLabel) {
  setObjectName(name);
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  setMinimumWidth(560);
  auto* introduction = new QLabel(explanation, this);
  introduction->setVisible(!explanation.isEmpty());
  m_complaint->setObjectName("complaint");
  m_complaint->setStyleSheet("color: " + Theme::of(palette()).error.name());
  for (QLabel* label : {introduction, m_complaint}) {
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
  }

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Ok)->setText(acceptText);
  connect(buttons, &QDialogButtonBox::accepted, this, &CheckedDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  // Return belongs to a text area.
  new QShortcut(Qt::CTRL | Qt::Key_Return, this, this, &CheckedDialog::accept);

  auto* layout = new QVBoxLayout(this);
  layout->addWidget(introduction);
  layout->addLayout(m_fields, 1);
  layout->addWidget(m_complaint);
  layout->addWidget(buttons);
  m_complaint->hide();
}

void CheckedDialog::addWidget(QWidget* widget, int stretch) {
  m_fields->addWidget(widget, stretch);
  if (!focusWidget()) widget->setFocus();
}

void CheckedDialog::addField(const QString& label, QWidget* field, int stretch) {
  auto* caption = new QLabel(label);
  caption->setBuddy(field);
  field->setAccessibleName(QString(label).remove('&'));
  m_fields->addWidget(caption);
  addWidget(field, stretch);
}

void CheckedDialog::ask(std::function<QString()> take) {
  m_take = std::move(take);
  open();
}

void CheckedDialog::accept() {
  const QString complaint = m_take();
  m_complaint->setText(complaint);
  m_complaint->setVisible(!complaint.isEmpty());
  if (complaint.isEmpty()) QDialog::accept();
}

PassDialog::PassDialog(const Choice& initial, QWidget* parent)
    : CheckedDialog("pass-dialog", initial.name.isEmpty() ? "Add Pass" : "Pass Options", {},
                    initial.name.isEmpty() ? "Add" : "Apply", parent),
      m_search(makeLine("search", initial.name, "Words of its name or description")),
      m_list(makeTable("pass-list", "Pass")), m_optionList(makeTable("option-list", "Option")),
      m_options(makeLine("options", initial.options, "name=value name=value; double-click an option to add it")),
      m_anchors(
          makeLine("anchors", initial.anchors, "The top module, or what the pass requires. For example: func.func")) {
  addField("&Search:", m_search);
  addWidget(m_list, initial.name.isEmpty() ? 3 : 1);
  addWidget(m_optionList, 2);
  addField("&Options:", m_options);
  addField("&Run on each:", m_anchors);
  resize(860, 640);
  if (!initial.name.isEmpty()) m_options->setFocus();

  m_search->installEventFilter(this);
  connect(m_search, &QLineEdit::textChanged, this, &PassDialog::filter);
  connect(m_list, &QTreeWidget::currentItemChanged, this, &PassDialog::showOptions);
  connect(m_list, &QTreeWidget::itemDoubleClicked, this, &PassDialog::accept);
  connect(m_optionList, &QTreeWidget::itemDoubleClicked, this,
          [this](QTreeWidgetItem* item) { insertOption(item->text(0)); });
}

void PassDialog::setPasses(std::vector<Pass> passes, const QString& note) {
  m_passes = std::move(passes);
  m_list->headerItem()->setText(1, m_passes.empty() ? note : "Description");
  filter();
}

PassDialog::Choice PassDialog::choice() const {
  const QTreeWidgetItem* item = m_list->currentItem();
  return {item ? item->text(0) : m_search->text().trimmed(), m_options->text().trimmed(), m_anchors->text()};
}

bool PassDialog::eventFilter(QObject* watched, QEvent* event) {
  const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
  if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown)
    return QCoreApplication::sendEvent(m_list, event);
  return CheckedDialog::eventFilter(watched, event);
}

void PassDialog::filter() {
  const QString query = m_search->text().trimmed();
  const QStringList words = query.split(' ', Qt::SkipEmptyParts);
  const auto holdsAll = [&](const QString& text) {
    return std::ranges::all_of(words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  };
  // The very name first, then names that match, then descriptions.
  std::multimap<int, int> byRank;
  for (int index = 0; index < std::ssize(m_passes); ++index) {
    const Pass& pass = m_passes[index];
    if (holdsAll(pass.name + ' ' + pass.description))
      byRank.emplace(pass.name == query ? 0 : holdsAll(pass.name) ? 1 : 2, index);
  }
  m_list->clear();
  for (const auto [rank, index] : byRank) addRow(m_list, m_passes[index])->setData(0, passIndexRole, index);
  m_list->setCurrentItem(m_list->topLevelItem(0));
}

void PassDialog::showOptions() {
  m_optionList->clear();
  if (const QTreeWidgetItem* item = m_list->currentItem())
    for (const Described& option : m_passes[item->data(0, passIndexRole).toInt()].options) addRow(m_optionList, option);
}

void PassDialog::insertOption(const QString& name) {
  m_options->setText((m_options->text() + ' ' + name + '=').trimmed());
  m_options->setFocus();
}

} // namespace irscope
