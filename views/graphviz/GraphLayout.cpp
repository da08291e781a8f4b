#include "views/graphviz/GraphLayout.h"

#include "ir_model/support/Failure.h"
#include "views/graphviz/DotSource.h"

#include <QDeadlineTimer>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTextStream>

namespace irscope {
namespace {

constexpr double pointsPerInch = 72;
constexpr std::chrono::seconds timeLimit{30};

double labelWidth(const QString& text, const TextStyle& style) {
  return std::min(textWidth(text, style), maxLabelWidth);
}

QSizeF sizeOf(const GraphNode& node) {
  double width = labelWidth(node.title, nodeTitleStyle);
  for (const QString& detail : node.details) width = std::max(width, labelWidth(detail, nodeDetailStyle));
  return {std::ceil(width) + (node.shape == Shape::Hexagon ? 26 : 16),
          lineHeight(nodeTitleStyle) + static_cast<double>(node.details.size()) * lineHeight(nodeDetailStyle) + 8};
}

/// An empty label that takes the room of the text.
QString spacer(const QString& text, const TextStyle& style) {
  return QStringLiteral(R"(label=<<table fixedsize="true" width="%1" height="%2" border="0" cellpadding="0" )"
                        R"(cellspacing="0"><tr><td></td></tr></table>>)")
      .arg(std::ceil(labelWidth(text, style)) + 6)
      .arg(lineHeight(style));
}

/// Roughly how many ranks the edges cross, taking the order of the nodes as the flow's. dot puts a node at each.
std::size_t ranksCrossed(const Graph& graph) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (const GraphEdge& edge : graph.edges) edges.emplace_back(std::minmax(edge.from, edge.to));
  std::ranges::sort(edges);
  std::vector<std::size_t> ranks(graph.nodes.size());
  for (const auto& [from, to] : edges)
    if (from != to) ranks[to] = std::max(ranks[to], ranks[from] + 1);
  std::size_t crossed = 0;
  for (const auto& [from, to] : edges) crossed += ranks[to] - ranks[from];
  return crossed;
}

QByteArray layoutRequest(const Graph& graph) {
  const std::size_t size = std::max(graph.nodes.size() + graph.edges.size(), ranksCrossed(graph) / 4);
  // Labels double the ranks, and crossing reduction and placement grow much faster than the graph.
  const bool labelled =
      size < 900 && std::ranges::any_of(graph.edges, [](const GraphEdge& edge) { return !edge.label.isEmpty(); });
  const char* effort = size < 300 ? ""
                       : size < 1500
                           ? "nslimit=2,nslimit1=4,mclimit=0.3,"
                           : "nslimit=0.2,nslimit1=1,mclimit=0.05,searchsize=8,remincross=false,splines=line,";
  QByteArray request;
  QTextStream out(&request);
  out << "digraph {\ngraph [" << effort << "rankdir=" << rankDirection(graph)
      << ",nodesep=0.2,ranksep=" << (labelled ? 0.25 : 0.36)
      << ",labeljust=l];\nnode [shape=box,fixedsize=true,label=\"\"];\nedge [arrowsize=0.7];\n";
  writeNodes(
      out, graph, [](std::uint32_t) { return true; },
      [&](const GraphNode& node) {
        const QSizeF inches = sizeOf(node) / pointsPerInch;
        out << "width=" << inches.width() << ",height=" << inches.height();
      },
      [&](const GraphGroup& group) { out << spacer(group.title, groupTitleStyle); });
  for (const auto& [index, edge] : llvm::enumerate(graph.edges)) {
    out << 'n' << edge.from << "->n" << edge.to << " [id=" << index << ',' << rankingOf(edge);
    if (labelled && !edge.label.isEmpty()) out << ',' << spacer(edge.label, edgeLabelStyle);
    out << "];\n";
  }
  out << "}\n" << Qt::flush;
  return request;
}

llvm::Expected<QByteArray> runDot(const QByteArray& request, const std::stop_token& stop) {
  QProcess dot;
  dot.start("dot", {"-Tjson0"});
  if (!dot.waitForStarted())
    return failure("cannot start Graphviz's `dot`: {0}. Install the graphviz package", dot.errorString().toStdString());
  dot.write(request);
  dot.closeWriteChannel();
  const QDeadlineTimer deadline(timeLimit);
  while (dot.state() != QProcess::NotRunning && !dot.waitForFinished(15)) {
    if (!stop.stop_requested() && !deadline.hasExpired()) continue;
    dot.kill();
    dot.waitForFinished();
    if (stop.stop_requested()) return failure("the layout was cancelled");
    return failure("Graphviz did not lay this graph out in {0} seconds; show less of it", timeLimit.count());
  }
  // It also fails, having laid everything out, after mere trouble with a route; so judge it by its output.
  QByteArray answer = dot.readAllStandardOutput();
  if (dot.exitStatus() == QProcess::CrashExit || answer.isEmpty())
    return failure("Graphviz's `dot` failed on this graph. {0}",
                   dot.readAllStandardError().left(400).trimmed().toStdString());
  return answer;
}

// Graphviz's y runs upwards.
QPointF pointFrom(QStringView text) {
  const QList<QStringView> parts = text.split(',');
  return parts.size() < 2 ? QPointF() : QPointF(parts[parts.size() - 2].toDouble(), -parts.back().toDouble());
}

QRectF rectFrom(const QString& text) {
  return QRectF(pointFrom(text.section(',', 0, 1)), pointFrom(text)).normalized();
}

/// Reads "e,TIP START (CONTROL CONTROL END)...".
EdgeRoute routeFrom(const QJsonObject& edge) {
  EdgeRoute route;
  const QStringList words = edge["pos"].toString().split(' ', Qt::SkipEmptyParts);
  if (words.size() < 5) return route;
  route.tip = pointFrom(words[0]);
  route.curve.moveTo(pointFrom(words[1]));
  for (qsizetype at = 2; at + 2 < words.size(); at += 3)
    route.curve.cubicTo(pointFrom(words[at]), pointFrom(words[at + 1]), pointFrom(words[at + 2]));
  if (edge.contains("lp")) route.label = pointFrom(edge["lp"].toString());
  return route;
}

llvm::Expected<GraphLayout> layoutFrom(const QByteArray& answer, const Graph& graph) {
  const QJsonObject root = QJsonDocument::fromJson(answer).object();
  if (!root.contains("bb")) return failure("Graphviz's `dot` gave no layout");
  GraphLayout layout{rectFrom(root["bb"].toString()).adjusted(-6, -6, 6, 6), std::vector<QRectF>(graph.nodes.size()),
                     std::vector<EdgeRoute>(graph.edges.size()), std::vector<QRectF>(graph.groups.size())};
  for (const QJsonValue value : root["objects"].toArray()) {
    const QJsonObject object = value.toObject();
    const QString name = object["name"].toString();
    const bool isGroup = name.startsWith("cluster");
    const std::uint32_t index = name.mid(isGroup ? 7 : 1).toUInt();
    if (isGroup && index < layout.groups.size()) layout.groups[index] = rectFrom(object["bb"].toString());
    if (isGroup || index >= layout.nodes.size()) continue;
    layout.nodes[index].setSize(sizeOf(graph.nodes[index]));
    layout.nodes[index].moveCenter(pointFrom(object["pos"].toString()));
  }
  for (const QJsonValue value : root["edges"].toArray())
    if (const std::uint32_t index = value["id"].toString().toUInt(); index < layout.edges.size())
      layout.edges[index] = routeFrom(value.toObject());
  // Graphviz gives up on some routes among clusters. A straight edge is better than a missing dependency.
  for (auto&& [route, edge] : llvm::zip(layout.edges, graph.edges)) {
    if (!route.curve.isEmpty()) continue;
    const QRectF &from = layout.nodes[edge.from], &to = layout.nodes[edge.to];
    route.tip = graph.direction == Graph::Direction::Right ? QPointF(to.left(), to.center().y())
                                                           : QPointF(to.center().x(), to.top());
    route.curve.moveTo(from.center());
    route.curve.lineTo(QLineF(from.center(), route.tip).pointAt(0.99));
  }
  return layout;
}

} // namespace

llvm::Expected<GraphLayout> layOut(const Graph& graph, const std::stop_token& stop) {
  if (graph.nodes.size() > maxGraphNodes)
    return failure("the graph has {0} nodes, and Graphviz is given at most {1}; show less of it", graph.nodes.size(),
                   maxGraphNodes);
  llvm::Expected<QByteArray> answer = runDot(layoutRequest(graph), stop);
  if (!answer) return answer.takeError();
  return layoutFrom(*answer, graph);
}

} // namespace irscope
