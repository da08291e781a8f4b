#include "ir_model/npu/planning/Mending.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

/// How many tasks, barriers or waits a search for a better choice looks at. Past it the choice is still a right one.
constexpr std::size_t horizon = 32;

bool endsByAny(const Ordering& ordering, TaskId task, llvm::ArrayRef<TaskId> others) {
  return llvm::any_of(others.take_back(horizon), [&](TaskId other) { return ordering.endsBy(task, other); });
}

/// A kernel without operands, which flushes the cache after one task and before another.
bool isCacheKernel(const TaskGraph& graph, TaskId task) {
  return graph.task(task).accesses.empty() && graph.queueOf(task).engine == Engine::Shave;
}

/// A cache kernel that waits for nothing though `task` waits for it, or None. It touches no bytes and so never races
/// itself, yet it is where a wait is missing.
TaskId strayCacheKernelBefore(const TaskGraph& graph, TaskId task) {
  const TaskId waiter = nearestWithWaits(graph, task);
  if (waiter == TaskId::None) return TaskId::None;
  for (const BarrierId barrier : llvm::ArrayRef(graph.task(waiter).waits).take_front(horizon))
    for (const TaskId producer : llvm::ArrayRef(graph.barrier(barrier).producers).take_front(horizon))
      if (isCacheKernel(graph, producer) && graph.task(producer).waits.empty()) return producer;
  return TaskId::None;
}

TaskId nearest(const TaskGraph& graph, TaskId task, llvm::SmallVector<BarrierId, 2> Task::* barriers,
               TaskId (TaskGraph::*step)(TaskId, std::uint32_t) const) {
  for (std::size_t steps = 0; task != TaskId::None && steps < horizon; ++steps) {
    if (!(graph.task(task).*barriers).empty()) return task;
    task = graph.queueOf(task).keepsOrder() ? (graph.*step)(task, 1) : TaskId::None;
  }
  return TaskId::None;
}

} // namespace

TaskId nearestWithWaits(const TaskGraph& graph, TaskId task) {
  return nearest(graph, task, &Task::waits, &TaskGraph::previousInQueue);
}

TaskId nearestWithUpdates(const TaskGraph& graph, TaskId task) {
  return nearest(graph, task, &Task::updates, &TaskGraph::nextInQueue);
}

Mending::Mending(const Schedule& schedule, const Ordering& original, std::span<const RacingPair> pairs)
    : m_graph(schedule), m_oldBarriers(schedule.barriers.size()) {
  std::vector<Tasks> predecessors(schedule.tasks.size());
  for (const RacingPair pair : pairs) {
    const TaskId first = schedule.access(pair.first).task;
    const TaskId second = schedule.access(pair.second).task;
    const TaskId stray = strayCacheKernelBefore(schedule, second);
    const bool liesBetween = stray != TaskId::None && original.rank(first) < original.rank(stray);
    predecessors[indexOf(liesBetween ? stray : second)].push_back(first);
  }
  m_ordering.emplace(m_graph, [&](Ordering& ordering, TaskId task) {
    Tasks& earlier = predecessors[indexOf(task)];
    std::ranges::sort(earlier, std::greater(), [&](TaskId first) { return ordering.rank(first); });
    Tasks needed;
    for (const TaskId first : earlier)
      if (!ordering.precedes(first, task) && !endsByAny(ordering, first, needed)) needed.push_back(first);
    mend(ordering, task, std::move(needed));
  });
}

void Mending::mend(Ordering& ordering, TaskId task, Tasks needed) {
  while (!needed.empty()) {
    BarrierId barrier = bestBarrier(ordering, task, needed);
    if (barrier == BarrierId::None) {
      barrier = m_graph.addBarrier();
      for (const TaskId producer : llvm::reverse(needed)) m_graph.addUpdate(producer, barrier);
      needed.clear();
    }
    m_graph.addWait(task, barrier);
    ordering.waitFor(task, barrier);
    m_waits.push_back({task, barrier});
    llvm::erase_if(needed, [&](TaskId producer) { return ordering.precedes(producer, task); });
  }
}

llvm::SmallVector<BarrierId, 16> Mending::barriersAfter(llvm::ArrayRef<TaskId> tasks) const {
  llvm::SmallVector<BarrierId, 16> found;
  const auto addUpdatesOf = [&](TaskId task) {
    for (const BarrierId barrier : llvm::ArrayRef(m_graph.task(task).updates).take_back(horizon))
      if (found.size() < horizon && !llvm::is_contained(found, barrier)) found.push_back(barrier);
  };
  for (const TaskId task : tasks.take_front(horizon))
    if (const TaskId updater = nearestWithUpdates(m_graph, task); updater != TaskId::None) addUpdatesOf(updater);
  // Whoever needs a task's data belongs behind the cache kernel that follows it, too.
  for (std::size_t index = 0; index < found.size(); ++index)
    for (const TaskId consumer : llvm::ArrayRef(m_graph.barrier(found[index]).consumers).take_front(horizon))
      if (isCacheKernel(m_graph, consumer)) addUpdatesOf(consumer);
  return found;
}

/// A barrier of the input is taken even if it orders more than is needed, as it is likely the one that was meant. An
/// added one is shared only if it orders exactly what is needed.
BarrierId Mending::bestBarrier(const Ordering& ordering, TaskId task, const Tasks& needed) const {
  BarrierId best = BarrierId::None;
  std::pair<std::size_t, std::uint32_t> bestScore{0, 0};
  for (const BarrierId id : barriersAfter(needed)) {
    const Barrier& barrier = m_graph.barrier(id);
    std::uint32_t opens = 0;
    for (const TaskId producer : barrier.producers) opens = std::max(opens, ordering.rank(producer));
    if (barrier.isFinal || opens >= ordering.rank(task)) continue;
    if (indexOf(id) >= m_oldBarriers && llvm::equal(barrier.producers, llvm::reverse(needed))) return id;
    const llvm::ArrayRef sample = llvm::ArrayRef(needed).take_front(horizon);
    const std::size_t covered = llvm::count_if(sample, [&](TaskId first) { return ordering.precedes(first, id); });
    const auto isWanted = [&](TaskId producer) {
      return ordering.precedes(producer, task) || endsByAny(ordering, producer, needed);
    };
    if (indexOf(id) >= m_oldBarriers && (covered < needed.size() || !llvm::all_of(barrier.producers, isWanted)))
      continue;
    if (covered > 0 && std::pair(covered, opens) > bestScore) {
      best = id;
      bestScore = {covered, opens};
    }
  }
  return best;
}

std::size_t Mending::waitThatOrders(TaskId first, TaskId second) const {
  const Ordering& ordering = *m_ordering;
  const auto firstAfter = [&](TaskId task) -> std::size_t {
    return llvm::partition_point(m_waits, [&](Wait wait) { return ordering.rank(wait.task) <= ordering.rank(task); }) -
           m_waits.begin();
  };
  const std::size_t begin = firstAfter(first);
  const std::size_t end = firstAfter(second);
  for (std::size_t index = begin; index < std::min(end, begin + horizon); ++index)
    if (ordering.endsBy(m_waits[index].task, second) && ordering.precedes(first, m_waits[index].barrier)) return index;
  return end - 1;
}

} // namespace irscope::npu
