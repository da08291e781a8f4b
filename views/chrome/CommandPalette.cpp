#include "views/chrome/CommandPalette.h"

#include <QAction>
#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace irscope {

CommandPalette::CommandPalette(const QString& title, QList<Entry> entries, QWidget* parent)
    : QDialog(parent), m_entries(std::move(entries)), m_query(new QLineEdit), m_list(new QTreeWidget) {
  setWindowTitle(title);
  setAttribute(Qt::WA_DeleteOnClose);
  resize(620, 460);
  m_query->setPlaceholderText("Type to filter; Enter runs the command");
  m_query->setAccessibleName("Filter");
  m_query->installEventFilter(this);
  m_list->setAccessibleName(title);
  m_list->setHeaderLabels({"Command", "Menu", "Shortcut"});
  m_list->setRootIsDecorated(false);
  m_list->header()->setStretchLastSection(false);
  m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  for (const auto& [group, action] : m_entries) {
    auto* item = new QTreeWidgetItem(
        m_list, {action->text().remove('&'), group, action->shortcut().toString(QKeySequence::NativeText)});
    item->setDisabled(!action->isEnabled());
  }
  auto* layout = new QVBoxLayout(this);
  layout->addWidget(m_query);
  layout->addWidget(m_list);
  connect(m_query, &QLineEdit::textChanged, this, &CommandPalette::filter);
  connect(m_query, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
  connect(m_list, &QTreeWidget::itemActivated, this, &CommandPalette::runCurrent);
  filter({});
}

bool CommandPalette::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::KeyPress) {
    const int key = static_cast<QKeyEvent*>(event)->key();
    if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown)
      return QApplication::sendEvent(m_list, event);
  }
  return QDialog::eventFilter(watched, event);
}

void CommandPalette::filter(const QString& query) {
  const QStringList words = query.split(' ', Qt::SkipEmptyParts);
  m_list->setCurrentItem(nullptr);
  for (int row = 0; row < m_list->topLevelItemCount(); ++row) {
    QTreeWidgetItem* item = m_list->topLevelItem(row);
    const QString text = item->text(0) + ' ' + item->text(1) + ' ' + item->text(2);
    item->setHidden(
        !std::ranges::all_of(words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); }));
    if (!item->isHidden() && !item->isDisabled() && !m_list->currentItem()) m_list->setCurrentItem(item);
  }
}

void CommandPalette::runCurrent() {
  if (!m_list->currentItem()) return;
  QAction* action = m_entries[m_list->indexOfTopLevelItem(m_list->currentItem())].action;
  accept();
  // Once the palette is gone and the focus is back where the command expects it.
  QMetaObject::invokeMethod(action, &QAction::trigger, Qt::QueuedConnection);
}

} // namespace irscope
