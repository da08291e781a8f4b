#pragma once

#include "ir_model/diff/Fingerprints.h"

namespace irscope {

/// Matches the functions and modules that both sides print byte for byte alike, with all that is in them, and marks
/// what is in them as `verbatim`. After a pass on one function that is nearly everything. It matches none unless
/// aliases and resources mean the same on both sides.
void matchVerbatimOps(DiffSide& before, DiffSide& after);

} // namespace irscope
