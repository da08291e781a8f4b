#pragma once

#include "views/schedule/Emphasis.h"

namespace irscope {

/// The queues of a schedule as lanes along the time axis, with the barriers in rows above and their number below.
/// In the scene, x is time and y is pixels at natural size. This holds where things are; LanesPicture paints them.
class LanesLayout : public Picture {
public:
  explicit LanesLayout(ScheduleView view);

  QRectF bounds() const override;
  Zoom zoom() const override { return Zoom::Horizontal; }
  QMarginsF gutters() const override;
  QSizeF maxScale() const override;
  double leastRowScale(double scaleX) const override;
  QSizeF naturalSize(const QRectF& part) const override;
  QString describe(const QRectF& part) const override;
  std::optional<QRectF> locate(const Subject& subject) const override;
  std::optional<Pick> pick(QPointF pixel, const Viewport& view) const override;
  std::optional<Pick> neighbour(const Subject& from, QPoint direction) const override;

protected:
  static constexpr double laneHeight = 36, liveHeight = 32;

  double laneTop(std::size_t lane) const { return m_lanesTop + static_cast<double>(lane) * laneHeight; }
  double liveTop() const { return laneTop(m_index.lanes.size()); }
  bool showsLiveBarriers() const { return m_schedule.stage == npu::Stage::Tasks && !m_schedule.barriers.empty(); }
  /// How many barriers open in the time of one task, up to a point.
  double crowding() const {
    return std::min(static_cast<double>(m_schedule.barriers.size()) * m_index.unit / m_index.length, 2.5);
  }
  /// The cell of a task or barrier in the scene. What is drawn leaves a margin in it.
  QRectF cellOf(npu::TaskId task) const;
  QRectF cellOf(npu::BarrierId barrier) const;
  /// The positions in a lane of the tasks that overlap a stretch of time.
  static std::pair<std::size_t, std::size_t> tasksWithin(const Lane& lane, double begin, double end);
  std::span<const npu::BarrierId> barriersWithin(double begin, double end) const;

  const ScheduleView m_view;
  const ScheduleIndex& m_index;
  const npu::Schedule& m_schedule;
  const double m_barrierRowHeight;

private:
  std::optional<QRectF> locateEdge(OpId source, OpId target) const;
  Pick pickOf(npu::TaskId task) const;
  Pick pickOf(npu::BarrierId barrier) const;
  npu::TaskId nearestTask(const Lane& lane, double time) const;
  npu::BarrierId nearestBarrier(QPointF point, double reach) const;

  double m_lanesTop;
  double m_leftGutter = 84;
};

PicturePtr lanesPicture(ScheduleView view, Emphasis emphasis);

} // namespace irscope
