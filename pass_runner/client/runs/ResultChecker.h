#pragma once

#include "pass_runner/client/process/Worker.h"
#include "pass_runner/client/runs/Run.h"

namespace irscope {

struct CheckedResult {
  Verification verification = Verification::Unverified;
  std::string message;

  /// The message with a word in front that says how the check came out.
  std::string text() const;
};

/// Has a worker execute IR and compare its results with those of the original. It takes text, so it serves the steps
/// of any compiler. For one thread, and not the GUI's.
class ResultChecker {
public:
  ResultChecker(SourceTextPtr original, std::vector<std::string> plugins)
      : m_original(std::move(original)), m_plugins(std::move(plugins)) {}

  llvm::Expected<CheckedResult> check(const SourceText& text, const std::stop_token& stop);

private:
  SourceTextPtr m_original;
  std::vector<std::string> m_plugins;
  std::unique_ptr<Worker> m_worker;
};

} // namespace irscope
