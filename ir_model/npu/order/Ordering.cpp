#include "ir_model/npu/order/Ordering.h"

#include "ir_model/npu/order/Execution.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

// Vector clocks. Each queue that keeps order is a chain. The other tasks are strung onto a fixed number of spare
// chains; one that fits on none stays loose, and is answered for by a search that ends at the nearest chained tasks.
namespace irscope::npu {
namespace {

std::size_t spareChainCount(const TaskGraph& graph) {
  std::size_t wanted = 0;
  for (const Queue& queue : graph.queues)
    if (!queue.keepsOrder()) wanted += queue.order == QueueOrder::Shared ? 4 : 16;
  return std::min<std::size_t>(wanted, 32);
}

void raise(std::uint32_t* clock, std::span<const std::uint32_t> other) {
  for (std::size_t chain = 0; chain < other.size(); ++chain) clock[chain] = std::max(clock[chain], other[chain]);
}

} // namespace

Ordering::Ordering(const TaskGraph& graph) : Ordering(graph, [](Ordering&, TaskId) {}) {}

Ordering::Ordering(const TaskGraph& graph, llvm::function_ref<void(Ordering&, TaskId)> visit)
    : m_graph(&graph), m_sequence(execute(graph)), m_ranks(graph.tasks.size(), unranked), m_links(graph.tasks.size()) {
  for (const auto [position, task] : llvm::enumerate(m_sequence)) m_ranks[indexOf(task)] = position;
  for (const Queue& queue : graph.queues) {
    if (!queue.keepsOrder()) continue;
    for (const TaskId task : queue.tasks)
      m_links[indexOf(task)] = {std::uint32_t(m_chainCount), graph.task(task).position};
    ++m_chainCount;
  }
  std::vector<SpareChain> spares(spareChainCount(graph));
  m_chainCount += spares.size();
  m_clocks.resize(graph.tasks.size() * m_chainCount);

  for (const TaskId task : m_sequence) {
    const bool isQueued = graph.queueOf(task).keepsOrder();
    if (isQueued) inheritFromQueue(task);
    for (const BarrierId barrier : graph.task(task).waits) waitFor(task, barrier);
    visit(*this, task);
    if (!isQueued && !graph.task(task).updates.empty()) joinSpareChain(task, spares);
  }
  m_barrierClocks = std::vector<std::uint32_t>();
  m_barrierHasClock = std::vector<bool>();
}

void Ordering::inheritFromQueue(TaskId id) {
  const Task& task = m_graph->task(id);
  const Queue& queue = m_graph->queue(task.queue);
  if (task.position == 0) return;
  std::copy_n(clock(m_graph->previousInQueue(id)), m_chainCount, clock(id));
  std::uint32_t& ended = clock(id)[m_links[indexOf(id)].chain];
  if (queue.order == QueueOrder::Serial && !task.outOfOrder)
    ended = task.position;
  else if (queue.overlap > 0 && task.position > queue.overlap)
    ended = std::max(ended, task.position - queue.overlap);
}

void Ordering::joinSpareChain(TaskId task, std::span<SpareChain> spares) {
  const std::size_t firstSpare = m_chainCount - spares.size();
  // The chain that ended last fits best: the others are more likely to suit the tasks to come.
  SpareChain* best = nullptr;
  for (const auto [index, spare] : llvm::enumerate(spares))
    if (clock(task)[firstSpare + index] == spare.length && (!best || spare.lastRank > best->lastRank)) best = &spare;
  if (!best) return;
  m_links[indexOf(task)] = {std::uint32_t(firstSpare + (best - spares.data())), best->length++};
  best->lastRank = rank(task) + 1;
}

std::span<const std::uint32_t> Ordering::barrierClock(BarrierId barrier) {
  m_barrierHasClock.resize(m_graph->barriers.size());
  m_barrierClocks.resize(m_graph->barriers.size() * m_chainCount);
  std::uint32_t* const opened = m_barrierClocks.data() + indexOf(barrier) * m_chainCount;
  if (!m_barrierHasClock[indexOf(barrier)]) {
    m_barrierHasClock[indexOf(barrier)] = true;
    for (const TaskId producer : m_graph->barrier(barrier).producers) {
      raise(opened, {clock(producer), m_chainCount});
      if (const Link link = m_links[indexOf(producer)]; link.chain != loose)
        opened[link.chain] = std::max(opened[link.chain], link.position + 1);
    }
  }
  return {opened, m_chainCount};
}

void Ordering::waitFor(TaskId task, BarrierId barrier) { raise(clock(task), barrierClock(barrier)); }

bool Ordering::precedes(TaskId first, TaskId second) const {
  if (rank(first) >= rank(second) || !canRun(second)) return false;
  const Link link = m_links[indexOf(first)];
  if (link.chain == loose) return looseTaskPrecedes(first, second);
  return m_clocks[indexOf(second) * m_chainCount + link.chain] > link.position;
}

bool Ordering::looseTaskPrecedes(TaskId first, TaskId second) const {
  const auto clockAllows = [&](TaskId task) {
    const std::uint32_t* const early = m_clocks.data() + indexOf(task) * m_chainCount;
    return std::equal(early, early + m_chainCount, m_clocks.data() + indexOf(second) * m_chainCount, std::less_equal());
  };
  llvm::SmallVector<TaskId, 16> pending{first};
  llvm::SmallDenseSet<std::uint32_t, 16> seen;
  while (!pending.empty()) {
    const TaskId task = pending.pop_back_val();
    if (!clockAllows(task)) continue;
    for (const BarrierId barrier : m_graph->task(task).updates) {
      if (llvm::is_contained(m_graph->task(second).waits, barrier)) return true;
      if (!seen.insert(indexOf(barrier)).second) continue;
      for (const TaskId consumer : m_graph->barrier(barrier).consumers) {
        if (queuedBefore(consumer, second)) return true;
        if (rank(consumer) > rank(second)) continue;
        if (m_links[indexOf(consumer)].chain == loose)
          pending.push_back(consumer);
        else if (precedes(consumer, second))
          return true;
      }
    }
  }
  return false;
}

bool Ordering::precedes(TaskId task, BarrierId barrier) const {
  return llvm::is_contained(m_graph->task(task).updates, barrier) ||
         llvm::any_of(m_graph->barrier(barrier).producers, [&](TaskId producer) { return endsBy(task, producer); });
}

bool Ordering::queuedBefore(TaskId first, TaskId second) const {
  const QueueId queue = m_graph->task(first).queue;
  return first < second && queue == m_graph->task(second).queue && m_graph->queue(queue).keepsOrder();
}

} // namespace irscope::npu
