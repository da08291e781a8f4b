#pragma once

#include "ir_model/diff/Alignment.h"

#include <unordered_map>

namespace irscope {

enum class TextMode : std::uint8_t { SideBySide, Unified, AfterOnly };

/// A byte of one of the two texts.
struct TextPlace {
  Side side = Side::After;
  std::uint32_t offset = 0;

  bool operator==(const TextPlace&) const = default;
};

/// One value for each side of a step.
template <typename T>
struct PerSide {
  T before{};
  T after{};

  T& operator[](Side side) { return side == Side::Before ? before : after; }
  const T& operator[](Side side) const { return side == Side::Before ? before : after; }
};

inline constexpr std::array bothSides{Side::Before, Side::After};

/// One or two snapshots as a list of rows, with everything that takes linear time already worked out. Build it off
/// the GUI thread. It never changes afterwards, and its methods take time in proportion to a screenful at most.
class TextDocument {
public:
  /// At least one snapshot is not null. Without a diff, two snapshots are shown row against row.
  TextDocument(PerSide<SnapshotPtr> snapshots, DiffPtr diff, TextMode mode);

  /// Null for a side that is not shown.
  const SnapshotPtr& snapshot(Side side) const { return m_texts[side].snapshot; }
  const SourceText& source(Side side) const { return snapshot(side)->source(); }
  const DiffPtr& diff() const { return m_diff; }
  bool hasTwoColumns() const { return m_twoColumns; }
  /// The side after, unless only the side before is there.
  Side mainSide() const { return snapshot(Side::After) ? Side::After : Side::Before; }

  std::uint32_t rowCount() const { return m_rowCount; }
  AlignedRow row(std::uint32_t index) const;
  std::uint32_t rowOf(TextPlace place) const;
  /// False for text whose row, in one column, is filled by its equal on the other side.
  bool shows(TextPlace place) const;

  /// The runs of differing rows.
  std::span<const Hunk> changes() const { return m_changes; }
  /// The runs of rows that are far enough from any change to be collapsed.
  std::span<const Hunk> unchangedStretches() const { return m_unchanged; }
  /// The runs of rows that only define aliases of locations.
  std::span<const Hunk> locationRows() const { return m_locationRows; }
  std::uint64_t highestLine() const { return m_highestLine; }

  /// The ops that have text of their own in a row of one side, ascending.
  std::vector<OpId> opsIn(Side side, ByteRange row) const;
  /// The large literals in a row, ascending.
  std::vector<ByteRange> constantsIn(Side side, ByteRange row) const;
  /// The parts of a row that differ from the other side, ascending. `ops` are those in the row.
  std::vector<ByteRange> differencesIn(Side side, ByteRange row, std::span<const OpId> ops) const;
  std::span<const Diagnostic* const> diagnosticsIn(Side side, ByteRange row) const;
  /// In the order of the text.
  std::span<const Diagnostic* const> diagnostics(Side side) const { return m_texts[side].diagnostics; }

private:
  struct Text {
    SnapshotPtr snapshot;
    std::vector<std::uint32_t> positions; ///< For each row of the text, its place in m_rows.
    std::vector<ByteRange> constantsOfLongRows;
    std::unordered_map<OpId, std::vector<ByteRange>> differencesOfLongOps;
    std::vector<const Diagnostic*> diagnostics;
  };

  void align(TextMode mode);
  void index(Side side);
  void findLocationRows();

  PerSide<Text> m_texts;
  DiffPtr m_diff;
  bool m_twoColumns = false;
  std::uint32_t m_rowCount = 0;
  std::uint64_t m_highestLine = 1;
  std::vector<AlignedRow> m_rows; ///< Empty without a diff.
  std::vector<Hunk> m_changes, m_unchanged, m_locationRows;
};

using TextDocumentPtr = std::shared_ptr<const TextDocument>;

/// The rows of context kept around a change.
inline constexpr std::uint32_t contextRows = 3;

} // namespace irscope
