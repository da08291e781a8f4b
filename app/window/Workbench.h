#pragma once

#include <QJsonValue>
#include <QKeySequence>

#include <functional>

class QAction;
class QWidget;

namespace irscope {

class Session;

enum class Menu : std::uint8_t { File, Export, Edit, View, Go, Compare, Run, Help };
/// Where a pane starts out. Panes that share a place are tabs, in the order added.
enum class PanePlace : std::uint8_t { Centre, LeftTop, LeftBottom, Right, Bottom };
enum class ToolGroup : std::uint8_t { File, Pipeline, Run, Search, Export };

/// What a feature may ask of the window. Widgets handed over, and objects parented to window(), live as long as it.
class Workbench {
public:
  virtual ~Workbench() = default;

  virtual Session& session() = 0;
  virtual QWidget* window() = 0;

  /// `id` becomes the widget's object name and keys the saved layout. There is one centre pane. A pane behind
  /// another tab is hidden, so it can put off its work until it is shown.
  virtual void addPane(const QString& id, const QString& title, PanePlace place, QWidget* pane) = 0;
  /// Brings a pane to the front, opening it if it was closed.
  virtual void showPane(const QString& id) = 0;
  /// Brings a tab to the front, but only in place of that other tab, so that what the user chose stays.
  virtual void preferPane(const QString& id, const QString& insteadOf) = 0;
  /// Adds to a menu, the command palette and the list of shortcuts. `id` becomes the action's object name.
  virtual QAction* addCommand(Menu menu, const QString& id, const QString& text, const QKeySequence& shortcut,
                              std::function<void()> run) = 0;
  virtual void addSeparator(Menu menu) = 0;
  virtual void addTool(ToolGroup group, QAction* action) = 0;
  virtual void addTool(ToolGroup group, QWidget* widget) = 0;

  /// Shows long work in the status bar, with a button that calls `cancel`. A negative fraction means "unknown".
  virtual void showProgress(const QString& id, const QString& text, double fraction, std::function<void()> cancel) = 0;
  virtual void hideProgress(const QString& id) = 0;

  /// Keeps a feature's state in workspaces under `key`. `restore` runs once the workspace's trace is open.
  virtual void addSavedState(const QString& key, std::function<QJsonValue()> save,
                             std::function<void(const QJsonValue&)> restore) = 0;
};

} // namespace irscope
