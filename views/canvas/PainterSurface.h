#pragma once

#include "views/canvas/Surface.h"

class QPainter;

namespace irscope {

/// Paints on a widget, an image or a PDF.
class PainterSurface final : public Surface {
public:
  explicit PainterSurface(QPainter& painter);

  void rect(const QRectF& rect, const QColor& fill, const Stroke& stroke = {}, double radius = 0) override;
  void path(const QPainterPath& path, const QColor& fill, const Stroke& stroke = {}) override;
  void lines(std::span<const QLineF> lines, const Stroke& stroke) override;
  void image(const QRectF& rect, const QImage& image) override;
  void text(QPointF at, const QString& text, const TextStyle& style) override;
  void push(const QRectF& clip, const QTransform& transform = {}) override;
  void pushSubject(const Subject& subject, llvm::function_ref<QString()> tooltip) override;
  void pop() override;

private:
  void use(const QColor& fill, const Stroke& stroke);

  QPainter& m_painter;
  std::vector<bool> m_saved; ///< For each open push, whether it saved the painter.
  std::optional<TextStyle> m_fontStyle;
};

} // namespace irscope
