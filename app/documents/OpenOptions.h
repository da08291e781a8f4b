#pragma once

#include "ir_model/input/Open.h"
#include "pass_runner/client/Compiler.h"

namespace irscope {

/// How the window and the commands open files: MLIR bytecode goes through the worker.
inline OpenOptions defaultOpenOptions() { return {.convertBytecode = bytecodeToText}; }

} // namespace irscope
