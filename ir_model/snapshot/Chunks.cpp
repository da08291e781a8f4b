#include "ir_model/snapshot/Chunks.h"

#include <algorithm>

namespace irscope {

std::size_t chunkAt(const Snapshot& snapshot, std::uint32_t offset) {
  const std::span<const std::uint32_t> starts = snapshot.chunkStarts();
  return std::ranges::upper_bound(starts, offset) - starts.begin();
}

SourceTextPtr chunkText(const Snapshot& snapshot, std::size_t chunk) {
  const SourceText& source = snapshot.source();
  const std::span<const std::uint32_t> starts = snapshot.chunkStarts();
  const std::uint32_t separatorRow = chunk == 0 ? 0 : source.rowAt(starts[chunk - 1]);
  const std::uint32_t begin = chunk == 0 ? 0 : source.row(separatorRow).end;
  const std::uint32_t end = chunk < starts.size() ? starts[chunk] : source.bytes().size();
  std::string text(separatorRow, '\n');
  text += source.slice({begin, end});
  SourceText::Provenance provenance = source.provenance();
  provenance.origins.resize(std::min<std::size_t>(provenance.origins.size(), 1));
  return SourceText::fromString(std::move(text), std::move(provenance));
}

} // namespace irscope
