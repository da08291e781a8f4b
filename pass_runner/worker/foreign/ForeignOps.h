#pragma once

#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinAttributeInterfaces.h>

// A foreign op belongs to a dialect that libMLIR lacks. It is an unregistered op with its true operands, results,
// regions, successors and location, and unknown effects. One attribute holds its spelling, in which it prints; other
// attributes set on it are not printed. The spelling names types, so passes must keep those of operands and results.
namespace irscope {

/// Whether libMLIR lacks the op's dialect. Such an op may also have been written in generic form.
bool isForeign(mlir::Operation* op);

/// The dictionaries and properties that the op was written with. A value that MLIR cannot parse comes as a string.
mlir::DictionaryAttr foreignAttributes(mlir::Operation* op);

/// Nothing unless the attribute is a list of integers. It may be null.
std::optional<llvm::SmallVector<std::int64_t>> integersOf(mlir::Attribute list);

/// The data behind the `=` of a `const.Declare`, and the text that follows the data.
struct DeclaredData {
  mlir::ElementsAttr elements;
  std::string rest;
};
std::optional<DeclaredData> declaredData(mlir::Operation* op);

/// The op's spelling after its name, with aliases spelled out and without values and regions.
std::string foreignText(mlir::Operation* op);

/// Replaces the clause `keyword(%a, %b : T, T)`, or removes it if `values` is empty. A new clause goes behind the last
/// of the clauses `after` that the op has, or else first. Fails on an op in generic form.
mlir::LogicalResult setForeignClause(mlir::Operation* op, llvm::StringRef keyword, mlir::ValueRange values,
                                     llvm::ArrayRef<llvm::StringRef> after);

/// For an op spelled `... : operand types -> result types`: writes the types that its values have now.
void respellTypes(mlir::Operation* op);

/// Writes a foreign op from left to right, starting behind its name. It may load dialects into the context, so use it
/// in passes on the module only.
class ForeignOpBuilder {
public:
  /// A name without a dialect, such as "DPUTask", prints that way inside another foreign op.
  ForeignOpBuilder(mlir::Location location, llvm::StringRef name);

  ForeignOpBuilder& text(const llvm::Twine& text);
  ForeignOpBuilder& attribute(mlir::Attribute attribute);
  ForeignOpBuilder& type(mlir::Type type);
  ForeignOpBuilder& operand(mlir::Value value);
  /// Writes ` keyword(%a, %b : T, T)`.
  ForeignOpBuilder& clause(llvm::StringRef keyword, mlir::ValueRange values);
  /// Adds a result and writes its type.
  ForeignOpBuilder& result(mlir::Type type);
  /// Adds an argument to the region written next, and writes its name.
  ForeignOpBuilder& regionArgument(mlir::Type type);
  /// Writes a region of one empty block.
  ForeignOpBuilder& region();
  /// What the results are called: "cst" gives %cst.
  ForeignOpBuilder& resultName(llvm::StringRef name);

  mlir::Operation* create(mlir::OpBuilder& builder);

private:
  mlir::OperationState m_state;
  std::string m_format;
  std::string m_resultName;
  llvm::SmallVector<mlir::Attribute> m_slots;
  llvm::SmallVector<mlir::Type> m_regionArguments;
};

} // namespace irscope
