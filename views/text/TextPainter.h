#pragma once

#include "views/text/TextLayout.h"

namespace irscope {

class GlyphBatch;
class Surface;
struct Theme;

using RangesPtr = std::shared_ptr<const std::vector<ByteRange>>;

/// What is drawn over the text and does not move it. All lists ascend.
struct TextMarks {
  PerSide<std::vector<OpId>> selectedOps;
  PerSide<OpId> pickedOp{OpId::None, OpId::None};
  PerSide<RangesPtr> matches;     ///< Of a search.
  PerSide<RangesPtr> occurrences; ///< Of the name at the caret.
  PerSide<ByteRange> selectedText;
};

/// The part of a layout to paint, at the surface's origin.
struct TextWindow {
  LinePosition top;
  int lines = 0;
  std::uint32_t firstColumn = 0;
};

/// The size, in pixels, that the text asks of a surface.
inline constexpr int codeSize = 12;

/// Paints for the screen and for exports alike. Given `glyphs`, text goes there instead of to the surface.
void paintText(Surface& surface, const TextLayout& layout, const Theme& theme, const TextMarks& marks,
               TextWindow window, GlyphBatch* glyphs = nullptr);

QColor colourOf(ChangeKind kind, const Theme& theme);
QColor rowFillOf(ChangeKind kind, const Theme& theme);
/// Behind the parts of a changed op that differ.
QColor differenceFillOf(Side side, const Theme& theme);
/// The sign that says without colour what kind of change a row holds.
QString signOf(ChangeKind kind);

} // namespace irscope
