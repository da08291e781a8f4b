#include "ir_model/diff/ListMatcher.h"

#include "ir_model/snapshot/Symbols.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace irscope {

enum class ListMatcher::Key : std::uint8_t {
  Context,
  Inputs,
  Users,
  Symbol,
  Neighbours,
  LocatedTree,
  LocatedName,
  Tree,
  Shape,
  Name
};

namespace {

/// Up to this many pairs of ops in a gap, each pair is weighed.
constexpr std::size_t maxPairsWeighed = 1024;

std::vector<OpId> unmatched(const DiffSide& side, std::span<const OpId> ops) {
  std::vector<OpId> left;
  std::ranges::copy_if(ops, std::back_inserter(left), [&](OpId op) { return !side.isMatched(op); });
  return left;
}

void keepNamesOf(const DiffSide& side, std::vector<OpId>& ops, const DiffSide& otherSide,
                 std::span<const OpId> others) {
  llvm::SmallDenseSet<Hash, 32> names;
  for (const OpId op : others) names.insert(asKey(otherSide.text.name(op)));
  std::erase_if(ops, [&](OpId op) { return !names.contains(asKey(side.text.name(op))); });
}

/// The ops from `begin` up to but not including `end`, which are indices of ops.
std::span<const OpId> within(std::span<const OpId> ops, std::uint32_t begin, std::uint32_t end) {
  return {std::ranges::lower_bound(ops, idAt<OpId>(begin)), std::ranges::lower_bound(ops, idAt<OpId>(end))};
}

Hash contextOf(const Fingerprint& print) { return mix(print.inputs, print.users); }

Hash symbolKey(const DiffSide& side, OpId id) {
  if (!side.op(id).results.empty() || !side.op(id).uses.empty()) return noKey;
  const std::string_view symbol = symbolOf(*side.snapshot, id);
  return symbol.empty() ? noKey : mix(side.text.name(id), hashOf(symbol));
}

Hash located(DiffSide& side, OpId op, Hash key) {
  const Hash location = side.text.location(op);
  return location ? mix(key, location) : noKey;
}

} // namespace

std::vector<Hash> ListMatcher::keysOf(DiffSide& side, Ops ops, Key key) const {
  const auto keyOf = [&](OpId op) {
    const Fingerprint& print = side.print(op);
    switch (key) {
    case Key::Context: return contextOf(print);
    case Key::Inputs: return print.inputs;
    case Key::Users: return print.users ? mix(print.tree, print.users) : noKey;
    case Key::Symbol: return symbolKey(side, op);
    case Key::Neighbours: return mix(print.tree, print.neighbours);
    case Key::LocatedTree: return located(side, op, print.tree);
    case Key::LocatedName: return located(side, op, side.text.name(op));
    case Key::Tree: return print.tree;
    case Key::Shape: return print.shape;
    case Key::Name: break;
    }
    return side.text.name(op);
  };
  std::vector<Hash> keys(ops.size());
  std::ranges::transform(ops, keys.begin(), keyOf);
  return keys;
}

void ListMatcher::keepSharedNames(std::vector<OpId>& before, std::vector<OpId>& after) const {
  keepNamesOf(m_before, before, m_after, after);
  keepNamesOf(m_after, after, m_before, before);
}

void ListMatcher::matchDistinctive(Ops allBefore, Ops allAfter, Found found) {
  const auto takeIfSame = [&](OpPair pair) {
    const bool same = contextOf(m_before.print(pair.before)) == contextOf(m_after.print(pair.after));
    if (same) found(pair);
    return same;
  };
  for (; !allBefore.empty() && !allAfter.empty() && takeIfSame({allBefore.front(), allAfter.front()});)
    allBefore = allBefore.subspan(1), allAfter = allAfter.subspan(1);
  for (; !allBefore.empty() && !allAfter.empty() && takeIfSame({allBefore.back(), allAfter.back()});)
    allBefore = allBefore.first(allBefore.size() - 1), allAfter = allAfter.first(allAfter.size() - 1);
  if (allBefore.empty() || allAfter.empty()) return;

  std::vector<OpId> before(allBefore.begin(), allBefore.end());
  std::vector<OpId> after(allAfter.begin(), allAfter.end());
  keepSharedNames(before, after);
  const auto uniqueBy = [&](Key key) {
    return uniquePairs(keysOf(m_before, before, key), keysOf(m_after, after, key));
  };
  for (const Key key : {Key::Context, Key::Symbol}) {
    if (before.empty() || after.empty()) return;
    for (const IndexPair pair : uniqueBy(key)) found({before[pair.before], after[pair.after]});
    before = unmatched(m_before, before);
    after = unmatched(m_after, after);
  }

  // In a chain of like ops, counting from the inputs and counting from the users may disagree. Position then decides.
  std::vector<IndexPair> claims = uniqueBy(Key::Inputs);
  llvm::append_range(claims, uniqueBy(Key::Users));
  constexpr std::uint32_t unclaimed = 0xffffffff, disputed = unclaimed - 1;
  std::vector<std::uint32_t> ofBefore(before.size(), unclaimed), ofAfter(after.size(), unclaimed);
  const auto claim = [](std::uint32_t& slot, std::uint32_t by) {
    slot = slot == unclaimed || slot == by ? by : disputed;
  };
  for (const IndexPair pair : claims) {
    claim(ofBefore[pair.before], pair.after);
    claim(ofAfter[pair.after], pair.before);
  }
  for (std::uint32_t index = 0; index < before.size(); ++index)
    if (ofBefore[index] < disputed && ofAfter[ofBefore[index]] == index) found({before[index], after[ofBefore[index]]});
}

std::vector<IndexPair> ListMatcher::orderedPairs(std::span<const OpPair> pairs) const {
  std::vector<IndexPair> indices;
  std::vector<std::uint64_t> weights;
  for (const OpPair pair : pairs) {
    indices.push_back({indexOf(pair.before), indexOf(pair.after)});
    weights.push_back(m_before.size(pair.before));
  }
  return heaviestChain(indices, weights);
}

void ListMatcher::matchBetween(std::span<const OpPair> anchors, Ops before, Ops after, Found found) {
  std::vector<OpPair> fixed;
  std::ranges::copy_if(anchors, std::back_inserter(fixed),
                       [&](OpPair pair) { return !floats(m_before.op(pair.before)); });
  forEachGap(orderedPairs(fixed), sizesOf(m_before.prints, m_after.prints), [&](IndexPair begin, IndexPair end) {
    matchGap(within(before, begin.before, end.before), within(after, begin.after, end.after), 0, found);
  });
}

/// Each round splits a large gap at the ops that a weaker key recognises, so an op is looked at once per key.
void ListMatcher::matchGap(Ops allBefore, Ops allAfter, std::size_t round, Found found) {
  if (allBefore.empty() || allAfter.empty()) return;
  std::vector<OpId> before(allBefore.begin(), allBefore.end());
  std::vector<OpId> after(allAfter.begin(), allAfter.end());
  keepSharedNames(before, after);
  if (before.size() * after.size() <= maxPairsWeighed) return matchSmallGap(before, after, found);

  if (keysOf(m_before, before, Key::Name) == keysOf(m_after, after, Key::Name)) {
    for (const auto [left, right] : llvm::zip(before, after)) offer({left, right}, found);
    return;
  }

  struct Round {
    Key key;
    bool searches; ///< Also pairs keys that one side has more often than the other.
  };
  static constexpr std::array<Round, 8> rounds{{{Key::Context, false},
                                                {Key::Neighbours, false},
                                                {Key::LocatedTree, false},
                                                {Key::LocatedName, false},
                                                {Key::Neighbours, true},
                                                {Key::Tree, true},
                                                {Key::Shape, true},
                                                {Key::Name, true}}};
  if (round == rounds.size()) return;
  const std::vector<Hash> left = keysOf(m_before, before, rounds[round].key);
  const std::vector<Hash> right = keysOf(m_after, after, rounds[round].key);
  std::vector<IndexPair> chain =
      rounds[round].searches ? commonSubsequence(left, right) : heaviestChain(evenPairs(left, right));
  for (const IndexPair pair : chain) offer({before[pair.before], after[pair.after]}, found);
  std::erase_if(chain, [&](IndexPair pair) { return floats(m_before.op(before[pair.before])); });
  forEachGap(chain, sizesOf(before, after), [&](IndexPair begin, IndexPair end) {
    matchGap(unmatched(m_before, Ops(before).subspan(begin.before, end.before - begin.before)),
             unmatched(m_after, Ops(after).subspan(begin.after, end.after - begin.after)), round + 1, found);
  });
}

void ListMatcher::matchSmallGap(Ops before, Ops after, Found found) {
  // The greatest total likeness of the ops from each pair of positions on.
  const std::size_t columns = after.size() + 1;
  llvm::SmallVector<std::uint32_t, 128> best((before.size() + 1) * columns);
  const auto at = [&](std::size_t row, std::size_t column) -> std::uint32_t& { return best[row * columns + column]; };
  for (std::size_t row = before.size(); row-- > 0;)
    for (std::size_t column = after.size(); column-- > 0;)
      at(row, column) = std::max(
          {at(row + 1, column), at(row, column + 1), at(row + 1, column + 1) + likeness({before[row], after[column]})});

  // Of like ops the first is taken, as it is the one that survives when a pass merges duplicates.
  llvm::SmallVector<OpPair> pairs;
  for (std::size_t row = 0, column = 0; row < before.size() && column < after.size();) {
    const std::uint32_t gain = likeness({before[row], after[column]});
    if (gain > 0 && at(row, column) == at(row + 1, column + 1) + gain) {
      pairs.push_back({before[row++], after[column++]});
    } else {
      ++(at(row, column) == at(row + 1, column) ? row : column);
    }
  }
  for (const OpPair pair : pairs) found(pair);
}

void ListMatcher::offer(OpPair pair, Found found) {
  if (mayPair(pair)) found(pair);
}

/// One constant did not become another just because it stands in its place; their users must say so.
bool ListMatcher::mayPair(OpPair pair) {
  if (m_before.text.name(pair.before) != m_after.text.name(pair.after)) return false;
  const Fingerprint& before = m_before.print(pair.before);
  const Fingerprint& after = m_after.print(pair.after);
  if (before.shape == after.shape || !floats(m_before.op(pair.before)) || before.users == after.users) return true;
  const Hash location = m_before.text.location(pair.before);
  return location && location == m_after.text.location(pair.after);
}

std::uint32_t ListMatcher::likeness(OpPair pair) {
  if (!mayPair(pair)) return 0;
  const Fingerprint& before = m_before.print(pair.before);
  const Fingerprint& after = m_after.print(pair.after);
  const Op& left = m_before.op(pair.before);
  const Op& right = m_after.op(pair.after);
  const Hash location = m_before.text.location(pair.before);
  const auto points = [](bool agrees, std::uint32_t weight) { return agrees ? weight : 0; };
  return 2 + points(left.uses.size() == right.uses.size(), 1) +
         points(m_before.size(pair.before) == m_after.size(pair.after), 1) + points(before.shape == after.shape, 6) +
         points(before.tree == after.tree, 2) + points(before.inputs == after.inputs, 3) +
         points(before.users == after.users, before.users ? 4 : 1) + points(before.neighbours == after.neighbours, 4) +
         points(location && location == m_after.text.location(pair.after), 4) + 3 * std::min(sharedOperands(pair), 4U);
}

std::uint32_t ListMatcher::sharedOperands(OpPair pair) const {
  const Snapshot& before = *m_before.snapshot;
  const Snapshot& after = *m_after.snapshot;
  std::uint32_t shared = 0;
  for (const auto [leftUse, rightUse] : llvm::zip(before.op(pair.before).uses, after.op(pair.after).uses)) {
    const ValueId left = before.use(leftUse).value;
    const ValueId right = after.use(rightUse).value;
    if (left == ValueId::None || right == ValueId::None) continue;
    if (m_before.counterpart(before.value(left).op) == after.value(right).op &&
        before.value(left).number == after.value(right).number && before.isResult(left) == after.isResult(right))
      ++shared;
  }
  return shared;
}

} // namespace irscope
