#include "ir_model/npu/order/OrderQueries.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

enum class Direction : std::uint8_t { Forward, Backward };

/// Searches the starts and ends of tasks, breadth first, from one task. Along the direction of the search a task is
/// first "entered" and then "left": started and ended going forward, and the reverse going backward.
class EventSearch {
public:
  EventSearch(const TaskGraph& graph, TaskId origin, Direction direction)
      : m_graph(graph), m_forward(direction == Direction::Forward), m_arrivals(2 * graph.tasks.size()),
        m_barrierSeen(graph.barriers.size()) {
    m_found.push_back(leaving(origin));
    m_arrivals[leaving(origin)].from = leaving(origin);
    for (std::size_t next = 0; next < m_found.size(); ++next) expand(m_found[next]);
  }

  bool enters(TaskId task) const { return m_arrivals[entering(task)].from != unreached; }

  std::vector<PathStep> pathTo(TaskId task) const {
    std::vector<PathStep> path;
    for (Event event = entering(task);; event = m_arrivals[event].from) {
      const Arrival arrival = m_arrivals[event];
      if (arrival.from == event || taskOf(arrival.from) != taskOf(event))
        path.push_back({taskOf(event), arrival.through});
      if (arrival.from == event) break;
    }
    std::ranges::reverse(path);
    return path;
  }

private:
  using Event = std::uint32_t;
  static constexpr Event unreached = 0xffffffff;
  struct Arrival {
    Event from = unreached;
    BarrierId through = BarrierId::None;
  };

  static Event entering(TaskId task) { return 2 * indexOf(task); }
  static Event leaving(TaskId task) { return 2 * indexOf(task) + 1; }
  static TaskId taskOf(Event event) { return idAt<TaskId>(event / 2); }

  TaskId along(TaskId task, std::uint32_t distance) const {
    if (!m_graph.queueOf(task).keepsOrder()) return TaskId::None;
    return m_forward ? m_graph.nextInQueue(task, distance) : m_graph.previousInQueue(task, distance);
  }

  void reach(Event event, Event from, BarrierId through = BarrierId::None) {
    if (m_arrivals[event].from != unreached) return;
    m_arrivals[event] = {from, through};
    m_found.push_back(event);
  }

  void expand(Event event) {
    const TaskId task = taskOf(event);
    const TaskId neighbour = along(task, 1);
    if (event == entering(task)) {
      reach(leaving(task), event);
      if (neighbour != TaskId::None) reach(entering(neighbour), event);
      return;
    }
    for (const BarrierId id : m_forward ? m_graph.task(task).updates : m_graph.task(task).waits) {
      if (m_barrierSeen[indexOf(id)]) continue;
      m_barrierSeen[indexOf(id)] = true;
      for (const TaskId user : m_forward ? m_graph.barrier(id).consumers : m_graph.barrier(id).producers)
        reach(entering(user), event, id);
    }
    if (neighbour == TaskId::None) return;
    const Queue& queue = m_graph.queueOf(task);
    if (queue.order == QueueOrder::Serial && !m_graph.task(std::max(task, neighbour)).outOfOrder)
      reach(entering(neighbour), event);
    reach(leaving(neighbour), event);
    if (const TaskId distant = along(task, queue.overlap + 1); queue.overlap > 0 && distant != TaskId::None)
      reach(entering(distant), event);
  }

  const TaskGraph& m_graph;
  bool m_forward;
  std::vector<Arrival> m_arrivals;
  std::vector<bool> m_barrierSeen;
  std::vector<Event> m_found;
};

} // namespace

bool hasCycles(const TaskGraph& graph) {
  return llvm::all_of(graph.tasks, [](const Task& task) { return task.cycles.has_value(); }) &&
         llvm::any_of(graph.tasks, [](const Task& task) { return task.cycles->begin > 0; });
}

std::vector<Relation> relationsTo(const Ordering& ordering, TaskId task) {
  const TaskGraph& graph = ordering.graph();
  const EventSearch later(graph, task, Direction::Forward);
  const EventSearch earlier(graph, task, Direction::Backward);
  std::vector<Relation> relations(graph.tasks.size(), Relation::Beside);
  for (const TaskId other : graph.taskIds()) {
    if (later.enters(other)) relations[indexOf(other)] = Relation::After;
    if (earlier.enters(other)) relations[indexOf(other)] = Relation::Before;
  }
  relations[indexOf(task)] = Relation::Same;
  return relations;
}

std::vector<PathStep> pathBetween(const Ordering& ordering, TaskId first, TaskId second) {
  const EventSearch search(ordering.graph(), first, Direction::Forward);
  return search.enters(second) ? search.pathTo(second) : std::vector<PathStep>();
}

std::vector<PathStep> longestChain(const Ordering& ordering) {
  struct Chain {
    std::uint64_t length = 0;
    TaskId last = TaskId::None;
    BarrierId through = BarrierId::None;
  };
  const auto keepLonger = [](Chain& chain, const Chain& other) {
    if (chain.last == TaskId::None || other.length > chain.length) chain = other;
  };
  const TaskGraph& graph = ordering.graph();
  const bool inCycles = hasCycles(graph);
  const auto weight = [&](TaskId id) {
    return inCycles ? graph.task(id).cycles->end - graph.task(id).cycles->begin : 1;
  };

  std::vector<Chain> intoTask(graph.tasks.size());
  std::vector<Chain> intoBarrier(graph.barriers.size());
  Chain longest;
  for (const TaskId task : ordering.sequence()) {
    Chain& into = intoTask[indexOf(task)];
    for (const BarrierId barrier : graph.task(task).waits) keepLonger(into, intoBarrier[indexOf(barrier)]);
    const std::uint64_t length = into.length + weight(task);
    for (const BarrierId barrier : graph.task(task).updates)
      keepLonger(intoBarrier[indexOf(barrier)], {length, task, barrier});
    if (const TaskId next = graph.nextInQueue(task); next != TaskId::None && graph.queueOf(task).keepsOrder())
      intoTask[indexOf(next)] = {length, task};
    keepLonger(longest, {length, task});
  }
  std::vector<PathStep> path;
  for (TaskId task = longest.last; task != TaskId::None; task = intoTask[indexOf(task)].last)
    path.push_back({task, intoTask[indexOf(task)].through});
  std::ranges::reverse(path);
  return path;
}

} // namespace irscope::npu
