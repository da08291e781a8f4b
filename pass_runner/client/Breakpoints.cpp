#include "pass_runner/client/Breakpoints.h"

#include "ir_model/npu/checks/TraceAnalysis.h"
#include "pass_runner/client/runs/Rewrites.h"

#include <re2/re2.h>

namespace irscope {
namespace {

/// As saved in workspaces, in the order of BreakKind.
constexpr std::array<llvm::StringLiteral, 7> kindNames{"pass",       "pattern",    "op-appears", "op-vanishes",
                                                       "op-changed", "diagnostic", "npu-finding"};

SnapshotPtr snapshotOrNull(const Trace& trace, StepId id, Side side) {
  return llvm::expectedToOptional(trace.snapshot(id, side)).value_or(nullptr);
}

/// "func.return" is also written "return".
bool isNamed(llvm::StringRef written, llvm::StringRef wanted) {
  return written == wanted || (!written.contains('.') && wanted.split('.').second == written);
}

std::size_t countOps(const Snapshot& snapshot, llvm::StringRef name) {
  std::vector<bool> matches;
  for (const NameId id : snapshot.names()) matches.push_back(isNamed(snapshot.name(id), name));
  return std::ranges::count_if(snapshot.ops(), [&](OpId op) { return matches[indexOf(snapshot.op(op).name)]; });
}

std::optional<BreakpointHit> checkDiagnostics(const Breakpoint& breakpoint, const Step& step) {
  static const RE2 diagnostic(R"((^|: )(error|warning|remark): )");
  for (const llvm::StringRef line : llvm::split(step.messages, '\n'))
    if (RE2::PartialMatch({line.data(), line.size()}, diagnostic) && line.contains_insensitive(breakpoint.text))
      return BreakpointHit{line.str()};
  return std::nullopt;
}

} // namespace

std::string Breakpoint::description() const {
  switch (kind) {
  case BreakKind::Pass: return text.empty() ? "Any pass" : "Pass " + text;
  case BreakKind::Pattern: return text.empty() ? "Any pattern" : "Pattern " + text;
  case BreakKind::OpAppears: return text + " appears";
  case BreakKind::OpVanishes: return text + " vanishes";
  case BreakKind::OpChanged: return text + " is changed";
  case BreakKind::Diagnostic: return text.empty() ? "Any diagnostic" : "Diagnostic with '" + text + "'";
  case BreakKind::NpuFinding: return text.empty() ? "Any new NPU finding" : "New NPU finding: " + text;
  }
  llvm_unreachable("unknown kind of breakpoint");
}

llvm::json::Value toJSON(const Breakpoint& breakpoint) {
  return llvm::json::Object{{"kind", kindNames[indexOf(breakpoint.kind)]},
                            {"text", llvm::json::fixUTF8(breakpoint.text)},
                            {"enabled", breakpoint.enabled},
                            {"step", indexOf(breakpoint.position.step)},
                            {"before", breakpoint.position.side == Side::Before},
                            {"op", indexOf(breakpoint.op)}};
}

bool fromJSON(const llvm::json::Value& json, Breakpoint& breakpoint, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(json, path);
  std::string kind;
  std::int64_t step = 0, op = indexOf(OpId::None);
  bool isBefore = false;
  if (!fields || !fields.map("kind", kind) || !fields.map("text", breakpoint.text) ||
      !fields.mapOptional("enabled", breakpoint.enabled) || !fields.mapOptional("step", step) ||
      !fields.mapOptional("before", isBefore) || !fields.mapOptional("op", op))
    return false;
  const std::size_t index = llvm::find(kindNames, kind) - kindNames.begin();
  breakpoint.kind = idAt<BreakKind>(index);
  breakpoint.position = {idAt<StepId>(step), isBefore ? Side::Before : Side::After};
  breakpoint.op = idAt<OpId>(op);
  return index < kindNames.size();
}

BreakpointSearch::BreakpointSearch(TracePtr trace, const std::vector<Breakpoint>& breakpoints, std::string target)
    : m_trace(std::move(trace)), m_target(std::move(target)) {
  for (const Breakpoint& breakpoint : breakpoints)
    if (breakpoint.enabled) m_armed.push_back({breakpoint});
}

BreakpointSearch::~BreakpointSearch() = default;

std::optional<BreakpointHit> BreakpointSearch::check(StepId id, const std::stop_token& stop) {
  const Step step = m_trace->step(id);
  const auto checkOne = [&](Armed& armed) -> std::optional<BreakpointHit> {
    const Breakpoint& breakpoint = armed.breakpoint;
    const bool mayDiffer = step.changed != false;
    switch (breakpoint.kind) {
    case BreakKind::Pass:
      if (!breakpoint.text.empty() && breakpoint.text != step.argument && breakpoint.text != step.pass) break;
      return BreakpointHit{breakpoint.description()};
    case BreakKind::Pattern: return mayDiffer ? checkPattern(breakpoint, id, stop) : std::nullopt;
    case BreakKind::OpAppears:
    case BreakKind::OpVanishes: return mayDiffer ? checkOpCount(breakpoint, id) : std::nullopt;
    case BreakKind::OpChanged: return mayDiffer ? checkOpChanged(armed, id, stop) : std::nullopt;
    case BreakKind::Diagnostic: return checkDiagnostics(breakpoint, step);
    case BreakKind::NpuFinding: return mayDiffer ? checkFindings(breakpoint, id, stop) : std::nullopt;
    }
    return std::nullopt;
  };
  for (Armed& armed : m_armed)
    if (std::optional<BreakpointHit> hit = checkOne(armed)) return hit;
  return std::nullopt;
}

std::optional<BreakpointHit> BreakpointSearch::checkPattern(const Breakpoint& breakpoint, StepId id,
                                                            const std::stop_token& stop) {
  const auto matches = [&](const Rewrite& rewrite) {
    return rewrite.attempt != Skip::wholePass &&
           llvm::StringRef(rewrite.step.pass).contains_insensitive(breakpoint.text);
  };
  if (const auto* inside = dynamic_cast<const RewriteTrace*>(m_trace.get()); inside && inside->owns(id))
    return matches(inside->rewrite(id)) ? std::optional(BreakpointHit{breakpoint.description()}) : std::nullopt;

  std::shared_ptr<const Run> run = Run::thatMade(m_trace, id);
  if (!run || !RewriteReplay::canEnter(*run, id) || run->details(id).outcome == Outcome::Stopped) return std::nullopt;
  if (!m_replay || m_replay->run() != run) m_replay = std::make_unique<RewriteReplay>(std::move(run));
  const std::vector<Rewrite> rewrites =
      llvm::expectedToOptional(m_replay->list(id, stop)).value_or(std::vector<Rewrite>());
  const auto found = std::ranges::find_if(rewrites, matches);
  if (found == rewrites.end()) return std::nullopt;
  return BreakpointHit{breakpoint.description(), static_cast<std::uint32_t>(found - rewrites.begin())};
}

std::optional<BreakpointHit> BreakpointSearch::checkOpCount(const Breakpoint& breakpoint, StepId id) const {
  const SnapshotPtr before = snapshotOrNull(*m_trace, id, Side::Before);
  const SnapshotPtr after = snapshotOrNull(*m_trace, id, Side::After);
  if (!before || !after) return std::nullopt;
  const std::size_t had = countOps(*before, breakpoint.text);
  const std::size_t has = countOps(*after, breakpoint.text);
  if (breakpoint.kind == BreakKind::OpAppears ? has <= had : has >= had) return std::nullopt;
  return BreakpointHit{llvm::formatv("{0} ({1} before, {2} after)", breakpoint.description(), had, has)};
}

std::optional<BreakpointHit> BreakpointSearch::checkOpChanged(Armed& armed, StepId id,
                                                              const std::stop_token& stop) const {
  Breakpoint& watched = armed.breakpoint;
  if (watched.op == OpId::None || watched.position.step > m_trace->lastStep()) return std::nullopt;
  if (!std::exchange(armed.isCaughtUp, true)) {
    const SnapshotPtr picked = snapshotOrNull(*m_trace, watched.position.step, watched.position.side);
    const std::vector<OpId> followed =
        picked && picked->ops().contains(watched.op)
            ? Lineage::of(m_trace)->follow({&watched.op, 1}, watched.position, {id, Side::Before}, stop)
            : std::vector<OpId>();
    watched.op = followed.empty() ? OpId::None : followed.front();
  }
  const SnapshotPtr before = snapshotOrNull(*m_trace, id, Side::Before);
  const SnapshotPtr after = snapshotOrNull(*m_trace, id, Side::After);
  const DiffPtr diff =
      before && after && before->ops().contains(watched.op) ? computeDiff(before, after, {}, stop) : nullptr;
  if (!diff) return std::nullopt;

  const OpId op = std::exchange(watched.op, diff->counterpart(Side::Before, watched.op));
  const ChangeKind kind = diff->kind(Side::Before, op);
  if (kind != ChangeKind::Same) return BreakpointHit{watched.text + " is " + std::string(nameOf(kind))};
  const bool keepsItsContents =
      watched.op == OpId::None || (after->descendants(watched.op).size() == before->descendants(op).size() &&
                                   llvm::all_of(before->descendants(op), [&](OpId inner) {
                                     return diff->kind(Side::Before, inner) == ChangeKind::Same;
                                   }));
  return keepsItsContents ? std::nullopt : std::optional(BreakpointHit{watched.text + " is changed inside"});
}

std::optional<BreakpointHit> BreakpointSearch::checkFindings(const Breakpoint& breakpoint, StepId id,
                                                             const std::stop_token& stop) const {
  const npu::Target target =
      llvm::expectedToOptional(npu::fallbackTarget(*m_trace, id, m_target)).value_or(npu::Target());
  const auto findingsOn = [&](Side side) {
    std::vector<npu::Finding> findings;
    const SnapshotPtr snapshot = snapshotOrNull(*m_trace, id, side);
    if (const npu::AnalysisPtr analysis = snapshot ? npu::sharedAnalysis(snapshot, target, stop) : nullptr)
      for (const npu::CheckedSchedulePtr& schedule : analysis->schedules)
        llvm::append_range(findings, schedule->findings);
    return findings;
  };
  std::set<std::string> known;
  for (const npu::Finding& finding : findingsOn(Side::Before)) known.insert(finding.identity);
  for (const npu::Finding& finding : findingsOn(Side::After)) {
    const bool isFault = finding.severity != Severity::Note && finding.kind != npu::FindingKind::Unchecked;
    const bool isWanted = breakpoint.text.empty() ? isFault : npu::nameOf(finding.kind) == breakpoint.text;
    if (isWanted && !known.contains(finding.identity)) return BreakpointHit{"New NPU finding: " + finding.title};
  }
  return std::nullopt;
}

} // namespace irscope
