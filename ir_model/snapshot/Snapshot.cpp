#include "ir_model/snapshot/Snapshot.h"

#include "ir_model/snapshot/Chunks.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <numeric>

namespace irscope {

/// Built on first use: most snapshots are only counted or compared.
struct Snapshot::Indexes {
  std::once_flag usesIndexed;
  std::vector<std::uint32_t> firstUseOfValue;
  std::vector<UseId> usesByValue;

  std::once_flag aliasesIndexed;
  llvm::DenseMap<std::pair<llvm::StringRef, std::uint32_t>, const Alias*> aliasesByNameAndChunk;
};

Snapshot::Snapshot(SourceTextPtr source, SnapshotTables tables)
    : m_source(std::move(source)), m_tables(std::move(tables)), m_indexes(std::make_unique<Indexes>()) {
  for (const Successor& successor : m_tables.successors) m_tables.ops[indexOf(successor.op)].hasSuccessors = true;
}

Snapshot::Snapshot(SourceTextPtr source, const Snapshot& twin) : Snapshot(std::move(source), twin.m_tables) {
  const std::string_view old = twin.source().bytes();
  for (std::string_view& name : m_tables.names)
    if (!std::less()(name.data(), old.begin()) && std::less()(name.data(), old.end()))
      name = text(twin.source().rangeOf(name));
}

Snapshot::~Snapshot() = default;

std::span<const Successor> Snapshot::successors(OpId id) const {
  if (!op(id).hasSuccessors) return {};
  const auto found = std::ranges::equal_range(m_tables.successors, id, {}, &Successor::op);
  return {found.begin(), found.end()};
}

llvm::SmallVector<std::string_view, 2> Snapshot::ownText(OpId id) const {
  const Op& record = op(id);
  llvm::SmallVector<std::string_view, 2> pieces;
  std::uint32_t from = record.nameText.end;
  for (const RegionId nested : record.regions) {
    pieces.push_back(text({from, std::max(from, region(nested).text.begin)}));
    from = region(nested).text.end;
  }
  pieces.push_back(text({from, std::max(from, record.locationBegin)}));
  return pieces;
}

OpId Snapshot::opAt(std::uint32_t offset) const {
  const auto& all = m_tables.ops;
  const auto next = std::ranges::upper_bound(all, offset, {}, [](const Op& record) { return record.text.begin; });
  OpId id = next == all.begin() ? OpId::None : idAt<OpId>(next - all.begin() - 1);
  while (id != OpId::None && !op(id).text.contains(offset)) id = op(id).parent;
  return id;
}

ValueId Snapshot::valueAt(std::uint32_t offset) const {
  const OpId owner = opAt(offset);
  if (owner == OpId::None) return ValueId::None;
  for (const UseId id : op(owner).uses)
    if (use(id).text.contains(offset)) return use(id).value;
  const auto namedHere = [&](IdRange<ValueId> candidates) {
    const auto found = std::ranges::find_if(candidates, [&](ValueId id) { return value(id).name.contains(offset); });
    return found == candidates.end() ? ValueId::None : *found;
  };
  ValueId found = namedHere(op(owner).results);
  for (const RegionId nested : op(owner).regions)
    for (BlockId id = region(nested).entry; id != BlockId::None && found == ValueId::None; id = block(id).next)
      found = namedHere(block(id).arguments);
  return found;
}

std::span<const UseId> Snapshot::usesOf(ValueId id) const {
  auto& starts = m_indexes->firstUseOfValue;
  auto& sorted = m_indexes->usesByValue;
  std::call_once(m_indexes->usesIndexed, [&] {
    starts.assign(m_tables.values.size() + 2, 0);
    for (const Use& each : m_tables.uses)
      if (each.value != ValueId::None) ++starts[indexOf(each.value) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    sorted.resize(starts.back());
    for (const UseId each : uses())
      if (use(each).value != ValueId::None) sorted[starts[indexOf(use(each).value) + 1]++] = each;
  });
  return {sorted.begin() + starts[indexOf(id)], sorted.begin() + starts[indexOf(id) + 1]};
}

const Alias* Snapshot::findAlias(std::string_view name, std::uint32_t offset) const {
  auto& index = m_indexes->aliasesByNameAndChunk;
  std::call_once(m_indexes->aliasesIndexed, [&] {
    index.reserve(m_tables.aliases.size());
    for (const Alias& alias : m_tables.aliases)
      index.try_emplace({text(alias.name), chunkAt(*this, alias.name.begin)}, &alias);
  });
  return index.lookup({name, chunkAt(*this, offset)});
}

std::size_t Snapshot::unresolvedUseCount() const {
  return std::ranges::count(m_tables.uses, ValueId::None, &Use::value);
}

bool Snapshot::hasErrors() const {
  return std::ranges::count(m_tables.diagnostics, Severity::Error, &Diagnostic::severity) > 0;
}

std::size_t Snapshot::memoryUse() const {
  const auto bytes = [](const auto&... tables) { return (std::span(tables).size_bytes() + ...); };
  return m_source->bytes().size() + bytes(m_tables.ops, m_tables.values, m_tables.uses, m_tables.blocks,
                                          m_tables.regions, m_tables.successors, m_tables.aliases);
}

} // namespace irscope
