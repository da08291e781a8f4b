#include "ir_model/support/Failure.h"
#include "ir_model/syntax/Fragments.h"
#include "ir_model/syntax/Lexer.h"
#include "pass_runner/passes/import/Layers.h"
#include "pass_runner/worker/foreign/ForeignOps.h"

#include <mlir/Dialect/Utils/IndexingUtils.h>
#include <mlir/IR/Matchers.h>

namespace irscope::ie {
namespace {

bool liesWithin(ShapeRef offsets, ShapeRef sizes, ShapeRef whole) {
  if (offsets.size() != whole.size() || sizes.size() != whole.size()) return false;
  return llvm::all_of(llvm::seq(whole.size()), [&](std::size_t axis) {
    return offsets[axis] >= 0 && offsets[axis] <= whole[axis] - sizes[axis];
  });
}

/// The result's type says all that the shape operand and the attributes do.
Replacement importReshape(const Layer& layer, TensorBuilder& builder) {
  if (mlir::computeProduct(shapeOf(layer.input())) != mlir::computeProduct(layer.shape())) return shapesDisagree();
  return replaceWith(builder.reshape(layer.input(), layer.shape()));
}

llvm::Expected<Shape> permutationOf(const Layer& layer) {
  const auto rank = static_cast<std::int64_t>(layer.shape().size());
  Shape order;
  if (const auto map = layer.attributes.getAs<mlir::AffineMapAttr>("order_value")) {
    if (!map.getValue().isPermutation()) return failure("its order is no permutation");
    for (const unsigned result : llvm::seq(map.getValue().getNumResults()))
      order.push_back(map.getValue().getDimPosition(result));
    return order;
  }
  mlir::DenseIntElementsAttr stated;
  if (layer.inputCount() < 2 || !mlir::matchPattern(layer.input(1), mlir::m_Constant(&stated)))
    return failure("its order is not a constant");
  if (stated.empty()) return llvm::to_vector(llvm::reverse(llvm::seq(rank)));
  for (const llvm::APInt& axis : stated) order.push_back(axis.getSExtValue());
  if (!mlir::isPermutationVector(order)) return failure("its order is no permutation");
  return order;
}

Replacement importTranspose(const Layer& layer, TensorBuilder& builder) {
  llvm::Expected<Shape> order = permutationOf(layer);
  if (!order) return order.takeError();
  if (order->size() != shapeOf(layer.input()).size()) return shapesDisagree();
  return replaceWith(mlir::isIdentityPermutation(*order) ? layer.input() : builder.transpose(layer.input(), *order));
}

Replacement importSlice(const Layer& layer, TensorBuilder& builder) {
  Shape offsets = layer.integers("static_offsets");
  const std::string text = foreignText(layer.op);
  if (Lexer lexer(text); lexer.accept("["))
    if (const auto written = parseIntegers("[" + std::string(lexer.skipGroup()) + "]")) offsets = Shape(*written);
  if (!liesWithin(offsets, layer.shape(), shapeOf(layer.input()))) return shapesDisagree();
  return replaceWith(builder.slice(layer.input(), offsets, layer.shape()));
}

llvm::Expected<llvm::SmallVector<Shape>> concatOffsets(const Layer& layer) {
  llvm::SmallVector<Shape> offsets;
  if (const auto lists = layer.attributes.getAs<mlir::ArrayAttr>("static_offsets")) {
    for (const mlir::Attribute list : lists) offsets.push_back(integersOf(list).value_or(Shape()));
    return offsets;
  }
  const std::string perAxis = layer.word("per_axis");
  const auto entry = [&](std::string_view key) { return parseInteger(findEntry(perAxis, key).value_or("")); };
  if (entry("offset").value_or(0) != 0 || entry("stride").value_or(1) != 1) return failure("it interleaves its inputs");
  const auto rank = static_cast<std::int64_t>(layer.shape().size());
  const std::int64_t axis = entry("axis").value_or(rank);
  if (axis < -rank || axis >= rank) return failure("it names no axis of its result");
  const std::int64_t along = (axis + rank) % rank;
  Shape next(rank, 0);
  for (const mlir::Value input : layer.op->getOperands()) {
    if (std::ssize(shapeOf(input)) != rank) return shapesDisagree();
    offsets.push_back(next);
    next[along] += shapeOf(input)[along];
  }
  return offsets;
}

Replacement importConcat(const Layer& layer, TensorBuilder& builder) {
  llvm::Expected<llvm::SmallVector<Shape>> offsets = concatOffsets(layer);
  if (!offsets) return offsets.takeError();
  if (offsets->size() != layer.inputCount()) return shapesDisagree();
  mlir::Value whole = builder.empty(layer.shape(), layer.element());
  for (const auto [input, at] : llvm::zip(layer.op->getOperands(), *offsets)) {
    if (elementOf(input) != layer.element() || !liesWithin(at, shapeOf(input), layer.shape())) return shapesDisagree();
    whole = builder.insert(input, whole, at);
  }
  return replaceWith(whole);
}

} // namespace

llvm::ArrayRef<LayerKind> movingLayers() {
  using enum LayerKind::Elements;
  static constexpr LayerKind kinds[] = {
      {"IE.Reshape", importReshape, 1, 2, Any, "shape_value special_zero"},
      {"IE.AffineReshape", importReshape, 1, 1, Any, "shape_value dim_mapping"},
      {"IE.Transpose", importTranspose, 1, 2, Any, "order_value"},
      {"IE.Slice", importSlice, 1, 1, Any, "static_offsets static_sizes"},
      {"IE.Concat", importConcat, 1, std::numeric_limits<unsigned>::max(), Any, "per_axis static_offsets"},
  };
  return kinds;
}

} // namespace irscope::ie
