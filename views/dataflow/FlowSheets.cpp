#include "views/dataflow/FlowSheets.h"

#include "ir_model/graph/ControlFlow.h"
#include "ir_model/support/Failure.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

using Kind = FlowGraph::Node::Kind;

/// Graphviz gives each label a node of its own, so past this many edges the types are left to the tooltips.
constexpr std::size_t maxLabelledEdges = 400;
constexpr std::uint32_t exportBudget = 100;
constexpr std::uint32_t exportedBlocks = 300;

Tone toneOf(ChangeKind kind) {
  static constexpr std::array tones{Tone::Plain, Tone::Added, Tone::Removed, Tone::Changed, Tone::Moved};
  return tones[indexOf(kind)];
}

/// Colour is never the only sign of a change.
QString withSign(ChangeKind kind, const std::string& title) {
  static constexpr std::array signs{"", "+ ", "− ", "~ ", "↕ "};
  return QString::fromUtf8(signs[indexOf(kind)]) + toQString(title);
}

GraphNode nodeOf(const FlowGraph::Node& node) {
  GraphNode drawn{
      withSign(node.change, node.title), {}, toQString(node.tooltip), {node.op.side, node.op.op}, toneOf(node.change)};
  for (const std::string& line : node.details) drawn.details += toQString(line);
  if (node.hasHiddenNeighbours) drawn.title += " ⋯";
  if (node.kind == Kind::Argument) drawn.tone = Tone::Faint;
  if (node.kind == Kind::ClosedGroup && node.change == ChangeKind::Same) drawn.tone = Tone::Accent;
  drawn.shape = node.kind == Kind::Argument ? Shape::Hexagon : node.kind == Kind::Op ? Shape::Rounded : Shape::Box;
  drawn.stacked = node.opens.has_value();
  drawn.group = node.group;
  return drawn;
}

std::vector<LegendEntry> legendOf(const FlowGraph& flow) {
  std::vector<LegendEntry> legend;
  const auto addIf = [&](const auto& things, auto test, LegendEntry entry) {
    if (std::ranges::any_of(things, test)) legend.push_back(std::move(entry));
  };
  const auto is = [](Kind kind) { return [kind](const FlowGraph::Node& node) { return node.kind == kind; }; };
  addIf(flow.nodes, is(Kind::Op), {"op", Tone::Plain, Shape::Rounded});
  addIf(flow.nodes, is(Kind::Block), {"block", Tone::Plain, Shape::Box});
  addIf(flow.nodes, is(Kind::Argument), {"argument", Tone::Faint, Shape::Hexagon});
  addIf(flow.nodes, is(Kind::ClosedGroup), {"closed group", Tone::Accent, Shape::Box});
  for (const ChangeKind kind : {ChangeKind::Added, ChangeKind::Removed, ChangeKind::Changed, ChangeKind::Moved})
    addIf(flow.nodes, [kind](const FlowGraph::Node& node) { return node.change == kind; },
          {withSign(kind, std::string(nameOf(kind))), toneOf(kind)});
  addIf(flow.edges, [](const FlowGraph::Edge& edge) { return edge.leadsBack; },
        {"leads back", Tone::Plain, Shape::DashedLine});
  addIf(flow.edges, [](const FlowGraph::Edge& edge) { return edge.change == ChangeKind::Removed; },
        {"former use", Tone::Removed, Shape::DashedLine});
  return legend;
}

} // namespace

llvm::Expected<Sheet> flowSheet(const FlowGraphPtr& flow, const QString& title, Graph::Direction direction,
                                const std::stop_token& stop) {
  Graph graph{.direction = direction, .legend = legendOf(*flow)};
  for (const FlowGraph::Node& node : flow->nodes) graph.nodes.push_back(nodeOf(node));
  for (const FlowGraph::Edge& edge : flow->edges) {
    const bool isLabelled = flow->edges.size() <= maxLabelledEdges;
    graph.edges.push_back({edge.from,
                           edge.to,
                           isLabelled ? toQString(edge.label) : QString(),
                           toQString(edge.tooltip),
                           {edge.user.side, edge.user.op, edge.source},
                           toneOf(edge.change),
                           edge.leadsBack || edge.change == ChangeKind::Removed,
                           edge.leadsBack ? 0 : 1});
  }
  for (const FlowGraph::Group& group : flow->groups)
    graph.groups.push_back({withSign(group.change, group.title),
                            toQString(group.title),
                            {group.op.side, group.op.op},
                            toneOf(group.change),
                            group.parent});
  graph.standIn = [flow](const Subject& subject) {
    const std::uint32_t node = flow->nodeOf({subject.side, subject.op});
    return node == FlowGraph::none ? std::nullopt : std::optional(node);
  };

  Sheet sheet{.title = title};
  if (!flow->omitted.empty()) sheet.facts += toQString(flow->omitted);
  if (llvm::Error error = drawGraph(std::move(graph), stop).moveInto(sheet.picture)) return error;
  return sheet;
}

llvm::Expected<Sheet> dataflowSheet(const FlowSource& source, const FlowPart& part) {
  const DataflowOptions options{.budget = exportBudget,
                                .root = part.function,
                                .reach = part.focus.empty() ? Reach::Everything : Reach::Neighbours,
                                .focus = part.focus,
                                .radius = 3};
  const auto flow = std::make_shared<const FlowGraph>(dataflowGraph(source, options));
  if (flow->nodes.empty()) return failure("{0} holds no ops to draw", source.snapshot->source().name());
  return flowSheet(flow, source.diff ? "Changes in dataflow" : "Dataflow", Graph::Direction::Down);
}

llvm::Expected<Sheet> cfgSheet(const FlowSource& source, const FlowPart& part) {
  const Snapshot& snapshot = *source.snapshot;
  const OpId focus = part.focus.empty() ? OpId::None : part.focus.front();
  std::vector<RegionId> regions = regionsWorthDrawing(snapshot);
  if (part.function != OpId::None) {
    regions = {snapshot.op(part.function).regions.first};
  } else if (const RegionId near = branchingRegionNear(snapshot, focus);
             focus != OpId::None && near != RegionId::None) {
    regions = {near};
  }
  const auto flow =
      std::make_shared<const FlowGraph>(controlFlowGraph(snapshot, source.side, regions, focus, exportedBlocks));
  if (flow->nodes.empty()) return failure("{0} holds no function with blocks", snapshot.source().name());
  return flowSheet(flow, "Control flow", Graph::Direction::Down);
}

} // namespace irscope
