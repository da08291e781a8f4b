#include "views/text/RowText.h"

#include <algorithm>

namespace irscope {
namespace {

std::uint32_t sourceBegin(const Span& span) { return span.source.begin; }
std::uint32_t endColumn(const Span& span) { return span.column + span.width; }

} // namespace

RowText::RowText(ByteRange row, std::vector<Span> spans, std::uint32_t columnsPerLine)
    : m_range(row), m_spans(std::move(spans)) {
  // The first span is the indentation, squeezed where deep nesting would leave no room for the text.
  Span indentation{{row.begin, m_spans.empty() ? row.end : m_spans.front().source.begin}};
  indentation.width = std::min(indentation.source.size(), columnsPerLine / 2);
  if (indentation.width < indentation.source.size()) indentation.label = QString();
  m_hangingIndent = indentation.width + std::min(4U, columnsPerLine / 8);
  m_spans.insert(m_spans.begin(), indentation);

  std::uint32_t offset = row.begin;
  for (Span& span : m_spans) {
    span.column = m_width + (span.source.begin - offset);
    m_width = endColumn(span);
    offset = span.source.end;
  }
  wrap(columnsPerLine);
}

void RowText::wrap(std::uint32_t columnsPerLine) {
  std::uint32_t begin = 0;
  std::uint32_t room = columnsPerLine;
  const Span* holder = nullptr;
  while (m_width - begin > room) {
    // Inside one huge span there is nothing to choose from.
    if (holder && !holder->label && endColumn(*holder) > begin + room) {
      begin += room;
    } else {
      begin = bestBreak(begin, begin + room);
      holder = spanHolding(offsetAt(begin));
    }
    m_breaks.push_back(begin);
    room = columnsPerLine - m_hangingIndent;
  }
}

/// Prefers a space to the middle of a word, and a place outside brackets to one inside, so that clauses stay whole.
std::uint32_t RowText::bestBreak(std::uint32_t begin, std::uint32_t limit) const {
  const std::uint32_t earliest = begin + ((limit - begin) / 2);
  std::uint32_t best = limit;
  int bestCost = std::numeric_limits<int>::max();
  for (const Span& span : spansIn(earliest, limit + 1)) {
    if (span.column <= earliest || &span == m_spans.data()) continue;
    const Span& previous = *std::prev(&span);
    const bool afterSpace = previous.source.end < span.source.begin;
    const int cost = (2 * span.depth) + (previous.isComma ? 0 : 1) + (afterSpace ? 0 : 1024);
    if (cost > bestCost) continue;
    best = span.column;
    bestCost = cost;
  }
  return best;
}

RowText::Line RowText::line(std::uint32_t index) const {
  return {index == 0 ? 0 : m_breaks[index - 1], index < m_breaks.size() ? m_breaks[index] : m_width,
          index == 0 ? 0 : m_hangingIndent};
}

std::uint32_t RowText::lineOf(std::uint32_t column) const {
  return std::ranges::upper_bound(m_breaks, column) - m_breaks.begin();
}

std::span<const Span> RowText::spansIn(std::uint32_t begin, std::uint32_t end) const {
  const auto first = std::ranges::upper_bound(m_spans, begin, {}, endColumn);
  return {first, std::ranges::lower_bound(first, m_spans.end(), end, {}, &Span::column)};
}

const Span* RowText::spanHolding(std::uint32_t offset) const {
  const auto next = std::ranges::upper_bound(m_spans, offset, {}, sourceBegin);
  return next != m_spans.begin() && std::prev(next)->source.contains(offset) ? &*std::prev(next) : nullptr;
}

std::uint32_t RowText::columnOf(std::uint32_t offset) const {
  offset = std::clamp(offset, m_range.begin, m_range.end);
  const Span& span = *std::prev(std::ranges::upper_bound(m_spans, offset, {}, sourceBegin));
  if (offset >= span.source.end) return std::min(m_width, endColumn(span) + (offset - span.source.end));
  return span.label ? span.column : span.column + (offset - span.source.begin);
}

std::pair<std::uint32_t, std::uint32_t> RowText::columnsOf(ByteRange range) const {
  if (range.empty() || range.end <= m_range.begin || range.begin >= m_range.end) return {};
  const Span* last = spanHolding(range.end - 1);
  return {columnOf(range.begin), last && last->label ? endColumn(*last) : columnOf(range.end)};
}

std::uint32_t RowText::offsetAt(std::uint32_t column) const {
  if (column >= m_width) return m_range.end;
  const Span& span = *std::prev(std::ranges::upper_bound(m_spans, column, {}, &Span::column));
  if (column >= endColumn(span)) return span.source.end + (column - endColumn(span));
  return span.label ? span.source.begin : span.source.begin + (column - span.column);
}

} // namespace irscope
