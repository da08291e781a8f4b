#include "pass_runner/passes/support/LinalgFacts.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

bool addTerms(AffineExpr expression, std::int64_t factor, LinearIndex& index) {
  if (auto loop = dyn_cast<AffineDimExpr>(expression)) {
    index.coefficients[loop.getPosition()] += factor;
    return true;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expression)) {
    index.constant += factor * constant.getValue();
    return constant.getValue() >= 0;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (expression.getKind() == AffineExprKind::Add)
    return addTerms(binary.getLHS(), factor, index) && addTerms(binary.getRHS(), factor, index);
  if (expression.getKind() != AffineExprKind::Mul) return false;
  auto multiplier = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return multiplier && multiplier.getValue() > 0 && addTerms(binary.getLHS(), factor * multiplier.getValue(), index);
}

bool writesEachElementOnce(linalg::LinalgOp op, OpOperand& output) {
  AffineMap map = op.getMatchingIndexingMap(&output);
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true)) return false;
  for (auto [index, size] : llvm::zip(map.getResults(), op.getShape(&output)))
    if (isa<AffineConstantExpr>(index) && size != 1) return false;
  for (auto [loop, kind, extent] : llvm::enumerate(op.getIteratorTypesArray(), op.getStaticLoopRanges()))
    if (extent > 1 && map.isFunctionOfDim(loop) != (kind == utils::IteratorType::parallel)) return false;
  return true;
}

} // namespace

std::optional<LinearIndex> asLinearIndex(AffineExpr expression, unsigned loops) {
  LinearIndex index;
  index.coefficients.resize(loops);
  return addTerms(expression, 1, index) ? std::optional(index) : std::nullopt;
}

bool isRegular(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics() || op.hasDynamicShape() || op->getNumResults() == 0) return false;
  if (!isMemoryEffectFree(op) || op.getBlock()
                                     ->walk([](Operation* inner) {
                                       return isMemoryEffectFree(inner) ? WalkResult::advance()
                                                                        : WalkResult::interrupt();
                                     })
                                     .wasInterrupted())
    return false;
  for (OpOperand& operand : op->getOpOperands()) {
    if (llvm::is_contained(op.getShape(&operand), 0)) return false;
    for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults())
      if (!asLinearIndex(index, op.getNumLoops())) return false;
  }
  return llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand& output) { return writesEachElementOnce(op, output); });
}

bool isContraction(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || op.getNumDpsInits() != 1) return false;
  if (llvm::count_if(op.getDpsInputs(), [](Value input) { return isa<ShapedType>(input.getType()); }) != 2)
    return false;
  // Pooling is a convolution by interface, but only looks at the shape of its window.
  if (isa<linalg::ConvolutionOpInterface, linalg::QuantizedMatmulOp, linalg::QuantizedBatchMatmulOp>(op.getOperation()))
    return op.payloadUsesValueFromOperand(op.getDpsInputOperand(1));
  return linalg::detail::isContractionBody(*op.getBlock(), [](Operation* product, Operation* sum) {
    return (isa<arith::MulFOp>(product) && isa<arith::AddFOp>(sum)) ||
           (isa<arith::MulIOp>(product) && isa<arith::AddIOp>(sum));
  });
}

bool isFreeToRepeat(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() > 0 || op->getNumResults() != 1) return false;
  if (op.payloadUsesValueFromOperand(op.getDpsInitOperand(0))) return false;
  if (op.getBlock()->without_terminator().empty()) return true;
  return llvm::none_of(op.getDpsInputs(), [](Value input) { return isa<ShapedType>(input.getType()); }) &&
         llvm::all_of(op.getBlock()->getOperations(), [](Operation& inner) {
           return isa<arith::ArithDialect, linalg::LinalgDialect>(inner.getDialect());
         });
}

bool readsContents(linalg::LinalgOp op, OpOperand& operand) {
  return op.payloadUsesValueFromOperand(&operand) && !operand.get().getDefiningOp<tensor::EmptyOp>();
}

Type storageType(Type element) {
  if (element.isIndex()) return IntegerType::get(element.getContext(), 64);
  if (!element.isIntOrFloat()) return {};
  unsigned bits = element.getIntOrFloatBitWidth();
  unsigned stored = std::max<unsigned>(8, llvm::PowerOf2Ceil(bits));
  if (stored == bits) return element;
  return element.isInteger() ? IntegerType::get(element.getContext(), stored) : Type();
}

std::int64_t elementBytes(Type element) { return storageType(element).getIntOrFloatBitWidth() / 8; }

std::int64_t storageBytes(ShapedType type) { return type.getNumElements() * elementBytes(type.getElementType()); }

} // namespace irscope::lowering
