#pragma once

#include "ir_model/snapshot/Snapshot.h"

// The cases of a test file, which `// -----` lines keep apart. They count from 0.
namespace irscope {

inline std::size_t chunkCount(const Snapshot& snapshot) { return snapshot.chunkStarts().size() + 1; }
std::size_t chunkAt(const Snapshot& snapshot, std::uint32_t offset);
/// The text of one, after as many empty lines as keep it on its own line numbers.
SourceTextPtr chunkText(const Snapshot& snapshot, std::size_t chunk);

} // namespace irscope
