#include "views/text/TextDocument.h"

#include "ir_model/syntax/Constants.h"

#include <algorithm>
#include <ranges>

namespace irscope {
namespace {

/// Longer rows and ops are too slow to scan while painting.
constexpr std::uint32_t longText = 4096;
/// More than fit into the part of a row that is laid out.
constexpr std::size_t mostItemsInRow = 2048;
/// Collapsing fewer rows than this saves nothing.
constexpr std::uint32_t shortestStretch = 4;

std::size_t ownSize(const Snapshot& snapshot, OpId id) {
  std::size_t size = snapshot.op(id).text.size();
  for (const RegionId region : snapshot.op(id).regions) size -= snapshot.region(region).text.size();
  return size;
}

std::vector<Hunk> stretchesBetween(std::span<const Hunk> changes, std::uint32_t rowCount) {
  std::vector<Hunk> stretches;
  if (changes.empty()) return stretches;
  std::uint32_t begin = 0;
  for (const Hunk& change : changes) {
    if (change.begin >= begin + shortestStretch + contextRows) stretches.push_back({begin, change.begin - contextRows});
    begin = change.end + contextRows;
  }
  if (rowCount >= begin + shortestStretch) stretches.push_back({begin, rowCount});
  return stretches;
}

std::uint64_t highestLineOf(const SourceText& source) {
  std::uint64_t highest = source.positionAt(source.bytes().size()).line;
  for (const LineOrigin& origin : source.provenance().origins)
    if (origin.offset > 0) highest = std::max(highest, source.positionAt(origin.offset - 1).line);
  return highest;
}

} // namespace

TextDocument::TextDocument(PerSide<SnapshotPtr> snapshots, DiffPtr diff, TextMode mode) : m_diff(std::move(diff)) {
  const bool hasBoth = snapshots.before && snapshots.after;
  m_twoColumns = hasBoth && mode == TextMode::SideBySide;
  if (hasBoth && !m_twoColumns && (mode == TextMode::AfterOnly || !m_diff)) snapshots.before = nullptr;
  for (const Side side : bothSides) {
    m_texts[side].snapshot = snapshots[side];
    if (snapshots[side]) index(side);
  }
  if (m_diff) align(mode);
  findLocationRows();
}

void TextDocument::index(Side side) {
  Text& text = m_texts[side];
  const SourceText& rows = source(side);
  m_rowCount = std::max(m_rowCount, rows.rowCount());
  m_highestLine = std::max(m_highestLine, highestLineOf(rows));
  for (std::uint32_t index = 0, count = rows.rowCount(); index < count; ++index)
    if (const ByteRange row = rows.row(index); row.size() > longText)
      std::ranges::copy(largeConstantsIn(rows, row), std::back_inserter(text.constantsOfLongRows));

  for (const Diagnostic& diagnostic : text.snapshot->diagnostics()) text.diagnostics.push_back(&diagnostic);
  std::ranges::stable_sort(text.diagnostics, {}, [](const Diagnostic* diagnostic) { return diagnostic->where.begin; });

  if (!m_diff) return;
  const Snapshot& other = *m_diff->snapshot(opposite(side));
  for (const OpId op : text.snapshot->ops())
    if (m_diff->kind(side, op) == ChangeKind::Changed &&
        ownSize(*text.snapshot, op) + ownSize(other, m_diff->counterpart(side, op)) > longText)
      text.differencesOfLongOps[op] = m_diff->differingRanges(side, op);
}

void TextDocument::align(TextMode mode) {
  m_rows = sideBySideRows(*m_diff);
  if (mode == TextMode::Unified) m_rows = unifiedRows(m_rows);
  if (mode == TextMode::AfterOnly) {
    std::erase_if(m_rows, [](const AlignedRow& row) { return row.after == AlignedRow::none; });
    for (AlignedRow& row : m_rows) row = {AlignedRow::none, row.after, row.afterKind, row.afterKind};
  }
  m_rowCount = m_rows.size();
  m_changes = hunksOf(m_rows);
  if (mode != TextMode::AfterOnly) m_unchanged = stretchesBetween(m_changes, m_rowCount);

  for (const Side side : bothSides) {
    if (!snapshot(side)) continue;
    std::vector<std::uint32_t>& positions = m_texts[side].positions;
    positions.resize(source(side).rowCount());
    for (std::uint32_t index = 0; index < m_rowCount; ++index)
      if (const std::uint32_t row = m_rows[index].row(side); row != AlignedRow::none) positions[row] = index;
  }
}

void TextDocument::findLocationRows() {
  std::vector<std::uint8_t> locationSides(m_rowCount);
  for (const Side side : bothSides) {
    if (!snapshot(side)) continue;
    for (const Alias& alias : snapshot(side)->aliases()) {
      const std::string_view value = source(side).slice(alias.value);
      if (value.starts_with("loc(") || value.starts_with("!DILocation("))
        ++locationSides[rowOf({side, alias.name.begin})];
    }
  }
  for (std::uint32_t index = 0; index < m_rowCount; ++index) {
    if (locationSides[index] == 0) continue;
    const AlignedRow aligned = row(index);
    if (locationSides[index] < (aligned.before != AlignedRow::none) + (aligned.after != AlignedRow::none)) continue;
    if (m_locationRows.empty() || m_locationRows.back().end != index) m_locationRows.push_back({index, index});
    ++m_locationRows.back().end;
  }
}

AlignedRow TextDocument::row(std::uint32_t index) const {
  if (m_diff) return m_rows[index];
  const auto on = [&](Side side) {
    return snapshot(side) && index < source(side).rowCount() ? index : AlignedRow::none;
  };
  return {on(Side::Before), on(Side::After)};
}

std::uint32_t TextDocument::rowOf(TextPlace place) const {
  const std::uint32_t row = source(place.side).rowAt(place.offset);
  return m_diff ? m_texts[place.side].positions[row] : row;
}

bool TextDocument::shows(TextPlace place) const {
  if (!snapshot(place.side)) return false;
  return m_twoColumns || place.side == Side::After || row(rowOf(place)).after == AlignedRow::none;
}

std::vector<OpId> TextDocument::opsIn(Side side, ByteRange row) const {
  const Snapshot& ir = *snapshot(side);
  std::vector<OpId> ops;
  const IdRange<OpId> all = ir.ops();
  const auto indices = std::views::iota(0U, all.size());
  const auto first = std::ranges::partition_point(
      indices, [&](std::uint32_t index) { return ir.op(all[index]).text.begin < row.begin; });
  for (std::uint32_t index = first - indices.begin();
       index < all.size() && ir.op(all[index]).text.begin < row.end && ops.size() < mostItemsInRow; ++index)
    ops.push_back(all[index]);

  // A row may also continue an op: its closing brace, the header of a block, or more of its operands.
  const std::size_t indent = ir.text(row).substr(0, longText).find_first_not_of(" \t");
  if (indent == std::string_view::npos) return ops;
  const OpId continued = ir.opAt(row.begin + indent);
  if (continued != OpId::None && (ops.empty() || continued < ops.front())) ops.insert(ops.begin(), continued);
  return ops;
}

std::vector<ByteRange> TextDocument::constantsIn(Side side, ByteRange row) const {
  if (row.size() <= longText) return largeConstantsIn(source(side), row);
  const std::vector<ByteRange>& all = m_texts[side].constantsOfLongRows;
  const auto first = std::ranges::lower_bound(all, row.begin, {}, &ByteRange::begin);
  const auto last = std::ranges::lower_bound(all, row.end, {}, &ByteRange::begin);
  return {first, first + std::min<std::ptrdiff_t>(last - first, mostItemsInRow)};
}

std::vector<ByteRange> TextDocument::differencesIn(Side side, ByteRange row, std::span<const OpId> ops) const {
  std::vector<ByteRange> differences;
  const auto add = [&](std::span<const ByteRange> parts) {
    const auto first = std::ranges::upper_bound(parts, row.begin, {}, &ByteRange::end);
    differences.insert(differences.end(), first,
                       std::ranges::lower_bound(first, parts.end(), row.end, {}, &ByteRange::begin));
  };
  for (const OpId op : ops) {
    if (!m_diff || m_diff->kind(side, op) != ChangeKind::Changed) continue;
    const auto known = m_texts[side].differencesOfLongOps.find(op);
    if (known != m_texts[side].differencesOfLongOps.end())
      add(known->second);
    else
      add(m_diff->differingRanges(side, op));
  }
  if (ops.size() > 1) std::ranges::sort(differences, {}, &ByteRange::begin);
  return differences;
}

std::span<const Diagnostic* const> TextDocument::diagnosticsIn(Side side, ByteRange row) const {
  const std::vector<const Diagnostic*>& all = m_texts[side].diagnostics;
  const SourceText& rows = source(side);
  const auto found = std::ranges::equal_range(all, rows.rowAt(row.begin), {}, [&](const Diagnostic* diagnostic) {
    return rows.rowAt(diagnostic->where.begin);
  });
  return {found.begin(), found.end()};
}

} // namespace irscope
