#pragma once

#include "ir_model/npu/order/Ordering.h"
#include "ir_model/npu/target/Target.h"

// The rules about barriers that both the checks and the plans go by.
namespace irscope::npu {

struct Wait {
  TaskId task = TaskId::None;
  BarrierId barrier = BarrierId::None;
};

/// Waits that add no order. All of them can be removed together.
std::vector<Wait> redundantWaits(const Ordering& ordering);

/// Limits that the target does not give are taken as met.
bool fitsSlots(std::uint64_t producerSlots, std::uint64_t consumerSlots, const Target& target);
bool fitsSlots(const TaskGraph& graph, const Barrier& barrier, const Target& target);

struct UnorderedReuse {
  TaskId consumer = TaskId::None;
  TaskId producer = TaskId::None;
};

/// An id may pass from one barrier to another if every consumer of the old precedes every producer of the new.
/// Returns two that do not.
std::optional<UnorderedReuse> findUnorderedReuse(const Ordering& ordering, llvm::ArrayRef<TaskId> oldConsumers,
                                                 llvm::ArrayRef<TaskId> newProducers);

} // namespace irscope::npu
