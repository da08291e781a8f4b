#pragma once

#include "ir_model/diff/Diff.h"
#include "ir_model/diff/Fingerprints.h"
#include "ir_model/diff/Sequences.h"

// Compares the text that lies outside all ops.
namespace irscope {

/// The hash of each resource of `snapshot` that `other` has too, with another value.
llvm::StringMap<Hash> resourcesThatDiffer(const Snapshot& snapshot, const Snapshot& other);

/// The differences in resources, and in rows that are neither ops nor aliases.
std::vector<TextChange> compareLooseText(DiffSide& before, DiffSide& after);

/// Aligns the rows of two texts, given their hashes.
std::vector<IndexPair> matchRows(std::span<const Hash> before, std::span<const Hash> after);

} // namespace irscope
