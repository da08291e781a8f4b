#include "ir_model/npu/order/OrderQueries.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace irscope::npu {
namespace {

void extend(Period& period, Period other) {
  period = {std::min(period.begin, other.begin), std::max(period.end, other.end)};
}

void placeTasks(const Ordering& ordering, Timeline& timeline) {
  const TaskGraph& graph = ordering.graph();
  std::vector<std::uint64_t> queueFree(graph.queues.size());
  const auto place = [&](TaskId id) {
    const Task& task = graph.task(id);
    std::uint64_t level = queueFree[indexOf(task.queue)];
    for (const BarrierId barrier : task.waits) level = std::max(level, timeline.barrierOpens[indexOf(barrier)]);
    const Period period = timeline.inCycles
                              ? Period{task.cycles->begin, std::max(task.cycles->end, task.cycles->begin + 1)}
                              : Period{level, level + 1};
    timeline.tasks[indexOf(id)] = period;
    queueFree[indexOf(task.queue)] = period.end;
    for (const BarrierId barrier : task.updates)
      timeline.barrierOpens[indexOf(barrier)] = std::max(timeline.barrierOpens[indexOf(barrier)], period.end);
    timeline.length = std::max(timeline.length, period.end);
  };
  llvm::for_each(ordering.sequence(), place);
  for (const TaskId task : graph.taskIds())
    if (!ordering.canRun(task)) place(task);
}

Period livePeriod(const Barrier& barrier, const Timeline& timeline) {
  if (barrier.producers.empty() && barrier.consumers.empty()) return {};
  Period live{timeline.length, barrier.consumers.empty() ? timeline.length : 0};
  for (const TaskId producer : barrier.producers) extend(live, timeline.tasks[indexOf(producer)]);
  for (const TaskId consumer : barrier.consumers)
    extend(live, {timeline.tasks[indexOf(consumer)].begin, timeline.tasks[indexOf(consumer)].begin});
  return live;
}

/// Data is often written through one view and read through another, and the first holds it until then.
void keepWrittenBuffersUntilRead(const Schedule& schedule, const Ordering& ordering, Timeline& timeline) {
  using LastWrites = std::map<std::uint64_t, const Access*>; // Each entry reaches to the next.
  std::vector<LastWrites> memories(schedule.memories.size(), {{0, nullptr}});
  for (const TaskId task : ordering.sequence())
    for (const bool writes : {false, true})
      for (const Access& access : schedule.accessesOf(task)) {
        const Buffer& buffer = schedule.buffer(access.buffer);
        if (access.writes != writes || !buffer.hasAddress) continue;
        LastWrites& lastWrites = memories[indexOf(buffer.memory)];
        const Span hull = access.bytes.hull();
        auto entry = std::prev(lastWrites.upper_bound(writes ? hull.end : hull.begin));
        if (writes) {
          const auto end = lastWrites.emplace_hint(std::next(entry), hull.end, entry->second);
          const auto begin = lastWrites.insert_or_assign(hull.begin, &access).first;
          lastWrites.erase(std::next(begin), end);
          continue;
        }
        for (; entry != lastWrites.end() && entry->first < hull.end; ++entry)
          if (entry->second && entry->second->bytes.overlaps(access.bytes))
            extend(timeline.buffers[indexOf(entry->second->buffer)], timeline.tasks[indexOf(task)]);
      }
}

/// The moment at which the item `index` comes to life or dies.
struct Change {
  std::uint64_t time = 0;
  std::uint32_t index = 0;
  int sign = 0;
};

void addChanges(std::vector<Change>& changes, Period period, std::uint32_t index) {
  if (period.begin >= period.end) return;
  changes.push_back({period.begin, index, 1});
  changes.push_back({period.end, index, -1});
}

/// `apply` returns the quantity after a change.
std::vector<Sample> sample(std::vector<Change> changes, llvm::function_ref<std::uint64_t(const Change&)> apply) {
  std::ranges::sort(changes, {}, &Change::time);
  std::vector<Sample> samples;
  for (const auto [index, change] : llvm::enumerate(changes)) {
    const std::uint64_t value = apply(change);
    const bool isLastAtItsTime = index + 1 == changes.size() || changes[index + 1].time != change.time;
    if (isLastAtItsTime && (samples.empty() || samples.back().value != value)) samples.push_back({change.time, value});
  }
  return samples;
}

/// The number of addresses under a changing set of spans, whose ends are all known beforehand. A segment tree.
class Coverage {
public:
  explicit Coverage(std::vector<std::uint64_t> ends) : m_ends(std::move(ends)) {
    std::ranges::sort(m_ends);
    m_ends.erase(std::ranges::unique(m_ends).begin(), m_ends.end());
    m_nodes.resize(4 * m_ends.size() + 2);
  }

  void add(Span span, int sign) { add(1, 0, m_ends.size() - 1, span, sign); }
  std::uint64_t bytes() const { return m_nodes[1].covered; }

private:
  struct Node {
    std::uint64_t covered = 0;
    int spans = 0; ///< Those that cover all of the node and not its parent.
  };

  void add(std::size_t index, std::size_t first, std::size_t last, Span span, int sign) {
    const Span whole{m_ends[first], m_ends[last]};
    if (!whole.overlaps(span)) return;
    Node& node = m_nodes[index];
    if (span.begin <= whole.begin && whole.end <= span.end) {
      node.spans += sign;
    } else {
      add(2 * index, first, (first + last) / 2, span, sign);
      add(2 * index + 1, (first + last) / 2, last, span, sign);
    }
    const std::uint64_t below = last - first == 1 ? 0 : m_nodes[2 * index].covered + m_nodes[2 * index + 1].covered;
    node.covered = node.spans > 0 ? whole.size() : below;
  }

  std::vector<std::uint64_t> m_ends;
  std::vector<Node> m_nodes;
};

} // namespace

Timeline timelineOf(const Schedule& schedule, const Ordering& ordering) {
  Timeline timeline{.inCycles = hasCycles(schedule)};
  timeline.tasks.resize(schedule.tasks.size());
  timeline.barrierOpens.resize(schedule.barriers.size());
  placeTasks(ordering, timeline);
  for (const Barrier& barrier : schedule.barriers) timeline.barriers.push_back(livePeriod(barrier, timeline));
  for (const Buffer& buffer : schedule.buffers) {
    timeline.buffers.push_back(timeline.tasks[indexOf(buffer.firstTask)]);
    extend(timeline.buffers.back(), timeline.tasks[indexOf(buffer.lastTask)]);
  }
  for (const Access& access : schedule.accesses)
    extend(timeline.buffers[indexOf(access.buffer)], timeline.tasks[indexOf(access.task)]);
  keepWrittenBuffersUntilRead(schedule, ordering, timeline);
  return timeline;
}

std::vector<Sample> liveBarriers(const Timeline& timeline) {
  std::vector<Change> changes;
  for (const auto [index, period] : llvm::enumerate(timeline.barriers)) addChanges(changes, period, index);
  std::uint64_t live = 0;
  return sample(std::move(changes), [&](const Change& change) { return live += change.sign; });
}

std::vector<Sample> memoryPressure(const Schedule& schedule, const Timeline& timeline, MemoryId memory) {
  std::vector<Change> changes;
  std::vector<std::uint64_t> ends;
  for (const auto [index, buffer] : llvm::enumerate(schedule.buffers)) {
    if (buffer.memory != memory) continue;
    addChanges(changes, timeline.buffers[index], index);
    if (buffer.hasAddress) ends.insert(ends.end(), {buffer.span.begin, buffer.span.end});
  }
  Coverage placed(std::move(ends));
  std::uint64_t unplaced = 0;
  return sample(std::move(changes), [&](const Change& change) {
    const Buffer& buffer = schedule.buffers[change.index];
    if (buffer.hasAddress)
      placed.add(buffer.span, change.sign);
    else
      unplaced += change.sign * buffer.span.size();
    return placed.bytes() + unplaced;
  });
}

FreeSpace freeSpaceAt(const Schedule& schedule, const Timeline& timeline, MemoryId id, std::uint64_t time) {
  const Memory& memory = schedule.memory(id);
  const std::uint64_t limit = memory.capacity.value_or(memory.peak);
  std::vector<Span> taken{{limit, limit}};
  std::uint64_t unplaced = 0;
  for (const ReservedRange& range : memory.reserved) taken.push_back(range.span);
  for (const auto [buffer, life] : llvm::zip_equal(schedule.buffers, timeline.buffers)) {
    if (buffer.memory != id || time < life.begin || time >= life.end) continue;
    if (buffer.hasAddress)
      taken.push_back(buffer.span);
    else
      unplaced += buffer.span.size();
  }
  std::ranges::sort(taken, {}, &Span::begin);
  FreeSpace free;
  std::uint64_t at = 0;
  for (const Span span : taken) {
    if (const Span gap{at, std::min(span.begin, limit)}; gap.begin < gap.end) {
      free.bytes += gap.size();
      if (gap.size() > free.largestBlock.size()) free.largestBlock = gap;
    }
    at = std::max(at, span.end);
  }
  free.bytes -= std::min(free.bytes, unplaced);
  free.largestBlock.begin = free.largestBlock.end - std::min(free.largestBlock.size(), free.bytes);
  return free;
}

} // namespace irscope::npu
