#include "ir_model/trace/Annotations.h"

#include "ir_model/trace/LineKinds.h"
#include "ir_model/trace/Lines.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FormatVariadic.h>

#include <re2/re2.h>

namespace irscope {
namespace {

class MessageRouter {
public:
  explicit MessageRouter(StepPlan& plan) : m_plan(plan), m_owners(plan.dumps.size(), nullptr) {
    for (PlannedStep& planned : plan.steps)
      for (const LogIndex index : {planned.run.before, planned.run.after})
        if (index != noIndex) m_owners[index] = &planned;
  }

  std::vector<Notice> route(std::string_view trailing) {
    std::string pending;
    for (LogIndex index = 0; index < m_plan.dumps.size(); ++index) {
      const Dump& dump = *m_plan.dumps[index];
      pending += dump.messagesBefore;
      PlannedStep* owner = m_owners[index];
      if (!owner) {
        if (dump.header.kind == HeaderKind::NoPass)
          pending +=
              llvm::formatv("Line {0} of the log has IR that is no step: {1}\n", dump.headerLine, dump.header.pass);
        continue;
      }
      const bool ends = owner->run.after == index;
      give(std::exchange(pending, {}), ends || !m_previous ? owner : nullptr);
      if (ends)
        std::erase(m_running, owner);
      else
        start(owner);
      if (ends && owner->step.failed) m_failed = owner;
      m_previous = owner;
    }
    routeLast(pending + std::string(trailing));
    return std::move(m_notices);
  }

private:
  void start(PlannedStep* planned) {
    // A pass whose end is not printed is over when the next one starts that is not inside it.
    std::erase_if(m_running, [&](const PlannedStep* other) {
      return other->run.after == noIndex && other->run.end <= planned->run.before;
    });
    m_running.push_back(planned);
  }

  /// With threads, the errors of a failed pass are held back until the other functions are done.
  void give(const std::string& messages, PlannedStep* ending) {
    if (messages.empty()) return;
    PlannedStep* receiver = ending ? ending : m_running.empty() ? m_previous : m_running.back();
    if (m_failed && !receiver->step.failed && contains(messages, "error: ")) receiver = m_failed;
    receiver->step.messages += messages;
  }

  void routeLast(const std::string& messages) {
    const bool crashed = tellsOfCrash(messages);
    const bool wentWrong = crashed || contains(messages, "error: ");
    if (messages.empty()) return;
    if (!m_previous) return m_notices.push_back({wentWrong ? Severity::Error : Severity::Note, messages});
    if (m_failed || !wentWrong) return give(messages, nullptr);
    if (PlannedStep* running = stillRunning()) {
      running->step.failed = true;
      running->step.messages += messages;
      running->after = {};
      return;
    }
    // The pass that went wrong printed no header, so the last step is not to blame.
    m_notices.push_back(
        {Severity::Error, llvm::formatv("The compiler {0} after step {1}, in a pass that the log does not name:\n{2}",
                                        crashed ? "crashed" : "reported an error", m_plan.steps.size(),
                                        llvm::StringRef(messages).rtrim())});
  }

  /// The pass that was at work when the log ended, if the log shows that it was the only one.
  PlannedStep* stillRunning() const {
    PlannedStep* last = nullptr;
    for (PlannedStep& planned : m_plan.steps)
      if (planned.run.after == noIndex) last = &planned;
    const bool isLastHeader = last == m_previous;
    return last && (isLastHeader || printsEveryEnd()) ? last : nullptr;
  }

  bool printsEveryEnd() const {
    const auto unfinished =
        std::ranges::count_if(m_plan.steps, [](const PlannedStep& planned) { return planned.run.after == noIndex; });
    return unfinished == 1 &&
           std::ranges::none_of(m_plan.steps, [](const PlannedStep& planned) { return planned.run.before == noIndex; });
  }

  StepPlan& m_plan;
  std::vector<PlannedStep*> m_owners;
  std::vector<PlannedStep*> m_running;
  PlannedStep* m_previous = nullptr;
  PlannedStep* m_failed = nullptr;
  std::vector<Notice> m_notices;
};

/// One pass in a report. It sums up the pass's runs on all functions.
struct ReportRow {
  std::string pass;
  bool isInPipeline = false; ///< It ran on something inside the module.
  std::optional<double> seconds;
  std::string statistics;
  std::vector<Step*> steps;
};

std::vector<ReportRow> readRows(const PassReport& report) {
  // The last time on a line is the wall time. Names are indented by their depth.
  static const RE2 timed(R"((?: *(\d+\.\d+) \( *[\d.]+%\))+(?: +\d+ )? ( *)(\S.*))", RE2::Latin1);
  std::vector<ReportRow> rows;
  std::optional<std::size_t> outermostIndent;
  for (std::string_view rest = report.text; !rest.empty();) {
    const std::string_view line = takeLine(rest);
    ReportRow row{std::string(unindented(line))};
    std::size_t indent = line.size() - row.pass.size();
    if (report.isTiming) {
      double seconds = 0;
      std::string spaces;
      if (!RE2::FullMatch({line.data(), line.size()}, timed, &seconds, &spaces, &row.pass)) continue;
      row.seconds = seconds;
      indent = spaces.size();
    }
    if (row.pass.starts_with("(S)") && !rows.empty()) rows.back().statistics += row.pass + "\n";
    if (row.pass.empty() || startsWithAny(row.pass, {"(A)", "(S)"})) continue;
    if (!outermostIndent) outermostIndent = indent;
    const bool isPipeline = row.pass.ends_with("' Pipeline") || row.pass.starts_with("Pipeline Collection");
    row.isInPipeline = indent > *outermostIndent;
    if (!isPipeline) rows.push_back(std::move(row));
  }
  return rows;
}

/// A name that occurs in several rows is matched by order, and only if that leaves none of them without a step.
void matchRows(std::vector<ReportRow>& rows, StepPlan& plan) {
  llvm::StringMap<std::vector<std::size_t>> rowsByPass;
  for (std::size_t index = 0; index < rows.size(); ++index) rowsByPass[rows[index].pass].push_back(index);

  std::size_t floor = 0;
  llvm::StringMap<std::size_t> nextRowByScope;
  for (PlannedStep& planned : plan.steps) {
    const auto candidates = rowsByPass.find(planned.step.pass);
    if (candidates == rowsByPass.end()) continue;
    const std::vector<std::size_t>& indices = candidates->second;
    std::size_t& next = nextRowByScope[planned.step.scope];
    const bool isOnModule =
        planned.step.coverage == Coverage::Module && startsWithAny(planned.step.scope, {"builtin.module", "module"});
    const auto match = indices.size() == 1
                           ? indices.begin()
                           : std::find_if(std::ranges::lower_bound(indices, std::max(floor, next)), indices.end(),
                                          [&](std::size_t index) { return rows[index].isInPipeline != isOnModule; });
    if (match == indices.end()) continue;
    rows[*match].steps.push_back(&planned.step);
    next = *match + (planned.step.depth == 0); // A pass may run its inner pipeline many times.
    if (isOnModule) floor = next;
  }
  for (const auto& entry : rowsByPass)
    if (std::ranges::any_of(entry.second, [&](std::size_t index) { return rows[index].steps.empty(); }))
      for (const std::size_t index : entry.second) rows[index].steps.clear();
}

void applyReport(const PassReport& report, StepPlan& plan) {
  std::vector<ReportRow> rows = readRows(report);
  matchRows(rows, plan);
  for (const ReportRow& row : rows)
    for (Step* step : row.steps) {
      if (row.seconds) {
        step->seconds = row.seconds;
        step->secondsSharedBy = row.steps.size();
      }
      if (!row.statistics.empty() && row.steps.size() > 1)
        step->messages += llvm::formatv("Summed over {0} steps:\n", row.steps.size());
      step->messages += row.statistics;
    }
}

} // namespace

std::vector<Notice> annotateSteps(StepPlan& plan, std::string_view trailingMessages,
                                  std::span<const PassReport> reports) {
  std::vector<Notice> notices = MessageRouter(plan).route(trailingMessages);
  // Several reports of a kind come from several runs of the pass manager, and do not say which steps were whose.
  for (const bool isTiming : {true, false})
    if (std::ranges::count(reports, isTiming, &PassReport::isTiming) == 1)
      applyReport(*std::ranges::find(reports, isTiming, &PassReport::isTiming), plan);
  return notices;
}

} // namespace irscope
