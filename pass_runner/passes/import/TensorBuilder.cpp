#include "pass_runner/passes/import/TensorBuilder.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

namespace irscope::ie {
namespace {

namespace arith = mlir::arith;
namespace tensor = mlir::tensor;

mlir::Value castScalar(mlir::ImplicitLocOpBuilder& builder, mlir::Value value, mlir::Type type) {
  return mlir::convertScalarToDtype(builder, builder.getLoc(), value, type, /*isUnsignedCast=*/false);
}

/// Runs a body on Reals in the type in which `result` is computed.
mlir::Value onReals(mlir::ImplicitLocOpBuilder& builder, mlir::ValueRange scalars, mlir::Type result,
                    TensorBuilder::RealBody body) {
  llvm::SmallVector<Real> reals;
  for (const mlir::Value scalar : scalars)
    reals.push_back({&builder, castScalar(builder, scalar, TensorBuilder::widened(result))});
  return castScalar(builder, body(reals).value, result);
}

} // namespace

Real Real::of(double number) const {
  return {builder, arith::ConstantOp::create(*builder, builder->getFloatAttr(value.getType(), number))};
}

Real operator+(Real left, Real right) { return left.apply<arith::AddFOp>(right); }
Real operator-(Real left, Real right) { return left.apply<arith::SubFOp>(right); }
Real operator*(Real left, Real right) { return left.apply<arith::MulFOp>(right); }
Real operator/(Real left, Real right) { return left.apply<arith::DivFOp>(right); }
Real minimum(Real left, Real right) { return left.apply<arith::MinimumFOp>(right); }
Real maximum(Real left, Real right) { return left.apply<arith::MaximumFOp>(right); }

Real sigmoid(Real x) {
  const Real one = x.of(1);
  return one / (one + x.apply<arith::NegFOp>().apply<mlir::math::ExpOp>());
}

Real ifAtMost(Real left, Real right, Real then, Real otherwise) {
  const mlir::Value atMost = arith::CmpFOp::create(*left.builder, arith::CmpFPredicate::OLE, left.value, right.value);
  return {left.builder, arith::SelectOp::create(*left.builder, atMost, then.value, otherwise.value)};
}

llvm::SmallVector<mlir::AffineExpr> TensorBuilder::loops(unsigned first, unsigned count) {
  return llvm::map_to_vector(llvm::seq(first, first + count), [&](unsigned number) { return loop(number); });
}

llvm::SmallVector<mlir::AffineExpr> TensorBuilder::broadcasting(ShapeRef shape, ShapeRef whole) {
  const unsigned first = whole.size() - shape.size();
  llvm::SmallVector<mlir::AffineExpr> result = loops(first, shape.size());
  for (const auto [dimension, size] : llvm::enumerate(shape))
    if (size != whole[first + dimension]) result[dimension] = m_builder.getAffineConstantExpr(0);
  return result;
}

mlir::Type TensorBuilder::widened(mlir::Type element) {
  return element.isFloat() && element.getIntOrFloatBitWidth() < 32 ? mlir::Float32Type::get(element.getContext())
                                                                   : element;
}

llvm::SmallVector<mlir::OpFoldResult> TensorBuilder::indices(ShapeRef numbers) {
  return mlir::getAsIndexOpFoldResult(m_builder.getContext(), numbers);
}

mlir::Value TensorBuilder::constant(mlir::TypedAttr value) { return arith::ConstantOp::create(m_builder, value); }

mlir::Value TensorBuilder::empty(ShapeRef shape, mlir::Type element) {
  return tensor::EmptyOp::create(m_builder, shape, element);
}

mlir::Value TensorBuilder::filled(ShapeRef shape, mlir::Type element, double number) {
  const mlir::Value scalar = constant(m_builder.getFloatAttr(element, number));
  return mlir::linalg::FillOp::create(m_builder, scalar, empty(shape, element)).getResult(0);
}

mlir::Value TensorBuilder::reshape(mlir::Value source, ShapeRef shape) {
  const auto from = llvm::cast<mlir::RankedTensorType>(source.getType());
  const mlir::RankedTensorType to = from.clone(shape);
  if (from == to) return source;
  const auto groups = mlir::getReassociationIndicesForReshape(from, to);
  if (!groups) return reshape(reshape(source, from.getNumElements()), shape);
  if (to.getRank() < from.getRank()) return tensor::CollapseShapeOp::create(m_builder, to, source, *groups);
  return tensor::ExpandShapeOp::create(m_builder, to, source, *groups);
}

mlir::Value TensorBuilder::transpose(mlir::Value source, ShapeRef permutation) {
  const Shape shape = llvm::map_to_vector(permutation, [&](std::int64_t from) { return shapeOf(source)[from]; });
  return mlir::linalg::TransposeOp::create(m_builder, source, empty(shape, elementOf(source)), permutation)
      ->getResult(0);
}

mlir::Value TensorBuilder::slice(mlir::Value source, ShapeRef offsets, ShapeRef sizes) {
  if (sizes == shapeOf(source)) return source;
  return tensor::ExtractSliceOp::create(m_builder, source, indices(offsets), indices(sizes),
                                        indices(Shape(sizes.size(), 1)));
}

mlir::Value TensorBuilder::insert(mlir::Value part, mlir::Value whole, ShapeRef offsets) {
  if (shapeOf(part) == shapeOf(whole)) return part;
  return tensor::InsertSliceOp::create(m_builder, part, whole, indices(offsets), indices(shapeOf(part)),
                                       indices(Shape(offsets.size(), 1)));
}

mlir::Value TensorBuilder::pad(mlir::Value source, ShapeRef before, ShapeRef after, double number) {
  if (llvm::all_of(llvm::concat<const std::int64_t>(before, after), [](std::int64_t size) { return size == 0; }))
    return source;
  const mlir::Value scalar = constant(m_builder.getFloatAttr(elementOf(source), number));
  return tensor::PadOp::create(m_builder, mlir::Type(), source, indices(before), indices(after), scalar);
}

mlir::Value TensorBuilder::generic(llvm::ArrayRef<Indexed> inputs, const Indexed& output, ScalarBody body) {
  llvm::SmallVector<llvm::ArrayRef<mlir::AffineExpr>> indexLists;
  for (const Indexed& input : inputs) indexLists.push_back(input.indices);
  indexLists.push_back(output.indices);
  const auto maps = mlir::AffineMap::inferFromExprList(indexLists, m_builder.getContext());

  llvm::SmallVector<mlir::utils::IteratorType> iterators;
  for (const unsigned number : llvm::seq(maps.back().getNumDims()))
    iterators.push_back(maps.back().isFunctionOfDim(number) ? mlir::utils::IteratorType::parallel
                                                            : mlir::utils::IteratorType::reduction);
  const auto tensors = llvm::map_to_vector(inputs, [](const Indexed& input) { return input.tensor; });
  const auto buildBody = [&](mlir::OpBuilder& inside, mlir::Location location, mlir::ValueRange scalars) {
    mlir::ImplicitLocOpBuilder builder(location, inside);
    mlir::linalg::YieldOp::create(builder, body(builder, scalars));
  };
  return mlir::linalg::GenericOp::create(m_builder, output.tensor.getType(), tensors, output.tensor, maps, iterators,
                                         buildBody)
      .getResult(0);
}

mlir::Value TensorBuilder::mapScalars(ShapeRef shape, mlir::Type element, mlir::ValueRange inputs, ScalarBody body) {
  llvm::SmallVector<Indexed> operands;
  for (const mlir::Value input : inputs) operands.push_back({input, broadcasting(shapeOf(input), shape)});
  return generic(operands, {empty(shape, element), loops(0, shape.size())},
                 [&](mlir::ImplicitLocOpBuilder& builder, mlir::ValueRange scalars) {
                   return body(builder, scalars.drop_back());
                 });
}

mlir::Value TensorBuilder::map(ShapeRef shape, mlir::Type element, mlir::ValueRange inputs, RealBody body) {
  return mapScalars(shape, element, inputs, [&](mlir::ImplicitLocOpBuilder& builder, mlir::ValueRange scalars) {
    return onReals(builder, scalars, element, body);
  });
}

mlir::Value TensorBuilder::cast(mlir::Value source, mlir::Type element) {
  if (elementOf(source) == element) return source;
  return map(shapeOf(source), element, source, [](llvm::ArrayRef<Real> x) { return x[0]; });
}

mlir::Value TensorBuilder::reduce(llvm::ArrayRef<Indexed> inputs, const Indexed& total, RealBody body) {
  return generic(inputs, total, [&](mlir::ImplicitLocOpBuilder& builder, mlir::ValueRange scalars) {
    return onReals(builder, scalars, elementOf(total.tensor), body);
  });
}

mlir::Value TensorBuilder::contract(const Indexed& left, const Indexed& right, ShapeRef shape,
                                    llvm::ArrayRef<mlir::AffineExpr> indices) {
  return reduce({left, right}, {filled(shape, widened(elementOf(left.tensor)), 0), llvm::to_vector(indices)},
                [](llvm::ArrayRef<Real> x) { return x[2] + x[0] * x[1]; });
}

} // namespace irscope::ie
