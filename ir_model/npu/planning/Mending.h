#pragma once

#include "ir_model/npu/checks/BarrierRules.h"
#include "ir_model/npu/checks/Finding.h"

namespace irscope::npu {

/// The task itself or the nearest before it in a queue that keeps order, whose waits bind it too. None if none is near.
TaskId nearestWithWaits(const TaskGraph& graph, TaskId task);
/// Likewise the nearest after it, whose updates vouch for it too.
TaskId nearestWithUpdates(const TaskGraph& graph, TaskId task);

/// A schedule's graph with the waits and barriers added that order some racing pairs. New barriers follow the old.
class Mending {
public:
  Mending(const Schedule& schedule, const Ordering& original, std::span<const RacingPair> pairs);
  Mending(const Mending&) = delete;

  const TaskGraph& graph() const { return m_graph; }
  /// The added waits, in the order in which their tasks run.
  std::span<const Wait> waits() const { return m_waits; }
  /// The position among waits() of the first that orders two tasks which raced.
  std::size_t waitThatOrders(TaskId first, TaskId second) const;

private:
  using Tasks = llvm::SmallVector<TaskId, 8>;

  void mend(Ordering& ordering, TaskId task, Tasks needed);
  llvm::SmallVector<BarrierId, 16> barriersAfter(llvm::ArrayRef<TaskId> tasks) const;
  BarrierId bestBarrier(const Ordering& ordering, TaskId task, const Tasks& needed) const;

  TaskGraph m_graph;
  std::size_t m_oldBarriers;
  std::vector<Wait> m_waits;
  std::optional<Ordering> m_ordering;
};

} // namespace irscope::npu
