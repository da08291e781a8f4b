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

/// What to draw of a snapshot; by default all of it, grouped as needed.
struct FlowPart {
  OpId function = OpId::None;
  std::vector<OpId> focus; ///< Draws what lies around these ops.
};

llvm::Expected<Sheet> dataflowSheet(const FlowSource& source, const FlowPart& part = {});
llvm::Expected<Sheet> cfgSheet(const FlowSource& source, const FlowPart& part = {});

} // namespace irscope
