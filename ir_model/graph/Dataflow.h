#pragma once

#include "ir_model/graph/FlowGraph.h"

#include <map>

namespace irscope {

/// What to draw: one snapshot, or both sides of a diff in one graph.
struct FlowSource {
  SnapshotPtr snapshot;
  Side side = Side::After; ///< What the graph's references call that snapshot.
  DiffPtr diff;            ///< If set, `snapshot` is its snapshot after.

  const Snapshot& of(Side which) const { return diff ? *diff->snapshot(which) : *snapshot; }
  ChangeKind kind(OpRef ref) const { return diff ? diff->kind(ref.side, ref.op) : ChangeKind::Same; }
};

enum class Reach : std::uint8_t { Everything, Neighbours, Producers, Consumers };

struct DataflowOptions {
  bool showsConstants = false;
  bool groupsLayers = true;
  /// Groups open by themselves, outermost first, until the graph has about this many nodes.
  std::uint32_t budget = 70;
  OpId root = OpId::None;          ///< Draws only this op and what is nested in it.
  std::map<GroupKey, bool> opened; ///< What the user opened or closed.
  std::optional<OpRef> revealed;   ///< The groups around this op are open.

  /// Unless it is Everything, only the ops within reach of `focus` are drawn, nearest first and within the budget.
  Reach reach = Reach::Everything;
  std::vector<OpId> focus;  ///< Of the source's `snapshot`.
  std::uint32_t radius = 2; ///< For Neighbours.
};

/// Ops as nodes and values as edges. Takes time linear in the source, and gives a graph of about the budget's size
/// however large that is.
FlowGraph dataflowGraph(const FlowSource& source, const DataflowOptions& options);

/// The next op after `start`, going round, whose name, own text or layer holds the text in any case; else None.
OpId findOp(const Snapshot& snapshot, std::string_view text, OpId start);

} // namespace irscope
