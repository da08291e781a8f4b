#pragma once

#include "ir_model/npu/schedule/Schedule.h"

// Each plan keeps every ordering of its input. Errors name the line that is the cause.
namespace irscope::npu {

/// The schedule's tasks, unchanged in number and order, with the waits and updates that they should have; and the
/// barriers to declare, in that order. A barrier's `op` is the declaration that it stems from, or None; no two share
/// one. Either every barrier has a physical id or none has.
using BarrierPlan = TaskGraph;

/// Adds the ordering that the accesses need, taking the order of the text as the one intended. Uses the barriers that
/// are there where it can. If those have physical ids, so has the plan, within the target's limits.
llvm::Expected<BarrierPlan> insertBarriers(const Schedule& schedule);

/// Removes the waits and barriers that add no order, and joins barriers where that adds none either.
llvm::Expected<BarrierPlan> optimizeBarriers(const Schedule& schedule);

/// Gives each barrier a physical id, reusing one only where the order makes that safe. Where ids or slots would run
/// out it adds order, so two ids suffice for any schedule. `idCount` lowers the target's number of ids.
llvm::Expected<BarrierPlan> assignBarrierIds(const Schedule& schedule, std::optional<std::uint32_t> idCount = {});

} // namespace irscope::npu
