#pragma once

#include "ir_model/diff/Diff.h"
#include "ir_model/find/Pattern.h"

namespace irscope {

/// The first op of a side that matches while its counterpart, if `diff` gives one, does not; else the first that
/// matches at all, or None.
OpId firstNewMatch(const Pattern& pattern, const Snapshot& snapshot, Side side, const Diff* diff);

} // namespace irscope
