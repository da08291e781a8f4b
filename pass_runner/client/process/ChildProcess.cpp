#include "pass_runner/client/process/ChildProcess.h"

#include "ir_model/support/Failure.h"
#include "pass_runner/client/process/ScratchFile.h"

#include <llvm/Support/Errno.h>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace irscope {
namespace {

/// Waits on a socket that only this application holds, and kills its process group when the socket closes. A line
/// on the socket asks for the same after a short while.
const std::vector<std::string> guardianCommand{"/bin/sh", "-c", "trap '' ABRT; read line && sleep 0.3; kill -9 0"};

std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  return pointers;
}

/// With `group` 0, the process leads a new group.
llvm::Expected<pid_t> spawn(const std::vector<std::string>& command, ChildProcess::Streams streams, pid_t group,
                            const std::vector<std::string>& additions) {
  std::vector<char*> arguments = pointersTo(command);
  arguments.push_back(nullptr);
  std::vector<char*> environment = pointersTo(additions);
  for (char** variable = environ; *variable; ++variable) environment.push_back(*variable);
  environment.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, streams.input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, streams.output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, streams.errors, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, group);

  pid_t process = 0;
  const int error = posix_spawnp(&process, arguments[0], &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return failure("cannot start '{0}': {1}", command.front(), llvm::sys::StrError(error));
  return process;
}

int reap(pid_t process) {
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, process, &status, 0);
  return status;
}

} // namespace

std::string ProcessExit::text() const {
  return signal ? llvm::formatv("signal {0} ({1})", signal, strsignal(signal)).str()
                : llvm::formatv("exit status {0}", status).str();
}

Descriptor::~Descriptor() {
  if (m_number >= 0) close(m_number);
}

llvm::Expected<std::pair<Descriptor, Descriptor>> connectedSockets() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return failure("cannot connect to a child process: {0}", llvm::sys::StrError());
  return std::pair(Descriptor(ends[0]), Descriptor(ends[1]));
}

llvm::Expected<std::unique_ptr<ChildProcess>> ChildProcess::start(const std::vector<std::string>& command,
                                                                  Streams streams,
                                                                  const std::vector<std::string>& environment) {
  auto lifeline = connectedSockets();
  if (!lifeline) return lifeline.takeError();
  const int far = lifeline->second.number();
  std::unique_ptr<ChildProcess> child(new ChildProcess);
  child->m_lifeline = std::move(lifeline->first);
  if (llvm::Error error = spawn(guardianCommand, {far, far, far}, 0, {}).moveInto(child->m_guardian)) return error;
  if (llvm::Error error = spawn(command, streams, child->m_guardian, environment).moveInto(child->m_program))
    return error;
  return child;
}

ChildProcess::~ChildProcess() {
  if (m_guardian == 0) return;
  kill();
  if (m_program != 0) wait();
  reap(m_guardian);
}

// The guardian is not reaped before the destructor, so its id cannot have gone to a stranger.
void ChildProcess::kill() const { killpg(m_guardian, SIGKILL); }

void ChildProcess::abort() const {
  if (send(m_lifeline.number(), "\n", 1, MSG_NOSIGNAL | MSG_DONTWAIT) != 1) return kill();
  killpg(m_guardian, SIGABRT);
}

ProcessExit ChildProcess::wait() {
  if (!m_exit) {
    const int status = reap(m_program);
    m_exit = WIFSIGNALED(status) ? ProcessExit{.signal = WTERMSIG(status)} : ProcessExit{.status = WEXITSTATUS(status)};
  }
  return *m_exit;
}

llvm::Expected<CommandResult> runToEnd(const std::vector<std::string>& command, std::string_view input,
                                       const std::stop_token& stop) {
  std::array<std::unique_ptr<ScratchFile>, 3> files;
  for (std::unique_ptr<ScratchFile>& file : files)
    if (llvm::Error error = ScratchFile::create().moveInto(file)) return error;
  const auto& [in, out, errors] = files;
  if (llvm::Error error = in->append(input).takeError()) return error;

  auto child = ChildProcess::start(command, {in->descriptor(), out->descriptor(), errors->descriptor()});
  if (!child) return child.takeError();
  const std::stop_callback killOnStop(stop, [&] { (*child)->kill(); });
  const ProcessExit exit = (*child)->wait();
  return CommandResult{exit, out->read(0, out->size()), errors->excerpt(0, errors->size())};
}

} // namespace irscope
