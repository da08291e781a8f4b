#include "ir_model/diff/UnifiedText.h"

#include "ir_model/diff/Alignment.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr std::uint32_t maxRowBytes = 2000;
constexpr std::uint32_t bytesBeforeDifference = 200;

class Printer {
public:
  Printer(llvm::raw_ostream& out, const Diff& diff) : m_out(out), m_diff(diff) {}

  void printHunk(std::span<const AlignedRow> rows) {
    m_out << "@@";
    for (const Side side : {Side::Before, Side::After}) {
      const auto first =
          std::ranges::find_if(rows, [&](const AlignedRow& row) { return row.row(side) != AlignedRow::none; });
      if (first == rows.end()) continue;
      const SourceText& source = m_diff.snapshot(side)->source();
      m_out << (side == Side::Before ? " -" : " +") << source.positionAt(source.row(first->row(side)).begin).line;
    }
    m_out << " @@\n";
    for (const AlignedRow& row : rows) {
      const Side side = row.after == AlignedRow::none ? Side::Before : Side::After;
      if (row.differs() || side == Side::After) printRow(side, row.row(side), row.kind);
    }
  }

private:
  std::vector<ByteRange> differencesIn(Side side, ByteRange row) const {
    const Snapshot& snapshot = *m_diff.snapshot(side);
    const auto indent = static_cast<std::uint32_t>(snapshot.text(row).find_first_not_of(" \t"));
    const OpId op = snapshot.opAt(row.begin + std::min(indent, row.size()));
    std::vector<ByteRange> ranges = op == OpId::None ? std::vector<ByteRange>() : m_diff.differingRanges(side, op);
    for (ByteRange& range : ranges) range = clipped(range, row);
    std::erase_if(ranges, std::mem_fn(&ByteRange::empty));
    return ranges;
  }

  static ByteRange clipped(ByteRange range, ByteRange to) {
    return {std::clamp(range.begin, to.begin, to.end), std::clamp(range.end, to.begin, to.end)};
  }

  /// At most maxRowBytes of a row, cut between characters.
  static ByteRange excerpt(const SourceText& source, ByteRange row, std::uint32_t focus) {
    if (row.size() <= maxRowBytes) return row;
    const auto boundary = [&](std::uint32_t offset) {
      while (offset < row.end && (source.bytes()[offset] & 0xc0) == 0x80) ++offset;
      return offset;
    };
    const std::uint32_t begin = focus - row.begin < maxRowBytes / 2 ? row.begin : focus - bytesBeforeDifference;
    return {boundary(begin), boundary(begin + std::min(maxRowBytes, row.end - begin))};
  }

  void setColour(Side side, ChangeKind kind) {
    using Colors = llvm::raw_ostream::Colors;
    if (kind == ChangeKind::Same) return;
    m_out.changeColor(kind == ChangeKind::Moved ? Colors::CYAN : side == Side::Before ? Colors::RED : Colors::GREEN);
  }

  void printRow(Side side, std::uint32_t index, ChangeKind kind) {
    const SourceText& source = m_diff.snapshot(side)->source();
    const ByteRange row = source.row(index);
    std::vector<ByteRange> differences;
    if (kind == ChangeKind::Changed && (m_out.colors_enabled() || row.size() > maxRowBytes))
      differences = differencesIn(side, row);
    const ByteRange shown = excerpt(source, row, differences.empty() ? row.begin : differences.front().begin);

    setColour(side, kind);
    const char* signs = kind == ChangeKind::Same ? "  " : kind == ChangeKind::Moved ? "<>" : "-+";
    m_out << signs[indexOf(side)];
    if (shown.begin > row.begin) m_out << "…";
    std::uint32_t at = shown.begin;
    for (const ByteRange whole : differences) {
      const ByteRange range = clipped(whole, shown);
      m_out << source.slice({at, range.begin});
      m_out.reverseColor() << source.slice(range);
      m_out.resetColor();
      setColour(side, kind);
      at = range.end;
    }
    m_out << source.slice({at, shown.end});
    if (shown.end < row.end) m_out << "…";
    m_out.resetColor() << '\n';
  }

  llvm::raw_ostream& m_out;
  const Diff& m_diff;
};

} // namespace

void printUnified(llvm::raw_ostream& out, const Diff& diff, std::uint32_t context) {
  const std::vector<AlignedRow> rows = unifiedRows(sideBySideRows(diff));
  Printer printer(out, diff);
  for (const Hunk hunk : hunksOf(rows, context))
    printer.printHunk(std::span(rows).subspan(hunk.begin, hunk.end - hunk.begin));
}

} // namespace irscope
