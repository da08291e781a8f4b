#pragma once

#include "ir_model/diff/CanonicalText.h"

namespace irscope {

/// Takes the locations of one snapshot apart. A pass that fuses or inlines ops builds the new location from the old
/// ones, so its parts name the ops that went into it.
class Places {
public:
  /// Both must outlive this.
  Places(const Snapshot& snapshot, CanonicalText& text) : m_snapshot(snapshot), m_text(text) {}

  /// The hashes of the known parts: of a fusion in order, of a call site the callee first.
  std::span<const Hash> of(OpId op);
  /// The first of them, or 0.
  Hash first(OpId op) {
    const std::span<const Hash> parts = of(op);
    return parts.empty() ? 0 : parts.front();
  }

private:
  using Parts = llvm::SmallVector<Hash, 1>;

  void collect(std::string_view location, int& budget, Parts& parts);

  const Snapshot& m_snapshot;
  CanonicalText& m_text;
  llvm::StringMap<Parts> m_known; ///< By the text of a location.
};

} // namespace irscope
