#pragma once

#include "ir_model/trace/Pairing.h"

#include <llvm/ADT/SmallVector.h>

namespace irscope {

/// A dump, or one part of it. Without a dump it stands for a module that the log does not show.
struct Piece {
  LogIndex dump = noIndex;
  PartKey only = PartKey::None;
  std::uint32_t rank = 0; ///< Parts that the log shows earlier have a lower one.
};

/// A base, then what replaces its parts, oldest first. Empty if the log does not have the text.
using Recipe = llvm::SmallVector<Piece, 1>;

/// The module at one moment: `piece` on top of the state `parent`, or else `piece` alone.
struct ModuleState {
  LogIndex parent = noIndex;
  Piece piece;
  PartKey key = PartKey::None; ///< What `piece` replaces.
};

struct PlannedSide {
  Recipe covered;           ///< What the pass ran on.
  LogIndex state = noIndex; ///< The whole module; none for a fragment.
};

struct PlannedStep {
  Step step; ///< `changed` is set only where the log says so itself.
  PassRun run;
  PlannedSide before;
  PlannedSide after;
  std::string function;    ///< In LLVM's logs, the function that the step ran on or in.
  Piece enclosingFunction; ///< For a loop, the latest text of that function.

  const PlannedSide& side(Side which) const { return which == Side::Before ? before : after; }
};

/// Says from which dumps each side of each step is made. Working it out reads no IR.
struct StepPlan {
  std::vector<DumpPtr> dumps;
  std::vector<PlannedStep> steps;
  std::vector<ModuleState> states;
  LogIndex inputState = noIndex;

  Recipe wholeModule(LogIndex state) const;
};

/// A first dump of kind Start is the input of the run.
StepPlan planSteps(std::vector<DumpPtr> dumps);

} // namespace irscope
