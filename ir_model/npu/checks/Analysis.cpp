#include "ir_model/npu/checks/Checks.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

constexpr std::size_t maxFindingsOfAKind = 300;

/// With provisional addresses the highest of them says nothing; what is live at once does.
void measurePeaksByPressure(CheckedSchedule& checked) {
  for (const auto [index, memory] : llvm::enumerate(checked.schedule.memories)) {
    memory.peak = 0;
    for (const Sample sample : memoryPressure(checked.schedule, checked.timeline, idAt<MemoryId>(index)))
      memory.peak = std::max(memory.peak, sample.value);
  }
}

/// A schedule of unknown architecture was read with one queue for each DMA port. It is safe only if it is also safe
/// with two, as later chips have.
void checkWithDmaChannels(std::span<const std::shared_ptr<CheckedSchedule>> schedules, Target fallback,
                          const std::stop_token& stop) {
  const auto isInDoubt = [](const auto& checked) {
    return !checked->schedule.target.dmaChannels && checked->schedule.stage == Stage::Tasks &&
           checked->verdict() == Verdict::Safe;
  };
  if (llvm::none_of(schedules, isInDoubt)) return;
  fallback.dmaChannels = true;
  std::vector<Schedule> others = readSchedules(schedules.front()->schedule.snapshot, fallback, stop);
  for (const auto [checked, other] : llvm::zip(schedules, others)) {
    if (!isInDoubt(checked) || stop.stop_requested()) continue;
    if (other.target.dmaChannels && CheckedSchedule(std::move(other), {}, stop).verdict() == Verdict::Safe) continue;
    checked->findings.insert(
        checked->findings.begin(),
        unchecked(checked->schedule.function, "Architecture unknown",
                  "Whether the schedule is safe depends on whether each DMA port has one queue or two. "
                  "The IR does not say, so choose a target."));
  }
}

} // namespace

std::string_view nameOf(FindingKind kind) {
  switch (kind) {
  case FindingKind::Race: return "race";
  case FindingKind::Deadlock: return "deadlock";
  case FindingKind::Overflow: return "overflow";
  case FindingKind::Misalignment: return "misalignment";
  case FindingKind::BarrierId: return "barrier-id";
  case FindingKind::BarrierReuse: return "barrier-reuse";
  case FindingKind::SlotLimit: return "slot-limit";
  case FindingKind::RedundantWait: return "redundant-wait";
  case FindingKind::Unchecked: break;
  }
  return "unchecked";
}

std::string_view nameOf(Verdict verdict) {
  switch (verdict) {
  case Verdict::NothingToCheck: return "nothing to check";
  case Verdict::Safe: return "safe";
  case Verdict::NotFullyChecked: return "not fully checked";
  case Verdict::Faulty: break;
  }
  return "faulty";
}

void addFindings(CheckedSchedule& checked, std::size_t count, llvm::function_ref<Finding(std::size_t)> make) {
  for (std::size_t index = 0; index < std::min(count, maxFindingsOfAKind); ++index)
    checked.findings.push_back(make(index));
  if (count <= maxFindingsOfAKind) return;
  Finding& last = checked.findings.back();
  last.unlisted = count - maxFindingsOfAKind;
  last.title += llvm::formatv(", and {0:N} more", last.unlisted);
  last.message += llvm::formatv(" {0:N} more findings of this kind are not listed.", last.unlisted);
}

Finding unchecked(OpId op, std::string title, std::string message) {
  return {.kind = FindingKind::Unchecked,
          .severity = Severity::Warning,
          .title = title,
          .message = std::move(message),
          .ops = {op},
          .identity = title};
}

std::string identityOf(const Schedule& schedule, TaskId task) {
  return schedule.kindOf(task) + "/" + schedule.layerOf(task) + ";";
}

CheckedSchedule::CheckedSchedule(Schedule read, CheckOptions options, const std::stop_token& stop)
    : schedule(std::move(read)), ordering(schedule), timeline(timelineOf(schedule, ordering)) {
  if (schedule.stage == Stage::Bufferized) return;
  if (schedule.addressesPending) measurePeaksByPressure(*this);
  checkDeadlock(*this);
  checkRaces(*this, options, stop);
  checkMemory(*this);
  checkBarriers(*this);
  addFindings(*this, schedule.unmodelled.size(), [&](std::size_t index) {
    const auto& [op, reason] = schedule.unmodelled[index];
    Finding finding = unchecked(op, llvm::formatv("{0} is not fully modelled", schedule.snapshot->name(op)), reason);
    if (const TaskId task = schedule.taskAt(op); task != TaskId::None) finding.tasks = {task};
    return finding;
  });
  for (Finding& finding : findings)
    finding.identity = llvm::formatv("{0} {1} {2}", schedule.name, nameOf(finding.kind), finding.identity);
  std::ranges::stable_sort(findings, {}, &Finding::severity);
}

bool CheckedSchedule::isFullyChecked() const {
  return schedule.stage != Stage::Bufferized && ordering.sequence().size() == schedule.tasks.size() &&
         llvm::none_of(findings, [](const Finding& finding) { return finding.kind == FindingKind::Unchecked; });
}

Verdict CheckedSchedule::verdict() const {
  if (schedule.stage == Stage::Bufferized) return Verdict::NothingToCheck;
  if (!findings.empty() && findings.front().severity == Severity::Error) return Verdict::Faulty;
  return isFullyChecked() ? Verdict::Safe : Verdict::NotFullyChecked;
}

Verdict Analysis::verdict() const {
  Verdict worst = Verdict::NothingToCheck;
  for (const CheckedSchedulePtr& checked : schedules) worst = std::max(worst, checked->verdict());
  // Damage may have cost a whole function, or the declaration of a limit.
  return worst == Verdict::Safe && snapshot->hasErrors() ? Verdict::NotFullyChecked : worst;
}

Totals Analysis::totals() const {
  Totals totals;
  for (const CheckedSchedulePtr& checked : schedules) {
    const Schedule& schedule = checked->schedule;
    for (const std::uint64_t peak : schedule.cmxPeaks()) totals.cmxPeak = std::max(totals.cmxPeak, peak);
    if (schedule.stage == Stage::Bufferized) continue;
    totals.tasks += schedule.tasks.size();
    totals.dmaBytes += schedule.dmaBytes;
    if (schedule.stage == Stage::Tasks) totals.barriers += schedule.barriers.size();
  }
  return totals;
}

AnalysisPtr analyse(const SnapshotPtr& snapshot, const Target& fallback, CheckOptions options,
                    const std::stop_token& stop) {
  std::vector<std::shared_ptr<CheckedSchedule>> schedules;
  for (Schedule& schedule : readSchedules(snapshot, fallback, stop))
    if (!stop.stop_requested())
      schedules.push_back(std::make_shared<CheckedSchedule>(std::move(schedule), options, stop));
  checkWithDmaChannels(schedules, fallback, stop);
  if (stop.stop_requested()) return nullptr;
  return std::make_shared<const Analysis>(Analysis{snapshot, {schedules.begin(), schedules.end()}});
}

} // namespace irscope::npu
