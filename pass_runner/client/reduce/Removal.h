#pragma once

#include "ir_model/snapshot/Snapshot.h"

// Smaller versions of IR, made by editing its text. They need no dialect, and need not be valid: a trial decides.
namespace irscope {

/// The text without these ops, which are in order and of which none encloses another. In a plain `func.func`, values
/// that lose their op become arguments and values that lose their last use are returned, so the function can still be
/// executed. Elsewhere a cast from nothing stands in for them, and in LLVM IR `poison`.
std::string withoutOps(const Snapshot& snapshot, std::span<const OpId> ops);

/// The text with an op replaced by the ops of its one block, less the terminator. One cast from nothing gives the op's
/// results and the block's arguments. The text stays as it is if the op has no such block.
std::string withBodyInPlace(const Snapshot& snapshot, OpId op);

/// Whether the op looks like one that its block cannot do without.
bool isTerminator(const Snapshot& snapshot, OpId op);

std::string withoutLocations(const Snapshot& snapshot);

/// The text without the aliases that nothing refers to, and without its resources if none is used.
std::string withoutUnusedDefinitions(const Snapshot& snapshot);

} // namespace irscope
