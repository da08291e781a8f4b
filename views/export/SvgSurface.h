#pragma once

#include "views/canvas/Surface.h"

#include <QXmlStreamWriter>

namespace irscope {

/// Writes an SVG document. Qt 6.4's QSvgGenerator cannot clip, and has no way to write tooltips or links.
class SvgSurface final : public Surface {
public:
  SvgSurface(QSizeF size, const QString& title, std::function<QString(const Subject&)> link);

  void rect(const QRectF& rect, const QColor& fill, const Stroke& stroke = {}, double radius = 0) override;
  void path(const QPainterPath& path, const QColor& fill, const Stroke& stroke = {}) override;
  void lines(std::span<const QLineF> lines, const Stroke& stroke) override;
  void image(const QRectF& rect, const QImage& image) override;
  void text(QPointF at, const QString& text, const TextStyle& style) override;
  void push(const QRectF& clip, const QTransform& transform = {}) override;
  void pushSubject(const Subject& subject, llvm::function_ref<QString()> tooltip) override;
  void pop() override;

  QByteArray finish();

private:
  void writeBox(const char* element, const QRectF& rect);
  void writePaint(const QColor& fill, const Stroke& stroke);

  QByteArray m_document;
  QXmlStreamWriter m_xml{&m_document};
  std::function<QString(const Subject&)> m_link;
  QSet<QString> m_clips;
  std::vector<int> m_openElements; ///< For each open push, how many elements it started.
};

} // namespace irscope
