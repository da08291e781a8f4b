#pragma once

#include <mlir/IR/BuiltinTypes.h>

#include <optional>
#include <string>

// The values that go into and come out of executed IR. Nothing here refers to a context.
namespace irscope::verify {

/// Dense, in row-major order.
using Bytes = std::string;
using Shape = llvm::SmallVector<std::int64_t>;

struct ElementType {
  const llvm::fltSemantics* semantics = nullptr; ///< Null for an integer or index.
  unsigned bits = 0;

  /// Nothing unless it is an index, an integer of at most 64 bits, f16, bf16, f32 or f64.
  static std::optional<ElementType> of(mlir::Type type);
  std::size_t bytes() const { return llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8)); }
  bool operator==(const ElementType&) const = default;
};

/// A scalar, tensor or memref.
struct ValueType {
  ElementType element;
  std::optional<Shape> shape; ///< Nothing for a scalar.

  static std::optional<ValueType> of(mlir::Type type);
  /// The shape that an input is given: a dynamic size becomes a small one.
  Shape concreteShape() const;
  std::size_t bytes() const;
  bool operator==(const ValueType&) const = default;
};

/// What a function took and gave before any pass changed how.
struct Signature {
  std::string name;
  std::vector<ValueType> inputs;
  std::vector<ValueType> results;
  std::vector<unsigned> writableInputs; ///< The memrefs.

  /// Nothing if a type cannot be executed, or the function takes inputs only to give nothing.
  static std::optional<Signature> of(llvm::StringRef name, mlir::FunctionType type);

  // The outputs are the results, the writable inputs, and last the numbers that the function prints.
  ElementType elementOfOutput(std::size_t number) const;
  std::string nameOfOutput(std::size_t number) const;
};

/// Which inputs may be negative. A variance must not be, yet without negative numbers a ReLU does nothing.
enum class Signs : std::uint8_t { Mixed, PositiveVectors, Positive };

std::vector<Bytes> seededInputs(const Signature& signature, Signs signs);
/// Stands in for elided data. It depends on nothing that a reshape changes.
Bytes seededConstant(ElementType element, std::int64_t count);

/// How many of the floats among the outputs are infinite or NaN, as a share of all elements.
double shareNotFinite(const Signature& signature, llvm::ArrayRef<Bytes> outputs);

/// The relative error that reordered arithmetic in this type may cause.
double toleranceFor(const llvm::fltSemantics& semantics);

struct Comparison {
  double largestError = 0;
  std::string difference; ///< Empty if the outputs agree.
};

/// Integers must be equal. A float's error is relative to its expected magnitude plus the output's root mean square;
/// where NaN is expected, anything goes.
Comparison compare(const Signature& signature, llvm::ArrayRef<Bytes> expected, llvm::ArrayRef<Bytes> actual,
                   double tolerance);

/// Elements that lie somewhere in memory. Strides count elements.
struct View {
  char* data = nullptr;
  std::size_t elementBytes = 0;
  Shape shape;
  Shape strides;

  static View dense(Bytes& bytes, const ValueType& type);
  Bytes read() const;
  /// `bytes` must be as many as read() gives.
  void write(llvm::StringRef bytes) const;
};

} // namespace irscope::verify
