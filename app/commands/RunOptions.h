#pragma once

#include "app/commands/Command.h"
#include "pass_runner/client/runs/Run.h"

// What `run` and `reduce` share.
namespace irscope {

QList<QCommandLineOption> runOptions();

/// Opens the input, and reads what is to be run on it. Of a log, the IR at --step or at its end is the input.
llvm::Expected<RunRequest> requestFrom(const QCommandLineParser& arguments, bool needsPipeline = true);

/// The value of --timeout.
llvm::Expected<std::optional<std::chrono::duration<double>>> patienceFrom(const QCommandLineParser& arguments);

/// Replaces the file atomically; "-" is standard output.
llvm::Error writeText(const QString& path, std::string_view text);

/// While it lives, the first Ctrl+C or SIGTERM requests a stop instead of ending the program.
class StopOnInterrupt {
public:
  StopOnInterrupt();
  ~StopOnInterrupt();

  std::stop_token token() const { return m_stop.get_token(); }

private:
  std::stop_source m_stop;
  std::thread m_waiter;
};

} // namespace irscope
