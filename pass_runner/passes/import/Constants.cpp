#include "ir_model/support/Failure.h"
#include "ir_model/syntax/Fragments.h"
#include "pass_runner/passes/import/Layers.h"
#include "pass_runner/worker/foreign/ForeignOps.h"

#include <mlir/AsmParser/AsmParser.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>
#include <mlir/IR/DialectResourceBlobManager.h>

namespace irscope::ie {
namespace {

llvm::APFloat toFloat(double number, mlir::Type type) {
  llvm::APFloat rounded(number);
  bool inexact = false;
  rounded.convert(llvm::cast<mlir::FloatType>(type).getFloatSemantics(), llvm::APFloat::rmNearestTiesToEven, &inexact);
  return rounded;
}

/// A constant's values while its transformations are carried out.
class Content {
public:
  explicit Content(mlir::DenseElementsAttr data) : m_shape(data.getType().getShape()) {
    const std::int64_t stored = data.isSplat() ? 1 : data.getNumElements();
    const mlir::Type element = data.getElementType();
    const bool isSigned = !element.isUnsignedInteger() && !element.isInteger(1);
    for (const std::int64_t index : llvm::seq(stored))
      m_values.push_back(element.isFloat() ? data.getValues<llvm::APFloat>()[index].convertToDouble()
                                           : data.getValues<llvm::APInt>()[index].roundToDouble(isSigned));
  }

  ShapeRef shape() const { return m_shape; }

  bool map(llvm::function_ref<double(double)> function) {
    for (double& value : m_values) value = function(value);
    return true;
  }

  bool reshape(ShapeRef shape) {
    if (mlir::computeProduct(shape) != mlir::computeProduct(m_shape)) return false;
    m_shape = Shape(shape);
    return true;
  }

  /// `toSource` turns an index of the new shape into one of the old; where that lies outside, the value is zero.
  bool gather(ShapeRef shape, llvm::function_ref<Shape(Shape)> toSource) {
    if (shape.size() != m_shape.size() || shape.empty() || *llvm::min_element(shape) < 1) return false;
    const Shape oldStrides = mlir::computeStrides(m_shape);
    const Shape newStrides = mlir::computeStrides(shape);
    std::vector<double> gathered;
    for (const std::int64_t position : llvm::seq(mlir::computeProduct(shape))) {
      const Shape index = toSource(mlir::delinearize(position, newStrides));
      const bool inside = llvm::all_of_zip(index, m_shape, [](auto at, auto size) { return at >= 0 && at < size; });
      gathered.push_back(inside ? m_values[m_values.size() == 1 ? 0 : mlir::linearize(index, oldStrides)] : 0);
    }
    m_values = std::move(gathered);
    m_shape = Shape(shape);
    return true;
  }

  mlir::DenseElementsAttr toAttribute(mlir::RankedTensorType type) const {
    const mlir::Type element = type.getElementType();
    if (element.isFloat())
      return mlir::DenseElementsAttr::get(
          type, llvm::map_to_vector(m_values, [&](double value) { return toFloat(value, element); }));
    return mlir::DenseElementsAttr::get(type, llvm::map_to_vector(m_values, [&](double value) {
                                          return llvm::APIntOps::RoundDoubleToAPInt(value, 64).trunc(
                                              element.getIntOrFloatBitWidth());
                                        }));
  }

private:
  Shape m_shape;
  std::vector<double> m_values; ///< One, if all are the same.
};

Shape plus(Shape left, ShapeRef right, std::int64_t factor = 1) {
  for (auto [sum, term] : llvm::zip(left, right)) sum += factor * term;
  return left;
}

bool castElements(Content& content, mlir::Type type) {
  if (type.isFloat()) return content.map([&](double value) { return toFloat(value, type).convertToDouble(); });
  // A cast to a quantized type only says how to read the numbers that are stored.
  return !type.isInteger() || content.map([](double value) { return std::trunc(value); });
}

/// False if the transformation is unknown, or does not fit the content.
bool transform(Content& content, llvm::StringRef name, mlir::ArrayAttr parameters) {
  const auto parameter = [&](unsigned number) { return number < parameters.size() ? parameters[number] : nullptr; };
  const Shape first = integersOf(parameter(0)).value_or(Shape());
  const Shape second = integersOf(parameter(1)).value_or(Shape());
  const Shape shape(content.shape());

  if (name == "Reorder") return true;
  if (name == "ScalarMultInverse") return content.map([](double value) { return 1 / value; });
  if (const auto type = llvm::dyn_cast_if_present<mlir::TypeAttr>(parameter(0)))
    return (name == "CastElemType" || name == "ConvertElemType") && castElements(content, type.getValue());
  if (const auto number = llvm::dyn_cast_if_present<mlir::FloatAttr>(parameter(0))) {
    if (name == "Add") return content.map([&](double value) { return value + number.getValueAsDouble(); });
    return name == "Rescale" && content.map([&](double value) { return value * number.getValueAsDouble(); });
  }
  if (const auto map = llvm::dyn_cast_if_present<mlir::AffineMapAttr>(parameter(0))) {
    const mlir::AffineMap order = map.getValue();
    if (name != "Transpose" || !order.isPermutation() || order.getNumDims() != shape.size()) return false;
    const mlir::AffineMap inverse = mlir::inversePermutation(order);
    return content.gather(mlir::applyPermutationMap(order, ShapeRef(shape)),
                          [&](const Shape& index) { return mlir::applyPermutationMap(inverse, ShapeRef(index)); });
  }
  if (name == "Reshape") return content.reshape(first);
  if (name == "SubView") return content.gather(second, [&](Shape index) { return plus(std::move(index), first); });
  if (name == "PadWithZero")
    return content.gather(plus(plus(shape, first), second),
                          [&](Shape index) { return plus(std::move(index), first, -1); });

  const Shape axisAndSize = integersOf(parameters).value_or(Shape());
  if (name != "Broadcast" || axisAndSize.size() != 2 || static_cast<std::size_t>(axisAndSize[0]) >= shape.size())
    return false;
  Shape wider = shape;
  wider[axisAndSize[0]] = axisAndSize[1];
  return content.gather(wider, [&](Shape index) {
    index[axisAndSize[0]] %= shape[axisAndSize[0]];
    return index;
  });
}

/// `list` holds transformations such as "#const.Add<1.0>", with commas between.
llvm::Expected<mlir::TypedAttr> transformed(mlir::DenseElementsAttr data, std::string_view list,
                                            mlir::RankedTensorType type) {
  Content content(data);
  const mlir::ScopedDiagnosticHandler quiet(type.getContext(), [](mlir::Diagnostic&) {});
  for (const std::string_view step : splitList(list)) {
    const llvm::StringRef name = llvm::StringRef(step).split('<').first;
    const auto parameters = llvm::dyn_cast_if_present<mlir::ArrayAttr>(
        mlir::parseAttribute("[" + std::string(insideBrackets(step).value_or("")) + "]", type.getContext()));
    if (!parameters || !transform(content, name.split('.').second, parameters))
      return failure("its transformation {0} cannot be carried out", name);
  }
  if (content.shape() != type.getShape()) return shapesDisagree();
  return content.toAttribute(type);
}

} // namespace

llvm::Expected<mlir::TypedAttr> importConstant(mlir::Operation* op, mlir::RankedTensorType type) {
  const std::optional<DeclaredData> declared = declaredData(op);
  if (!declared) return failure("its data cannot be read");
  const mlir::ShapedType stored = declared->elements.getShapedType();
  auto data = llvm::dyn_cast<mlir::DenseElementsAttr>(declared->elements);
  if (auto resource = llvm::dyn_cast<mlir::DenseResourceElementsAttr>(declared->elements)) {
    // Each elided constant gets a name of its own, or passes would take equal types for equal data.
    if (!resource.getRawHandle().getBlob())
      return mlir::DenseResourceElementsAttr::get(
          type, mlir::DenseResourceElementsHandle::getManagerInterface(op->getContext()).insert("elided"));
    bool isSplat = false;
    if (mlir::DenseElementsAttr::isValidRawBuffer(stored, resource.getData(), isSplat))
      data = mlir::DenseElementsAttr::getFromRawBuffer(stored, resource.getData());
  }
  if (!data || !stored.getElementType().isIntOrFloat()) return failure("its data cannot be read");

  const std::string_view list = insideBrackets(declared->rest).value_or("");
  const mlir::Type from = stored.getElementType();
  const mlir::Type to = type.getElementType();
  const bool sameBits = from == to || (from.isInteger() && to.isInteger(from.getIntOrFloatBitWidth()));
  if (list.empty() && sameBits && stored.getShape() == type.getShape()) return data.bitcast(to).reshape(type);
  return transformed(data, list, type);
}

} // namespace irscope::ie
