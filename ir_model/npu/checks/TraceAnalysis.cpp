#include "ir_model/npu/checks/TraceAnalysis.h"

#include "ir_model/npu/target/Declarations.h"
#include "ir_model/text/Mentions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <condition_variable>
#include <list>

namespace irscope::npu {
namespace {

/// Null where the trace does not have the step's result.
SourceTextPtr textAfter(const Trace& trace, StepId step) {
  return llvm::expectedToOptional(trace.text(step, Side::After)).value_or(nullptr);
}

/// What the step itself printed. A log of functions has far less of that than of whole modules.
SourceTextPtr ownText(const Trace& trace, StepId step) {
  return llvm::expectedToOptional(trace.coveredText(step, Side::After)).value_or(nullptr);
}

SnapshotPtr snapshotAfter(const Trace& trace, StepId step) {
  return llvm::expectedToOptional(trace.snapshot(step, Side::After)).value_or(nullptr);
}

/// What the first module declares, over `fallback`.
Target declaredAfter(const Trace& trace, StepId step, const Target& fallback) {
  const SnapshotPtr snapshot = snapshotAfter(trace, step);
  return snapshot && !snapshot->ops().empty() ? targetAt(*snapshot, snapshot->ops().first, fallback) : fallback;
}

class AnalysisCache {
public:
  AnalysisPtr get(const SnapshotPtr& snapshot, const Target& fallback, const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    const auto find = [&] {
      m_entries.remove_if([](const Entry& entry) { return !entry.underWay && entry.analysis.expired(); });
      return llvm::find_if(m_entries, [&](const Entry& entry) {
        return entry.snapshot == snapshot.get() && entry.fallback == fallback;
      });
    };
    auto entry = m_entries.end();
    if (!m_finished.wait(lock, stop, [&] { return (entry = find()) == m_entries.end() || !entry->underWay; }))
      return nullptr;
    if (entry == m_entries.end()) entry = m_entries.insert(entry, {snapshot.get(), fallback});
    if (AnalysisPtr held = entry->analysis.lock()) return held;

    entry->underWay = true;
    lock.unlock();
    AnalysisPtr analysis = analyse(snapshot, fallback, {}, stop);
    lock.lock();
    entry->underWay = false;
    entry->analysis = analysis;
    m_finished.notify_all();
    return analysis;
  }

private:
  /// An analysis keeps its snapshot alive, so the address cannot be taken by another while the entry counts.
  struct Entry {
    const Snapshot* snapshot = nullptr;
    Target fallback;
    bool underWay = false;
    std::weak_ptr<const Analysis> analysis;
  };

  std::mutex m_mutex;
  std::condition_variable_any m_finished;
  std::list<Entry> m_entries;
};

std::vector<StepSummary::Fault> difference(std::span<const StepSummary::Fault> faults,
                                           std::span<const StepSummary::Fault> others) {
  const std::vector<bool> missing = missingFrom(faults, others);
  std::vector<StepSummary::Fault> result;
  for (const auto [index, fault] : llvm::enumerate(faults))
    if (missing[index]) result.push_back(fault);
  return result;
}

} // namespace

llvm::Expected<Target> chosenTarget(std::string_view nameOrFile) {
  if (nameOrFile.empty()) return Target();
  return loadTarget(nameOrFile);
}

llvm::Expected<Target> fallbackTarget(const Trace& trace, StepId step, std::string_view chosen) {
  llvm::Expected<Target> target = chosenTarget(chosen);
  if (!target || step == StepId::Input) return target;
  const SourceTextPtr own = textAfter(trace, step);
  if (own && (mayDeclareTarget(own->bytes()) || !mentions(own->bytes(), "VPU"))) return target;
  for (std::uint32_t earlier = indexOf(step); earlier-- > 0;)
    if (const SourceTextPtr text = ownText(trace, idAt<StepId>(earlier)); text && mayDeclareTarget(text->bytes()))
      return declaredAfter(trace, idAt<StepId>(earlier), *target);
  return target;
}

AnalysisPtr sharedAnalysis(const SnapshotPtr& snapshot, const Target& fallback, const std::stop_token& stop) {
  static AnalysisCache cache;
  return cache.get(snapshot, fallback, stop);
}

bool isFault(const Finding& finding) {
  return finding.severity != Severity::Note && finding.kind != FindingKind::Unchecked;
}

std::vector<StepSummary::Fault> faultsOf(const Analysis& analysis) {
  std::vector<StepSummary::Fault> faults;
  for (const CheckedSchedulePtr& checked : analysis.schedules)
    for (const Finding& finding : checked->findings)
      if (isFault(finding)) faults.push_back({finding.identity, finding.title, finding.severity});
  return faults;
}

std::vector<bool> missingFrom(std::span<const StepSummary::Fault> faults, std::span<const StepSummary::Fault> others) {
  llvm::StringMap<std::int64_t> unpaired;
  for (const StepSummary::Fault& fault : others) ++unpaired[fault.identity];
  std::vector<bool> missing;
  for (const StepSummary::Fault& fault : faults) missing.push_back(--unpaired[fault.identity] < 0);
  return missing;
}

bool TraceCheck::advance(const Trace& trace, const std::stop_token& stop, std::chrono::milliseconds time) {
  const auto start = std::chrono::steady_clock::now();
  for (const std::uint32_t last = trace.stepCount(); m_nextStep <= last; ++m_nextStep) {
    if (stop.stop_requested() ||
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start) > time)
      return false;
    const bool taken = takeIn(trace, idAt<StepId>(m_nextStep), stop);
    if (taken) m_lastTakenStep = idAt<StepId>(m_nextStep);
    if (!taken && stop.stop_requested()) return false;
    if (!taken && m_nextStep == last) break;
  }
  return true;
}

bool TraceCheck::leavesSchedulesAlone(const Trace& trace, StepId id) const {
  const Step step = trace.step(id);
  // Once there is a schedule, any function may be one that it calls.
  if (!m_steps.empty()) return step.changed == false;
  if (step.coverage != Coverage::Part) return false;
  const SourceTextPtr text = ownText(trace, id);
  return text && !mayHoldSchedule(text->bytes(), m_earliest) && !mayDeclareTarget(text->bytes());
}

bool TraceCheck::takeIn(const Trace& trace, StepId step, const std::stop_token& stop) {
  StepSummary summary{.step = step};
  const StepSummary* previous = m_steps.empty() ? nullptr : m_steps.back().get();
  if (m_lastTakenStep && indexOf(*m_lastTakenStep) + 1 == indexOf(step) && leavesSchedulesAlone(trace, step)) {
    if (previous)
      m_steps.push_back(
          std::make_shared<StepSummary>(StepSummary{step, previous->verdict, previous->totals, previous->faults}));
    return true;
  }
  const SourceTextPtr text = textAfter(trace, step);
  if (!text) return false;
  const bool declares = mayDeclareTarget(text->bytes());
  if (declares) m_lastDeclaringStep = step;
  if (const SnapshotPtr snapshot = mayHoldSchedule(text->bytes(), m_earliest) ? snapshotAfter(trace, step) : nullptr) {
    const bool inherits = !declares && m_lastDeclaringStep;
    const AnalysisPtr analysis =
        sharedAnalysis(snapshot, inherits ? declaredAfter(trace, *m_lastDeclaringStep, m_target) : m_target, stop);
    if (!analysis) return false;
    summary = {step, analysis->verdict(), analysis->totals(), faultsOf(*analysis)};
  } else if (!previous) {
    return true;
  }
  const std::span<const StepSummary::Fault> before =
      previous ? previous->faults : std::span<const StepSummary::Fault>();
  summary.added = difference(summary.faults, before);
  summary.removed = difference(before, summary.faults);
  m_steps.push_back(std::make_shared<StepSummary>(std::move(summary)));
  return true;
}

std::optional<StepId> TraceCheck::firstFailingStep() const {
  for (const auto& summary : m_steps)
    if (summary->verdict == Verdict::Faulty) return summary->step;
  return std::nullopt;
}

StepId TraceCheck::firstStepWith(std::string_view identity, StepId step) const {
  for (const auto& summary : llvm::reverse(m_steps)) {
    if (summary->step > step) continue;
    if (std::ranges::find(summary->faults, identity, &StepSummary::Fault::identity) == summary->faults.end()) break;
    step = summary->step;
  }
  return step;
}

} // namespace irscope::npu
