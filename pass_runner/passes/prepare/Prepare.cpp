#include "pass_runner/passes/support/LoweringPass.h"

#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/Dialect/SCF/Utils/Utils.h>
#include <mlir/Dialect/Tensor/Transforms/Transforms.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

constexpr llvm::StringLiteral tosaToLinalg =
    "func.func(tosa-infer-shapes,canonicalize,tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,"
    "tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor)";

/// A longer loop is left whole, and becomes one software task.
constexpr std::int64_t maxUnrolledTrips = 1024;

/// MLIR's inliner would refuse every callee that holds a foreign op.
class CallInliner {
public:
  explicit CallInliner(ModuleOp module) : m_symbols(module) {}

  LogicalResult inlineInto(func::FuncOp function) {
    if (m_finished.contains(function)) return success();
    if (!m_started.insert(function).second) return refuse(function) << "@" << function.getName() << " calls itself";
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) { calls.push_back(call); });
    for (func::CallOp call : calls) {
      auto callee = m_symbols.lookup<func::FuncOp>(call.getCallee());
      if (!callee || !callee.getBody().hasOneBlock()) continue;
      if (failed(inlineInto(callee))) return failure();
      replaceWithBody(call, callee.getBody().front());
    }
    m_finished.insert(function);
    return success();
  }

private:
  static void replaceWithBody(func::CallOp call, Block& body) {
    OpBuilder builder(call);
    IRMapping values;
    values.map(body.getArguments(), call.getOperands());
    for (Operation& op : body.without_terminator())
      builder.clone(op, values)->walk([&](Operation* copy) {
        copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
      });
    for (auto [result, returned] : llvm::zip(call.getResults(), body.getTerminator()->getOperands()))
      result.replaceAllUsesWith(values.lookup(returned));
    call.erase();
  }

  SymbolTable m_symbols;
  DenseSet<Operation*> m_started;
  DenseSet<Operation*> m_finished;
};

void eraseUnusedFunctions(ModuleOp module) {
  DenseSet<StringAttr> named;
  // SymbolTable gives no answer about uses in a module with unregistered ops.
  module.walk([&](Operation* op) {
    op->getAttrDictionary().walk([&](SymbolRefAttr symbol) { named.insert(symbol.getRootReference()); });
  });
  for (auto function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (function.isPrivate() && !named.contains(function.getSymNameAttr())) function.erase();
}

/// A network's inputs and outputs lie in memory, so a number among them becomes a tensor without dimensions.
void boxScalars(func::FuncOp network) {
  if (!network.getBody().hasOneBlock()) return;
  Block& body = network.front();
  OpBuilder builder = OpBuilder::atBlockBegin(&body);
  for (BlockArgument input : body.getArguments()) {
    if (!input.getType().isIntOrIndexOrFloat()) continue;
    input.setType(RankedTensorType::get({}, input.getType()));
    auto number = tensor::ExtractOp::create(builder, input.getLoc(), input);
    input.replaceAllUsesExcept(number, number);
  }
  Operation* exit = body.getTerminator();
  builder.setInsertionPoint(exit);
  for (OpOperand& output : exit->getOpOperands())
    if (Type type = output.get().getType(); type.isIntOrIndexOrFloat())
      output.set(
          tensor::SplatOp::create(builder, output.get().getLoc(), output.get(), RankedTensorType::get({}, type)));
  network.setType(builder.getFunctionType(body.getArgumentTypes(), exit->getOperandTypes()));
}

/// Unrolling lets the layers inside a loop be tiled like any others.
bool unrollLoopsOverLayers(func::FuncOp network) {
  bool unrolled = false;
  for (scf::ForOp loop : llvm::to_vector(network.getOps<scf::ForOp>())) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    bool holdsLayers = loop.walk([](linalg::LinalgOp) { return WalkResult::interrupt(); }).wasInterrupted();
    if (holdsLayers && trips && !trips->isZero() && trips->ule(maxUnrolledTrips))
      unrolled |= succeeded(loopUnrollFull(loop));
  }
  return unrolled;
}

/// Reshapes by way of one dimension, which every static reshape can.
LogicalResult simplifyReshape(tensor::ReshapeOp reshape, PatternRewriter& rewriter) {
  auto from = dyn_cast<RankedTensorType>(reshape.getSource().getType());
  auto to = dyn_cast<RankedTensorType>(reshape.getType());
  if (!from || !to || !from.hasStaticShape() || !to.hasStaticShape() || from.getRank() == 0 || to.getRank() == 0)
    return failure();
  auto oneGroup = [](RankedTensorType type) {
    return SmallVector<ReassociationIndices>{llvm::to_vector<2>(llvm::seq(type.getRank()))};
  };
  Value flat = tensor::CollapseShapeOp::create(rewriter, reshape.getLoc(), reshape.getSource(), oneGroup(from));
  rewriter.replaceOpWithNewOp<tensor::ExpandShapeOp>(reshape, to, flat, oneGroup(to));
  return success();
}

LogicalResult decomposeSoftmax(linalg::SoftmaxOp softmax, PatternRewriter& rewriter) {
  if (!softmax.hasPureTensorSemantics()) return failure();
  FailureOr<SmallVector<Value>> parts = softmax.decomposeOperation(rewriter);
  if (succeeded(parts)) rewriter.replaceOp(softmax, *parts);
  return parts;
}

LogicalResult decomposePack(linalg::PackOp pack, PatternRewriter& rewriter) {
  return linalg::lowerPack(rewriter, pack, /*lowerPadLikeWithInsertSlice=*/false);
}

LogicalResult decomposeUnpack(linalg::UnPackOp unpack, PatternRewriter& rewriter) {
  return linalg::lowerUnPack(rewriter, unpack);
}

LogicalResult splatToFill(tensor::SplatOp splat, PatternRewriter& rewriter) {
  Value empty = tensor::EmptyOp::create(rewriter, splat.getLoc(), splat.getType(), splat.getDynamicSizes());
  rewriter.replaceOpWithNewOp<linalg::FillOp>(splat, splat.getInput(), empty);
  return success();
}

void decomposeCompositeOps(func::FuncOp network) {
  RewritePatternSet patterns(network.getContext());
  patterns.add(simplifyReshape).add(decomposeSoftmax).add(decomposePack).add(decomposeUnpack).add(splatToFill);
  tensor::populateDecomposeTensorConcatPatterns(patterns);
  (void)applyPatternsGreedily(network, std::move(patterns));
}

bool holds(ModuleOp module, function_ref<bool(Operation*)> isSought) {
  return module.walk([&](Operation* op) { return isSought(op) ? WalkResult::interrupt() : WalkResult::advance(); })
      .wasInterrupted();
}

bool isTosa(Operation* op) { return op->getName().getDialectNamespace() == "tosa"; }

bool isArithmeticOnTensors(Operation* op) {
  return OpTrait::hasElementwiseMappableTraits(op) && llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

struct PreparePass : LoweringPass<PreparePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PreparePass)
  static constexpr llvm::StringLiteral name = "NpuPrepare";
  static constexpr llvm::StringLiteral argument = "npu-prepare";
  static constexpr llvm::StringLiteral description =
      "Inline calls, lower TOSA, unroll loops over layers, and break composite ops into linalg ops and slices";

  LogicalResult lower(ModuleOp module) {
    if (networksIn(module).empty()) return refuse(module) << "it has no public func.func with a body";
    CallInliner inliner(module);
    for (func::FuncOp network : networksIn(module))
      if (failed(inliner.inlineInto(network))) return failure();
    eraseUnusedFunctions(module);

    if (holds(module, isTosa) && failed(runUpstream(tosaToLinalg, module))) return failure();
    if (holds(module, isArithmeticOnTensors) && failed(runUpstream("convert-elementwise-to-linalg", module)))
      return failure();
    for (func::FuncOp network : networksIn(module)) {
      boxScalars(network);
      decomposeCompositeOps(network);
      do canonicalize(network);
      while (unrollLoopsOverLayers(network));
    }
    return success();
  }

  LogicalResult runUpstream(StringRef pipeline, ModuleOp module) {
    OpPassManager passes(ModuleOp::getOperationName());
    return success(succeeded(parsePassPipeline(pipeline, passes)) && succeeded(runPipeline(passes, module)));
  }
};

} // namespace

std::unique_ptr<Pass> createPreparePass() { return std::make_unique<PreparePass>(); }

} // namespace irscope::lowering
