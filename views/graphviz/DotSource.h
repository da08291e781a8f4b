#pragma once

#include "views/graphviz/Graph.h"

class QTextStream;

namespace irscope {

/// The nodes for which `wanted` holds as Graphviz source for people, with their text, colours and notes.
QString dotSource(const Graph& graph, llvm::function_ref<bool(std::uint32_t)> wanted, const QString& caption,
                  std::span<const std::pair<std::optional<std::uint32_t>, QString>> notes, const Theme& theme);

// What that source shares with the request for a layout.

/// Writes the wanted nodes, nested in their groups.
void writeNodes(QTextStream& out, const Graph& graph, llvm::function_ref<bool(std::uint32_t)> wanted,
                llvm::function_ref<void(const GraphNode&)> nodeAttributes,
                llvm::function_ref<void(const GraphGroup&)> groupAttributes);
const char* rankDirection(const Graph& graph);
QString rankingOf(const GraphEdge& edge);

} // namespace irscope
