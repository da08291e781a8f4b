#include "views/canvas/Surface.h"

#include <QFontMetricsF>
#include <QGuiApplication>
#include <QTextLayout>

#include <cmath>

namespace irscope {
namespace {

constexpr int referenceSize = 100;

/// Advances of the Latin-1 characters at the reference size. A frame measures hundreds of labels, and shaping each
/// would cost more than drawing it.
using Advances = std::array<double, 256>;

bool isPlain(QChar letter) { return letter.unicode() < 256 && letter.isPrint(); }

const Advances& advancesOf(const TextStyle& style) {
  static const std::array<Advances, 4> tables = [] {
    std::array<Advances, 4> result{};
    for (int face = 0; face < 4; ++face) {
      const QFontMetricsF metrics(fontOf({.size = referenceSize, .bold = (face & 1) != 0, .code = (face & 2) != 0}));
      for (char16_t letter = ' '; letter < 256; ++letter)
        if (isPlain(letter)) result[face][letter] = metrics.horizontalAdvance(letter);
    }
    return result;
  }();
  return tables[(style.bold ? 1 : 0) + (style.code ? 2 : 0)];
}

/// Empty for a letter that needs shaping. Dashes, arrows and operators are at most as wide as the font is high.
std::optional<double> advanceOf(QChar letter, const Advances& advances) {
  if (isPlain(letter)) return advances[letter.unicode()];
  if (letter == u'–' || letter == u'−') return advances['+'];
  return letter >= u'‐' && letter <= u'⋿' ? std::optional(referenceSize) : std::nullopt;
}

} // namespace

void loadMeasuredFonts() { advancesOf({}); }

QFont fontOf(const TextStyle& style) {
  QFont font = style.code ? codeFont() : QGuiApplication::font();
  font.setPixelSize(style.size);
  font.setBold(style.bold);
  // Widths must not depend on the scale or the device.
  font.setHintingPreference(QFont::PreferVerticalHinting);
  font.setKerning(false);
  return font;
}

double baselineOf(double middle, const TextStyle& style) { return std::round(middle + 0.35 * style.size); }

double lineHeight(const TextStyle& style) { return std::ceil(1.3 * style.size); }

double textWidth(const QString& text, const TextStyle& style) {
  const Advances& advances = advancesOf(style);
  double width = 0;
  for (const QChar letter : text) {
    const std::optional<double> advance = advanceOf(letter, advances);
    if (!advance) return QFontMetricsF(fontOf(style)).horizontalAdvance(text);
    width += *advance;
  }
  return width * style.size / referenceSize;
}

QString elided(const QString& text, const TextStyle& style, double width) {
  if (textWidth(text, style) <= width) return text;
  const Advances& advances = advancesOf(style);
  if (!std::ranges::all_of(text, [&](QChar letter) { return advanceOf(letter, advances).has_value(); }))
    return QFontMetricsF(fontOf(style)).elidedText(text, Qt::ElideRight, width);
  double room = (width / style.size - 1) * referenceSize;
  qsizetype kept = 0;
  while (kept < text.size() && (room -= *advanceOf(text[kept], advances)) >= 0) ++kept;
  return kept == 0 ? QString() : text.left(kept) + u'…';
}

QStringList wrapped(const QString& text, const TextStyle& style, double width) {
  QTextOption option;
  option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  QStringList rows;
  for (const QString& paragraph : text.split('\n')) {
    QTextLayout layout(paragraph, fontOf(style));
    layout.setTextOption(option);
    layout.beginLayout();
    for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
      line.setLineWidth(width);
      rows.append(paragraph.mid(line.textStart(), line.textLength()));
    }
    layout.endLayout();
  }
  return rows;
}

QString printable(QString text) {
  constexpr char16_t controlPictures = 0x2400;
  for (qsizetype at = 0; at < text.size(); ++at) {
    const QChar letter = text.at(at);
    if (letter.isHighSurrogate() && at + 1 < text.size() && text.at(at + 1).isLowSurrogate())
      ++at;
    else if (letter.isSurrogate() || letter.isNonCharacter())
      text[at] = QChar::ReplacementCharacter;
    else if (letter < u' ' && letter != u'\n' && letter != u'\t')
      text[at] = QChar(controlPictures + letter.unicode());
  }
  return text;
}

void Surface::line(QPointF from, QPointF to, const Stroke& stroke) {
  const QLineF one(from, to);
  lines({&one, 1}, stroke);
}

void Surface::arrowHead(QPointF from, QPointF to, const QColor& colour, double length) {
  const double distance = QLineF(from, to).length();
  if (distance == 0) return;
  const QPointF along = (to - from) * (length / distance);
  const QPointF across(along.y() * 0.42, along.x() * -0.42);
  QPainterPath head(to);
  head.lineTo(to - along + across);
  head.lineTo(to - along - across);
  head.closeSubpath();
  path(head, colour);
}

} // namespace irscope
