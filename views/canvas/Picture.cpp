#include "views/canvas/Picture.h"

#include "views/support/Strings.h"

namespace irscope {

Tone categoryTone(std::size_t index) {
  return static_cast<Tone>(indexOf(Tone::Category) + index % Theme::light().categories.size());
}

QColor colourOf(Tone tone, const Theme& theme) {
  switch (tone) {
  case Tone::Plain: return theme.faintText;
  case Tone::Faint: return theme.tint(theme.faintText, 0.5);
  case Tone::Accent: return theme.accent;
  case Tone::Added: return theme.added;
  case Tone::Removed: return theme.removed;
  case Tone::Changed: return theme.changed;
  case Tone::Moved: return theme.moved;
  case Tone::Error: return theme.error;
  case Tone::Warning: return theme.warning;
  default: return theme.category(indexOf(tone) - indexOf(Tone::Category));
  }
}

void paintShape(Surface& surface, Shape shape, const QRectF& box, const QColor& fill, const Stroke& stroke) {
  const double middle = box.center().y();
  switch (shape) {
  case Shape::Box: return surface.rect(box, fill, stroke);
  case Shape::Rounded: return surface.rect(box, fill, stroke, std::min(5.0, box.height() / 4));
  case Shape::Line:
  case Shape::DashedLine:
    return surface.line({box.left(), middle}, {box.right(), middle}, {stroke.colour, 1.5, shape == Shape::DashedLine});
  case Shape::Area:
    surface.rect(box.adjusted(0, box.height() / 2, 0, 0), fill);
    return surface.rect(box.adjusted(box.width() / 3, 0, -box.width() / 4, 0), fill);
  case Shape::Shades:
    surface.rect(box.adjusted(0, 0, -box.width() * 2 / 3, 0), stroke.colour);
    surface.rect(box.adjusted(box.width() * 2 / 3, 0, 0, 0), fill);
    return surface.rect(box, {}, stroke);
  case Shape::Hexagon: break;
  }
  const double point = std::min({10.0, box.height() / 3, box.width() / 4});
  QPainterPath hexagon;
  hexagon.addPolygon(QList<QPointF>{{box.left(), middle},
                                    {box.left() + point, box.top()},
                                    {box.right() - point, box.top()},
                                    {box.right(), middle},
                                    {box.right() - point, box.bottom()},
                                    {box.left() + point, box.bottom()}});
  hexagon.closeSubpath();
  surface.path(hexagon, fill, stroke);
}

void Marks::addNotes(Side side, std::span<const PlacedNote> placed) {
  for (const PlacedNote& note : placed) {
    Callout callout{note.kind, toQString(note.text), {side, note.op, note.source}};
    // A note on a step applies to both of its sides.
    const auto repeats = [&](const Callout& other) {
      return other.subject.op == OpId::None && other.text == callout.text;
    };
    if (note.op != OpId::None || std::ranges::none_of(notes, repeats)) notes.push_back(std::move(callout));
  }
}

QPointF Viewport::unmap(QPointF pixel) const {
  return {scene.left() + (pixel.x() - pixels.left()) / scaleX(), scene.top() + (pixel.y() - pixels.top()) / scaleY()};
}

QTransform Viewport::transform() const { return {scaleX(), 0, 0, scaleY(), x(0), y(0)}; }

std::optional<QRectF> Picture::locateAll(std::span<const Subject> subjects) const {
  std::optional<QRectF> all;
  for (const Subject& subject : subjects)
    if (const std::optional<QRectF> place = locate(subject)) all = all ? all->united(*place) : *place;
  return all;
}

QRectF Picture::surroundings(const QRectF& part) const {
  const QSizeF natural = naturalSize(part);
  constexpr double margin = 90;
  const double dx = margin * part.width() / natural.width();
  const double dy = zoom() == Zoom::Horizontal ? bounds().height() : margin * part.height() / natural.height();
  return part.adjusted(-dx, -dy, dx, dy).intersected(bounds());
}

} // namespace irscope
