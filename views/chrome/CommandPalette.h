#pragma once

#include <QDialog>

class QLineEdit;
class QTreeWidget;

namespace irscope {

/// Lists commands with their shortcuts, filters them as the user types, and triggers the one chosen.
class CommandPalette : public QDialog {
  Q_OBJECT

public:
  struct Entry {
    QString group;
    QAction* action;
  };

  CommandPalette(const QString& title, QList<Entry> entries, QWidget* parent);

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  void filter(const QString& query);
  void runCurrent();

  QList<Entry> m_entries;
  QLineEdit* m_query;
  QTreeWidget* m_list;
};

} // namespace irscope
