#pragma once

#include <mlir/IR/Builders.h>

namespace irscope::lowering {

/// A box in an op's iteration space. Its sizes are always static.
struct Tile {
  llvm::SmallVector<mlir::OpFoldResult> offsets;
  llvm::SmallVector<std::int64_t> sizes;

  static Tile whole(mlir::Builder& builder, llvm::ArrayRef<std::int64_t> extents);
};

using Values = llvm::SmallVector<mlir::Value>;
/// Builds the work on one tile, and returns the new values of those carried from tile to tile.
using TileBody = llvm::function_ref<Values(const Tile&, mlir::ValueRange carried)>;

/// Cuts `box` along `loops`, outermost first, into tiles of `tileSizes` (indexed by loop), and returns the carried
/// values after the last. `box` must start at zero in these loops. A smaller last tile follows its loop as code of its
/// own, because a task needs static shapes.
Values buildTileLoops(mlir::OpBuilder& builder, mlir::Location location, const Tile& box,
                      llvm::ArrayRef<unsigned> loops, llvm::ArrayRef<std::int64_t> tileSizes, mlir::ValueRange carried,
                      TileBody body);

} // namespace irscope::lowering
