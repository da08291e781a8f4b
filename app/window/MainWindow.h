#pragma once

#include "app/window/Workbench.h"

#include <QMainWindow>

#include <map>

namespace irscope {

class Documents;
class PaneArea;
class ProgressStrip;

/// Gives the features their places: menus, tool bar, panes and status bar.
class MainWindow : public QMainWindow, public Workbench {
public:
  MainWindow();
  ~MainWindow() override;

  Session& session() override { return *m_session; }
  QWidget* window() override { return this; }
  void addPane(const QString& id, const QString& title, PanePlace place, QWidget* pane) override;
  void showPane(const QString& id) override;
  void preferPane(const QString& id, const QString& insteadOf) override;
  QAction* addCommand(Menu menu, const QString& id, const QString& text, const QKeySequence& shortcut,
                      std::function<void()> run) override;
  void addSeparator(Menu menu) override;
  void addTool(ToolGroup group, QAction* action) override;
  void addTool(ToolGroup group, QWidget* widget) override;
  void showProgress(const QString& id, const QString& text, double fraction, std::function<void()> cancel) override;
  void hideProgress(const QString& id) override;
  void addSavedState(const QString& key, std::function<QJsonValue()> save,
                     std::function<void(const QJsonValue&)> restore) override;

protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

private:
  void createBars();
  void createCentre();
  void addWindowCommands();
  void showCommands(bool onlyWithShortcuts);

  std::unique_ptr<Session> m_session;
  PaneArea* m_panes;
  ProgressStrip* m_progress;
  Documents* m_documents = nullptr;
  QToolBar* m_tools = nullptr;
  QMenu* m_panesMenu = nullptr;
  std::map<Menu, QMenu*> m_menus;
  std::map<ToolGroup, QAction*> m_toolGroupEnds;
};

} // namespace irscope
