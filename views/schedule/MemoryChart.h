#pragma once

#include "views/schedule/Emphasis.h"

namespace irscope {

enum class Colouring : std::uint8_t { Engine, Layer };

/// Memories one above the other, each as bytes against time. In the scene, x is time and a unit of y is a byte;
/// addresses rise upwards. This holds where things are; MemoryPicture paints them.
class MemoryLayout : public Picture {
public:
  MemoryLayout(ScheduleView view, std::span<const npu::MemoryId> memories);

  QRectF bounds() const override;
  QRectF home() const override;
  Zoom zoom() const override { return Zoom::Free; }
  QMarginsF gutters() const override;
  QSizeF maxScale() const override;
  QSizeF naturalSize(const QRectF& part) const override;
  QString describe(const QRectF& part) const override;
  std::optional<QRectF> locate(const Subject& subject) const override;
  std::optional<Pick> pick(QPointF pixel, const Viewport& view) const override;
  std::optional<Pick> neighbour(const Subject& from, QPoint direction) const override;

  /// What is in use and what is free at a point of the scene. Takes time linear in the buffers.
  QString describePoint(QPointF point) const;
  /// A buffer with the tasks that touch it.
  Pick pickOf(npu::BufferId buffer) const;

protected:
  /// One memory. Address 0 lies at `floor` in the scene, and `height` bytes of it are drawn.
  struct Band {
    npu::MemoryId memory = npu::MemoryId::None;
    double floor = 0, height = 0;

    QRectF rectOf(const BufferBox& box) const {
      return {box.begin, floor - box.high, box.end - box.begin, box.high - box.low};
    }
  };

  const Band* bandOf(npu::BufferId buffer) const;
  /// The boxes that overlap a part of the scene.
  std::vector<const BufferBox*> boxesIn(const Band& band, const QRectF& part) const;
  /// The buffers that an op declares or, for a task, touches.
  std::vector<npu::BufferId> buffersOf(OpId op) const;

  const ScheduleView m_view;
  const ScheduleIndex& m_index;
  const npu::Schedule& m_schedule;
  std::vector<Band> m_bands; ///< From the top down.

private:
  const Band* bandAt(double y) const;
  npu::BufferId largestBufferOf(OpId op) const;

  double m_usedHeight = 0;
};

/// `memories` is not empty.
std::shared_ptr<const MemoryLayout> memoryPicture(ScheduleView view, std::span<const npu::MemoryId> memories,
                                                  Colouring colouring);

} // namespace irscope
