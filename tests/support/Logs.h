#pragma once

#include "ir_model/input/LogStream.h"
#include "ir_model/input/Open.h"
#include "tests/support/Catch.h"

#include <filesystem>

namespace irscope::test {

/// The value; an error fails the test.
template <typename T>
T valueOf(llvm::Expected<T> result) {
  if (!result) FAIL(llvm::toString(result.takeError()));
  return std::move(*result);
}

/// The error's message; empty if there is a value.
template <typename T>
std::string errorOf(llvm::Expected<T> result) {
  return result ? "" : llvm::toString(result.takeError());
}

inline TracePtr opened(const std::filesystem::path& path, const OpenOptions& options = {}) {
  return valueOf(openTrace(path.string(), options));
}

inline TracePtr traceOfLog(std::string_view log, SourceTextPtr input = nullptr) {
  LogStream stream("test.log", std::move(input));
  llvm::cantFail(stream.append(log));
  llvm::cantFail(stream.finish());
  return stream.trace();
}

/// The text, or "error: " and why there is none.
inline std::string textAt(const TracePtr& trace, std::uint32_t step, Side side = Side::After) {
  llvm::Expected<SourceTextPtr> text = trace->text(idAt<StepId>(step), side);
  return text ? std::string((*text)->bytes()) : "error: " + llvm::toString(text.takeError());
}

inline std::vector<Step> stepsOf(const TracePtr& trace) {
  std::vector<Step> steps;
  for (std::uint32_t index = 1; index <= trace->stepCount(); ++index) steps.push_back(trace->step(idAt<StepId>(index)));
  return steps;
}

/// A header as MLIR 22 prints it, for "After CSE (cse)".
inline std::string header(std::string_view words) {
  return "// -----// IR Dump " + std::string(words) + " //----- //\n";
}

} // namespace irscope::test
