#include "ir_model/npu/order/Execution.h"

#include "ir_model/npu/order/OrderQueries.h"

#include <queue>

#include <random>
#include <unordered_map>

namespace irscope::npu {
namespace {

class Executor {
public:
  Executor(const TaskGraph& graph, const ExecutionRules& rules)
      : m_graph(graph), m_rules(rules), m_obstacles(graph.tasks.size()), m_barriers(graph.barriers.size()) {
    for (const TaskId task : graph.taskIds())
      m_obstacles[indexOf(task)] = isHeadFirst(task) && graph.task(task).position > 0;
    for (const BarrierId id : graph.barrierIds()) {
      const Barrier& barrier = graph.barrier(id);
      m_barriers[indexOf(id)] = {barrier.producers.size(), barrier.consumers.size()};
      if (!barrier.producers.empty()) obstruct(barrier.consumers);
    }
    if (rules.idsTakeTurns) queueForIds();
  }

  std::vector<TaskId> run() {
    for (const TaskId task : m_graph.taskIds())
      if (m_obstacles[indexOf(task)] == 0) makeReady(task);
    std::vector<TaskId> ran;
    ran.reserve(m_graph.tasks.size());
    while (!m_ready.empty()) {
      ran.push_back(m_ready.top().second);
      m_ready.pop();
      finish(ran.back());
    }
    return ran;
  }

private:
  struct Counters {
    std::size_t producers = 0;
    std::size_t consumers = 0;
    BarrierId nextHolder = BarrierId::None;
  };
  using Ready = std::pair<double, TaskId>;

  bool isHeadFirst(TaskId task) const {
    const Queue& queue = m_graph.queueOf(task);
    return queue.keepsOrder() || (queue.order == QueueOrder::Shared && m_rules.sharedQueuesInOrder);
  }

  void queueForIds() {
    const std::vector<BarrierId> previous = previousHolders(m_graph);
    for (const BarrierId id : m_graph.barrierIds()) {
      if (previous[indexOf(id)] == BarrierId::None) continue;
      m_barriers[indexOf(previous[indexOf(id)])].nextHolder = id;
      obstruct(m_graph.barrier(id).producers);
      obstruct(m_graph.barrier(id).consumers);
    }
  }

  void makeReady(TaskId task) { m_ready.emplace(m_rules.delays.empty() ? 0 : m_rules.delays[indexOf(task)], task); }

  void obstruct(llvm::ArrayRef<TaskId> tasks) {
    for (const TaskId task : tasks) ++m_obstacles[indexOf(task)];
  }

  void release(llvm::ArrayRef<TaskId> tasks) {
    for (const TaskId task : tasks)
      if (--m_obstacles[indexOf(task)] == 0) makeReady(task);
  }

  void finish(TaskId task) {
    if (const TaskId next = m_graph.nextInQueue(task); next != TaskId::None && isHeadFirst(task)) release(next);
    for (const BarrierId id : m_graph.task(task).updates)
      if (--m_barriers[indexOf(id)].producers == 0) release(m_graph.barrier(id).consumers);
    for (const BarrierId id : m_graph.task(task).waits) {
      Counters& counters = m_barriers[indexOf(id)];
      if (--counters.consumers > 0 || counters.nextHolder == BarrierId::None) continue;
      release(m_graph.barrier(counters.nextHolder).producers);
      release(m_graph.barrier(counters.nextHolder).consumers);
    }
  }

  const TaskGraph& m_graph;
  const ExecutionRules& m_rules;
  std::vector<std::uint32_t> m_obstacles;
  std::vector<Counters> m_barriers;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> m_ready;
};

} // namespace

std::vector<BarrierId> previousHolders(const TaskGraph& graph) {
  std::vector<BarrierId> previous(graph.barriers.size(), BarrierId::None);
  std::unordered_map<std::int64_t, BarrierId> holders;
  for (const BarrierId id : graph.barrierIds())
    if (const auto physical = graph.barrier(id).physicalId; physical && *physical >= 0)
      previous[indexOf(id)] = std::exchange(holders.try_emplace(*physical, BarrierId::None).first->second, id);
  return previous;
}

std::vector<TaskId> execute(const TaskGraph& graph, const ExecutionRules& rules) {
  return Executor(graph, rules).run();
}

std::vector<TaskId> randomExecutionOrder(const TaskGraph& graph, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> fraction;
  // With equal chances all queues would advance together, whereas a missing barrier shows when one runs far ahead.
  std::vector<double> delays(graph.tasks.size());
  for (const Queue& queue : graph.queues) {
    const double sluggishness = 8 * fraction(random);
    for (const TaskId task : queue.tasks) delays[indexOf(task)] = sluggishness + fraction(random);
  }
  return execute(graph, {.sharedQueuesInOrder = false, .delays = delays});
}

} // namespace irscope::npu
