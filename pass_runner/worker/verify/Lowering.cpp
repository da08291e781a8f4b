#include "pass_runner/worker/verify/Lowering.h"

#include "ir_model/support/Failure.h"
#include "pass_runner/worker/foreign/ForeignOps.h"
#include "pass_runner/worker/verify/Program.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

namespace irscope::verify {
namespace {

constexpr llvm::StringLiteral fromTosa = "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-scf,"
                                         "tosa-to-arith{include-apply-rescale},tosa-to-tensor)";

constexpr llvm::StringLiteral fromTensors =
    "convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map},func.func(buffer-loop-hoisting)";

// Transfers are unrolled because their loops would take stack in each iteration of the loops around them.
constexpr llvm::StringLiteral fromBuffers =
    "convert-bufferization-to-memref,scf-forall-to-for,convert-linalg-to-loops,"
    "func.func(lower-vector-mask,lower-vector-multi-reduction),convert-vector-to-scf{full-unroll},expand-realloc,"
    "expand-strided-metadata,affine-expand-index-ops,lower-affine,convert-complex-to-standard,convert-math-to-funcs,"
    "arith-expand{include-bf16},convert-vector-to-llvm,convert-scf-to-cf,convert-math-to-llvm,convert-math-to-libm,"
    "convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts";

llvm::Error runPasses(mlir::ModuleOp module, llvm::StringRef passes) {
  std::string reason;
  const mlir::ScopedDiagnosticHandler handler(module.getContext(), [&](mlir::Diagnostic& diagnostic) {
    if (reason.empty() && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error) reason = diagnostic.str();
  });
  mlir::PassManager manager(module->getName(), mlir::PassManager::Nesting::Implicit);
  manager.enableVerifier(false);
  llvm::raw_string_ostream parseErrors(reason);
  if (mlir::succeeded(mlir::parsePassPipeline(passes, manager, parseErrors)) && mlir::succeeded(manager.run(module)))
    return llvm::Error::success();
  return failure("it cannot be lowered: {0}", llvm::StringRef(reason).split('\n').first);
}

mlir::Operation* findOp(mlir::ModuleOp module, llvm::function_ref<bool(mlir::Operation*)> matches) {
  mlir::Operation* found = nullptr;
  module.getBody()->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
    if (matches(op)) found = op;
    return found ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  });
  return found;
}

/// There is one memory here, and it needs data where that was elided.
void adaptToHost(mlir::ModuleOp module) {
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([](mlir::MemRefType type) -> mlir::Type {
    mlir::MemRefLayoutAttrInterface layout = type.getLayout();
    Shape strides;
    std::int64_t offset = 0;
    if (llvm::isa<mlir::DictionaryAttr>(layout) && mlir::succeeded(type.getStridesAndOffset(strides, offset)))
      layout = mlir::StridedLayoutAttr::get(type.getContext(), offset, strides);
    return mlir::MemRefType::get(type.getShape(), type.getElementType(), layout);
  });
  replacer.addReplacement([](mlir::UnrankedMemRefType type) -> mlir::Type {
    return mlir::UnrankedMemRefType::get(type.getElementType(), 0);
  });
  replacer.addReplacement([](mlir::DenseResourceElementsAttr resource) -> mlir::Attribute {
    const std::optional<Bytes> bytes = resource.getRawHandle().getBlob() ? std::nullopt : bytesOf(resource);
    if (!bytes) return resource;
    if (!resource.getElementType().isInteger(1))
      return mlir::DenseElementsAttr::getFromRawBuffer(resource.getType(), {bytes->data(), bytes->size()});
    return mlir::DenseElementsAttr::get(resource.getType(), llvm::ArrayRef<bool>(llvm::to_vector_of<bool>(*bytes)));
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false, /*replaceTypes=*/true);
  module.walk([](mlir::bufferization::AllocTensorOp op) { op.removeMemorySpaceAttr(); });
}

/// These ops have no lowering to loops.
void decompose(mlir::ModuleOp module) {
  mlir::IRRewriter rewriter(module.getContext());
  module.walk([&](mlir::Operation* op) {
    rewriter.setInsertionPoint(op);
    if (auto pack = llvm::dyn_cast<mlir::linalg::PackOp>(op)) {
      std::ignore = mlir::linalg::lowerPack(rewriter, pack);
    } else if (auto unpack = llvm::dyn_cast<mlir::linalg::UnPackOp>(op)) {
      std::ignore = mlir::linalg::lowerUnPack(rewriter, unpack);
    } else if (auto softmax = llvm::dyn_cast<mlir::linalg::SoftmaxOp>(op); softmax && op->getNumResults() > 0) {
      const auto results = softmax.decomposeOperation(rewriter);
      if (mlir::succeeded(results)) rewriter.replaceOp(op, *results);
    }
  });
}

bool isTensorCode(mlir::Operation* op) {
  const auto isTensor = llvm::IsaPred<mlir::TensorType>;
  return llvm::any_of(op->getOperandTypes(), isTensor) || llvm::any_of(op->getResultTypes(), isTensor) ||
         llvm::any_of(op->getRegions(),
                      [&](mlir::Region& region) { return llvm::any_of(region.getArgumentTypes(), isTensor); });
}

} // namespace

llvm::Error lowerForExecution(mlir::ModuleOp module, BoundsChecks checks) {
  // Nothing in these is executed: declarations of the target, and scripts of the transform dialect.
  for (mlir::Operation& op : llvm::make_early_inc_range(module.getOps()))
    if ((isForeign(&op) || llvm::isa<mlir::ModuleOp>(op)) && op.use_empty()) op.erase();
  if (mlir::Operation* op = findOp(module, isForeign)) return failure("'{0}' cannot be executed", op->getName());

  adaptToHost(module);
  if (findOp(module, [](mlir::Operation* op) { return op->getName().getDialectNamespace() == "tosa"; }))
    if (llvm::Error error = runPasses(module, fromTosa)) return error;
  decompose(module);
  if (findOp(module, isTensorCode))
    if (llvm::Error error = runPasses(module, fromTensors)) return error;
  if (checks == BoundsChecks::On)
    if (llvm::Error error = runPasses(module, "generate-runtime-verification{verbose-level=0}")) return error;
  if (llvm::Error error = runPasses(module, fromBuffers)) return error;

  const auto remains = [](mlir::Operation* op) {
    return op->getName().getDialectNamespace() != "llvm" && !llvm::isa<mlir::UnrealizedConversionCastOp>(op);
  };
  if (mlir::Operation* op = findOp(module, remains)) return failure("'{0}' cannot be executed", op->getName());
  return llvm::Error::success();
}

} // namespace irscope::verify
