#include "pass_runner/passes/tiling/TileLoops.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace irscope::lowering {

Tile Tile::whole(Builder& builder, ArrayRef<std::int64_t> extents) {
  return {SmallVector<OpFoldResult>(extents.size(), builder.getIndexAttr(0)), llvm::to_vector(extents)};
}

Values buildTileLoops(OpBuilder& builder, Location location, const Tile& box, ArrayRef<unsigned> loops,
                      ArrayRef<std::int64_t> tileSizes, ValueRange carried, TileBody body) {
  if (loops.empty()) return body(box, carried);
  unsigned loop = loops.front();
  auto buildPiece = [&](OpFoldResult offset, std::int64_t size, ValueRange values) {
    Tile piece = box;
    piece.offsets[loop] = offset;
    piece.sizes[loop] = size;
    return buildTileLoops(builder, location, piece, loops.drop_front(), tileSizes, values, body);
  };
  auto constant = [&](std::int64_t value) -> Value { return arith::ConstantIndexOp::create(builder, location, value); };

  std::int64_t extent = box.sizes[loop];
  std::int64_t step = tileSizes[loop];
  std::int64_t end = extent / step * step;
  Values results;
  if (end == step) {
    results = buildPiece(builder.getIndexAttr(0), step, carried);
  } else {
    Value bounds[] = {constant(0), constant(end), constant(step)};
    auto forOp = scf::ForOp::create(builder, location, bounds[0], bounds[1], bounds[2], carried);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(forOp.getBody());
    scf::YieldOp::create(builder, location, buildPiece(forOp.getInductionVar(), step, forOp.getRegionIterArgs()));
    results = forOp.getResults();
  }
  return end == extent ? results : buildPiece(builder.getIndexAttr(end), extent - end, results);
}

} // namespace irscope::lowering
