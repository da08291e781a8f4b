#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "ir_model/diff/Divergence.h"
#include "ir_model/diff/Summary.h"
#include "ir_model/diff/UnifiedText.h"
#include "ir_model/support/Failure.h"

#include <future>

namespace irscope {
namespace {

struct Request {
  DiffOptions options;
  bool asJson = false;
  bool summaryOnly = false;
  std::uint32_t context = 3;
};

struct Outcome {
  DiffPtr diff; ///< Null if two runs do not part, or a log lacks the IR where they do.
  std::string beforeTitle, afterTitle;
  std::optional<RunComparison> runs;
  std::string verdict; ///< Where the runs part, in words.
};

/// Runs two pieces of work at once.
template <typename Value, typename Work>
llvm::Expected<std::array<Value, 2>> forBothSides(Work work) {
  std::future<llvm::Expected<Value>> pending = std::async(std::launch::async, work, Side::Before);
  llvm::Expected<Value> after = work(Side::After);
  llvm::Expected<Value> before = pending.get();
  if (llvm::Error error = llvm::joinErrors(before.takeError(), after.takeError())) return error;
  return std::array{std::move(*before), std::move(*after)};
}

std::string titleOf(const Trace& trace, StepId step, Side side) {
  if (step == StepId::Input) return trace.name();
  return llvm::formatv("{0}, {1} step {2} ({3})", trace.name(), side == Side::Before ? "before" : "after",
                       indexOf(step), trace.step(step).pass);
}

/// With one trace, the two sides of a step; with two, what each holds after a step.
llvm::Expected<Outcome> compareSnapshots(const QCommandLineParser& arguments, std::span<const TracePtr> traces,
                                         DiffOptions options) {
  const auto traceOf = [&](Side side) -> const Trace& {
    return side == Side::Before ? *traces.front() : *traces.back();
  };
  const auto sideOf = [&](Side side) { return traces.size() == 1 ? side : Side::After; };
  std::array<StepId, 2> steps{};
  for (const Side side : {Side::Before, Side::After}) {
    const bool isFileBesideLog = traceOf(side).stepCount() == 0 && traceOf(opposite(side)).stepCount() > 0;
    if (isFileBesideLog) continue;
    if (llvm::Error error = chosenStep(arguments, traceOf(side)).moveInto(steps[indexOf(side)])) return error;
  }
  if (traces.size() == 1 && steps[0] == StepId::Input)
    return failure("step 0 is the input, which has nothing before it");
  const Activity activity("Comparing");
  auto snapshots =
      forBothSides<SnapshotPtr>([&](Side side) { return traceOf(side).snapshot(steps[indexOf(side)], sideOf(side)); });
  if (!snapshots) return snapshots.takeError();
  const auto title = [&](Side side) { return titleOf(traceOf(side), steps[indexOf(side)], sideOf(side)); };
  return Outcome{computeDiff((*snapshots)[0], (*snapshots)[1], options), title(Side::Before), title(Side::After)};
}

Outcome compareLogs(const Trace& a, const Trace& b, DiffOptions options) {
  const Activity activity("Comparing the runs");
  Outcome outcome{.runs = compareRuns(a, b, options)};
  outcome.verdict = describe(*outcome.runs, a, b);
  if (const std::optional<Divergence>& divergence = outcome.runs->divergence) {
    outcome.diff = divergence->diff;
    outcome.beforeTitle = titleOf(a, divergence->a, Side::After);
    outcome.afterTitle = titleOf(b, divergence->b, Side::After);
  }
  return outcome;
}

llvm::Expected<Outcome> compare(const QCommandLineParser& arguments, DiffOptions options) {
  const QStringList paths = arguments.positionalArguments();
  if (paths.size() == 1) {
    llvm::Expected<Workspace> input = openArgument(arguments);
    if (!input) return input.takeError();
    if (input->trace->stepCount() == 0)
      return failure("{0} has no steps; name a second file to compare it with", input->trace->name());
    return compareSnapshots(arguments, {&input->trace, 1}, options);
  }
  if (paths.count("-") > 1) return failure("only one of the two inputs can be standard input");
  const QString inputPath = arguments.value("input");
  auto inputs = forBothSides<Workspace>([&](Side side) { return openQuietly(paths[indexOf(side)], inputPath); });
  if (!inputs) return inputs.takeError();
  const std::array traces{inputs->front().trace, inputs->back().trace};
  for (const TracePtr& trace : traces) printNotices(*trace, llvm::errs());
  const auto& [a, b] = traces;
  if (a->stepCount() > 0 && b->stepCount() > 0 && !arguments.isSet(stepOption())) return compareLogs(*a, *b, options);
  return compareSnapshots(arguments, traces, options);
}

void writeOpChange(llvm::json::OStream& json, const Diff& diff, Side side, OpId op) {
  json.object([&] {
    json.attribute("kind", llvm::StringRef(nameOf(diff.kind(side, op))));
    json.attribute("op", jsonText(diff.snapshot(side)->name(op)));
    for (const Side each : {Side::Before, Side::After}) {
      const OpId here = each == side ? op : diff.counterpart(side, op);
      json.attribute(each == Side::Before ? "before_line" : "after_line",
                     here == OpId::None ? llvm::json::Value(nullptr) : diff.snapshot(each)->line(here));
    }
  });
}

void writeChanges(llvm::json::OStream& json, const Diff& diff) {
  for (const OpId op : diff.snapshot(Side::Before)->ops())
    if (diff.kind(Side::Before, op) == ChangeKind::Removed) writeOpChange(json, diff, Side::Before, op);
  for (const OpId op : diff.snapshot(Side::After)->ops())
    if (diff.kind(Side::After, op) != ChangeKind::Same) writeOpChange(json, diff, Side::After, op);
  for (const TextChange& change : diff.textChanges()) {
    const auto line = [&](Side side, ByteRange range) {
      return range.empty() ? llvm::json::Value(nullptr) : diff.snapshot(side)->source().positionAt(range.begin).line;
    };
    json.value(llvm::json::Object{{"kind", llvm::StringRef(nameOf(change.kind))},
                                  {"op", nullptr},
                                  {"before_line", line(Side::Before, change.before)},
                                  {"after_line", line(Side::After, change.after)}});
  }
}

llvm::json::Value divergenceJson(const Outcome& outcome) {
  const std::optional<Divergence>& divergence = outcome.runs->divergence;
  if (!divergence) return nullptr;
  static constexpr std::array causes{"same_pass", "inputs", "only_in_a", "only_in_b", "other_passes"};
  return llvm::json::Object{{"a", indexOf(divergence->a)},
                            {"b", indexOf(divergence->b)},
                            {"cause", causes[indexOf(divergence->cause)]},
                            {"message", jsonText(outcome.verdict)}};
}

/// Streams, since a large step has hundreds of thousands of changes.
void writeJson(const Outcome& outcome, const Request& request) {
  const DiffCounts counts = outcome.diff ? outcome.diff->counts() : DiffCounts();
  llvm::json::OStream json(llvm::outs());
  json.object([&] {
    json.attribute("added", counts.added);
    json.attribute("removed", counts.removed);
    json.attribute("changed", counts.changed);
    json.attribute("moved", counts.moved);
    json.attribute("other_lines", outcome.diff ? outcome.diff->textChanges().size() : 0);
    if (outcome.runs) {
      json.attribute("first_divergence", divergenceJson(outcome));
      json.attribute("steps_not_compared", outcome.runs->unreadPairs);
    }
    json.attributeArray("changes", [&] {
      if (outcome.diff && !request.summaryOnly) writeChanges(json, *outcome.diff);
    });
  });
  llvm::outs() << '\n';
}

void writeText(const Outcome& outcome, const Request& request) {
  llvm::raw_ostream& out = llvm::outs();
  out.enable_colors(out.has_colors());
  if (outcome.runs) out << outcome.verdict << '\n';
  if (!outcome.diff) return;
  const Diff& diff = *outcome.diff;
  if (!diff.isEmpty() && !request.summaryOnly) {
    out << "--- " << outcome.beforeTitle << "\n+++ " << outcome.afterTitle << '\n';
    printUnified(out, diff, request.context);
    out << '\n';
  }
  if (diff.counts().total() > 0) out << describe(diff.counts()) << ": ";
  out << summaryOf(diff, request.summaryOnly ? 1000 : 8) << '\n';
}

void warnOfDamage(const Diff& diff) {
  for (const Side side : {Side::Before, Side::After}) {
    const Snapshot& snapshot = *diff.snapshot(side);
    const auto error = std::ranges::find(snapshot.diagnostics(), Severity::Error, &Diagnostic::severity);
    if (error == snapshot.diagnostics().end()) continue;
    const FilePosition position = snapshot.source().positionAt(error->where.begin);
    llvm::errs() << llvm::formatv("{0}:{1}:{2}: warning: {3}; what could not be read is compared as text\n",
                                  snapshot.source().name(), position.line, position.column, error->message);
  }
}

llvm::Expected<ExitStatus> runDiff(const QCommandLineParser& arguments) {
  bool isNumber = false;
  const Request request{{.locations = arguments.isSet("locations")},
                        arguments.isSet(jsonOption()),
                        arguments.isSet("summary"),
                        arguments.value("context").toUInt(&isNumber)};
  if (!isNumber)
    return failure("--context takes a number of lines, not '{0}'", arguments.value("context").toStdString());
  llvm::Expected<Outcome> outcome = compare(arguments, request.options);
  if (!outcome) return outcome.takeError();
  if (outcome->diff) warnOfDamage(*outcome->diff);
  request.asJson ? writeJson(*outcome, request) : writeText(*outcome, request);
  const bool differs = outcome->runs ? outcome->runs->divergence.has_value() : !outcome->diff->isEmpty();
  return differs ? ExitStatus::Found : ExitStatus::Fine;
}

} // namespace

Command diffCommand() {
  return {.name = "diff",
          .inputs = "A [B]",
          .summary = "Compare two files or the two sides of a step by structure, or find where two logs part",
          .example = "irscope diff passes.log --step 7",
          .options = {stepOption(),
                      inputOption(),
                      {"locations", "Count an op whose location differs as changed."},
                      {"summary", "Print only the counts."},
                      {"context", "Print <n> unchanged lines around each change.", "n", "3"},
                      jsonOption()},
          .maxInputs = 2,
          .run = runDiff};
}

} // namespace irscope
