#include "ir_model/trace/Compose.h"
#include "ir_model/trace/Lines.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"

#include <map>

namespace irscope::test {
namespace {

TracePtr corpusLog(const std::string& name) { return opened(sharedFile("corpus/logs/" + name)); }

/// Threads change the order of steps, but not the order of those on one function.
std::map<std::string, StepId> stepsByRun(const TracePtr& trace) {
  std::map<std::string, StepId> found;
  std::map<std::string, int> counts;
  for (const auto& [index, step] : llvm::enumerate(stepsOf(trace))) {
    const std::string run = step.pass + " on " + step.scope;
    found[run + " #" + std::to_string(++counts[run])] = idAt<StepId>(index + 1);
  }
  return found;
}

/// What the step ran on, cut out of the whole module. Empty if the log does not have it.
std::optional<Composition> scopeAt(const TracePtr& trace, StepId id, Side side) {
  const std::optional<SourceTextPtr> text = llvm::expectedToOptional(trace->text(id, side));
  if (!text) return std::nullopt;
  const std::string scope = trace->step(id).scope;
  const OpLine op = readOpLine(scope);
  return Composition({std::make_shared<Outline>(*text), op.isModule() ? PartKey::None : partKey(op.name, op.symbol)},
                     {});
}

} // namespace

TEST_CASE("Each log of the corpus has its steps", "[shared][logs]") {
  const std::map<std::string, std::pair<unsigned, int>> stepsAndFailures{
      {"v22_after_all.log", {80, 0}},
      {"v22_before_after_all.log", {80, 0}},
      {"v22_after_change.log", {33, 0}},
      {"v22_timing_stats_stdout.log", {80, 0}},
      {"v22_failure.log", {13, 1}},
      {"v22_failure_only.log", {1, 1}},
      {"v22_reproducer.log", {0, 0}},
      {"v22_deepseek_tosa_to_linalg.log.xz", {9, 1}},
      {"v22_resnet18_after_change_debuginfo.log.xz", {19, 0}},
      {"v16_module_scope.log", {80, 0}},
      {"v13_after_all.log", {88, 0}},
      {"v13_module_scope_debuginfo.log.xz", {88, 0}},
      {"llvm_opt_after_all.log", {541, 0}},
      {"llvm_opt_changed.log", {541, 0}},
      {"llvm_llc_after_all.log.xz", {581, 0}},
      {"triton_matmul_sm80.log.xz", {72, 0}},
      {"tree_dir", {80, 0}}};
  for (const auto& [name, expected] : stepsAndFailures) {
    INFO(name);
    const std::vector<Step> steps = stepsOf(corpusLog(name));
    CHECK(steps.size() == expected.first);
    CHECK(std::ranges::count_if(steps, &Step::failed) == expected.second);
  }
}

TEST_CASE("Every step of the corpus reads without damage", "[shared][logs]") {
  for (const auto& entry : std::filesystem::directory_iterator(sharedFile("corpus/logs"))) {
    const std::string name = entry.path().filename();
    if (name == "inputs" || containsAny(name, {"transformer", "resnet", "deepseek"})) continue;
    const TracePtr trace = corpusLog(name);
    for (std::uint32_t step = 1; step <= trace->stepCount(); ++step)
      for (const Side side : {Side::Before, Side::After})
        if (const auto snapshot = llvm::expectedToOptional(trace->snapshot(idAt<StepId>(step), side))) {
          const auto diagnostics = (*snapshot)->diagnostics();
          if (diagnostics.empty() && (*snapshot)->unresolvedUseCount() == 0) continue;
          FAIL_CHECK(name << " step " << step << ": "
                          << (diagnostics.empty() ? "unresolved use" : diagnostics[0].message));
          step = trace->stepCount();
          break;
        }
  }
}

TEST_CASE("All logs of one run give the same before and after", "[shared][logs]") {
  const TracePtr reference = corpusLog("v22_before_after_all.log");
  const auto referenceSteps = stepsByRun(reference);
  for (const char* name :
       {"v22_after_all.log", "v22_after_all_serial.log", "v22_before_all.log", "v22_module_scope.log", "tree_dir"}) {
    const TracePtr trace = corpusLog(name);
    int missingSides = 0;
    for (const auto& [run, id] : stepsByRun(trace)) {
      INFO(name << ": " << run);
      REQUIRE(referenceSteps.contains(run));
      const Step step = trace->step(id);
      CHECK(step.depth == reference->step(referenceSteps.at(run)).depth);
      // What the inliner does between two of its children shows in no log of one side.
      if (step.depth > 0) {
        CHECK(step.sincePreviousDump);
        continue;
      }
      if (step.changed) CHECK(step.changed == reference->step(referenceSteps.at(run)).changed);
      for (const Side side : {Side::Before, Side::After}) {
        const std::optional<Composition> text = scopeAt(trace, id, side);
        missingSides += !text;
        if (text) CHECK(isSameIr(*text, *scopeAt(reference, referenceSteps.at(run), side)));
      }
    }
    INFO(name);
    CHECK(missingSides <= 4); // The four functions before their first pass.
  }
}

TEST_CASE("How IR is printed does not alter which steps changed it", "[shared][logs]") {
  const auto changesOf = [](const std::string& name) {
    const TracePtr trace = corpusLog(name);
    std::map<std::string, std::optional<bool>> changes;
    for (const auto& [run, id] : stepsByRun(trace)) changes[run] = trace->step(id).changed;
    return changes;
  };
  const auto [name, plainName] =
      GENERATE(table<const char*, const char*>({{"v22_generic.log", "v22_after_all.log"},
                                                {"v22_value_users.log", "v22_after_all.log"},
                                                {"v22_timing_stats_stdout.log", "v22_after_all.log"},
                                                {"v22_pretty_debuginfo.log", "v22_debuginfo.log"},
                                                {"v22_debuginfo.log", "v22_debuginfo_module_scope.log"},
                                                {"v16_after_all.log", "v16_module_scope.log"}}));
  const auto expected = changesOf(plainName);
  int unknown = 0;
  for (const auto& [run, changed] : changesOf(name)) {
    INFO(name << ": " << run);
    unknown += !changed;
    if (changed) CHECK(changed == expected.at(run));
  }
  CHECK(unknown == 4);
}

TEST_CASE("Changes found in LLVM's full log are those that LLVM itself reports", "[shared][logs]") {
  const std::vector<Step> found = stepsOf(corpusLog("llvm_opt_after_all.log"));
  const std::vector<Step> reported = stepsOf(corpusLog("llvm_opt_changed.log"));
  REQUIRE(found.size() == reported.size());
  int unknown = 0;
  for (const auto& [ours, theirs] : llvm::zip(found, reported)) {
    INFO(ours.pass << " on line " << ours.line);
    CHECK(ours.pass == theirs.pass);
    unknown += !ours.changed;
    if (ours.changed) CHECK(ours.changed == theirs.changed);
  }
  CHECK(unknown < 25);
}

TEST_CASE("A timing report reaches the steps", "[shared][logs]") {
  const std::vector<Step> steps = stepsOf(corpusLog("v22_timing_stats_stdout.log"));
  for (const Step& step : steps) {
    INFO(step.pass << " on line " << step.line);
    CHECK(step.seconds);
    CHECK(step.messages.empty());
  }
  CHECK(steps.front().seconds == 0.0005);
  CHECK(steps.front().secondsSharedBy == 4);
  CHECK(steps.back().seconds == 0.0042);
  CHECK(steps.back().secondsSharedBy == 1);
}

} // namespace irscope::test
