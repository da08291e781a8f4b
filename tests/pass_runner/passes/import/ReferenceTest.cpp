#include "pass_runner/worker/verify/Verifier.h"
#include "tests/pass_runner/worker/Modules.h"
#include "tests/support/Catch.h"

#include <random>

// Each reference here is written from OpenVINO's operation specification, as plain loops.
namespace irscope::test {
namespace {

using Index = std::vector<int>;

void forEach(const Index& shape, const std::function<void(const Index&)>& visit, Index index = {}) {
  if (index.size() == shape.size()) return visit(index);
  for (index.push_back(0); index.back() < shape[index.size() - 1]; ++index.back()) forEach(shape, visit, index);
}

struct Tensor {
  Index shape;
  std::vector<double> values;
  std::string element = "f32";

  Tensor(Index sizes, std::vector<double> numbers, std::string type = "f32")
      : shape(std::move(sizes)), values(std::move(numbers)), element(std::move(type)) {}
  Tensor(Index sizes, const std::function<double(const Index&)>& valueAt) : shape(std::move(sizes)) {
    forEach(shape, [&](const Index& index) { values.push_back(valueAt(index)); });
  }

  bool holds(const Index& index) const {
    return llvm::all_of_zip(index, shape, [](int at, int size) { return at >= 0 && at < size; });
  }
  /// Broadcasts as NumPy does.
  double operator()(const Index& index) const {
    int position = 0;
    for (const auto [size, at] : llvm::zip(shape, llvm::ArrayRef(index).take_back(shape.size())))
      position = position * size + (size == 1 ? 0 : at);
    return values.at(position);
  }

  std::string type() const {
    std::string text = "tensor<";
    for (const int size : shape) text += std::to_string(size) + "x";
    return text + element + ">";
  }
  std::string literal(std::size_t axis = 0, std::size_t position = 0) const {
    if (axis == shape.size()) return llvm::formatv(element[0] == 'f' ? "{0:E9}" : "{0:F0}", values.at(position));
    std::string text = "[";
    for (int at = 0; at < shape[axis]; ++at) text += (at ? "," : "") + literal(axis + 1, position * shape[axis] + at);
    return text + "]";
  }
};

Tensor random(const Index& shape, double low = -1, double high = 1) {
  static std::mt19937 generator(6);
  return {shape, [&](const Index&) { return std::uniform_real_distribution<float>(low, high)(generator); }};
}

double sum(const Index& shape, const std::function<double(const Index&)>& term) {
  double total = 0;
  forEach(shape, [&](const Index& index) { total += term(index); });
  return total;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// Collects one function for each op, and a twin that returns the reference's values; then executes both.
class Cases {
public:
  /// In `op`, "()" stands for the list of operands.
  void add(std::string op, const std::vector<Tensor>& inputs, const std::vector<Tensor>& expected) {
    const auto list = [](const std::vector<Tensor>& tensors, const auto& word) {
      std::vector<std::string> words;
      for (const auto [number, tensor] : llvm::enumerate(tensors)) words.push_back(word(number, tensor));
      return llvm::join(words, ", ");
    };
    const auto types = [](std::size_t, const Tensor& tensor) { return tensor.type(); };
    const auto names = [](char prefix) {
      return [=](std::size_t number, const Tensor&) { return llvm::formatv("%{0}{1}", prefix, number).str(); };
    };
    const auto constants = [](char prefix, const std::vector<Tensor>& tensors) {
      std::string text;
      for (const auto [number, tensor] : llvm::enumerate(tensors))
        text += llvm::formatv("%{0}{1} = const.Declare {2} = dense<{3}> : {2}\n", prefix, number, tensor.type(),
                              tensor.literal());
      return text;
    };
    const std::string name = op.substr(0, op.find_first_of("( ")) + "." + std::to_string(m_count++);
    const std::string head = "func.func @" + name + "() -> (" + list(expected, types) + ") {\n";
    const std::string tail = "return " + list(expected, names('r')) + " : " + list(expected, types) + "\n}\n";
    if (const std::size_t at = op.find("()"); at != std::string::npos) op.insert(at + 1, list(inputs, names('x')));
    if (!inputs.empty()) op += " : " + list(inputs, types) + " -> " + list(expected, types);
    m_imported += head + constants('x', inputs) + list(expected, names('r')) + " = " + op + "\n" + tail;
    m_expected += head + constants('r', expected) + tail;
  }

  void check() const {
    LoadedModule expected(m_expected);
    LoadedModule imported(m_imported);
    CHECK(expected.run("npu-import-ie"));
    CHECK(imported.run("npu-import-ie"));
    REQUIRE_THAT(expected.messages() + imported.messages(), Catch::Matchers::Equals(""));
    const Verdict verdict = Verifier(*expected).check(*imported);
    INFO(verdict.message);
    CHECK(verdict.message.starts_with("the results are the same"));
  }

private:
  std::string m_imported;
  std::string m_expected;
  int m_count = 0;
};

/// Y, and the last hidden state.
std::vector<Tensor> gru(const std::vector<Tensor>& inputs, bool reverse, bool linearBeforeReset, double clip) {
  const auto [x, initial, w, r, bias] = std::tie(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]);
  const int steps = x.shape[1];
  const int hidden = initial.shape[2];
  const auto clipped = [&](double value) { return clip > 0 ? std::clamp(value, -clip, clip) : value; };
  std::map<Index, double> states;
  forEach({x.shape[0], initial.shape[1]}, [&](const Index& at) {
    const int batch = at[0];
    const int d = at[1];
    Tensor h({hidden}, [&](const Index& j) { return initial({batch, d, j[0]}); });
    for (int step = 0; step < steps; ++step) {
      const int t = reverse || d == 1 ? steps - 1 - step : step;
      const auto xw = [&](int row) {
        return bias({d, row}) +
               sum({x.shape[2]}, [&](const Index& k) { return x({batch, t, k[0]}) * w({d, row, k[0]}); });
      };
      const auto hr = [&](const Tensor& state, int row) {
        return sum({hidden}, [&](const Index& k) { return state(k) * r({d, row, k[0]}); });
      };
      const auto gate = [&](int row) { return sigmoid(clipped(xw(row) + hr(h, row))); };
      const Tensor resetState({hidden}, [&](const Index& j) { return gate(hidden + j[0]) * h(j); });
      h = Tensor({hidden}, [&](const Index& j) {
        const int row = 2 * hidden + j[0];
        const double recurrent =
            linearBeforeReset ? gate(hidden + j[0]) * (hr(h, row) + bias({d, row + hidden})) : hr(resetState, row);
        const double z = gate(j[0]);
        const double next = (1 - z) * std::tanh(clipped(xw(row) + recurrent)) + z * h(j);
        return states[{batch, d, t, j[0]}] = states[{batch, d, j[0]}] = next;
      });
    }
  });
  const auto state = [&](const Index& index) { return states.at(index); };
  return {Tensor({x.shape[0], initial.shape[1], steps, hidden}, state), Tensor(initial.shape, state)};
}

} // namespace

TEST_CASE("Elementwise IE ops match their specification", "[import]") {
  Cases cases;
  const Tensor a = random({2, 3, 4}, -3, 3);
  const Tensor b = random({3, 1}, 0.5, 2);
  const auto add = [&](const std::string& op, const std::vector<Tensor>& inputs, const auto& value) {
    cases.add(op, inputs, {Tensor(a.shape, [&](const Index& at) { return value(a(at), b(at)); })});
  };
  add("IE.Add() {auto_broadcast = #IE.auto_broadcast_type<NUMPY>}", {a, b}, std::plus());
  add("IE.Subtract()", {a, b}, std::minus());
  add("IE.Multiply()", {b, a}, std::multiplies());
  add("IE.Divide()", {a, b}, std::divides());
  add("IE.ReLU()", {a}, [](double x, double) { return std::max(x, 0.0); });
  add("IE.Sigmoid()", {a}, [](double x, double) { return sigmoid(x); });
  add("IE.Tanh()", {a}, [](double x, double) { return std::tanh(x); });
  add("IE.Swish()", {a}, [](double x, double) { return x * sigmoid(x); });
  add("IE.Swish() {beta_value = 1.5 : f64}", {a}, [](double x, double) { return x * sigmoid(1.5 * x); });
  add("IE.Swish()", {a, Tensor({1}, {0.25})}, [](double x, double) { return x * sigmoid(0.25 * x); });
  add("IE.FakeQuantize() {levels = 16 : i64}", {a, Tensor({1}, {-1.0}), b, Tensor({1}, {2.0}), Tensor({1}, {5.0})},
      [](double x, double high) {
        if (x <= -1) return 2.0;
        return x > high ? 5.0 : std::nearbyint((x + 1) / (high + 1) * 15) / 15 * 3 + 2;
      });
  cases.add("IE.Divide()", {Tensor({2}, {7, -7}, "si32"), Tensor({1}, {2.0}, "si32")}, {Tensor({2}, {3, -4}, "si32")});
  cases.add("IE.Convert() {dstElemType = f32}", {Tensor({2}, {200, 3}, "ui8")}, {Tensor({2}, {200, 3})});
  cases.add("IE.Convert() {dstElemType = f32}", {Tensor({2}, {-100, 3}, "si8")}, {Tensor({2}, {-100, 3})});
  cases.add("IE.Convert() {dstElemType = si32}", {Tensor({2}, {-2.7, 3.9})}, {Tensor({2}, {-2, 3}, "si32")});
  cases.check();
}

TEST_CASE("IE ops in half precision match their specification", "[import]") {
  Cases cases;
  Tensor ones({1, 3000}, [](const Index&) { return 1.0; });
  ones.element = "f16";
  // A sum kept in f16 would stop at 2048.
  cases.add("IE.FullyConnected()", {ones, ones}, {Tensor({1, 1}, {3000.0}, "f16")});
  cases.add("IE.Convert() {dstElemType = f16}", {Tensor({2}, {0.3, -7})}, {Tensor({2}, {0.3, -7}, "f16")});
  cases.check();
}

TEST_CASE("IE convolutions and pools match their specification", "[import]") {
  Cases cases;
  const Tensor x = random({2, 4, 7, 6});
  const auto convolution = [&](const Tensor& filter, const Tensor& bias) {
    return Tensor({2, 6, 4, 5}, [&](const Index& out) {
      const int channels = filter.shape[1];
      const int group = out[1] / (6 / (4 / channels));
      return bias(out) + sum({channels, 3, 2}, [&](const Index& k) {
               const Index in{out[0], group * channels + k[0], out[2] * 2 + k[1] - 2, out[3] + k[2] * 2};
               return x.holds(in) ? x(in) * filter({out[1], k[0], k[1], k[2]}) : 0;
             });
    });
  };
  const std::string window = "strides = [2, 1], dilations = [1, 2], pads_begin = [2, 0], pads_end = [1, 1]}";
  const Tensor filter = random({6, 4, 3, 2});
  const Tensor grouped = random({6, 2, 3, 2});
  const Tensor bias = random({1, 6, 1, 1});
  const Tensor none({1}, {0.0});
  cases.add("IE.Convolution() {" + window, {x, filter}, {convolution(filter, none)});
  cases.add("IE.Convolution() {" + window, {x, filter, bias}, {convolution(filter, bias)});
  cases.add("IE.GroupConvolution() {groups = 2, " + window, {x, grouped, bias}, {convolution(grouped, bias)});
  cases.add("IE.GroupConvolution() {" + window, {x, Tensor({2, 3, 2, 3, 2}, grouped.values)},
            {convolution(grouped, none)});

  const auto pooled = [&](int width, const std::function<double(const std::vector<double>&)>& combine) {
    return Tensor({2, 4, 4, width}, [&](const Index& out) {
      std::vector<double> inside;
      forEach({3, 3}, [&](const Index& k) {
        const Index in{out[0], out[1], out[2] * 2 + k[0] - 1, out[3] * 2 + k[1]};
        if (x.holds(in)) inside.push_back(x(in));
      });
      return combine(inside);
    });
  };
  const auto total = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  const std::string pool = "() {kernel_size = [3, 3], strides = [2, 2], pads_begin = [1, 0], pads_end = [1, 0], ";
  const std::string down = pool + "rounding_type = #IE.rounding_type<FLOOR>";
  const std::string up = pool + "rounding_type = #IE.rounding_type<CEIL>";
  cases.add("IE.MaxPool" + down + "}", {x}, {pooled(2, [](const auto& values) { return std::ranges::max(values); })});
  cases.add("IE.MaxPool" + up + "}", {x}, {pooled(3, [](const auto& values) { return std::ranges::max(values); })});
  cases.add("IE.AvgPool" + down + "}", {x}, {pooled(2, [&](const auto& values) { return total(values) / 9; })});
  cases.add("IE.AvgPool" + up + ", exclude_pads}", {x},
            {pooled(3, [&](const auto& values) { return total(values) / values.size(); })});
  cases.check();
}

TEST_CASE("IE products and normalisations match their specification", "[import]") {
  Cases cases;
  const auto product = [](const Index& shape, const std::function<double(const Index&, int)>& term) {
    return Tensor(shape, [&](const Index& out) { return sum({5}, [&](const Index& k) { return term(out, k[0]); }); });
  };
  const Tensor a = random({2, 1, 3, 5});
  const Tensor b = random({4, 5, 2});
  const Tensor rows = random({3, 5});
  const Tensor weights = random({4, 5});
  const Tensor bias = random({1, 4});
  const Tensor vector = random({5});
  cases.add("IE.MatMul()", {a, b},
            {product({2, 4, 3, 2}, [&](const Index& o, int k) { return a({o[0], 0, o[2], k}) * b({o[1], k, o[3]}); })});
  cases.add("IE.MatMul() {transpose_a, transpose_b}", {b, rows},
            {product({4, 2, 3}, [&](const Index& o, int k) { return b({o[0], k, o[1]}) * rows({o[2], k}); })});
  cases.add("IE.MatMul()", {vector, b},
            {product({4, 2}, [&](const Index& o, int k) { return vector({k}) * b({o[0], k, o[1]}); })});
  cases.add("IE.MatMul()", {rows, vector},
            {product({3}, [&](const Index& o, int k) { return rows({o[0], k}) * vector({k}); })});
  cases.add("IE.FullyConnected()", {rows, weights, bias}, {product({3, 4}, [&](const Index& o, int k) {
              return rows({o[0], k}) * weights({o[1], k}) + bias(o) / 5;
            })});

  const Tensor x = random({2, 3, 4, 2}, -2, 4);
  cases.add("IE.SoftMax() {axisInd = 1 : i64}", {x}, {Tensor(x.shape, [&](const Index& o) {
              return std::exp(x(o)) / sum({3}, [&](const Index& c) { return std::exp(x({o[0], c[0], o[2], o[3]})); });
            })});
  for (const bool across : {false, true})
    for (const bool normalize : {false, true})
      cases.add(
          llvm::formatv("IE.MVN() {{across_channels = {0}, normalize_variance = {1}, eps = 0.5}", across, normalize),
          {x}, {Tensor(x.shape, [&](const Index& o) {
            const auto mean = [&](const auto& of) {
              return sum({3, 4, 2}, [&](const Index& k) { return of(x({o[0], across ? k[0] : o[1], k[1], k[2]})); }) /
                     24;
            };
            const double centre = mean(std::identity());
            const double variance = mean([&](double value) { return (value - centre) * (value - centre); });
            return (x(o) - centre) / (normalize ? std::sqrt(variance + 0.5) : 1);
          })});
  cases.check();
}

TEST_CASE("IE.GRUSequence matches its specification", "[import]") {
  Cases cases;
  for (const auto& [direction, linear, clip] : {std::tuple<std::string, bool, double>{"FORWARD", true, 0},
                                                {"REVERSE", false, 0},
                                                {"BIDIRECTIONAL", true, 0.75}}) {
    const int d = direction == "BIDIRECTIONAL" ? 2 : 1;
    const std::vector inputs{random({2, 3, 5}), random({2, d, 4}), random({d, 12, 5}), random({d, 12, 4}),
                             random({d, linear ? 16 : 12})};
    cases.add(
        llvm::formatv("IE.GRUSequence() {{direction = #IE.rnn_seq_direction<{0}>, clip = {1:F2}, hidden_size = 4, "
                      "seq_length = 3{2}}",
                      direction, clip, linear ? ", should_linear_before_reset" : ""),
        inputs, gru(inputs, direction == "REVERSE", linear, clip));
  }
  cases.check();
}

TEST_CASE("IE ops that move data, and constants, match their specification", "[import]") {
  Cases cases;
  const Tensor x = random({2, 3, 4});
  const Tensor y = random({2, 2, 4});
  cases.add("IE.Reshape()", {x, Tensor({2}, {4, 6}, "si64")}, {Tensor({4, 6}, x.values)});
  cases.add("IE.AffineReshape() {dim_mapping = [[0], [0], [1, 2]], shape_value = [6, 2, 2]}", {x},
            {Tensor({6, 2, 2}, x.values)});
  const Tensor transposed({4, 2, 3}, [&](const Index& o) { return x({o[1], o[2], o[0]}); });
  cases.add("IE.Transpose() {order_value = affine_map<(a, b, c) -> (c, a, b)>}", {x}, {transposed});
  cases.add("IE.Transpose()", {x, Tensor({3}, {2, 0, 1}, "si64")}, {transposed});
  const Tensor part({1, 2, 2}, [&](const Index& o) { return x({1, o[1], o[2] + 2}); });
  cases.add("IE.Slice %x0 [1, 0, 2] [1, 2, 2]", {x}, {part});
  const Tensor joined({2, 5, 4}, [&](const Index& o) { return o[1] < 3 ? x(o) : y({o[0], o[1] - 3, o[2]}); });
  cases.add("IE.Concat() {per_axis = #IE.Concat<axis = 1 : i64>}", {x, y}, {joined});
  cases.add("IE.Concat() {static_offsets = [[0, 3, 0], [0, 0, 0]]}", {y, x}, {joined});

  const auto constant = [&](const Tensor& result, const std::string& steps) {
    cases.add(llvm::formatv("const.Declare {0} = dense<{1}> : {2}, [{3}]", result.type(), x.literal(), x.type(), steps),
              {}, {result});
  };
  constant(part, "#const.SubView<[1, 0, 2], [1, 2, 2]>, #const.Reorder<affine_map<(a, b, c) -> (c, a, b)>>");
  constant(transposed, "#const.Transpose<affine_map<(a, b, c) -> (c, a, b)>>");
  constant(Tensor({26}, [&](const Index& o) { return o[0] % 25 == 0 ? 0 : 1 / (x.values[o[0] - 1] * 2 + 5); }),
           "#const.Rescale<2.0>, #const.Add<5.0 : f64>, #const.ScalarMultInverse, #const.Reshape<[24]>, "
           "#const.PadWithZero<[1], [1]>");
  constant(
      Tensor({2, 6, 4}, [&](const Index& o) { return std::trunc(9 * x({o[0], o[1] % 3, o[2]})); }),
      "#const.Rescale<9.0>, #const.CastElemType<si8>, #const.CastElemType<f32>, #const.Broadcast<1 : i64, 6 : i64>");
  cases.check();
}

} // namespace irscope::test
