#include "views/problems/ProblemList.h"

#include "ir_model/npu/checks/Wording.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

using namespace npu;

constexpr std::size_t maxDiagnostics = 1000;
constexpr std::size_t maxFindings = 5000;

void addDiagnostics(ProblemList& list, const Snapshot& snapshot, Side side) {
  const std::span<const Diagnostic> all = snapshot.diagnostics();
  for (const Diagnostic& diagnostic : all.first(std::min(all.size(), maxDiagnostics))) {
    const FilePosition position = snapshot.source().positionAt(diagnostic.where.begin);
    Problem& problem = list.problems.emplace_back(Problem{
        .severity = diagnostic.severity, .title = toQString(diagnostic.message), .line = position.line, .side = side});
    problem.message = QString("Line %1, column %2: ").arg(position.line).arg(position.column) + problem.title;
    if (const OpId op = snapshot.opAt(diagnostic.where.begin); op != OpId::None) problem.ops = {op};
  }
  if (all.size() > maxDiagnostics)
    list.problems.back().title += QString(", and %L1 more").arg(all.size() - maxDiagnostics);
}

/// Those of the faults that `other` lacks are marked with `change`. Removed ones are listed alone.
void addFindings(ProblemList& list, const Analysis& analysis, Side side, const Analysis* other,
                 Problem::Change change) {
  const std::vector<bool> differs = other ? missingFrom(faultsOf(analysis), faultsOf(*other)) : std::vector<bool>();
  std::size_t fault = 0;
  for (const CheckedSchedulePtr& checked : analysis.schedules)
    for (const Finding& finding : checked->findings) {
      const bool changed = other && isFault(finding) && differs[fault++];
      if (change == Problem::Change::Removed && !changed) continue;
      list.problems.push_back(
          {.severity = finding.severity,
           .title = (finding.kind == FindingKind::Unchecked ? "Not checked: " : "") + toQString(finding.title),
           .message = toQString(finding.message),
           .line = analysis.snapshot->line(finding.ops.front()),
           .side = side,
           .ops = finding.ops,
           .change = changed ? change : Problem::Change::None,
           .schedule = checked,
           .finding = &finding});
    }
}

void giveVerdict(ProblemList& list, const Analysis& analysis) {
  const Snapshot& snapshot = *analysis.snapshot;
  const auto verdictOfSchedule = [](const CheckedSchedulePtr& checked) { return checked->verdict(); };
  const auto worst = std::ranges::max_element(analysis.schedules, {}, verdictOfSchedule);
  if (worst != analysis.schedules.end()) {
    const Schedule& schedule = (*worst)->schedule;
    list.figures = toQString("@" + schedule.name + ": " + figuresOf(schedule));
    if (analysis.schedules.size() > 1)
      list.figures += QString("; the worst of %L1 functions").arg(analysis.schedules.size());
  }
  if (analysis.verdict() != Verdict::NothingToCheck && analysis.verdict() == (*worst)->verdict()) {
    list.verdict = toQString(verdictOf(**worst));
    list.tone = analysis.verdict() == Verdict::Safe     ? ProblemList::Tone::Good
                : analysis.verdict() == Verdict::Faulty ? ProblemList::Tone::Bad
                                                        : ProblemList::Tone::Doubtful;
  } else if (snapshot.hasErrors()) {
    list.verdict = "The text is damaged, and was read only in part.";
    list.tone = ProblemList::Tone::Bad;
  } else if (snapshot.source().language() == Language::MachineIr) {
    list.verdict = "Machine IR is shown as text, and not checked.";
  } else {
    list.verdict = "The text reads without errors. It has no NPU tasks to check.";
  }
}

} // namespace

ProblemList listProblems(const SnapshotPtr& before, const SnapshotPtr& after, const Target& fallback,
                         const std::stop_token& stop) {
  ProblemList list;
  const Side side = after ? Side::After : Side::Before;
  const AnalysisPtr shown = sharedAnalysis(after ? after : before, fallback, stop);
  if (!shown) return list;
  const bool compares = before && after && mayHoldSchedule(before->source().bytes(), Stage::Async);
  const AnalysisPtr earlier = compares          ? sharedAnalysis(before, fallback, stop)
                              : before && after ? std::make_shared<Analysis>(Analysis{before})
                                                : nullptr;
  list.analyses = {shown, earlier};
  giveVerdict(list, *shown);
  addDiagnostics(list, *shown->snapshot, side);
  addFindings(list, *shown, side, earlier.get(), Problem::Change::Added);
  if (earlier) addFindings(list, *earlier, Side::Before, shown.get(), Problem::Change::Removed);
  std::ranges::stable_sort(list.problems, {}, [](const Problem& problem) {
    return std::tuple(problem.severity == Severity::Note, problem.change == Problem::Change::Removed, problem.severity);
  });
  if (list.problems.size() > maxFindings) {
    list.figures += QString("; the first %L1 of %L2 problems are listed").arg(maxFindings).arg(list.problems.size());
    list.problems.resize(maxFindings);
  }
  return list;
}

} // namespace irscope
