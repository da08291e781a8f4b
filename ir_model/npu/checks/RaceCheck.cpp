#include "ir_model/npu/checks/Checks.h"
#include "ir_model/npu/checks/Conflicts.h"
#include "ir_model/npu/planning/Mending.h"

#include <llvm/ADT/StringExtras.h>

namespace irscope::npu {
namespace {

/// The pairs that the waits added to one task would order.
struct Cause {
  std::span<const Wait> waits;
  std::vector<RacingPair> pairs;
};

class RaceReport {
public:
  RaceReport(const CheckedSchedule& checked, const Mending& mending)
      : m_schedule(checked.schedule), m_ordering(checked.ordering), m_mending(mending) {}

  std::vector<Cause> groupByCause(std::span<const RacingPair> pairs) const {
    const std::span<const Wait> waits = m_mending.waits();
    std::vector<Cause> causes(waits.size());
    for (const RacingPair pair : pairs) {
      std::size_t first = m_mending.waitThatOrders(taskOf(pair.first), taskOf(pair.second));
      while (first > 0 && waits[first - 1].task == waits[first].task) --first;
      std::size_t end = first;
      while (end < waits.size() && waits[end].task == waits[first].task) ++end;
      causes[first].waits = waits.subspan(first, end - first);
      causes[first].pairs.push_back(pair);
    }
    std::erase_if(causes, [](const Cause& cause) { return cause.pairs.empty(); });
    // The pair that speaks for a cause is a certain race, and between the tasks nearest to it.
    for (Cause& cause : causes)
      std::ranges::stable_sort(cause.pairs, {}, [&](RacingPair pair) {
        return std::tuple(isDoubtful(pair), m_ordering.rank(taskOf(pair.second)), ~m_ordering.rank(taskOf(pair.first)));
      });
    std::ranges::stable_partition(causes, [&](const Cause& cause) { return !isDoubtful(cause.pairs.front()); });
    return causes;
  }

  Finding findingFor(std::span<const Wait> waits, std::span<const RacingPair> pairs) const {
    const Access& first = m_schedule.access(pairs.front().first);
    const Access& second = m_schedule.access(pairs.front().second);
    const std::string& memory = m_schedule.memory(m_schedule.buffer(first.buffer).memory).name;
    Finding finding{.kind = FindingKind::Race,
                    .severity = isDoubtful(pairs.front()) ? Severity::Warning : Severity::Error,
                    .title = llvm::formatv("Race in {0}: {1} and {2}", memory, briefly(m_schedule, first.task),
                                           briefly(m_schedule, second.task)),
                    .message = describeConflict(first, second) + " " + whyUnordered(first.task, second.task) + " " +
                               describeMend(waits),
                    .ops = {m_schedule.task(first.task).op, m_schedule.task(second.task).op},
                    .tasks = {first.task, second.task},
                    .buffers = {first.buffer, second.buffer},
                    .pairs = {pairs.begin(), pairs.end()},
                    .identity = identityOf(m_schedule, first.task) + identityOf(m_schedule, second.task)};
    if (pairs.size() > 1) {
      finding.title += llvm::formatv(" ({0:N} pairs)", pairs.size());
      finding.message +=
          llvm::formatv(" That orders the {0:N} pairs of tasks that race for this reason.", pairs.size());
    }
    if (isUnscheduled(first)) finding.message += " Memory scheduling may still add this order.";
    for (const Wait wait : waits)
      if (!isNew(wait.barrier)) finding.barriers.push_back(wait.barrier);
    return finding;
  }

private:
  TaskId taskOf(AccessId access) const { return m_schedule.access(access).task; }
  bool isNew(BarrierId barrier) const { return !m_schedule.barrierIds().contains(barrier); }

  /// Memory scheduling has yet to place such a buffer, and adds tokens when it does.
  bool isUnscheduled(const Access& access) const {
    return m_schedule.stage == Stage::Async && !m_schedule.buffer(access.buffer).hasAddress;
  }

  /// Whether a DPU overlaps its tasks is not known.
  bool isDoubtful(RacingPair pair) const {
    if (isUnscheduled(m_schedule.access(pair.first))) return true;
    return m_ordering.queuedBefore(taskOf(pair.first), taskOf(pair.second)) &&
           m_schedule.queueOf(taskOf(pair.first)).order == QueueOrder::Pipelined;
  }

  std::string describeConflict(const Access& first, const Access& second) const {
    const Buffer& buffer = m_schedule.buffer(first.buffer);
    const auto [hull, byteCount] = first.bytes.overlapWith(second.bytes);
    const std::string place =
        buffer.hasAddress ? m_schedule.memory(buffer.memory).name : m_schedule.nameOf(first.buffer);
    return llvm::formatv(
        "{0} {1} and {2} {3} {4}{5} of {6}.", describe(m_schedule, first.task), first.writes ? "writes" : "reads",
        describe(m_schedule, second.task), second.writes ? first.writes ? "also writes" : "writes" : "reads",
        byteCount == hull.size() ? "" : llvm::formatv("{0:N} of the ", byteCount).str(), describe(hull), place);
  }

  std::string namesOf(llvm::ArrayRef<BarrierId> barriers) const {
    const auto names = llvm::map_range(barriers.take_front(4), [&](BarrierId id) { return m_schedule.nameOf(id); });
    return llvm::join(llvm::to_vector(names), ", ") + (barriers.size() > 4 ? ", …" : "");
  }

  std::string whyUnordered(TaskId first, TaskId second) const {
    const Queue& queue = m_schedule.queueOf(second);
    const bool sameQueue = m_schedule.task(first).queue == m_schedule.task(second).queue;
    if (sameQueue && queue.order == QueueOrder::Pipelined)
      return "Only their queue orders them, and a DPU may start a task before the last has ended.";
    if (sameQueue && queue.order == QueueOrder::Serial)
      return "They share a queue, but the second is marked out of order and may start before the first has ended.";
    const TaskId updater = nearestWithUpdates(m_schedule, first);
    const TaskId waiter = nearestWithWaits(m_schedule, second);
    const std::string after = updater == TaskId::None
                                  ? "no barrier closely follows the first"
                                  : "the first is followed by " + namesOf(m_schedule.task(updater).updates);
    const std::string before = waiter == TaskId::None
                                   ? "the second has no wait"
                                   : "the second comes only after " + namesOf(m_schedule.task(waiter).waits);
    return llvm::formatv("{0}: {1}, and {2}.",
                         sameQueue && queue.order == QueueOrder::Shared
                             ? "Their queue feeds several engines, and no barrier orders them"
                             : "No path of barriers and queues orders them",
                         after, before);
  }

  std::string describeMend(std::span<const Wait> waits) const {
    std::vector<std::string> awaited;
    for (const Wait wait : waits.first(std::min<std::size_t>(waits.size(), 8))) {
      if (!isNew(wait.barrier)) {
        awaited.push_back(describe(m_schedule, wait.barrier));
        continue;
      }
      const llvm::ArrayRef<TaskId> producers = m_mending.graph().barrier(wait.barrier).producers;
      const auto names =
          llvm::map_range(producers.take_back(4), [&](TaskId task) { return briefly(m_schedule, task); });
      awaited.push_back((m_schedule.stage == Stage::Async ? "the token of " : "a new barrier updated by ") +
                        llvm::join(llvm::to_vector(names), " and ") +
                        (producers.size() > 4 ? llvm::formatv(" and {0:N} more", producers.size() - 4).str() : ""));
    }
    return llvm::formatv("To mend it, make {0} wait for {1}.", briefly(m_schedule, waits.front().task),
                         llvm::join(awaited, " and for "));
  }

  const Schedule& m_schedule;
  const Ordering& m_ordering;
  const Mending& m_mending;
};

} // namespace

void checkRaces(CheckedSchedule& checked, CheckOptions options, const std::stop_token& stop) {
  const Schedule& schedule = checked.schedule;
  if (schedule.barriersPending) {
    checked.findings.push_back(unchecked(schedule.function, "No barriers yet",
                                         "Barriers are still to be inserted, so races were not looked for."));
    return;
  }
  const Conflicts conflicts = findConflicts(schedule, checked.ordering, ConflictScope::All, stop);
  if (conflicts.pairs.empty() || stop.stop_requested()) return;
  const Mending mending(schedule, checked.ordering, conflicts.pairs);
  const RaceReport report(checked, mending);
  const std::vector<Cause> causes = report.groupByCause(conflicts.pairs);
  if (options.allPairs) {
    for (const Cause& cause : causes)
      for (const RacingPair& pair : cause.pairs) checked.findings.push_back(report.findingFor(cause.waits, {&pair, 1}));
  } else {
    addFindings(checked, causes.size(),
                [&](std::size_t index) { return report.findingFor(causes[index].waits, causes[index].pairs); });
  }
  if (!conflicts.complete)
    checked.findings.push_back(
        unchecked(schedule.function, "Too many races to list",
                  llvm::formatv("The search for races stopped after {0:N} pairs of tasks.", conflicts.pairs.size())));
}

} // namespace irscope::npu
