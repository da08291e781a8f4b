#include "ir_model/lineage/Layers.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/snapshot/Symbols.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace irscope {
namespace {

/// Older releases of Intel's compiler append the layer's type and each stage's suffix to its name, after a "?".
std::string bareLayerOf(const Snapshot& snapshot, OpId op) {
  const std::string layer = layerOf(snapshot, op);
  return layer.substr(0, layer.find('?'));
}

/// A function or module holds many layers, whatever its own location says.
bool spansLayers(const Snapshot& snapshot, OpId op) {
  return snapshot.op(op).parent == OpId::None ? !snapshot.op(op).regions.empty() : !symbolOf(snapshot, op).empty();
}

} // namespace

std::string layerAround(const Snapshot& snapshot, OpId op) {
  if (spansLayers(snapshot, op)) return {};
  std::string layer = bareLayerOf(snapshot, op);
  if (layer.empty() && !snapshot.descendants(op).empty()) layer = bareLayerOf(snapshot, snapshot.descendants(op).first);
  for (op = snapshot.op(op).parent; layer.empty() && op != OpId::None && !spansLayers(snapshot, op);
       op = snapshot.op(op).parent)
    layer = bareLayerOf(snapshot, op);
  return layer;
}

std::vector<OpId> opsOfLayer(const Snapshot& snapshot, std::string_view layer) {
  std::vector<OpId> ops;
  llvm::StringMap<bool> namesLayer; // By the text of a location, which many ops share.
  for (const OpId op : snapshot.ops()) {
    if (layer.empty() || (!ops.empty() && snapshot.encloses(ops.back(), op))) continue;
    const auto [entry, isNew] = namesLayer.try_emplace(snapshot.locationText(op));
    if (isNew || !snapshot.chunkStarts().empty()) entry->second = bareLayerOf(snapshot, op) == layer;
    if (entry->second && !spansLayers(snapshot, op)) ops.push_back(op);
  }
  const auto onlyDeclares = [&](OpId op) { return snapshot.op(op).uses.empty() && snapshot.op(op).regions.empty(); };
  if (!std::ranges::all_of(ops, onlyDeclares)) std::erase_if(ops, onlyDeclares);
  return ops;
}

} // namespace irscope
