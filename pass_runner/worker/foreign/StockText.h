#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <llvm/ADT/DenseMap.h>
#include <mlir/IR/MLIRContext.h>

namespace irscope {

/// Whether the op is written in the custom syntax of a dialect that libMLIR lacks.
bool hasForeignSyntax(const Snapshot& snapshot, OpId op, mlir::MLIRContext& context);

/// The `loc(...)` that follows a region argument named in its op's own text; empty if there is none.
std::string_view locationOfArgument(const Snapshot& snapshot, ValueId argument);

/// The `dense_resource<name> : type` with which `text` starts; empty if it starts otherwise or the data is elided.
std::string_view leadingResource(std::string_view text);

/// A snapshot's text, edited so that MLIR's parser accepts it. Every line keeps its number.
///
/// An op with foreign syntax is put in generic form without operands. Its `marker` attribute lists its OpId and then
/// the resources that it names. A memory space that the parser refuses is quoted behind `spacePrefix`, and a
/// quantized type that it refuses becomes a type of the bare dialect: `!foreign.quant.uniform<...>`.
class StockText {
public:
  static constexpr llvm::StringLiteral marker = "irscope.op";
  static constexpr llvm::StringLiteral spacePrefix = "irscope.space:";

  /// Types to use instead of those that the foreign syntax seems to show.
  using KnownTypes = llvm::DenseMap<std::uint32_t, std::string>;

  /// Loads the foreign dialects into the context.
  StockText(const Snapshot& snapshot, mlir::MLIRContext& context, const KnownTypes& typesByValue);

  const std::string& text() const { return m_text; }
  bool isEdited() const { return !m_edits.empty(); }
  /// The offset in the snapshot of a byte that was copied from it; nothing for a byte that an edit wrote.
  std::optional<std::uint32_t> originOf(std::size_t offset) const;

private:
  class Writer;

  struct Edit {
    std::size_t begin = 0; ///< In the edited text, as is `end`.
    std::size_t end = 0;
    std::uint32_t originalEnd = 0;
  };

  std::string m_text;
  std::vector<Edit> m_edits;
};

} // namespace irscope
