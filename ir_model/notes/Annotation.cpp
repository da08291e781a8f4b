#include "ir_model/notes/Annotation.h"

#include "ir_model/lineage/Lineage.h"

namespace irscope {

OpAnchor OpAnchor::of(const Snapshot& snapshot, OpId op) {
  return {snapshot.op(op).text.begin, std::string(snapshot.name(op))};
}

OpId OpAnchor::findIn(const Snapshot& snapshot) const {
  const OpId op = snapshot.opAt(offset);
  return op != OpId::None && of(snapshot, op) == *this ? op : OpId::None;
}

std::vector<PlacedNote> placeAnnotations(std::span<const Annotation> annotations, const TracePtr& trace, StepId step,
                                         Side side, const std::stop_token& stop) {
  std::vector<PlacedNote> placed;
  for (const Annotation& annotation : annotations) {
    if (!annotation.op) {
      if (annotation.step == step && side == Side::After) placed.push_back({annotation.kind, annotation.text});
      continue;
    }
    if (stop.stop_requested() || annotation.step > trace->lastStep()) continue;
    const auto home = llvm::expectedToOptional(trace->snapshot(annotation.step, annotation.side));
    if (!home) continue;
    std::vector<OpId> ops{annotation.op->findIn(**home)};
    if (annotation.source) ops.push_back(annotation.source->findIn(**home));
    if (llvm::is_contained(ops, OpId::None)) continue;
    if (annotation.step != step || annotation.side != side)
      ops = Lineage::of(trace)->follow(ops, {annotation.step, annotation.side}, {step, side}, stop);
    if (!ops.empty() && ops.front() != OpId::None)
      placed.push_back({annotation.kind, annotation.text, ops.front(), ops.size() > 1 ? ops.back() : OpId::None});
  }
  return placed;
}

} // namespace irscope
