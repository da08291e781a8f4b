#include "ir_model/npu/planning/IdAssignment.h"

#include "ir_model/npu/checks/BarrierRules.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace irscope::npu {
namespace {

std::uint32_t firstRank(const Ordering& ordering, llvm::ArrayRef<TaskId> tasks) {
  std::uint32_t first = ordering.sequence().size();
  for (const TaskId task : tasks) first = std::min(first, ordering.rank(task));
  return first;
}

/// Runtimes program barriers in the order of their declarations, so that must be the order of first use.
void sortByFirstUse(const Ordering& ordering, std::vector<Barrier>& barriers) {
  std::ranges::stable_sort(barriers, {},
                           [&](const Barrier& barrier) { return firstRank(ordering, barrier.producers); });
}

/// Hands out physical ids, each to one holder at a time.
class IdPool {
public:
  explicit IdPool(std::uint32_t count) : m_count(count) {}

  /// Prefers the id that was taken last among those whose holders may give way: the others suit more barriers to come.
  std::optional<std::int64_t> take(std::size_t holder, llvm::function_ref<bool(std::size_t)> mayGiveWay) {
    const auto found =
        std::find_if(m_taken.rbegin(), m_taken.rend(), [&](const auto& taken) { return mayGiveWay(taken.second); });
    if (found == m_taken.rend() && m_taken.size() == m_count) return std::nullopt;
    const std::int64_t id = found == m_taken.rend() ? m_taken.size() : found->first;
    if (found != m_taken.rend()) m_taken.erase(std::next(found).base());
    m_taken.emplace_back(id, holder);
    return id;
  }

  void freeAll() { m_taken.clear(); }

private:
  std::uint32_t m_count;
  std::vector<std::pair<std::int64_t, std::size_t>> m_taken; ///< Id and holder, oldest first.
};

/// Within a page a barrier keeps only the users that lie in it; all else is ordered by the barriers between pages,
/// which lead from every last task of one page to every first task of the next and take two ids in turn.
class Pager {
public:
  Pager(const Ordering& ordering, std::uint32_t idCount, const Target& target)
      : m_ordering(ordering), m_graph(ordering.graph()), m_target(target), m_parts(m_graph.barriers.size()),
        m_isLast(m_graph.tasks.size()),
        m_start(llvm::find_if(m_graph.barriers, [](const Barrier& barrier) { return barrier.isStart; })),
        m_innerIds(idCount - 2 - (m_start != m_graph.barriers.end())), m_pool(m_innerIds) {
    const std::uint64_t allSlots = target.maxSlots.value_or(0xffffffff);
    m_maxLastSlots = std::min<std::uint64_t>(allSlots / 2, target.maxProducerSlots.value_or(0xffffffff));
    m_maxFirstSlots = allSlots - m_maxLastSlots;
  }

  std::vector<Barrier> run() {
    if (m_start != m_graph.barriers.end()) m_barriers.emplace_back(*m_start).physicalId = m_innerIds + 2;
    for (const TaskId task : m_ordering.sequence()) {
      if (tryToAdd(task)) continue;
      turnPage({}, m_ordering.rank(task));
      tryToAdd(task);
    }
    const auto final = llvm::find_if(m_graph.barriers, [](const Barrier& barrier) { return barrier.isFinal; });
    if (final != m_graph.barriers.end()) turnPage({.op = final->op, .isFinal = true}, m_graph.tasks.size());
    std::erase_if(m_barriers, [](const Barrier& barrier) {
      return barrier.consumers.empty() && !barrier.isStart && !barrier.isFinal;
    });
    sortByFirstUse(m_ordering, m_barriers);
    return std::move(m_barriers);
  }

private:
  /// What has become of one of the graph's barriers.
  struct Part {
    std::optional<std::size_t> position; ///< In m_barriers.
    std::size_t page = 0;
    std::size_t consumersSeen = 0;
  };

  bool isInPage(TaskId task) const { return task != TaskId::None && m_ordering.rank(task) >= m_pageBegin; }

  /// The waits of a task that concern this page.
  llvm::SmallVector<BarrierId, 4> innerWaits(TaskId task) const {
    llvm::SmallVector<BarrierId, 4> waits;
    for (const BarrierId id : m_graph.task(task).waits)
      if (&m_graph.barrier(id) != std::to_address(m_start) &&
          llvm::any_of(m_graph.barrier(id).producers, [&](TaskId producer) { return isInPage(producer); }))
        waits.push_back(id);
    return waits;
  }

  /// Gives the barrier an id in this page unless it has one. False if there is none to be had.
  bool open(BarrierId id) {
    Part& part = m_parts[indexOf(id)];
    if (part.position && part.page == m_page) return true;
    const bool isDeclared = part.position && !m_barriers[*part.position].consumers.empty();
    Barrier inner{.op = isDeclared ? OpId::None : m_graph.barrier(id).op};
    llvm::copy_if(m_graph.barrier(id).producers, std::back_inserter(inner.producers),
                  [&](TaskId task) { return isInPage(task); });
    inner.physicalId = m_pool.take(indexOf(id), [&](std::size_t holder) {
      return m_parts[holder].consumersSeen == m_graph.barriers[holder].consumers.size() &&
             !findUnorderedReuse(m_ordering, m_barriers[*m_parts[holder].position].consumers, inner.producers);
    });
    if (!inner.physicalId) return false;
    part.position = m_barriers.size();
    part.page = m_page;
    m_barriers.push_back(std::move(inner));
    return true;
  }

  /// Always succeeds for the first task of a page.
  bool tryToAdd(TaskId task) {
    const std::uint64_t slots = m_graph.task(task).slots;
    const llvm::SmallVector<BarrierId, 4> waits = innerWaits(task);
    llvm::SmallSetVector<TaskId, 8> followed;
    if (const TaskId previous = m_graph.previousInQueue(task); m_graph.queueOf(task).keepsOrder() && isInPage(previous))
      followed.insert(previous);
    for (const BarrierId id : waits) {
      if (!open(id)) return false;
      const Barrier& inner = m_barriers[*m_parts[indexOf(id)].position];
      if (!fitsSlots(m_graph.slotsOf(inner.producers), m_graph.slotsOf(inner.consumers) + slots, m_target))
        return false;
      followed.insert_range(inner.producers);
    }
    const std::uint64_t firstSlots = m_firstSlots + (followed.empty() && m_entry ? slots : 0);
    std::uint64_t lastSlots = m_lastSlots + slots;
    for (const TaskId earlier : followed) lastSlots -= m_isLast[indexOf(earlier)] ? m_graph.task(earlier).slots : 0;
    if (m_ordering.rank(task) > m_pageBegin && (firstSlots > m_maxFirstSlots || lastSlots > m_maxLastSlots))
      return false;

    m_firstSlots = firstSlots;
    m_lastSlots = lastSlots;
    for (const TaskId earlier : followed) m_isLast[indexOf(earlier)] = false;
    m_isLast[indexOf(task)] = true;
    for (const BarrierId id : waits) m_barriers[*m_parts[indexOf(id)].position].consumers.push_back(task);
    for (const BarrierId id : m_graph.task(task).waits) ++m_parts[indexOf(id)].consumersSeen;
    if (followed.empty() && m_entry) m_barriers[*m_entry].consumers.push_back(task);
    return true;
  }

  void turnPage(Barrier boundary, std::uint32_t nextRank) {
    for (const TaskId task : m_ordering.sequence().subspan(m_pageBegin, nextRank - m_pageBegin))
      if (m_isLast[indexOf(task)]) boundary.producers.push_back(task);
    boundary.physicalId = m_innerIds + m_page++ % 2;
    m_entry = m_barriers.size();
    m_barriers.push_back(std::move(boundary));
    m_pageBegin = nextRank;
    m_firstSlots = m_lastSlots = 0;
    m_pool.freeAll();
  }

  const Ordering& m_ordering;
  const TaskGraph& m_graph;
  const Target& m_target;
  std::vector<Part> m_parts;
  std::vector<bool> m_isLast;                   ///< Nothing in its page follows the task, so far.
  std::vector<Barrier>::const_iterator m_start; ///< It stays as it is, with an id of its own.
  std::uint32_t m_innerIds;
  IdPool m_pool;
  std::uint64_t m_maxFirstSlots = 0, m_maxLastSlots = 0;

  std::vector<Barrier> m_barriers;
  std::size_t m_page = 0;
  std::uint32_t m_pageBegin = 0;      ///< A rank.
  std::optional<std::size_t> m_entry; ///< The barrier that leads into the page.
  std::uint64_t m_firstSlots = 0, m_lastSlots = 0;
};

} // namespace

TaskGraph withBarriers(const TaskGraph& graph, std::vector<Barrier> barriers) {
  TaskGraph result{graph.queues, graph.tasks, std::move(barriers)};
  for (Task& task : result.tasks) {
    task.waits.clear();
    task.updates.clear();
  }
  for (const BarrierId id : result.barrierIds()) {
    for (const TaskId task : result.barrier(id).consumers) result.tasks[indexOf(task)].waits.push_back(id);
    for (const TaskId task : result.barrier(id).producers) result.tasks[indexOf(task)].updates.push_back(id);
  }
  return result;
}

std::optional<std::vector<Barrier>> assignIdsInPlace(const Ordering& ordering, std::uint32_t idCount) {
  std::vector<Barrier> barriers = ordering.graph().barriers;
  if (barriers.size() <= idCount) {
    for (const auto [id, barrier] : llvm::enumerate(barriers)) barrier.physicalId = id;
    return barriers;
  }
  sortByFirstUse(ordering, barriers);
  IdPool pool(idCount);
  for (std::size_t position = 0; position < barriers.size(); ++position) {
    Barrier& barrier = barriers[position];
    barrier.physicalId = pool.take(position, [&](std::size_t holder) {
      return !barriers[holder].consumers.empty() && !barrier.producers.empty() &&
             !findUnorderedReuse(ordering, barriers[holder].consumers, barrier.producers);
    });
    if (!barrier.physicalId) return std::nullopt;
  }
  return barriers;
}

std::vector<Barrier> assignIdsInPages(const Ordering& ordering, std::uint32_t idCount, const Target& target) {
  return Pager(ordering, idCount, target).run();
}

} // namespace irscope::npu
