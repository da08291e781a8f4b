#pragma once

#include "ir_model/input/Open.h"

namespace irscope {

/// How the window and the commands open files: MLIR bytecode goes through the worker.
inline OpenOptions defaultOpenOptions() { return {}; }

} // namespace irscope
