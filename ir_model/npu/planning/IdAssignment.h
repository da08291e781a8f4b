#pragma once

#include "ir_model/npu/order/Ordering.h"
#include "ir_model/npu/target/Target.h"

namespace irscope::npu {

/// A graph with the tasks of `graph` and these barriers, whose lists of users are taken as they stand.
TaskGraph withBarriers(const TaskGraph& graph, std::vector<Barrier> barriers);

/// The graph's barriers with physical ids, if `idCount` ids can be shared among them as they are. Every barrier has
/// producers and consumers, unless it is the start or final one.
std::optional<std::vector<Barrier>> assignIdsInPlace(const Ordering& ordering, std::uint32_t idCount);

/// Barriers with physical ids that keep the graph's order and add to it. The tasks are cut into pages, each of which
/// ends before the next starts, wherever ids or slots would otherwise run out. Needs two ids, and one more for a start
/// barrier. Slots can still be exceeded by a single task that takes over half of them.
std::vector<Barrier> assignIdsInPages(const Ordering& ordering, std::uint32_t idCount, const Target& target);

} // namespace irscope::npu
