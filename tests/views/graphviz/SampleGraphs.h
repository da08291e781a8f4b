#pragma once

#include "views/graphviz/Graph.h"

namespace irscope::test {

inline Subject nodeSubject(std::uint32_t node) { return {Side::After, idAt<OpId>(node)}; }

/// Nodes "n0", "n1"... that stand for the ops 0, 1..., each leading to the next.
inline Graph chainGraph(std::uint32_t length) {
  Graph graph;
  for (std::uint32_t node = 0; node < length; ++node) {
    graph.nodes.push_back(
        {.title = "n" + QString::number(node), .tooltip = "<b>tip</b>", .subject = nodeSubject(node)});
    if (node > 0) graph.edges.push_back({node - 1, node});
  }
  return graph;
}

inline PicturePtr drawn(Graph graph) { return llvm::cantFail(drawGraph(std::move(graph))); }

} // namespace irscope::test
