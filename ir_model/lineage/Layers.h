#pragma once

#include "ir_model/snapshot/Snapshot.h"

namespace irscope {

/// The network layer of an op, or else of the nearest op in or around it that names one. Empty if there is none.
std::string layerAround(const Snapshot& snapshot, OpId op);

/// The outermost ops that do the work of a layer: in a schedule, its tasks. Constants, buffers and barriers are given
/// only if the layer has nothing else.
std::vector<OpId> opsOfLayer(const Snapshot& snapshot, std::string_view layer);

} // namespace irscope
