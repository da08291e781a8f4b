#pragma once

#include "ir_model/snapshot/Snapshot.h"

namespace irscope::npu {

// Each of these is valid only in the schedule that issued it.
enum class TaskId : std::uint32_t { None = 0xffffffff };
enum class BarrierId : std::uint32_t { None = 0xffffffff };
enum class QueueId : std::uint32_t { None = 0xffffffff };
enum class AccessId : std::uint32_t { None = 0xffffffff };

enum class Engine : std::uint8_t { Dma, Dpu, Shave, M2i, Other };

/// What a queue guarantees about a task and the one before it.
enum class QueueOrder : std::uint8_t {
  Serial,    ///< It starts after that one ends; but see Task::outOfOrder.
  Pipelined, ///< It starts after that one starts, and ends after that one ends.
  Shared,    ///< Nothing: several engines take tasks from the queue.
  Unqueued,  ///< Nothing, and a waiting task holds up no other. Only a lane to draw in.
};

struct Queue {
  std::string name; ///< "DMA 0", "DMA 1 CMX", "DPU 0", "SHAVE 1", "SHAVE 1.0"
  Engine engine = Engine::Other;
  QueueOrder order = QueueOrder::Unqueued;
  std::uint32_t unit = 0;    ///< The port or tile.
  std::uint32_t overlap = 0; ///< At most this many earlier tasks still run when one starts; 0 if that is not known.
  std::vector<TaskId> tasks;

  bool keepsOrder() const { return order == QueueOrder::Serial || order == QueueOrder::Pipelined; }
};

/// The compiler's estimate. It proves no ordering.
struct Cycles {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct Task {
  OpId op = OpId::None;   ///< `VPURT.Task` or `async.execute`; in bufferized IR, the op itself.
  OpId body = OpId::None; ///< The op that does the work.
  QueueId queue = QueueId::None;
  std::uint32_t position = 0; ///< In its queue.
  std::uint32_t slots = 1;    ///< What it counts for at each barrier that it uses.
  bool outOfOrder = false;    ///< In a serial queue, it follows the task before it only as in a pipelined one.
  IdRange<AccessId> accesses;
  llvm::SmallVector<BarrierId, 2> waits;
  llvm::SmallVector<BarrierId, 2> updates;
  std::optional<Cycles> cycles;
};

/// Its BarrierId is its virtual id. In `async.execute` IR each token that is awaited is a barrier with one producer,
/// and these lie in the order in which they are first awaited.
struct Barrier {
  OpId op = OpId::None; ///< None for one that a plan adds.
  std::optional<std::int64_t> physicalId;
  bool isStart = false;
  bool isFinal = false;
  llvm::SmallVector<TaskId, 4> producers; ///< Without repeats, like the consumers.
  llvm::SmallVector<TaskId, 4> consumers;
};

/// All that decides which tasks may run at once. Tasks and barriers lie in the order of the text.
struct TaskGraph {
  std::vector<Queue> queues; ///< By engine, then unit. None is empty.
  std::vector<Task> tasks;
  std::vector<Barrier> barriers;

  IdRange<TaskId> taskIds() const { return {TaskId{0}, idAt<TaskId>(tasks.size())}; }
  IdRange<BarrierId> barrierIds() const { return {BarrierId{0}, idAt<BarrierId>(barriers.size())}; }
  const Task& task(TaskId id) const { return tasks[indexOf(id)]; }
  const Barrier& barrier(BarrierId id) const { return barriers[indexOf(id)]; }
  const Queue& queue(QueueId id) const { return queues[indexOf(id)]; }
  const Queue& queueOf(TaskId id) const { return queue(task(id).queue); }

  /// The task `distance` places earlier in the same queue, or None.
  TaskId previousInQueue(TaskId id, std::uint32_t distance = 1) const {
    return task(id).position < distance ? TaskId::None : queueOf(id).tasks[task(id).position - distance];
  }
  /// The task `distance` places later in the same queue, or None.
  TaskId nextInQueue(TaskId id, std::uint32_t distance = 1) const {
    const std::size_t position = std::size_t{task(id).position} + distance;
    return position < queueOf(id).tasks.size() ? queueOf(id).tasks[position] : TaskId::None;
  }
  std::uint64_t slotsOf(std::span<const TaskId> users) const;

  // These keep the lists of the tasks and of the barriers in step.
  BarrierId addBarrier(Barrier barrier = {});
  void addWait(TaskId task, BarrierId barrier);
  void addUpdate(TaskId task, BarrierId barrier);
};

} // namespace irscope::npu
