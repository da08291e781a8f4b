#include "ir_model/diff/Verbatim.h"

#include "ir_model/diff/ListMatcher.h"
#include "ir_model/snapshot/Symbols.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope {
namespace {

using Key = std::pair<Hash, llvm::StringRef>;

bool haveSameDefinitions(const DiffSide& before, const DiffSide& after) {
  const Snapshot& a = *before.snapshot;
  const Snapshot& b = *after.snapshot;
  const auto isSame = [&](const Alias& left, const Alias& right) {
    return a.text(left.name) == b.text(right.name) && a.text(left.value) == b.text(right.value);
  };
  return a.source().language() == b.source().language() && a.chunkStarts().empty() && b.chunkStarts().empty() &&
         !before.text.hasChangedResources() && std::ranges::equal(a.aliases(), b.aliases(), isSame);
}

/// The children that have regions, by name and symbol. None stands for several that share both.
llvm::DenseMap<Key, OpId> namedChildren(const DiffSide& side, OpId parent) {
  llvm::DenseMap<Key, OpId> named;
  for (const OpId child : side.snapshot->children(parent)) {
    if (side.op(child).regions.empty()) continue;
    const std::string_view symbol = symbolOf(*side.snapshot, child);
    if (symbol.empty() && parent != OpId::None) continue;
    if (const auto [entry, isNew] = named.try_emplace({side.text.name(child), symbol}, child); !isNew)
      entry->second = OpId::None;
  }
  return named;
}

void link(DiffSide& side, OpId op, OpId counterpart) {
  for (std::uint32_t offset = 0; offset < side.size(op); ++offset)
    side.counterparts[indexOf(op) + offset] = idAt<OpId>(indexOf(counterpart) + offset);
  side.verbatim.set(indexOf(op) + 1, indexOf(side.op(op).subtreeEnd));
}

void matchChildren(DiffSide& before, DiffSide& after, OpPair parents) {
  const llvm::DenseMap<Key, OpId> candidates = namedChildren(after, parents.after);
  if (candidates.empty()) return;
  for (const auto& [key, left] : namedChildren(before, parents.before)) {
    const OpId right = candidates.lookup_or(key, OpId::None);
    if (left == OpId::None || right == OpId::None) continue;
    if (before.size(left) == after.size(right) &&
        before.snapshot->text(before.op(left).text) == after.snapshot->text(after.op(right).text)) {
      link(before, left, right);
      link(after, right, left);
    } else {
      matchChildren(before, after, {left, right});
    }
  }
}

} // namespace

void matchVerbatimOps(DiffSide& before, DiffSide& after) {
  if (haveSameDefinitions(before, after)) matchChildren(before, after, {before.root, after.root});
}

} // namespace irscope
