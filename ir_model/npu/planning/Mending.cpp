#include "ir_model/npu/planning/Mending.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

/// How many tasks, barriers or waits a search for a better choice looks at. Past it the choice is still a right one.
constexpr std::size_t horizon = 32;

bool endsByAny(const Ordering& ordering, TaskId task, llvm::ArrayRef<TaskId> others) {
  return llvm::any_of(others.take_back(horizon), [&](TaskId other) { return ordering.endsBy(task, other); });
}

} // namespace

Mending::Mending(const Schedule& schedule, std::span<const RacingPair> pairs)
    : m_graph(schedule), m_oldBarriers(schedule.barriers.size()) {
  m_ordering.emplace(m_graph, [&](Ordering& ordering, TaskId task) {
    std::size_t count = 0;
    while (count < pairs.size() && schedule.access(pairs[count].second).task == task) ++count;
    Tasks needed;
    for (const RacingPair pair : llvm::reverse(pairs.first(count)))
      if (const TaskId first = schedule.access(pair.first).task;
          !ordering.precedes(first, task) && !endsByAny(ordering, first, needed))
        needed.push_back(first);
    pairs = pairs.subspan(count);
    mend(ordering, task, std::move(needed));
  });
}

void Mending::mend(Ordering& ordering, TaskId task, Tasks needed) {
  while (!needed.empty()) {
    BarrierId barrier = bestBarrier(ordering, task, needed);
    if (barrier == BarrierId::None) {
      barrier = m_graph.addBarrier();
      for (const TaskId producer : llvm::reverse(std::exchange(needed, {}))) m_graph.addUpdate(producer, barrier);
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
  for (TaskId task : tasks.take_front(horizon)) {
    for (std::size_t step = 0; step < horizon && task != TaskId::None && m_graph.task(task).updates.empty(); ++step)
      task = m_graph.queueOf(task).keepsOrder() ? m_graph.nextInQueue(task) : TaskId::None;
    if (task != TaskId::None) addUpdatesOf(task);
  }
  // A kernel without operands flushes the cache after the task before it, so readers belong behind it too.
  for (std::size_t index = 0; index < found.size(); ++index)
    for (const TaskId consumer : llvm::ArrayRef(m_graph.barrier(found[index]).consumers).take_front(horizon))
      if (m_graph.task(consumer).accesses.empty() && m_graph.queueOf(consumer).engine == Engine::Shave)
        addUpdatesOf(consumer);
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
