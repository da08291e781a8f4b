#pragma once

#include "pass_runner/client/runs/Run.h"

namespace irscope {

/// A run in the user's own compiler, read from the log that it prints. It cannot be paused, so its steps come
/// whether they are allowed or not. For Run::start().
RunPtr makeToolRun(RunRequest request);

} // namespace irscope
