#include "pass_runner/passes/support/LoweringPass.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/IR/Iterators.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

using namespace mlir;

namespace irscope::lowering {

void addLoweringDialects(DialectRegistry& registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect, bufferization::BufferizationDialect, func::FuncDialect,
                  linalg::LinalgDialect, math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                  tensor::TensorDialect, ub::UBDialect, vector::VectorDialect>();
}

SmallVector<func::FuncOp> networksIn(ModuleOp module) {
  SmallVector<func::FuncOp> networks;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal()) networks.push_back(function);
  return networks;
}

InFlightDiagnostic refuse(Operation* op) {
  return emitError(op->getLoc()) << "cannot schedule '" << op->getName() << "': ";
}

void eraseDeadOps(func::FuncOp function) {
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation* op) {
    if (isOpTriviallyDead(op)) op->erase();
  });
}

void canonicalize(ArrayRef<func::FuncOp> functions) {
  if (functions.empty()) return;
  MLIRContext* context = functions.front()->getContext();
  RewritePatternSet patterns(context);
  for (Dialect* dialect : context->getLoadedDialects()) dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    op.getCanonicalizationPatterns(patterns, context);
  FrozenRewritePatternSet frozen(std::move(patterns));
  // Stopping short of a fixed point leaves valid IR.
  for (func::FuncOp function : functions)
    (void)applyPatternsGreedily(function, frozen, GreedyRewriteConfig().setUseTopDownTraversal());
}

} // namespace irscope::lowering
