#pragma once

#include "views/canvas/Picture.h"

#include <stop_token>

namespace irscope {

inline constexpr std::uint32_t noGroup = 0xffffffff;

// All text is plain, and may hold anything. Long lines are cut short when drawn.
struct GraphNode {
  QString title;
  QStringList details; ///< Smaller lines below the title.
  QString tooltip;
  Subject subject;
  Tone tone = Tone::Plain;
  Shape shape = Shape::Rounded;
  bool stacked = false; ///< Stands for several things, as a closed group does.
  std::uint32_t group = noGroup;
};

struct GraphEdge {
  std::uint32_t from = 0, to = 0; ///< Indices of nodes.
  QString label;
  QString tooltip;
  Subject subject; ///< If left without an op, the edge between the subjects of its nodes.
  Tone tone = Tone::Plain;
  bool dashed = false;
  int weight = 1; ///< Heavier edges are kept shorter and straighter; 0 leaves the ranks alone, as a back edge should.
};

/// A box around nodes and other groups. One that holds no node is not drawn.
struct GraphGroup {
  QString title;
  QString tooltip;
  Subject subject;
  Tone tone = Tone::Plain;
  std::uint32_t parent = noGroup;
};

struct Graph {
  enum class Direction : std::uint8_t { Down, Right };

  Direction direction = Direction::Down;
  std::vector<GraphNode> nodes;
  std::vector<GraphEdge> edges;
  std::vector<GraphGroup> groups;
  std::vector<LegendEntry> legend;
  /// Optional: the node that stands for an op which is no node's subject, such as one inside a closed group. Selection
  /// and notes then show there. Any thread may call it.
  std::function<std::optional<std::uint32_t>(const Subject&)> standIn;
};

/// Larger graphs are refused at once: Graphviz would take minutes over them.
inline constexpr std::size_t maxGraphNodes = 3000;

/// Has Graphviz's `dot` place the graph, in a child process that `stop` kills. Blocks, so not for the GUI thread.
/// Larger graphs get a rougher, quicker layout. The same graph always gets the same layout.
llvm::Expected<PicturePtr> drawGraph(Graph graph, std::stop_token stop = {});

} // namespace irscope
