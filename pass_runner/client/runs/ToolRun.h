#pragma once

#include "pass_runner/client/runs/Run.h"

namespace irscope {

/// A run in the user's own compiler, read from the log that it prints. It cannot be paused, so its steps come
/// whether they are allowed or not. For Run::start().
RunPtr makeToolRun(RunRequest request);

/// The flags that give a pipeline to a program like mlir-opt, or like LLVM's opt.
std::vector<std::string> pipelineFlags(const Pipeline& pipeline, Language language);

} // namespace irscope
