#include "pass_runner/worker/verify/Values.h"

#include <mlir/Dialect/Utils/IndexingUtils.h>
#include <mlir/IR/TypeUtilities.h>

#include <random>

namespace irscope::verify {
namespace {

constexpr std::int64_t dynamicSize = 8;

std::uint64_t bitsAt(llvm::StringRef bytes, ElementType element, std::size_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + index * element.bytes(), element.bytes());
  return bits & llvm::maskTrailingOnes<std::uint64_t>(element.bits);
}

double numberAt(llvm::StringRef bytes, ElementType element, std::size_t index) {
  const llvm::APInt bits(element.bits, bitsAt(bytes, element, index));
  if (!element.semantics) return bits.roundToDouble(/*isSigned=*/element.bits > 1);
  return element.bits == 32 ? bits.bitsToFloat() : llvm::APFloat(*element.semantics, bits).convertToDouble();
}

std::uint64_t bitsOf(double number, const llvm::fltSemantics& semantics) {
  if (&semantics == &llvm::APFloat::IEEEsingle()) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  llvm::APFloat rounded(number);
  bool inexact = false;
  rounded.convert(semantics, llvm::APFloat::rmNearestTiesToEven, &inexact);
  return rounded.bitcastToAPInt().getZExtValue();
}

struct Interval {
  double low = 0;
  double high = 0;
};

/// Integers are 1, 2 or 3, since they may be indices, trip counts or divisors.
Bytes seeded(ElementType element, std::int64_t count, Interval floats, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Bytes bytes(count * element.bytes(), 0);
  for (const std::int64_t index : llvm::seq(count)) {
    const double unit = std::ldexp(static_cast<double>(random() >> 11), -53);
    std::uint64_t bits = 1 + static_cast<std::uint64_t>(unit * 3);
    if (element.semantics) bits = bitsOf(floats.low + unit * (floats.high - floats.low), *element.semantics);
    if (element.bits == 1) bits = unit < 0.5;
    std::memcpy(bytes.data() + index * element.bytes(), &bits, element.bytes());
  }
  return bytes;
}

/// Weights are scaled by the size of the sums that they are likely to enter, so that deep networks neither fade nor
/// overflow. A leading 1 marks a batch of activations.
double amplitudeFor(const Shape& shape) {
  if (shape.size() < 2 || shape.front() == 1 || llvm::is_contained(shape, 0)) return 1;
  const std::int64_t fanIn = mlir::computeProduct(shape) / std::max(shape.front(), shape.back());
  return std::sqrt(3.0 / static_cast<double>(fanIn));
}

double rootMeanSquare(llvm::StringRef bytes, ElementType element) {
  const std::size_t count = bytes.size() / element.bytes();
  double squares = 0;
  for (const std::size_t index : llvm::seq(count))
    if (const double number = numberAt(bytes, element, index); std::isfinite(number)) squares += number * number;
  return std::sqrt(squares / static_cast<double>(std::max<std::size_t>(count, 1)));
}

double relativeError(double expected, double actual, double typical) {
  if (std::isnan(expected) || expected == actual) return 0;
  const double error = std::abs(actual - expected) / (std::abs(expected) + typical);
  return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
}

Comparison compareOutput(ElementType element, llvm::StringRef expected, llvm::StringRef actual, double tolerance) {
  const std::size_t count = expected.size() / element.bytes();
  if (actual.size() != expected.size())
    return {0, llvm::formatv("has {0} elements instead of {1}", actual.size() / element.bytes(), count)};
  const double typical = rootMeanSquare(expected, element);
  Comparison comparison;
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (const std::size_t index : llvm::seq(count)) {
    if (bitsAt(expected, element, index) == bitsAt(actual, element, index)) continue;
    const double error = relativeError(numberAt(expected, element, index), numberAt(actual, element, index), typical);
    comparison.largestError = std::max(comparison.largestError, error);
    if ((!element.semantics || error > tolerance) && wrong++ == 0) first = index;
  }
  if (wrong > 0) {
    llvm::raw_string_ostream out(comparison.difference);
    out << llvm::format("differs in %zu of %zu elements; element %zu is %.7g instead of %.7g", wrong, count, first,
                        numberAt(actual, element, first), numberAt(expected, element, first));
  }
  return comparison;
}

/// Calls `visit` for each run of neighbouring bytes, in row-major order.
void forEachRun(const View& view, llvm::function_ref<void(char*, std::size_t)> visit) {
  std::size_t outer = view.shape.size();
  std::int64_t run = 1;
  for (; outer > 0 && (view.strides[outer - 1] == run || view.shape[outer - 1] == 1); --outer)
    run *= view.shape[outer - 1];
  const auto elementBytes = static_cast<std::int64_t>(view.elementBytes);
  const auto descend = [&](const auto& self, std::size_t axis, char* data) -> void {
    if (axis == outer) return visit(data, run * elementBytes);
    for (std::int64_t index = 0; index < view.shape[axis]; ++index)
      self(self, axis + 1, data + index * view.strides[axis] * elementBytes);
  };
  descend(descend, 0, view.data);
}

} // namespace

std::optional<ElementType> ElementType::of(mlir::Type type) {
  if (type.isIndex()) return ElementType{nullptr, 64};
  if (!type.isIntOrFloat()) return std::nullopt;
  const unsigned bits = type.getIntOrFloatBitWidth();
  if (type.isInteger()) return bits > 0 && bits <= 64 ? std::optional(ElementType{nullptr, bits}) : std::nullopt;
  if (!type.isF16() && !type.isBF16() && !type.isF32() && !type.isF64()) return std::nullopt;
  return ElementType{&llvm::cast<mlir::FloatType>(type).getFloatSemantics(), bits};
}

std::optional<ValueType> ValueType::of(mlir::Type type) {
  const bool isShaped = llvm::isa<mlir::RankedTensorType, mlir::MemRefType>(type);
  const std::optional<ElementType> element = ElementType::of(isShaped ? mlir::getElementTypeOrSelf(type) : type);
  if (!element) return std::nullopt;
  return ValueType{*element,
                   isShaped ? std::optional(Shape(llvm::cast<mlir::ShapedType>(type).getShape())) : std::nullopt};
}

Shape ValueType::concreteShape() const {
  Shape concrete = shape.value_or(Shape());
  llvm::replace(concrete, mlir::ShapedType::kDynamic, dynamicSize);
  return concrete;
}

std::size_t ValueType::bytes() const { return mlir::ShapedType::getNumElements(concreteShape()) * element.bytes(); }

std::optional<Signature> Signature::of(llvm::StringRef name, mlir::FunctionType type) {
  Signature signature{name.str()};
  for (const auto [number, input] : llvm::enumerate(type.getInputs())) {
    const std::optional<ValueType> value = ValueType::of(input);
    if (!value) return std::nullopt;
    signature.inputs.push_back(*value);
    if (llvm::isa<mlir::MemRefType>(input)) signature.writableInputs.push_back(number);
  }
  for (const mlir::Type result : type.getResults()) {
    const std::optional<ValueType> value = ValueType::of(result);
    if (!value) return std::nullopt;
    signature.results.push_back(*value);
  }
  if (!signature.inputs.empty() && signature.results.empty() && signature.writableInputs.empty()) return std::nullopt;
  return signature;
}

ElementType Signature::elementOfOutput(std::size_t number) const {
  if (number < results.size()) return results[number].element;
  number -= results.size();
  return number < writableInputs.size() ? inputs[writableInputs[number]].element
                                        : ElementType{&llvm::APFloat::IEEEdouble(), 64};
}

std::string Signature::nameOfOutput(std::size_t number) const {
  if (number < results.size()) return llvm::formatv("result {0} of @{1}", number, name);
  number -= results.size();
  if (number < writableInputs.size()) return llvm::formatv("argument {0} of @{1}", writableInputs[number], name);
  return llvm::formatv("what @{0} prints", name);
}

std::vector<Bytes> seededInputs(const Signature& signature, Signs signs) {
  std::vector<Bytes> inputs;
  for (const auto [number, type] : llvm::enumerate(signature.inputs)) {
    const Shape shape = type.concreteShape();
    const double amplitude = amplitudeFor(shape);
    const bool isVector = llvm::count(shape, 1) + 1 >= std::ssize(shape);
    const bool positive = signs == Signs::Positive || (signs == Signs::PositiveVectors && isVector);
    inputs.push_back(seeded(type.element, mlir::ShapedType::getNumElements(shape),
                            {positive ? amplitude / 8 : -amplitude, amplitude}, number + 1));
  }
  return inputs;
}

Bytes seededConstant(ElementType element, std::int64_t count) {
  const double amplitude = std::pow(static_cast<double>(count + 1), -0.25);
  return seeded(element, count, {-amplitude, amplitude}, ~count);
}

double shareNotFinite(const Signature& signature, llvm::ArrayRef<Bytes> outputs) {
  double all = 0;
  double notFinite = 0;
  for (const auto [number, bytes] : llvm::enumerate(outputs)) {
    const ElementType element = signature.elementOfOutput(number);
    for (const std::size_t index : llvm::seq(bytes.size() / element.bytes())) {
      all += 1;
      notFinite += !std::isfinite(numberAt(bytes, element, index));
    }
  }
  return notFinite / std::max(all, 1.0);
}

double toleranceFor(const llvm::fltSemantics& semantics) {
  const unsigned precision = llvm::APFloat::semanticsPrecision(semantics);
  if (precision > 24) return 1e-9;
  if (precision > 11) return 2e-4;
  return precision > 8 ? 1e-2 : 5e-2;
}

Comparison compare(const Signature& signature, llvm::ArrayRef<Bytes> expected, llvm::ArrayRef<Bytes> actual,
                   double tolerance) {
  if (actual.size() != expected.size())
    return {0, llvm::formatv("@{0} has {1} outputs instead of {2}", signature.name, actual.size(), expected.size())};
  Comparison whole;
  for (const std::size_t number : llvm::seq(expected.size())) {
    const Comparison part =
        compareOutput(signature.elementOfOutput(number), expected[number], actual[number], tolerance);
    whole.largestError = std::max(whole.largestError, part.largestError);
    if (part.difference.empty()) continue;
    whole.difference = signature.nameOfOutput(number) + " " + part.difference;
    break;
  }
  return whole;
}

View View::dense(Bytes& bytes, const ValueType& type) {
  const Shape shape = type.concreteShape();
  return {bytes.data(), type.element.bytes(), shape, mlir::computeStrides(shape)};
}

Bytes View::read() const {
  Bytes bytes;
  forEachRun(*this, [&](const char* run, std::size_t size) { bytes.append(run, size); });
  return bytes;
}

void View::write(llvm::StringRef bytes) const {
  forEachRun(*this, [&](char* run, std::size_t size) {
    std::memcpy(run, bytes.data(), size);
    bytes = bytes.drop_front(size);
  });
}

} // namespace irscope::verify
