#pragma once

#include "ir_model/diff/Diff.h"

namespace irscope {

/// What a link rests on, strongest first.
enum class LinkBasis : std::uint8_t { Observed, Diff, Location };

} // namespace irscope
