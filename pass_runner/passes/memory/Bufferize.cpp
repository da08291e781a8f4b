#include "pass_runner/passes/kernels/Kernels.h"
#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h>
#include <mlir/Dialect/Bufferization/Transforms/Passes.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

/// Calls `visit` for each operand of a kernel call that must lie in CMX, in program order.
void forEachTileOperand(func::FuncOp network, const SymbolTable& symbols,
                        function_ref<void(OpOperand& operand, func::FuncOp kernel)> visit) {
  network.walk([&](func::CallOp call) {
    auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!isKernel(kernel)) return;
    for (OpOperand& operand : call->getOpOperands())
      if (isa<ShapedType>(operand.get().getType()) && !kernel.getArgAttr(operand.getOperandNumber(), inDdrAttribute))
        visit(operand, kernel);
  });
}

/// Gives each tile a buffer of its own. Left alone, bufferization would have kernels work on views of whole tensors.
class TileCopier {
public:
  void giveOwnBuffer(OpOperand& operand, func::FuncOp kernel) {
    OpOperand* use = &operand;
    if (kernel.getArgAttr(operand.getOperandNumber(), outputAttribute)) {
      m_computed.insert(operand.getOwner());
      // A partial sum gets its buffer before the reduction loops.
      while (OpOperand* start = loopStartOf(use->get())) use = start;
    }
    Value tile = use->get();
    if (hasOwnBuffer(tile)) return;
    OpBuilder builder(use->getOwner());
    Value contents = tile.getDefiningOp<tensor::EmptyOp>() ? Value() : tile;
    use->set(bufferization::AllocTensorOp::create(builder, operand.getOwner()->getLoc(),
                                                  cast<RankedTensorType>(tile.getType()), ValueRange(), contents));
  }

private:
  static OpOperand* loopStartOf(Value value) {
    if (auto loop = value.getDefiningOp<scf::ForOp>()) return loop.getTiedLoopInit(cast<OpResult>(value));
    auto argument = dyn_cast<BlockArgument>(value);
    auto loop = argument ? dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp()) : nullptr;
    return loop ? loop.getTiedLoopInit(argument) : nullptr;
  }

  bool hasOwnBuffer(Value tile) const {
    while (true) {
      if (OpOperand* start = loopStartOf(tile))
        tile = start->get();
      else if (auto insertion = tile.getDefiningOp<tensor::InsertSliceOp>())
        tile = insertion.getDest();
      else
        return tile.getDefiningOp<bufferization::AllocTensorOp>() || m_computed.contains(tile.getDefiningOp());
    }
  }

  DenseSet<Operation*> m_computed; ///< Calls whose results are tiles.
};

/// CSE merges empty tensors, and results that must be written in place cannot share one.
void unshareEmptyTensors(func::FuncOp network) {
  SmallVector<OpOperand*> uses;
  network.walk([&](tensor::EmptyOp empty) { llvm::append_range(uses, llvm::make_pointer_range(empty->getUses())); });
  for (OpOperand* use : uses) use->set(OpBuilder(use->getOwner()).clone(*use->get().getDefiningOp())->getResult(0));
  eraseDeadOps(network);
}

void protectInputs(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()) && !function.getArgAttr(argument.getArgNumber(), outputAttribute))
      function.setArgAttr(argument.getArgNumber(), bufferization::BufferizationDialect::kWritableAttrName,
                          BoolAttr::get(function.getContext(), false));
}

LogicalResult bufferizeInPlace(ModuleOp module) {
  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.setFunctionBoundaryTypeConversion(bufferization::LayoutMapOption::IdentityLayoutMap);
  options.allowUnknownOps = true;
  options.allowReturnAllocsFromLoops = true;
  options.bufferAlignment = 0;
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(module, options, state))) return failure();
  // Once their loops stop carrying buffers, kernels are seen to return the very buffers that they were given. Without
  // those results, the loops around their calls stop carrying buffers too.
  canonicalize(llvm::filter_to_vector(module.getOps<func::FuncOp>(), isKernel));
  if (failed(bufferization::dropEquivalentBufferResults(module))) return failure();
  canonicalize(networksIn(module));
  return success();
}

/// Makes the temporaries of software kernels further outputs, so that the schedule gives them addresses too.
void passScratchToKernels(ModuleOp module, const SymbolTable& symbols) {
  DenseMap<Operation*, SmallVector<MemRefType>> scratch;
  Builder builder(module);
  auto attributes = builder.getDictionaryAttr({builder.getNamedAttr(inDdrAttribute, builder.getUnitAttr()),
                                               builder.getNamedAttr(outputAttribute, builder.getUnitAttr())});
  for (auto kernel : module.getOps<func::FuncOp>()) {
    unsigned count = kernel.getNumArguments();
    if (!isKernel(kernel) || count == 0 || kernel.getArgAttrDict(count - 1) != attributes) continue;
    for (auto alloc : llvm::make_early_inc_range(kernel.getOps<memref::AllocOp>())) {
      if (!alloc.getType().hasStaticShape() || !storageType(alloc.getType().getElementType())) continue;
      (void)kernel.insertArgument(kernel.getNumArguments(), alloc.getType(), attributes, alloc.getLoc());
      scratch[kernel].push_back(alloc.getType());
      alloc.replaceAllUsesWith(kernel.getArguments().back());
      alloc.erase();
    }
  }
  module.walk([&](func::CallOp call) {
    OpBuilder caller(call);
    for (MemRefType type : scratch.lookup(symbols.lookup(call.getCallee())))
      call.getOperandsMutable().append(memref::AllocOp::create(caller, call.getLoc(), type).getResult());
  });
}

/// Moves a buffer and its views to CMX.
void moveToCmx(Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type || type.getMemorySpace()) return;
  buffer.setType(
      MemRefType(MemRefType::Builder(type).setMemorySpace(StringAttr::get(type.getContext(), cmxSpaceName))));
  for (Operation* user : buffer.getUsers())
    if (isa<ViewLikeOpInterface>(user)) moveToCmx(user->getResult(0));
}

struct BufferizePass : LoweringPass<BufferizePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BufferizePass)
  static constexpr llvm::StringLiteral name = "NpuBufferize";
  static constexpr llvm::StringLiteral argument = "npu-bufferize";
  static constexpr llvm::StringLiteral description =
      "Bufferize in one shot, with whole tensors in DDR, tiles in CMX, and copies between them";

  LogicalResult lower(ModuleOp module) {
    SymbolTable symbols(module);
    SmallVector<func::FuncOp> networks = networksIn(module);
    for (func::FuncOp network : networks) {
      if (!network->hasAttr(tiledAttribute)) return refuse(network) << "it is not tiled; run npu-tile first";
      WalkResult leftovers = network.walk([](Operation* op) -> WalkResult {
        if (!isa<linalg::LinalgOp, VectorTransferOpInterface>(op)) return WalkResult::advance();
        return refuse(op) << "it is in no kernel; run npu-outline-kernels right after npu-tile";
      });
      if (leftovers.wasInterrupted()) return failure();
      if (llvm::any_of(network.getResultTypes(), llvm::IsaPred<MemRefType>))
        return refuse(network) << "it is bufferized already";
    }

    for (func::FuncOp network : networks) {
      unshareEmptyTensors(network);
      TileCopier copier;
      forEachTileOperand(network, symbols,
                         [&](OpOperand& operand, func::FuncOp kernel) { copier.giveOwnBuffer(operand, kernel); });
    }
    for (auto function : module.getOps<func::FuncOp>())
      if (!function.isExternal()) protectInputs(function);
    if (failed(bufferizeInPlace(module))) return failure();
    passScratchToKernels(module, symbols);

    // One-shot bufferization gives all arguments of a function the same memory space, so spaces are set afterwards.
    for (func::FuncOp network : networks)
      forEachTileOperand(network, symbols, [](OpOperand& operand, func::FuncOp kernel) {
        moveToCmx(operand.get());
        moveToCmx(kernel.getArgument(operand.getOperandNumber()));
        kernel.setType(
            FunctionType::get(kernel.getContext(), kernel.front().getArgumentTypes(), kernel.getResultTypes()));
      });
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createBufferizePass() { return std::make_unique<BufferizePass>(); }

} // namespace irscope::lowering
