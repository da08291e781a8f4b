#pragma once

#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>

namespace irscope::ie {

using Shape = llvm::SmallVector<std::int64_t>;
using ShapeRef = llvm::ArrayRef<std::int64_t>;

inline ShapeRef shapeOf(mlir::Value tensor) { return llvm::cast<mlir::ShapedType>(tensor.getType()).getShape(); }
inline mlir::Type elementOf(mlir::Value tensor) {
  return llvm::cast<mlir::ShapedType>(tensor.getType()).getElementType();
}

/// A float in the body of a linalg op. Each operation on it adds an op to that body.
struct Real {
  mlir::ImplicitLocOpBuilder* builder = nullptr;
  mlir::Value value;

  /// A constant of the same type.
  Real of(double number) const;
  template <typename Op, typename... Others>
  Real apply(Others... others) const {
    return {builder, Op::create(*builder, value, others.value...)};
  }
};

Real operator+(Real left, Real right);
Real operator-(Real left, Real right);
Real operator*(Real left, Real right);
Real operator/(Real left, Real right);
Real minimum(Real left, Real right);
Real maximum(Real left, Real right);
Real sigmoid(Real x);
/// `left <= right ? then : otherwise`
Real ifAtMost(Real left, Real right, Real then, Real otherwise);

/// Builds linalg and tensor ops on statically shaped tensors. Floats narrower than f32 are computed in f32.
class TensorBuilder {
public:
  /// A tensor and the element that one point of the loops reads or writes.
  struct Indexed {
    mlir::Value tensor;
    llvm::SmallVector<mlir::AffineExpr> indices;
  };
  using ScalarBody = llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder&, mlir::ValueRange)>;
  using RealBody = llvm::function_ref<Real(llvm::ArrayRef<Real>)>;

  /// Builds in front of the op, with its location.
  explicit TensorBuilder(mlir::Operation* op) : m_builder(op->getLoc(), op) {}

  mlir::AffineExpr loop(unsigned number) { return m_builder.getAffineDimExpr(number); }
  llvm::SmallVector<mlir::AffineExpr> loops(unsigned first, unsigned count);
  /// Indices that broadcast `shape` over the loops of `whole`, aligned at the last.
  llvm::SmallVector<mlir::AffineExpr> broadcasting(ShapeRef shape, ShapeRef whole);
  static mlir::Type widened(mlir::Type element);

  mlir::Value constant(mlir::TypedAttr value);
  mlir::Value empty(ShapeRef shape, mlir::Type element);
  mlir::Value filled(ShapeRef shape, mlir::Type element, double number);
  mlir::Value reshape(mlir::Value tensor, ShapeRef shape);
  mlir::Value transpose(mlir::Value tensor, ShapeRef permutation);
  mlir::Value slice(mlir::Value tensor, ShapeRef offsets, ShapeRef sizes);
  mlir::Value insert(mlir::Value part, mlir::Value whole, ShapeRef offsets);
  mlir::Value pad(mlir::Value tensor, ShapeRef before, ShapeRef after, double number);

  /// Elementwise, with NumPy's broadcasting.
  mlir::Value mapScalars(ShapeRef shape, mlir::Type element, mlir::ValueRange inputs, ScalarBody body);
  mlir::Value map(ShapeRef shape, mlir::Type element, mlir::ValueRange inputs, RealBody body);
  mlir::Value cast(mlir::Value tensor, mlir::Type element);
  /// Reduces over the loops that do not index `total`. The body gets the inputs and then the total so far.
  mlir::Value reduce(llvm::ArrayRef<Indexed> inputs, const Indexed& total, RealBody body);
  /// The sum of products, in the widened type.
  mlir::Value contract(const Indexed& left, const Indexed& right, ShapeRef shape,
                       llvm::ArrayRef<mlir::AffineExpr> indices);

private:
  mlir::Value generic(llvm::ArrayRef<Indexed> inputs, const Indexed& output, ScalarBody body);
  llvm::SmallVector<mlir::OpFoldResult> indices(ShapeRef numbers);

  mlir::ImplicitLocOpBuilder m_builder;
};

} // namespace irscope::ie
