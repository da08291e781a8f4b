#include "views/steps/DialectChart.h"

#include "views/steps/StepsModel.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <QKeyEvent>
#include <QPainter>

#include <numeric>

namespace irscope {
namespace {

constexpr std::size_t namedDialects = 8;
constexpr int margin = 8;

std::uint64_t sumOf(const std::vector<std::uint32_t>& row) {
  return std::accumulate(row.begin(), row.end(), std::uint64_t{0});
}

/// Ranks dialects by the largest share of a step that they reach, so that those of a small input are not crowded out.
DialectCounts withLargestFirst(const DialectCounts& counts) {
  std::vector<double> shares(counts.dialects.size());
  for (const auto& row : counts.opsAfterStep) {
    const auto total = static_cast<double>(std::max<std::uint64_t>(sumOf(row), 1));
    for (std::size_t column = 0; column < row.size(); ++column)
      shares[column] = std::max(shares[column], row[column] / total);
  }
  std::vector<std::size_t> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t column) { return shares[column]; });

  DialectCounts ranked;
  std::vector<std::size_t> rankOf(order.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    rankOf[order[rank]] = std::min(rank, namedDialects);
    if (rank < namedDialects) ranked.dialects.push_back(counts.dialects[order[rank]]);
  }
  if (order.size() > namedDialects) ranked.dialects.emplace_back("others");
  for (const auto& row : counts.opsAfterStep) {
    std::vector<std::uint32_t>& merged = ranked.opsAfterStep.emplace_back(row.empty() ? 0 : ranked.dialects.size());
    for (std::size_t column = 0; column < row.size(); ++column) merged[rankOf[column]] += row[column];
  }
  return ranked;
}

/// The smallest of 1, 2, 5, 10, 20 and so on that is at least `least`.
std::uint64_t roundInterval(double least) {
  for (std::uint64_t power = 1;; power *= 10)
    for (const std::uint64_t interval : {power, 2 * power, 5 * power})
      if (static_cast<double>(interval) >= least) return interval;
}

QColor colourOf(std::size_t column, const Theme& theme) {
  return column < namedDialects ? theme.category(column) : theme.grid;
}

} // namespace

DialectChart::DialectChart(QWidget* parent) : QWidget(parent) {
  setAccessibleName("Op counts by dialect");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(320, 110);
}

void DialectChart::setCounts(TracePtr trace, const DialectCounts& counts) {
  m_trace = std::move(trace);
  m_counts = withLargestFirst(counts);
  m_top = 1;
  for (const auto& row : m_counts.opsAfterStep) m_top = std::max(m_top, sumOf(row));
  m_message = m_counts.dialects.empty() ? "These steps hold no ops to count." : "";
  m_hovered.reset();
  update();
}

void DialectChart::setMessage(const QString& message) {
  m_trace = nullptr;
  m_counts = {};
  m_message = message;
  update();
}

void DialectChart::setCurrentStep(StepId step) {
  m_current = step;
  update();
}

void DialectChart::setMarkedSteps(std::vector<StepId> steps) {
  m_marked = std::move(steps);
  update();
}

QRectF DialectChart::plotArea() const {
  const QFontMetrics metrics = fontMetrics();
  const int left = margin + metrics.horizontalAdvance(QLocale().toString(qulonglong{m_top})) + 6;
  const int right = 2 * margin + metrics.horizontalAdvance("bufferization   888,888") + 14;
  return rect().adjusted(left, margin + metrics.height() + 8, -right, -metrics.height() - 6);
}

double DialectChart::leftOf(double step) const {
  const QRectF plot = plotArea();
  return plot.left() +
         plot.width() * step / static_cast<double>(std::max<std::size_t>(m_counts.opsAfterStep.size(), 1));
}

QPoint DialectChart::pointOf(StepId step) const {
  return QPointF(leftOf(indexOf(step) + 0.5), plotArea().center().y()).toPoint();
}

std::optional<StepId> DialectChart::stepAt(QPointF point) const {
  const QRectF plot = plotArea();
  if (!m_message.isEmpty() || m_counts.opsAfterStep.empty() || point.x() < plot.left() || point.x() >= plot.right())
    return std::nullopt;
  return idAt<StepId>(static_cast<std::size_t>((point.x() - plot.left()) / plot.width() *
                                               static_cast<double>(m_counts.opsAfterStep.size())));
}

void DialectChart::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  QPainter painter(this);
  painter.fillRect(rect(), theme.background);
  if (!m_message.isEmpty() || m_counts.opsAfterStep.empty()) {
    painter.setPen(theme.faintText);
    painter.drawText(rect().adjusted(margin, 0, -margin, 0), Qt::AlignCenter | Qt::TextWordWrap, m_message);
    return;
  }
  paintAxes(painter);
  paintBars(painter);
  paintLegend(painter);

  const QRectF plot = plotArea();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme.text);
  double lastMark = -1;
  for (const StepId step : m_marked) {
    const QPointF tip(leftOf(indexOf(step) + 0.5), plot.top() - 1);
    if (tip.x() - lastMark < 1 || tip.x() > plot.right()) continue;
    lastMark = tip.x();
    painter.drawPolygon(QPolygonF({tip, tip + QPointF(-3.5, -6), tip + QPointF(3.5, -6)}));
  }
  const auto rule = [&](StepId step, const QPen& pen) {
    const double x = leftOf(indexOf(step) + 0.5);
    painter.setPen(pen);
    if (x < plot.right()) painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom() + 3));
  };
  if (m_hovered) rule(*m_hovered, QPen(theme.text, 1, Qt::DotLine));
  rule(m_current, QPen(theme.text, hasFocus() ? 2.5 : 1.5));
}

/// Where several steps share a pixel, the one with the most ops stands for them.
void DialectChart::paintBars(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const QRectF plot = plotArea();
  const auto& rows = m_counts.opsAfterStep;
  const auto stride =
      static_cast<std::size_t>(std::ceil(static_cast<double>(rows.size()) / std::max(plot.width(), 1.0)));
  for (std::size_t first = 0; first < rows.size(); first += stride) {
    const auto group = std::span(rows).subspan(first, std::min(stride, rows.size() - first));
    const std::vector<std::uint32_t>& row = *std::ranges::max_element(group, {}, sumOf);
    const int left = qRound(leftOf(static_cast<double>(first)));
    const int width = qRound(leftOf(static_cast<double>(first + group.size()))) - left;
    std::uint64_t below = 0;
    const auto heightAt = [&] {
      return qRound(plot.bottom() - plot.height() * static_cast<double>(below) / static_cast<double>(m_top));
    };
    for (std::size_t column = 0; column < row.size(); ++column) {
      const int bottom = heightAt();
      below += row[column];
      painter.fillRect(left, heightAt(), width - (width > 6), bottom - heightAt(), colourOf(column, theme));
    }
  }
}

void DialectChart::paintAxes(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const QRectF plot = plotArea();
  const double lineHeight = fontMetrics().height();
  const std::uint64_t opInterval =
      roundInterval(static_cast<double>(m_top) * 2 * lineHeight / std::max(plot.height(), 1.0));
  for (std::uint64_t ops = 0; ops <= m_top; ops += opInterval) {
    const double y = plot.bottom() - plot.height() * static_cast<double>(ops) / static_cast<double>(m_top);
    painter.setPen(theme.grid);
    painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y));
    painter.setPen(theme.faintText);
    painter.drawText(QRectF(0, y - lineHeight / 2, plot.left() - 5, lineHeight), Qt::AlignRight | Qt::AlignVCenter,
                     QLocale().toString(qulonglong{ops}));
  }
  const std::size_t steps = m_counts.opsAfterStep.size();
  const std::uint64_t stepInterval =
      roundInterval(static_cast<double>(steps) * 4 * lineHeight / std::max(plot.width(), 1.0));
  for (std::uint64_t step = 0; step < steps; step += stepInterval)
    painter.drawText(QRectF(leftOf(static_cast<double>(step) + 0.5) - 40, plot.bottom() + 3, 80, lineHeight),
                     Qt::AlignHCenter, step == 0 ? "Input" : QString::number(step));
}

void DialectChart::paintLegend(QPainter& painter) const {
  const Theme& theme = Theme::of(palette());
  const QFontMetrics metrics = fontMetrics();
  const StepId shown = std::min(m_hovered.value_or(m_current), idAt<StepId>(m_counts.opsAfterStep.size() - 1));
  const std::vector<std::uint32_t>& row = m_counts.opsAfterStep[indexOf(shown)];
  const QString where = shown == StepId::Input
                            ? "in the input"
                            : QString("after step %1, %2").arg(indexOf(shown)).arg(stepTitle(m_trace->step(shown)));
  const QString title =
      (row.empty() ? "The log does not show the ops " : QLocale().toString(qulonglong{sumOf(row)}) + " ops ") + where;
  const QRectF plot = plotArea();
  painter.setPen(theme.text);
  painter.drawText(QPointF(plot.left(), margin + metrics.ascent() - 2),
                   metrics.elidedText(title, Qt::ElideRight, qRound(plot.width())));

  const auto count = static_cast<double>(m_counts.dialects.size());
  const double pitch = std::clamp((height() - 2.0 * margin) / count, metrics.ascent() - 1.0, metrics.height() + 2.0);
  QRectF line(plot.right() + margin + 4, margin, width() - plot.right() - 2 * margin - 4, pitch);
  for (std::size_t column = m_counts.dialects.size(); column-- > 0; line.translate(0, pitch)) {
    const std::uint32_t ops = row.empty() ? 0 : row[column];
    const QString number = row.empty() ? "" : QLocale().toString(ops);
    painter.fillRect(QRectF(line.left(), line.center().y() - 5, 10, 10), colourOf(column, theme));
    painter.setPen(ops > 0 ? theme.text : theme.faintText);
    const int room = qRound(line.width()) - 20 - metrics.horizontalAdvance(number);
    painter.drawText(line.adjusted(14, 0, 0, 0), Qt::AlignVCenter | Qt::TextDontClip,
                     metrics.elidedText(toQString(m_counts.dialects[column]), Qt::ElideRight, room));
    painter.drawText(line, Qt::AlignVCenter | Qt::AlignRight | Qt::TextDontClip, number);
  }
}

void DialectChart::mousePressEvent(QMouseEvent* event) {
  if (const std::optional<StepId> step = stepAt(event->position()); step && event->button() == Qt::LeftButton)
    Q_EMIT stepRequested(*step);
}

void DialectChart::mouseMoveEvent(QMouseEvent* event) {
  const std::optional<StepId> step = stepAt(event->position());
  if (std::exchange(m_hovered, step) != step) update();
}

void DialectChart::leaveEvent(QEvent*) {
  m_hovered.reset();
  update();
}

void DialectChart::keyPressEvent(QKeyEvent* event) {
  const int direction = event->key() == Qt::Key_Left ? -1 : event->key() == Qt::Key_Right ? 1 : 0;
  const std::int64_t step = std::int64_t{indexOf(m_current)} + direction;
  if (direction == 0) return QWidget::keyPressEvent(event);
  if (step >= 0 && step < std::ssize(m_counts.opsAfterStep)) Q_EMIT stepRequested(idAt<StepId>(step));
}

} // namespace irscope
