#pragma once

#include "pass_runner/client/runs/Run.h"

namespace irscope {

/// A run in irscope-opt, which waits before each pass. For Run::start().
RunPtr makeWorkerRun(RunRequest request);

} // namespace irscope
