#pragma once

#include "ir_model/support/Installation.h"
#include "pass_runner/client/runs/Run.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"

namespace irscope::test {

/// Three functions in which cse, canonicalize and each faulty pass find something to do.
inline constexpr std::string_view arithmetic = R"(func.func @scale(%a: f32, %b: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %0 = arith.addf %a, %b : f32
  %1 = arith.addf %a, %b : f32
  %2 = arith.mulf %0, %one : f32
  %3 = arith.subf %2, %a : f32
  %4 = arith.mulf %3, %1 : f32
  return %4 : f32
}
func.func @offset(%a: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %0 = arith.addi %a, %c1 : i32
  %1 = arith.addi %0, %c2 : i32
  return %1 : i32
}
func.func private @unused(%a: i32) -> i32 {
  return %a : i32
}
)";

inline std::string faultyPasses() {
  return std::filesystem::canonical("/proc/self/exe").parent_path() / "faulty_passes.so";
}

inline Compiler stockCompiler(std::vector<std::string> plugins = {}) {
  return {{llvmTool("mlir-opt")}, std::move(plugins)};
}

inline RunRequest requestFor(std::string_view ir, const std::string& pipeline, Compiler compiler = {},
                             Language language = Language::Mlir) {
  return {.base = traceOfText(SourceText::fromString(std::string(ir), "input.mlir", language)),
          .settings = {.pipeline = valueOf(resolvePipeline(pipeline)), .compiler = std::move(compiler)}};
}

inline RunPtr finished(RunRequest request) {
  RunPtr run = Run::start(std::move(request));
  run->finish();
  return run;
}

/// "cse@f canonicalize@f symbol-dce!": the flag, the function, and "!" for a failure.
inline std::string outline(const TracePtr& trace) {
  std::vector<std::string> words;
  for (const Step& step : stepsOf(trace)) {
    const std::size_t symbol = step.scope.find('@');
    words.push_back(step.shortName() + (symbol == std::string::npos ? "" : step.scope.substr(symbol)) +
                    (step.failed ? "!" : ""));
  }
  return llvm::join(words, " ");
}

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

} // namespace irscope::test
