#include "tests/pass_runner/passes/lowering/RandomNetwork.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <random>

namespace irscope::test {
namespace {

using llvm::formatv;
using std::string;

struct Matrix {
  string name;
  int rows;
  int columns;
  string element = "f32";

  string type() const { return formatv("tensor<{0}x{1}x{2}>", rows, columns, element); }
  string typed() const { return name + " : " + type(); }
};

/// An operand of a linalg.generic, and its indices in terms of the loops i, j, k and l.
struct Indexed {
  Matrix matrix;
  string indices = "i, j";
};

class Generator {
public:
  explicit Generator(unsigned seed) : m_random(seed) {}

  string generate(int ops) {
    constexpr std::array makers{
        &Generator::product,   &Generator::product, &Generator::arithmetic, &Generator::arithmetic,
        &Generator::transpose, &Generator::reduce,  &Generator::window,     &Generator::pad,
        &Generator::slice,     &Generator::insert,  &Generator::concat,     &Generator::reshape,
        &Generator::mask,      &Generator::gather,  &Generator::reverse,    &Generator::scaleByElement};
    m_values.push_back(input(between(1, 40), between(1, 40)));
    for (int count = 0; count < ops; ++count) {
      Matrix& operand = m_values[std::max(0, int(m_values.size()) - between(1, 3))];
      if (between(0, 7) > 0)
        std::erase_if(m_results, [&](const Matrix& result) { return result.name == operand.name; });
      m_values.push_back((this->*makers[between(0, makers.size() - 1)])(Matrix(operand)));
      m_results.push_back(m_values.back());
    }
    string types = join(m_results, [](const Matrix& result) { return result.type(); });
    return formatv("func.func @main({0}) -> ({1}) {{\n%zero = arith.constant 0.0 : f32\n"
                   "%half = arith.constant 0.5 : f32\n%c0 = arith.constant 0 : index\n{2}return {3} : {1}\n}\n",
                   join(m_inputs, [](const Matrix& each) { return each.typed(); }), types, m_body,
                   join(m_results, [](const Matrix& result) { return result.name; }));
  }

private:
  static string join(const auto& items, auto spell) { return llvm::join(llvm::map_range(items, spell), ", "); }

  int between(int least, int most) { return least + int(m_random() % unsigned(most - least + 1)); }

  Matrix fresh(int rows, int columns, string element = "f32") {
    return {formatv("%v{0}", m_nextName++), rows, columns, std::move(element)};
  }
  Matrix input(int rows, int columns) { return m_inputs.emplace_back(fresh(rows, columns)); }

  /// `op` says TYPE where the result's type goes.
  Matrix define(Matrix result, const string& op) {
    string line = op;
    line.replace(line.rfind("TYPE"), 4, result.type());
    m_body += result.name + " = " + line + "\n";
    return result;
  }

  Matrix empty(int rows, int columns, string element = "f32") {
    return define(fresh(rows, columns, std::move(element)), "tensor.empty() : TYPE");
  }
  Matrix filled(int rows, int columns) {
    return define(fresh(rows, columns),
                  "linalg.fill ins(%half : f32) outs(" + empty(rows, columns).typed() + ") -> TYPE");
  }

  Matrix constant(int rows, int columns) {
    std::vector<float> elements(std::size_t(rows) * columns);
    for (float& element : elements) element = float(between(-8, 8)) / 8;
    llvm::StringRef bytes(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(float));
    return define(fresh(rows, columns), "arith.constant dense<\"0x" + llvm::toHex(bytes) + "\"> : TYPE");
  }

  /// An earlier value of this shape, or a new input or constant.
  Matrix any(int rows, int columns) {
    for (const Matrix& value : m_values)
      if (value.rows == rows && value.columns == columns && between(0, 1)) return value;
    return between(0, 2) ? input(rows, columns) : constant(rows, columns);
  }

  Matrix start(int rows, int columns) {
    switch (between(0, 3)) {
    case 0: return any(rows, columns);
    case 1: return generic({{any(1, columns), "0, j"}, {empty(rows, columns)}}, "%r = arith.addf %a, %zero : f32");
    default: return filled(rows, columns);
    }
  }

  /// The operands are %a, %b, ... in `body`, which defines %r. The last is the output.
  Matrix generic(const std::vector<Indexed>& operands, const string& body, int reductions = 0) {
    string loops = string("i, j, k, l").substr(0, 4 + 3 * reductions), kinds = R"("parallel", "parallel")";
    for (int count = 0; count < reductions; ++count) kinds += R"(, "reduction")";
    auto inputs = llvm::ArrayRef(operands).drop_back();
    const Matrix& output = operands.back().matrix;
    string ins = inputs.empty() ? ""
                                : "ins(" + join(inputs, [](auto& each) { return each.matrix.name; }) + " : " +
                                      join(inputs, [](auto& each) { return each.matrix.type(); }) + ")";
    return define(
        fresh(output.rows, output.columns, output.element),
        formatv("linalg.generic {{indexing_maps = [{0}], iterator_types = [{1}]} {2} outs({3}) {{\n"
                "^bb0({4}):\n{5}\nlinalg.yield %r : {6}\n} -> TYPE",
                join(operands, [&](auto& each) { return "affine_map<(" + loops + ") -> (" + each.indices + ")>"; }),
                kinds, ins, output.typed(),
                join(operands,
                     [&](auto& each) {
                       return formatv("%{0}: {1}", char('a' + (&each - operands.data())), each.matrix.element).str();
                     }),
                body, output.element));
  }

  Matrix product(const Matrix& x) {
    int columns = between(1, 40);
    Matrix weights = any(x.columns, columns), sum = start(x.rows, columns);
    return define(fresh(x.rows, columns), formatv("linalg.matmul ins({0}, {1} : {2}, {3}) outs({4}) -> TYPE", x.name,
                                                  weights.name, x.type(), weights.type(), sum.typed()));
  }

  Matrix arithmetic(const Matrix& x) {
    Indexed other = between(0, 1) ? Indexed{any(x.rows, x.columns)} : Indexed{any(x.rows, 1), "i, 0"};
    if (between(0, 3) == 0) return generic({other, {x}}, "%r = arith.subf %a, %b : f32");
    return generic({{x}, other, {empty(x.rows, x.columns)}}, "%s = arith.addf %a, %b : f32\n%r = math.sin %s : f32");
  }

  Matrix transpose(const Matrix& x) {
    return define(fresh(x.columns, x.rows), formatv("linalg.transpose ins({0}) outs({1} : TYPE) permutation = [1, 0]",
                                                    x.typed(), empty(x.columns, x.rows).name));
  }

  Matrix reduce(const Matrix& x) {
    string body = between(0, 1) ? "%r = arith.addf %a, %b : f32" : "%r = arith.maximumf %a, %b : f32";
    if (between(0, 1)) return generic({{x, "i, k"}, {start(x.rows, 1)}}, body, 1);
    return generic({{x, "k, j"}, {start(1, x.columns)}}, body, 1);
  }

  Matrix window(const Matrix& unpadded) {
    Matrix x = between(0, 1) ? pad(unpadded) : unpadded;
    int skip = between(0, std::min(1, x.rows - 1)), stride = between(1, 2), dilation = between(1, 2);
    int height = between(1, std::min(3, x.rows - skip)),
        width = between(1, std::min(3, (x.columns - 1) / dilation + 1));
    int rows = (x.rows - skip - height) / stride + 1, columns = (x.columns - (width - 1) * dilation - 1) / stride + 1;
    Indexed image{x, formatv("i * {0} + k + {1}, j * {0} + l * {2}", stride, skip, dilation)};
    if (between(0, 1))
      return generic({image, {empty(height, width), "k, l"}, {filled(rows, columns)}},
                     "%r = arith.maximumf %a, %c : f32", 2);
    return generic({image, {any(height, width), "k, l"}, {start(rows, columns)}},
                   "%p = arith.mulf %a, %b : f32\n%r = arith.addf %c, %p : f32", 2);
  }

  Matrix pad(const Matrix& x) {
    std::array amounts{between(0, 2), between(0, 2), between(0, 9), between(0, 2)};
    return define(fresh(x.rows + amounts[0] + amounts[2], x.columns + amounts[1] + amounts[3]),
                  formatv("tensor.pad {0} low[{1}, {2}] high[{3}, {4}] {{\n^bb0(%i: index, %j: index):\n"
                          "tensor.yield %half : f32\n} : {5} to TYPE",
                          x.name, amounts[0], amounts[1], amounts[2], amounts[3], x.type()));
  }

  /// A box inside `x`, as its size and the text that slicing ops take.
  std::pair<Matrix, string> box(const Matrix& x) {
    int top = between(0, x.rows / 3), left = between(0, x.columns / 3), stride = between(1, 2);
    Matrix part = fresh((x.rows - top - 1) / stride + 1, between((x.columns - left + 1) / 2, x.columns - left));
    return {part, formatv("[{0}, {1}] [{2}, {3}] [{4}, 1]", top, left, part.rows, part.columns, stride)};
  }

  Matrix slice(const Matrix& x) {
    auto [part, where] = box(x);
    return define(part, "tensor.extract_slice " + x.name + where + " : " + x.type() + " to TYPE");
  }

  Matrix insert(const Matrix& x) {
    auto [shape, where] = box(x);
    Matrix part = arithmetic(any(shape.rows, shape.columns));
    return define(fresh(x.rows, x.columns), formatv("tensor.insert_slice {0} into {1}{2} : {3} into TYPE", part.name,
                                                    x.name, where, part.type()));
  }

  Matrix concat(const Matrix& x) {
    Matrix other = any(x.rows, between(0, 1) ? x.columns : between(1, 9));
    return define(
        fresh(x.rows, x.columns + other.columns),
        formatv("tensor.concat dim(1) {0}, {1} : ({2}, {3}) -> TYPE", x.name, other.name, x.type(), other.type()));
  }

  Matrix reshape(const Matrix& x) {
    string flat = fresh(1, 1).name, flatType = formatv("tensor<{0}xf32>", x.rows * x.columns);
    m_body += formatv("{0} = tensor.collapse_shape {1} [[0, 1]] : {2} into {3}\n", flat, x.name, x.type(), flatType);
    return define(fresh(x.columns, x.rows),
                  formatv("tensor.expand_shape {0} [[0, 1]] output_shape [{1}, {2}] : {3} into TYPE", flat, x.columns,
                          x.rows, flatType));
  }

  Matrix mask(const Matrix& x) {
    Matrix keeps = between(0, 1) ? generic({{empty(x.rows, x.columns, "i1")}},
                                           "%i = linalg.index 0 : index\n%j = linalg.index 1 : index\n"
                                           "%r = arith.cmpi sge, %i, %j : index")
                                 : generic({{input(x.rows, x.columns)}, {empty(x.rows, x.columns, "i1")}},
                                           "%r = arith.cmpf ogt, %a, %half : f32");
    if (between(0, 1)) m_results.push_back(keeps);
    return generic({{keeps}, {x}, {empty(x.rows, x.columns)}}, "%r = arith.select %a, %b, %half : f32");
  }

  Matrix gather(const Matrix& x) {
    return generic({{empty(between(1, 40), x.columns)}},
                   formatv("%i = linalg.index 0 : index\n%j = linalg.index 1 : index\n"
                           "%row = affine.apply affine_map<(i) -> (i * 7 mod {0})>(%i)\n"
                           "%r = tensor.extract {1}[%row, %j] : {2}",
                           x.rows, x.name, x.type()));
  }

  Matrix reverse(const Matrix& x) {
    return generic({{x, formatv("{0} - i, j", x.rows - 1)}, {empty(x.rows, x.columns)}}, "%r = arith.negf %a : f32");
  }

  Matrix scaleByElement(const Matrix& x) {
    string scalar = fresh(1, 1).name;
    m_body += formatv("{0} = tensor.extract {1}[%c0, %c0] : {2}\n", scalar, x.name, x.type());
    return generic({{x}, {empty(x.rows, x.columns)}}, "%r = arith.subf %a, " + scalar + " : f32");
  }

  std::mt19937 m_random;
  std::vector<Matrix> m_inputs, m_values, m_results;
  string m_body;
  int m_nextName = 0;
};

} // namespace

std::string randomNetwork(unsigned seed, int ops) { return Generator(seed).generate(ops); }

} // namespace irscope::test
