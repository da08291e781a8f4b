#pragma once

#include "views/graphviz/Graph.h"
#include "views/schedule/Emphasis.h"

namespace irscope {

/// Whether the schedule is small enough for Graphviz to draw it whole.
bool fitsOneGraph(const npu::Schedule& schedule);

/// Every task of a small schedule; of a larger one, those nearest to the `focus` ops, or else to its start. Ascending.
std::vector<npu::TaskId> tasksToGraph(const ScheduleIndex& index, std::span<const OpId> focus);

/// The tasks, the barriers that they use, and the order of their queues.
Graph barrierGraph(const ScheduleView& view, const Emphasis& emphasis, std::span<const npu::TaskId> tasks);

/// Just what a finding involves: its tasks, the barriers around them and the bytes at stake.
Graph findingGraph(const ScheduleView& view, const npu::Finding& finding);

} // namespace irscope
