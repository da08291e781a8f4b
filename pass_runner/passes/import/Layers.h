#pragma once

#include "pass_runner/passes/import/TensorBuilder.h"

#include <llvm/Support/Error.h>

namespace irscope::ie {

/// An IE op whose operands and results are statically shaped tensors of floats or signless integers.
struct Layer {
  mlir::Operation* op = nullptr;
  mlir::DictionaryAttr attributes;
  bool unsignedInput = false; ///< As its first operand was written.
  bool unsignedOutput = false;

  unsigned inputCount() const { return op->getNumOperands(); }
  mlir::Value input(unsigned number = 0) const { return op->getOperand(number); }
  /// Of the first result.
  ShapeRef shape() const { return shapeOf(op->getResult(0)); }
  mlir::Type element() const { return elementOf(op->getResult(0)); }

  /// True for a unit attribute too.
  bool flag(llvm::StringRef key) const;
  std::optional<double> number(llvm::StringRef key) const;
  /// Empty if it is missing.
  Shape integers(llvm::StringRef key) const;
  /// "CEIL" for `#IE.rounding_type<CEIL>` or `"CEIL"`; empty if it is missing.
  std::string word(llvm::StringRef key) const;
};

/// The values that replace an op's results, or why there are none, as the end of a sentence.
using Replacement = llvm::Expected<llvm::SmallVector<mlir::Value, 2>>;

inline Replacement replaceWith(mlir::Value value) { return llvm::SmallVector<mlir::Value, 2>{value}; }
llvm::Error shapesDisagree();
/// Whether NumPy's rules stretch `shape` to `whole`.
bool broadcastsTo(ShapeRef shape, ShapeRef whole);

struct LayerKind {
  enum class Elements : std::uint8_t { Floats, Any };

  llvm::StringLiteral name;
  Replacement (*import)(const Layer&, TensorBuilder&);
  unsigned fewestInputs;
  unsigned mostInputs;
  Elements elements;
  /// With spaces between. Any other attribute may change what the op computes.
  llvm::StringLiteral knownAttributes;
  unsigned results = 1;
};

llvm::ArrayRef<LayerKind> elementwiseLayers();
llvm::ArrayRef<LayerKind> reducingLayers();
llvm::ArrayRef<LayerKind> movingLayers();

/// `const.Declare`, with its pending transformations carried out. `type` is the one that the result should have.
llvm::Expected<mlir::TypedAttr> importConstant(mlir::Operation* op, mlir::RankedTensorType type);

} // namespace irscope::ie
