#pragma once

#include <mlir/IR/MLIRContext.h>

// Stands in for dialects that libMLIR lacks. Nothing here may run while passes run on other threads.
namespace irscope {

/// The dialect of ops that are written without one, such as `DPUTask`. It is the default inside any foreign op.
inline constexpr llvm::StringLiteral bareDialect = "foreign";

bool isForeignDialect(mlir::MLIRContext& context, llvm::StringRef name);

/// Makes the dialect's ops print in their own spelling. The first call also admits the layouts and element types that
/// foreign memrefs have, such as `{order = #NHWC}`.
void loadForeignDialect(mlir::MLIRContext& context, llvm::StringRef name);

/// Makes an attribute, or the type in a TypeAttr, print under this alias. The name has no sigil.
void keepAlias(mlir::Attribute value, llvm::StringRef name);

} // namespace irscope
