#pragma once

#include "ir_model/npu/reading/AccessLog.h"

namespace irscope::npu {

/// Says which queue a task enters. Queues sort as these do.
struct QueueKey {
  Engine engine = Engine::Other;
  std::uint32_t unit = 0;
  std::string_view part;  ///< A DMA's channel; for Engine::Other, the queue's name.
  std::int32_t list = -1; ///< Which of a tile's dedicated SHAVE queues.
  auto operator<=>(const QueueKey&) const = default;
};

/// Reads the op that does the work of the schedule's last task: its accesses, slots, flags and DMA bytes.
QueueKey readTaskBody(Schedule& schedule, AccessLog& log, OpId body);

} // namespace irscope::npu
