#include "ir_model/lineage/StepLinks.h"
#include "pass_runner/client/runs/Run.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"
#include "tests/support/Programs.h"

#include <llvm/Support/FormatVariadic.h>

#include <set>

namespace irscope::test {
namespace {

struct Tally {
  double links = 0, agreeing = 0; ///< Of the links to ops for which the live run has any.
  double ops = 0, linked = 0;

  double agreement() const { return agreeing / links; }
  double coverage() const { return linked / ops; }
};

struct Accuracy {
  Tally all, added;
};

/// Compares the links that a log gives for each step that changed the IR with those that the live run observed.
Accuracy measure(const Trace& log, const Trace& live) {
  Accuracy accuracy;
  REQUIRE(log.stepCount() == live.stepCount());
  for (std::uint32_t index = 1; index <= live.stepCount(); ++index) {
    const StepId step = idAt<StepId>(index);
    if (live.step(step).changed == false) continue;
    const DiffPtr diff =
        computeDiff(valueOf(log.snapshot(step, Side::Before)), valueOf(log.snapshot(step, Side::After)));
    for (const Side side : {Side::Before, Side::After})
      REQUIRE(diff->snapshot(side)->ops().size() == valueOf(live.snapshot(step, side))->ops().size());
    std::map<OpId, std::set<OpId>> observed;
    for (const ObservedLink link : live.observedLinks(step)) observed[link.after].insert(link.before);

    const StepLinks links(*diff);
    for (const OpId op : diff->snapshot(Side::After)->ops()) {
      const std::span<const Link> own = links.of(Side::After, op);
      for (Tally* tally : {&accuracy.all, &accuracy.added}) {
        if (tally == &accuracy.added && diff->kind(Side::After, op) != ChangeKind::Added) continue;
        ++tally->ops;
        tally->linked += !own.empty();
        if (!observed.contains(op)) continue;
        tally->links += own.size();
        tally->agreeing +=
            std::ranges::count_if(own, [&](const Link& link) { return observed[op].contains(link.before); });
      }
    }
  }
  return accuracy;
}

/// Prints the figures for logs with and without locations, and returns the worse.
Tally measure(const std::filesystem::path& model, const std::string& pipelineName) {
  const Pipeline pipeline = valueOf(resolvePipeline(pipelineName));
  const RunPtr live = Run::start({.base = opened(model), .settings = {.pipeline = pipeline}});
  REQUIRE(live->finish().state == RunState::Finished);
  Tally worst;
  for (const bool hasLocations : {true, false}) {
    std::vector<std::string> arguments{model,
                                       "-pass-pipeline=" + pipeline.text(),
                                       "-mlir-print-ir-before-all",
                                       "-mlir-print-ir-after-all",
                                       "-mlir-disable-threading",
                                       "-o=/dev/null"};
    if (hasLocations) arguments.emplace_back("-mlir-print-debuginfo");
    const auto [all, added] = measure(*traceOfLog(runIrscopeOpt(arguments).err), *live);
    llvm::outs() << llvm::formatv("{0} through {1}, {2} locations: {3:P1} of links agree and {4:P1} of ops have one; "
                                  "of added ops, {5:P1} and {6:P1}\n",
                                  model.filename().string(), pipelineName, hasLocations ? "with" : "without",
                                  all.agreement(), all.coverage(), added.agreement(), added.coverage());
    if (hasLocations || all.agreement() < worst.agreement()) worst = all;
  }
  return worst;
}

} // namespace

TEST_CASE("Lineage from a log alone agrees with what a live run observes", "[shared][lineage]") {
  const Tally tally = measure(sharedFile("corpus/models/transformer_2l.linalg.mlir"), "to-llvm");
  CHECK(tally.agreement() >= 0.9);
  CHECK(tally.coverage() >= 0.9);
}

TEST_CASE("Lineage from a log alone, on several models and pipelines", "[.][benchmark][diff]") {
  measure(sharedFile("corpus/models/transformer_2l.linalg.mlir"), "to-llvm");
  measure(sharedFile("corpus/models/resnet18.linalg.mlir"), "to-llvm");
  measure(sharedFile("corpus/models/resnet18.linalg.mlir"), "vectorize");
  measure(projectFile("resources/samples/conv-block.mlir"), "npu");
}

} // namespace irscope::test
