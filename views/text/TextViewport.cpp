#include "views/text/TextViewport.h"

#include "views/canvas/PainterSurface.h"
#include "views/text/GlyphBatch.h"
#include "views/text/OverviewStrip.h"

#include <QApplication>
#include <QPainter>
#include <QScopedValueRollback>
#include <QWheelEvent>

namespace irscope {

TextViewport::TextViewport(QWidget* parent)
    : QAbstractScrollArea(parent), m_strip(new OverviewStrip), m_font(irscope::codeFont()) {
  setFrameShape(NoFrame);
  setVerticalScrollBar(m_strip);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
  setOptions({});
}

GridSize TextViewport::grid() const {
  const QFontMetricsF metrics(m_font);
  return {metrics.horizontalAdvance(u'0'), std::ceil(metrics.height() * 1.12)};
}

int TextViewport::linesInView() const {
  return m_layout ? std::max(1, static_cast<int>(viewport()->height() / m_layout->lineHeight())) : 1;
}

void TextViewport::showMessage(const QString& message) {
  m_strip->setContent(nullptr, nullptr);
  m_layout = nullptr;
  m_marks = {};
  m_message = message;
  viewport()->update();
}

void TextViewport::replaceDocument(TextDocumentPtr document) {
  showMessage({});
  m_layout = std::make_unique<TextLayout>(std::move(document), m_options, grid(), viewport()->width());
  m_strip->setContent(m_layout.get(), &m_marks);
  scrollTo({});
}

void TextViewport::setOptions(TextOptions options) {
  m_options = options;
  setHorizontalScrollBarPolicy(options.wrap ? Qt::ScrollBarAlwaysOff : Qt::ScrollBarAlwaysOn);
  rearrange([&](TextLayout& layout) { layout.setOptions(options); });
}

void TextViewport::setCodeFont(const QFont& font) {
  m_font = font;
  rearrange([this](TextLayout& layout) { layout.setSize(grid(), viewport()->width()); });
}

void TextViewport::resizeEvent(QResizeEvent*) { setCodeFont(m_font); }

void TextViewport::rearrange(const std::function<void(TextLayout&)>& change) {
  if (!m_layout) return;
  const std::uint32_t row = m_layout->rows()[m_top.index].rows.begin;
  change(*m_layout);
  m_strip->setContent(m_layout.get(), &m_marks);
  const std::uint32_t index = m_layout->rows().indexOf(row);
  scrollTo({index, std::min(m_top.line, m_layout->row(index)->lineCount - 1)});
}

void TextViewport::changeMarks(const std::function<void(TextMarks&)>& change) {
  change(m_marks);
  m_strip->setContent(m_layout.get(), &m_marks);
  viewport()->update();
}

void TextViewport::setMatches(PerSide<RangesPtr> matches) {
  changeMarks([&](TextMarks& marks) { marks.matches = matches; });
}

void TextViewport::setOccurrences(PerSide<RangesPtr> occurrences) {
  changeMarks([&](TextMarks& marks) { marks.occurrences = occurrences; });
}

void TextViewport::setSelectedText(PerSide<ByteRange> ranges) {
  m_marks.selectedText = ranges;
  viewport()->update();
}

LinePosition TextViewport::lastTop() const {
  const std::uint32_t last = m_layout->rows().size() - 1;
  return m_layout->advance({last, m_layout->row(last)->lineCount - 1}, 1 - linesInView());
}

void TextViewport::scrollTo(LinePosition top) {
  if (!m_layout) return;
  // Every row takes at least a line, so only near the end is there any need to measure.
  const bool nearEnd = m_layout->rows().size() - top.index <= static_cast<std::uint32_t>(linesInView());
  m_top = nearEnd ? std::min(top, lastTop()) : top;
  updateScrollBars();
  viewport()->update();
}

void TextViewport::updateScrollBars() {
  const QScopedValueRollback guard(m_settingScrollBars, true);
  const std::uint32_t bottom = m_layout->advance(m_top, linesInView() - 1).index;
  const LinePosition last = lastTop();
  const auto clamped = [](std::uint32_t index) { return static_cast<int>(std::min<std::uint32_t>(index, INT_MAX)); };
  m_strip->setRange(0, clamped(last.index + (last.line > 0)));
  m_strip->setPageStep(clamped(bottom - m_top.index + 1));
  m_strip->setValue(m_top == last ? m_strip->maximum() : clamped(m_top.index));
  m_strip->update();

  const int characters = clamped(m_layout->geometry(0).characters);
  int overflow = 0;
  if (!m_options.wrap) {
    overflow = horizontalScrollBar()->value();
    for (std::uint32_t index = m_top.index; index <= bottom; ++index)
      for (const auto row = m_layout->row(index); const std::optional<Cell>& cell : row->cells)
        if (cell) overflow = std::max(overflow, clamped(std::min(cell->text.width(), longestLine)) + 1 - characters);
  }
  horizontalScrollBar()->setRange(0, overflow);
  horizontalScrollBar()->setPageStep(characters);
  horizontalScrollBar()->setSingleStep(4);
}

void TextViewport::scrollContentsBy(int, int dy) {
  viewport()->update();
  if (dy == 0 || m_settingScrollBars || !m_layout) return;
  const bool atEnd = m_strip->value() == m_strip->maximum();
  scrollTo(atEnd ? lastTop() : LinePosition{static_cast<std::uint32_t>(m_strip->value()), 0});
}

void TextViewport::wheelEvent(QWheelEvent* event) {
  if (!m_layout) return;
  const QPoint angle = event->angleDelta();
  if (std::abs(angle.x()) > std::abs(angle.y()) || event->modifiers().testFlag(Qt::ShiftModifier)) {
    horizontalScrollBar()->setValue(horizontalScrollBar()->value() - ((angle.x() + angle.y()) / 10));
    return;
  }
  m_wheelRest -= angle.y() * QApplication::wheelScrollLines() / double{QWheelEvent::DefaultDeltasPerStep};
  const int lines = static_cast<int>(m_wheelRest);
  m_wheelRest -= lines;
  scrollTo(m_layout->advance(m_top, lines));
}

void TextViewport::reveal(TextPlace place, std::optional<int> line) {
  rearrange([&](TextLayout& layout) { layout.uncover(place); });
  const LinePosition position = m_layout->positionOf(place);
  if (line || !m_layout->distance(m_top, position, std::max(0, linesInView() - 3)))
    scrollTo(m_layout->advance(position, -line.value_or(linesInView() / 3)));
  scrollSidewaysTo(place);
}

void TextViewport::scrollSidewaysTo(TextPlace place) {
  constexpr int margin = 8;
  const ColumnGeometry column = m_layout->geometry(m_layout->columnOf(place.side));
  const int inView = static_cast<int>((xOf(place) - column.text) / m_layout->characterWidth());
  const int room = static_cast<int>(column.characters);
  if (inView >= 0 && inView < room) return;
  QScrollBar* bar = horizontalScrollBar();
  const int absolute = bar->value() + inView;
  bar->setValue(absolute + margin < room ? 0 : absolute - (room / 2));
}

double TextViewport::xOf(TextPlace place) const {
  const LinePosition position = m_layout->positionOf(place);
  const int column = m_layout->columnOf(place.side);
  const auto row = m_layout->row(position.index);
  double characters = -horizontalScrollBar()->value();
  if (const std::optional<Cell>& cell = row->cells[column]; cell && cell->side == place.side) {
    const RowText::Line line = cell->text.line(position.line);
    characters += line.indent + std::clamp(cell->text.columnOf(place.offset), line.begin, line.end) - line.begin;
  }
  return m_layout->geometry(column).text + (characters * m_layout->characterWidth());
}

std::optional<QRectF> TextViewport::rectOf(TextPlace place) const {
  if (!m_layout || !m_layout->document().shows(place) || !m_layout->rows().shows(m_layout->document().rowOf(place)))
    return std::nullopt;
  const std::optional<int> line = m_layout->distance(m_top, m_layout->positionOf(place), linesInView());
  if (!line) return std::nullopt;
  return QRectF(xOf(place), *line * m_layout->lineHeight(), m_layout->characterWidth(), m_layout->lineHeight());
}

int TextViewport::columnAt(double x) const { return m_layout->columnCount() == 2 && x >= m_layout->geometry(1).left; }

TextViewport::Hit TextViewport::hitAt(QPointF point) const {
  const int line = static_cast<int>(std::floor(point.y() / m_layout->lineHeight()));
  return hitAt(m_layout->advance(m_top, line), columnAt(point.x()), point.x());
}

TextViewport::Hit TextViewport::hitAt(LinePosition position, int column, double x) const {
  Hit hit{m_layout->row(position.index)};
  if (!hit.row->cells[column]) return hit;
  hit.cell = &*hit.row->cells[column];
  const ColumnGeometry geometry = m_layout->geometry(column);
  if (x < geometry.text)
    hit.area = x < geometry.number ? Hit::Area::Blame : x < geometry.fold ? Hit::Area::Number : Hit::Area::Fold;

  const RowText& text = hit.cell->text;
  const bool isLastLine = position.line + 1 >= text.lineCount();
  const RowText::Line line = text.line(std::min(position.line, text.lineCount() - 1));
  const double at =
      ((x - geometry.text) / m_layout->characterWidth()) + horizontalScrollBar()->value() - line.indent + line.begin;
  const auto offsetNear = [&](double near) {
    return text.offsetAt(static_cast<std::uint32_t>(std::clamp<double>(near, line.begin, line.end - !isLastLine)));
  };
  hit.offset = offsetNear(at);
  hit.boundary = offsetNear(at + 0.5);
  hit.isPastEnd = isLastLine && at >= line.end;
  if (hit.area == Hit::Area::Text && position.line < text.lineCount() && at >= line.begin && at < line.end)
    hit.span = text.spanHolding(hit.offset);
  return hit;
}

void TextViewport::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  QPainter painter(viewport());
  if (!m_layout) {
    painter.fillRect(viewport()->rect(), theme.background);
    painter.setPen(theme.faintText);
    painter.drawText(viewport()->rect().adjusted(32, 16, -32, -16), Qt::AlignCenter | Qt::TextWordWrap, m_message);
    return;
  }
  PainterSurface surface(painter);
  GlyphBatch glyphs(painter, m_font, grid());
  paintText(surface, *m_layout, theme, m_marks,
            {m_top, linesInView() + 1, static_cast<std::uint32_t>(horizontalScrollBar()->value())}, &glyphs);
}

} // namespace irscope
