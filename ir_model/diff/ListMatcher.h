#pragma once

#include "ir_model/diff/Fingerprints.h"
#include "ir_model/diff/Sequences.h"

namespace irscope {

struct OpPair {
  OpId before = OpId::None;
  OpId after = OpId::None;
};

/// Finds which ops of one list are which ops of another. Lists ascend, and hold ops that are not matched yet.
class ListMatcher {
public:
  using Ops = std::span<const OpId>;
  using Found = llvm::function_ref<void(OpPair)>;

  ListMatcher(DiffSide& before, DiffSide& after) : m_before(before), m_after(after) {}

  /// Finds the ops that can be recognised wherever they stand in the lists.
  void matchDistinctive(Ops before, Ops after, Found found);
  /// Pairs ops of the same name, keeping their order, between the `anchors`: pairs that are matched already, ascending
  /// in `before`.
  void matchBetween(std::span<const OpPair> anchors, Ops before, Ops after, Found found);

  /// Drops the ops whose name the other list does not have, as they can match nothing in it.
  void keepSharedNames(std::vector<OpId>& before, std::vector<OpId>& after) const;
  /// The pairs that keep their order, preferring those that hold more ops.
  std::vector<IndexPair> orderedPairs(std::span<const OpPair> pairs) const;
  /// How many operands are the same values on both sides, by the matches made so far.
  std::uint32_t sharedOperands(OpPair pair) const;

private:
  enum class Key : std::uint8_t;

  std::vector<Hash> keysOf(DiffSide& side, Ops ops, Key key) const;
  void matchGap(Ops before, Ops after, std::size_t round, Found found);
  void matchSmallGap(Ops before, Ops after, Found found);
  void offer(OpPair pair, Found found);
  bool mayPair(OpPair pair);
  std::uint32_t likeness(OpPair pair);

  DiffSide& m_before;
  DiffSide& m_after;
};

/// An op such as a constant. Passes move these freely, so where one stands says little about it or its neighbours.
inline bool floats(const Op& op) { return op.uses.empty() && op.regions.empty() && !op.results.empty(); }

} // namespace irscope
