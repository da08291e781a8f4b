#pragma once

#include "ir_model/snapshot/Symbols.h"

#include <mutex>
#include <variant>

namespace irscope {

/// What a name in the text stands for.
struct Referent {
  std::variant<ValueId, BlockId, OpId, const Alias*> what; ///< An op stands for the symbol that it defines.
  ByteRange definition;                                    ///< Where the name is introduced.
};

/// Leads from names in a snapshot's text to their definitions and uses. Any thread may call it; calls may scan the
/// text, so they are not for the GUI thread.
class References {
public:
  explicit References(SnapshotPtr snapshot) : m_snapshot(std::move(snapshot)) {}

  const SnapshotPtr& snapshot() const { return m_snapshot; }
  /// The value or block that is named at the offset. This scans one op at most.
  std::optional<Referent> localAt(std::uint32_t offset) const;
  /// Also symbols and aliases.
  std::optional<Referent> at(std::uint32_t offset) const;
  /// Ascending, and without the definition.
  std::vector<ByteRange> usesOf(const Referent& referent) const;
  /// A few lines on what is at the offset, with aliases spelled out; empty if there is nothing to add.
  std::string describe(std::uint32_t offset) const;

private:
  const SymbolTable& symbols() const;
  std::string describe(const Referent& referent) const;

  SnapshotPtr m_snapshot;
  mutable std::once_flag m_symbolsRead;
  mutable std::optional<SymbolTable> m_symbols;
};

/// The row that shows a line of the user's file or, if the text lacks that line, the nearest to it.
std::uint32_t rowNearLine(const SourceText& source, std::uint64_t line);

} // namespace irscope
