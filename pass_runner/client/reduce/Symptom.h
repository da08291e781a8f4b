#pragma once

#include "pass_runner/client/runs/Run.h"

namespace irscope {

/// What is wrong with a case, less what changes as the case shrinks, such as lines and sizes.
struct Symptom {
  enum class Kind : std::uint8_t { Crash, Diagnostic, Hang, WrongResult, NpuFinding, TestFails };
  Kind kind = Kind::Crash;
  std::string pass;
  std::string detail;

  std::string description() const;
  bool operator==(const Symptom&) const = default;
};

/// The symptom of a run that has ended: its failed step, or else an error in the NPU schedule that it made.
std::optional<Symptom> symptomOf(const Run& run, const std::stop_token& stop);

/// Runs the user's command with a file that holds `ir` as its last argument. Any status but 0 is a symptom.
llvm::Expected<std::optional<Symptom>> symptomOfTest(std::vector<std::string> command, const SourceText& ir,
                                                     const std::stop_token& stop);

} // namespace irscope
