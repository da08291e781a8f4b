#include "app/window/PaneArea.h"

#include <QDockWidget>
#include <QSettings>

namespace irscope {
namespace {

constexpr const char* settingsKey = "window/panes";

QString dockName(const QString& id) { return id + "-dock"; }

} // namespace

PaneArea::PaneArea() {
  setWindowFlags(Qt::Widget);
  setDockOptions(AllowNestedDocks | AllowTabbedDocks);
  setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
}

void PaneArea::addPane(const QString& id, const QString& title, PanePlace place, QWidget* pane) {
  pane->setObjectName(id);
  if (pane->accessibleName().isEmpty()) pane->setAccessibleName(title);
  if (place == PanePlace::Centre) {
    setCentralWidget(pane);
    return;
  }
  auto* dock = new QDockWidget(title, this);
  dock->setObjectName(dockName(id));
  dock->setWidget(pane);
  m_docks[place].append(dock);
}

void PaneArea::toggleCentreOnly() {
  if (!m_setAside.isEmpty()) {
    restoreState(std::exchange(m_setAside, {}));
    return;
  }
  m_setAside = saveState();
  for (QDockWidget* dock : findChildren<QDockWidget*>(Qt::FindDirectChildrenOnly)) dock->hide();
}

void PaneArea::showPane(const QString& id) {
  if (!m_setAside.isEmpty()) toggleCentreOnly();
  if (auto* dock = findChild<QDockWidget*>(dockName(id))) {
    dock->show();
    dock->raise();
  }
}

void PaneArea::arrangeByDefault() {
  m_setAside.clear();
  for (const auto& [place, docks] : m_docks) {
    const Qt::DockWidgetArea area = place == PanePlace::Bottom  ? Qt::BottomDockWidgetArea
                                    : place == PanePlace::Right ? Qt::RightDockWidgetArea
                                                                : Qt::LeftDockWidgetArea;
    for (QDockWidget* dock : docks) {
      dock->setFloating(false);
      addDockWidget(area, dock);
      if (dock != docks.front()) tabifyDockWidget(docks.front(), dock);
      dock->show();
    }
    docks.front()->raise();
  }
  setMovable(m_isMovable);
  const auto resizePlace = [this](PanePlace place, Qt::Orientation orientation, int size) {
    if (m_docks.contains(place)) resizeDocks({m_docks[place].front()}, {size}, orientation);
  };
  const QSize whole = window()->size();
  resizePlace(PanePlace::LeftTop, Qt::Horizontal, std::clamp(whole.width() / 5, 270, 340));
  resizePlace(PanePlace::Right, Qt::Horizontal, std::clamp(whole.width() / 7, 220, 320));
  resizePlace(PanePlace::Bottom, Qt::Vertical, whole.height() * 39 / 100);
  resizePlace(PanePlace::LeftTop, Qt::Vertical, whole.height() * 46 / 100);
  resizePlace(PanePlace::LeftBottom, Qt::Vertical, whole.height() * 44 / 100);
}

void PaneArea::setMovable(bool movable) {
  m_isMovable = movable;
  for (QDockWidget* dock : findChildren<QDockWidget*>(Qt::FindDirectChildrenOnly)) {
    // A tab already names its pane, so the title bar is only a handle; an empty widget in its place hides it.
    const bool needsTitle = movable || dock->isFloating() || tabifiedDockWidgets(dock).empty();
    const std::unique_ptr<QWidget> old(dock->titleBarWidget());
    dock->setTitleBarWidget(needsTitle ? nullptr : new QWidget(dock));
  }
}

void PaneArea::showEvent(QShowEvent* event) {
  // Not sooner: sizes are shares of a window whose own size is only known now.
  if (!std::exchange(m_isArranged, true)) {
    arrangeByDefault();
    restoreState(QSettings().value(settingsKey).toByteArray());
    setMovable(m_isMovable);
  }
  QMainWindow::showEvent(event);
}

void PaneArea::saveArrangement() const {
  if (m_isArranged) QSettings().setValue(settingsKey, m_setAside.isEmpty() ? saveState() : m_setAside);
}

} // namespace irscope
