#include "views/graphviz/GraphLayout.h"

#include "ir_model/support/Failure.h"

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

/// Writes the wanted nodes, nested in their groups.
void writeNodes(QTextStream& out, const Graph& graph, llvm::function_ref<bool(std::uint32_t)> wanted,
                llvm::function_ref<void(const GraphNode&)> nodeAttributes,
                llvm::function_ref<void(const GraphGroup&)> groupAttributes) {
  struct Members {
    std::vector<std::uint32_t> nodes, groups;
    bool listed = false;
  };
  std::vector<Members> members(graph.groups.size() + 1);
  const auto membersOf = [&](std::uint32_t group) -> Members& {
    return group == noGroup ? members.back() : members[group];
  };
  for (std::uint32_t node = 0; node < graph.nodes.size(); ++node) {
    if (!wanted(node)) continue;
    membersOf(graph.nodes[node].group).nodes.push_back(node);
    for (std::uint32_t group = graph.nodes[node].group; group != noGroup && !std::exchange(members[group].listed, true);
         group = graph.groups[group].parent)
      membersOf(graph.groups[group].parent).groups.push_back(group);
  }
  const auto write = [&](const auto& self, const Members& level) -> void {
    for (const std::uint32_t node : level.nodes) {
      out << "  n" << node << " [";
      nodeAttributes(graph.nodes[node]);
      out << "];\n";
    }
    for (const std::uint32_t group : level.groups) {
      out << "  subgraph cluster" << group << " {\n  graph [";
      groupAttributes(graph.groups[group]);
      out << "];\n";
      self(self, members[group]);
      out << "  }\n";
    }
  };
  write(write, members.back());
}

const char* rankDirection(const Graph& graph) { return graph.direction == Graph::Direction::Right ? "LR" : "TB"; }

QString rankingOf(const GraphEdge& edge) {
  return edge.weight == 0 ? QStringLiteral("constraint=false") : QStringLiteral("weight=%1").arg(edge.weight);
}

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

/// A DOT string that Graphviz shows as it is: it would otherwise act on backslashes and character entities.
QString quoted(const QString& text) {
  constexpr qsizetype longestPiece = 2000; // Its lexer refuses very long strings.
  QString result = "\"";
  qsizetype pieceStart = 0;
  for (const QChar letter : printable(text)) {
    if (result.size() - pieceStart > longestPiece && !letter.isLowSurrogate())
      pieceStart = (result += "\" + \"").size();
    if (letter == '\n')
      result += "\\n";
    else if (letter == '&')
      result += "&amp;";
    else if (letter == '"' || letter == '\\')
      result += '\\' + QString(letter);
    else
      result += letter;
  }
  return result + '"';
}

QString colourAttributes(const QColor& line, const QColor& fill) {
  return "color=" + quoted(line.name()) + ", fillcolor=" + quoted(fill.name());
}

QString toneAttributes(Tone tone, const Theme& theme) {
  return colourAttributes(colourOf(tone, theme), theme.tint(colourOf(tone, theme)));
}

const char* shapeAttributes(Shape shape) {
  return shape == Shape::Hexagon ? ", shape=hexagon" : shape == Shape::Rounded ? ", style=\"filled,rounded\"" : "";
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

QString dotSource(const Graph& graph, llvm::function_ref<bool(std::uint32_t)> wanted, const QString& caption,
                  std::span<const std::pair<std::optional<std::uint32_t>, QString>> notes, const Theme& theme) {
  QString source;
  QTextStream out(&source);
  const QString font = "fontname=\"sans-serif\", fontsize=11, fontcolor=" + quoted(theme.text.name());
  out << "digraph {\n  graph [label=" << quoted(caption)
      << ", labelloc=t, labeljust=l, rankdir=" << rankDirection(graph)
      << ", bgcolor=" << quoted(theme.background.name()) << ", " << font << "];\n  node [shape=box, style=filled, "
      << font << "];\n  edge [" << font << "];\n";
  writeNodes(
      out, graph, wanted,
      [&](const GraphNode& node) {
        out << "label=" << quoted((QStringList(node.title) + node.details).join('\n')) << ", "
            << toneAttributes(node.tone, theme) << shapeAttributes(node.shape);
      },
      [&](const GraphGroup& group) {
        out << "label=" << quoted(group.title) << ", " << toneAttributes(group.tone, theme);
      });
  for (const GraphEdge& edge : graph.edges) {
    if (!wanted(edge.from) || !wanted(edge.to)) continue;
    out << "  n" << edge.from << " -> n" << edge.to << " [" << rankingOf(edge)
        << ", color=" << quoted(colourOf(edge.tone, theme).name()) << (edge.dashed ? ", style=dashed" : "")
        << (edge.label.isEmpty() ? QString() : ", label=" + quoted(edge.label)) << "];\n";
  }
  for (const auto& [index, note] : llvm::enumerate(notes)) {
    const QString colours = colourAttributes(theme.noteBorder, theme.noteFill);
    out << "  note" << index << " [shape=note, label=" << quoted(note.second) << ", " << colours << "];\n";
    if (note.first)
      out << "  note" << index << " -> n" << *note.first << " [style=dotted, arrowhead=dot, " << colours << "];\n";
  }
  if (!graph.legend.empty()) {
    out << "  subgraph cluster_legend {\n  graph [label=\"Legend\", color=" << quoted(theme.grid.name()) << "];\n";
    for (const auto& [index, entry] : llvm::enumerate(graph.legend)) {
      const QString sample = entry.shape == Shape::Line ? "── " : entry.shape == Shape::DashedLine ? "╌╌ " : "";
      out << "  legend" << index << " [label=" << quoted(sample + entry.text) << ", "
          << (sample.isEmpty() ? toneAttributes(entry.tone, theme) + shapeAttributes(entry.shape)
                               : "shape=plain, style=solid, fontcolor=" + quoted(colourOf(entry.tone, theme).name()))
          << "];\n";
    }
    out << "  }\n";
  }
  out << "}\n";
  return source;
}

} // namespace irscope
