#include "ir_model/lineage/Inference.h"

#include "ir_model/diff/ListMatcher.h"
#include "ir_model/lineage/Places.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace irscope {
namespace {

/// How many ops of one location, or at one place, are weighed against each other.
constexpr std::size_t maxCandidates = 64;
/// How many uses in or of one op are looked at.
constexpr std::size_t maxUses = 256;

/// The ops of both sides that lie between two links.
struct Gap {
  IdRange<OpId> before;
  IdRange<OpId> after;
};

/// What is looked up for each op of one snapshot.
struct Facts {
  explicit Facts(const Snapshot& source) : ir(source), text(source, {}), places(source, text) {
    for (const NameId name : source.names()) stems.push_back(stemOf(source.name(name)));
  }

  Hash stem(OpId op) const { return stems[indexOf(ir.op(op).name)]; }
  /// The op that gives an operand; None for an argument of a block.
  OpId definer(UseId use) const {
    const ValueId value = ir.use(use).value;
    return value != ValueId::None && ir.isResult(value) ? ir.value(value).op : OpId::None;
  }
  /// The values that an op and those nested in it use.
  llvm::SmallVector<ValueId, 16> operandsWithin(OpId op) const {
    llvm::SmallVector<ValueId, 16> values;
    for (const OpId user : IdRange<OpId>{op, ir.op(op).subtreeEnd}) {
      for (const UseId use : ir.op(user).uses)
        if (ir.use(use).value != ValueId::None) values.push_back(ir.use(use).value);
      if (values.size() > maxUses) break;
    }
    return values;
  }

  const Snapshot& ir;
  CanonicalText text;
  Places places;
  std::vector<Hash> stems;
};

/// Gives each added op an origin, from the surest evidence to the weakest.
class Inference {
public:
  explicit Inference(const Diff& diff)
      : m_diff(diff), m_before(*diff.snapshot(Side::Before)), m_after(*diff.snapshot(Side::After)),
        m_origins(m_after.ir.ops().size(), OpId::None), m_claimed(m_before.ir.ops().size()) {}

  std::vector<Link> run() {
    linkCounterparts();
    if (m_diff.counts().added + m_diff.counts().removed == 0) return std::move(m_links);
    for (const OpId op : m_before.ir.ops())
      if (const Hash place = m_before.places.first(op)) m_byPlace[asKey(place)].push_back(op);

    linkThroughUsers();
    for (const Gap& gap : gaps()) linkByName(gap);
    for (const OpId op : m_after.ir.ops()) linkByRareLocation(op);
    linkContainers();
    linkBlockArguments();
    const std::vector<Gap> remaining = gaps();
    for (const Gap& gap : llvm::reverse(remaining)) linkInPlace(gap);
    for (const OpId op : m_after.ir.ops()) linkToSurroundings(op);
    linkHelpers();
    linkAbsorbed();
    return std::move(m_links);
  }

private:
  bool isRemoved(OpId op) const { return op != OpId::None && m_diff.kind(Side::Before, op) == ChangeKind::Removed; }
  bool isAdded(OpId op) const { return op != OpId::None && m_diff.kind(Side::After, op) == ChangeKind::Added; }
  bool isUnclaimed(OpId op) const { return isRemoved(op) && !m_claimed.test(indexOf(op)); }
  OpId originOf(OpId op) const { return op == OpId::None ? op : m_origins[indexOf(op)]; }
  bool needsOrigin(OpId op) const { return isAdded(op) && originOf(op) == OpId::None; }

  void link(OpId before, OpId after, LinkBasis basis, ChangeKind kind = ChangeKind::Added) {
    m_links.push_back({before, after, basis, kind});
    m_claimed.set(indexOf(before));
    if (originOf(after) == OpId::None) m_origins[indexOf(after)] = before;
  }

  /// False if the op's location names other ops before, and not this one.
  bool locationAllows(OpId before, OpId after) {
    const Hash place = m_after.places.first(after);
    return !place || llvm::is_contained(m_after.places.of(after), m_before.places.first(before)) ||
           !m_byPlace.contains(asKey(place));
  }

  /// Links an op that has no origin yet, unless its location speaks against it.
  bool tryLink(OpId before, OpId after) {
    if (before == OpId::None || !needsOrigin(after) || !locationAllows(before, after)) return false;
    link(before, after, LinkBasis::Diff);
    return true;
  }

  void linkCounterparts() {
    for (const OpId op : m_before.ir.ops())
      if (const OpId other = m_diff.counterpart(Side::Before, op); other != OpId::None)
        link(op, other, LinkBasis::Diff, m_diff.kind(Side::Before, op));
  }

  /// Calls `visit(UseId before, UseId after)` for each operand of each op that changed.
  template <typename Visit>
  void forEachOperand(Visit visit) {
    for (const OpId user : m_before.ir.ops()) {
      if (m_diff.kind(Side::Before, user) != ChangeKind::Changed) continue;
      const IdRange<UseId> left = m_before.ir.op(user).uses;
      const IdRange<UseId> right = m_after.ir.op(m_diff.counterpart(Side::Before, user)).uses;
      if (left.size() != right.size()) continue;
      for (const auto [was, is] : llvm::zip(left, right)) visit(was, is);
    }
  }

  /// The op that took over the users of a removed one replaced it or, if it reads the same, swallowed it.
  void linkThroughUsers() {
    forEachOperand([&](UseId left, UseId right) {
      const OpId was = m_before.definer(left);
      const OpId is = m_after.definer(right);
      if (!isRemoved(was) || is == OpId::None || tryLink(was, is)) return;
      if (isUnclaimed(was) && m_before.text.shape(was) == m_after.text.shape(is)) link(was, is, LinkBasis::Diff);
    });
  }

  /// Constants and the like are left out of the bounds, since passes move them freely.
  std::vector<Gap> gaps() const {
    std::vector<IndexPair> bounds;
    for (const Link& link : m_links) {
      const Op& op = m_before.ir.op(link.before);
      const bool isDissolved = !op.regions.empty() && m_before.stem(link.before) != m_after.stem(link.after);
      if (!isDissolved &&
          (!floats(op) || link.kind == ChangeKind::Same || m_before.stem(link.before) == m_after.stem(link.after)))
        bounds.push_back({indexOf(link.before), indexOf(link.after)});
    }
    std::ranges::stable_sort(bounds, {}, &IndexPair::before);
    bounds.erase(std::ranges::unique(bounds, {}, &IndexPair::before).begin(), bounds.end());
    std::vector<Gap> found;
    forEachGap(heaviestChain(bounds), sizesOf(m_before.ir.ops(), m_after.ir.ops()),
               [&](IndexPair begin, IndexPair end) {
                 if (begin.after < end.after)
                   found.push_back({{idAt<OpId>(begin.before), idAt<OpId>(end.before)},
                                    {idAt<OpId>(begin.after), idAt<OpId>(end.after)}});
               });
    return found;
  }

  /// Conversions keep the order of ops, their locations, and mostly the last word of their names.
  void linkByName(const Gap& gap) {
    std::vector<OpId> removed, added;
    std::vector<Hash> left, right;
    for (const OpId op : gap.before) {
      if (!isUnclaimed(op) || endsContainer(op)) continue;
      removed.push_back(op);
      left.push_back(mix(m_before.stem(op), m_before.places.first(op)));
    }
    for (const OpId op : gap.after) {
      if (!needsOrigin(op) || removed.empty()) continue;
      added.push_back(op);
      right.push_back(mix(m_after.stem(op), m_after.places.first(op)));
    }
    for (const IndexPair pair : commonSubsequence(left, right))
      link(removed[pair.before], added[pair.after],
           m_after.places.first(added[pair.after]) ? LinkBasis::Location : LinkBasis::Diff);
  }

  std::span<const OpId> opsAt(Hash place) const {
    const auto found = place ? m_byPlace.find(asKey(place)) : m_byPlace.end();
    return found == m_byPlace.end() ? std::span<const OpId>() : found->second;
  }

  void linkByRareLocation(OpId op) {
    if (!needsOrigin(op)) return;
    if (const std::span<const OpId> ops = opsAt(m_after.places.first(op)); ops.size() == 1)
      link(ops.front(), op, LinkBasis::Location);
  }

  /// The added ops around an op that left a removed one were made from that one.
  void linkContainers() {
    for (const OpId op : m_before.ir.ops()) {
      const OpId other = m_diff.counterpart(Side::Before, op);
      const OpId container = m_before.ir.op(op).parent;
      if (other == OpId::None || !isRemoved(container)) continue;
      OpId around = m_after.ir.op(other).parent;
      if (!needsOrigin(around) || !worksOnOperandsOf(container, around)) continue;
      while (tryLink(container, around)) around = m_after.ir.op(around).parent;
    }
  }

  /// Guards against an op that only looks like one from the container's body. True where there is nothing to go by.
  bool worksOnOperandsOf(OpId container, OpId op) {
    if (m_after.places.first(op)) return true;
    while (needsOrigin(m_after.ir.op(op).parent)) op = m_after.ir.op(op).parent;
    const auto operands = m_after.operandsWithin(op);
    bool isKnown = false;
    for (const UseId use : m_before.ir.op(container).uses) {
      const ValueId value = m_before.ir.use(use).value;
      if (value == ValueId::None) continue;
      if (standsForAny(value, operands)) return true;
      isKnown |= m_diff.counterpart(value) != ValueId::None || m_before.ir.isResult(value);
    }
    return !isKnown;
  }

  /// Whether a value before is one of some values after, or the op that gave it was made into one that gives them.
  bool standsForAny(ValueId value, std::span<const ValueId> values) const {
    return llvm::any_of(values, [&](ValueId other) {
      return other == m_diff.counterpart(value) ||
             (m_before.ir.isResult(value) && m_after.ir.isResult(other) && isAdded(m_after.ir.value(other).op) &&
              originOf(m_after.ir.value(other).op) == m_before.ir.value(value).op);
    });
  }

  /// Where a loop became blocks, what feeds and tests its variable was made from it.
  void linkBlockArguments() {
    llvm::DenseMap<std::uint32_t, OpId> loops; // By block.
    const auto blockOf = [](const Facts& facts, UseId use) {
      const ValueId value = facts.ir.use(use).value;
      return value == ValueId::None ? BlockId::None : facts.ir.value(value).block;
    };
    forEachOperand([&](UseId left, UseId right) {
      const BlockId block = blockOf(m_after, right);
      if (blockOf(m_before, left) == BlockId::None || block == BlockId::None) return;
      const OpId owner = m_before.ir.value(m_before.ir.use(left).value).op;
      if (isRemoved(owner) && m_after.ir.region(m_after.ir.block(block).region).entry != block)
        loops.try_emplace(indexOf(block), owner);
    });
    if (loops.empty()) return;
    const auto loopOf = [&](BlockId block) {
      return block == BlockId::None ? OpId::None : loops.lookup_or(indexOf(block), OpId::None);
    };
    for (const OpId op : m_after.ir.ops()) {
      if (!needsOrigin(op)) continue;
      tryLink(loopOf(m_after.ir.op(op).block), op);
      for (const Successor& successor : m_after.ir.successors(op)) tryLink(loopOf(successor.block), op);
      for (const UseId use : m_after.ir.op(op).uses) tryLink(loopOf(blockOf(m_after, use)), op);
    }
  }

  /// The candidate with the highest score, if that is above 0. Of equals, the last.
  template <typename Score>
  OpId best(std::span<const OpId> candidates, OpId op, Score score) {
    OpId found = OpId::None;
    std::size_t highest = 1;
    for (const OpId candidate : candidates)
      if (const std::size_t value = locationAllows(candidate, op) ? score(candidate) : 0; value >= highest)
        found = candidate, highest = value;
    return found;
  }

  /// The origins of the ops that use an op's results.
  llvm::SmallVector<OpId, 8> originsOfUsers(OpId op) const {
    llvm::SmallVector<OpId, 8> origins;
    for (const ValueId result : m_after.ir.op(op).results)
      for (const UseId use : m_after.ir.usesOf(result))
        if (const OpId origin = originOf(m_after.ir.use(use).user);
            origin != OpId::None && origins.size() < maxCandidates)
          origins.push_back(origin);
    return origins;
  }

  /// An op either stands for a removed op, whose users it serves, or prepares an operand for an op close by.
  OpId originByUsers(OpId op, const Gap& gap, std::span<const OpId> candidates) {
    const llvm::SmallVector<OpId, 8> users = originsOfUsers(op);
    const auto isClose = [&](OpId origin) { return gap.before.contains(origin) || origin == gap.before.last; };
    if (!users.empty() && llvm::all_equal(users) && isClose(users.front()) && isRemoved(users.front()))
      return users.front();
    return best(candidates, op, [&](OpId candidate) {
      return llvm::count_if(users, [&](OpId user) {
        return llvm::any_of(m_before.ir.op(user).uses, [&](UseId use) { return m_before.definer(use) == candidate; });
      });
    });
  }

  /// A loop nest works on the operands of the op that it was made from.
  OpId originByOperands(OpId op, std::span<const OpId> candidates) {
    const auto operands = m_after.operandsWithin(op);
    return best(candidates, op, [&](OpId candidate) {
      const auto own = m_before.operandsWithin(candidate);
      const auto shared = llvm::count_if(own, [&](ValueId value) { return standsForAny(value, operands); });
      // The share of its operands counts before their number.
      return shared == 0 ? 0 : shared * maxUses / own.size() * maxUses + shared;
    });
  }

  /// Shares out the added ops of a gap among the ops that were removed there, last to first.
  void linkInPlace(const Gap& gap) {
    std::vector<OpId> removed;
    for (const OpId op : gap.before)
      if (isUnclaimed(op) && (removed.empty() || !m_before.ir.encloses(removed.back(), op)) && !endsContainer(op))
        removed.push_back(op);
    std::span<const OpId> open = removed;
    for (std::uint32_t index = gap.after.size(); index-- > 0;) {
      const OpId op = gap.after[index];
      if (!needsOrigin(op) || (!m_after.ir.op(op).regions.empty() && m_after.ir.op(op).subtreeEnd > gap.after.last))
        continue;
      const OpId parent = m_after.ir.op(op).parent;
      if (gap.after.contains(parent) && needsOrigin(parent) && m_after.ir.op(parent).subtreeEnd <= gap.after.last)
        continue;
      if (dissolvedInto(parent) != OpId::None) continue;
      const std::span<const OpId> candidates = open.last(std::min(open.size(), maxCandidates));
      OpId origin = originByUsers(op, gap, candidates);
      if (origin == OpId::None) origin = originByOperands(op, candidates);
      if (origin == OpId::None && candidates.size() == 1) origin = candidates.front();
      if (tryLink(origin, op)) open = {open.begin(), std::ranges::upper_bound(open, origin)};
    }
  }

  /// The terminator of a removed op goes with that op.
  bool endsContainer(OpId id) const {
    const Op& op = m_before.ir.op(id);
    return isRemoved(op.parent) && op.regions.empty() && op.results.empty() &&
           m_before.ir.op(op.parent).subtreeEnd == op.subtreeEnd && m_before.ir.name(id).ends_with("yield");
  }

  /// The origin of an added op with regions, unless that is only its namesake in another dialect.
  OpId dissolvedInto(OpId container) const {
    const OpId origin = isAdded(container) ? originOf(container) : OpId::None;
    return origin != OpId::None && m_before.stem(origin) != m_after.stem(container) ? origin : OpId::None;
  }

  void linkToSurroundings(OpId op) {
    if (!needsOrigin(op) || tryLink(dissolvedInto(m_after.ir.op(op).parent), op)) return;
    const std::span<const OpId> ops = opsAt(m_after.places.first(op));
    if (ops.size() > maxCandidates) return;
    // A copy, as from unrolling or inlining, has the location and the name of its original.
    const auto isNamesake = [&](OpId other) { return m_before.stem(other) == m_after.stem(op); };
    const auto isGone = [&](OpId other) {
      return isRemoved(other) && !endsContainer(other) && !floats(m_before.ir.op(other));
    };
    if (llvm::count_if(ops, isNamesake) == 1) return link(*llvm::find_if(ops, isNamesake), op, LinkBasis::Location);
    if (llvm::count_if(ops, isGone) == 1) link(*llvm::find_if(ops, isGone), op, LinkBasis::Location);
  }

  /// What is left and serves one op only was made for that op.
  void linkHelpers() {
    for (std::uint32_t index = m_origins.size(); index-- > 0;) {
      const OpId op = idAt<OpId>(index);
      if (!needsOrigin(op)) continue;
      const llvm::SmallVector<OpId, 8> users = originsOfUsers(op);
      if (!users.empty() && llvm::all_equal(users)) tryLink(users.front(), op);
    }
  }

  /// A removed op that led to nothing went into the op that now holds its body, or whose location names it.
  void linkAbsorbed() {
    for (const OpId op : m_before.ir.ops()) {
      const OpId other = m_diff.counterpart(Side::Before, op);
      const OpId container = m_before.ir.op(op).parent;
      const OpId host = other == OpId::None ? other : m_after.ir.op(other).parent;
      if (isUnclaimed(container) && host != OpId::None && m_before.stem(container) == m_after.stem(host) &&
          m_before.ir.op(container).parent != originOf(host))
        link(container, host, LinkBasis::Diff);
    }
    for (const OpId op : m_after.ir.ops()) {
      const std::span<const Hash> places = m_after.places.of(op);
      if (places.size() < 2) continue;
      const std::span<const Hash> known =
          originOf(op) == OpId::None ? std::span<const Hash>() : m_before.places.of(originOf(op));
      for (const Hash place : places) {
        const std::span<const OpId> ops = opsAt(place);
        if (ops.size() == 1 && isRemoved(ops.front()) && !llvm::is_contained(known, place))
          link(ops.front(), op, LinkBasis::Location);
      }
    }
  }

  const Diff& m_diff;
  Facts m_before, m_after;
  std::vector<OpId> m_origins; ///< The first link of each op after.
  llvm::BitVector m_claimed;   ///< The ops before that have a link.
  llvm::DenseMap<Hash, llvm::SmallVector<OpId, 2>> m_byPlace;
  std::vector<Link> m_links;
};

} // namespace

std::uint64_t stemOf(std::string_view opName) {
  // Dialects put the letter for the type at either end, and some leave out the one for integers.
  std::uint64_t letters = 0;
  for (const char letter : opName.substr(opName.rfind('.') + 1))
    if (letter != 'i') letters += mix(letter, 0);
  return letters;
}

std::vector<Link> inferLinks(const Diff& diff) { return Inference(diff).run(); }

} // namespace irscope
