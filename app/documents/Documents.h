#pragma once

#include "app/documents/Recovery.h"

#include <QJsonObject>
#include <QTimer>

#include <map>

class QMenu;

namespace irscope {

class Loader;
class Session;
class StartPage;
class Workbench;

/// The File menu: what is open, where it is saved, and whether closing it would lose work.
class Documents : public QObject {
public:
  struct SavedState {
    std::function<QJsonValue()> save;
    std::function<void(const QJsonValue&)> restore;
  };

  explicit Documents(Workbench& workbench);

  QWidget* startPage() const;
  void addSavedState(const QString& key, SavedState state);
  /// Asks about unsaved notes. False if the user cancels, or chooses to save: `afterSaving` is then called once that
  /// has worked.
  bool mayDiscard(const std::function<void()>& afterSaving);

private:
  void addCommands();
  void connectLoader();
  void open(const QStringList& paths, const QString& inputPath = {});
  void show(const QString& path, const Workspace& workspace);
  void reportNotices();
  void offerFiles();
  bool hasUnsavedNotes() const;
  void updateUnsavedState();
  Workspace currentWorkspace() const;
  void save(bool askForPath, bool embedLog, const std::function<void()>& afterSaving = {});

  Workbench& m_workbench;
  Session& m_session;
  Loader* m_loader;
  StartPage* m_startPage;
  QMenu* m_recentMenu = nullptr;
  std::map<QString, SavedState> m_savedStates;

  QString m_openedPath;
  QString m_workspacePath; ///< Empty until saved, or opened from a workspace.
  QStringList m_toCompare; ///< Two inputs, while the first is being read.
  std::weak_ptr<const Trace> m_openedTrace;
  std::optional<LogSource> m_log;
  std::size_t m_noticesReported = 0;
  std::vector<Annotation> m_savedAnnotations;
  Recovery m_recovery;
  QTimer m_recoveryDelay;
  LatestJob m_saveJob;
};

} // namespace irscope
