#pragma once

#include "ir_model/snapshot/Snapshot.h"

namespace irscope {

enum class NoteKind : std::uint8_t { Text, Highlight, Bookmark };

/// A user's annotation as it applies to one snapshot. Tasks, barriers and buffers are ops, so one form serves all.
struct PlacedNote {
  NoteKind kind = NoteKind::Text;
  std::string text;
  OpId op = OpId::None;     ///< None for a note on the step as a whole.
  OpId source = OpId::None; ///< For a note on an edge, the op at which it starts; `op` is where it ends.
};

} // namespace irscope
