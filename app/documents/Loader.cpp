#include "app/documents/Loader.h"

#include "app/documents/OpenOptions.h"
#include "views/support/JobPool.h"
#include "views/support/Strings.h"

#include <QFile>
#include <QFileInfo>

namespace irscope {

/// One open() on its thread. It reaches the loader only through post(), and the loader's end stops it.
class Loader::Reading {
public:
  Reading(Loader& loader, QString path, const QString& inputPath)
      : m_loader(&loader), m_stop(loader.m_opening), m_path(std::move(path)),
        m_file(QFile::encodeName(m_path).toStdString()), m_inputFile(QFile::encodeName(inputPath).toStdString()) {}

  void operator()() {
    if (llvm::Error error = isWorkspace(m_file) ? readWorkspace() : follow())
      post([message = toQString(llvm::toString(std::move(error)))](Loader& loader) { Q_EMIT loader.failed(message); });
    post([](Loader& loader) { Q_EMIT loader.settled(); });
  }

private:
  template <typename Action>
  void post(Action action) {
    callOnGuiThread([loader = m_loader, stop = m_stop, action] {
      if (!stop.stop_requested()) action(*loader);
    });
  }

  void announce(Workspace workspace) {
    workspace.trace = freedByJob(std::move(workspace.trace));
    post([stop = m_stop, path = m_path, workspace = std::move(workspace)](Loader& loader) {
      std::exchange(loader.m_following, stop).request_stop();
      loader.m_opening = std::stop_source(std::nostopstate);
      Q_EMIT loader.opened(path, workspace);
    });
  }

  llvm::Error readWorkspace() {
    auto workspace = loadWorkspace(m_file);
    if (!workspace) return workspace.takeError();
    announce(std::move(*workspace));
    return llvm::Error::success();
  }

  llvm::Error follow() {
    OpenOptions options = defaultOpenOptions();
    options.inputPath = m_inputFile;
    bool isAnnounced = false;
    auto end = followTrace(m_file, options, m_stop.get_token(), [&](const OpenProgress& progress) {
      if (progress.trace && std::exchange(isAnnounced, true))
        post([](Loader& loader) { Q_EMIT loader.grew(); });
      else if (progress.trace)
        announce(workspaceOf(progress.trace));
      if (progress.caughtUp)
        post([](Loader& loader) { Q_EMIT loader.settled(); });
      else
        post([path = m_path, fraction = progress.fraction](Loader& loader) {
          Q_EMIT loader.progressed(path, fraction);
        });
    });
    if (!end) return end.takeError();
    if (*end == FollowEnd::Replaced) post([](Loader& loader) { Q_EMIT loader.replaced(); });
    return llvm::Error::success();
  }

  Workspace workspaceOf(const TracePtr& trace) const {
    Workspace workspace{.trace = trace, .inputPath = m_file, .step = std::min(StepId{1}, trace->lastStep())};
    if (trace->stepCount() > 0 && QFileInfo(m_path).isFile()) workspace.log = {m_file, m_inputFile};
    return workspace;
  }

  Loader* m_loader;
  std::stop_source m_stop;
  QString m_path;
  std::string m_file;
  std::string m_inputFile;
};

Loader::Loader(QObject* parent) : QObject(parent) { m_threads.setMaxThreadCount(8); }

Loader::~Loader() {
  m_opening.request_stop();
  m_following.request_stop();
}

void Loader::open(const QString& path, const QString& inputPath) {
  std::exchange(m_opening, std::stop_source()).request_stop();
  Q_EMIT progressed(path, -1);
  startJob(m_threads, Reading(*this, path, inputPath));
}

void Loader::cancel() {
  (m_opening.stop_possible() ? m_opening : m_following).request_stop();
  Q_EMIT settled();
}

} // namespace irscope
