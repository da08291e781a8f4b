#pragma once

#include <llvm/Support/Error.h>

#include <sys/types.h>

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace irscope {

struct ProcessExit {
  int status = 0;
  int signal = 0; ///< Not 0 if the process was killed.

  bool succeeded() const { return status == 0 && signal == 0; }
  /// "signal 11 (Segmentation fault)" or "exit status 1".
  std::string text() const;
};

/// Closes a file descriptor when it goes out of scope.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : m_number(number) {}
  Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(m_number, other.m_number);
    return *this;
  }
  ~Descriptor();

  int number() const { return m_number; }

private:
  int m_number;
};

/// Two sockets joined to each other. Unlike a pipe, one can be written to without the risk of SIGPIPE.
llvm::Expected<std::pair<Descriptor, Descriptor>> connectedSockets();

/// A program and whatever it starts in turn. All of them end when this object goes or the application ends, even by
/// SIGKILL. QProcess can promise neither, and it belongs to one thread, whereas any thread may call kill().
class ChildProcess {
public:
  struct Streams {
    int input;
    int output;
    int errors;
  };

  /// `command` is the program, found through PATH, and its arguments. No shell reads it. `environment` holds
  /// additions of the form "NAME=value".
  static llvm::Expected<std::unique_ptr<ChildProcess>> start(const std::vector<std::string>& command, Streams streams,
                                                             const std::vector<std::string>& environment = {});
  ~ChildProcess();

  void kill() const;
  /// Raises SIGABRT, on which programs built on LLVM print their stack, and kills a moment later.
  void abort() const;
  /// For the owning thread.
  ProcessExit wait();

private:
  ChildProcess() = default;

  Descriptor m_lifeline;
  pid_t m_guardian = 0; ///< Leads the process group.
  pid_t m_program = 0;
  std::optional<ProcessExit> m_exit;
};

struct CommandResult {
  ProcessExit exit;
  std::string output;
  std::string errors; ///< An excerpt.
};

/// Runs a program to its end, or until a stop is requested.
llvm::Expected<CommandResult> runToEnd(const std::vector<std::string>& command, std::string_view input = {},
                                       const std::stop_token& stop = {});

} // namespace irscope
