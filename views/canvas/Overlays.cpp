#include "views/canvas/Overlays.h"

namespace irscope {
namespace {

constexpr double swatchWidth = 18, swatchGap = 5, entryGap = 14;
constexpr double notePadding = 6, pinRadius = 7;
const TextStyle legendStyle{.size = 11};
const TextStyle noteStyle{.size = 12};

/// The start of each entry, as a distance from the left and a row.
std::vector<std::pair<double, int>> flow(std::span<const LegendEntry> legend, double width) {
  std::vector<std::pair<double, int>> places;
  double x = 0;
  int row = 0;
  for (const LegendEntry& entry : legend) {
    const double needed = swatchWidth + swatchGap + textWidth(entry.text, legendStyle);
    if (x > 0 && x + needed > width) x = 0, ++row;
    places.emplace_back(x, row);
    x += needed + entryGap;
  }
  return places;
}

/// The pixels of a subject that are in view, at least a few of them.
std::optional<QRectF> pixelsOf(const Picture& picture, const Viewport& view, const Subject& subject) {
  const std::optional<QRectF> place = picture.locate(subject);
  if (!place) return std::nullopt;
  const QRectF pixels = view.map(*place).adjusted(-1, -1, 1, 1).intersected(view.pixels);
  return pixels.isEmpty() ? std::nullopt : std::optional(pixels);
}

QPointF nearestIn(const QRectF& rect, QPointF point) {
  return {std::clamp(point.x(), rect.left(), rect.right()), std::clamp(point.y(), rect.top(), rect.bottom())};
}

double indentOf(const NoteBox& note) { return notePadding + (note.target ? 2 * pinRadius + 2 : 0); }

QLineF leaderOf(const NoteBox& note) {
  const QPointF from = nearestIn(note.box, note.target->center());
  return {from, nearestIn(note.target->adjusted(-4, -4, 4, 4), from)};
}

QRectF movedInto(QRectF box, const QRectF& area) {
  box.moveLeft(std::max(area.left(), std::min(box.left(), area.right() - box.width())));
  box.moveTop(std::max(area.top(), std::min(box.top(), area.bottom() - box.height())));
  return box;
}

double overlap(const QRectF& one, const QRectF& other) {
  const QRectF both = one.intersected(other);
  return both.width() * both.height();
}

} // namespace

int legendRows(std::span<const LegendEntry> legend, double width) {
  return legend.empty() ? 0 : flow(legend, width).back().second + 1;
}

void paintLegend(Surface& surface, const Theme& theme, std::span<const LegendEntry> legend, const QRectF& area) {
  TextStyle style = legendStyle;
  style.colour = theme.faintText;
  for (const auto& [entry, place] : llvm::zip(legend, flow(legend, area.width()))) {
    const QPointF at(std::round(area.left() + place.first), area.top() + (place.second + 0.5) * legendRowHeight);
    if (at.y() > area.bottom()) return;
    const QColor colour = colourOf(entry.tone, theme);
    paintShape(surface, entry.shape, {at.x() + 0.5, at.y() - 5.5, swatchWidth - 1, 11}, theme.tint(colour, 0.3),
               {colour});
    surface.text(at + QPointF(swatchWidth + swatchGap, 0), entry.text, style);
  }
}

std::vector<NoteBox> noteBoxes(const Picture& picture, const Viewport& view, std::span<const Callout> notes,
                               double maxWidth, int maxRows) {
  std::vector<NoteBox> boxes;
  for (const Callout& note : notes) {
    if (note.text.isEmpty()) continue;
    NoteBox box;
    if (note.subject.op != OpId::None && !(box.target = pixelsOf(picture, view, note.subject))) continue;
    box.rows = wrapped(note.text, noteStyle, maxWidth - notePadding - indentOf(box));
    if (box.rows.size() > maxRows) {
      box.rows.resize(maxRows);
      box.rows.back() += u'…';
    }
    double width = 0;
    for (const QString& row : box.rows) width = std::max(width, textWidth(row, noteStyle));
    box.box.setSize({width + notePadding + indentOf(box),
                     static_cast<double>(box.rows.size()) * lineHeight(noteStyle) + notePadding});
    boxes.push_back(std::move(box));
  }
  return boxes;
}

void placeBesideTargets(std::span<NoteBox> boxes, const QRectF& area) {
  for (std::size_t index = 0; index < boxes.size(); ++index) {
    NoteBox& note = boxes[index];
    const QRectF target = note.target.value_or(QRectF(area.topRight(), QSizeF()));
    const QSizeF size = note.box.size();
    double least = std::numeric_limits<double>::infinity();
    for (const double gap : {18.0, 24 + size.height(), 30 + 2 * size.height()}) {
      const double right = target.center().x() + 14, left = target.center().x() - 14 - size.width();
      const double above = target.top() - gap - size.height(), below = target.bottom() + gap;
      for (const QPointF corner : {QPointF(right, above),
                                   {right, below},
                                   {left, above},
                                   {left, below},
                                   {target.right() + gap, target.top()}}) {
        const QRectF candidate = movedInto({corner, size}, area);
        double covered = 0;
        for (const NoteBox& placed : boxes.first(index)) covered += 4 * overlap(candidate, placed.box);
        for (const NoteBox& other : boxes) covered += overlap(candidate, other.target.value_or(QRectF()));
        if (covered < least) least = covered, note.box = candidate;
      }
    }
  }
}

void paintLeaders(Surface& surface, const Theme& theme, std::span<const NoteBox> boxes) {
  for (const NoteBox& note : boxes)
    if (note.target) surface.line(leaderOf(note).p1(), leaderOf(note).p2(), {theme.noteBorder, 1.2});
}

void paintNoteBoxes(Surface& surface, const Theme& theme, std::span<const NoteBox> boxes) {
  TextStyle style = noteStyle;
  style.colour = theme.text;
  int number = 0;
  for (const NoteBox& note : boxes) {
    surface.rect(note.box, theme.noteFill, {theme.noteBorder}, 4);
    QPointF at = note.box.topLeft() + QPointF(indentOf(note), (notePadding + lineHeight(style)) / 2);
    if (note.target) {
      // A leader may cross other things; the number leaves no doubt where it ends.
      ++number;
      for (const QPointF pin : {leaderOf(note).p2(), at - QPointF(pinRadius + 4, 0)}) {
        surface.rect({pin - QPointF(pinRadius, pinRadius), QSizeF(2 * pinRadius, 2 * pinRadius)}, theme.noteFill,
                     {theme.noteBorder, 1.5}, pinRadius);
        surface.text(pin, QString::number(number), {theme.text, 9, true, false, Qt::AlignHCenter});
      }
    }
    for (const QString& row : note.rows) {
      surface.text(at, row, style);
      at.ry() += lineHeight(style);
    }
  }
}

void paintNoteSigns(Surface& surface, const Theme& theme, const Picture& picture, const Viewport& view,
                    std::span<const Callout> notes) {
  for (const Callout& note : notes) {
    if (note.kind == NoteKind::Text || note.subject.op == OpId::None) continue;
    const std::optional<QRectF> target = pixelsOf(picture, view, note.subject);
    if (!target) continue;
    if (note.kind == NoteKind::Highlight) {
      QColor wash = theme.noteBorder;
      wash.setAlpha(50);
      surface.rect(target->adjusted(-3, -3, 3, 3), wash, {theme.noteBorder, 2.5}, 5);
      continue;
    }
    QPainterPath ribbon;
    ribbon.addPolygon(QList<QPointF>{{0, 0}, {9, 0}, {9, 13}, {4.5, 9}, {0, 13}});
    ribbon.closeSubpath();
    surface.path(ribbon.translated(target->topRight() - QPointF(10, 5)), theme.accent, {theme.background});
  }
}

} // namespace irscope
