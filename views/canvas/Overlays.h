#pragma once

#include "views/canvas/Picture.h"

// The legend and the notes, which the canvas and the exports lay over or beside any picture.
namespace irscope {

inline constexpr double legendRowHeight = 20;

/// How many rows the entries take at this width.
int legendRows(std::span<const LegendEntry> legend, double width);
/// Entries that do not fit in the area are left out.
void paintLegend(Surface& surface, const Theme& theme, std::span<const LegendEntry> legend, const QRectF& area);

/// A note's text, broken into rows, and where it goes.
struct NoteBox {
  QStringList rows;
  QRectF box;
  std::optional<QRectF> target; ///< The pixels of what the note is on.
};

/// Boxes, not yet placed, for the notes that have text and are on the whole picture or on something in view.
std::vector<NoteBox> noteBoxes(const Picture& picture, const Viewport& view, std::span<const Callout> notes,
                               double maxWidth, int maxRows);
/// Moves each box next to its target, within `area`, covering as little of the other boxes and targets as it can.
void placeBesideTargets(std::span<NoteBox> boxes, const QRectF& area);
/// The lines from boxes to their targets.
void paintLeaders(Surface& surface, const Theme& theme, std::span<const NoteBox> boxes);
void paintNoteBoxes(Surface& surface, const Theme& theme, std::span<const NoteBox> boxes);
/// The outlines of highlights and the flags of bookmarks.
void paintNoteSigns(Surface& surface, const Theme& theme, const Picture& picture, const Viewport& view,
                    std::span<const Callout> notes);

} // namespace irscope
