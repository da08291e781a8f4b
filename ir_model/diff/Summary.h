#pragma once

#include "ir_model/diff/Diff.h"

// Puts a diff into words.
namespace irscope {

/// "2 added, 1 changed"; empty if all counts are 0.
std::string describe(const DiffCounts& counts);

/// "12 linalg.generic removed, 36 scf.for added": the `maxParts` largest parts, and how many ops are left out. It
/// mentions differences outside ops too, and says so if there are none at all.
std::string summaryOf(const Diff& diff, std::size_t maxParts = 6);

} // namespace irscope
