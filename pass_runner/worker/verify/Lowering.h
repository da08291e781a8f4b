#pragma once

#include <llvm/Support/Error.h>
#include <mlir/IR/BuiltinOps.h>

namespace irscope::verify {

enum class BoundsChecks : std::uint8_t { Off, On };

/// Takes a module from any mix of upstream dialects to the LLVM dialect, with passes that reorder no arithmetic.
llvm::Error lowerForExecution(mlir::ModuleOp module, BoundsChecks checks);

} // namespace irscope::verify
