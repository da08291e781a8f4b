#include "ir_model/diff/DiffData.h"
#include "ir_model/diff/ListMatcher.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope {
namespace {

/// The two snapshots hold the same IR exactly if every op, block and value has a counterpart, and no op is found here
/// to be changed or moved. Of the reasons for which ops were matched, only equal bytes are trusted.
class Comparison {
public:
  explicit Comparison(Diff::Data& data)
      : m_data(data), m_before(*data.before.snapshot), m_after(*data.after.snapshot),
        m_takenBlocks(m_after.blocks().size()), m_takenValues(m_after.values().size()) {
    data.blockCounterparts.assign(m_before.blocks().size(), BlockId::None);
    data.valueCounterparts.assign(m_before.values().size(), ValueId::None);
    data.changed.resize(m_before.ops().size());
    data.moved.resize(m_before.ops().size());
  }

  void run() {
    forEachPair([&](OpPair pair) { matchBlocksAndValues(pair); });
    if (!m_resized.empty()) forEachPair([&](OpPair pair) { matchResizedValues(pair); });
    forEachPair([&](OpPair pair) {
      const bool isSameText =
          m_data.before.verbatim[indexOf(pair.before)] || (haveSameText(pair) && haveSameBlocks(pair));
      if (!isSameText || !haveSameReferences(pair)) m_data.changed.set(indexOf(pair.before));
      if (!haveSamePlace(pair)) m_data.moved.set(indexOf(pair.before));
    });
    markReordered(m_data.before.root);
    forEachPair([&](OpPair pair) { markReordered(pair.before); });
  }

private:
  template <typename Visit>
  void forEachPair(Visit visit) const {
    for (const OpId op : m_before.ops())
      if (m_data.before.isMatched(op)) visit(OpPair{op, m_data.before.counterpart(op)});
  }

  BlockId counterpart(BlockId block) const {
    return block == BlockId::None ? block : m_data.blockCounterparts[indexOf(block)];
  }
  ValueId counterpart(ValueId value) const { return m_data.valueCounterparts[indexOf(value)]; }

  void link(ValueId before, ValueId after) {
    m_data.valueCounterparts[indexOf(before)] = after;
    m_takenValues.set(indexOf(after));
  }

  void link(IdRange<ValueId> before, IdRange<ValueId> after) {
    if (before.size() == after.size()) {
      for (const auto [left, right] : llvm::zip(before, after)) link(left, right);
    } else {
      for (const ValueId value : before) m_resized[indexOf(value)] = after;
    }
  }

  void link(BlockId before, BlockId after) {
    if (before == BlockId::None || after == BlockId::None) return;
    if (counterpart(before) != BlockId::None || m_takenBlocks.test(indexOf(after))) return;
    m_data.blockCounterparts[indexOf(before)] = after;
    m_takenBlocks.set(indexOf(after));
    link(m_before.block(before).arguments, m_after.block(after).arguments);
  }

  /// The block of `region` to which most ops of a block went; of equals, the one that has its terminator.
  BlockId destinationOf(BlockId block, RegionId region) const {
    llvm::SmallDenseMap<std::uint32_t, std::uint32_t> votes;
    BlockId best = BlockId::None;
    std::uint32_t most = 0;
    for (const OpId op : m_before.opsIn(block)) {
      const BlockId target =
          m_data.before.isMatched(op) ? m_after.op(m_data.before.counterpart(op)).block : BlockId::None;
      if (target == BlockId::None || m_after.block(target).region != region || m_takenBlocks.test(indexOf(target)))
        continue;
      if (const std::uint32_t count = ++votes[indexOf(target)]; count >= most) best = target, most = count;
    }
    return best;
  }

  void matchBlocksAndValues(OpPair pair) {
    const Op& before = m_before.op(pair.before);
    const Op& after = m_after.op(pair.after);
    link(before.results, after.results);
    for (const auto [left, right] : llvm::zip(before.regions, after.regions)) {
      const BlockId entry = m_before.region(left).entry;
      if (entry == BlockId::None) continue;
      link(entry, m_after.region(right).entry);
      for (BlockId block = m_before.block(entry).next; block != BlockId::None; block = m_before.block(block).next)
        link(block, destinationOf(block, right));
      // A block that kept none of its ops is known by the one before it.
      for (BlockId block = entry; block != BlockId::None; block = m_before.block(block).next)
        if (counterpart(block) != BlockId::None)
          link(m_before.block(block).next, m_after.block(counterpart(block)).next);
    }
  }

  /// Where a list of results or arguments grew or shrank, positions mean nothing, and the first user decides.
  void matchResizedValues(OpPair pair) {
    for (const auto [leftUse, rightUse] : llvm::zip(m_before.op(pair.before).uses, m_after.op(pair.after).uses)) {
      const ValueId left = m_before.use(leftUse).value;
      const ValueId right = m_after.use(rightUse).value;
      if (left != ValueId::None && counterpart(left) == ValueId::None &&
          m_resized.lookup(indexOf(left)).contains(right) && !m_takenValues.test(indexOf(right)))
        link(left, right);
    }
  }

  bool haveSameText(OpPair pair) const {
    if (m_data.before.print(pair.before).shape != m_data.after.print(pair.after).shape) return false;
    return m_data.locations == Locations::Dropped || m_data.before.text.shape(pair.before, Locations::Kept) ==
                                                         m_data.after.text.shape(pair.after, Locations::Kept);
  }

  /// An argument of a function without a body, which only the function's own signature can use.
  static bool isDeclaredArgument(const Snapshot& snapshot, ValueId value) {
    return snapshot.value(value).block == BlockId::None && !snapshot.isResult(value);
  }

  /// The names of values and blocks that nothing defines are part of the text.
  bool haveSameReferences(OpPair pair) const {
    const auto sameValue = [&](UseId leftUse, UseId rightUse) {
      const ValueId left = m_before.use(leftUse).value;
      const ValueId right = m_after.use(rightUse).value;
      if (left == ValueId::None || right == ValueId::None) return left == right;
      if (isDeclaredArgument(m_before, left) && isDeclaredArgument(m_after, right))
        return m_before.value(left).number == m_after.value(right).number;
      return counterpart(left) == right;
    };
    const auto sameBlock = [&](const Successor& left, const Successor& right) {
      return left.block == BlockId::None || right.block == BlockId::None ? left.block == right.block
                                                                         : counterpart(left.block) == right.block;
    };
    return llvm::equal(m_before.op(pair.before).uses, m_after.op(pair.after).uses, sameValue) &&
           std::ranges::equal(m_data.before.text.blocksNamedBy(pair.before),
                              m_data.after.text.blocksNamedBy(pair.after), sameBlock);
  }

  bool haveSameBlocks(OpPair pair) const {
    bool same = true;
    forEachBlock(m_before, pair.before, [&](BlockId block) {
      const BlockId other = counterpart(block);
      if (other == BlockId::None) {
        same &= isImplied(m_before.block(block));
      } else {
        same &= m_data.before.text.header(block, m_data.locations) == m_data.after.text.header(other, m_data.locations);
      }
    });
    forEachBlock(m_after, pair.after,
                 [&](BlockId block) { same &= m_takenBlocks.test(indexOf(block)) || isImplied(m_after.block(block)); });
    return same;
  }

  /// A block that comes and goes with its ops.
  static bool isImplied(const Block& block) { return block.header.empty() && block.arguments.empty(); }

  bool haveSamePlace(OpPair pair) const {
    const Op& before = m_before.op(pair.before);
    const Op& after = m_after.op(pair.after);
    if (before.parent == m_data.before.root || after.parent == m_data.after.root)
      return before.parent == m_data.before.root && after.parent == m_data.after.root;
    return before.block != BlockId::None && counterpart(before.block) == after.block;
  }

  void markReordered(OpId parent) {
    m_stayed.clear();
    for (const OpId child : m_before.children(parent))
      if (m_data.before.isMatched(child) && !m_data.moved.test(indexOf(child)))
        m_stayed.push_back({child, m_data.before.counterpart(child)});
    if (std::ranges::is_sorted(m_stayed, {}, &OpPair::after)) return;
    for (const OpPair pair : m_stayed) m_data.moved.set(indexOf(pair.before));
    for (const IndexPair pair : ListMatcher(m_data.before, m_data.after).orderedPairs(m_stayed))
      m_data.moved.reset(pair.before);
  }

  Diff::Data& m_data;
  const Snapshot& m_before;
  const Snapshot& m_after;
  llvm::BitVector m_takenBlocks, m_takenValues;
  llvm::DenseMap<std::uint32_t, IdRange<ValueId>> m_resized; ///< For a value before, those after that it may be.
  std::vector<OpPair> m_stayed;
};

} // namespace

void compareMatchedOps(Diff::Data& data) { Comparison(data).run(); }

} // namespace irscope
