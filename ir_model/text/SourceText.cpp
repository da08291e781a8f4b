#include "ir_model/text/SourceText.h"

#include <algorithm>

namespace irscope {

SourceText::SourceText(std::string_view bytes, std::shared_ptr<const void> owner, Provenance provenance)
    : m_bytes(bytes), m_owner(std::move(owner)), m_provenance(std::move(provenance)) {}

SourceTextPtr SourceText::fromString(std::string bytes, Provenance provenance) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return std::make_shared<const SourceText>(*owner, owner, std::move(provenance));
}

SourceTextPtr SourceText::fromString(std::string bytes, std::string name, Language language) {
  return fromString(std::move(bytes), Provenance{std::move(name), language});
}

void SourceText::indexRows() const {
  std::call_once(m_indexing, [this] {
    m_rowStarts.push_back(0);
    for (std::size_t at = m_bytes.find('\n'); at != std::string_view::npos && at + 1 < m_bytes.size();
         at = m_bytes.find('\n', at + 1))
      m_rowStarts.push_back(at + 1);
    m_isIndexed.store(true, std::memory_order_release);
  });
}

std::uint32_t SourceText::rowAt(std::uint32_t offset) const {
  const auto& starts = rowStarts();
  return std::ranges::upper_bound(starts, offset) - starts.begin() - 1;
}

ByteRange SourceText::row(std::uint32_t index) const {
  const auto& starts = rowStarts();
  ByteRange range{starts[index],
                  index + 1 < starts.size() ? starts[index + 1] : static_cast<std::uint32_t>(m_bytes.size())};
  while (!range.empty() && (m_bytes[range.end - 1] == '\n' || m_bytes[range.end - 1] == '\r')) --range.end;
  return range;
}

FilePosition SourceText::positionAt(std::uint32_t offset) const {
  const auto& origins = m_provenance.origins;
  const auto next = std::ranges::upper_bound(origins, offset, {}, &LineOrigin::offset);
  const LineOrigin origin = next == origins.begin() ? LineOrigin{} : *std::prev(next);
  const std::uint32_t index = rowAt(offset);
  return {origin.line + index - rowAt(origin.offset), offset - rowStarts()[index] + 1};
}

} // namespace irscope
