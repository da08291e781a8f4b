#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"
#include "pass_runner/passes/tiling/TileLoops.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/Dialect/Tensor/Transforms/Transforms.h>
#include <mlir/Dialect/Vector/Transforms/LoweringPatterns.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>
#include <mlir/Transforms/LoopInvariantCodeMotionUtils.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

constexpr std::int64_t maxVectorWidth = 1024;
/// What summing the lanes of a vector costs, counted in loads.
constexpr double laneReductionCost = 4;

bool canVectorize(linalg::LinalgOp op) {
  if (!isRegular(op)) return false;
  // Vectors pack their elements, so they cannot be loaded from memory that holds each `i1` in a byte.
  for (Type type : op->getOperandTypes())
    if (isa<TensorType>(type) && storageType(getElementTypeOrSelf(type)) != getElementTypeOrSelf(type)) return false;
  return llvm::all_of(op.getBlock()->getOperations(), [](Operation& inner) {
    return OpTrait::hasElementwiseMappableTraits(&inner) ||
           isa<arith::ConstantOp, affine::AffineApplyOp, linalg::IndexOp, linalg::YieldOp>(inner);
  });
}

/// The dimensions of an operand that a loop walks, each with its step.
SmallVector<std::pair<unsigned, std::int64_t>, 1> axesWalked(linalg::LinalgOp op, OpOperand& operand, unsigned loop) {
  SmallVector<std::pair<unsigned, std::int64_t>, 1> axes;
  for (auto [axis, index] : llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
    if (std::int64_t step = asLinearIndex(index, op.getNumLoops())->coefficients[loop]) axes.emplace_back(axis, step);
  return axes;
}

/// Loads per element if the vectors run along `loop`; empty if they cannot.
std::optional<double> costAlong(linalg::LinalgOp op, unsigned loop, std::int64_t lanes) {
  bool isReduction = op.getIteratorTypesArray()[loop] == utils::IteratorType::reduction;
  if (isReduction && op.getNumDpsInits() > 1) return std::nullopt;
  double loads = isReduction ? laneReductionCost : 0;
  bool hasExtent = false;
  for (OpOperand& operand : op->getOpOperands()) {
    if (op.isDpsInput(&operand) && !op.payloadUsesValueFromOperand(&operand)) continue;
    auto axes = axesWalked(op, operand, loop);
    if (axes.size() > 1) return std::nullopt;
    hasExtent |= !axes.empty();
    bool isContiguous =
        axes.empty() ||
        (axes.front().second == 1 && llvm::product_of(op.getShape(&operand).drop_front(axes.front().first + 1)) == 1);
    bool staysInRegisters = op.isDpsInit(&operand) && op.getNumReductionLoops() > 0;
    loads += isContiguous || staysInRegisters ? 1 : double(lanes);
  }
  return hasExtent ? std::optional(loads / double(lanes)) : std::nullopt;
}

std::optional<unsigned> chooseVectorLoop(linalg::LinalgOp op, std::int64_t width) {
  std::optional<unsigned> best;
  double bestCost = std::numeric_limits<double>::infinity();
  for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges())) {
    std::optional<double> cost = extent > 1 ? costAlong(op, loop, std::min(extent, width)) : std::nullopt;
    if (cost && *cost <= bestCost) std::tie(best, bestCost) = std::pair(loop, *cost);
  }
  return best;
}

/// Rewrites an op as loops around a one-dimensional op of a vector's length, which upstream then vectorizes. In that
/// form convolutions and pooling are no different from other ops.
class Vectorizer {
public:
  Vectorizer(linalg::LinalgOp op, unsigned vectorLoop, std::int64_t width)
      : m_op(op), m_vectorLoop(vectorLoop), m_rewriter(op), m_location(op.getLoc()), m_steps(op.getNumLoops(), 1) {
    m_steps[vectorLoop] = std::min(width, op.getStaticLoopRanges()[vectorLoop]);
  }

  void run() {
    SmallVector<unsigned> parallel;
    m_op.getParallelDims(parallel);
    Values results = buildTileLoops(m_rewriter, m_location, Tile::whole(m_rewriter, m_op.getStaticLoopRanges()),
                                    parallel, m_steps, m_op.getDpsInits(),
                                    [&](const Tile& tile, ValueRange outputs) { return buildOutputs(tile, outputs); });
    m_rewriter.replaceOp(m_op, results);
    for (linalg::GenericOp strip : m_strips) {
      // A reduction that upstream does not recognise stays a small linalg op.
      FailureOr<linalg::VectorizationResult> vectors = linalg::vectorize(m_rewriter, strip);
      if (succeeded(vectors)) m_rewriter.replaceOp(strip, vectors->replacements);
    }
  }

private:
  /// The elements of an operand that one vector covers: a strip, or a single element.
  struct Strip {
    RankedTensorType type;
    SmallVector<OpFoldResult> offsets, sizes, strides;
  };

  Strip stripOf(OpOperand& operand, const Tile& tile) {
    AffineMap map = m_op.getMatchingIndexingMap(&operand);
    SmallVector<OpFoldResult> ones(map.getNumResults(), m_rewriter.getIndexAttr(1));
    Strip strip{RankedTensorType::get({}, getElementTypeOrSelf(operand.get())),
                affine::makeComposedFoldedMultiResultAffineApply(m_rewriter, m_location, map, tile.offsets), ones,
                ones};
    for (auto [axis, step] : axesWalked(m_op, operand, m_vectorLoop)) {
      strip.type = strip.type.clone({tile.sizes[m_vectorLoop]});
      strip.sizes[axis] = m_rewriter.getIndexAttr(tile.sizes[m_vectorLoop]);
      // Upstream crashes on a view of one element that has a stride.
      if (tile.sizes[m_vectorLoop] > 1) strip.strides[axis] = m_rewriter.getIndexAttr(step);
    }
    return strip;
  }

  Value extract(Value tensor, const Strip& strip) {
    return tensor::ExtractSliceOp::create(m_rewriter, m_location, strip.type, tensor, strip.offsets, strip.sizes,
                                          strip.strides);
  }

  Values buildOutputs(const Tile& tile, ValueRange outputs) {
    SmallVector<Strip> strips;
    Values values;
    for (auto [operand, output] : llvm::zip(m_op.getDpsInitsMutable(), outputs))
      values.push_back(extract(output, strips.emplace_back(stripOf(operand, tile))));
    SmallVector<unsigned> reductions;
    m_op.getReductionDims(reductions);
    values = buildTileLoops(m_rewriter, m_location, tile, reductions, m_steps, values,
                            [&](const Tile& step, ValueRange partial) { return buildStripOp(step, partial); });
    for (auto [value, output, strip] : llvm::zip(values, outputs, strips))
      value = tensor::InsertSliceOp::create(m_rewriter, m_location, value, output, strip.offsets, strip.sizes,
                                            strip.strides);
    return values;
  }

  Values buildStripOp(const Tile& tile, ValueRange outputs) {
    IRMapping body;
    Values operands;
    SmallVector<BlockArgument> arguments;
    for (OpOperand* input : m_op.getDpsInputOperands()) {
      BlockArgument argument = m_op.getMatchingBlockArgument(input);
      if (argument.use_empty()) continue;
      if (!isa<TensorType>(input->get().getType())) {
        body.map(argument, input->get());
      } else if (Strip strip = stripOf(*input, tile); strip.type.getRank() == 0) {
        Values indices = getValueOrCreateConstantIndexOp(m_rewriter, m_location, strip.offsets);
        body.map(argument, tensor::ExtractOp::create(m_rewriter, m_location, input->get(), indices));
      } else {
        operands.push_back(extract(input->get(), strip));
        arguments.push_back(argument);
      }
    }
    llvm::append_range(arguments, m_op.getRegionOutputArgs());

    SmallVector<AffineMap> maps(operands.size(), m_rewriter.getDimIdentityMap());
    for (Type type : outputs.getTypes())
      maps.push_back(m_rewriter.getDimIdentityMap().getSliceMap(0, cast<ShapedType>(type).getRank()));
    m_strips.push_back(linalg::GenericOp::create(m_rewriter, m_location, outputs.getTypes(), operands, outputs, maps,
                                                 m_op.getIteratorTypesArray()[m_vectorLoop],
                                                 [&](OpBuilder& builder, Location, ValueRange elements) {
                                                   body.map(arguments, elements);
                                                   copyBody(builder, tile, body);
                                                 }));
    return m_strips.back().getResults();
  }

  void copyBody(OpBuilder& builder, const Tile& tile, IRMapping& values) {
    for (Operation& inner : *m_op.getBlock()) {
      auto index = dyn_cast<linalg::IndexOp>(inner);
      if (!index) {
        builder.clone(inner, values);
        continue;
      }
      Value position = getValueOrCreateConstantIndexOp(builder, m_location, tile.offsets[index.getDim()]);
      if (index.getDim() == m_vectorLoop)
        position =
            arith::AddIOp::create(builder, m_location, position, linalg::IndexOp::create(builder, m_location, 0));
      values.map(index.getResult(), position);
    }
  }

  linalg::LinalgOp m_op;
  unsigned m_vectorLoop;
  IRRewriter m_rewriter;
  Location m_location;
  SmallVector<std::int64_t> m_steps;
  SmallVector<linalg::GenericOp> m_strips;
};

/// Keeps accumulators in vectors across reduction loops, and lets transfers address the operands themselves.
void tidy(func::FuncOp function, const FrozenRewritePatternSet& folding) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](LoopLikeOpInterface loop) { moveLoopInvariantCode(loop); });
  function.walk([&](LoopLikeOpInterface loop) { (void)hoistLoopInvariantSubsets(rewriter, loop); });
  (void)applyPatternsGreedily(function, folding);
}

struct VectorizePass : LoweringPass<VectorizePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VectorizePass)
  static constexpr llvm::StringLiteral name = "NpuVectorize";
  static constexpr llvm::StringLiteral argument = "npu-vectorize";
  static constexpr llvm::StringLiteral description = "Turn linalg ops on static tensors into loops over vectors";

  VectorizePass() = default;
  VectorizePass(const VectorizePass& other) : LoweringPass(other) {}

  Option<std::int64_t> width{*this, "vector-width", llvm::cl::init(16), llvm::cl::desc("Elements in a vector")};

  LogicalResult lower(ModuleOp module) {
    if (width < 1 || width > maxVectorWidth)
      return emitError(module.getLoc()) << "vector-width must be from 1 to " << maxVectorWidth;
    FrozenRewritePatternSet folding = foldingPatterns();
    int total = 0;
    for (auto function : module.getOps<func::FuncOp>()) {
      SmallVector<linalg::LinalgOp> ops;
      function.walk([&](linalg::LinalgOp op) { ops.push_back(op); });
      total += int(ops.size());
      bool changed = false;
      for (linalg::LinalgOp op : ops) {
        std::optional<unsigned> loop = canVectorize(op) ? chooseVectorLoop(op, width) : std::nullopt;
        if (loop) Vectorizer(op, *loop, width).run();
        changed |= loop.has_value();
      }
      if (changed) tidy(function, folding);
    }
    int left = 0;
    module.walk([&](linalg::LinalgOp) { ++left; });
    if (left > 0)
      emitRemark(module.getLoc()) << left << " of " << total << " linalg ops stay scalar: single elements, gathers, "
                                  << "booleans, dynamic shapes, irregular indexing and buffers are not vectorized";
    return success();
  }

  RewritePatternSet foldingPatterns() {
    RewritePatternSet patterns(&getContext());
    tensor::populateFoldTensorSubsetOpPatterns(patterns);
    scf::ForOp::getCanonicalizationPatterns(patterns, &getContext());
    vector::populateVectorMultiReductionLoweringPatterns(patterns,
                                                         vector::VectorMultiReductionLowering::InnerReduction);
    return patterns;
  }
};

} // namespace

std::unique_ptr<Pass> createVectorizePass() { return std::make_unique<VectorizePass>(); }

} // namespace irscope::lowering
