#include "ir_model/npu/planning/BarrierPlan.h"

#include "ir_model/npu/checks/Conflicts.h"
#include "ir_model/npu/order/Execution.h"
#include "ir_model/npu/planning/IdAssignment.h"
#include "ir_model/npu/planning/Mending.h"
#include "ir_model/support/Failure.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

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

/// Joins barriers whose `same` lists are equal into the first of them, as far as the slots allow.
void joinBarriers(const Schedule& schedule, std::vector<Barrier>& barriers, Users Barrier::* same,
                  Users Barrier::* joined) {
  std::map<Users, Barrier*> firsts;
  for (Barrier& barrier : barriers) {
    if (barrier.isStart || barrier.isFinal) continue;
    llvm::sort(barrier.producers);
    llvm::sort(barrier.consumers);
    Barrier*& first = firsts[barrier.*same];
    if (first) {
      Barrier both = *first;
      (both.*joined).clear();
      std::ranges::set_union(first->*joined, barrier.*joined, std::back_inserter(both.*joined));
      if (fitsSlots(schedule, both, schedule.target)) {
        *first = std::move(both);
        barrier = {};
        continue;
      }
    }
    first = &barrier;
  }
  dropIdleBarriers(barriers);
}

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
  if (schedule.barriersPending && schedule.barriers.empty() && !graph.tasks.empty()) addFinalBarrier(graph);
  if (conflicts.pairs.empty()) return graph;
  return withIdsAsBefore(schedule, std::move(graph));
}

llvm::Expected<BarrierPlan> optimizeBarriers(const Schedule& schedule) {
  const Ordering ordering(schedule);
  if (llvm::Error error = refuseUnmodelled(schedule, false)) return error;
  if (llvm::Error error = refuseDeadlock(schedule, ordering)) return error;
  std::vector<Barrier> barriers = withoutRedundantWaits(ordering).barriers;
  joinBarriers(schedule, barriers, &Barrier::consumers, &Barrier::producers);
  joinBarriers(schedule, barriers, &Barrier::producers, &Barrier::consumers);
  return withIdsAsBefore(schedule, withBarriers(schedule, std::move(barriers)));
}

llvm::Expected<BarrierPlan> assignBarrierIds(const Schedule& schedule, std::optional<std::uint32_t> idCount) {
  if (llvm::Error error = refuseUnmodelled(schedule, false)) return error;
  if (llvm::Error error = refuseDeadlock(schedule, Ordering(schedule))) return error;
  return withNewIds(schedule, schedule.barriers, idCount);
}

} // namespace irscope::npu
