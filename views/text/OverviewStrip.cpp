#include "views/text/OverviewStrip.h"

#include "views/support/Theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <ranges>

namespace irscope {
namespace {

constexpr int stripWidth = 16;
constexpr int laneWidth = 5;
constexpr double shortestThumb = 18;

} // namespace

OverviewStrip::OverviewStrip() : QScrollBar(Qt::Vertical) { setAccessibleName("Overview of the text"); }

QSize OverviewStrip::sizeHint() const { return {stripWidth, QScrollBar::sizeHint().height()}; }

void OverviewStrip::setContent(const TextLayout* layout, const TextMarks* marks) {
  m_layout = layout;
  m_marks = marks;
  m_ticks = {};
  update();
}

void OverviewStrip::changeEvent(QEvent* event) {
  m_ticks = {};
  QScrollBar::changeEvent(event);
}

double OverviewStrip::pixelsPerIndex() const { return static_cast<double>(height()) / m_layout->rows().size(); }

QRectF OverviewStrip::thumb() const {
  const double length = std::max(shortestThumb, pageStep() * pixelsPerIndex());
  return {1, std::min(value() * pixelsPerIndex(), height() - length), width() - 1.0, length};
}

void OverviewStrip::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  QPainter painter(this);
  painter.fillRect(rect(), theme.background);
  if (!m_layout) return;
  if (m_ticks.size() != size() * devicePixelRatioF()) drawTicks();
  painter.drawPixmap(0, 0, m_ticks);
  painter.fillRect(0, 0, 1, height(), theme.grid);
  if (maximum() == 0) return;
  QColor wash = theme.text;
  wash.setAlpha(isSliderDown() ? 70 : 40);
  painter.fillRect(thumb(), wash);
  wash.setAlpha(110);
  painter.setPen(wash);
  painter.drawRect(thumb().adjusted(0, 0, -1, -1));
}

void OverviewStrip::drawTicks() {
  m_ticks = QPixmap(size() * devicePixelRatioF());
  m_ticks.setDevicePixelRatio(devicePixelRatioF());
  const Theme& theme = Theme::of(palette());
  m_ticks.fill(theme.background);
  QPainter painter(&m_ticks);
  drawChanges(painter, theme);
  for (const Side side : bothSides) {
    const SnapshotPtr& snapshot = m_layout->document().snapshot(side);
    if (!snapshot) continue;
    for (const auto& [ranges, colour] :
         {std::pair(m_marks->occurrences[side], theme.faintText), std::pair(m_marks->matches[side], theme.noteBorder)})
      if (const std::vector<ByteRange>* list = ranges.get())
        drawPlaces(painter, side, list->size(), [list](std::size_t index) { return (*list)[index].begin; }, colour);
    const auto problems = m_layout->document().diagnostics(side);
    drawPlaces(
        painter, side, problems.size(), [&](std::size_t index) { return problems[index]->where.begin; }, theme.error);
    const std::vector<OpId>& ops = m_marks->selectedOps[side];
    drawPlaces(
        painter, side, ops.size(), [&](std::size_t index) { return snapshot->op(ops[index]).text.begin; },
        theme.accent);
  }
}

/// Looks up what each row of pixels covers, so the number of changes does not matter.
void OverviewStrip::drawChanges(QPainter& painter, const Theme& theme) const {
  const std::span<const Hunk> changes = m_layout->document().changes();
  const VisibleRows& rows = m_layout->rows();
  const auto indexAt = [&](int y) { return static_cast<std::uint32_t>(std::uint64_t{rows.size()} * y / height()); };
  for (int y = 0; y < height(); ++y) {
    const std::uint32_t first = rows[indexAt(y)].rows.begin;
    const std::uint32_t end = rows[std::max(indexAt(y) + 1, indexAt(y + 1)) - 1].rows.end;
    const auto change = std::ranges::upper_bound(changes, first, {}, &Hunk::end);
    if (change == changes.end() || change->begin >= end) continue;
    const AlignedRow row = m_layout->document().row(std::max(first, change->begin));
    for (const Side side : bothSides)
      if (row.row(side) != AlignedRow::none && row.kindOn(side) != ChangeKind::Same)
        painter.fillRect(side == Side::Before ? 1 : 1 + laneWidth, y, laneWidth, 2,
                         theme.tint(colourOf(row.kindOn(side), theme), 0.7));
  }
}

/// The offsets ascend, so all that fall on a pixel already drawn are skipped at once.
void OverviewStrip::drawPlaces(QPainter& painter, Side side, std::size_t count,
                               llvm::function_ref<std::uint32_t(std::size_t)> offsetOf, const QColor& colour) const {
  constexpr int tickHeight = 3;
  const auto yOf = [&](std::size_t position) {
    const std::uint32_t row = m_layout->document().rowOf({side, offsetOf(position)});
    return static_cast<int>(m_layout->rows().indexOf(row) * pixelsPerIndex());
  };
  for (std::size_t position = 0; position < count;) {
    const int y = yOf(position);
    painter.fillRect(1 + (2 * laneWidth), y, laneWidth, tickHeight, colour);
    const auto rest = std::views::iota(position, count);
    position += std::ranges::partition_point(rest, [&](std::size_t other) { return yOf(other) < y + tickHeight; }) -
                rest.begin();
  }
}

void OverviewStrip::mousePressEvent(QMouseEvent* event) {
  if (!m_layout || event->button() != Qt::LeftButton) return;
  const double y = event->position().y();
  const bool onThumb = thumb().top() <= y && y <= thumb().bottom();
  m_grip = onThumb ? y - (value() * pixelsPerIndex()) : pageStep() * pixelsPerIndex() / 2;
  setSliderDown(true);
  if (!onThumb) mouseMoveEvent(event);
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event) {
  if (!m_layout || !isSliderDown()) return;
  const double index = std::round((event->position().y() - m_grip) / pixelsPerIndex());
  setValue(static_cast<int>(std::clamp<double>(index, 0, maximum())));
}

void OverviewStrip::mouseReleaseEvent(QMouseEvent*) {
  setSliderDown(false);
  update();
}

} // namespace irscope
