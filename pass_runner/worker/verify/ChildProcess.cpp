#include "pass_runner/worker/verify/ChildProcess.h"

#include "ir_model/support/Failure.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace irscope::verify {
namespace {

/// In the child, the pipe to its parent.
constexpr int reportChannel = 3;

void becomeChild(int pipe, unsigned cpuSecondsAllowed) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The worker's handlers would print a crash report and remove its output files.
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGXCPU}) std::signal(signal, SIG_DFL);
  const rlimit noCore{0, 0};
  setrlimit(RLIMIT_CORE, &noCore);
  const rlimit time{cpuSecondsAllowed, cpuSecondsAllowed + 1};
  setrlimit(RLIMIT_CPU, &time);

  dup2(pipe, reportChannel);
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
}

double secondsOf(timeval time) { return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6; }

} // namespace

bool ChildOutcome::ranOutOfTime() const { return signal == SIGXCPU; }

llvm::Expected<ChildOutcome> runInChild(llvm::function_ref<void()> work, unsigned cpuSecondsAllowed) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return failure("no pipe could be made: {0}", llvm::sys::StrError());
  const pid_t child = fork();
  if (child == 0) {
    becomeChild(ends[1], cpuSecondsAllowed);
    work();
    endChild();
  }
  close(ends[1]);
  llvm::SmallString<0> lines;
  llvm::Error unread = child < 0 ? failure("no process could be started: {0}", llvm::sys::StrError())
                                 : llvm::sys::fs::readNativeFileToEOF(ends[0], lines, 1 << 20);
  close(ends[0]);
  int status = 0;
  rusage usage{};
  if (child > 0) llvm::sys::RetryAfterSignal(-1, wait4, child, &status, 0, &usage);
  if (unread) return unread;

  ChildOutcome outcome{
      {}, WIFSIGNALED(status) ? WTERMSIG(status) : 0, secondsOf(usage.ru_utime) + secondsOf(usage.ru_stime)};
  // The last line is empty, or was cut short by the child's end.
  for (const llvm::StringRef line : llvm::split(lines, '\n'))
    if (auto report = llvm::expectedToOptional(llvm::json::parse(line)); report && report->getAsObject())
      outcome.reports.push_back(std::move(*report->getAsObject()));
  return outcome;
}

void reportToParent(llvm::json::Object report) {
  llvm::raw_fd_ostream out(reportChannel, /*shouldClose=*/false);
  out << llvm::json::Value(std::move(report)) << '\n';
}

void endChild() { _exit(0); }

} // namespace irscope::verify
