#pragma once

#include "ir_model/diff/Fingerprints.h"

namespace irscope {

/// Fills the counterparts of both sides, unless stopped. Only ops of the same name are matched. Any matching gives a
/// true diff, since each pair is compared afterwards; a better one gives a smaller diff.
void matchOps(DiffSide& before, DiffSide& after, const std::stop_token& stop);

} // namespace irscope
