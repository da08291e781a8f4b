#include "views/graphviz/Graph.h"

#include "views/graphviz/DotSource.h"
#include "views/graphviz/GraphLayout.h"

#include <QPainterPathStroker>

#include <map>

namespace irscope {
namespace {

constexpr double leastTextScale = 0.3;

void paintLabel(Surface& surface, QPointF at, const QString& text, TextStyle style, const QColor& colour) {
  style.colour = colour;
  surface.text(at, elided(text, style, maxLabelWidth), style);
}

class GraphPicture final : public Picture {
public:
  GraphPicture(Graph graph, GraphLayout layout);

  QRectF bounds() const override { return m_layout.bounds; }
  std::vector<LegendEntry> legend() const override { return m_graph.legend; }
  QString describe(const QRectF& part) const override;
  void paint(const PaintRequest& request) const override;
  std::optional<QRectF> locate(const Subject& subject) const override;
  std::optional<Pick> pick(QPointF pixel, const Viewport& view) const override;
  std::optional<Pick> neighbour(const Subject& from, QPoint direction) const override;
  std::optional<QString> dot(const QRectF& part, const QString& caption, const Marks& marks,
                             const Theme& theme) const override;

private:
  using Item = std::pair<Pick::Kind, std::uint32_t>;

  std::optional<Item> find(const Subject& subject) const;
  Pick pickNode(std::uint32_t index) const {
    return {m_graph.nodes[index].subject, m_graph.nodes[index].tooltip, index};
  }
  QRectF edgeBounds(std::uint32_t index) const {
    return m_layout.edges[index].curve.controlPointRect().adjusted(-10, -10, 10, 10);
  }
  void paintGroup(const PaintRequest& request, std::uint32_t index, bool selected, bool detailed) const;
  void paintEdge(const PaintRequest& request, std::uint32_t index, bool selected, bool detailed) const;
  void paintNode(const PaintRequest& request, std::uint32_t index, bool selected, bool detailed) const;

  Graph m_graph;
  GraphLayout m_layout;
  std::map<Subject, Item> m_items;
  std::vector<std::uint32_t> m_groupsOutsideIn;
};

GraphPicture::GraphPicture(Graph graph, GraphLayout layout) : m_graph(std::move(graph)), m_layout(std::move(layout)) {
  for (const auto& [index, node] : llvm::enumerate(m_graph.nodes))
    m_items.try_emplace(node.subject, Pick::Kind::Node, index);
  for (const auto& [index, group] : llvm::enumerate(m_graph.groups)) {
    if (m_layout.groups[index].isEmpty()) continue;
    m_items.try_emplace(group.subject, Pick::Kind::Group, index);
    m_groupsOutsideIn.push_back(index);
  }
  for (auto&& [index, edge] : llvm::enumerate(m_graph.edges)) {
    const Subject &from = m_graph.nodes[edge.from].subject, &to = m_graph.nodes[edge.to].subject;
    if (edge.subject.op == OpId::None && from.side == to.side) edge.subject = {to.side, to.op, from.op};
    m_items.try_emplace(edge.subject, Pick::Kind::Edge, index);
  }
  std::ranges::sort(m_groupsOutsideIn, std::greater(),
                    [this](std::uint32_t group) { return m_layout.groups[group].width(); });
}

std::optional<GraphPicture::Item> GraphPicture::find(const Subject& subject) const {
  if (subject.op == OpId::None) return std::nullopt;
  if (const auto found = m_items.find(subject); found != m_items.end()) return found->second;
  if (subject.source != OpId::None) return find({subject.side, subject.op});
  const std::optional<std::uint32_t> node = m_graph.standIn ? m_graph.standIn(subject) : std::nullopt;
  return node ? std::optional(Item(Pick::Kind::Node, *node)) : std::nullopt;
}

std::optional<QRectF> GraphPicture::locate(const Subject& subject) const {
  const std::optional<Item> item = find(subject);
  if (!item) return std::nullopt;
  if (item->first == Pick::Kind::Node) return m_layout.nodes[item->second];
  if (item->first == Pick::Kind::Group) return m_layout.groups[item->second];
  return QRectF(m_layout.edges[item->second].curve.pointAtPercent(0.5) - QPointF(1, 1), QSizeF(2, 2));
}

QString GraphPicture::describe(const QRectF& part) const {
  const auto shown = std::ranges::count_if(m_layout.nodes, [&](const QRectF& node) { return part.intersects(node); });
  return QStringLiteral("%L1 of %L2 nodes").arg(shown).arg(m_layout.nodes.size());
}

void GraphPicture::paintGroup(const PaintRequest& request, std::uint32_t index, bool selected, bool detailed) const {
  const GraphGroup& group = m_graph.groups[index];
  const QRectF& box = m_layout.groups[index];
  const Theme& theme = request.theme;
  const QColor colour = colourOf(group.tone, theme);
  request.surface.pushSubject(group.subject, [&] { return group.tooltip; });
  request.surface.rect(box, theme.tint(colour, 0.07),
                       selected ? Stroke{theme.accent, 2.5} : Stroke{theme.tint(colour, 0.5)}, detailed ? 7 : 0);
  if (detailed)
    paintLabel(request.surface, box.topLeft() + QPointF(9, 12), group.title, groupTitleStyle, theme.faintText);
  request.surface.pop();
}

void GraphPicture::paintEdge(const PaintRequest& request, std::uint32_t index, bool selected, bool detailed) const {
  const GraphEdge& edge = m_graph.edges[index];
  const EdgeRoute& route = m_layout.edges[index];
  const bool quiet = edge.tone == Tone::Plain || edge.tone == Tone::Faint;
  const QColor colour = selected && quiet ? request.theme.accent : colourOf(edge.tone, request.theme);
  request.surface.pushSubject(edge.subject, [&] { return edge.tooltip; });
  request.surface.path(route.curve, {}, {colour, selected || !quiet ? 2.0 : 1.0, edge.dashed && detailed});
  if (detailed) request.surface.arrowHead(route.curve.currentPosition(), route.tip, colour, 8);
  if (detailed && route.label)
    paintLabel(request.surface, *route.label, edge.label, edgeLabelStyle, quiet ? request.theme.faintText : colour);
  request.surface.pop();
}

void GraphPicture::paintNode(const PaintRequest& request, std::uint32_t index, bool selected, bool detailed) const {
  const GraphNode& node = m_graph.nodes[index];
  const QRectF& box = m_layout.nodes[index];
  const Theme& theme = request.theme;
  Surface& surface = request.surface;
  const QColor colour = colourOf(node.tone, theme);
  if (!detailed) return surface.rect(box, selected ? theme.accent : theme.tint(colour, 0.7));

  const QColor fill = theme.tint(colour, node.tone == Tone::Plain ? 0.1 : 0.2);
  surface.pushSubject(node.subject, [&] { return node.tooltip; });
  if (node.stacked) paintShape(surface, node.shape, box.translated(3, 3), fill, {colour});
  if (selected) paintShape(surface, node.shape, box.adjusted(-3, -3, 3, 3), theme.selectionFill, {theme.accent, 2.5});
  paintShape(surface, node.shape, box, fill, {colour, node.tone == Tone::Error ? 2.0 : 1.0});
  QPointF at(box.center().x(), box.top() + 4 + lineHeight(nodeTitleStyle) / 2);
  paintLabel(surface, at, node.title, nodeTitleStyle, node.tone == Tone::Faint ? theme.faintText : theme.text);
  for (const QString& detail : node.details) {
    at.ry() += lineHeight(nodeDetailStyle);
    paintLabel(surface, at, detail, nodeDetailStyle, theme.tint(theme.text, 0.8));
  }
  surface.pop();
}

void GraphPicture::paint(const PaintRequest& request) const {
  std::set<Item> selected;
  for (const Subject& subject : request.selected)
    if (const std::optional<Item> item = find(subject)) selected.insert(*item);
  const auto isSelected = [&](Pick::Kind kind, std::uint32_t index) { return selected.contains({kind, index}); };
  const QRectF& scene = request.view.scene;
  const bool detailed = !request.isThumbnail && request.view.scaleX() >= leastTextScale;

  request.surface.push(request.view.pixels, request.view.transform());
  for (const std::uint32_t index : m_groupsOutsideIn)
    if (scene.intersects(m_layout.groups[index]))
      paintGroup(request, index, isSelected(Pick::Kind::Group, index), detailed);
  for (const auto& [index, edge] : llvm::enumerate(m_graph.edges))
    if (scene.intersects(edgeBounds(index)))
      paintEdge(request, index, isSelected(Pick::Kind::Node, edge.from) || isSelected(Pick::Kind::Node, edge.to),
                detailed);
  for (const auto& [index, box] : llvm::enumerate(m_layout.nodes))
    if (scene.intersects(box)) paintNode(request, index, isSelected(Pick::Kind::Node, index), detailed);
  request.surface.pop();
}

std::optional<Pick> GraphPicture::pick(QPointF pixel, const Viewport& view) const {
  const QPointF point = view.unmap(pixel);
  for (const auto& [index, box] : llvm::enumerate(m_layout.nodes))
    if (box.contains(point)) return pickNode(index);
  QPainterPathStroker stroker;
  stroker.setWidth(8 / view.scaleX());
  for (std::uint32_t index = 0; index < m_graph.edges.size() && view.scaleX() >= leastTextScale; ++index) {
    const GraphEdge& edge = m_graph.edges[index];
    if (edgeBounds(index).contains(point) && stroker.createStroke(m_layout.edges[index].curve).contains(point))
      return Pick{edge.subject, edge.tooltip.isEmpty() ? edge.label : edge.tooltip, index, Pick::Kind::Edge};
  }
  for (const std::uint32_t index : llvm::reverse(m_groupsOutsideIn))
    if (m_layout.groups[index].contains(point))
      return Pick{m_graph.groups[index].subject, m_graph.groups[index].tooltip, index, Pick::Kind::Group};
  return std::nullopt;
}

std::optional<Pick> GraphPicture::neighbour(const Subject& from, QPoint direction) const {
  if (m_graph.nodes.empty()) return std::nullopt;
  const std::optional<Item> item = find(from);
  if (!item) return pickNode(0);
  std::set<std::uint32_t> linked;
  for (const GraphEdge& edge : m_graph.edges)
    if (item->first == Pick::Kind::Node && (edge.from == item->second || edge.to == item->second))
      linked.insert({edge.from, edge.to});
  const bool alongFlow = (direction.x() != 0) == (m_graph.direction == Graph::Direction::Right);

  const QPointF start = locate(from)->center();
  std::optional<std::uint32_t> best;
  std::pair least(true, std::numeric_limits<double>::infinity());
  for (const auto& [index, box] : llvm::enumerate(m_layout.nodes)) {
    const QPointF step = box.center() - start;
    const double ahead = QPointF::dotProduct(step, direction);
    // Along the flow, arrows follow edges; across it, they stay in the rank.
    const std::pair cost(!alongFlow || !linked.contains(index), ahead + 4 * (step.manhattanLength() - ahead));
    if (ahead > 1 && m_graph.nodes[index].subject.op != OpId::None && cost < least) least = cost, best = index;
  }
  return best ? std::optional(pickNode(*best)) : std::nullopt;
}

std::optional<QString> GraphPicture::dot(const QRectF& part, const QString& caption, const Marks& marks,
                                         const Theme& theme) const {
  const auto wanted = [&](std::uint32_t node) { return part.intersects(m_layout.nodes[node]); };
  std::vector<std::pair<std::optional<std::uint32_t>, QString>> notes;
  for (const Callout& note : marks.notes) {
    const std::optional<Item> item = find(note.subject);
    if (note.text.isEmpty() || (note.subject.op != OpId::None && !item)) continue;
    if (!item || item->first == Pick::Kind::Group)
      notes.emplace_back(std::nullopt, note.text);
    else if (const std::uint32_t node = item->first == Pick::Kind::Edge ? m_graph.edges[item->second].to : item->second;
             wanted(node))
      notes.emplace_back(node, note.text);
  }
  return dotSource(m_graph, wanted, caption, notes, theme);
}

} // namespace

llvm::Expected<PicturePtr> drawGraph(Graph graph, std::stop_token stop) {
  llvm::Expected<GraphLayout> layout = layOut(graph, stop);
  if (!layout) return layout.takeError();
  return std::make_shared<const GraphPicture>(std::move(graph), std::move(*layout));
}

} // namespace irscope
