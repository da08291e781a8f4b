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

private:
  static constexpr std::uint32_t unranked = 0xffffffff;

  const TaskGraph* m_graph;
  std::vector<TaskId> m_sequence;
  std::vector<std::uint32_t> m_ranks;
};

} // namespace irscope::npu
