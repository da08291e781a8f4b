#include "ir_model/lineage/Inference.h"

#include "ir_model/diff/CanonicalText.h"
#include "ir_model/diff/Sequences.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace irscope {
namespace {

/// The ops that a step removed and added at one place, between two ops that stayed.
struct Gap {
  IdRange<OpId> before;
  IdRange<OpId> after;
};

/// What is looked up for each op of one snapshot.
struct Facts {
  explicit Facts(const Snapshot& source) : snapshot(source), text(source, {}) {
    for (const NameId name : source.names()) stems.push_back(stemOf(source.name(name)));
  }

  Hash stem(OpId op) const { return stems[indexOf(snapshot.op(op).name)]; }
  /// The op that gives an operand; None for an argument of a block.
  OpId definer(UseId use) const {
    const ValueId value = snapshot.use(use).value;
    return value != ValueId::None && snapshot.isResult(value) ? snapshot.value(value).op : OpId::None;
  }

  const Snapshot& snapshot;
  CanonicalText text;
  std::vector<Hash> stems;
};

/// Gives each added op an origin, from the surest evidence to the weakest.
class Inference {
public:
  explicit Inference(const Diff& diff)
      : m_diff(diff), m_before(*diff.snapshot(Side::Before)), m_after(*diff.snapshot(Side::After)),
        m_origins(m_after.snapshot.ops().size(), OpId::None), m_claimed(m_before.snapshot.ops().size()) {}

  std::vector<Link> run() {
    linkCounterparts();
    linkMerged();
    if (m_diff.counts().added > 0) {
      findGaps();
      for (const OpId op : m_before.snapshot.ops())
        if (const Hash location = m_before.text.location(op)) m_byLocation[asKey(location)].push_back(op);
      linkReplacedOperands();
      for (const Gap& gap : m_gaps) linkByName(gap);
      for (const Gap& gap : m_gaps) linkByLocation(gap);
      for (const Gap& gap : llvm::reverse(m_gaps)) linkHelpers(gap);
    }
    return std::move(m_links);
  }

private:
  bool isRemoved(OpId op) const { return op != OpId::None && m_diff.kind(Side::Before, op) == ChangeKind::Removed; }
  bool needsOrigin(OpId op) const {
    return op != OpId::None && m_origins[indexOf(op)] == OpId::None &&
           m_diff.kind(Side::After, op) == ChangeKind::Added;
  }

  void link(OpId before, OpId after, LinkBasis basis, ChangeKind kind = ChangeKind::Added) {
    m_links.push_back({before, after, basis, kind});
    m_claimed.set(indexOf(before));
    if (m_origins[indexOf(after)] == OpId::None) m_origins[indexOf(after)] = before;
  }

  void linkCounterparts() {
    for (const OpId op : m_before.snapshot.ops())
      if (const OpId other = m_diff.counterpart(Side::Before, op); other != OpId::None)
        link(op, other, LinkBasis::Diff, m_diff.kind(Side::Before, op));
  }

  /// Calls `visit(before, after)` with the ops that give each operand of each op that changed.
  template <typename Visit>
  void forEachOperand(Visit visit) {
    for (const OpId user : m_before.snapshot.ops()) {
      if (m_diff.kind(Side::Before, user) != ChangeKind::Changed) continue;
      const IdRange<UseId> left = m_before.snapshot.op(user).uses;
      const IdRange<UseId> right = m_after.snapshot.op(m_diff.counterpart(Side::Before, user)).uses;
      if (left.size() != right.size()) continue;
      for (const auto [was, is] : llvm::zip(left, right)) visit(m_before.definer(was), m_after.definer(is));
    }
  }

  /// A removed op whose users went to an op that reads the same was merged into it.
  void linkMerged() {
    forEachOperand([&](OpId was, OpId is) {
      if (isRemoved(was) && !m_claimed.test(indexOf(was)) && is != OpId::None && !needsOrigin(is) &&
          m_before.text.shape(was) == m_after.text.shape(is))
        link(was, is, LinkBasis::Diff);
    });
  }

  /// An added op that took over the users of a removed one replaced it, unless its location says otherwise.
  void linkReplacedOperands() {
    forEachOperand([&](OpId was, OpId is) {
      if (isRemoved(was) && needsOrigin(is) && !locationsDisagree(was, is)) link(was, is, LinkBasis::Diff);
    });
  }

  bool locationsDisagree(OpId before, OpId after) {
    const Hash location = m_after.text.location(after);
    return location && location != m_before.text.location(before) && m_byLocation.contains(asKey(location));
  }

  void findGaps() {
    std::vector<IndexPair> kept;
    for (const Link& link : m_links)
      if (link.kind != ChangeKind::Added && !m_before.snapshot.op(link.before).uses.empty())
        kept.push_back({indexOf(link.before), indexOf(link.after)});
    forEachGap(heaviestChain(kept), sizesOf(m_before.snapshot.ops(), m_after.snapshot.ops()),
               [&](IndexPair begin, IndexPair end) {
                 m_gaps.push_back({{idAt<OpId>(begin.before), idAt<OpId>(end.before)},
                                   {idAt<OpId>(begin.after), idAt<OpId>(end.after)}});
               });
  }

  /// Conversions keep the order of ops, their locations, and mostly the last word of their names.
  void linkByName(const Gap& gap) {
    std::vector<OpId> removed, added;
    std::vector<Hash> left, right;
    for (const OpId op : gap.before) {
      if (!isRemoved(op) || m_claimed.test(indexOf(op))) continue;
      removed.push_back(op);
      left.push_back(mix(m_before.stem(op), m_before.text.location(op)));
    }
    for (const OpId op : gap.after) {
      if (!needsOrigin(op) || removed.empty()) continue;
      added.push_back(op);
      right.push_back(mix(m_after.stem(op), m_after.text.location(op)));
    }
    for (const IndexPair pair : commonSubsequence(left, right))
      link(removed[pair.before], added[pair.after],
           m_after.text.location(added[pair.after]) ? LinkBasis::Location : LinkBasis::Diff);
  }

  void linkByLocation(const Gap& gap) {
    for (const OpId op : gap.after) {
      const Hash location = needsOrigin(op) ? m_after.text.location(op) : 0;
      const auto found = location ? m_byLocation.find(asKey(location)) : m_byLocation.end();
      if (found != m_byLocation.end() && found->second.size() == 1)
        link(found->second.front(), op, LinkBasis::Location);
    }
  }

  /// An op that only prepares an operand of another has the same origin.
  void linkHelpers(const Gap& gap) {
    for (std::uint32_t index = gap.after.size(); index-- > 0;) {
      const OpId user = gap.after[index];
      const OpId origin = m_origins[indexOf(user)];
      if (origin == OpId::None) continue;
      for (const UseId use : m_after.snapshot.op(user).uses)
        if (const OpId helper = m_after.definer(use); needsOrigin(helper) && !locationsDisagree(origin, helper))
          link(origin, helper, LinkBasis::Diff);
    }
  }

  const Diff& m_diff;
  Facts m_before, m_after;
  std::vector<OpId> m_origins; ///< The first link of each op after.
  llvm::BitVector m_claimed;   ///< The ops before that have a link.
  llvm::DenseMap<Hash, llvm::SmallVector<OpId, 2>> m_byLocation;
  std::vector<Gap> m_gaps;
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
