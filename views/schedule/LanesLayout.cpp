#include "views/schedule/Lanes.h"
#include "views/schedule/TimeAxis.h"
#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

namespace irscope {

using namespace npu;

namespace {

constexpr double leastTaskWidth = 56;

} // namespace

LanesLayout::LanesLayout(ScheduleView view)
    : m_view(std::move(view)), m_index(*m_view.index), m_schedule(m_index.schedule),
      // Many lanes get squeezed in a pane, and the barriers' signs must survive that.
      m_barrierRowHeight(m_index.lanes.size() + m_index.barrierRows > 6 ? 28 : 20),
      m_lanesTop(m_index.barrierRows == 0 ? 0 : m_index.barrierRows * m_barrierRowHeight + 4) {
  for (const Queue& queue : m_schedule.queues)
    m_leftGutter = std::clamp(std::ceil(textWidth(toQString(queue.name), {.size = 11})) + 14, m_leftGutter, 160.0);
}

QRectF LanesLayout::bounds() const {
  // The signs of the first and last barriers reach past the tasks.
  const double margin = 0.7 * m_index.unit;
  return {-margin, 0, m_index.length + 2 * margin,
          std::max(liveTop() + (showsLiveBarriers() ? liveHeight : 0), laneHeight)};
}

QMarginsF LanesLayout::gutters() const { return {m_leftGutter, timeAxisHeight, 4, 0}; }

QSizeF LanesLayout::maxScale() const {
  return {m_index.timeline.inCycles ? std::max(20.0, 260 / m_index.unit) : 260, 1.4};
}

double LanesLayout::leastRowScale(double scaleX) const { return std::clamp(scaleX * m_index.unit / 60, 0.28, 0.5); }

QSizeF LanesLayout::naturalSize(const QRectF& part) const {
  const double units = part.width() / m_index.unit;
  // A short schedule has room for whole names, and a longer one does with line numbers.
  return {units * std::clamp(1300 / units, leastTaskWidth + 6 * crowding(), 2.5 * leastTaskWidth), part.height()};
}

QString LanesLayout::describe(const QRectF& part) const {
  std::size_t count = 0;
  for (const Lane& lane : m_index.lanes) {
    const auto [first, last] = tasksWithin(lane, part.left(), part.right());
    count += last - first;
  }
  return countedText(count, "task") + ", " + periodText(m_index, part.left(), part.right());
}

QRectF LanesLayout::cellOf(TaskId task) const {
  const std::uint32_t laneIndex = m_index.laneOfTask[indexOf(task)];
  const Lane& lane = m_index.lanes[laneIndex];
  const std::size_t position = m_index.positionInLane[indexOf(task)];
  return {lane.begins[position], laneTop(laneIndex), lane.ends[position] - lane.begins[position], laneHeight};
}

QRectF LanesLayout::cellOf(BarrierId barrier) const {
  const BarrierPlace& place = m_index.barrierPlaces[indexOf(barrier)];
  const double width = std::min(place.room, m_index.unit);
  return {place.centre - width / 2, 2 + place.row * m_barrierRowHeight, width, m_barrierRowHeight};
}

std::pair<std::size_t, std::size_t> LanesLayout::tasksWithin(const Lane& lane, double begin, double end) {
  const std::size_t first = std::ranges::upper_bound(lane.ends, begin) - lane.ends.begin();
  return {first, std::max<std::size_t>(first, std::ranges::lower_bound(lane.begins, end) - lane.begins.begin())};
}

std::span<const BarrierId> LanesLayout::barriersWithin(double begin, double end) const {
  const auto timeOf = [this](BarrierId id) { return m_index.barrierPlaces[indexOf(id)].time; };
  return {std::ranges::lower_bound(m_index.barriersByTime, begin, {}, timeOf),
          std::ranges::lower_bound(m_index.barriersByTime, end, {}, timeOf)};
}

std::optional<QRectF> LanesLayout::locateEdge(OpId source, OpId target) const {
  const TaskId from = m_schedule.taskAt(source), to = m_schedule.taskAt(target);
  const BarrierId barrier = m_schedule.barrierAt(from == TaskId::None ? source : target);
  QPointF point;
  if (from != TaskId::None && to != TaskId::None)
    point = (cellOf(from).center() + cellOf(to).center()) / 2;
  else if (from == to || barrier == BarrierId::None)
    return std::nullopt;
  else if (to == TaskId::None)
    point = {cellOf(from).right(), cellOf(from).center().y()};
  else
    point = {cellOf(to).left(), cellOf(to).center().y()};
  return QRectF(point.x() - m_index.unit / 64, point.y() - 1, m_index.unit / 32, 2);
}

std::optional<QRectF> LanesLayout::locate(const Subject& subject) const {
  if (subject.side != m_view.side || subject.op == OpId::None) return std::nullopt;
  if (subject.source != OpId::None)
    if (const std::optional<QRectF> edge = locateEdge(subject.source, subject.op)) return edge;
  if (const TaskId task = m_schedule.taskAt(subject.op); task != TaskId::None)
    return cellOf(task).adjusted(0, laneHeight / 6, 0, -laneHeight / 6);
  if (const BarrierId barrier = m_schedule.barrierAt(subject.op); barrier != BarrierId::None) return cellOf(barrier);
  return std::nullopt;
}

Pick LanesLayout::pickOf(TaskId task) const {
  return {m_view.subjectOf(m_schedule.task(task).op), taskTooltip(m_index, task), indexOf(task)};
}

Pick LanesLayout::pickOf(BarrierId barrier) const {
  return {m_view.subjectOf(m_schedule.barrier(barrier).op), barrierTooltip(m_index, barrier), indexOf(barrier)};
}

TaskId LanesLayout::nearestTask(const Lane& lane, double time) const {
  const std::size_t next = std::min(tasksWithin(lane, time, time).first, lane.tasks.size() - 1);
  return lane.tasks[next > 0 && time - lane.ends[next - 1] < lane.begins[next] - time ? next - 1 : next];
}

BarrierId LanesLayout::nearestBarrier(QPointF point, double reach) const {
  const std::span near = barriersWithin(point.x() - reach, point.x() + reach);
  const auto nearest = std::ranges::min_element(near, {}, [&](BarrierId id) {
    const QPointF offset = cellOf(id).center() - point;
    return std::abs(offset.x()) / reach + std::abs(offset.y()) / m_barrierRowHeight;
  });
  return nearest == near.end() ? BarrierId::None : *nearest;
}

std::optional<Pick> LanesLayout::pick(QPointF pixel, const Viewport& view) const {
  const QPointF point = view.unmap(pixel);
  if (!view.pixels.contains(pixel) || point.y() < 0 || point.y() >= bounds().bottom()) return std::nullopt;
  const double slack = 3 / view.scaleX();
  if (point.y() < m_lanesTop) {
    const BarrierId barrier = nearestBarrier(point, m_index.unit + slack);
    return barrier == BarrierId::None ? std::nullopt : std::optional(pickOf(barrier));
  }
  if (point.y() >= liveTop())
    return Pick{.tooltip = countedText(valueAt(m_index.liveBarriers, point.x()), "live barrier") + " at " +
                           timeText(m_index, point.x())};
  const TaskId task =
      nearestTask(m_index.lanes[static_cast<std::size_t>((point.y() - m_lanesTop) / laneHeight)], point.x());
  return cellOf(task).adjusted(-slack, 0, slack, 0).contains(point) ? std::optional(pickOf(task)) : std::nullopt;
}

std::optional<Pick> LanesLayout::neighbour(const Subject& from, QPoint direction) const {
  if (m_schedule.tasks.empty()) return std::nullopt;
  if (!locate(from)) return pickOf(TaskId{0});
  const TaskId task = m_schedule.taskAt(from.op);
  if (task == TaskId::None) {
    const BarrierId barrier = m_schedule.barrierAt(from.op);
    if (direction.y() > 0) return pickOf(nearestTask(m_index.lanes.front(), cellOf(barrier).center().x()));
    const std::vector<BarrierId>& all = m_index.barriersByTime;
    const std::size_t next = std::ranges::find(all, barrier) - all.begin() + direction.x();
    return direction.x() != 0 && next < all.size() ? std::optional(pickOf(all[next])) : std::nullopt;
  }
  const std::size_t lane = m_index.laneOfTask[indexOf(task)];
  if (direction.x() != 0) {
    const std::size_t next = std::size_t{m_index.positionInLane[indexOf(task)]} + direction.x();
    return next < m_index.lanes[lane].tasks.size() ? std::optional(pickOf(m_index.lanes[lane].tasks[next]))
                                                   : std::nullopt;
  }
  const double time = cellOf(task).center().x();
  if (const std::size_t next = lane + direction.y(); next < m_index.lanes.size())
    return pickOf(nearestTask(m_index.lanes[next], time));
  if (direction.y() > 0 || m_schedule.barriers.empty()) return std::nullopt;
  return pickOf(nearestBarrier({time, m_lanesTop}, m_index.length + m_index.unit));
}

} // namespace irscope
