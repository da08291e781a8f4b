#pragma once

#include "ir_model/npu/order/Ordering.h"
#include "ir_model/npu/schedule/Schedule.h"

// Each of these takes time about linear in the schedule.
namespace irscope::npu {

enum class Relation : std::uint8_t { Same, Before, After, Beside };

/// For each task: whether it must precede `task`, must follow it, or may run beside it.
std::vector<Relation> relationsTo(const Ordering& ordering, TaskId task);

struct PathStep {
  TaskId task = TaskId::None;
  BarrierId through = BarrierId::None; ///< What leads to it from the step before; None for their queue, and at first.
};

/// A shortest path that makes `first` end before `second` starts, both included. Empty if there is none.
std::vector<PathStep> pathBetween(const Ordering& ordering, TaskId first, TaskId second);

/// True if every task has cycles, and they place it in time. Before scheduling all begin at 0.
bool hasCycles(const TaskGraph& graph);

/// The path with the most tasks or, given hasCycles(), the most cycles.
std::vector<PathStep> longestChain(const Ordering& ordering);

/// A random order in which the tasks may start. Lacks those that a cycle keeps from running.
std::vector<TaskId> randomExecutionOrder(const TaskGraph& graph, std::uint64_t seed);

/// A stretch of a timeline, from `begin` up to but not including `end`.
struct Period {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// When things happen: in cycles if every task has them, and otherwise in logical levels. There each task takes one
/// level, the first after those of its waits and of the task before it in its queue, so tasks of a queue never overlap.
struct Timeline {
  bool inCycles = false;
  std::uint64_t length = 0;
  std::vector<Period> tasks;
  std::vector<Period> buffers;             ///< From its first access until what it wrote was last read, by any view.
  std::vector<Period> barriers;            ///< Live: from the start of its first user until its last consumer starts.
  std::vector<std::uint64_t> barrierOpens; ///< When its last producer ends.
};

Timeline timelineOf(const Schedule& schedule, const Ordering& ordering);

/// A quantity has this value from `time` until the next sample.
struct Sample {
  std::uint64_t time = 0;
  std::uint64_t value = 0;
};

std::vector<Sample> liveBarriers(const Timeline& timeline);
/// Bytes of a memory that live buffers hold. Bytes under several views count once; reserved ranges do not count.
std::vector<Sample> memoryPressure(const Schedule& schedule, const Timeline& timeline, MemoryId memory);

struct FreeSpace {
  std::uint64_t bytes = 0;
  Span largestBlock;
};

/// What neither a live buffer nor a reserved range covers at one time, below the capacity or else below the peak.
FreeSpace freeSpaceAt(const Schedule& schedule, const Timeline& timeline, MemoryId memory, std::uint64_t time);

} // namespace irscope::npu
