#pragma once

#include "app/window/Workbench.h"

#include <QMainWindow>

#include <map>

namespace irscope {

/// The docked panes around the centre one, and their default and remembered arrangement.
class PaneArea : public QMainWindow {
  Q_OBJECT

public:
  PaneArea();

  void addPane(const QString& id, const QString& title, PanePlace place, QWidget* pane);
  void showPane(const QString& id);
  void preferPane(const QString& id, const QString& insteadOf);
  /// Shows the title bars by which tabbed panes are dragged, floated and closed.
  void setMovable(bool movable);
  /// Gives all the room to the pane that has the focus, or brings the others back as they were.
  void toggleEnlarged();
  void arrangeByDefault();
  void saveArrangement() const;

Q_SIGNALS:
  void enlargedChanged(bool isEnlarged);

protected:
  /// Lets a double click on a tab enlarge its pane.
  void childEvent(QChildEvent* event) override;
  void showEvent(QShowEvent* event) override;

private:
  /// Null stands for the centre pane.
  void enlarge(QDockWidget* dock);
  void enlargeTab(int index);
  void restore();

  std::map<PanePlace, QList<QDockWidget*>> m_docks;
  QByteArray m_setAside; ///< The arrangement, while one pane is enlarged.
  bool m_isArranged = false;
  bool m_isMovable = false;
};

} // namespace irscope
