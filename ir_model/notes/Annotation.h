#pragma once

#include "ir_model/notes/Note.h"
#include "ir_model/trace/Trace.h"

#include <stop_token>

namespace irscope {

/// An op of one snapshot of a trace, by the offset at which its text starts. Unlike an OpId, that means the same to
/// every version of the reader.
struct OpAnchor {
  std::uint32_t offset = 0;
  std::string name; ///< Guards against a text that is not the one annotated.

  static OpAnchor of(const Snapshot& snapshot, OpId op);
  /// None if the snapshot has no such op there.
  OpId findIn(const Snapshot& snapshot) const;
  bool operator==(const OpAnchor&) const = default;
};

/// A user's note, highlight or bookmark, attached where it was made.
struct Annotation {
  NoteKind kind = NoteKind::Text;
  std::string text;
  StepId step = StepId::Input;
  Side side = Side::After;
  std::optional<OpAnchor> op;     ///< Empty for the step as a whole.
  std::optional<OpAnchor> source; ///< For an edge, the op at which it starts.

  bool operator==(const Annotation&) const = default;
};

/// The annotations that apply to one side of a step: those made there, and those whose ops can be followed there.
/// Reads and compares snapshots, so not for the GUI thread.
std::vector<PlacedNote> placeAnnotations(std::span<const Annotation> annotations, const TracePtr& trace, StepId step,
                                         Side side, const std::stop_token& stop = {});

} // namespace irscope
