#include "pass_runner/passes/kernels/Kernels.h"
#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"
#include "pass_runner/passes/target/ModuleTarget.h"
#include "pass_runner/passes/tiling/Layer.h"

#include <map>

using namespace mlir;

namespace irscope::lowering {
namespace {

/// Keeps every size in bytes far from overflow.
constexpr double maxTensorElements = 1e12;

LogicalResult checkType(Operation* op, Type type) {
  if (isa<BaseMemRefType>(type))
    return refuse(op) << "it works on " << type << ", and the pipeline starts from tensors";
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor) return success();
  if (!tensor.hasStaticShape())
    return refuse(op) << type << " has a dynamic shape, and a schedule fixes every size and address";
  if (Attribute encoding = cast<RankedTensorType>(tensor).getEncoding(); encoding && isa<linalg::LinalgOp>(op))
    return refuse(op) << type << " has an encoding, and tiles are cut from dense tensors";
  if (!storageType(tensor.getElementType())) return refuse(op) << "the size of an element of " << type << " is unknown";
  double elements = 1;
  for (std::int64_t size : tensor.getShape()) elements *= double(size);
  return elements <= maxTensorElements ? success() : LogicalResult(refuse(op) << type << " is too large");
}

LogicalResult checkOp(Operation* op) {
  for (Type type : op->getOperandTypes())
    if (failed(checkType(op, type))) return mlir::failure();
  for (Type type : op->getResultTypes())
    if (failed(checkType(op, type))) return mlir::failure();
  WalkResult calls = op->walk([](func::CallOp call) -> WalkResult {
    return refuse(call) << "@" << call.getCallee() << " is not inlined; npu-prepare inlines callees of one block";
  });
  if (calls.wasInterrupted()) return mlir::failure();

  // A scalar is computed again inside each kernel that needs it.
  if (llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType>) || isMemoryEffectFree(op)) return success();
  return refuse(op) << "it may have side effects and has a result that is no tensor, so no task can pass it on";
}

LogicalResult checkSchedulable(func::FuncOp network) {
  if (!network.getBody().hasOneBlock()) return refuse(network) << "it branches, and a schedule has no control flow";
  for (Operation& op : network.getOps())
    if (failed(checkOp(&op))) return mlir::failure();
  for (Type type : llvm::concat<const Type>(network.getArgumentTypes(), network.getResultTypes())) {
    if (failed(checkType(network, type))) return mlir::failure();
    if (!isa<TensorType>(type)) return refuse(network) << "its inputs and outputs must be tensors, but one is " << type;
  }
  return success();
}

/// Whether the op needs no kernel: bufferization makes a view, a DMA or nothing of it.
bool onlyNamesOrMovesData(Operation* op) {
  if (isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op)) {
    auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
    return slice.getOffsets().empty() && slice.getSizes().empty() &&
           llvm::all_of(slice.getStaticStrides(), [](std::int64_t stride) { return stride > 0; });
  }
  return isa<arith::ConstantOp, tensor::EmptyOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp, func::ReturnOp>(op);
}

/// Turns padding that no layer has absorbed into a layer: a copy of the padded tensor.
linalg::LinalgOp copyAfter(tensor::PadOp pad) {
  OpBuilder builder(pad->getNextNode());
  Value empty = tensor::EmptyOp::create(builder, pad.getLoc(), pad.getType(), ValueRange());
  auto copy = linalg::CopyOp::create(builder, pad.getLoc(), pad.getResult(), empty);
  pad.getResult().replaceAllUsesExcept(copy.getResult(0), copy);
  return copy;
}

struct TilePass : LoweringPass<TilePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TilePass)
  static constexpr llvm::StringLiteral name = "NpuTile";
  static constexpr llvm::StringLiteral argument = "npu-tile";
  static constexpr llvm::StringLiteral description =
      "Tile each layer, with its padding, fill and activation, until its working set fits CMX";

  TilePass() = default;
  TilePass(const TilePass& other) : LoweringPass(other) {}

  ListOption<std::int64_t> tileSizes{
      *this, "tile-sizes",
      llvm::cl::desc("Tile sizes for the leading loops of every contraction; 0 leaves a loop to the pass")};
  Option<bool> doubleBuffer{*this, "double-buffer", llvm::cl::init(true),
                            llvm::cl::desc("Leave room to transfer one tile while another is computed")};

  LogicalResult lower(ModuleOp module) {
    if (llvm::any_of(tileSizes, [](std::int64_t size) { return size < 0; }))
      return emitError(module.getLoc(), "tile-sizes must not be negative");
    FailureOr<Chip> chip = declaredChip(module);
    if (failed(chip)) return mlir::failure();
    m_chip = *chip;
    KernelLibrary kernels(module);
    for (func::FuncOp network : networksIn(module)) {
      if (network->hasAttr(tiledAttribute)) continue;
      if (failed(checkSchedulable(network)) || failed(tileNetwork(network, kernels))) return mlir::failure();
      network->setAttr(tiledAttribute, UnitAttr::get(&getContext()));
      if (doubleBuffer) network->setAttr(doubleBufferAttribute, UnitAttr::get(&getContext()));
    }
    return success();
  }

private:
  struct Summary {
    int layers = 0;
    int splitReductions = 0;
    std::int64_t largestWorkingSet = 0;
  };

  /// Goes from the last op to the first, so that an op which all of its users have absorbed is dead when it is reached.
  LogicalResult tileNetwork(func::FuncOp network, KernelLibrary& kernels) {
    Summary summary;
    Block& body = network.getBody().front();
    for (Operation* op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(body)))) {
      auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
      auto pad = dyn_cast<tensor::PadOp>(op);
      if (isOpTriviallyDead(op)) {
        op->erase();
      } else if (linalgOp && isRegular(linalgOp)) {
        if (failed(tileEndingAt(linalgOp, summary))) return mlir::failure();
      } else if (pad && isUniformPadding(pad) && pad.getType().getNumElements() > 0) {
        if (failed(tileEndingAt(copyAfter(pad), summary))) return mlir::failure();
        pad.erase();
      } else if (!onlyNamesOrMovesData(op) &&
                 (op->getNumResults() == 0 || llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))) {
        emitRemark(op->getLoc()) << "'" << op->getName() << "' cannot be tiled; it becomes one software task on DDR";
        if (failed(kernels.outlineWhole(op))) return mlir::failure();
      }
    }
    tidyIndexArithmetic(network);
    emitRemark(network.getLoc()) << "@" << network.getName() << ": layers " << summary.layers << ", split reductions "
                                 << summary.splitReductions << ", largest working set " << summary.largestWorkingSet
                                 << " of " << m_chip.cmxBytes << " bytes";
    return success();
  }

  LogicalResult tileEndingAt(linalg::LinalgOp last, Summary& summary) {
    Layer layer = layerEndingAt(last);
    TilingProblem problem = describeLayer(layer, doubleBuffer);
    if (isContraction(layer.anchor.op)) problem.limits = tileSizes;
    problem.limits.resize(problem.extents.size());
    problem.cmxBytes = m_chip.freeCmxBytes();
    problem.npuTiles = m_chip.tiles;
    problem.dmaPorts = m_chip.dmaPorts;

    auto [entry, isNew] = m_tilings.try_emplace(problem);
    if (isNew) entry->second = chooseTiling(problem);
    const Tiling& tiling = entry->second;
    if (!tiling.fits)
      return refuse(layer.anchor.op) << "its smallest tiles"
                                     << (llvm::any_of(problem.limits, std::identity()) ? " with these tile-sizes" : "")
                                     << " need " << tiling.cmxBytes << " bytes, too much for a CMX of "
                                     << problem.cmxBytes;
    ++summary.layers;
    summary.splitReductions +=
        llvm::any_of(tiling.reductionLoops, [&](unsigned loop) { return tiling.sizes[loop] < problem.extents[loop]; });
    summary.largestWorkingSet = std::max(summary.largestWorkingSet, tiling.cmxBytes);
    tileLayer(layer, tiling);
    return success();
  }

  /// Canonicalization would also fold slices of uniform weights into constants of their own.
  static void tidyIndexArithmetic(func::FuncOp network) {
    Block& body = network.getBody().front();
    DenseMap<Attribute, Value> constants;
    network.walk([&](arith::ConstantIndexOp constant) {
      auto [entry, isNew] = constants.try_emplace(constant.getValue(), constant);
      if (isNew) return constant->moveBefore(&body, body.begin());
      constant.replaceAllUsesWith(entry->second);
      constant.erase();
    });
    eraseDeadOps(network);
  }

  Chip m_chip;
  std::map<TilingProblem, Tiling> m_tilings; ///< Networks repeat their layers.
};

} // namespace

std::unique_ptr<Pass> createTilePass() { return std::make_unique<TilePass>(); }

} // namespace irscope::lowering
