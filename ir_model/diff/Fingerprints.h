#pragma once

#include "ir_model/diff/CanonicalText.h"

#include <llvm/ADT/BitVector.h>

#include <stop_token>

namespace irscope {

/// What an op is recognised by on the other side of a diff. An edit spoils `inputs` only downstream of it, `users` only
/// upstream, and `neighbours` only next to it.
struct Fingerprint {
  Hash shape = 0;      ///< Its own text.
  Hash tree = 0;       ///< Its text and that of all nested in it.
  Hash inputs = 0;     ///< The tree, and all that it is computed from.
  Hash users = 0;      ///< All that is computed from it; 0 if it is not used.
  Hash neighbours = 0; ///< The shapes of the ops that it uses and that use it.
};

/// One snapshot of a diff, with what is known of its ops.
struct DiffSide {
  DiffSide(SnapshotPtr snapshot, llvm::StringMap<Hash> changedResources);

  /// Fills `prints`, unless stopped.
  void takeFingerprints(const std::stop_token& stop);

  const Op& op(OpId id) const { return snapshot->op(id); }
  const Fingerprint& print(OpId id) const { return prints[indexOf(id)]; }
  OpId counterpart(OpId id) const { return counterparts[indexOf(id)]; }
  bool isMatched(OpId id) const { return counterpart(id) != OpId::None; }
  /// The number of ops in the op's subtree, itself included.
  std::uint32_t size(OpId id) const { return indexOf(op(id).subtreeEnd) - indexOf(id); }

  const SnapshotPtr snapshot;
  CanonicalText text;
  std::vector<Fingerprint> prints; ///< Dropped once the diff is built.
  std::vector<OpId> counterparts;
  /// The ops inside one whose counterpart has the same bytes. They are matched from the start, and have no fingerprint.
  llvm::BitVector verbatim;
  /// A plain `module` around everything, where the other side leaves it implicit; else None. Its children are then the
  /// top level.
  OpId root = OpId::None;
};

/// Calls `visit(BlockId)` for the blocks of each region of an op, in order.
template <typename Visit>
void forEachBlock(const Snapshot& snapshot, OpId op, Visit visit) {
  for (const RegionId region : snapshot.op(op).regions)
    for (BlockId block = snapshot.region(region).entry; block != BlockId::None; block = snapshot.block(block).next)
      visit(block);
}

} // namespace irscope
