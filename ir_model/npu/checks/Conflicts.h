#pragma once

#include "ir_model/npu/checks/Finding.h"
#include "ir_model/npu/order/Ordering.h"

namespace irscope::npu {

enum class ConflictScope : std::uint8_t {
  All,
  Nearest, ///< Enough of them that ordering these orders all.
};

struct Conflicts {
  /// One for each pair of tasks, sorted by the rank of the second task and then of the first.
  std::vector<RacingPair> pairs;
  bool complete = true; ///< False if there were too many to list. Never so for the nearest.
};

/// The tasks that touch a common byte, at least one writing, with neither ending before the other starts. Within one
/// DMA queue only a read after a write counts. Takes time about linear in the accesses and the pairs found.
Conflicts findConflicts(const Schedule& schedule, const Ordering& ordering, ConflictScope scope,
                        const std::stop_token& stop = {});

} // namespace irscope::npu
