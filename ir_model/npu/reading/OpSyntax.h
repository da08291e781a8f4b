#pragma once

#include "ir_model/snapshot/OpQueries.h"

#include <llvm/ADT/ArrayRef.h>

namespace irscope::npu {

/// The clauses and attributes of an op in the NPU dialects' custom syntax, found in one scan of its text.
class OpSyntax {
public:
  struct Operand {
    std::string_view clause; ///< "inputs" for `inputs(%0 : ...)`; empty outside any clause.
    UseId use = UseId::None;
  };

  OpSyntax(const Snapshot& snapshot, OpId op);

  OpId op() const { return m_op; }
  llvm::ArrayRef<Operand> operands() const { return m_operands; }
  /// The first operand of a clause, or None.
  UseId operand(std::string_view clause) const;
  /// What the clause's brackets hold.
  std::optional<std::string_view> clause(std::string_view name) const;
  /// Through any alias; empty for a unit attribute.
  std::optional<std::string_view> attribute(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key) const;
  /// True for a unit attribute, and for one that is `true`.
  bool flag(std::string_view key) const;
  /// The number in "on tile 1", given "tile".
  std::optional<std::int64_t> numberAfter(std::string_view word) const;

private:
  const Snapshot& m_snapshot;
  OpId m_op;
  llvm::SmallVector<Operand, 8> m_operands;
  llvm::SmallVector<DictionaryEntry, 8> m_clauses;
  llvm::SmallVector<DictionaryEntry, 8> m_attributes;
  llvm::SmallVector<DictionaryEntry, 2> m_numbers;
};

inline bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// True if an op writes the operands of this clause.
bool isOutputClause(std::string_view clause);

} // namespace irscope::npu
