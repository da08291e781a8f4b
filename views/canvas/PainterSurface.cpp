#include "views/canvas/PainterSurface.h"

#include <QPainter>

namespace irscope {

PainterSurface::PainterSurface(QPainter& painter) : m_painter(painter) {
  painter.setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing);
}

void PainterSurface::use(const QColor& fill, const Stroke& stroke) {
  m_painter.setBrush(fill.isValid() ? QBrush(fill) : QBrush());
  if (!stroke.colour.isValid()) return m_painter.setPen(Qt::NoPen);
  QPen pen(stroke.colour, stroke.width, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin);
  if (stroke.dashed) pen.setDashPattern({dashLength / stroke.width, dashGap / stroke.width});
  m_painter.setPen(pen);
}

void PainterSurface::rect(const QRectF& rect, const QColor& fill, const Stroke& stroke, double radius) {
  if (radius > 0) {
    use(fill, stroke);
    return m_painter.drawRoundedRect(rect, radius, radius);
  }
  // Without antialiasing, boxes are sharp, abut without seams, and fill several times faster.
  m_painter.setRenderHint(QPainter::Antialiasing, m_painter.transform().isScaling());
  if (fill.isValid()) m_painter.fillRect(rect, fill);
  if (stroke.colour.isValid()) {
    use({}, stroke);
    m_painter.drawRect(rect);
  }
  m_painter.setRenderHint(QPainter::Antialiasing);
}

void PainterSurface::path(const QPainterPath& path, const QColor& fill, const Stroke& stroke) {
  use(fill, stroke);
  m_painter.drawPath(path);
}

void PainterSurface::lines(std::span<const QLineF> lines, const Stroke& stroke) {
  use({}, stroke);
  m_painter.drawLines(lines.data(), static_cast<int>(lines.size()));
}

void PainterSurface::image(const QRectF& rect, const QImage& image) {
  m_painter.setRenderHint(QPainter::Antialiasing, false);
  m_painter.drawImage(rect, image);
  m_painter.setRenderHint(QPainter::Antialiasing);
}

void PainterSurface::text(QPointF at, const QString& text, const TextStyle& style) {
  if (text.isEmpty()) return;
  if (!m_fontStyle || m_fontStyle->size != style.size || m_fontStyle->bold != style.bold ||
      m_fontStyle->code != style.code) {
    m_painter.setFont(fontOf(style));
    m_fontStyle = style;
  }
  if (style.align != Qt::AlignLeft) at.rx() -= textWidth(text, style) / (style.align == Qt::AlignRight ? 1 : 2);
  m_painter.setPen(style.colour);
  m_painter.drawText(QPointF(at.x(), baselineOf(at.y(), style)), text);
}

void PainterSurface::push(const QRectF& clip, const QTransform& transform) {
  m_saved.push_back(true);
  m_painter.save();
  m_painter.setClipRect(clip.toAlignedRect(), Qt::IntersectClip);
  m_painter.setTransform(transform, true);
}

void PainterSurface::pushSubject(const Subject&, llvm::function_ref<QString()>) { m_saved.push_back(false); }

void PainterSurface::pop() {
  if (m_saved.back()) {
    m_painter.restore();
    m_fontStyle.reset();
  }
  m_saved.pop_back();
}

} // namespace irscope
