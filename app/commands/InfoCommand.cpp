#include "app/commands/Activity.h"
#include "app/commands/Commands.h"

namespace irscope {
namespace {

using OpCounts = std::vector<std::pair<std::string_view, std::uint32_t>>;

/// Most frequent first.
OpCounts countOps(const Snapshot& snapshot) {
  OpCounts counts;
  for (const NameId name : snapshot.names()) counts.emplace_back(snapshot.name(name), 0);
  for (const OpId op : snapshot.ops()) ++counts[indexOf(snapshot.op(op).name)].second;
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
  std::ranges::sort(
      counts, [](const auto& a, const auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
  return counts;
}

llvm::json::Value infoJson(const Snapshot& snapshot) {
  llvm::json::Object counts;
  for (const auto& [name, count] : countOps(snapshot)) counts[jsonText(name).getAsString()->str()] = count;
  llvm::json::Array diagnostics;
  for (const Diagnostic& each : snapshot.diagnostics()) {
    const FilePosition position = snapshot.source().positionAt(each.where.begin);
    diagnostics.push_back(llvm::json::Object{{"severity", nameOf(each.severity)},
                                             {"line", position.line},
                                             {"column", position.column},
                                             {"message", jsonText(each.message)}});
  }
  return llvm::json::Object{{"ops", snapshot.ops().size()},
                            {"blocks", snapshot.blocks().size()},
                            {"op_counts", std::move(counts)},
                            {"unresolved_uses", snapshot.unresolvedUseCount()},
                            {"diagnostics", std::move(diagnostics)}};
}

void printInfo(const Snapshot& snapshot, const Trace& trace, StepId step) {
  llvm::outs() << trace.name();
  if (step != StepId::Input) llvm::outs() << llvm::formatv(", step {0} of {1}", indexOf(step), trace.stepCount());
  llvm::outs() << llvm::formatv(": {0:N} ops, {1:N} blocks, {2:N} unresolved uses\n", snapshot.ops().size(),
                                snapshot.blocks().size(), snapshot.unresolvedUseCount());
  for (const auto& [name, count] : countOps(snapshot)) llvm::outs() << llvm::formatv("{0,10:N}  {1}\n", count, name);
  for (const Diagnostic& each : snapshot.diagnostics()) {
    const FilePosition position = snapshot.source().positionAt(each.where.begin);
    llvm::outs() << llvm::formatv("{0}:{1}:{2}: {3}: {4}\n", snapshot.source().name(), position.line, position.column,
                                  nameOf(each.severity), each.message);
  }
}

llvm::Expected<ExitStatus> info(const QCommandLineParser& arguments) {
  llvm::Expected<Workspace> input = openArgument(arguments);
  if (!input) return input.takeError();
  const TracePtr& trace = input->trace;
  StepId step{};
  if (auto error = chosenStep(arguments, *trace).moveInto(step)) return error;
  const auto read = [&](Side side) { return during("Reading the ops", [&] { return trace->snapshot(step, side); }); };
  auto snapshot = read(Side::After);
  // A log of Before dumps has nothing after its last step.
  if (!snapshot && !arguments.isSet("step") && step != StepId::Input) {
    llvm::consumeError(snapshot.takeError());
    snapshot = read(Side::Before);
  }
  if (!snapshot) return snapshot.takeError();
  if (arguments.isSet("json"))
    printJson(infoJson(**snapshot));
  else
    printInfo(**snapshot, *trace, step);
  return (*snapshot)->hasErrors() ? ExitStatus::Found : ExitStatus::Fine;
}

} // namespace

Command infoCommand() {
  return {.name = "info",
          .inputs = "INPUT",
          .summary = "Count the ops of an input, and list what is wrong with its text.",
          .example = "irscope info passes.log --step 12 --json",
          .options = {stepOption(), inputOption(), jsonOption()},
          .run = info};
}

} // namespace irscope
