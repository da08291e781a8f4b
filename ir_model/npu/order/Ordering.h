#pragma once

#include "ir_model/npu/schedule/TaskGraph.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace irscope::npu {

/// Answers "does this task end before that one starts?" from barriers and queues, nearly always in constant time.
/// Takes time and memory linear in the graph, which must outlive it. Any thread may ask.
class Ordering {
public:
  explicit Ordering(const TaskGraph& graph);

  /// For a graph that gains waits as it is walked. Calls `visit` for each task in sequence(), when questions about
  /// that task and earlier ones can be asked. `visit` may add barriers whose producers are all earlier tasks, and may
  /// make the task wait for any such barrier through waitFor().
  Ordering(const TaskGraph& graph, llvm::function_ref<void(Ordering&, TaskId)> visit);
  /// Takes into account a wait that has just been added to the task being visited.
  void waitFor(TaskId task, BarrierId barrier);

  const TaskGraph& graph() const { return *m_graph; }
  /// A legal order: that of the text, as far as the barriers allow. Lacks the tasks that a cycle keeps from running.
  std::span<const TaskId> sequence() const { return m_sequence; }
  bool canRun(TaskId task) const { return rank(task) != unranked; }
  /// The position in sequence().
  std::uint32_t rank(TaskId task) const { return m_ranks[indexOf(task)]; }

  /// True if `first` has ended whenever `second` starts. False if either cannot run.
  bool precedes(TaskId first, TaskId second) const;
  /// True if the task has ended whenever the barrier opens.
  bool precedes(TaskId task, BarrierId barrier) const;
  /// True if one queue makes `first` start before `second` starts, and end before it ends.
  bool queuedBefore(TaskId first, TaskId second) const;
  /// True if `first` has ended whenever `second` ends, which includes their being the same.
  bool endsBy(TaskId first, TaskId second) const {
    return first == second || queuedBefore(first, second) || precedes(first, second);
  }

private:
  static constexpr std::uint32_t unranked = 0xffffffff;
  static constexpr std::uint32_t loose = 0xffffffff;

  /// A chain is a series of tasks that end one after another.
  struct Link {
    std::uint32_t chain = loose;
    std::uint32_t position = 0;
  };
  struct SpareChain {
    std::uint32_t length = 0;
    std::uint32_t lastRank = 0;
  };

  void inheritFromQueue(TaskId task);
  void joinSpareChain(TaskId task, std::span<SpareChain> spares);
  std::span<const std::uint32_t> barrierClock(BarrierId barrier);
  bool looseTaskPrecedes(TaskId first, TaskId second) const;
  std::uint32_t* clock(TaskId task) { return m_clocks.data() + indexOf(task) * m_chainCount; }

  const TaskGraph* m_graph;
  std::vector<TaskId> m_sequence;
  std::vector<std::uint32_t> m_ranks;
  std::vector<Link> m_links;
  std::size_t m_chainCount = 0;
  std::vector<std::uint32_t> m_clocks; ///< For each task and chain, how many have ended when the task starts.
  // The same for barriers as they open; only kept during construction.
  std::vector<std::uint32_t> m_barrierClocks;
  std::vector<bool> m_barrierHasClock;
};

} // namespace irscope::npu
