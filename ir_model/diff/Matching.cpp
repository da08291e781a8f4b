#include "ir_model/diff/Matching.h"

#include "ir_model/diff/ListMatcher.h"
#include "ir_model/snapshot/Symbols.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>

#include <deque>

namespace irscope {
namespace {

/// Tells the ops of one function from those of another, even if the function's own op was replaced.
class Scopes {
public:
  explicit Scopes(const Snapshot& snapshot) : m_snapshot(snapshot) {}

  /// The symbol of the op or of the nearest op around it that has one.
  Hash of(OpId op) {
    if (op == OpId::None) return 0;
    if (m_snapshot.op(op).regions.empty()) return of(m_snapshot.op(op).parent);
    if (const auto known = m_scopes.find(indexOf(op)); known != m_scopes.end()) return known->second;
    const std::string_view symbol = symbolOf(m_snapshot, op);
    const Hash scope = symbol.empty() ? of(m_snapshot.op(op).parent) : hashOf(symbol);
    return m_scopes[indexOf(op)] = scope;
  }

private:
  const Snapshot& m_snapshot;
  llvm::DenseMap<std::uint32_t, Hash> m_scopes;
};

/// A bare terminator belongs to its block: it does not move to another on its own.
bool endsBlock(const Snapshot& snapshot, OpId id) {
  const Op& op = snapshot.op(id);
  return op.results.empty() && op.uses.empty() && op.regions.empty() && op.block != BlockId::None &&
         snapshot.block(op.block).ops.last == op.subtreeEnd;
}

/// Works from sure evidence to weak, and from the outside in: the children of matched ops, then ops that moved, then
/// ops that changed in place, then ops whose parent was replaced.
class Matcher {
public:
  Matcher(DiffSide& before, DiffSide& after, const std::stop_token& stop)
      : m_before(before), m_after(after), m_stop(stop), m_lists(before, after), m_beforeScopes(*before.snapshot),
        m_afterScopes(*after.snapshot) {}

  void run() {
    m_parents.push_back({m_before.root, m_after.root});
    matchAllChildren();
    matchMoved(Evidence::Tree);
    matchMoved(Evidence::Shape);
    acceptGuesses();
    matchAcrossParents(true);
    matchAcrossParents(false);
    matchMoved(Evidence::Tree);
    matchMoved(Evidence::Location);
    acceptGuesses();
    if (!m_stop.stop_requested()) matchThroughUsers();
  }

private:
  enum class Evidence : std::uint8_t { Tree, Shape, Location };

  void link(OpPair pair) {
    m_before.counterparts[indexOf(pair.before)] = pair.after;
    m_after.counterparts[indexOf(pair.after)] = pair.before;
    if (m_before.size(pair.before) > 1 && m_after.size(pair.after) > 1) m_parents.push_back(pair);
  }

  /// A pair that only position speaks for waits, in case one of its ops turns out to have moved.
  void propose(OpPair pair) {
    if (m_before.op(pair.before).regions.empty() &&
        m_before.print(pair.before).shape != m_after.print(pair.after).shape)
      return m_guesses.push_back(pair);
    link(pair);
  }

  void acceptGuesses() {
    do {
      matchAllChildren();
      for (const OpPair pair : std::exchange(m_guesses, {}))
        if (!m_before.isMatched(pair.before) && !m_after.isMatched(pair.after)) link(pair);
    } while (!m_parents.empty() && !m_stop.stop_requested());
  }

  template <typename Ops>
  static void collectUnmatched(const DiffSide& side, Ops ops, std::vector<OpId>& found) {
    found.clear();
    for (const OpId op : ops)
      if (!side.isMatched(op) && op != side.root) found.push_back(op);
  }

  void matchAllChildren() {
    std::vector<OpId> before, after;
    while (!m_parents.empty() && !m_stop.stop_requested()) {
      const OpPair parents = m_parents.front();
      m_parents.pop_front();
      const auto collect = [&] {
        collectUnmatched(m_before, m_before.snapshot->children(parents.before), before);
        collectUnmatched(m_after, m_after.snapshot->children(parents.after), after);
        return !before.empty() && !after.empty();
      };
      if (!collect()) continue;
      m_lists.matchDistinctive(before, after, [&](OpPair pair) { link(pair); });
      if (!collect()) continue;
      std::vector<OpPair> anchors;
      for (const OpId child : m_before.snapshot->children(parents.before))
        if (m_before.isMatched(child) && m_after.op(m_before.counterpart(child)).parent == parents.after)
          anchors.push_back({child, m_before.counterpart(child)});
      m_lists.matchBetween(anchors, before, after, [&](OpPair pair) { propose(pair); });
    }
  }

  /// The unmatched ops, at any depth, that pass the test and could still find a counterpart.
  template <typename Test>
  std::pair<std::vector<OpId>, std::vector<OpId>> leftovers(Test test) const {
    std::vector<OpId> before, after;
    if (m_stop.stop_requested()) return {};
    collectUnmatched(m_before, m_before.snapshot->ops(), before);
    std::erase_if(before, [&](OpId op) { return !test(*m_before.snapshot, op); });
    if (before.empty()) return {};
    collectUnmatched(m_after, m_after.snapshot->ops(), after);
    std::erase_if(after, [&](OpId op) { return !test(*m_after.snapshot, op); });
    m_lists.keepSharedNames(before, after);
    return {std::move(before), std::move(after)};
  }

  /// Equal for an op and its counterpart if it moved and nothing else happened to it.
  Hash movedKey(DiffSide& side, OpId op, Evidence evidence) {
    const bool isBefore = &side == &m_before;
    const Snapshot& snapshot = *side.snapshot;
    const Hash scope = (isBefore ? m_beforeScopes : m_afterScopes).of(op);
    Hash key = mix(evidence == Evidence::Tree ? side.print(op).tree : side.print(op).shape, scope);
    if (evidence == Evidence::Location) {
      const Hash location = side.text.location(op);
      return location ? mix(side.print(op).shape, location) : noKey;
    }
    for (const UseId use : snapshot.op(op).uses) {
      const ValueId id = snapshot.use(use).value;
      if (id == ValueId::None) continue;
      const Value& value = snapshot.value(id);
      const OpId owner = isBefore ? side.counterpart(value.op) : value.op;
      if (owner == OpId::None) return noKey;
      key = mix(mix(key, indexOf(owner)), value.number * 2 + (snapshot.isResult(id) ? 1 : 0));
    }
    return key;
  }

  void matchMoved(Evidence evidence) {
    const auto [before, after] = leftovers([&](const Snapshot& snapshot, OpId op) {
      return evidence == Evidence::Shape ? !snapshot.op(op).regions.empty() : !endsBlock(snapshot, op);
    });
    llvm::DenseMap<Hash, llvm::SmallVector<OpId, 2>> candidates; // Last to first.
    for (const OpId op : llvm::reverse(after))
      if (const Hash key = movedKey(m_after, op, evidence); key != noKey) candidates[asKey(key)].push_back(op);
    if (candidates.empty()) return;
    for (const OpId op : before) {
      const Hash key = m_before.isMatched(op) ? noKey : movedKey(m_before, op, evidence);
      const auto found = key == noKey ? candidates.end() : candidates.find(asKey(key));
      if (found == candidates.end()) continue;
      auto& ops = found->second;
      while (!ops.empty() && m_after.isMatched(ops.back())) ops.pop_back();
      if (ops.empty()) continue;
      link({op, ops.back()});
      matchAllChildren();
    }
  }

  /// Matches by order in the text alone, which finds the body of a loop that was replaced, wrapped or flattened.
  void matchAcrossParents(bool withRegions) {
    const auto [before, after] =
        leftovers([&](const Snapshot& snapshot, OpId op) { return snapshot.op(op).regions.empty() != withRegions; });
    if (before.empty()) return;
    std::vector<OpPair> anchors;
    for (const OpId op : m_before.snapshot->ops())
      if (m_before.isMatched(op)) anchors.push_back({op, m_before.counterpart(op)});
    m_lists.matchBetween(anchors, before, after, [&](OpPair pair) {
      if (m_beforeScopes.of(pair.before) == m_afterScopes.of(pair.after) && !endsReplacedBlock(pair)) link(pair);
    });
    acceptGuesses();
  }

  bool endsReplacedBlock(OpPair pair) const {
    const OpId parent = m_before.op(pair.before).parent;
    return endsBlock(*m_before.snapshot, pair.before) && m_before.counterpart(parent) != m_after.op(pair.after).parent;
  }

  /// Calls `visit(OpPair)` with the ops that give each operand of each matched pair, last user first.
  template <typename Visit>
  void forEachOperandPair(Visit visit) const {
    const Snapshot& before = *m_before.snapshot;
    const Snapshot& after = *m_after.snapshot;
    for (std::size_t index = before.ops().size(); index-- > 0;) {
      const OpId user = idAt<OpId>(index);
      if (!m_before.isMatched(user) || m_before.verbatim[index]) continue;
      for (const auto [leftUse, rightUse] :
           llvm::zip(before.op(user).uses, after.op(m_before.counterpart(user)).uses)) {
        const ValueId left = before.use(leftUse).value;
        const ValueId right = after.use(rightUse).value;
        if (left != ValueId::None && right != ValueId::None && before.isResult(left) && after.isResult(right))
          visit(OpPair{before.value(left).op, after.value(right).op});
      }
    }
  }

  /// Lets users choose: between ops that changed beyond recognition, and among twins of which the wrong one was taken.
  void matchThroughUsers() {
    llvm::BitVector confirmed(m_before.prints.size());
    forEachOperandPair([&](OpPair pair) {
      if (m_before.counterpart(pair.before) == pair.after) confirmed.set(indexOf(pair.before));
    });
    forEachOperandPair([&](OpPair pair) {
      const OpPair rivals{m_after.counterpart(pair.after), m_before.counterpart(pair.before)};
      if (rivals.before != OpId::None && rivals.after != OpId::None) return;
      if (m_before.text.name(pair.before) != m_after.text.name(pair.after)) return;
      if (rivals.before != OpId::None || rivals.after != OpId::None) {
        const OpId taken = rivals.before != OpId::None ? rivals.before : pair.before;
        if (confirmed.test(indexOf(taken)) || !areTwins(pair)) return;
        m_after.counterparts[indexOf(m_before.counterpart(taken))] = OpId::None;
        m_before.counterparts[indexOf(taken)] = OpId::None;
      }
      link(pair);
      confirmed.set(indexOf(pair.before));
    });
    acceptGuesses();
  }

  bool areTwins(OpPair pair) const {
    const Op& op = m_before.op(pair.before);
    return op.regions.empty() && m_before.print(pair.before).shape == m_after.print(pair.after).shape &&
           m_lists.sharedOperands(pair) == op.uses.size();
  }

  DiffSide& m_before;
  DiffSide& m_after;
  const std::stop_token& m_stop;
  ListMatcher m_lists;
  Scopes m_beforeScopes, m_afterScopes;
  std::deque<OpPair> m_parents; ///< Matched ops whose children are not matched yet.
  std::vector<OpPair> m_guesses;
};

} // namespace

void matchOps(DiffSide& before, DiffSide& after, const std::stop_token& stop) { Matcher(before, after, stop).run(); }

} // namespace irscope
