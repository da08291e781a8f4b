#pragma once

#include "ir_model/workspace/Workspace.h"
#include "views/support/LatestJob.h"

#include <QLockFile>
#include <QStringList>

namespace irscope {

/// Keeps a copy of unsaved work on disk until discard(), so that a crash does not lose it.
class Recovery {
public:
  Recovery();

  /// Writes in the background; `onFailure` hears why that did not work.
  void keep(Workspace workspace, const std::function<void(const QString&)>& onFailure);
  void discard();
  /// Takes over an orphan as this window's own copy.
  void adopt(const QString& orphan);

  /// The copies left by windows that no longer run, newest first.
  static QStringList orphans();

private:
  void lock();

  QString m_path;
  QLockFile m_lock;
  LatestJob m_job;
};

} // namespace irscope
