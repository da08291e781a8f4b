#include "ir_model/graph/Neighbourhood.h"

#include <llvm/ADT/BitVector.h>

#include <algorithm>

namespace irscope {
namespace {

/// Calls `visit(OpId)` with each op from which a value flows into `op`.
template <typename Visit>
void forEachProducer(const Snapshot& snapshot, OpId op, Visit visit) {
  for (const OpId user : IdRange<OpId>{op, snapshot.op(op).subtreeEnd}) {
    for (const UseId use : snapshot.op(user).uses) {
      const ValueId value = snapshot.use(use).value;
      if (value == ValueId::None) continue;
      const OpId owner = snapshot.value(value).op;
      // The arguments of a loop come from its operands; those of a function come from nowhere.
      if (owner != op && !snapshot.encloses(op, owner) &&
          (snapshot.isResult(value) || !snapshot.op(owner).uses.empty()))
        visit(owner);
    }
  }
}

template <typename Visit>
void forEachConsumer(const Snapshot& snapshot, OpId id, Visit visit) {
  const Op& op = snapshot.op(id);
  for (const ValueId result : op.results)
    for (const UseId use : snapshot.usesOf(result)) visit(snapshot.use(use).user);
  const bool yields = op.block != BlockId::None && snapshot.block(op.block).ops.last == op.subtreeEnd &&
                      !snapshot.op(op.parent).results.empty();
  if (yields) visit(op.parent);
}

} // namespace

bool isConstant(const Snapshot& snapshot, OpId id) {
  const Op& op = snapshot.op(id);
  if (!op.uses.empty() || !op.regions.empty() || op.results.size() != 1) return false;
  const llvm::StringRef name = snapshot.name(id);
  return name.contains_insensitive("const") || name.ends_with(".empty") || name.ends_with("undef") ||
         name.ends_with("poison");
}

Neighbourhood neighbourhoodOf(const Snapshot& snapshot, const DataflowOptions& options) {
  struct Reached {
    OpId op;
    std::uint32_t distance = 0;
    Reach direction = Reach::Neighbours;
  };
  std::vector<Reached> queue;
  llvm::BitVector seen(snapshot.ops().size());
  for (const OpId op : options.focus) {
    if (!snapshot.ops().contains(op) || seen.test(indexOf(op)) || queue.size() >= options.budget) continue;
    seen.set(indexOf(op));
    queue.push_back({op, 0, options.reach});
  }

  Neighbourhood found;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Reached from = queue[next];
    const bool isAtLimit = options.reach == Reach::Neighbours && from.distance >= options.radius;
    bool leftOut = false;
    const auto reach = [&](OpId op, Reach direction) {
      if (seen.test(indexOf(op)) || (!options.showsConstants && isConstant(snapshot, op))) return;
      // Turning back would draw in every other user of a common operand.
      const bool turnsBack = from.direction != Reach::Neighbours && from.direction != direction;
      if (isAtLimit || turnsBack || queue.size() >= options.budget) {
        leftOut |= !turnsBack || options.reach == Reach::Neighbours;
        return;
      }
      seen.set(indexOf(op));
      queue.push_back({op, from.distance + 1, direction});
    };
    forEachProducer(snapshot, from.op, [&](OpId op) { reach(op, Reach::Producers); });
    forEachConsumer(snapshot, from.op, [&](OpId op) { reach(op, Reach::Consumers); });
    found.ops.push_back(from.op);
    if (leftOut) found.frontier.push_back(from.op);
  }
  std::ranges::sort(found.ops);
  std::ranges::sort(found.frontier);
  return found;
}

} // namespace irscope
