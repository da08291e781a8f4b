#pragma once

#include "views/text/Highlighting.h"

namespace irscope {

/// One row of a text, set in columns of equal width and broken into lines. Columns count from the start of the row,
/// across its lines.
class RowText {
public:
  struct Line {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::uint32_t indent = 0; ///< Blank columns drawn before it.
  };

  RowText() = default;
  RowText(ByteRange row, std::vector<Span> spans, std::uint32_t columnsPerLine);

  ByteRange range() const { return m_range; }
  std::uint32_t width() const { return m_width; }
  std::uint32_t lineCount() const { return m_breaks.size() + 1; }
  Line line(std::uint32_t index) const;
  std::uint32_t lineOf(std::uint32_t column) const;

  std::span<const Span> spans() const { return m_spans; }
  /// The spans that have any of the columns from `begin` up to `end`.
  std::span<const Span> spansIn(std::uint32_t begin, std::uint32_t end) const;
  /// The span that holds the byte, or null.
  const Span* spanHolding(std::uint32_t offset) const;

  /// Offsets are clamped to the row. One within a labelled span gives the span's first column.
  std::uint32_t columnOf(std::uint32_t offset) const;
  /// The columns that show any byte of the range.
  std::pair<std::uint32_t, std::uint32_t> columnsOf(ByteRange range) const;
  std::uint32_t offsetAt(std::uint32_t column) const;

private:
  void wrap(std::uint32_t columnsPerLine);
  std::uint32_t bestBreak(std::uint32_t begin, std::uint32_t limit) const;

  ByteRange m_range;
  std::vector<Span> m_spans;
  std::uint32_t m_width = 0;
  std::uint32_t m_hangingIndent = 0;
  std::vector<std::uint32_t> m_breaks; ///< The first column of each line but the first.
};

} // namespace irscope
