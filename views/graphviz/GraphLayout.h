#pragma once

#include "views/graphviz/Graph.h"

namespace irscope {

struct EdgeRoute {
  QPainterPath curve;
  QPointF tip; ///< Of the arrowhead, just past the curve's end.
  std::optional<QPointF> label;
};

/// Where the parts of a graph lie, by their indices in it. Groups that hold no node have empty rectangles.
struct GraphLayout {
  QRectF bounds;
  std::vector<QRectF> nodes;
  std::vector<EdgeRoute> edges;
  std::vector<QRectF> groups;
};

// How a graph's text is set. Lines wider than `maxLabelWidth` are cut short.
inline const TextStyle nodeTitleStyle{.size = 12, .bold = true, .align = Qt::AlignHCenter};
inline const TextStyle nodeDetailStyle{.size = 11, .align = Qt::AlignHCenter};
inline const TextStyle groupTitleStyle{.size = 11, .bold = true};
inline const TextStyle edgeLabelStyle{.size = 10, .align = Qt::AlignHCenter};
inline constexpr double maxLabelWidth = 260;

/// Graphviz is told only the sizes of things, so no text of the user's can upset it.
llvm::Expected<GraphLayout> layOut(const Graph& graph, const std::stop_token& stop);

} // namespace irscope
