#include "tests/app/text/TextDriver.h"
#include "views/support/JobPool.h"

#include <llvm/Support/raw_ostream.h>

#include <QtWidgets>

#include <ctime>

// Run by tests/benchmarks/window.sh, which names the input in IRSCOPE_BENCH_INPUT.
namespace irscope::test {
namespace {

double millisecondsOf(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (static_cast<double>(time.tv_sec) * 1e3) + (static_cast<double>(time.tv_nsec) / 1e6);
}

double now() { return millisecondsOf(CLOCK_REALTIME); }

void print(std::string_view what, double milliseconds) {
  llvm::outs() << llvm::formatv("  {0,-44}{1,8:f1} ms\n", what, milliseconds);
}

void printSpread(const std::string& what, std::vector<double> times) {
  std::ranges::sort(times);
  print(what + ", median", times[times.size() / 2]);
  print(what + ", worst", times.back());
}

/// Turns the event loop without sleeping, and notes the longest that the GUI thread was away from it.
class Heartbeat {
public:
  Heartbeat() {
    QObject::connect(&m_timer, &QTimer::timeout, [this] {
      const double wall = now();
      const double work = millisecondsOf(CLOCK_THREAD_CPUTIME_ID);
      m_longestWait = std::max(m_longestWait, wall - std::exchange(m_lastWall, wall));
      m_longestWork = std::max(m_longestWork, work - std::exchange(m_lastWork, work));
    });
    m_timer.setTimerType(Qt::PreciseTimer);
    m_timer.start(1);
  }
  ~Heartbeat() {
    print("longest stall of the GUI thread", m_longestWait);
    print("  its longest stretch of CPU time", m_longestWork);
  }

  static void until(const std::function<bool()>& condition) {
    while (!condition()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
  /// Until the background work has been over for a moment, or for as long as a user might look at a step.
  static void settle() {
    const double start = now();
    double busyAt = start;
    until([&] {
      if (hasRunningJobs()) busyAt = now();
      return now() - busyAt > 150 || now() - start > 1500;
    });
  }

private:
  QTimer m_timer;
  double m_lastWall = now(), m_lastWork = millisecondsOf(CLOCK_THREAD_CPUTIME_ID);
  double m_longestWait = 0, m_longestWork = 0;
};

void waitForPaint(TextDriver& user) {
  Heartbeat::until([&] { return user.pane.isCurrent() && !user.session().isBusy(); });
  user.view.viewport()->repaint();
}

void measureScrolling(TextDriver& user, const std::string& what, const std::function<void(int)>& scroll) {
  std::vector<double> frames;
  for (int frame = 0; frame < 200; ++frame) {
    const double start = now();
    scroll(frame);
    QCoreApplication::processEvents();
    frames.push_back(now() - start);
  }
  printSpread(what, frames);
  CHECK(user.view.textLayout());
}

void measureScrolling(TextDriver& user) {
  user.view.scrollTo({});
  measureScrolling(user, "frame, by the wheel", [&](int frame) {
    QWheelEvent wheel({50, 50}, {}, {}, {0, frame % 50 < 30 ? -120 : 120}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(user.view.viewport(), &wheel);
  });
  QScrollBar* strip = user.view.verticalScrollBar();
  measureScrolling(user, "frame, by dragging the strip",
                   [&](int frame) { strip->setValue(static_cast<int>(std::int64_t{strip->maximum()} * frame / 199)); });
}

TEST_CASE("Opening, stepping and scrolling in the window", "[.][benchmark][window]") {
  TextDriver user;
  user.window.resize(1920, 1200);
  const Heartbeat heartbeat;
  user.session().requestOpen({qEnvironmentVariable("IRSCOPE_BENCH_INPUT")});
  Heartbeat::until([&] { return user.view.textLayout() != nullptr; });
  user.view.viewport()->repaint();
  print("launch to first text", now() - qEnvironmentVariable("IRSCOPE_BENCH_LAUNCH").toDouble());
  waitForPaint(user);
  print("launch to its ops being known", now() - qEnvironmentVariable("IRSCOPE_BENCH_LAUNCH").toDouble());

  for (std::uint32_t known = -1;
       std::exchange(known, user.session().trace()->stepCount()) != user.session().trace()->stepCount();)
    Heartbeat::settle();
  const std::uint32_t stepCount = user.session().trace()->stepCount();
  const std::uint32_t first = stepCount > 12 ? stepCount / 2 : std::min(stepCount, 1U);
  user.session().goTo(idAt<StepId>(first));
  waitForPaint(user);
  const SnapshotPtr snapshot = user.session().frame().after;
  llvm::outs() << llvm::formatv("  ({0} steps; {1} ops, {2} bytes at step {3})\n", stepCount, snapshot->ops().size(),
                                snapshot->source().bytes().size(), first);
  user.session().select({Side::After, {snapshot->ops()[snapshot->ops().size() / 2]}});
  Heartbeat::settle();

  std::vector<double> steps;
  std::uint32_t mostOps = 0;
  for (std::uint32_t step = first + 1; step <= std::min(stepCount, first + (snapshot->ops().size() > 100'000 ? 2 : 10));
       ++step) {
    const double start = now();
    user.session().goTo(idAt<StepId>(step));
    waitForPaint(user);
    steps.push_back(now() - start);
    mostOps = std::max(mostOps, user.session().frame().after->ops().size());
    Heartbeat::settle();
  }
  if (!steps.empty()) printSpread(llvm::formatv("next step, up to {0} ops", mostOps), steps);

  user.run("collapse-unchanged");
  measureScrolling(user);
  // The middle of the text is inside the longest line, where one line is most of the text.
  user.view.goTo(
      {Side::After, static_cast<std::uint32_t>(user.layout().document().source(Side::After).bytes().size() / 2)});
  measureScrolling(user, "frame, from the middle, unfolded",
                   [&](int) { user.view.scrollTo(user.layout().advance(user.view.top(), 3)); });
}

} // namespace
} // namespace irscope::test
