#pragma once

#include <mlir/IR/BuiltinOps.h>

namespace irscope::lowering {

/// What the passes need to know of the chip that a module declares.
struct Chip {
  std::int64_t tiles = 1;
  std::int64_t dmaPorts = 1;
  std::int64_t cmxBytes = 0;
  /// Addresses of each tile's CMX that the module sets aside, as offset and size.
  std::vector<std::pair<std::int64_t, std::int64_t>> reservedCmx;

  std::int64_t freeCmxBytes() const;
};

/// Fails with a diagnostic if the module declares too little.
mlir::FailureOr<Chip> declaredChip(mlir::ModuleOp module);

} // namespace irscope::lowering
