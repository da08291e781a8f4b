#include "app/documents/Recovery.h"

#include "views/support/Strings.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

namespace irscope {
namespace {

QDir folder() { return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/irscope/recovery"}; }

QString lockPath(const QString& copy) { return copy + ".lock"; }

} // namespace

Recovery::Recovery()
    : m_path(folder().filePath(QUuid::createUuid().toString(QUuid::Id128) + toQString(workspaceExtension))),
      m_lock(lockPath(m_path)) {}

void Recovery::lock() {
  if (m_lock.isLocked()) return;
  folder().mkpath(".");
  // The copy holds the user's model.
  QFile::setPermissions(folder().path(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
  m_lock.tryLock();
}

void Recovery::keep(Workspace workspace, const std::function<void(const QString&)>& onFailure) {
  lock();
  m_job.start(
      [workspace = std::move(workspace), path = QFile::encodeName(m_path).toStdString()](const std::stop_token& stop) {
        return toQString(llvm::toString(saveWorkspace(workspace, path, stop)));
      },
      [onFailure](const QString& error) {
        if (!error.isEmpty()) onFailure(error);
      });
}

void Recovery::discard() {
  m_job.cancel();
  QFile::remove(m_path);
}

void Recovery::adopt(const QString& orphan) {
  discard();
  lock();
  QFile::rename(orphan, m_path);
}

QStringList Recovery::orphans() {
  QStringList found;
  for (const QFileInfo& copy : folder().entryInfoList({"*" + toQString(workspaceExtension)}, QDir::Files, QDir::Time)) {
    QLockFile lock(lockPath(copy.filePath()));
    // A lock is stale when its process is gone, however young or old it is.
    lock.setStaleLockTime(0);
    if (lock.tryLock()) found.append(copy.filePath());
  }
  return found;
}

} // namespace irscope
