#include "views/text/TextPainter.h"

#include "ir_model/snapshot/Symbols.h"
#include "views/canvas/Surface.h"
#include "views/support/Strings.h"
#include "views/text/GlyphBatch.h"

#include <QLocale>

namespace irscope {
namespace {

QColor translucent(QColor colour, float alpha) {
  colour.setAlphaF(alpha);
  return colour;
}

/// One character for each byte, so that columns stay in step with offsets.
QString printable(std::string_view bytes) {
  QString text = QString::fromLatin1(bytes.data(), std::ssize(bytes));
  for (QChar& letter : text)
    if (letter < u' ' || letter > u'~') letter = letter == u'\t' ? u' ' : u'·';
  return text;
}

QString countOfLines(Hunk rows, const char* adjective) {
  const std::uint32_t count = rows.end - rows.begin;
  return QLocale(QLocale::English).toString(count) + adjective + (count == 1 ? " line" : " lines");
}

class Painting {
public:
  Painting(Surface& surface, const TextLayout& layout, const Theme& theme, const TextMarks& marks, TextWindow window,
           GlyphBatch* glyphs)
      : m_surface(surface), m_layout(layout), m_theme(theme), m_marks(marks), m_window(window), m_glyphs(glyphs),
        m_height(layout.lineHeight()), m_character(layout.characterWidth()) {}

  void paint();

private:
  /// The lines of one row that are in view.
  struct Band {
    std::shared_ptr<const LaidRow> row;
    std::uint32_t firstLine, endLine;
    double top, height;
  };
  /// One line of a cell's text, cut to the columns in view.
  struct Strip {
    const Cell& cell;
    std::uint32_t begin, end;
    QPointF topLeft;
  };

  void write(QPointF topLeft, const QString& text, const QColor& colour, bool bold = false);
  void flush() {
    if (m_glyphs) m_glyphs->flush();
  }
  void paintCollapsed(const Band& band);
  void paintBackground(const Band& band, const Cell& cell, const ColumnGeometry& column);
  void paintGutter(const Band& band, const Cell& cell, const ColumnGeometry& column);
  void paintBlame(const Band& band, StepId step, const ColumnGeometry& column);
  void paintLines(const Band& band, const Cell& cell, const ColumnGeometry& column);
  void paintMarks(const Strip& strip);
  void paintSpans(const Strip& strip);
  void paintRemark(const Remark& remark, QRectF area);
  void paintChip(QRectF area, const QString& label, const QColor& fill);
  void paintFoldChip(Hunk folded, QPointF topLeft);
  QRectF areaOf(const Strip& strip, std::pair<std::uint32_t, std::uint32_t> columns) const;
  void fillRanges(const Strip& strip, std::span<const ByteRange> ranges, const QColor& fill);
  QString scopeAfter(Hunk rows) const;

  Surface& m_surface;
  const TextLayout& m_layout;
  const Theme& m_theme;
  const TextMarks& m_marks;
  TextWindow m_window;
  GlyphBatch* m_glyphs;
  double m_height, m_character;
  std::optional<StepId> m_blameAbove;
};

void Painting::paint() {
  std::vector<Band> bands;
  int lines = 0;
  for (LinePosition at = m_window.top; lines < m_window.lines && at.index < m_layout.rows().size();
       at = {at.index + 1, 0}) {
    const auto row = m_layout.row(at.index);
    const std::uint32_t count = std::min<std::uint32_t>(row->lineCount - at.line, m_window.lines - lines);
    bands.push_back({row, at.line, at.line + count, lines * m_height, count * m_height});
    lines += static_cast<int>(count);
  }

  const double bottom = m_window.lines * m_height;
  m_surface.rect(QRectF(0, 0, m_layout.width(), bottom), m_theme.background);
  for (int index = 0; index < m_layout.columnCount(); ++index) {
    const ColumnGeometry column = m_layout.geometry(index);
    for (const Band& band : bands) {
      if (const std::optional<Cell>& cell = band.row->cells[index]) {
        paintBackground(band, *cell, column);
        paintGutter(band, *cell, column);
      } else {
        m_surface.rect(QRectF(column.left, band.top, column.right - column.left, band.height), m_theme.panel);
      }
    }
    flush();
    m_surface.push(QRectF(column.text - 2, 0, column.right - column.text + 2, bottom));
    for (const Band& band : bands)
      if (const std::optional<Cell>& cell = band.row->cells[index]) paintLines(band, *cell, column);
    flush();
    m_surface.pop();
    if (index > 0) m_surface.rect(QRectF(column.left, 0, 1, bottom), m_theme.grid);
  }
  for (const Band& band : bands)
    if (band.row->entry.collapsed) paintCollapsed(band);
  flush();
}

void Painting::write(QPointF topLeft, const QString& text, const QColor& colour, bool bold) {
  if (m_glyphs) return m_glyphs->add(topLeft, text, colour, bold);
  // Not every format keeps leading spaces.
  const auto indent = std::ranges::find_if(text, [](QChar letter) { return letter != u' '; }) - text.begin();
  if (indent == text.size()) return;
  m_surface.text(topLeft + QPointF(static_cast<double>(indent) * m_character, m_height / 2), text.sliced(indent),
                 {colour, codeSize, bold, true});
}

/// Names the symbol, such as a function, that the text after a collapsed stretch is in.
QString Painting::scopeAfter(Hunk rows) const {
  const TextDocument& document = m_layout.document();
  const std::uint32_t row = rows.end < document.rowCount() ? document.row(rows.end).after : AlignedRow::none;
  if (row == AlignedRow::none) return {};
  const Snapshot& snapshot = *document.snapshot(Side::After);
  for (OpId op = snapshot.opAt(snapshot.source().row(row).begin); op != OpId::None; op = snapshot.op(op).parent)
    if (const std::string_view symbol = symbolOf(snapshot, op); !symbol.empty())
      return " · in @" + toQString(symbol.substr(0, 80));
  return {};
}

void Painting::paintCollapsed(const Band& band) {
  m_surface.rect(QRectF(0, band.top, m_layout.width(), band.height), m_theme.tint(m_theme.accent, 0.09));
  const Hunk rows = band.row->entry.rows;
  write({m_layout.geometry(0).text, band.top}, "… " + countOfLines(rows, " unchanged") + scopeAfter(rows),
        m_theme.faintText);
}

void Painting::paintBackground(const Band& band, const Cell& cell, const ColumnGeometry& column) {
  const QRectF area(column.number, band.top, column.right - column.number, band.height);
  const QRectF gutter(column.number, band.top, column.fold - column.number, band.height);
  if (cell.kind != ChangeKind::Same) {
    const QColor colour = colourOf(cell.kind, m_theme);
    m_surface.rect(area, rowFillOf(cell.kind, m_theme));
    m_surface.rect(gutter, m_theme.tint(colour, 0.22));
  }
  if (cell.highlighted) m_surface.rect(area.adjusted(gutter.width(), 0, 0, 0), m_theme.noteFill);

  const Snapshot& snapshot = *m_layout.document().snapshot(cell.side);
  const ByteRange row = cell.text.range();
  const bool isSelected = std::ranges::any_of(cell.ops, [&](OpId op) {
    return row.contains(snapshot.op(op).text.begin) && std::ranges::binary_search(m_marks.selectedOps[cell.side], op);
  });
  if (isSelected) {
    // A wash would muddy the colour of a change, so there the outline has to do.
    if (cell.kind == ChangeKind::Same && !cell.highlighted) m_surface.rect(area, m_theme.tint(m_theme.accent, 0.1));

    m_surface.rect(QRectF(area.left(), area.top(), area.width(), 1), m_theme.accent);
    m_surface.rect(QRectF(area.left(), area.bottom() - 1, area.width(), 1), m_theme.accent);
  }
  const OpId picked = m_marks.pickedOp[cell.side];
  const ByteRange extent = picked == OpId::None ? ByteRange{} : snapshot.op(picked).text;
  if (isSelected || (extent.begin <= row.end && row.begin < extent.end))
    m_surface.rect(QRectF(area.left(), area.top(), 3, area.height()), m_theme.accent);
}

void Painting::paintGutter(const Band& band, const Cell& cell, const ColumnGeometry& column) {
  if (cell.blame)
    paintBlame(band, *cell.blame, column);
  else
    m_blameAbove.reset();
  if (band.firstLine > 0) return;
  const QString number = QString::number(cell.fileLine);
  const double numberLeft = column.sign - ((static_cast<double>(number.size()) + 0.5) * m_character);
  if (cell.bookmarked)
    paintChip({column.number + 4, band.top, column.sign - column.number - 4, m_height}, {}, m_theme.accent);
  write({std::round(numberLeft), band.top}, number,
        cell.bookmarked ? m_theme.background : m_theme.tint(m_theme.faintText, 0.85));
  if (cell.kind != ChangeKind::Same)
    write({column.sign, band.top}, signOf(cell.kind), colourOf(cell.kind, m_theme), true);
  if (cell.fold == Cell::Fold::None) return;

  const double size = m_character * 0.45;
  const bool isOpen = cell.fold == Cell::Fold::Open;
  QPolygonF chevron = isOpen ? QList<QPointF>{{-size, -size / 2}, {0, size / 2}, {size, -size / 2}}
                             : QList<QPointF>{{-size / 2, -size}, {size / 2, 0}, {-size / 2, size}};
  chevron.translate((column.fold + column.text) / 2, band.top + (m_height / 2));
  QPainterPath path;
  path.addPolygon(chevron);
  m_surface.path(path, {}, {isOpen ? m_theme.faintText : m_theme.accent, 1.3});
}

void Painting::paintBlame(const Band& band, StepId step, const ColumnGeometry& column) {
  const QRectF area(column.left, band.top, column.number - column.left, band.height);
  const QColor colour = step == StepId::Input ? m_theme.faintText : m_theme.category(indexOf(step));
  m_surface.rect(area, m_theme.tint(colour, step == StepId::Input ? 0.06 : 0.2));
  if (std::exchange(m_blameAbove, step) == step) return;
  const auto room = static_cast<qsizetype>(area.width() / m_character) - 1;
  const QString name = m_layout.blame()->nameOf(step);
  write({area.left() + 4, band.top}, name.size() > room ? name.first(room - 1) + "…" : name, m_theme.text);
}

void Painting::paintLines(const Band& band, const Cell& cell, const ColumnGeometry& column) {
  const std::uint32_t textLines = cell.text.lineCount();
  const std::uint32_t endLine = std::min<std::uint32_t>(band.endLine, textLines + cell.remarks.size());
  for (std::uint32_t index = band.firstLine; index < endLine; ++index) {
    const double top = band.top + ((index - band.firstLine) * m_height);
    if (index >= textLines) {
      paintRemark(cell.remarks[index - textLines], {column.text, top, column.right - column.text - 4, m_height});
      continue;
    }
    const RowText::Line line = cell.text.line(index);
    const std::uint32_t skipped = m_window.firstColumn - std::min(m_window.firstColumn, line.indent);
    const std::uint32_t indent = line.indent - std::min(m_window.firstColumn, line.indent);
    const Strip strip{cell,
                      line.begin + skipped,
                      std::min(line.end, line.begin + skipped + column.characters + 1),
                      {column.text + (indent * m_character), top}};
    if (strip.begin > strip.end) continue;
    paintMarks(strip);
    paintSpans(strip);
    if (band.row->folded && index + 1 == textLines)
      paintFoldChip(*band.row->folded, strip.topLeft + QPointF((strip.end - strip.begin + 1) * m_character, 0));
  }
}

QRectF Painting::areaOf(const Strip& strip, std::pair<std::uint32_t, std::uint32_t> columns) const {
  const std::uint32_t begin = std::clamp(columns.first, strip.begin, strip.end);
  const std::uint32_t end = std::clamp(columns.second, begin, strip.end);
  return {strip.topLeft.x() + ((begin - strip.begin) * m_character), strip.topLeft.y(), (end - begin) * m_character,
          m_height};
}

void Painting::fillRanges(const Strip& strip, std::span<const ByteRange> ranges, const QColor& fill) {
  const RowText& text = strip.cell.text;
  const std::uint32_t end = text.offsetAt(strip.end);
  auto range = std::ranges::upper_bound(ranges, text.offsetAt(strip.begin), {}, &ByteRange::end);
  while (range != ranges.end() && range->begin < end) {
    const auto columns = text.columnsOf(*range);
    if (const QRectF area = areaOf(strip, columns); !area.isEmpty()) m_surface.rect(area, fill);
    // A folded constant may hold any number of ranges.
    const std::uint32_t covered = text.offsetAt(columns.second);
    range = std::ranges::upper_bound(range + 1, ranges.end(), covered, {}, &ByteRange::end);
  }
}

void Painting::paintMarks(const Strip& strip) {
  const Side side = strip.cell.side;
  fillRanges(strip, strip.cell.differences, differenceFillOf(side, m_theme));
  if (m_marks.occurrences[side]) fillRanges(strip, *m_marks.occurrences[side], translucent(m_theme.accent, 0.2F));
  if (m_marks.matches[side])
    fillRanges(strip, *m_marks.matches[side], m_theme.tint(QColor(0xffd21f), m_theme.isDark ? 0.33 : 0.6));
  fillRanges(strip, {&m_marks.selectedText[side], 1}, m_theme.tint(m_theme.accent, 0.32));

  const auto diagnostics = m_layout.document().diagnosticsIn(side, strip.cell.text.range());
  for (const Diagnostic* diagnostic : diagnostics.first(std::min<std::size_t>(diagnostics.size(), 32))) {
    const QRectF area = areaOf(strip, strip.cell.text.columnsOf(diagnostic->where));
    m_surface.rect(area.adjusted(0, m_height - 2, 0, 0),
                   diagnostic->severity == Severity::Error ? m_theme.error : m_theme.warning);
  }
}

void Painting::paintSpans(const Strip& strip) {
  const SourceText& source = m_layout.document().source(strip.cell.side);
  for (const Span& span : strip.cell.text.spansIn(strip.begin, strip.end)) {
    const QRectF area = areaOf(strip, {span.column, span.column + span.width});
    const std::uint32_t skipped = std::max(strip.begin, span.column) - span.column;
    if (!span.label) {
      const std::uint32_t count = std::min(strip.end - span.column, span.width) - skipped;
      write(area.topLeft(), printable(source.slice(span.source).substr(skipped, count)), colourOf(span.style, m_theme),
            span.style == Style::OpName);
    } else if (span.style == Style::Folded) {
      paintChip(area, span.label->mid(skipped), translucent(m_theme.faintText, 0.17F));
    } else if (skipped == 0) {
      write(area.topLeft(), *span.label, colourOf(span.style, m_theme));
    }
  }
}

void Painting::paintChip(QRectF area, const QString& label, const QColor& fill) {
  m_surface.rect(area.adjusted(0, 1, 0, -1), fill, {}, 3);
  if (!label.isEmpty()) write(area.topLeft(), label, m_theme.faintText);
}

void Painting::paintFoldChip(Hunk folded, QPointF topLeft) {
  const std::span<const Hunk> changes = m_layout.document().changes();
  const auto next = std::ranges::upper_bound(changes, folded.begin, {}, &Hunk::end);
  const bool hidesChange = next != changes.end() && next->begin < folded.end;
  const QString label = " … " + countOfLines(folded, "") + (hidesChange ? ", changed " : " ");
  paintChip({topLeft, QSizeF(static_cast<double>(label.size()) * m_character, m_height)}, label,
            translucent(hidesChange ? m_theme.changed : m_theme.faintText, 0.17F));
}

void Painting::paintRemark(const Remark& remark, QRectF area) {
  QColor edge = m_theme.noteBorder;
  if (remark.severity == Severity::Error)
    edge = m_theme.error;
  else if (remark.severity == Severity::Warning)
    edge = m_theme.warning;
  else if (remark.severity)
    edge = m_theme.faintText;
  m_surface.rect(area, remark.severity ? m_theme.tint(edge, 0.14) : m_theme.noteFill);
  m_surface.rect(QRectF(area.topLeft(), QSizeF(3, area.height())), edge);
  write({area.left() + m_character + 2, area.top()}, remark.text, m_theme.text);
}

} // namespace

void paintText(Surface& surface, const TextLayout& layout, const Theme& theme, const TextMarks& marks,
               TextWindow window, GlyphBatch* glyphs) {
  Painting(surface, layout, theme, marks, window, glyphs).paint();
}

QColor colourOf(ChangeKind kind, const Theme& theme) {
  switch (kind) {
  case ChangeKind::Added: return theme.added;
  case ChangeKind::Removed: return theme.removed;
  case ChangeKind::Changed: return theme.changed;
  case ChangeKind::Moved: return theme.moved;
  case ChangeKind::Same: break;
  }
  return theme.faintText;
}

QColor rowFillOf(ChangeKind kind, const Theme& theme) {
  return theme.tint(colourOf(kind, theme), kind == ChangeKind::Changed ? 0.07 : 0.12);
}

QColor differenceFillOf(Side side, const Theme& theme) {
  return theme.tint(side == Side::Before ? theme.removed : theme.added, 0.28);
}

QString signOf(ChangeKind kind) {
  switch (kind) {
  case ChangeKind::Added: return "+";
  case ChangeKind::Removed: return "−";
  case ChangeKind::Changed: return "~";
  case ChangeKind::Moved: return ">";
  case ChangeKind::Same: break;
  }
  return {};
}

} // namespace irscope
