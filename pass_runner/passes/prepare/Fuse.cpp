#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"

#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

// Each operand of a fused op needs a buffer in CMX, and each fusion copies the body.
constexpr unsigned maxFusedOperands = 10;
constexpr unsigned maxFusedBodyOps = 128;

/// The one value that all elements of `tensor` have, or null.
Value uniformValue(OpBuilder& builder, Value tensor) {
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return fill.value().getType() == getElementTypeOrSelf(tensor) ? fill.value() : Value();
  SplatElementsAttr splat;
  if (!matchPattern(tensor, m_Constant(&splat))) return {};
  return arith::ConstantOp::materialize(builder, splat.getSplatValue<Attribute>(), splat.getElementType(),
                                        tensor.getLoc());
}

/// Upstream's driver fuses whatever it can. That would turn a contraction into an op that no DPU runs, fold uniform
/// weights away, and repeat a producer's arithmetic for each element that a broadcast makes of it.
class Fuser {
public:
  explicit Fuser(MLIRContext* context) : m_rewriter(context) {}

  void fuseAll(Block& block) {
    for (linalg::LinalgOp op : llvm::to_vector(block.getOps<linalg::LinalgOp>()))
      if (op.hasPureTensorSemantics() && !isa<linalg::FillOp>(op)) fuseProducersInto(op);
  }

private:
  void fuseProducersInto(linalg::LinalgOp op) {
    m_rewriter.setInsertionPoint(op);
    startFromFills(op);
    linalg::GenericOp generic = keepsItsName(op) ? nullptr : generalize(op);
    if (!generic) return;
    generic = withoutUniformInputs(generic);
    while (OpOperand* operand = nextToFuse(generic)) generic = withoutUniformInputs(fuse(*operand));
    if (std::optional<Value> value = uniformResult(generic))
      m_rewriter.replaceOpWithNewOp<linalg::FillOp>(generic, *value, generic.getDpsInits());
  }

  /// A fill can be done tile by tile in CMX, whereas a constant would have to be loaded.
  void startFromFills(linalg::LinalgOp op) {
    for (OpOperand& init : op.getDpsInitsMutable()) {
      if (!init.get().getDefiningOp<arith::ConstantOp>()) continue;
      Value value = uniformValue(m_rewriter, init.get());
      if (!value) continue;
      Value empty = tensor::EmptyOp::create(m_rewriter, op.getLoc(), init.get().getType(), ValueRange());
      init.set(linalg::FillOp::create(m_rewriter, op.getLoc(), value, empty).getResult(0));
    }
  }

  static bool keepsItsName(linalg::LinalgOp op) {
    if (isa<linalg::ConvolutionOpInterface>(op.getOperation())) return true;
    return !isa<linalg::GenericOp>(op) && isContraction(op) && llvm::none_of(op.getDpsInputs(), [](Value input) {
      auto producer = input.getDefiningOp<linalg::GenericOp>();
      return producer && onlyRearranges(producer);
    });
  }

  linalg::GenericOp generalize(linalg::LinalgOp op) {
    if (auto generic = dyn_cast<linalg::GenericOp>(op.getOperation())) return generic;
    return linalg::generalizeNamedOp(m_rewriter, op).value_or(nullptr);
  }

  static bool onlyRearranges(linalg::GenericOp op) {
    return isFreeToRepeat(op) && op.getNumDpsInputs() == 1 && op.getBody()->without_terminator().empty();
  }

  static std::optional<Value> uniformResult(linalg::GenericOp op) {
    if (!isRegular(op) || !isFreeToRepeat(op)) return std::nullopt;
    Value yielded = op.getBody()->getTerminator()->getOperand(0);
    return yielded.getParentBlock() != op.getBody() ? std::optional(yielded) : std::nullopt;
  }

  linalg::GenericOp withoutUniformInputs(linalg::GenericOp op) {
    m_rewriter.setInsertionPoint(op);
    if (!isContraction(op))
      for (OpOperand* input : op.getDpsInputOperands())
        if (Value value = uniformValue(m_rewriter, input->get()))
          op.getMatchingBlockArgument(input).replaceAllUsesWith(value);
    op = linalg::deduplicateOperandsAndRemoveDeadResults(m_rewriter, op, /*removeOutputs=*/false).value_or(op);
    m_rewriter.setInsertionPoint(op);
    return op;
  }

  static OpOperand* nextToFuse(linalg::GenericOp consumer) {
    for (OpOperand* input : consumer.getDpsInputOperands())
      if (isWorthFusing(consumer, *input) && linalg::areElementwiseOpsFusable(input)) return input;
    return nullptr;
  }

  static bool isWorthFusing(linalg::GenericOp consumer, OpOperand& input) {
    auto producer = input.get().getDefiningOp<linalg::GenericOp>();
    if (!producer || producer->getNumResults() != 1 || !isRegular(producer)) return false;
    if (producer.payloadUsesValueFromOperand(producer.getDpsInitOperand(0))) return false;
    // An operand that alone gives a loop its extent must stay.
    if (!cast<linalg::LinalgOp>(*consumer).canOpOperandsBeDropped(&input) &&
        !(producer.getNumDpsInputs() > 0 && producer.getIndexingMapsArray().front().isPermutation()))
      return false;
    if (isContraction(consumer)) return onlyRearranges(producer);
    if (consumer.getBody()->getOperations().size() + producer.getBody()->getOperations().size() > maxFusedBodyOps)
      return false;
    if (isFreeToRepeat(producer)) return true;
    return producer->hasOneUse() && producer->getNumOperands() + consumer->getNumOperands() - 2 <= maxFusedOperands &&
           elementCount(input.get()) >= llvm::product_of(consumer.getStaticLoopRanges()) && !consumer.hasDynamicShape();
  }

  static std::int64_t elementCount(Value tensor) { return cast<ShapedType>(tensor.getType()).getNumElements(); }

  linalg::GenericOp fuse(OpOperand& operand) {
    Operation* consumer = operand.getOwner();
    // Given a producer with other users, upstream would make its result a result of the fused op.
    auto producer = cast<linalg::GenericOp>(m_rewriter.clone(*operand.get().getDefiningOp()));
    Operation* original = operand.get().getDefiningOp();
    operand.set(producer.getResult(0));

    linalg::ElementwiseOpFusionResult fused = *linalg::fuseElementwiseOps(m_rewriter, &operand);
    if (!isFreeToRepeat(producer))
      fused.fusedOp->setLoc(m_rewriter.getFusedLoc({producer.getLoc(), consumer->getLoc()}));
    for (Value result : consumer->getResults()) result.replaceAllUsesWith(fused.replacements.lookup(result));
    consumer->erase();
    producer.erase();
    if (original->use_empty()) original->erase();
    return cast<linalg::GenericOp>(fused.fusedOp);
  }

  IRRewriter m_rewriter;
};

struct FusePass : LoweringPass<FusePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FusePass)
  static constexpr llvm::StringLiteral name = "NpuFuse";
  static constexpr llvm::StringLiteral argument = "npu-fuse";
  static constexpr llvm::StringLiteral description =
      "Fuse broadcasts, transposes and chains of elementwise ops into their users, leaving contractions pure";

  LogicalResult lower(ModuleOp module) {
    for (func::FuncOp network : networksIn(module)) {
      for (Block& block : network.getBody()) Fuser(&getContext()).fuseAll(block);
      eraseDeadOps(network);
    }
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createFusePass() { return std::make_unique<FusePass>(); }

} // namespace irscope::lowering
