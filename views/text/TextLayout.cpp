#include "views/text/TextLayout.h"

#include "views/support/Strings.h"

#include <cmath>

namespace irscope {
namespace {

constexpr std::uint32_t fewestCharacters = 16;
constexpr std::size_t mostLaidRows = 1024;
constexpr int blameCharacters = 20;
constexpr std::size_t mostDiagnosticsInRow = 3;

void appendWrapped(std::vector<Remark>& remarks, std::optional<Severity> severity, const QString& text,
                   qsizetype room) {
  for (QStringView rest : text.tokenize(u'\n')) {
    do {
      qsizetype length = rest.size();
      if (length > room) {
        const qsizetype space = rest.lastIndexOf(u' ', room);
        length = space > 0 ? space + 1 : room + rest[room].isLowSurrogate();
      }
      remarks.push_back({severity, rest.first(length).toString()});
      rest = rest.sliced(length);
    } while (!rest.isEmpty());
  }
}

QString prefixOf(Severity severity) {
  return severity == Severity::Error ? "error: " : severity == Severity::Warning ? "warning: " : "note: ";
}

} // namespace

TextLayout::TextLayout(TextDocumentPtr document, TextOptions options, GridSize grid, double width)
    : m_document(std::move(document)), m_options(options), m_grid(grid), m_width(width) {
  arrangeRows();
}

void TextLayout::setOptions(TextOptions options) {
  m_options = options;
  m_expanded.clear();
  m_unabridged.clear();
  arrangeRows();
}

void TextLayout::setSize(GridSize grid, double width) {
  m_grid = grid;
  m_width = width;
  m_laid.clear();
}

void TextLayout::setNotes(Side side, const std::vector<PlacedNote>& notes) {
  m_notes[side].clear();
  for (const PlacedNote& note : notes) m_notes[side].emplace(note.op, note);
  arrangeRows();
}

void TextLayout::setBlame(std::shared_ptr<const Blame> blame) {
  m_blame = std::move(blame);
  m_laid.clear();
}

ColumnGeometry TextLayout::geometry(int column) const {
  const double blameWidth = m_blame ? std::round(blameCharacters * characterWidth()) : 0;
  const double share = std::floor((m_width - blameWidth) / columnCount());
  const bool isLast = column == columnCount() - 1;
  const auto digits = static_cast<double>(std::max<qsizetype>(QString::number(m_document->highestLine()).size(), 2));
  ColumnGeometry geometry;
  geometry.left = column * share;
  geometry.right = isLast ? m_width : share;
  geometry.number = geometry.left + (isLast ? blameWidth : 0);
  geometry.sign = geometry.number + std::round((digits + 1.5) * characterWidth());
  geometry.fold = geometry.sign + (m_document->diff() ? std::round(characterWidth() * 1.25) : 0);
  geometry.text = geometry.fold + std::round(characterWidth() * 1.75);
  geometry.characters = std::max<double>(fewestCharacters, (geometry.right - geometry.text - 4) / characterWidth());
  return geometry;
}

void TextLayout::arrangeRows() {
  std::vector<Hunk> kept = m_expanded;
  // A note is worth seeing even where nothing changed.
  for (const Side side : bothSides)
    for (const auto& [op, note] : m_notes[side]) {
      if (op == OpId::None || !m_document->snapshot(side)) continue;
      const std::uint32_t row = m_document->rowOf({side, m_document->snapshot(side)->op(op).text.begin});
      kept.push_back({row, row + 1});
    }
  kept = merged(std::move(kept));

  std::vector<Hunk> hidden;
  if (m_options.hideLocations) hidden = without(m_document->locationRows(), kept);
  for (const auto& [begin, end] : m_folds) hidden.push_back({begin, end});
  std::vector<Hunk> collapsed;
  if (m_options.collapseUnchanged) collapsed = without(m_document->unchangedStretches(), kept);
  m_rows = VisibleRows(m_document->rowCount(), merged(std::move(hidden)), collapsed);
  m_laid.clear();
}

std::shared_ptr<const LaidRow> TextLayout::row(std::uint32_t index) const {
  if (const auto found = m_laid.find(index); found != m_laid.end()) return found->second;
  if (m_laid.size() >= mostLaidRows) m_laid.clear();
  auto laid = std::make_shared<LaidRow>(LaidRow{m_rows[index]});
  m_laid[index] = laid;
  if (laid->entry.collapsed) return laid;

  const std::uint32_t documentRow = laid->entry.rows.begin;
  const AlignedRow aligned = m_document->row(documentRow);
  if (const auto fold = m_folds.find(documentRow + 1); fold != m_folds.end())
    laid->folded = Hunk{fold->first, fold->second};
  for (const Side side : {Side::After, Side::Before}) {
    std::optional<Cell>& cell = laid->cells[columnOf(side)];
    if (cell || aligned.row(side) == AlignedRow::none) continue;
    cell = layCell(documentRow, side);
    if (laid->folded) cell->fold = Cell::Fold::Closed;
    laid->lineCount = std::max<std::uint32_t>(laid->lineCount, cell->text.lineCount() + cell->remarks.size());
  }
  return laid;
}

Cell TextLayout::layCell(std::uint32_t documentRow, Side side) const {
  const Snapshot& snapshot = *m_document->snapshot(side);
  const AlignedRow aligned = m_document->row(documentRow);
  const ByteRange range = snapshot.source().row(aligned.row(side));
  Cell cell{side, aligned.kindOn(side), snapshot.source().positionAt(range.begin).line};
  cell.ops = m_document->opsIn(side, range);

  const bool unabridged = m_unabridged.contains(documentRow);
  const Abridgement abridgement{!unabridged, !unabridged && m_options.hideLocations,
                                !unabridged && m_options.shortenTypes};
  cell.text = RowText(range, highlight(snapshot, range, cell.ops, m_document->constantsIn(side, range), abridgement),
                      m_options.wrap ? geometry(columnOf(side)).characters : longestLine);
  if (unabridged || regionOpeningIn(documentRow, cell)) cell.fold = Cell::Fold::Open;

  cell.differences = m_document->differencesIn(side, range, cell.ops);
  if (m_blame && side == m_document->mainSide() && !cell.ops.empty() &&
      indexOf(cell.ops.front()) < m_blame->steps.size())
    cell.blame = m_blame->steps[indexOf(cell.ops.front())];
  addRemarks(cell);
  return cell;
}

void TextLayout::addRemarks(Cell& cell) const {
  const ByteRange range = cell.text.range();
  const qsizetype room = geometry(columnOf(cell.side)).characters - 3;
  const auto diagnostics = m_document->diagnosticsIn(cell.side, range);
  for (const Diagnostic* diagnostic : diagnostics.first(std::min(diagnostics.size(), mostDiagnosticsInRow)))
    appendWrapped(cell.remarks, diagnostic->severity, prefixOf(diagnostic->severity) + toQString(diagnostic->message),
                  room);
  if (diagnostics.size() > mostDiagnosticsInRow)
    cell.remarks.push_back({Severity::Note, QString("and %1 more").arg(diagnostics.size() - mostDiagnosticsInRow)});

  for (const OpId op : cell.ops) {
    if (!range.contains(m_document->snapshot(cell.side)->op(op).text.begin)) continue;
    for (auto [entry, end] = m_notes[cell.side].equal_range(op); entry != end; ++entry) {
      const PlacedNote& note = entry->second;
      cell.highlighted |= note.kind == NoteKind::Highlight;
      cell.bookmarked |= note.kind == NoteKind::Bookmark;
      if (!note.text.empty()) appendWrapped(cell.remarks, std::nullopt, toQString(note.text), room);
    }
  }
}

LinePosition TextLayout::advance(LinePosition position, int lines) const {
  std::int64_t line = std::int64_t{position.line} + lines;
  std::uint32_t index = position.index;
  while (line < 0 && index > 0) line += row(--index)->lineCount;
  while (index + 1 < m_rows.size() && line >= row(index)->lineCount) line -= row(index++)->lineCount;
  return {index, static_cast<std::uint32_t>(std::clamp<std::int64_t>(line, 0, row(index)->lineCount - 1))};
}

std::optional<int> TextLayout::distance(LinePosition from, LinePosition to, int limit) const {
  if (to < from || to.index - from.index > static_cast<std::uint32_t>(limit)) return std::nullopt;
  std::int64_t lines = std::int64_t{to.line} - from.line;
  for (std::uint32_t index = from.index; index < to.index; ++index) lines += row(index)->lineCount;
  return lines <= limit ? std::optional<int>(lines) : std::nullopt;
}

LinePosition TextLayout::positionOf(TextPlace place) const {
  const std::uint32_t index = m_rows.indexOf(m_document->rowOf(place));
  const auto laid = row(index);
  const std::optional<Cell>& cell = laid->cells[columnOf(place.side)];
  if (!cell || cell->side != place.side || place.offset > cell->text.range().end) return {index, 0};
  return {index, cell->text.lineOf(cell->text.columnOf(place.offset))};
}

void TextLayout::uncover(TextPlace place) {
  const std::uint32_t documentRow = m_document->rowOf(place);
  if (!m_rows.shows(documentRow)) {
    std::erase_if(m_folds, [&](const auto& fold) { return fold.first <= documentRow && documentRow < fold.second; });
    expand({documentRow - std::min(documentRow, contextRows), documentRow + contextRows + 1});
  }
  const auto laid = row(m_rows.indexOf(documentRow));
  const std::optional<Cell>& cell = laid->cells[columnOf(place.side)];
  const Span* span = cell && cell->side == place.side ? cell->text.spanHolding(place.offset) : nullptr;
  if (span && (span->style == Style::Folded || span->width == 0)) {
    m_unabridged.insert(documentRow);
    m_laid.clear();
  }
}

void TextLayout::expand(Hunk rows) {
  m_expanded.push_back(rows);
  arrangeRows();
}

/// The rows strictly between those of the region's braces.
std::optional<Hunk> TextLayout::insideOf(Side side, RegionId region) const {
  const ByteRange text = m_document->snapshot(side)->region(region).text;
  if (text.empty()) return std::nullopt;
  const Hunk inside{m_document->rowOf({side, text.begin}) + 1, m_document->rowOf({side, text.end - 1})};
  return inside.begin < inside.end ? std::optional(inside) : std::nullopt;
}

std::optional<Hunk> TextLayout::regionOpeningIn(std::uint32_t documentRow, const Cell& cell) const {
  for (const OpId op : cell.ops)
    for (const RegionId region : m_document->snapshot(cell.side)->op(op).regions)
      if (const auto inside = insideOf(cell.side, region); inside && inside->begin == documentRow + 1) return inside;
  return std::nullopt;
}

bool TextLayout::fold(std::uint32_t documentRow) {
  if (m_unabridged.erase(documentRow) > 0) {
    m_laid.clear();
    return true;
  }
  const auto laid = row(m_rows.indexOf(documentRow));
  if (laid->folded) return false;
  std::uint32_t end = 0;
  for (const std::optional<Cell>& cell : laid->cells)
    if (const auto inside = cell ? regionOpeningIn(documentRow, *cell) : std::nullopt) end = std::max(end, inside->end);
  if (end == 0) return false;
  m_folds[documentRow + 1] = end;
  arrangeRows();
  return true;
}

void TextLayout::unfold(std::uint32_t documentRow) {
  if (m_folds.erase(documentRow + 1) == 0) m_unabridged.insert(documentRow);
  arrangeRows();
}

void TextLayout::foldRegionsOf(Side side, std::span<const OpId> ops) {
  for (const OpId op : ops)
    for (const RegionId region : m_document->snapshot(side)->op(op).regions)
      if (const auto inside = insideOf(side, region)) m_folds[inside->begin] = inside->end;
  arrangeRows();
}

void TextLayout::unfoldAll() {
  m_folds.clear();
  expand({0, m_document->rowCount()});
}

} // namespace irscope
