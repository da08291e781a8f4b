#include "ir_model/diff/Fingerprints.h"

namespace irscope {
namespace {

constexpr std::uint32_t opsBetweenStopChecks = 4096;

/// Fills `tree`, `users` and `neighbours`, which depend on later ops.
void hashBackwards(DiffSide& side) {
  const Snapshot& snapshot = *side.snapshot;
  for (std::size_t index = side.prints.size(); index-- > 0;) {
    if (side.verbatim[index]) continue;
    const OpId id = idAt<OpId>(index);
    Fingerprint& print = side.prints[index];
    print.tree = print.shape;
    forEachBlock(snapshot, id, [&](BlockId block) { print.tree = mix(print.tree, side.text.header(block)); });
    for (const OpId child : snapshot.children(id)) print.tree = mix(print.tree, side.print(child).tree);

    for (const UseId use : snapshot.op(id).uses) {
      const ValueId valueId = snapshot.use(use).value;
      if (valueId == ValueId::None) continue;
      const Value& value = snapshot.value(valueId);
      if (!snapshot.isResult(valueId)) {
        print.neighbours += mix(value.number, 0);
        continue;
      }
      // The sums leave out which operand a value is, so that swapping two like operands does not look like a move.
      Fingerprint& definition = side.prints[indexOf(value.op)];
      print.neighbours += mix(definition.shape, 1);
      definition.neighbours += mix(print.shape, 2);
      if (value.op < id) definition.users += mix(mix(print.shape, print.users), value.number);
    }
  }
}

/// Fills `inputs` of the op and of all nested in it.
void hashForwards(DiffSide& side, OpId id) {
  const Snapshot& snapshot = *side.snapshot;
  Hash inputs = side.print(id).tree;
  for (const UseId use : snapshot.op(id).uses) {
    const ValueId valueId = snapshot.use(use).value;
    if (valueId == ValueId::None) continue;
    const Value& value = snapshot.value(valueId);
    Hash source = side.text.name(value.op);
    if (snapshot.isResult(valueId))
      source = snapshot.op(value.op).subtreeEnd <= id ? side.print(value.op).inputs : side.print(value.op).tree;
    inputs = mix(inputs, source + value.number);
  }
  for (const OpId child : snapshot.children(id)) {
    if (side.verbatim[indexOf(child)]) break;
    hashForwards(side, child);
    inputs = mix(inputs, side.print(child).inputs);
  }
  side.prints[indexOf(id)].inputs = inputs;
}

} // namespace

DiffSide::DiffSide(SnapshotPtr source, llvm::StringMap<Hash> changedResources)
    : snapshot(std::move(source)), text(*snapshot, std::move(changedResources)),
      counterparts(snapshot->ops().size(), OpId::None), verbatim(snapshot->ops().size()) {}

void DiffSide::takeFingerprints(const std::stop_token& stop) {
  prints.reserve(snapshot->ops().size());
  for (const OpId id : snapshot->ops()) {
    if (indexOf(id) % opsBetweenStopChecks == 0 && stop.stop_requested()) return;
    prints.push_back({verbatim[indexOf(id)] ? 0 : text.shape(id)});
  }
  hashBackwards(*this);
  for (const OpId id : snapshot->children(OpId::None)) hashForwards(*this, id);
}

} // namespace irscope
