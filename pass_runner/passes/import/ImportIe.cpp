#include "pass_runner/passes/import/ImportIe.h"

#include "ir_model/support/Failure.h"
#include "ir_model/syntax/Fragments.h"
#include "pass_runner/passes/import/Layers.h"
#include "pass_runner/worker/foreign/ForeignOps.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/Quant/IR/QuantTypes.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/Iterators.h>
#include <mlir/Pass/Pass.h>

namespace irscope {
namespace ie {

bool Layer::flag(llvm::StringRef key) const {
  const auto stated = attributes.getAs<mlir::BoolAttr>(key);
  return stated ? stated.getValue() : attributes.contains(key);
}

std::optional<double> Layer::number(llvm::StringRef key) const {
  if (const auto real = attributes.getAs<mlir::FloatAttr>(key)) return real.getValueAsDouble();
  if (const auto integer = attributes.getAs<mlir::IntegerAttr>(key)) return integer.getValue().signedRoundToDouble();
  return std::nullopt;
}

Shape Layer::integers(llvm::StringRef key) const { return integersOf(attributes.get(key)).value_or(Shape()); }

std::string Layer::word(llvm::StringRef key) const {
  if (const auto text = attributes.getAs<mlir::StringAttr>(key)) return text.str();
  const auto opaque = attributes.getAs<mlir::OpaqueAttr>(key);
  return opaque ? std::string(insideBrackets(opaque.getAttrData()).value_or("")) : "";
}

llvm::Error shapesDisagree() { return failure("its shapes and attributes do not agree"); }

bool broadcastsTo(ShapeRef shape, ShapeRef whole) {
  return shape.size() <= whole.size() && llvm::all_of_zip(shape, whole.take_back(shape.size()),
                                                          [](auto size, auto to) { return size == to || size == 1; });
}

} // namespace ie

namespace {

/// A foreign op on tensors, and the types that it had before they were made plain.
struct Candidate {
  mlir::Operation* op = nullptr;
  llvm::SmallVector<mlir::Type> writtenTypes; ///< Of the operands, then the results.
};

llvm::SmallVector<mlir::Type> typesOf(mlir::Operation* op) {
  llvm::SmallVector<mlir::Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return types;
}

bool isConstant(mlir::Operation* op) { return op->getName().getStringRef() == "const.Declare"; }

/// Upstream ops want signless integers, and know neither quantized elements nor `{order = ...}`.
mlir::Type plainTensor(mlir::RankedTensorType type) {
  mlir::Type element = type.getElementType();
  if (const auto quantized = llvm::dyn_cast<mlir::quant::QuantizedType>(element)) element = quantized.getStorageType();
  if (element.isInteger()) element = mlir::IntegerType::get(type.getContext(), element.getIntOrFloatBitWidth());
  const bool keepsEncoding = !llvm::isa_and_present<mlir::DictionaryAttr>(type.getEncoding());
  return mlir::RankedTensorType::get(type.getShape(), element, keepsEncoding ? type.getEncoding() : nullptr);
}

void makeTypesPlain(mlir::ModuleOp module) {
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement(plainTensor);
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false, /*replaceLocs=*/false, /*replaceTypes=*/true);
  module.walk([&](mlir::func::FuncOp function) {
    function.setType(llvm::cast<mlir::FunctionType>(replacer.replace(function.getFunctionType())));
  });
}

const ie::LayerKind* kindOf(mlir::Operation* op) {
  for (const auto kinds : {ie::elementwiseLayers(), ie::reducingLayers(), ie::movingLayers()})
    for (const ie::LayerKind& kind : kinds)
      if (kind.name == op->getName().getStringRef()) return &kind;
  return nullptr;
}

llvm::Error checkShapes(llvm::ArrayRef<mlir::Type> types) {
  for (const mlir::Type type : types) {
    const auto tensor = llvm::dyn_cast<mlir::RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape()) return failure("{0} is not a statically shaped tensor", type);
    if (!tensor.getElementType().isIntOrFloat()) return failure("it works on {0}", tensor.getElementType());
  }
  return llvm::Error::success();
}

llvm::Error checkForm(const Candidate& candidate, const ie::LayerKind& kind, mlir::DictionaryAttr attributes) {
  mlir::Operation* op = candidate.op;
  if (op->getNumOperands() < kind.fewestInputs || op->getNumOperands() > kind.mostInputs ||
      op->getNumResults() != kind.results || op->getNumRegions() > 0)
    return failure("it has {0} operands and {1} results", op->getNumOperands(), op->getNumResults());
  if (llvm::Error error = checkShapes(candidate.writtenTypes)) return error;
  for (const auto tensor : llvm::map_range(candidate.writtenTypes, llvm::CastTo<mlir::ShapedType>)) {
    if (kind.elements == ie::LayerKind::Elements::Floats && !tensor.getElementType().isFloat())
      return failure("it works on {0}", tensor.getElementType());
    if (tensor.getNumElements() == 0) return failure("{0} has no elements", mlir::Type(tensor));
  }
  for (const mlir::NamedAttribute attribute : attributes)
    if (attribute.getName() != "operandSegmentSizes" &&
        !llvm::is_contained(llvm::split(kind.knownAttributes, ' '), attribute.getName().getValue()))
      return failure("its attribute '{0}' is not modelled", attribute.getName().getValue());
  return llvm::Error::success();
}

bool isUnsigned(mlir::Type tensor) {
  const mlir::Type element = mlir::getElementTypeOrSelf(tensor);
  return element.isUnsignedInteger() || element.isInteger(1);
}

ie::Replacement importOp(const Candidate& candidate) {
  mlir::Operation* op = candidate.op;
  ie::TensorBuilder builder(op);
  if (isConstant(op) && op->getNumResults() == 1) {
    const mlir::Type type = op->getResult(0).getType();
    if (llvm::Error error = checkShapes(type)) return error;
    llvm::Expected<mlir::TypedAttr> value = ie::importConstant(op, llvm::cast<mlir::RankedTensorType>(type));
    if (!value) return value.takeError();
    return ie::replaceWith(builder.constant(*value));
  }
  const ie::LayerKind* kind = kindOf(op);
  if (!kind) return failure("it has no counterpart in linalg here");
  const mlir::DictionaryAttr attributes = foreignAttributes(op);
  if (llvm::Error error = checkForm(candidate, *kind, attributes)) return error;
  ie::Replacement values = kind->import(
      {op, attributes, isUnsigned(candidate.writtenTypes.front()), isUnsigned(candidate.writtenTypes.back())}, builder);
  if (values && !llvm::equal(mlir::TypeRange(*values), op->getResultTypes())) return ie::shapesDisagree();
  return values;
}

/// Removes what an import built and then did not need, and constants that only gave a shape.
void eraseDeadOps(mlir::ModuleOp module) {
  module.walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>([](mlir::Operation* op) {
    if (mlir::isOpTriviallyDead(op)) op->erase();
  });
}

class ImportIePass : public mlir::PassWrapper<ImportIePass, mlir::OperationPass<mlir::ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ImportIePass)

  llvm::StringRef getName() const override { return "NpuImportIe"; }
  llvm::StringRef getArgument() const override { return "npu-import-ie"; }
  llvm::StringRef getDescription() const override { return "Import Intel's IE ops and constants to linalg on tensors"; }

  void getDependentDialects(mlir::DialectRegistry& registry) const override {
    registry.insert<mlir::arith::ArithDialect, mlir::linalg::LinalgDialect, mlir::math::MathDialect,
                    mlir::tensor::TensorDialect>();
  }

  void runOnOperation() override {
    std::vector<Candidate> candidates;
    getOperation().walk([&](mlir::Operation* op) {
      if (isForeign(op) && llvm::any_of(op->getResultTypes(), llvm::IsaPred<mlir::TensorType>))
        candidates.push_back({op, typesOf(op)});
    });
    if (candidates.empty()) return markAllAnalysesPreserved();

    makeTypesPlain(getOperation());
    for (const Candidate& candidate : candidates) {
      mlir::Operation* op = candidate.op;
      if (ie::Replacement values = importOp(candidate)) {
        op->replaceAllUsesWith(*values);
        op->erase();
      } else {
        mlir::emitRemark(op->getLoc()) << "'" << op->getName()
                                       << "' stays opaque: " << llvm::toString(values.takeError());
        if (!isConstant(op) && typesOf(op) != candidate.writtenTypes) respellTypes(op);
      }
    }
    eraseDeadOps(getOperation());
  }
};

} // namespace

void registerImportPass() { mlir::PassRegistration<ImportIePass>(); }

} // namespace irscope
