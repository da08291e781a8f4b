#pragma once

#include "app/window/Workbench.h"

#include <QMainWindow>

#include <map>

namespace irscope {

/// The docked panes around the centre one, and their default and remembered arrangement.
class PaneArea : public QMainWindow {
public:
  PaneArea();

  void addPane(const QString& id, const QString& title, PanePlace place, QWidget* pane);
  void showPane(const QString& id);
  /// Shows the title bars by which tabbed panes are dragged, floated and closed.
  void setMovable(bool movable);
  /// Hides every docked pane, or brings them back as they were.
  void toggleCentreOnly();
  void arrangeByDefault();
  void saveArrangement() const;

protected:
  void showEvent(QShowEvent* event) override;

private:
  std::map<PanePlace, QList<QDockWidget*>> m_docks;
  QByteArray m_setAside; ///< The arrangement, while only the centre shows.
  bool m_isArranged = false;
  bool m_isMovable = false;
};

} // namespace irscope
