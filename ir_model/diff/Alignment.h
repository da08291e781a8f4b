#pragma once

#include "ir_model/diff/Diff.h"

// Lays the rows of a diff's two texts out for display.
namespace irscope {

/// One row of a display, showing a row of either text or of both.
struct AlignedRow {
  static constexpr std::uint32_t none = 0xffffffff;

  std::uint32_t before = none;
  std::uint32_t after = none;
  /// A row that one side lacks is still Same if it holds no IR of its own: a comment, a blank, an alias definition.
  /// The rows of a moved op face each other only if they are still in order, as in a loop that was replaced.
  ChangeKind kind = ChangeKind::Same;
  /// In a side-by-side display, removed rows face the added rows that took their place: `kind` is then Removed or
  /// Moved, and this is Added or Moved. Everywhere else it equals `kind`.
  ChangeKind afterKind = ChangeKind::Same;

  std::uint32_t row(Side side) const { return side == Side::Before ? before : after; }
  ChangeKind kindOn(Side side) const { return side == Side::Before ? kind : afterKind; }
  bool differs() const { return kind != ChangeKind::Same || afterKind != ChangeKind::Same; }
};

/// Every row of both texts, once and in order. Linear in the texts, so not for the GUI thread.
std::vector<AlignedRow> sideBySideRows(const Diff& diff);

/// The same in one column: in each run of differing rows, those of the text before come first, and each has one side.
std::vector<AlignedRow> unifiedRows(std::span<const AlignedRow> sideBySide);

/// Positions in a list of aligned rows, from `begin` up to but not including `end`.
struct Hunk {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

/// The runs of differing rows, each widened by `context` rows and merged where they then touch.
std::vector<Hunk> hunksOf(std::span<const AlignedRow> rows, std::uint32_t context = 0);

} // namespace irscope
