#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <map>

namespace irscope {

/// The symbol that the op defines, without "@" or quotes; empty if it defines none.
std::string_view symbolOf(const Snapshot& snapshot, OpId op);

/// Finds what symbol references mean. The snapshot must outlive it; any thread may read it.
class SymbolTable {
public:
  explicit SymbolTable(const Snapshot& snapshot);

  /// The op that "@f" or "@a::@b" names, seen from the op `from`; None if there is none.
  OpId resolve(std::string_view reference, OpId from) const;
  /// Where references to the op's symbol are written. Scans the text.
  std::vector<ByteRange> referencesTo(OpId definition) const;

private:
  OpId find(OpId scope, std::string_view name, OpId from) const;

  const Snapshot* m_snapshot;
  std::multimap<std::pair<OpId, std::string_view>, OpId> m_definitions; ///< By parent and name.
};

} // namespace irscope
