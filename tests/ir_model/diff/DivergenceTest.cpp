#include "ir_model/diff/Divergence.h"

#include "ir_model/diff/Summary.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"
#include "tests/support/Programs.h"

namespace irscope::test {
namespace {

/// The dump of a function that holds one constant.
std::string dump(const std::string& pass, const std::string& function, int value) {
  return llvm::formatv(
      "// -----// IR Dump After {0} ({0}) //----- //\nfunc.func @{1}() {{\n  %0 = t.c {2}\n  return\n}\n\n", pass,
      function, value);
}

std::string partingOf(const Trace& a, const Trace& b) {
  const std::optional<Divergence> found = compareRuns(a, b).divergence;
  if (!found) return "none";
  static constexpr std::array causes{"same pass", "inputs", "only in A", "only in B", "other passes"};
  return llvm::formatv("{0} {1} {2}: {3}", indexOf(found->a), indexOf(found->b), causes[indexOf(found->cause)],
                       found->diff ? summaryOf(*found->diff) : "no diff");
}

std::string partingOf(const std::string& a, const std::string& b) { return partingOf(*traceOfLog(a), *traceOfLog(b)); }

TracePtr corpusLog(const std::string& name) { return opened(sharedFile("corpus/logs/" + name)); }

} // namespace

TEST_CASE("Declarations and nameless modules do not part two logs of one run", "[diff]") {
  const std::string input = R"(func.func private @declared()
    func.func @f(%x: i32) { %0 = arith.addi %x, %x : i32 return }
    module { func.func @g(%x: i32) { %0 = arith.muli %x, %x : i32 return } }
    module { func.func @h(%x: i32) { %0 = arith.subi %x, %x : i32 return } }
    omp.private {type = private} @q : f32
    omp.private {type = private} @p : f32 init { ^bb0(%x: !llvm.ptr, %y: !llvm.ptr): omp.yield(%y : !llvm.ptr) })";
  const auto logOf = [&](const char* scope) {
    return runProgram(llvmTool("mlir-opt"),
                      {"-pass-pipeline=builtin.module(any(cse),sccp,any(canonicalize))", "-mlir-print-ir-after-all",
                       "-mlir-disable-threading", scope},
                      input)
        .err;
  };
  const std::string ofParts = logOf("-mlir-print-ir-module-scope=0");
  CHECK(partingOf(ofParts, logOf("-mlir-print-ir-module-scope=1")) == "none");
  const TracePtr trace = traceOfLog(ofParts);
  CHECK(valueOf(trace->text(trace->lastStep(), Side::After))->bytes().find("@declared") != std::string_view::npos);
}

TEST_CASE("Two runs part at the first step whose IR differs", "[diff]") {
  const std::string good =
      dump("p", "f", 1) + dump("q", "f", 2) + dump("p", "g", 1) + dump("q", "g", 2) + dump("r", "g", 3);
  SECTION("whatever the order of threads") {
    const std::string start = dump("p", "g", 1) + dump("p", "f", 1);
    CHECK(partingOf(good, start + dump("q", "g", 2) + dump("r", "g", 3) + dump("q", "f", 2)) == "none");
    CHECK(partingOf(good, start + dump("q", "g", 7) + dump("r", "g", 8) + dump("q", "f", 2)) ==
          "4 3 same pass: 1 t.c changed");
  }
  const std::string first = dump("p", "f", 1) + dump("q", "f", 2) + dump("p", "g", 1);
  SECTION("not at an extra pass that does nothing, or whose work the next pass does anyway") {
    CHECK(partingOf(good, first + dump("x", "g", 1) + dump("q", "g", 2) + dump("r", "g", 3)) == "none");
    CHECK(partingOf(good, first + dump("x", "g", 5) + dump("q", "g", 2) + dump("r", "g", 9)) ==
          "5 6 same pass: 1 t.c changed");
  }
  SECTION("at an extra pass whose work lasts") {
    const std::string bad = first + dump("x", "g", 5) + dump("q", "g", 6) + dump("r", "g", 7);
    CHECK(partingOf(good, bad) == "3 4 only in B: 1 t.c changed");
    CHECK(partingOf(bad, good) == "4 3 only in A: 1 t.c changed");
  }
  SECTION("at a pass that did nothing in one run") {
    CHECK(partingOf(good, first + dump("q", "g", 1) + dump("r", "g", 3)) == "4 4 same pass: 1 t.c changed");
  }
  SECTION("where one log ends early") {
    const TracePtr whole = traceOfLog(good), cut = traceOfLog(first + dump("q", "g", 2));
    CHECK(partingOf(*whole, *cut) == "5 4 only in A: 1 t.c changed");
    CHECK(describe(compareRuns(*whole, *cut), *whole, *cut).starts_with("One run ends after step 4"));
  }
}

TEST_CASE("Logs of one run do not part, however they were printed", "[shared][diff]") {
  const TracePtr reference = corpusLog("v22_after_all.log");
  for (const char* name :
       {"v22_after_all_serial.log", "v22_before_after_all.log", "v22_before_all.log", "v22_module_scope.log",
        "v22_after_change.log", "v22_debuginfo.log", "v22_debuginfo_module_scope.log", "v22_value_users.log",
        "v22_pretty_debuginfo.log", "v22_timing_stats_stdout.log", "tree_dir"}) {
    INFO(name);
    CHECK(partingOf(*reference, *corpusLog(name)) == "none");
    CHECK(partingOf(*corpusLog(name), *reference) == "none");
  }
}

TEST_CASE("A step differs exactly when the compiler says that it changed the IR", "[shared][diff]") {
  // These logs hold only the steps that MLIR's or LLVM's own check found to have changed something.
  const auto changedSteps = [](const Trace& trace) {
    std::multiset<std::string> steps;
    for (std::uint32_t index = 1; index <= trace.stepCount(); ++index) {
      const auto before = llvm::expectedToOptional(trace.snapshot(idAt<StepId>(index), Side::Before));
      const auto after = llvm::expectedToOptional(trace.snapshot(idAt<StepId>(index), Side::After));
      const Step step = trace.step(idAt<StepId>(index));
      if (!before || !after || !computeDiff(*before, *after)->isEmpty()) steps.insert(step.argument + " " + step.scope);
    }
    return steps;
  };
  const TracePtr reported = corpusLog("v22_after_change.log");
  std::multiset<std::string> expected;
  for (std::uint32_t index = 1; index <= reported->stepCount(); ++index)
    expected.insert(reported->step(idAt<StepId>(index)).argument + " " + reported->step(idAt<StepId>(index)).scope);
  CHECK(changedSteps(*corpusLog("v22_before_after_all.log")) == expected);
}

} // namespace irscope::test
