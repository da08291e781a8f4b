#pragma once

#include "ir_model/graph/Dataflow.h"
#include "views/export/Sheet.h"
#include "views/graphviz/Graph.h"

// Draws dataflow and control flow. Everything here runs Graphviz, so it is not for the GUI thread.
namespace irscope {

using FlowGraphPtr = std::shared_ptr<const FlowGraph>;

/// The nodes, edges and groups of the picture have the indices that they have in `flow`.
llvm::Expected<Sheet> flowSheet(const FlowGraphPtr& flow, const QString& title, Graph::Direction direction,
                                const std::stop_token& stop = {});

/// The whole source, grouped as needed; given ops to focus on, their neighbourhood.
llvm::Expected<Sheet> dataflowSheet(const FlowSource& source, std::vector<OpId> focus = {});

/// The function around the op `focus`; without one, all functions that branch.
llvm::Expected<Sheet> cfgSheet(const SnapshotPtr& snapshot, Side side = Side::After, OpId focus = OpId::None);

} // namespace irscope
