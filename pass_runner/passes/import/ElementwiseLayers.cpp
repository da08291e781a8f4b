#include "ir_model/support/Failure.h"
#include "pass_runner/passes/import/Layers.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/Math/IR/Math.h>

namespace irscope::ie {
namespace {

namespace arith = mlir::arith;
using Reals = llvm::ArrayRef<Real>;

llvm::Error checkBroadcast(const Layer& layer) {
  if (layer.word("auto_broadcast") == "PDPD") return failure("it broadcasts by PDPD's rules");
  for (const mlir::Value input : layer.op->getOperands())
    if (!broadcastsTo(shapeOf(input), layer.shape())) return shapesDisagree();
  return llvm::Error::success();
}

Replacement mapInputs(const Layer& layer, TensorBuilder& builder, TensorBuilder::RealBody body) {
  if (llvm::Error error = checkBroadcast(layer)) return error;
  return replaceWith(builder.map(layer.shape(), layer.element(), layer.op->getOperands(), body));
}

/// OpenVINO divides signed integers as Python does, towards minus infinity.
template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
Replacement importArithmetic(const Layer& layer, TensorBuilder& builder) {
  if (layer.element().isFloat() && elementOf(layer.input(0)).isFloat() && elementOf(layer.input(1)).isFloat())
    return mapInputs(layer, builder, [](Reals x) { return x[0].apply<FloatOp>(x[1]); });
  if (elementOf(layer.input(0)) != layer.element() || elementOf(layer.input(1)) != layer.element())
    return failure("it mixes integers with other types");
  if (llvm::Error error = checkBroadcast(layer)) return error;
  const auto body = [&](mlir::ImplicitLocOpBuilder& inside, mlir::ValueRange x) -> mlir::Value {
    if (layer.unsignedInput) return UnsignedOp::create(inside, x[0], x[1]);
    return SignedOp::create(inside, x[0], x[1]);
  };
  return replaceWith(builder.mapScalars(layer.shape(), layer.element(), layer.op->getOperands(), body));
}

Replacement importRelu(const Layer& layer, TensorBuilder& builder) {
  return mapInputs(layer, builder, [](Reals x) { return maximum(x[0], x[0].of(0)); });
}

Replacement importSigmoid(const Layer& layer, TensorBuilder& builder) {
  return mapInputs(layer, builder, [](Reals x) { return sigmoid(x[0]); });
}

Replacement importTanh(const Layer& layer, TensorBuilder& builder) {
  return mapInputs(layer, builder, [](Reals x) { return x[0].apply<mlir::math::TanhOp>(); });
}

Replacement importSwish(const Layer& layer, TensorBuilder& builder) {
  const std::optional<double> beta = layer.number("beta_value");
  return mapInputs(layer, builder, [&](Reals x) {
    if (x.size() == 2) return x[0] * sigmoid(x[0] * x[1]);
    return x[0] * sigmoid(beta ? x[0] * x[0].of(*beta) : x[0]);
  });
}

Replacement importFakeQuantize(const Layer& layer, TensorBuilder& builder) {
  const double levels = layer.number("levels").value_or(0);
  if (levels < 2) return failure("it has no 'levels' of at least 2");
  return mapInputs(layer, builder, [&](Reals operands) {
    const auto [x, inLow, inHigh, outLow, outHigh] =
        std::tie(operands[0], operands[1], operands[2], operands[3], operands[4]);
    const Real steps = x.of(levels - 1);
    const Real offset = x - inLow;
    const Real level = (offset / (inHigh - inLow) * steps).apply<mlir::math::RoundEvenOp>();
    const Real fraction = level / steps;
    const Real quantized = fraction * (outHigh - outLow) + outLow;
    const Real unlessLow = ifAtMost(x, maximum(inLow, inHigh), quantized, outHigh);
    return ifAtMost(x, minimum(inLow, inHigh), outLow, unlessLow);
  });
}

/// Saturates, since a float outside the integer's range would otherwise give poison.
mlir::Value floatToInteger(mlir::ImplicitLocOpBuilder& builder, mlir::Value scalar, mlir::Type type, bool isUnsigned) {
  const Real x{&builder, mlir::convertScalarToDtype(builder, builder.getLoc(), scalar, builder.getF64Type(), false)};
  const double limit = std::ldexp(1.0, static_cast<int>(type.getIntOrFloatBitWidth()) - (isUnsigned ? 0 : 1));
  const Real notTooLow = x.apply<arith::MaxNumFOp>(x.of(isUnsigned ? 0 : -limit));
  const Real inRange = notTooLow.apply<arith::MinNumFOp>(x.of(std::nextafter(limit, 0.0)));
  return mlir::convertScalarToDtype(builder, builder.getLoc(), inRange.value, type, isUnsigned);
}

mlir::Value isNonZero(mlir::ImplicitLocOpBuilder& builder, mlir::Value scalar) {
  const mlir::Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(scalar.getType()));
  if (scalar.getType().isFloat()) return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, scalar, zero);
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, scalar, zero);
}

Replacement importConvert(const Layer& layer, TensorBuilder& builder) {
  if (shapeOf(layer.input()) != layer.shape()) return shapesDisagree();
  const mlir::Type to = layer.element();
  if (elementOf(layer.input()) == to) return replaceWith(layer.input());
  const auto body = [&](mlir::ImplicitLocOpBuilder& inside, mlir::ValueRange x) {
    if (to.isInteger(1)) return isNonZero(inside, x[0]);
    if (x[0].getType().isFloat() && to.isInteger()) return floatToInteger(inside, x[0], to, layer.unsignedOutput);
    return mlir::convertScalarToDtype(inside, inside.getLoc(), x[0], to, layer.unsignedInput);
  };
  return replaceWith(builder.mapScalars(layer.shape(), to, layer.input(), body));
}

} // namespace

llvm::ArrayRef<LayerKind> elementwiseLayers() {
  using enum LayerKind::Elements;
  static constexpr LayerKind kinds[] = {
      {"IE.Add", importArithmetic<arith::AddFOp, arith::AddIOp>, 2, 2, Any, "auto_broadcast"},
      {"IE.Subtract", importArithmetic<arith::SubFOp, arith::SubIOp>, 2, 2, Any, "auto_broadcast"},
      {"IE.Multiply", importArithmetic<arith::MulFOp, arith::MulIOp>, 2, 2, Any, "auto_broadcast"},
      {"IE.Divide", importArithmetic<arith::DivFOp, arith::FloorDivSIOp, arith::DivUIOp>, 2, 2, Any, "auto_broadcast"},
      {"IE.ReLU", importRelu, 1, 1, Floats, ""},
      {"IE.Sigmoid", importSigmoid, 1, 1, Floats, ""},
      {"IE.Tanh", importTanh, 1, 1, Floats, ""},
      {"IE.Swish", importSwish, 1, 2, Floats, "beta_value"},
      {"IE.FakeQuantize", importFakeQuantize, 5, 5, Floats, "auto_broadcast levels"},
      {"IE.Convert", importConvert, 1, 1, Any, "dstElemType"},
  };
  return kinds;
}

} // namespace irscope::ie
