#include "ir_model/diff/Alignment.h"

#include "ir_model/diff/LooseText.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace irscope {
namespace {

struct RowRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0; ///< Included.

  std::uint32_t size() const { return last - first + 1; }
};

/// The rows of one side, and what each shows.
class Rows {
public:
  Rows(const Diff& diff, Side side)
      : m_diff(diff), m_side(side), m_snapshot(*diff.snapshot(side)),
        m_kinds(m_snapshot.source().rowCount(), ChangeKind::Same), m_displaced(m_kinds.size()) {
    std::uint32_t row = 0;
    for (const OpId op : m_snapshot.ops()) m_firstRows.push_back(row = rowAt(m_snapshot.op(op).text.begin, row));
    OpId movedEnd{0};
    for (const OpId op : m_snapshot.ops()) {
      if (diff.isMoved(side, op)) movedEnd = std::max(movedEnd, m_snapshot.op(op).subtreeEnd);
      markOp(op, op < movedEnd);
    }
    for (const TextChange& change : diff.textChanges())
      if (const ByteRange range = side == Side::Before ? change.before : change.after; !range.empty())
        mark(rowsOf(range), change.kind);
  }

  std::uint32_t size() const { return m_kinds.size(); }
  ChangeKind kind(std::uint32_t row) const { return m_kinds[row]; }
  /// The kind of a row that faces no counterpart.
  ChangeKind kindAlone(std::uint32_t row) const {
    return m_kinds[row] == ChangeKind::Same && m_displaced[row] ? ChangeKind::Moved : m_kinds[row];
  }
  bool isDisplaced(std::uint32_t row) const { return m_displaced[row]; }
  Hash hash(std::uint32_t row) const {
    return hashOf(llvm::StringRef(m_snapshot.text(m_snapshot.source().row(row))).trim());
  }
  RowRange rowsOf(ByteRange range, std::uint32_t near = 0) const {
    const std::uint32_t first = rowAt(range.begin, near);
    return {first, range.empty() ? first : rowAt(range.end - 1, first)};
  }

  /// The rows of an op's own text: before, between and after its regions.
  llvm::SmallVector<RowRange, 3> ownRows(OpId id) const {
    const Op& op = m_snapshot.op(id);
    llvm::SmallVector<RowRange, 3> rows;
    std::uint32_t begin = op.text.begin;
    for (const RegionId region : op.regions) {
      const ByteRange text = m_snapshot.region(region).text;
      rows.push_back(rowsOf({begin, std::max(begin, text.begin) + 1}, m_firstRows[indexOf(id)]));
      begin = std::max(text.begin, text.end - 1);
    }
    rows.push_back(rowsOf({begin, std::max(begin, op.text.end)}, m_firstRows[indexOf(id)]));
    return rows;
  }

private:
  /// Most offsets asked for lie a row or two past the last one.
  std::uint32_t rowAt(std::uint32_t offset, std::uint32_t near) const {
    const SourceText& source = m_snapshot.source();
    for (std::uint32_t row = near; row + 1 < std::min(near + 4, size()); ++row)
      if (source.rowStart(row) <= offset && offset < source.rowStart(row + 1)) return row;
    return source.rowAt(offset);
  }

  void mark(RowRange rows, ChangeKind kind) {
    for (std::uint32_t row = rows.first; row <= rows.last && row < size(); ++row)
      if (m_kinds[row] == ChangeKind::Same || m_kinds[row] == ChangeKind::Moved) m_kinds[row] = kind;
  }

  void markOp(OpId op, bool displaced) {
    const ChangeKind kind = m_diff.kind(m_side, op);
    if (kind == ChangeKind::Same && !displaced) return;
    auto rows = ownRows(op);
    forEachBlock(m_snapshot, op, [&](BlockId block) {
      if (const ByteRange header = m_snapshot.block(block).header; !header.empty()) rows.push_back(rowsOf(header));
    });
    if (displaced)
      for (const RowRange range : rows)
        for (std::uint32_t row = range.first; row <= range.last && row < size(); ++row) m_displaced[row] = true;

    if (kind == ChangeKind::Changed && (rows.size() > 1 || rows.front().size() > 1)) {
      const std::vector<ByteRange> ranges = m_diff.differingRanges(m_side, op);
      for (const ByteRange range : ranges) mark(rowsOf(range, rows.front().first), kind);
      // Every changed op shows somewhere.
      if (ranges.empty() && m_diff.differingRanges(opposite(m_side), m_diff.counterpart(m_side, op)).empty())
        mark(rows.front(), kind);
    } else if (kind != ChangeKind::Same) {
      for (const RowRange range : rows) mark(range, kind);
    }
  }

  const Diff& m_diff;
  const Side m_side;
  const Snapshot& m_snapshot;
  std::vector<ChangeKind> m_kinds;
  std::vector<bool> m_displaced; ///< In an op that moved, or nested in one.
  std::vector<std::uint32_t> m_firstRows;
};

class Aligner {
public:
  explicit Aligner(const Diff& diff) : m_diff(diff), m_before(diff, Side::Before), m_after(diff, Side::After) {}

  std::vector<AlignedRow> run() {
    m_rows.reserve(std::max(m_before.size(), m_after.size()));
    IndexPair at;
    for (const IndexPair anchor : anchors()) {
      if (at != anchor) addGap(at, anchor);
      addPair(anchor);
      at = {anchor.before + 1, anchor.after + 1};
    }
    addGap(at, sizesOf(m_before, m_after));
    return std::move(m_rows);
  }

private:
  /// For each row before, the row after that shows the same part of the same op.
  std::vector<std::uint32_t> counterpartRows() const {
    const Snapshot& before = *m_diff.snapshot(Side::Before);
    const Snapshot& after = *m_diff.snapshot(Side::After);
    std::vector<std::uint32_t> facing(m_before.size(), AlignedRow::none);
    const auto pair = [&](RowRange left, RowRange right) {
      for (std::uint32_t offset = 0; offset < std::min(left.size(), right.size()); ++offset)
        if (facing[left.first + offset] == AlignedRow::none) facing[left.first + offset] = right.first + offset;
    };
    for (const OpId op : before.ops())
      if (const OpId other = m_diff.counterpart(Side::Before, op); other != OpId::None)
        for (const auto [left, right] : llvm::zip(m_before.ownRows(op), m_after.ownRows(other))) pair(left, right);
    for (const BlockId block : before.blocks()) {
      const BlockId other = m_diff.counterpart(block);
      if (other != BlockId::None && !before.block(block).header.empty() && !after.block(other).header.empty())
        pair(m_before.rowsOf(before.block(block).header), m_after.rowsOf(after.block(other).header));
    }
    for (const TextChange& change : m_diff.textChanges())
      if (change.kind == ChangeKind::Changed) pair(m_before.rowsOf(change.before), m_after.rowsOf(change.after));
    return facing;
  }

  /// Ops that stayed always face each other; those that moved do if that disturbs none of them.
  std::vector<IndexPair> anchors() const {
    std::vector<IndexPair> pairs;
    std::vector<std::uint64_t> weights;
    for (const auto [row, other] : llvm::enumerate(counterpartRows())) {
      if (other == AlignedRow::none) continue;
      pairs.push_back({static_cast<std::uint32_t>(row), other});
      weights.push_back(m_before.isDisplaced(row) ? 1 : m_before.size());
    }
    return heaviestChain(pairs, weights);
  }

  void addPair(IndexPair pair) {
    ChangeKind before = m_before.kind(pair.before);
    ChangeKind after = m_after.kind(pair.after);
    // A row may hold several ops.
    if (before != after) before = after = ChangeKind::Changed;
    m_rows.push_back({pair.before, pair.after, before, after});
  }

  /// Between two anchors, rows that hold no IR of their own face those with the same text.
  void addGap(IndexPair begin, IndexPair end) {
    const auto keys = [](const Rows& rows, std::uint32_t first, std::uint32_t last, Hash salt) {
      std::vector<Hash> hashes;
      for (std::uint32_t row = first; row < last; ++row)
        hashes.push_back(rows.kindAlone(row) == ChangeKind::Same ? rows.hash(row) : salt);
      return hashes;
    };
    IndexPair at = begin;
    if (begin.before < end.before && begin.after < end.after) {
      for (const IndexPair offset :
           matchRows(keys(m_before, begin.before, end.before, 2), keys(m_after, begin.after, end.after, 4))) {
        const IndexPair pair{begin.before + offset.before, begin.after + offset.after};
        addUnrelated(at, pair);
        addPair(pair);
        at = {pair.before + 1, pair.after + 1};
      }
    }
    addUnrelated(at, end);
  }

  /// Removed rows face added ones, and unmarked rows face each other, to keep the display short.
  void addUnrelated(IndexPair at, IndexPair end) {
    while (at != end) {
      const bool hasBefore = at.before < end.before;
      const bool hasAfter = at.after < end.after;
      const ChangeKind before = hasBefore ? m_before.kindAlone(at.before) : ChangeKind::Same;
      const ChangeKind after = hasAfter ? m_after.kindAlone(at.after) : ChangeKind::Same;
      if (hasBefore && hasAfter && (before == ChangeKind::Same) == (after == ChangeKind::Same)) {
        m_rows.push_back({at.before++, at.after++, before, after});
      } else if (hasBefore && (!hasAfter || before == ChangeKind::Same)) {
        m_rows.push_back({at.before++, AlignedRow::none, before, before});
      } else {
        m_rows.push_back({AlignedRow::none, at.after++, after, after});
      }
    }
  }

  const Diff& m_diff;
  const Rows m_before, m_after;
  std::vector<AlignedRow> m_rows;
};

} // namespace

std::vector<AlignedRow> sideBySideRows(const Diff& diff) { return Aligner(diff).run(); }

std::vector<AlignedRow> unifiedRows(std::span<const AlignedRow> sideBySide) {
  std::vector<AlignedRow> rows;
  rows.reserve(sideBySide.size());
  for (auto at = sideBySide.begin(); at != sideBySide.end();) {
    const std::span run(at, std::find_if_not(at, sideBySide.end(), std::mem_fn(&AlignedRow::differs)));
    for (const AlignedRow& row : run)
      if (row.before != AlignedRow::none) rows.push_back({row.before, AlignedRow::none, row.kind, row.kind});
    for (const AlignedRow& row : run)
      if (row.after != AlignedRow::none) rows.push_back({AlignedRow::none, row.after, row.afterKind, row.afterKind});
    at += std::ssize(run);
    if (run.empty()) rows.push_back(*at++);
  }
  return rows;
}

std::vector<Hunk> hunksOf(std::span<const AlignedRow> rows, std::uint32_t context) {
  std::vector<Hunk> hunks;
  for (std::uint32_t index = 0; index < rows.size(); ++index) {
    if (!rows[index].differs()) continue;
    const auto end = static_cast<std::uint32_t>(std::min(std::size_t{index} + 1 + context, rows.size()));
    const Hunk hunk{index - std::min(index, context), end};
    if (!hunks.empty() && hunk.begin <= hunks.back().end) {
      hunks.back().end = hunk.end;
    } else {
      hunks.push_back(hunk);
    }
  }
  return hunks;
}

} // namespace irscope
