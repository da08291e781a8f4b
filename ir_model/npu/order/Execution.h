#pragma once

#include "ir_model/npu/schedule/TaskGraph.h"

namespace irscope::npu {

/// For each barrier, the one declared before it with the same physical id, or None.
std::vector<BarrierId> previousHolders(const TaskGraph& graph);

struct ExecutionRules {
  bool sharedQueuesInOrder = true; ///< Tasks leave a shared queue head first.
  bool idsTakeTurns = false;       ///< A task needs each of its barriers to have its physical id.
  std::span<const double> delays;  ///< Of the tasks that can start, that with the least does. Empty: the first written.
};

/// Runs tasks one at a time until none can start, and returns those that ran.
std::vector<TaskId> execute(const TaskGraph& graph, const ExecutionRules& rules = {});

} // namespace irscope::npu
