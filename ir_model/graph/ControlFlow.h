#pragma once

#include "ir_model/graph/FlowGraph.h"

namespace irscope {

/// The innermost region around an op, or else the first in it or after it, that has several blocks. Failing that, the
/// first in the snapshot, and then None.
RegionId branchingRegionNear(const Snapshot& snapshot, OpId op);

/// All regions that have several blocks or, if none has, the bodies of all functions.
std::vector<RegionId> regionsWorthDrawing(const Snapshot& snapshot);

/// Blocks as nodes and branches as edges, with a group for each region. Of a region with more than `budget` blocks
/// it draws those nearest to the op `focus`, or to the entry; regions past the budget are left out.
FlowGraph controlFlowGraph(const Snapshot& snapshot, Side side, std::span<const RegionId> regions, OpId focus,
                           std::uint32_t budget);

} // namespace irscope
