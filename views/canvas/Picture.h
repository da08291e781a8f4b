#pragma once

#include "ir_model/notes/Note.h"
#include "views/canvas/Surface.h"

#include <QMarginsF>

namespace irscope {

/// A colour by its meaning, so that one picture serves both themes. categoryTone() gives those past `Category`.
enum class Tone : std::uint8_t { Plain, Faint, Accent, Added, Removed, Changed, Moved, Error, Warning, Category };
Tone categoryTone(std::size_t index);
QColor colourOf(Tone tone, const Theme& theme);

/// Nodes take the first three; the rest are for legends.
enum class Shape : std::uint8_t { Box, Rounded, Hexagon, Line, DashedLine, Area, Shades };
void paintShape(Surface& surface, Shape shape, const QRectF& box, const QColor& fill, const Stroke& stroke);

struct LegendEntry {
  QString text;
  Tone tone = Tone::Plain;
  Shape shape = Shape::Rounded;
};

struct Callout {
  NoteKind kind = NoteKind::Text;
  QString text;
  Subject subject; ///< Without an op, the note is on the picture as a whole.
};

/// What is laid over a picture.
struct Marks {
  std::vector<Subject> selected;
  std::vector<Callout> notes;

  void addNotes(Side side, std::span<const PlacedNote> placed);
};

/// Shows the part `scene` of a picture in the rectangle `pixels`. The gutters lie around `pixels`.
struct Viewport {
  QRectF scene;
  QRectF pixels;

  double scaleX() const { return pixels.width() / scene.width(); }
  double scaleY() const { return pixels.height() / scene.height(); }
  double x(double sceneX) const { return pixels.left() + (sceneX - scene.left()) * scaleX(); }
  double y(double sceneY) const { return pixels.top() + (sceneY - scene.top()) * scaleY(); }
  QPointF map(QPointF point) const { return {x(point.x()), y(point.y())}; }
  QRectF map(const QRectF& rect) const { return {map(rect.topLeft()), map(rect.bottomRight())}; }
  QPointF unmap(QPointF pixel) const;
  QTransform transform() const;
};

struct PaintRequest {
  Surface& surface;
  const Theme& theme;
  Viewport view;
  std::span<const Subject> selected;
  bool isThumbnail = false; ///< For the minimap: no gutters and no text.
};

/// What lies under the pointer.
struct Pick {
  Subject subject;        ///< Without an op, there is only the tooltip.
  QString tooltip;        ///< Plain text.
  std::uint32_t item = 0; ///< For the picture's maker; in a graph, the index of the node, edge or group.
  enum class Kind : std::uint8_t { Node, Edge, Group } kind = Kind::Node;
  std::vector<OpId> related; ///< Selected along with the subject, as a buffer's tasks are.
};

/// How zooming changes the two scales.
enum class Zoom : std::uint8_t {
  Uniform,    ///< Together, as in a graph. One scene unit is a pixel at natural size.
  Horizontal, ///< Rows keep their height, as in a timeline.
  Free        ///< Each on its own, as in a chart.
};

/// Something to look at, painted by the same code on screen and into exports. Never changes once built, so any thread
/// may paint it. An export needs only the first two methods.
class Picture {
public:
  virtual ~Picture() = default;

  /// All of it, in scene units.
  virtual QRectF bounds() const = 0;
  /// Paints the gutters and `view.pixels`, in pixels, at the level of detail that the scale allows.
  virtual void paint(const PaintRequest& request) const = 0;

  virtual Zoom zoom() const { return Zoom::Uniform; }
  /// The part to show at first, and to export as "whole".
  virtual QRectF home() const { return bounds(); }
  /// Pixels for axes and row names, which stay in place while the scene pans.
  virtual QMarginsF gutters() const { return {}; }
  /// The most pixels per scene unit that are of any use.
  virtual QSizeF maxScale() const { return {4, 4}; }
  /// For Zoom::Horizontal: below this vertical scale, rows scroll instead of shrinking.
  virtual double leastRowScale(double /*scaleX*/) const { return 1; }
  /// The pixels in which a part shows every detail. An export that has fewer says that it is an overview.
  virtual QSizeF naturalSize(const QRectF& part) const { return part.size(); }
  /// What a part covers, such as "tasks 200 to 260".
  virtual QString describe(const QRectF& /*part*/) const { return {}; }
  virtual std::vector<LegendEntry> legend() const { return {}; }

  /// Where a subject is drawn, in scene units, if it is.
  virtual std::optional<QRectF> locate(const Subject& /*subject*/) const { return std::nullopt; }
  virtual std::optional<Pick> pick(QPointF /*pixel*/, const Viewport& /*view*/) const { return std::nullopt; }
  /// Where an arrow key leads. `direction` is a unit step. From a subject that is not drawn, it leads to the first.
  virtual std::optional<Pick> neighbour(const Subject& /*from*/, QPoint /*direction*/) const { return std::nullopt; }

  /// The part as Graphviz source, for pictures that are graphs.
  virtual std::optional<QString> dot(const QRectF& /*part*/, const QString& /*caption*/, const Marks& /*marks*/,
                                     const Theme& /*theme*/) const {
    return std::nullopt;
  }

  bool isGraph() const { return dot({}, {}, {}, Theme::light()).has_value(); }
  /// The smallest part that holds every one of the subjects that is drawn.
  std::optional<QRectF> locateAll(std::span<const Subject> subjects) const;
  /// The part with enough around it to tell where it is.
  QRectF surroundings(const QRectF& part) const;
};

using PicturePtr = std::shared_ptr<const Picture>;

} // namespace irscope
