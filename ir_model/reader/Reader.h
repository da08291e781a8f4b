#pragma once

#include "ir_model/snapshot/Snapshot.h"

namespace irscope {

/// Regions nested deeper than this are refused with a diagnostic.
inline constexpr std::uint32_t maxNesting = 2000;

/// Recovers the structure of IR text in the language that the source states. Never null: damage costs the op that it
/// is in and leaves a diagnostic. Machine IR gives a snapshot without ops.
SnapshotPtr readSnapshot(SourceTextPtr source);

/// The same for MLIR held in a string.
SnapshotPtr readMlir(std::string text);

} // namespace irscope
