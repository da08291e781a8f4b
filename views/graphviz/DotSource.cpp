#include "views/graphviz/DotSource.h"

#include <QTextStream>

namespace irscope {
namespace {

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
