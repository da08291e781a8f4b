#pragma once

#include <mlir/IR/OpImplementation.h>

namespace irscope {

/// How a foreign op is written behind its name. It is kept in one attribute of the op.
struct Spelling {
  static constexpr llvm::StringLiteral attributeName = "irscope.spelling";

  /// In `format`, a dollar sign and one of these stands for the next thing of its kind.
  enum class Hole : char {
    Dollar = '$',
    Operand = 'o',
    Successor = 's',
    Region = 'r',             ///< Its entry block has no label.
    RegionWithLabel = 'R',    ///< Its entry block declares the arguments.
    Slot = 'a',               ///< The next slot, under its alias if it has one.
    Argument = 'b',           ///< The next slot holds the numbers of a region and of its argument.
    LocationOfArgument = 'l', ///< Of the argument written last.
  };

  llvm::StringRef format;
  /// One name for each result, with commas between: empty within a group such as `%x:2`, "0" for a numbered result.
  llvm::StringRef resultNames;
  llvm::ArrayRef<mlir::Attribute> slots;

  /// Nothing if the op has no spelling, or one that does not fit its operands, regions and successors.
  static std::optional<Spelling> of(mlir::Operation* op);
  mlir::Attribute toAttribute(mlir::MLIRContext* context) const;

  static void append(std::string& format, llvm::StringRef text);
  static void append(std::string& format, Hole hole);
  static mlir::Attribute argumentSlot(mlir::MLIRContext* context, unsigned region, unsigned argument);

  /// Calls one of the two for each part of the format, in order. `onHole` also gets the slot, if the hole takes one.
  void visit(llvm::function_ref<void(llvm::StringRef)> onText,
             llvm::function_ref<void(Hole, mlir::Attribute)> onHole) const;
  void print(mlir::Operation* op, mlir::OpAsmPrinter& printer) const;
  void nameResults(mlir::Operation* op, mlir::OpAsmSetValueNameFn setName) const;
};

} // namespace irscope
