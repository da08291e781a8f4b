#include "app/window/PaneArea.h"

#include <QBoxLayout>
#include <QChildEvent>
#include <QDockWidget>
#include <QSettings>
#include <QTabBar>

namespace irscope {
namespace {

constexpr const char* settingsKey = "window/panes";

QString dockName(const QString& id) { return id + "-dock"; }

/// Keeps a pane's room in its dock while the pane is hidden.
QWidget* holderOf(QWidget* pane) {
  QSizePolicy policy = pane->sizePolicy();
  policy.setRetainSizeWhenHidden(true);
  pane->setSizePolicy(policy);
  auto* holder = new QWidget;
  auto* layout = new QVBoxLayout(holder);
  layout->setContentsMargins({});
  layout->addWidget(pane);
  return holder;
}

QWidget* paneIn(const QDockWidget* dock) { return dock->widget()->layout()->itemAt(0)->widget(); }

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
  dock->setWidget(holderOf(pane));
  // Qt moves a tab that is behind another out of sight, where it still counts as visible.
  connect(dock, &QDockWidget::visibilityChanged, pane,
          [dock, pane] { pane->setVisible(dock->isFloating() || dock->geometry().right() >= 0); });
  m_docks[place].append(dock);
}

void PaneArea::toggleEnlarged() {
  if (!m_setAside.isEmpty()) return restore();
  const auto docks = findChildren<QDockWidget*>(Qt::FindDirectChildrenOnly);
  const auto focused =
      std::ranges::find_if(docks, [this](QDockWidget* dock) { return dock->isAncestorOf(focusWidget()); });
  enlarge(focused == docks.end() ? nullptr : *focused);
}

void PaneArea::enlarge(QDockWidget* dock) {
  m_setAside = saveState();
  for (QDockWidget* other : findChildren<QDockWidget*>(Qt::FindDirectChildrenOnly))
    if (other != dock) other->hide();
  centralWidget()->setVisible(dock == nullptr);
  Q_EMIT enlargedChanged(true);
}

void PaneArea::enlargeTab(int index) {
  const QString title = static_cast<QTabBar*>(sender())->tabText(index);
  for (QDockWidget* dock : findChildren<QDockWidget*>(Qt::FindDirectChildrenOnly)) {
    if (dock->windowTitle() != title || !m_setAside.isEmpty()) continue;
    paneIn(dock)->setFocus();
    enlarge(dock);
  }
}

void PaneArea::restore() {
  if (m_setAside.isEmpty()) return;
  centralWidget()->show();
  restoreState(std::exchange(m_setAside, {}));
  Q_EMIT enlargedChanged(false);
}

void PaneArea::childEvent(QChildEvent* event) {
  if (auto* tabs = qobject_cast<QTabBar*>(event->child()); tabs && event->polished())
    connect(tabs, &QTabBar::tabBarDoubleClicked, this, &PaneArea::enlargeTab, Qt::UniqueConnection);
  QMainWindow::childEvent(event);
}

void PaneArea::showPane(const QString& id) {
  auto* dock = findChild<QDockWidget*>(dockName(id));
  if (!(dock ? dock : centralWidget())->isVisible()) restore();
  if (!dock) return;
  dock->show();
  dock->raise();
  paneIn(dock)->show();
}

void PaneArea::preferPane(const QString& id, const QString& insteadOf) {
  auto* dock = findChild<QDockWidget*>(dockName(id));
  auto* front = findChild<QDockWidget*>(dockName(insteadOf));
  if (dock->isVisible() && paneIn(front)->isVisible() && tabifiedDockWidgets(front).contains(dock)) showPane(id);
}

void PaneArea::arrangeByDefault() {
  restore();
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
