#pragma once

#include "pass_runner/passes/tiling/TileSizes.h"

#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

namespace irscope::lowering {

/// An op that shares a layer's loops.
struct LayerMember {
  mlir::linalg::LinalgOp op;
  /// For each of its own loops, the anchor's loop that runs with it; none where it has a single iteration.
  llvm::SmallVector<std::optional<unsigned>> anchorLoops;
};

/// Regular ops that are tiled together, so that what passes between them stays in CMX. Padding of their inputs is done
/// tile by tile too.
struct Layer {
  LayerMember anchor;
  /// For each result of the anchor, the op that makes its starting value, such as a fill.
  llvm::SmallVector<std::optional<LayerMember>> initializers;
  /// The elementwise op that is the only user of the anchor's result, such as bias and activation.
  std::optional<LayerMember> epilogue;

  mlir::linalg::LinalgOp last() const { return epilogue ? epilogue->op : anchor.op; }
};

/// Whether the padding is static and has one value, so that a layer can do it tile by tile.
bool isUniformPadding(mlir::tensor::PadOp pad);

/// The layer whose results are those of the regular op `last`.
Layer layerEndingAt(mlir::linalg::LinalgOp last);

/// The loops, buffers and work of a layer. The caller adds the target and the limits.
TilingProblem describeLayer(const Layer& layer, bool doubleBuffer);

/// Replaces the layer's last op with loops over tiles. Its other members stay, and are dead unless others use them.
void tileLayer(const Layer& layer, const Tiling& tiling);

} // namespace irscope::lowering
