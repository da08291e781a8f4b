#include "views/support/JobPool.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <malloc.h>
#include <sys/resource.h>

#include <atomic>

namespace irscope {
namespace {

/// Each pane has at most a few jobs, some of which wait for a child process, and none should wait for a thread.
constexpr int maxThreads = 48;
constexpr int nicenessOfLaterJobs = 10;

/// A function on its way to another thread. Qt orders the two sides, but only the flag shows ThreadSanitizer that.
class Parcel final : public QRunnable, public QEvent {
public:
  explicit Parcel(std::function<void()> work) : QEvent(QEvent::User), m_work(std::move(work)) { m_isSealed = true; }

  void run() override {
    if (m_isSealed) std::exchange(m_work, nullptr)();
  }

private:
  std::function<void()> m_work;
  std::atomic<bool> m_isSealed = false;
};

class Threads : public QObject {
public:
  static Threads& instance() {
    static Threads threads;
    return threads;
  }

  /// A thread cannot regain its priority, so each urgency has its own.
  QThreadPool awaited, later;

private:
  Threads() {
    // Past eight threads a core, malloc would have them share locks, and the GUI thread wait for a job that yields.
    mallopt(M_ARENA_MAX, 3 * maxThreads);
    for (QThreadPool* pool : {&awaited, &later}) pool->setMaxThreadCount(maxThreads);
    moveToThread(QCoreApplication::instance()->thread());
    // Jobs use fonts and post to the application, so they end before it does.
    qAddPostRoutine([] { waitForJobs(-1); });
  }

  void customEvent(QEvent* event) override { static_cast<Parcel*>(event)->run(); }
};

} // namespace

void startJob(QThreadPool& pool, std::function<void()> job) { pool.start(new Parcel(std::move(job))); }

void startJob(Urgency urgency, std::function<void()> job) {
  if (urgency == Urgency::Awaited) return startJob(Threads::instance().awaited, std::move(job));
  startJob(Threads::instance().later, [job = std::move(job)] {
    // On Linux this is the calling thread alone. Qt's own priorities either do nothing or starve a thread.
    setpriority(PRIO_PROCESS, 0, nicenessOfLaterJobs);
    job();
  });
}

void callOnGuiThread(std::function<void()> call) {
  QCoreApplication::postEvent(&Threads::instance(), new Parcel(std::move(call)));
}

bool hasRunningJobs() {
  return Threads::instance().awaited.activeThreadCount() + Threads::instance().later.activeThreadCount() > 0;
}

bool waitForJobs(int milliseconds) {
  return Threads::instance().awaited.waitForDone(milliseconds) && Threads::instance().later.waitForDone(milliseconds);
}

} // namespace irscope
