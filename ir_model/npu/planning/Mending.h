#pragma once

#include "ir_model/npu/checks/BarrierRules.h"
#include "ir_model/npu/checks/Finding.h"

namespace irscope::npu {

/// A schedule's graph with the waits and barriers added that order some racing pairs. New barriers follow the old.
class Mending {
public:
  /// `pairs` are sorted as Conflicts::pairs are.
  Mending(const Schedule& schedule, std::span<const RacingPair> pairs);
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
