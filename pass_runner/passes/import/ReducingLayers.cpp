#include "ir_model/support/Failure.h"
#include "pass_runner/passes/import/Layers.h"

#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>

namespace irscope::ie {
namespace {

using Indexed = TensorBuilder::Indexed;
using Indices = llvm::SmallVector<mlir::AffineExpr>;
using Reals = llvm::ArrayRef<Real>;

constexpr double minusInfinity = -std::numeric_limits<double>::infinity();

Real sumOfFirst(Reals x) { return x.back() + x.front(); }
Real maximumOfFirst(Reals x) { return maximum(x.back(), x.front()); }

template <typename Element, typename... Ranges>
llvm::SmallVector<Element> joined(llvm::SmallVector<Element> first, const Ranges&... others) {
  (llvm::append_range(first, others), ...);
  return first;
}

/// Adds the third input, if there is one, to each channel and narrows the sums to the result's type.
Replacement withBias(const Layer& layer, TensorBuilder& builder, mlir::Value sums) {
  if (layer.inputCount() < 3) return replaceWith(builder.cast(sums, layer.element()));
  Shape perChannel(layer.shape().size() - 1, 1);
  perChannel[0] = mlir::computeProduct(shapeOf(layer.input(2)));
  if (!broadcastsTo(perChannel, layer.shape())) return shapesDisagree();
  return replaceWith(builder.map(layer.shape(), layer.element(), {sums, builder.reshape(layer.input(2), perChannel)},
                                 [](Reals x) { return x[0] + x[1]; }));
}

/// A window that slides over the dimensions behind batch and channels.
struct Window {
  Shape sizes;
  Shape strides;
  Shape dilations;
  Shape padsBefore;
  Shape padsAfter; ///< As much as the last position needs.

  static llvm::Expected<Window> of(const Layer& layer, ShapeRef sizes) {
    Window window{Shape(sizes), layer.integers("strides"), layer.integers("dilations"), layer.integers("pads_begin")};
    const std::size_t count = sizes.size();
    if (window.dilations.empty()) window.dilations.assign(count, 1);
    const Shape statedAfter = layer.integers("pads_end");
    const ShapeRef input = shapeOf(layer.input());
    if (!llvm::all_equal({count + 2, input.size(), layer.shape().size()}) || input[0] != layer.shape()[0] ||
        !llvm::all_equal(
            {count, window.strides.size(), window.dilations.size(), window.padsBefore.size(), statedAfter.size()}))
      return shapesDisagree();
    for (const std::size_t axis : llvm::seq(count)) {
      const std::int64_t stride = window.strides[axis];
      if (std::min({sizes[axis], stride, window.dilations[axis]}) < 1 || window.padsBefore[axis] < 0)
        return failure("its window has a size, stride or padding out of range");
      const std::int64_t reach =
          (layer.shape()[axis + 2] - 1) * stride + (sizes[axis] - 1) * window.dilations[axis] + 1;
      const std::int64_t needed = reach - input[axis + 2] - window.padsBefore[axis];
      if (std::abs(needed - statedAfter[axis]) > stride) return shapesDisagree();
      window.padsAfter.push_back(std::max<std::int64_t>(needed, 0));
    }
    return window;
  }

  mlir::Value padded(TensorBuilder& builder, mlir::Value input, double number) const {
    return builder.pad(input, joined(Shape{0, 0}, padsBefore), joined(Shape{0, 0}, padsAfter), number);
  }

  Indices reading(llvm::ArrayRef<mlir::AffineExpr> position, llvm::ArrayRef<mlir::AffineExpr> within) const {
    return llvm::map_to_vector(llvm::seq(sizes.size()), [&](std::size_t axis) {
      return position[axis] * strides[axis] + within[axis] * dilations[axis];
    });
  }
};

mlir::Value convolve(TensorBuilder& builder, const Window& window, mlir::Value input, mlir::Value filter,
                     ShapeRef shape, bool grouped) {
  const unsigned count = window.sizes.size();
  const unsigned outer = grouped ? 3 : 2;
  const mlir::AffineExpr batch = builder.loop(0);
  const Indices group = builder.loops(1, outer - 2);
  const Indices outChannel = builder.loops(outer - 1, 1);
  const Indices position = builder.loops(outer, count);
  const Indices inChannel = builder.loops(outer + count, 1);
  const Indices within = builder.loops(outer + count + 1, count);
  return builder.contract({input, joined(Indices{batch}, group, inChannel, window.reading(position, within))},
                          {filter, joined(group, outChannel, inChannel, within)}, shape,
                          builder.loops(0, outer + count));
}

/// The filter is [O, I/G, ...], or [G, O/G, I/G, ...] before Intel's compiler folds the groups into an attribute.
Replacement importConvolution(const Layer& layer, TensorBuilder& builder) {
  const ShapeRef input = shapeOf(layer.input());
  ShapeRef filter = shapeOf(layer.input(1));
  if (input.size() < 3 || filter.size() < input.size() || filter.size() > input.size() + 1) return shapesDisagree();
  const ShapeRef kernel = filter.take_back(input.size() - 2);
  llvm::Expected<Window> window = Window::of(layer, kernel);
  if (!window) return window.takeError();

  const std::int64_t channelsOfGroup = filter.drop_back(kernel.size()).back();
  const std::int64_t outputs = layer.shape()[1];
  const std::int64_t groups = input[1] / channelsOfGroup;
  if (groups * channelsOfGroup != input[1] || outputs % groups != 0 ||
      mlir::computeProduct(filter.drop_back(kernel.size() + 1)) != outputs)
    return shapesDisagree();

  const Shape group = groups > 1 ? Shape{groups} : Shape{};
  const auto split = [&](ShapeRef shape) {
    return joined(Shape{shape[0]}, group, Shape{shape[1] / groups}, shape.drop_front(2));
  };
  const mlir::Value padded = window->padded(builder, layer.input(), 0);
  const mlir::Value image = builder.reshape(padded, split(shapeOf(padded)));
  const mlir::Value weights =
      builder.reshape(layer.input(1), joined(group, Shape{outputs / groups, channelsOfGroup}, kernel));
  const mlir::Value sums = convolve(builder, *window, image, weights, split(layer.shape()), groups > 1);
  return withBias(layer, builder, builder.reshape(sums, layer.shape()));
}

llvm::Expected<Window> poolWindow(const Layer& layer) {
  llvm::Expected<Window> window = Window::of(layer, layer.integers("kernel_size"));
  if (window && shapeOf(layer.input())[1] != layer.shape()[1]) return shapesDisagree();
  return window;
}

mlir::Value pool(const Layer& layer, TensorBuilder& builder, const Window& window, mlir::Type element, double neutral,
                 TensorBuilder::RealBody body) {
  const unsigned count = window.sizes.size();
  const Indices within = builder.loops(count + 2, count);
  const Indexed input{window.padded(builder, layer.input(), neutral),
                      joined(builder.loops(0, 2), window.reading(builder.loops(2, count), within))};
  // As in linalg's own pooling ops, an operand that is never read gives the window's loops their bounds.
  const Indexed bounds{builder.empty(window.sizes, TensorBuilder::widened(element)), within};
  return builder.reduce({input, bounds}, {builder.filled(layer.shape(), element, neutral), builder.loops(0, count + 2)},
                        body);
}

Replacement importMaxPool(const Layer& layer, TensorBuilder& builder) {
  llvm::Expected<Window> window = poolWindow(layer);
  if (!window) return window.takeError();
  return replaceWith(pool(layer, builder, *window, layer.element(), minusInfinity, maximumOfFirst));
}

/// For each position of the window, how many of its elements are not padding.
mlir::DenseElementsAttr unpaddedCounts(const Layer& layer, const Window& window) {
  std::vector<float> counts{1};
  for (const std::size_t axis : llvm::seq(window.sizes.size())) {
    std::vector<float> finer;
    for (const float count : counts)
      for (const std::int64_t position : llvm::seq(layer.shape()[axis + 2])) {
        const std::int64_t first = position * window.strides[axis] - window.padsBefore[axis];
        const std::int64_t last = std::min(first + window.sizes[axis], shapeOf(layer.input())[axis + 2]);
        finer.push_back(count * static_cast<float>(std::max<std::int64_t>(last - std::max<std::int64_t>(first, 0), 1)));
      }
    counts = std::move(finer);
  }
  const auto type = mlir::RankedTensorType::get(layer.shape().drop_front(2), mlir::Builder(layer.op).getF32Type());
  return mlir::DenseElementsAttr::get(type, llvm::ArrayRef(counts));
}

Replacement importAveragePool(const Layer& layer, TensorBuilder& builder) {
  llvm::Expected<Window> window = poolWindow(layer);
  if (!window) return window.takeError();
  llvm::SmallVector<mlir::Value> inputs{
      pool(layer, builder, *window, TensorBuilder::widened(layer.element()), 0, sumOfFirst)};
  if (layer.flag("exclude_pads")) inputs.push_back(builder.constant(unpaddedCounts(layer, *window)));
  const auto size = static_cast<double>(mlir::computeProduct(window->sizes));
  return replaceWith(builder.map(layer.shape(), layer.element(), inputs,
                                 [&](Reals x) { return x[0] / (x.size() == 2 ? x[1] : x[0].of(size)); }));
}

/// `left` times the transpose of `right`.
mlir::Value multiplyRows(TensorBuilder& builder, mlir::Value left, mlir::Value right) {
  const Indices at = builder.loops(0, 3);
  return builder.contract({left, {at[0], at[2]}}, {right, {at[1], at[2]}}, {shapeOf(left)[0], shapeOf(right)[0]},
                          {at[0], at[1]});
}

Replacement importFullyConnected(const Layer& layer, TensorBuilder& builder) {
  const ShapeRef input = shapeOf(layer.input(0));
  const ShapeRef weights = shapeOf(layer.input(1));
  if (input.size() != 2 || weights.size() != 2 || input[1] != weights[1] ||
      layer.shape() != ShapeRef{input[0], weights[0]})
    return shapesDisagree();
  return withBias(layer, builder, multiplyRows(builder, layer.input(0), layer.input(1)));
}

Replacement importMatMul(const Layer& layer, TensorBuilder& builder) {
  const auto matrixRank = [&](unsigned input) { return std::min<std::size_t>(shapeOf(layer.input(input)).size(), 2); };
  if (matrixRank(0) == 0 || matrixRank(1) == 0 || layer.shape().size() + 2 < matrixRank(0) + matrixRank(1))
    return shapesDisagree();
  // A vector has no dimension of its own in the result.
  const ShapeRef batch = layer.shape().drop_back(matrixRank(0) + matrixRank(1) - 2);
  const unsigned rank = layer.shape().size();
  const mlir::AffineExpr inner = builder.loop(rank);
  llvm::SmallVector<Indexed, 2> operands;
  Shape innerSizes;
  for (const unsigned side : {0U, 1U}) {
    const ShapeRef shape = shapeOf(layer.input(side));
    const ShapeRef ownBatch = shape.drop_back(matrixRank(side));
    if (!broadcastsTo(ownBatch, batch)) return shapesDisagree();
    Indices matrix{inner};
    Shape sizes(shape.take_back(matrixRank(side)));
    if (matrixRank(side) == 2) {
      const unsigned outer = side == 0 ? batch.size() : rank - 1;
      matrix.push_back(builder.loop(outer));
      if (side == 0 ? !layer.flag("transpose_a") : layer.flag("transpose_b")) {
        std::swap(matrix[0], matrix[1]);
        std::swap(sizes[0], sizes[1]);
      }
      if (sizes[1] != layer.shape()[outer]) return shapesDisagree();
    }
    innerSizes.push_back(sizes[0]);
    // A batch dimension that is broadcast is dropped, so that the op stays a contraction.
    Shape kept;
    Indices indices;
    for (const auto [size, index] : llvm::zip(ownBatch, builder.broadcasting(ownBatch, batch)))
      if (llvm::isa<mlir::AffineDimExpr>(index)) {
        kept.push_back(size);
        indices.push_back(index);
      }
    operands.push_back(
        {builder.reshape(layer.input(side), joined(kept, shape.take_back(matrixRank(side)))), joined(indices, matrix)});
  }
  if (innerSizes[0] != innerSizes[1]) return shapesDisagree();
  const mlir::Value sums = builder.contract(operands[0], operands[1], layer.shape(), builder.loops(0, rank));
  return replaceWith(builder.cast(sums, layer.element()));
}

/// Reduces some neighbouring dimensions of tensors of one shape, and leaves them with size 1.
class AxisReducer {
public:
  AxisReducer(const Layer& layer, TensorBuilder& builder, unsigned first, unsigned count)
      : m_builder(builder), m_element(TensorBuilder::widened(layer.element())),
        m_all(builder.loops(0, layer.shape().size())), m_kept(m_all), m_keptShape(layer.shape()),
        m_unitShape(layer.shape()) {
    m_kept.erase(m_kept.begin() + first, m_kept.begin() + first + count);
    m_keptShape.erase(m_keptShape.begin() + first, m_keptShape.begin() + first + count);
    std::fill_n(m_unitShape.begin() + first, count, 1);
  }

  /// The body gets the element, the result of an earlier reduction if there is one, and the total.
  mlir::Value reduce(mlir::Value input, mlir::Value earlier, double neutral, TensorBuilder::RealBody body) const {
    llvm::SmallVector<Indexed> inputs{{input, m_all}};
    if (earlier) inputs.push_back({earlier, m_kept});
    return m_builder.reduce(inputs, {m_builder.filled(m_keptShape, m_element, neutral), m_kept}, body);
  }

  mlir::Value broadcastable(mlir::Value reduced) const { return m_builder.reshape(reduced, m_unitShape); }

private:
  TensorBuilder& m_builder;
  mlir::Type m_element;
  Indices m_all;
  Indices m_kept;
  Shape m_keptShape;
  Shape m_unitShape;
};

Replacement importSoftMax(const Layer& layer, TensorBuilder& builder) {
  const auto rank = static_cast<std::int64_t>(layer.shape().size());
  const double axis = layer.number("axisInd").value_or(rank);
  if (axis < -rank || axis >= rank) return failure("it names no axis of its input");
  if (shapeOf(layer.input()) != layer.shape()) return shapesDisagree();
  const AxisReducer reducer(layer, builder, (static_cast<std::int64_t>(axis) + rank) % rank, 1);
  const auto power = [](Reals x) { return (x[0] - x[1]).apply<mlir::math::ExpOp>(); };
  const mlir::Value largest = reducer.reduce(layer.input(), {}, minusInfinity, maximumOfFirst);
  const mlir::Value sum = reducer.reduce(layer.input(), largest, 0, [&](Reals x) { return x[2] + power(x); });
  return replaceWith(builder.map(layer.shape(), layer.element(),
                                 {layer.input(), reducer.broadcastable(largest), reducer.broadcastable(sum)},
                                 [&](Reals x) { return power(x) / x[2]; }));
}

Replacement importMvn(const Layer& layer, TensorBuilder& builder) {
  const unsigned first = layer.flag("across_channels") ? 1 : 2;
  if (shapeOf(layer.input()) != layer.shape() || layer.shape().size() <= first) return shapesDisagree();
  const AxisReducer reducer(layer, builder, first, layer.shape().size() - first);
  const auto count = static_cast<double>(mlir::computeProduct(layer.shape().drop_front(first)));
  const auto centred = [&](Reals x) { return x[0] - x[1] / x[1].of(count); };

  const mlir::Value sum = reducer.reduce(layer.input(), {}, 0, sumOfFirst);
  if (!layer.flag("normalize_variance"))
    return replaceWith(
        builder.map(layer.shape(), layer.element(), {layer.input(), reducer.broadcastable(sum)}, centred));
  const mlir::Value squares = reducer.reduce(layer.input(), sum, 0, [&](Reals x) {
    const Real deviation = centred(x);
    return x[2] + deviation * deviation;
  });
  const double epsilon = layer.number("eps").value_or(0);
  return replaceWith(builder.map(layer.shape(), layer.element(),
                                 {layer.input(), reducer.broadcastable(sum), reducer.broadcastable(squares)},
                                 [&](Reals x) {
                                   const Real variance = x[2] / x[2].of(count);
                                   const Real spread = (variance + variance.of(epsilon)).apply<mlir::math::SqrtOp>();
                                   return centred(x) / spread;
                                 }));
}

/// One direction of a GRU. The gates lie in the order update, reset, candidate.
class GruCell {
public:
  GruCell(const Layer& layer, TensorBuilder& builder, std::int64_t direction)
      : m_builder(builder), m_element(layer.element()), m_hidden(layer.shape()[3]),
        m_linearBeforeReset(layer.flag("should_linear_before_reset")), m_clip(layer.number("clip").value_or(0)),
        m_weights(pick(builder, layer.input(2), 0, direction)),
        m_recurrence(pick(builder, layer.input(3), 0, direction)),
        m_biases(pick(builder, layer.input(4), 0, direction)) {}

  /// The part of a tensor at one index of an axis, without that axis.
  static mlir::Value pick(TensorBuilder& builder, mlir::Value tensor, unsigned axis, std::int64_t index) {
    Shape sizes(shapeOf(tensor));
    Shape offsets(sizes.size(), 0);
    sizes[axis] = 1;
    offsets[axis] = index;
    const mlir::Value part = builder.slice(tensor, offsets, sizes);
    sizes.erase(sizes.begin() + axis);
    return builder.reshape(part, sizes);
  }

  mlir::Value step(mlir::Value input, mlir::Value state) const {
    const ShapeRef shape = shapeOf(state);
    const mlir::Type wide = TensorBuilder::widened(m_element);
    const mlir::Value fromInput = multiplyRows(m_builder, input, m_weights);
    const mlir::Value fromState =
        multiplyRows(m_builder, state, m_linearBeforeReset ? m_recurrence : gates(m_recurrence, 0, 0, 2));
    const auto sigmoidGate = [&](std::int64_t gate) {
      return m_builder.map(shape, wide,
                           {gates(fromInput, 1, gate), gates(fromState, 1, gate), gates(m_biases, 0, gate)},
                           [&](Reals x) { return sigmoid(clipped(x[0] + x[1] + x[2])); });
    };
    const mlir::Value update = sigmoidGate(0);
    const mlir::Value reset = sigmoidGate(1);

    mlir::Value recurrent;
    if (m_linearBeforeReset) {
      recurrent = m_builder.map(shape, wide, {reset, gates(fromState, 1, 2), gates(m_biases, 0, 3)},
                                [](Reals x) { return x[0] * (x[1] + x[2]); });
    } else {
      const mlir::Value kept = m_builder.map(shape, wide, {reset, state}, [](Reals x) { return x[0] * x[1]; });
      recurrent = multiplyRows(m_builder, kept, gates(m_recurrence, 0, 2));
    }
    return m_builder.map(shape, m_element, {gates(fromInput, 1, 2), recurrent, gates(m_biases, 0, 2), update, state},
                         [&](Reals x) {
                           const Real candidate = clipped(x[0] + x[1] + x[2]).apply<mlir::math::TanhOp>();
                           const Real fresh = (x[3].of(1) - x[3]) * candidate;
                           return fresh + x[3] * x[4];
                         });
  }

private:
  mlir::Value gates(mlir::Value tensor, unsigned axis, std::int64_t first, std::int64_t count = 1) const {
    Shape sizes(shapeOf(tensor));
    Shape offsets(sizes.size(), 0);
    sizes[axis] = count * m_hidden;
    offsets[axis] = first * m_hidden;
    return m_builder.slice(tensor, offsets, sizes);
  }

  Real clipped(Real x) const {
    if (m_clip == 0) return x;
    const Real notTooLow = maximum(x, x.of(-m_clip));
    return minimum(notTooLow, x.of(m_clip));
  }

  TensorBuilder& m_builder;
  mlir::Type m_element;
  std::int64_t m_hidden;
  bool m_linearBeforeReset;
  double m_clip;
  mlir::Value m_weights;
  mlir::Value m_recurrence;
  mlir::Value m_biases;
};

bool hasGruShapes(const Layer& layer) {
  if (layer.shape().size() != 4 || shapeOf(layer.input()).size() != 3) return false;
  const auto [batch, directions, steps, hidden] =
      std::tie(layer.shape()[0], layer.shape()[1], layer.shape()[2], layer.shape()[3]);
  const std::int64_t features = shapeOf(layer.input())[2];
  const std::int64_t biasRows = layer.flag("should_linear_before_reset") ? 4 : 3;
  return directions == (layer.word("direction") == "BIDIRECTIONAL" ? 2 : 1) &&
         shapeOf(layer.input(0)) == ShapeRef{batch, steps, features} &&
         shapeOf(layer.input(1)) == ShapeRef{batch, directions, hidden} &&
         shapeOf(layer.input(2)) == ShapeRef{directions, 3 * hidden, features} &&
         shapeOf(layer.input(3)) == ShapeRef{directions, 3 * hidden, hidden} &&
         shapeOf(layer.input(4)) == ShapeRef{directions, biasRows * hidden} &&
         layer.op->getResult(1).getType() == layer.input(1).getType() && elementOf(layer.input(1)) == layer.element();
}

/// Unrolled, since a schedule has no loops.
Replacement importGruSequence(const Layer& layer, TensorBuilder& builder) {
  if (!hasGruShapes(layer)) return shapesDisagree();
  const auto [batch, directions, steps, hidden] =
      std::tie(layer.shape()[0], layer.shape()[1], layer.shape()[2], layer.shape()[3]);
  if (layer.number("seq_length").value_or(steps) != static_cast<double>(steps))
    return failure("its 'seq_length' is not the length of its input");

  mlir::Value states = builder.empty(layer.shape(), layer.element());
  mlir::Value lastStates = builder.empty({batch, directions, hidden}, layer.element());
  for (const std::int64_t direction : llvm::seq(directions)) {
    const bool backwards = direction == 1 || layer.word("direction") == "REVERSE";
    const GruCell cell(layer, builder, direction);
    mlir::Value state = GruCell::pick(builder, layer.input(1), 1, direction);
    for (const std::int64_t step : llvm::seq(steps)) {
      const std::int64_t time = backwards ? steps - 1 - step : step;
      state = cell.step(GruCell::pick(builder, layer.input(0), 1, time), state);
      states = builder.insert(builder.reshape(state, {batch, 1, 1, hidden}), states, {0, direction, time, 0});
    }
    lastStates = builder.insert(builder.reshape(state, {batch, 1, hidden}), lastStates, {0, direction, 0});
  }
  return llvm::SmallVector<mlir::Value, 2>{states, lastStates};
}

} // namespace

llvm::ArrayRef<LayerKind> reducingLayers() {
  using enum LayerKind::Elements;
  static constexpr LayerKind kinds[] = {
      {"IE.Convolution", importConvolution, 2, 3, Floats, "strides dilations pads_begin pads_end"},
      {"IE.GroupConvolution", importConvolution, 2, 3, Floats, "strides dilations pads_begin pads_end groups"},
      {"IE.MaxPool", importMaxPool, 1, 1, Floats, "kernel_size strides pads_begin pads_end rounding_type"},
      {"IE.AvgPool", importAveragePool, 1, 1, Floats,
       "kernel_size strides pads_begin pads_end rounding_type exclude_pads"},
      {"IE.FullyConnected", importFullyConnected, 2, 3, Floats, ""},
      {"IE.MatMul", importMatMul, 2, 2, Floats, "transpose_a transpose_b"},
      {"IE.SoftMax", importSoftMax, 1, 1, Floats, "axisInd"},
      {"IE.MVN", importMvn, 1, 1, Floats, "across_channels normalize_variance eps high_precision_normalize"},
      {"IE.GRUSequence", importGruSequence, 5, 5, Floats,
       "hidden_size seq_length direction should_linear_before_reset clip", 2},
  };
  return kinds;
}

} // namespace irscope::ie
