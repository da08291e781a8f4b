#include "pass_runner/passes/tiling/Layer.h"

#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/tiling/TileLoops.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Interfaces/TilingInterface.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

constexpr double dpuProductsPerCycle = 512;
constexpr double shaveOperationsPerCycle = 8;

/// Matches the loops of an elementwise `op` to those of `anchor` through a tensor that both index.
std::optional<LayerMember> joinThrough(linalg::LinalgOp op, OpOperand& shared, linalg::LinalgOp anchor,
                                       OpOperand& anchorOutput) {
  if (op.getNumReductionLoops() > 0 || !isRegular(op)) return std::nullopt;
  LayerMember member{op, SmallVector<std::optional<unsigned>>(op.getNumLoops())};
  for (auto [own, anchors, size] :
       llvm::zip(op.getMatchingIndexingMap(&shared).getResults(),
                 anchor.getMatchingIndexingMap(&anchorOutput).getResults(), op.getShape(&shared))) {
    if (size == 1) continue;
    auto loop = dyn_cast<AffineDimExpr>(own);
    if (!loop || member.anchorLoops[loop.getPosition()]) return std::nullopt;
    member.anchorLoops[loop.getPosition()] = cast<AffineDimExpr>(anchors).getPosition();
  }
  for (auto [anchorLoop, extent] : llvm::zip(member.anchorLoops, op.getStaticLoopRanges()))
    if (!anchorLoop && extent > 1) return std::nullopt;
  return member;
}

LayerMember asAnchor(linalg::LinalgOp op) {
  return {op, llvm::to_vector_of<std::optional<unsigned>>(llvm::seq(op.getNumLoops()))};
}

std::optional<LayerMember> initializerOf(linalg::LinalgOp anchor, OpOperand& output) {
  auto producer = output.get().getDefiningOp<linalg::LinalgOp>();
  if (!producer || producer->getNumResults() != 1 || !readsContents(anchor, output)) return std::nullopt;
  if (!producer->hasOneUse() && !isFreeToRepeat(producer)) return std::nullopt;
  return joinThrough(producer, *producer.getDpsInitOperand(0), anchor, output);
}

TileBuffer bufferFor(const LayerMember& member, OpOperand& operand, std::size_t anchorLoopCount) {
  linalg::LinalgOp op = member.op;
  TileBuffer buffer{.elementBytes = elementBytes(getElementTypeOrSelf(operand.get()))};
  for (auto [index, extent] : llvm::zip(op.getMatchingIndexingMap(&operand).getResults(), op.getShape(&operand))) {
    LinearIndex linear = *asLinearIndex(index, op.getNumLoops());
    // Upstream takes all of a dimension that no loop walks.
    BufferAxis axis{std::vector<std::int64_t>(anchorLoopCount),
                    index.isSymbolicOrConstant() ? extent : linear.constant + 1, extent};
    for (auto [anchorLoop, coefficient] : llvm::zip(member.anchorLoops, linear.coefficients))
      if (anchorLoop) axis.coefficients[*anchorLoop] = coefficient;
    buffer.axes.push_back(std::move(axis));
  }
  return buffer;
}

double cyclesPerPoint(linalg::LinalgOp op) {
  return isContraction(op) ? 1 / dpuProductsPerCycle
                           : double(op.getBlock()->getOperations().size()) / shaveOperationsPerCycle;
}

class LayerTiler {
public:
  LayerTiler(const Layer& layer, const Tiling& tiling)
      : m_layer(layer), m_tiling(tiling), m_builder(layer.last()), m_location(layer.anchor.op->getLoc()) {}

  Values build() {
    Values destinations;
    for (Type type : m_layer.last()->getResultTypes())
      destinations.push_back(tensor::EmptyOp::create(m_builder, m_layer.last().getLoc(), type, ValueRange()));
    linalg::LinalgOp anchor = m_layer.anchor.op;
    return buildTileLoops(m_builder, m_location, Tile::whole(m_builder, anchor.getStaticLoopRanges()),
                          m_tiling.parallelLoops, m_tiling.sizes, destinations,
                          [&](const Tile& tile, ValueRange carried) { return buildOutputTile(tile, carried); });
  }

private:
  /// A box of a tensor, in the form that slicing ops take.
  struct Slice {
    SmallVector<OpFoldResult> offsets, sizes, strides;
  };
  /// Tiles that are already in hand, by the operand of the untiled op that they stand for.
  using KnownTiles = llvm::SmallDenseMap<OpOperand*, Value>;

  Values buildOutputTile(const Tile& tile, ValueRange destinations) {
    linalg::LinalgOp anchor = m_layer.anchor.op;
    Values results = buildTileLoops(m_builder, m_location, tile, m_tiling.reductionLoops, m_tiling.sizes,
                                    startingValues(tile), [&](const Tile& step, ValueRange partial) {
                                      KnownTiles known;
                                      for (auto [output, value] : llvm::zip(anchor.getDpsInitsMutable(), partial))
                                        known[&output] = value;
                                      return buildMember(m_layer.anchor, step, known);
                                    });
    if (m_layer.epilogue) results = buildMember(*m_layer.epilogue, tile, {{&*anchor->use_begin(), results.front()}});

    const LayerMember& last = m_layer.epilogue ? *m_layer.epilogue : m_layer.anchor;
    for (auto [index, result] : llvm::enumerate(results)) {
      // Canonicalization would fold an insertion of the whole tensor away, and leave the result in CMX for good.
      if (result.getType() == destinations[index].getType()) {
        result =
            bufferization::MaterializeInDestinationOp::create(m_builder, last.op->getLoc(), result, destinations[index])
                .getResult();
        continue;
      }
      Slice slice = resultSlice(last, index, tile);
      result = tensor::InsertSliceOp::create(m_builder, last.op->getLoc(), result, destinations[index], slice.offsets,
                                             slice.sizes, slice.strides);
    }
    return results;
  }

  Values startingValues(const Tile& tile) {
    linalg::LinalgOp anchor = m_layer.anchor.op;
    Values values;
    for (auto [index, output, initializer] : llvm::enumerate(anchor.getDpsInitsMutable(), m_layer.initializers))
      values.push_back(initializer ? buildMember(*initializer, tile, KnownTiles()).front()
                                   : operandTile(anchor, output, resultSlice(m_layer.anchor, index, tile)));
    return values;
  }

  Slice ownLoops(const LayerMember& member, const Tile& tile) {
    Slice box;
    for (std::optional<unsigned> loop : member.anchorLoops) {
      box.offsets.push_back(loop ? tile.offsets[*loop] : m_builder.getIndexAttr(0));
      box.sizes.push_back(m_builder.getIndexAttr(loop ? tile.sizes[*loop] : 1));
    }
    return box;
  }

  Slice resultSlice(const LayerMember& member, unsigned result, const Tile& tile) {
    Slice loops = ownLoops(member, tile), slice;
    (void)cast<TilingInterface>(member.op.operator->())
        .getResultTilePosition(m_builder, result, loops.offsets, loops.sizes, slice.offsets, slice.sizes);
    slice.strides.assign(slice.sizes.size(), m_builder.getIndexAttr(1));
    return slice;
  }

  /// Upstream tiles the op and slices its operands; each slice is then replaced with the tile made in place.
  Values buildMember(const LayerMember& member, const Tile& tile, const KnownTiles& known) {
    linalg::LinalgOp op = member.op;
    Slice loops = ownLoops(member, tile);
    TilingResult tiled =
        *cast<TilingInterface>(op.getOperation()).getTiledImplementation(m_builder, loops.offsets, loops.sizes);
    Operation* tiledOp = tiled.tiledOps.front();

    OpBuilder::InsertionGuard guard(m_builder);
    m_builder.setInsertionPoint(tiledOp);
    for (auto [original, operand] : llvm::zip(op->getOpOperands(), tiledOp->getOpOperands())) {
      if (!isa<TensorType>(operand.get().getType())) continue;
      auto sliceOp = operand.get() == original.get() ? nullptr : operand.get().getDefiningOp<tensor::ExtractSliceOp>();
      Value value = known.lookup(&original);
      operand.set(value ? value : operandTile(op, original, sliceOp ? sliceOf(sliceOp) : all(op.getShape(&original))));
      if (sliceOp) sliceOp.erase();
    }
    return tiledOp->getResults();
  }

  static Slice sliceOf(tensor::ExtractSliceOp op) {
    return {op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides()};
  }

  Slice all(ArrayRef<std::int64_t> shape) {
    return {Tile::whole(m_builder, shape).offsets, getAsIndexOpFoldResult(m_builder.getContext(), shape),
            SmallVector<OpFoldResult>(shape.size(), m_builder.getIndexAttr(1))};
  }

  Value operandTile(linalg::LinalgOp op, OpOperand& operand, const Slice& slice) {
    Value tensor = operand.get();
    if (!readsContents(op, operand))
      return tensor::EmptyOp::create(m_builder, op.getLoc(), slice.sizes, getElementTypeOrSelf(tensor));
    if (auto pad = tensor.getDefiningOp<tensor::PadOp>(); pad && op.isDpsInput(&operand) && isUniformPadding(pad))
      return paddedTile(pad, slice);
    return tensor::ExtractSliceOp::create(m_builder, op.getLoc(), tensor, slice.offsets, slice.sizes, slice.strides);
  }

  /// A tile of the padding value, with the part of the source that it overlaps copied in. Upstream's tiling of pads
  /// would give the tile a dynamic shape.
  Value paddedTile(tensor::PadOp pad, const Slice& slice) {
    Location location = pad.getLoc();
    AffineExpr start = m_builder.getAffineDimExpr(0), end = m_builder.getAffineDimExpr(1);
    auto clamp = [&](AffineExpr expression, OpFoldResult offset, std::int64_t limit) {
      auto orConstant = [&](AffineExpr first, std::int64_t second) {
        return AffineMap::get(1, 0, {first, m_builder.getAffineConstantExpr(second)}, m_builder.getContext());
      };
      OpFoldResult raised = affine::makeComposedFoldedAffineMax(m_builder, location, orConstant(expression, 0), offset);
      return affine::makeComposedFoldedAffineMin(m_builder, location, orConstant(start, limit), raised);
    };

    Slice from = slice;
    SmallVector<OpFoldResult> to(slice.offsets.size(), m_builder.getIndexAttr(0));
    for (auto [axis, low, high, extent] :
         llvm::enumerate(pad.getStaticLow(), pad.getStaticHigh(), pad.getSourceType().getShape())) {
      if (low == 0 && high == 0) continue;
      std::int64_t size = *getConstantIntValue(slice.sizes[axis]);
      from.offsets[axis] = clamp(start - low, slice.offsets[axis], extent);
      OpFoldResult last = clamp(start + (size - low), slice.offsets[axis], extent);
      from.sizes[axis] =
          affine::makeComposedFoldedAffineApply(m_builder, location, end - start, {from.offsets[axis], last});
      to[axis] = clamp(low - start, slice.offsets[axis], size);
    }

    Value empty = tensor::EmptyOp::create(m_builder, location, slice.sizes, pad.getType().getElementType());
    Value value = pad.getConstantPaddingValue();
    if (pad->isAncestor(value.getParentBlock()->getParentOp()))
      value = m_builder.clone(*value.getDefiningOp())->getResult(0);
    Value border = linalg::FillOp::create(m_builder, location, value, empty).getResult(0);
    if (llvm::any_of(from.sizes, isZeroInteger)) return border;
    Value inside =
        tensor::ExtractSliceOp::create(m_builder, location, pad.getSource(), from.offsets, from.sizes, from.strides);
    return tensor::InsertSliceOp::create(m_builder, location, inside, border, to, from.sizes, from.strides);
  }

  const Layer& m_layer;
  const Tiling& m_tiling;
  OpBuilder m_builder;
  Location m_location;
};

} // namespace

bool isUniformPadding(tensor::PadOp pad) {
  auto isPlain = [](std::int64_t amount) { return amount >= 0; }; // A dynamic amount is marked by a negative number.
  return pad.getConstantPaddingValue() && llvm::all_of(pad.getStaticLow(), isPlain) &&
         llvm::all_of(pad.getStaticHigh(), isPlain);
}

Layer layerEndingAt(linalg::LinalgOp last) {
  Layer layer{.anchor = asAnchor(last)};
  for (OpOperand* input : last.getDpsInputOperands()) {
    auto producer = input->get().getDefiningOp<linalg::LinalgOp>();
    if (!producer || producer->getNumResults() != 1 || !producer->hasOneUse() || !isRegular(producer)) continue;
    if (layer.epilogue && producer->isBeforeInBlock(layer.anchor.op)) continue;
    if (auto epilogue = joinThrough(last, *input, producer, *producer.getDpsInitOperand(0)))
      layer = {.anchor = asAnchor(producer), .epilogue = epilogue};
  }
  for (OpOperand& output : layer.anchor.op.getDpsInitsMutable())
    layer.initializers.push_back(initializerOf(layer.anchor.op, output));
  return layer;
}

TilingProblem describeLayer(const Layer& layer, bool doubleBuffer) {
  linalg::LinalgOp anchor = layer.anchor.op;
  TilingProblem problem{.cyclesPerPoint = cyclesPerPoint(anchor)};
  double reductionPoints = 1;
  for (auto [extent, kind] : llvm::zip(anchor.getStaticLoopRanges(), anchor.getIteratorTypesArray())) {
    problem.extents.push_back(extent);
    problem.isReduction.push_back(kind == utils::IteratorType::reduction);
    if (problem.isReduction.back()) reductionPoints *= double(extent);
  }

  // With double buffering, each direction in which a buffer travels keeps one more copy of it alive.
  auto addBuffer = [&](const LayerMember& member, OpOperand& operand, bool isLoaded, bool isStored) {
    TileBuffer& buffer = problem.buffers.emplace_back(bufferFor(member, operand, problem.extents.size()));
    buffer.transfers = int(isLoaded) + int(isStored);
    buffer.copies = 1 + (doubleBuffer ? buffer.transfers : 0);
  };
  auto addInputs = [&](const LayerMember& member) {
    linalg::LinalgOp op = member.op;
    for (OpOperand* input : op.getDpsInputOperands())
      if (isa<TensorType>(input->get().getType()) && readsContents(op, *input) &&
          input->get().getDefiningOp() != anchor)
        addBuffer(member, *input, /*isLoaded=*/true, /*isStored=*/false);
  };

  addInputs(layer.anchor);
  for (auto [output, initializer] : llvm::zip(anchor.getDpsInitsMutable(), layer.initializers)) {
    linalg::LinalgOp first = initializer ? initializer->op : anchor;
    addBuffer(layer.anchor, output, readsContents(first, initializer ? *first.getDpsInitOperand(0) : output),
              !layer.epilogue);
    if (initializer) addInputs(*initializer);
  }
  if (layer.epilogue) {
    linalg::LinalgOp epilogue = layer.epilogue->op;
    addInputs(*layer.epilogue);
    for (OpOperand& output : epilogue.getDpsInitsMutable())
      addBuffer(*layer.epilogue, output, readsContents(epilogue, output), /*isStored=*/true);
    problem.cyclesPerPoint += cyclesPerPoint(epilogue) / reductionPoints;
  }
  return problem;
}

void tileLayer(const Layer& layer, const Tiling& tiling) {
  layer.last()->replaceAllUsesWith(LayerTiler(layer, tiling).build());
  layer.last()->erase();
}

} // namespace irscope::lowering
