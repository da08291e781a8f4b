#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "ir_model/npu/checks/TraceAnalysis.h"
#include "ir_model/npu/checks/Wording.h"

namespace irscope {
namespace {

using namespace npu;

struct Outcome {
  TracePtr trace;
  StepId step = StepId::Input;
  AnalysisPtr analysis;
  std::optional<TraceCheck> history; ///< Empty for a plain file, and when one step was asked for.

  std::optional<StepId> firstFailingStep() const { return history ? history->firstFailingStep() : std::nullopt; }

  std::vector<const CheckedSchedule*> schedules() const {
    std::vector<const CheckedSchedule*> checkable;
    for (const CheckedSchedulePtr& checked : analysis->schedules)
      if (checked->verdict() != Verdict::NothingToCheck) checkable.push_back(checked.get());
    return checkable;
  }
};

llvm::json::Value findingJson(const Finding& finding, const Outcome& outcome) {
  llvm::json::Array lines;
  for (const OpId op : finding.ops) lines.push_back(outcome.analysis->snapshot->line(op));
  llvm::json::Object json{
      {"kind", std::string(nameOf(finding.kind))}, {"lines", std::move(lines)}, {"message", jsonText(finding.message)}};
  if (finding.severity != Severity::Note) json["severity"] = nameOf(finding.severity);
  if (!finding.pairs.empty()) json["pairs"] = finding.pairs.size();
  if (outcome.history && isFault(finding))
    json["since_step"] = indexOf(outcome.history->firstStepWith(finding.identity, outcome.step));
  return json;
}

llvm::json::Value scheduleJson(const CheckedSchedule& checked, const Outcome& outcome) {
  const Schedule& schedule = checked.schedule;
  llvm::json::Array findings;
  llvm::json::Array advice;
  for (const Finding& finding : checked.findings)
    (finding.severity == Severity::Note ? advice : findings).push_back(findingJson(finding, outcome));
  return llvm::json::Object{{"function", jsonText(schedule.name)},
                            {"target", schedule.target.name.empty() ? nullptr : jsonText(schedule.target.name)},
                            {"verdict", std::string(nameOf(checked.verdict()))},
                            {"fully_checked", checked.isFullyChecked()},
                            {"tasks", schedule.tasks.size()},
                            {"barriers", schedule.barriers.size()},
                            {"cmx_peak", llvm::json::Array(schedule.cmxPeaks())},
                            {"dma_bytes", schedule.dmaBytes},
                            {"ddr_bytes", schedule.ddrBytes},
                            {"findings", std::move(findings)},
                            {"advice", std::move(advice)}};
}

llvm::json::Value stepJson(const StepSummary& summary) {
  const auto titles = [](std::span<const StepSummary::Fault> faults) {
    llvm::json::Array array;
    for (const StepSummary::Fault& fault : faults) array.push_back(jsonText(fault.title));
    return array;
  };
  return llvm::json::Object{{"index", indexOf(summary.step)},     {"verdict", std::string(nameOf(summary.verdict))},
                            {"tasks", summary.totals.tasks},      {"barriers", summary.totals.barriers},
                            {"cmx_peak", summary.totals.cmxPeak}, {"dma_bytes", summary.totals.dmaBytes},
                            {"added", titles(summary.added)},     {"removed", titles(summary.removed)}};
}

llvm::json::Value outcomeJson(const Outcome& outcome) {
  llvm::json::Array schedules;
  for (const CheckedSchedule* checked : outcome.schedules()) schedules.push_back(scheduleJson(*checked, outcome));
  llvm::json::Object json{{"schedules", std::move(schedules)},
                          {"verdict", std::string(nameOf(outcome.analysis->verdict()))},
                          {"first_failing_step", nullptr}};
  if (const auto step = outcome.firstFailingStep()) json["first_failing_step"] = indexOf(*step);
  if (outcome.step != StepId::Input) json["step"] = indexOf(outcome.step);
  if (outcome.history) {
    llvm::json::Array steps;
    for (const auto& summary : outcome.history->steps()) steps.push_back(stepJson(*summary));
    json["steps"] = std::move(steps);
  }
  return json;
}

void printSchedule(const CheckedSchedule& checked) {
  const Snapshot& snapshot = *checked.schedule.snapshot;
  llvm::outs() << "@" << checked.schedule.name << ": " << figuresOf(checked.schedule) << "\n";
  for (const Finding& finding : checked.findings)
    llvm::outs() << llvm::formatv("{0}:{1}: {2}: {3}: {4}\n", snapshot.source().name(),
                                  snapshot.line(finding.ops.front()),
                                  finding.severity == Severity::Note ? "advice" : nameOf(finding.severity),
                                  nameOf(finding.kind), finding.message);
  llvm::outs() << verdictOf(checked) << "\n";
}

void printHistory(const Outcome& outcome) {
  for (const auto& summary : outcome.history->steps()) {
    if (summary->added.empty() && summary->removed.empty()) continue;
    llvm::outs() << "\nAt " << describe(*outcome.trace, summary->step) << ":\n";
    for (const StepSummary::Fault& fault : summary->added) llvm::outs() << "  + " << fault.title << "\n";
    for (const StepSummary::Fault& fault : summary->removed) llvm::outs() << "  - " << fault.title << "\n";
  }
  if (const auto step = outcome.firstFailingStep())
    llvm::outs() << "\nThe first error is at " << describe(*outcome.trace, *step) << ".\n";
}

void printOutcome(const Outcome& outcome) {
  if (outcome.step != StepId::Input) llvm::outs() << "After " << describe(*outcome.trace, outcome.step) << ":\n";
  for (const CheckedSchedule* checked : outcome.schedules()) printSchedule(*checked);
  if (outcome.history) printHistory(outcome);
}

/// On standard error, so that it shows beside JSON too.
void explainGaps(const Outcome& outcome) {
  const Snapshot& snapshot = *outcome.analysis->snapshot;
  llvm::outs().flush();
  for (const Diagnostic& each : snapshot.diagnostics())
    if (each.severity == Severity::Error) {
      llvm::errs() << llvm::formatv("{0}:{1}: error: {2}\nThe text is damaged, so the input is not fully checked.\n",
                                    snapshot.source().name(), snapshot.source().positionAt(each.where.begin).line,
                                    each.message);
      break;
    }
  if (outcome.schedules().empty())
    llvm::errs() << outcome.trace->name()
                 << ": nothing was checked: no function holds VPURT.Task or async.execute ops\n";
}

TraceCheck checkSteps(const Trace& trace, const Target& target) {
  Activity activity("Checking each step");
  TraceCheck check(target, Stage::Async);
  while (!check.advance(trace, {}, std::chrono::milliseconds(100)))
    activity.setFraction(check.stepsSeen() / (trace.stepCount() + 1.0));
  return check;
}

llvm::Expected<Outcome> analyseInput(const QCommandLineParser& arguments) {
  auto opened = openArgument(arguments);
  if (!opened) return opened.takeError();
  const std::string targetName = arguments.isSet("target") ? arguments.value("target").toStdString() : opened->target;
  Outcome outcome{opened->trace};
  Target target;
  if (auto error = chosenTarget(targetName).moveInto(target)) return error;
  if (auto error = chosenStep(arguments, *outcome.trace).moveInto(outcome.step)) return error;
  if (outcome.step != StepId::Input && !arguments.isSet("step")) {
    outcome.history = checkSteps(*outcome.trace, target);
    // A log may go on to lower the schedule away, or end without the result of its last pass.
    for (const auto& summary : outcome.history->steps())
      if (summary->verdict != Verdict::NothingToCheck) outcome.step = summary->step;
  }
  const Activity activity("Checking");
  auto snapshot = outcome.trace->snapshot(outcome.step, Side::After);
  if (!snapshot && outcome.history) {
    llvm::consumeError(snapshot.takeError());
    snapshot = outcome.trace->snapshot(outcome.step, Side::Before);
  }
  if (!snapshot) return snapshot.takeError();
  if (auto error = fallbackTarget(*outcome.trace, outcome.step, targetName).moveInto(target)) return error;
  outcome.analysis = analyse(*snapshot, target, {.allPairs = arguments.isSet("all-pairs")});
  return outcome;
}

llvm::Expected<ExitStatus> check(const QCommandLineParser& arguments) {
  llvm::Expected<Outcome> outcome = analyseInput(arguments);
  if (!outcome) return outcome.takeError();
  if (arguments.isSet("json"))
    printJson(outcomeJson(*outcome));
  else
    printOutcome(*outcome);
  explainGaps(*outcome);
  return outcome->analysis->verdict() == Verdict::Safe && !outcome->firstFailingStep() ? ExitStatus::Fine
                                                                                       : ExitStatus::Found;
}

} // namespace

Command checkCommand() {
  return {
      .name = "check",
      .inputs = "INPUT",
      .summary = "Check NPU schedules for races, deadlock and broken limits; in a log, find the step that fails first.",
      .example = "irscope check schedule.mlir --target NPU40XX",
      .options =
          {{"target",
            "The chip, where the IR does not declare it: NPU37XX, NPU40XX, NPU50XX, a platform or a target file.", "T"},
           {"all-pairs", "List every pair of tasks that races, instead of each cause once."},
           stepOption(),
           inputOption(),
           jsonOption()},
      .run = check};
}

} // namespace irscope
