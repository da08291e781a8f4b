#include "views/support/JobPool.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <malloc.h>
#include <sys/resource.h>

namespace irscope {
namespace {

/// Each pane has at most a few jobs, some of which wait for a child process, and none should wait for a thread.
constexpr int maxThreads = 48;
constexpr int nicenessOfLaterJobs = 10;

/// A thread cannot regain its priority, so each urgency has its own.
struct Pools {
  Pools() {
    // Past eight threads a core, malloc would have them share locks, and the GUI thread wait for a job that yields.
    mallopt(M_ARENA_MAX, 3 * maxThreads);
    for (QThreadPool* pool : {&awaited, &later}) pool->setMaxThreadCount(maxThreads);
    // Jobs use fonts and post to the application, so they end before it does.
    qAddPostRoutine([] { waitForJobs(-1); });
  }

  QThreadPool awaited, later;
};

Pools& pools() {
  static Pools instance;
  return instance;
}

} // namespace

void startJob(Urgency urgency, std::function<void()> job) {
  if (urgency == Urgency::Awaited) return pools().awaited.start(std::move(job));
  pools().later.start([job = std::move(job)] {
    // On Linux this is the calling thread alone. Qt's own priorities either do nothing or starve a thread.
    setpriority(PRIO_PROCESS, 0, nicenessOfLaterJobs);
    job();
  });
}

bool hasRunningJobs() { return pools().awaited.activeThreadCount() + pools().later.activeThreadCount() > 0; }

bool waitForJobs(int milliseconds) {
  return pools().awaited.waitForDone(milliseconds) && pools().later.waitForDone(milliseconds);
}

} // namespace irscope
