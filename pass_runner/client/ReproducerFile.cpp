#include "pass_runner/client/ReproducerFile.h"

#include "ir_model/snapshot/Symbols.h"
#include "ir_model/support/Failure.h"
#include "pass_runner/client/runs/Continuation.h"

#include <re2/re2.h>

namespace irscope {
namespace {

std::string fullName(const Snapshot& snapshot, OpId op) {
  return snapshot.name(op) == "module" ? "builtin.module" : std::string(snapshot.name(op));
}

/// The names of the ops from below the top module down to the step's scope, such as "func.func @main".
std::vector<std::string> anchorsOf(const Snapshot& snapshot, llvm::StringRef scope) {
  const auto [name, symbol] = scope.split(" @");
  for (const OpId op : snapshot.ops()) {
    if (snapshot.op(op).regions.empty() || fullName(snapshot, op) != name) continue;
    if (llvm::StringRef(symbolOf(snapshot, op)) != symbol) continue;
    std::vector<std::string> anchors;
    for (OpId outer = op; outer != OpId::None; outer = snapshot.op(outer).parent)
      anchors.insert(anchors.begin(), fullName(snapshot, outer));
    const bool isOnlyModule =
        anchors.front() == "builtin.module" && snapshot.op(OpId{0}).subtreeEnd == snapshot.ops().last;
    if (isOnlyModule) anchors.erase(anchors.begin());
    return anchors;
  }
  return name.empty() || name == "builtin.module" ? std::vector<std::string>() : std::vector{name.str()};
}

std::string stringLiteral(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printEscapedString(text, stream);
  return '"' + escaped + '"';
}

/// The text without the pipeline that it may carry from being a reproducer itself.
std::string withoutReproducer(std::string_view text) {
  static const RE2 section(
      R"re(\{-#\s*external_resources: \{\s*mlir_reproducer: \{(?:[^"}]|"(?:[^"\\]|\\.)*")*\}\s*\}\s*#-\})re");
  std::string result(text);
  RE2::Replace(&result, section, "");
  return result;
}

} // namespace

llvm::Expected<ReproducerFile> makeReproducer(const TracePtr& trace, StepId id) {
  if (id == StepId::Input) return failure("a reproducer needs a step: the pass to run and the IR before it");
  const Step step = trace->step(id);
  if (step.argument.empty())
    return failure("the trace does not say by which flag '{0}' is run, so no reproducer can name it", step.pass);
  llvm::Expected<SnapshotPtr> before = trace->snapshot(id, Side::Before);
  if (!before) return failure("a reproducer needs the IR before the pass: {0}", llvm::toString(before.takeError()));
  const Snapshot& snapshot = **before;
  if (snapshot.source().language() != Language::Mlir) return failure("reproducers are for MLIR; this is LLVM IR");

  ReproducerFile file;
  if (!step.options)
    file.caveats.emplace_back("The log does not give the options of a pass; add any that the pass had.");
  if (step.sincePreviousDump) file.caveats.emplace_back("Passes that the log leaves out may have run before this one.");
  static const RE2 elided(R"re(__elided__|opaque<"(_|elided_large_const)")re");
  const std::string_view ir = snapshot.source().bytes();
  if (RE2::PartialMatch({ir.data(), ir.size()}, elided))
    file.caveats.emplace_back(
        "It is incomplete: large constants were elided, so a pass that reads them may act otherwise.");

  for (const std::string& caveat : file.caveats) file.text += "// " + caveat + "\n";
  file.text += withPipeline(ir, {.entries = {entryOfStep(step, snapshot)}});
  return file;
}

PipelineEntry entryOfStep(const Step& step, const Snapshot& before) {
  PipelineEntry entry{step.argument, step.options.value_or("")};
  if (before.source().language() == Language::Mlir) entry.anchors = anchorsOf(before, step.scope);
  return entry;
}

std::string withPipeline(std::string_view ir, const Pipeline& pipeline) {
  return llvm::StringRef(withoutReproducer(ir)).rtrim().str() +
         "\n\n{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: " + stringLiteral(pipeline.text()) +
         ",\n      disable_threading: true,\n      verify_each: true\n    }\n  }\n#-}\n";
}

std::optional<StepId> firstFailedStep(const Trace& trace) {
  for (StepId id = nextStep(StepId::Input); id <= trace.lastStep(); id = nextStep(id))
    if (trace.step(id).failed) return id;
  return std::nullopt;
}

} // namespace irscope
