#include "ir_model/npu/planning/BarrierPlan.h"

#include "ir_model/npu/checks/Conflicts.h"
#include "ir_model/npu/order/Execution.h"
#include "ir_model/npu/planning/IdAssignment.h"
#include "ir_model/npu/planning/Mending.h"
#include "ir_model/support/Failure.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

using Users = llvm::SmallVector<TaskId, 4>;

std::uint64_t lineOf(const Schedule& schedule, TaskId task) { return schedule.snapshot->line(schedule.task(task).op); }

llvm::Error refuseDeadlock(const Schedule& schedule, const Ordering& ordering) {
  for (const TaskId task : schedule.taskIds())
    if (!ordering.canRun(task))
      return failure("line {0}: the task can never start, as the barriers and queues form a cycle",
                     lineOf(schedule, task));
  return llvm::Error::success();
}

/// Only insertion needs the bytes. The other plans must know every task, its queue and its barriers.
llvm::Error refuseUnmodelled(const Schedule& schedule, bool needsBytes) {
  for (const auto& [op, reason] : schedule.unmodelled) {
    const TaskId task = schedule.taskAt(op);
    if (needsBytes || task == TaskId::None || schedule.task(task).op == op)
      return failure("line {0}: barriers cannot be planned. {1}", schedule.snapshot->line(op), reason);
  }
  return llvm::Error::success();
}

bool hasIds(const TaskGraph& graph) { return !graph.barriers.empty() && graph.barriers.front().physicalId; }

void dropIdleBarriers(std::vector<Barrier>& barriers) {
  std::erase_if(barriers, [](const Barrier& barrier) {
    return (barrier.producers.empty() || barrier.consumers.empty()) && !barrier.isStart && !barrier.isFinal;
  });
}

TaskGraph withoutRedundantWaits(const Ordering& ordering) {
  std::vector<Barrier> barriers = ordering.graph().barriers;
  for (const auto [task, barrier] : redundantWaits(ordering)) llvm::erase(barriers[indexOf(barrier)].consumers, task);
  dropIdleBarriers(barriers);
  return withBarriers(ordering.graph(), std::move(barriers));
}

/// Joins barriers where each one's producers already come before the other's consumers, as in a double-buffered loop:
/// one barrier can end a load and a computation, and start the next of each.
class Joiner {
public:
  /// With `overQueues`, a queue's mere order of starts and ends counts as coming before, which adds a little order.
  Joiner(const TaskGraph& graph, const Target& target, bool overQueues)
      : m_ordering(graph), m_target(target), m_overQueues(overQueues), m_barriers(graph.barriers) {}

  TaskGraph run() {
    for (const auto users : {&Barrier::consumers, &Barrier::producers}) joinNeighbours(users);
    const TaskGraph joined = withBarriers(m_ordering.graph(), std::move(m_barriers));
    return withoutRedundantWaits(Ordering(joined));
  }

private:
  static constexpr std::size_t maxNeighbours = 24;

  /// Compares each barrier with those whose `users` lie just before its own.
  void joinNeighbours(Users Barrier::* users) {
    std::vector<std::pair<TaskId, Barrier*>> sorted;
    for (Barrier& barrier : m_barriers)
      if (!barrier.isStart && !barrier.isFinal && !(barrier.*users).empty())
        sorted.emplace_back(std::ranges::min(barrier.*users), &barrier);
    llvm::sort(sorted);
    std::vector<Barrier*> kept;
    for (Barrier* barrier : llvm::make_second_range(sorted)) {
      const auto neighbours = llvm::reverse(llvm::ArrayRef(kept).take_back(maxNeighbours));
      if (llvm::none_of(neighbours, [&](Barrier* neighbour) { return tryToJoin(*neighbour, *barrier); }))
        kept.push_back(barrier);
    }
  }

  bool allPrecede(const Users& producers, const Users& consumers) const {
    return llvm::all_of(producers, [&](TaskId producer) {
      return llvm::all_of(consumers, [&](TaskId consumer) {
        return m_ordering.precedes(producer, consumer) || (m_overQueues && m_ordering.queuedBefore(producer, consumer));
      });
    });
  }

  bool tryToJoin(Barrier& kept, Barrier& other) {
    if (!allPrecede(other.producers, kept.consumers) || !allPrecede(kept.producers, other.consumers)) return false;
    Barrier both = kept;
    for (const auto users : {&Barrier::producers, &Barrier::consumers}) {
      (both.*users).append(other.*users);
      llvm::sort(both.*users);
      (both.*users).erase(llvm::unique(both.*users), (both.*users).end());
    }
    if (!fitsSlots(m_ordering.graph(), both, m_target)) return false;
    kept = std::move(both);
    other = {};
    return true;
  }

  Ordering m_ordering;
  const Target& m_target;
  bool m_overQueues;
  std::vector<Barrier> m_barriers;
};

void addFinalBarrier(TaskGraph& graph) {
  const BarrierId final = graph.addBarrier({.isFinal = true});
  for (const TaskId task : graph.taskIds())
    if (graph.task(task).updates.empty() &&
        (!graph.queueOf(task).keepsOrder() || graph.nextInQueue(task) == TaskId::None))
      graph.addUpdate(task, final);
}

const Barrier* findOverfull(const TaskGraph& graph, const Target& target) {
  const auto found =
      llvm::find_if(graph.barriers, [&](const Barrier& barrier) { return !fitsSlots(graph, barrier, target); });
  return found == graph.barriers.end() ? nullptr : &*found;
}

llvm::Expected<BarrierPlan> withNewIds(const Schedule& schedule, std::vector<Barrier> barriers,
                                       std::optional<std::uint32_t> idCount) {
  const std::uint64_t line = schedule.snapshot->line(schedule.function);
  if (const auto available = schedule.target.barrierCount())
    idCount = std::min(idCount.value_or(*available), *available);
  if (!idCount)
    return failure("line {0}: the IR does not declare a target, so the number of barrier ids is unknown", line);
  dropIdleBarriers(barriers);
  const TaskGraph graph = withBarriers(schedule, std::move(barriers));
  const Ordering ordering(graph);
  if (!findOverfull(graph, schedule.target))
    if (auto assigned = assignIdsInPlace(ordering, *idCount)) return withBarriers(graph, std::move(*assigned));

  const std::uint32_t least = 2 + llvm::any_of(graph.barriers, [](const Barrier& barrier) { return barrier.isStart; });
  if (*idCount < least)
    return failure("line {0}: this schedule needs at least {1} barrier ids, not {2}", line, least, *idCount);
  const TaskGraph paged = withBarriers(graph, assignIdsInPages(ordering, *idCount, schedule.target));
  if (const Barrier* overfull = findOverfull(paged, schedule.target)) {
    const auto users = llvm::to_vector(llvm::concat<const TaskId>(overfull->producers, overfull->consumers));
    const TaskId largest = std::ranges::max(users, {}, [&](TaskId task) { return paged.task(task).slots; });
    return failure("line {0}: the task takes {1} slots of a barrier, which leaves too few for the others; split it",
                   lineOf(schedule, largest), paged.task(largest).slots);
  }
  return paged;
}

/// True if the ids that the barriers have are all in range and pass on safely.
bool idsHold(const TaskGraph& graph, const Target& target) {
  const Ordering ordering(graph);
  const std::vector<BarrierId> holders = previousHolders(graph);
  return !findOverfull(graph, target) && llvm::all_of(graph.barrierIds(), [&](BarrierId id) {
    const Barrier& barrier = graph.barrier(id);
    if (!barrier.physicalId || *barrier.physicalId < 0 ||
        *barrier.physicalId >= target.barrierCount().value_or(0xffffffff))
      return false;
    if (holders[indexOf(id)] == BarrierId::None) return true;
    const Barrier& holder = graph.barrier(holders[indexOf(id)]);
    return !holder.consumers.empty() && !barrier.producers.empty() &&
           !findUnorderedReuse(ordering, holder.consumers, barrier.producers);
  });
}

/// If the schedule had physical ids, so has the plan: the same ones where they still hold.
llvm::Expected<BarrierPlan> withIdsAsBefore(const Schedule& schedule, TaskGraph graph) {
  if (!hasIds(schedule) || idsHold(graph, schedule.target)) return graph;
  // Without a target, the ids that the schedule already uses are known to exist.
  std::optional<std::uint32_t> idCount;
  if (!schedule.target.barrierCount())
    idCount =
        std::clamp<std::int64_t>(*std::ranges::max(schedule.barriers, {}, &Barrier::physicalId).physicalId, 1, 4095) +
        1;
  return withNewIds(schedule, std::move(graph.barriers), idCount);
}

} // namespace

llvm::Expected<BarrierPlan> insertBarriers(const Schedule& schedule) {
  const Ordering ordering(schedule);
  if (llvm::Error error = refuseUnmodelled(schedule, true)) return error;
  if (llvm::Error error = refuseDeadlock(schedule, ordering)) return error;
  const Conflicts conflicts = findConflicts(schedule, ordering, ConflictScope::Nearest);
  TaskGraph graph = Mending(schedule, ordering, conflicts.pairs).graph();
  if (schedule.barriers.empty()) graph = Joiner(graph, schedule.target, true).run();
  if (schedule.barriersPending && schedule.barriers.empty() && !graph.tasks.empty()) addFinalBarrier(graph);
  if (conflicts.pairs.empty()) return graph;
  return withIdsAsBefore(schedule, std::move(graph));
}

llvm::Expected<BarrierPlan> optimizeBarriers(const Schedule& schedule) {
  const Ordering ordering(schedule);
  if (llvm::Error error = refuseUnmodelled(schedule, false)) return error;
  if (llvm::Error error = refuseDeadlock(schedule, ordering)) return error;
  return withIdsAsBefore(schedule, Joiner(withoutRedundantWaits(ordering), schedule.target, false).run());
}

llvm::Expected<BarrierPlan> assignBarrierIds(const Schedule& schedule, std::optional<std::uint32_t> idCount) {
  if (llvm::Error error = refuseUnmodelled(schedule, false)) return error;
  if (llvm::Error error = refuseDeadlock(schedule, Ordering(schedule))) return error;
  return withNewIds(schedule, schedule.barriers, idCount);
}

} // namespace irscope::npu
