#pragma once

#include "views/text/TextLayout.h"

#include <QFont>
#include <QRawFont>

class QPainter;

namespace irscope {

/// Writes many short pieces of monospaced text on the screen. Shaping each piece would take most of a frame, so ASCII
/// is collected as glyphs and drawn with one call for each colour.
class GlyphBatch {
public:
  GlyphBatch(QPainter& painter, const QFont& font, GridSize grid);

  void add(QPointF topLeft, const QString& text, const QColor& colour, bool bold);
  /// Draws what was collected, with the painter's present clip.
  void flush();

private:
  struct Face {
    QFont font;
    QRawFont raw;
    QList<quint32> glyphs; ///< By ASCII code.
  };
  struct Run {
    QList<quint32> glyphs;
    QList<QPointF> positions;
  };

  QPainter& m_painter;
  double m_characterWidth;
  double m_baseline = 0;
  std::array<Face, 2> m_faces; ///< Regular and bold.
  std::map<std::pair<QRgb, bool>, Run> m_runs;
};

} // namespace irscope
