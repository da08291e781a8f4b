#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <QColor>
#include <QString>

namespace irscope {

struct Theme;

enum class Style : std::uint8_t {
  Plain,
  Punctuation,
  OpName,
  Value,
  Block,
  Symbol,
  Attribute,
  Type,
  Number,
  String,
  Comment, ///< Also locations.
  Folded,  ///< Stands for text that is left out.
};
inline constexpr std::size_t styleCount = static_cast<std::size_t>(Style::Folded) + 1;

QColor colourOf(Style style, const Theme& theme);

/// A piece of a row that is drawn in one style. White space lies between spans.
struct Span {
  ByteRange source;
  Style style = Style::Plain;
  std::uint8_t depth = 0; ///< Brackets that are open before it.
  /// Drawn instead of the source, and then never split. Without one, each byte of the source takes one column.
  std::optional<QString> label;
  std::uint32_t width = 0;
  std::uint32_t column = 0;
  bool isComma = false;
};

/// What to leave out of a row.
struct Abridgement {
  bool constants = true; ///< Also the end of a very long row.
  bool locations = false;
  bool types = false;
};

/// The spans of a row, in order and without their columns. `ops` and `constants` are those in the row. The time taken
/// is bounded, however long the row is.
std::vector<Span> highlight(const Snapshot& snapshot, ByteRange row, std::span<const OpId> ops,
                            std::span<const ByteRange> constants, Abridgement abridgement);

} // namespace irscope
