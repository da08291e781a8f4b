#pragma once

#include "pass_runner/client/Breakpoints.h"
#include "pass_runner/client/runs/Run.h"

namespace irscope {

/// What a workspace keeps about running passes. The target is the session's, and is saved apart from this.
struct SavedRun {
  RunSettings settings;
  std::vector<Breakpoint> breakpoints;
};

llvm::json::Value toJson(const SavedRun& saved);
/// Only "pipeline" is required. It is a pipeline as in a file, or the name of a bundled one.
llvm::Expected<SavedRun> savedRunFromJson(llvm::StringRef text);

} // namespace irscope
