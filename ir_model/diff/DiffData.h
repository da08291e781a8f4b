#pragma once

#include "ir_model/diff/Diff.h"
#include "ir_model/diff/Fingerprints.h"

#include <llvm/ADT/BitVector.h>

#include <mutex>

namespace irscope {

/// What a Diff holds. Only the files of this folder see it.
struct Diff::Data {
  Data(SnapshotPtr beforeSnapshot, SnapshotPtr afterSnapshot, DiffOptions options);

  DiffSide& side(Side which) { return which == Side::Before ? before : after; }

  DiffSide before, after;
  const Locations locations;

  // These are indexed by the ids of the snapshot before.
  std::vector<BlockId> blockCounterparts;
  std::vector<ValueId> valueCounterparts;
  llvm::BitVector changed;
  llvm::BitVector moved;

  DiffCounts counts;
  std::vector<TextChange> textChanges;
  std::mutex textMutex; ///< Guards the canonical text of both sides once the diff is built.
};

/// Given the counterparts of ops, finds those of blocks and values, and which ops changed or moved.
void compareMatchedOps(Diff::Data& data);

} // namespace irscope
