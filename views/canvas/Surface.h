#pragma once

#include "ir_model/trace/Trace.h"
#include "views/support/Theme.h"

#include <QImage>
#include <QPainterPath>
#include <QTransform>

#include <span>

namespace irscope {

/// What a drawn thing stands for: an op or, given `source`, the edge from that op to `op`.
struct Subject {
  Side side = Side::After;
  OpId op = OpId::None;
  OpId source = OpId::None;

  auto operator<=>(const Subject&) const = default;
};

/// An outline. With an invalid colour, nothing is drawn.
struct Stroke {
  QColor colour;
  double width = 1;
  bool dashed = false;
};

inline constexpr double dashLength = 4, dashGap = 3;

/// Sizes are in pixels, so a picture is the same on every screen and in every format.
struct TextStyle {
  QColor colour;
  int size = 12;
  bool bold = false;
  bool code = false;
  Qt::AlignmentFlag align = Qt::AlignLeft;
};

/// Loading a font locks every other thread out of all fonts, so the GUI thread does it before there are jobs.
void loadMeasuredFonts();

// Any thread may measure text.
QFont fontOf(const TextStyle& style);
double baselineOf(double middle, const TextStyle& style);
double textWidth(const QString& text, const TextStyle& style);
double lineHeight(const TextStyle& style);
/// The text, cut short with "…" to fit; empty if not even one letter fits.
QString elided(const QString& text, const TextStyle& style, double width);
QStringList wrapped(const QString& text, const TextStyle& style, double width);

/// The text with what XML and Graphviz cannot hold, such as control characters, replaced by visible signs.
QString printable(QString text);

/// Where pictures paint: the screen, an image, a PDF or an SVG document. An invalid fill colour means no fill.
class Surface {
public:
  virtual ~Surface() = default;

  virtual void rect(const QRectF& rect, const QColor& fill, const Stroke& stroke = {}, double radius = 0) = 0;
  virtual void path(const QPainterPath& path, const QColor& fill, const Stroke& stroke = {}) = 0;
  virtual void lines(std::span<const QLineF> lines, const Stroke& stroke) = 0;
  /// Stretched without smoothing. For more marks than there are pixels.
  virtual void image(const QRectF& rect, const QImage& image) = 0;
  /// One line of plain text, never markup, centred vertically on `at`.
  virtual void text(QPointF at, const QString& text, const TextStyle& style) = 0;

  /// Until the matching pop(), clips to `clip` (in the present coordinates) and then maps through `transform`.
  virtual void push(const QRectF& clip, const QTransform& transform = {}) = 0;
  /// Until the matching pop(), what is drawn stands for `subject`. SVG keeps that, and asks for the tooltip.
  virtual void pushSubject(const Subject& subject, llvm::function_ref<QString()> tooltip) = 0;
  virtual void pop() = 0;

  void line(QPointF from, QPointF to, const Stroke& stroke);
  /// A filled head whose tip is at `to`.
  void arrowHead(QPointF from, QPointF to, const QColor& colour, double length = 7);
};

} // namespace irscope
