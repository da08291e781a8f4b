#pragma once

#include "ir_model/npu/checks/Analysis.h"
#include "views/canvas/Picture.h"

namespace irscope {

/// A row of tasks from one queue, in order of time, that never overlap. Most queues need only one.
struct Lane {
  npu::QueueId queue = npu::QueueId::None;
  std::vector<npu::TaskId> tasks;
  std::vector<double> begins, ends;
  std::vector<double> busyBefore; ///< The summed durations of the tasks before each, and then of all.
};

/// Where a barrier's sign goes in the rows above the lanes.
struct BarrierPlace {
  double time = 0;   ///< When it opens.
  double centre = 0; ///< Near that, moved aside for others that open about then.
  double room = 0;   ///< How wide it may be.
  double spread = 0; ///< From -0.5 to 0.5: keeps apart the lines of barriers that open together.
  std::uint32_t row = 0;
};

/// A buffer as a rectangle of time and bytes.
struct BufferBox {
  double begin = 0, end = 0;
  double low = 0, high = 0; ///< Buffers without addresses are stacked above those that have them.
  npu::BufferId buffer = npu::BufferId::None;
};

struct MemoryMap {
  std::vector<BufferBox> boxes; ///< By `begin`.
  std::vector<npu::Sample> pressure;
  npu::Sample fullest; ///< The first of the highest samples of `pressure`.
  double top = 0;      ///< Of the highest box.
  bool hasUnplaced = false;
};

Tone toneOf(const npu::Finding& finding);

/// What the pictures of one schedule share, whatever is selected. Built in about linear time, off the GUI thread.
/// Never changes, so any thread may read it.
class ScheduleIndex {
public:
  explicit ScheduleIndex(npu::CheckedSchedulePtr checkedSchedule);

  const npu::CheckedSchedulePtr checked;
  const npu::Schedule& schedule;
  const npu::Timeline& timeline;

  double length = 1; ///< Of the time axis; never 0.
  double unit = 1;   ///< How long a typical task takes.

  std::vector<Lane> lanes;
  std::vector<std::uint32_t> laneOfTask, positionInLane;
  std::vector<BarrierPlace> barrierPlaces;
  std::vector<npu::BarrierId> barriersByTime;
  std::uint32_t barrierRows = 0;
  std::vector<npu::Sample> liveBarriers;
  std::uint64_t mostLiveBarriers = 0;

  /// The worst finding that names each: Tone::Error, Tone::Warning or Tone::Plain.
  std::vector<Tone> taskFaults, barrierFaults, bufferFaults;

  const MemoryMap& memoryMap(npu::MemoryId memory) const { return buffers().maps[indexOf(memory)]; }
  const BufferBox& boxOf(npu::BufferId buffer) const;
  std::span<const npu::AccessId> accessesTo(npu::BufferId buffer) const;
  /// Whether the buffer is live when the most bytes of its memory are.
  bool isLiveAtFullest(npu::BufferId buffer) const;
  /// Several for a distributed buffer; none if the op declares no buffer that a task touches.
  std::vector<npu::BufferId> buffersAt(OpId op) const;
  /// The ops of the tasks that touch the buffers, without repeats.
  std::vector<OpId> userOpsOf(std::span<const npu::BufferId> buffers) const;

  /// Layers are numbered in order of first use. The first call reads every task's location.
  std::uint32_t layerNumber(npu::TaskId task) const { return layers().ofTask[indexOf(task)]; }
  const QStringList& layerNames() const { return layers().names; }

private:
  struct Buffers {
    std::vector<MemoryMap> maps;
    std::vector<std::uint32_t> boxPositions, accessStarts;
    std::vector<npu::AccessId> accesses;
    std::vector<npu::BufferId> byOp;
  };
  struct Layers {
    std::vector<std::uint32_t> ofTask;
    QStringList names;
  };

  void fillLanes();
  void placeBarriers();
  void markFaults();
  // The barrier views seldom need these, so they are made on first use.
  const Buffers& buffers() const;
  const Layers& layers() const;

  mutable std::once_flag m_buffersMade, m_layersMade;
  mutable Buffers m_buffers;
  mutable Layers m_layers;
};

using ScheduleIndexPtr = std::shared_ptr<const ScheduleIndex>;

} // namespace irscope
