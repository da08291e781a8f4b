#include "views/text/GlyphBatch.h"

#include <QFontMetricsF>
#include <QGlyphRun>
#include <QPainter>

namespace irscope {

GlyphBatch::GlyphBatch(QPainter& painter, const QFont& font, GridSize grid)
    : m_painter(painter), m_characterWidth(grid.characterWidth) {
  const QFontMetricsF metrics(font);
  m_baseline = std::round(((grid.lineHeight - metrics.height()) / 2) + metrics.ascent());
  m_faces[0].font = m_faces[1].font = font;
  m_faces[1].font.setBold(true);
  QString ascii;
  for (char16_t code = 0; code < 128; ++code) ascii += QChar(code);
  for (Face& face : m_faces) {
    face.raw = QRawFont::fromFont(face.font);
    face.glyphs = face.raw.glyphIndexesForString(ascii);
  }
}

void GlyphBatch::add(QPointF topLeft, const QString& text, const QColor& colour, bool bold) {
  const Face& face = m_faces[bold];
  QPointF at = topLeft + QPointF(0, m_baseline);
  if (std::ranges::any_of(text, [&face](QChar letter) { return letter.unicode() >= face.glyphs.size(); })) {
    m_painter.setFont(face.font);
    m_painter.setPen(colour);
    m_painter.drawText(at, text);
    return;
  }
  Run& run = m_runs[{colour.rgb(), bold}];
  for (const QChar letter : text) {
    if (letter > u' ') {
      run.glyphs.push_back(face.glyphs[letter.unicode()]);
      run.positions.push_back(at);
    }
    at.rx() += m_characterWidth;
  }
}

void GlyphBatch::flush() {
  for (const auto& [key, run] : m_runs) {
    QGlyphRun glyphs;
    glyphs.setRawFont(m_faces[key.second].raw);
    glyphs.setGlyphIndexes(run.glyphs);
    glyphs.setPositions(run.positions);
    m_painter.setPen(QColor(key.first));
    m_painter.drawGlyphRun({}, glyphs);
  }
  m_runs.clear();
}

} // namespace irscope
