#pragma once

#include <mlir/IR/DialectRegistry.h>

namespace irscope {

/// Adds every upstream dialect and extension, and ours.
void registerDialects(mlir::DialectRegistry& registry);
/// Registers every upstream pass, and ours. Call once.
void registerPasses();

} // namespace irscope
