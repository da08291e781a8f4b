#pragma once

#include <llvm/Support/Error.h>
#include <mlir/IR/BuiltinOps.h>

namespace irscope::verify {

/// Takes a module from any mix of upstream dialects to the LLVM dialect, with passes that reorder no arithmetic.
llvm::Error lowerForExecution(mlir::ModuleOp module);

} // namespace irscope::verify
