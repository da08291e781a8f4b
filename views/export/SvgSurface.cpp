#include "views/export/SvgSurface.h"

#include <QBuffer>
#include <QFontInfo>

namespace irscope {
namespace {

QString number(double value) { return QString::number(std::round(value * 100) / 100, 'g', 10); }
QString pair(QPointF point) { return number(point.x()) + ' ' + number(point.y()); }

/// The font that the text was measured in, then others of much the same widths.
QString familiesOf(const TextStyle& style) {
  return "'" + QFontInfo(fontOf(style)).family() + (style.code ? "', Menlo, monospace" : "', Verdana, sans-serif");
}

} // namespace

SvgSurface::SvgSurface(QSizeF size, const QString& title, std::function<QString(const Subject&)> link)
    : m_link(std::move(link)) {
  m_xml.writeStartElement("svg");
  m_xml.writeDefaultNamespace("http://www.w3.org/2000/svg");
  m_xml.writeAttribute("width", number(size.width()));
  m_xml.writeAttribute("height", number(size.height()));
  m_xml.writeAttribute("viewBox", "0 0 " + pair({size.width(), size.height()}));
  m_xml.writeAttribute("font-family", familiesOf({}));
  m_xml.writeAttribute("xml:space", "preserve");
  m_xml.writeTextElement("title", printable(title));
}

QByteArray SvgSurface::finish() {
  m_xml.writeEndDocument();
  return m_document;
}

void SvgSurface::writeBox(const char* element, const QRectF& rect) {
  m_xml.writeEmptyElement(element);
  m_xml.writeAttribute("x", number(rect.x()));
  m_xml.writeAttribute("y", number(rect.y()));
  m_xml.writeAttribute("width", number(rect.width()));
  m_xml.writeAttribute("height", number(rect.height()));
}

void SvgSurface::writePaint(const QColor& fill, const Stroke& stroke) {
  m_xml.writeAttribute("fill", fill.isValid() ? fill.name() : "none");
  if (fill.isValid() && fill.alpha() < 255) m_xml.writeAttribute("fill-opacity", number(fill.alphaF()));
  if (!stroke.colour.isValid()) return;
  m_xml.writeAttribute("stroke", stroke.colour.name());
  if (stroke.colour.alpha() < 255) m_xml.writeAttribute("stroke-opacity", number(stroke.colour.alphaF()));
  if (stroke.width != 1) m_xml.writeAttribute("stroke-width", number(stroke.width));
  if (stroke.dashed) m_xml.writeAttribute("stroke-dasharray", pair({dashLength, dashGap}));
}

void SvgSurface::rect(const QRectF& rect, const QColor& fill, const Stroke& stroke, double radius) {
  writeBox("rect", rect.normalized());
  if (radius > 0) m_xml.writeAttribute("rx", number(radius));
  writePaint(fill, stroke);
}

void SvgSurface::path(const QPainterPath& path, const QColor& fill, const Stroke& stroke) {
  QString data;
  for (int index = 0; index < path.elementCount(); ++index) {
    const QPainterPath::Element element = path.elementAt(index);
    data += (element.isMoveTo() ? 'M' : element.isLineTo() ? 'L' : element.isCurveTo() ? 'C' : ' ') + pair(element);
  }
  m_xml.writeEmptyElement("path");
  m_xml.writeAttribute("d", fill.isValid() ? data + 'Z' : data);
  writePaint(fill, stroke);
}

void SvgSurface::lines(std::span<const QLineF> lines, const Stroke& stroke) {
  if (lines.empty()) return;
  QString data;
  for (const QLineF& line : lines) data += 'M' + pair(line.p1()) + 'L' + pair(line.p2());
  m_xml.writeEmptyElement("path");
  m_xml.writeAttribute("d", data);
  writePaint({}, stroke);
}

void SvgSurface::image(const QRectF& rect, const QImage& image) {
  QBuffer png;
  image.save(&png, "png");
  writeBox("image", rect);
  m_xml.writeAttribute("preserveAspectRatio", "none");
  m_xml.writeAttribute("image-rendering", "optimizeSpeed");
  m_xml.writeAttribute("href", "data:image/png;base64," + QString::fromLatin1(png.data().toBase64()));
}

void SvgSurface::text(QPointF at, const QString& text, const TextStyle& style) {
  if (text.isEmpty()) return;
  m_xml.writeStartElement("text");
  m_xml.writeAttribute("x", number(at.x()));
  m_xml.writeAttribute("y", number(baselineOf(at.y(), style)));
  m_xml.writeAttribute("font-size", QString::number(style.size));
  if (style.bold) m_xml.writeAttribute("font-weight", "bold");
  if (style.code) m_xml.writeAttribute("font-family", familiesOf(style));
  // Browsers do not let text inherit xml:space.
  if (text.startsWith(' ') || text.contains("  ")) m_xml.writeAttribute("style", "white-space:pre");
  if (style.align != Qt::AlignLeft)
    m_xml.writeAttribute("text-anchor", style.align == Qt::AlignRight ? "end" : "middle");
  writePaint(style.colour, {});
  m_xml.writeCharacters(printable(text));
  m_xml.writeEndElement();
}

void SvgSurface::push(const QRectF& clip, const QTransform& transform) {
  // The id states the rectangle, so pictures that share an HTML page cannot disagree about it.
  const QString id = QString("clip " + pair(clip.topLeft()) + ' ' + pair(clip.bottomRight())).replace(' ', '_');
  if (!m_clips.contains(id)) {
    m_clips.insert(id);
    m_xml.writeStartElement("clipPath");
    m_xml.writeAttribute("id", id);
    writeBox("rect", clip);
    m_xml.writeEndElement();
  }
  m_xml.writeStartElement("g");
  m_xml.writeAttribute("clip-path", "url(#" + id + ")");
  m_openElements.push_back(transform.isIdentity() ? 1 : 2);
  if (transform.isIdentity()) return;
  m_xml.writeStartElement("g");
  m_xml.writeAttribute("transform", QStringLiteral("matrix(%1 %2 %3 %4 %5)")
                                        .arg(transform.m11())
                                        .arg(transform.m12())
                                        .arg(transform.m21())
                                        .arg(transform.m22())
                                        .arg(pair({transform.dx(), transform.dy()})));
}

void SvgSurface::pushSubject(const Subject& subject, llvm::function_ref<QString()> tooltip) {
  const QString target = m_link && subject.op != OpId::None ? m_link(subject) : QString();
  m_xml.writeStartElement(target.isEmpty() ? "g" : "a");
  if (!target.isEmpty()) m_xml.writeAttribute("href", target);
  if (const QString text = tooltip(); !text.isEmpty()) m_xml.writeTextElement("title", printable(text));
  m_openElements.push_back(1);
}

void SvgSurface::pop() {
  for (int count = 0; count < m_openElements.back(); ++count) m_xml.writeEndElement();
  m_openElements.pop_back();
}

} // namespace irscope
