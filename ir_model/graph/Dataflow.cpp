#include "ir_model/graph/Dataflow.h"

#include "ir_model/graph/GroupTree.h"
#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/snapshot/Symbols.h"
#include "ir_model/support/Counted.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <ranges>

namespace irscope {
namespace {

using Item = GroupTree::Item;
using Node = FlowGraph::Node;
constexpr std::uint32_t none = FlowGraph::none;

/// The arguments of a function that has more, such as a model's weights, would bury its ops, so they are left out.
constexpr std::uint32_t maxArgumentNodes = 16;
/// Graphviz is slow on dense graphs, so fewer groups open by themselves until the edges fit too.
constexpr std::uint32_t maxEdgesPerNode = 3;
constexpr std::size_t maxLabelBytes = 44;
constexpr std::size_t maxTooltipBytes = 600;

/// The end of a layer's name, which is the part that tells it from its neighbours.
std::string tailOf(std::string_view layer) {
  constexpr std::size_t maxBytes = 28;
  return abridged(layer.size() <= maxBytes ? layer : layer.substr(layer.rfind('/') + 1), maxBytes);
}

/// What tells an op without regions from others of its name: its callee, its value, or its layer.
std::string detailOf(const Snapshot& snapshot, OpId id, std::string_view layer) {
  constexpr std::size_t maxBytesSearched = 300;
  const Op& op = snapshot.op(id);
  llvm::StringRef text = snapshot.ownText(id).front();
  Lexer lexer(text.take_front(snapshot.name(id).ends_with("call") ? maxBytesSearched : 0));
  while (const Token token = lexer.next())
    if (token.kind == TokenKind::Symbol) return abridged(token.text, maxLabelBytes);
  if (!op.uses.empty() || op.results.empty()) return tailOf(layer);
  text.consume_front("()");
  return abridged(text.ltrim(" :"), maxLabelBytes);
}

/// "mulf, addf": the commonest kinds among some ops and those nested in them, from a sample of them.
std::string commonKinds(const FlowSource& source, std::span<const OpRef> ops, bool nestedOnly) {
  constexpr std::size_t sample = 300, shown = 3;
  std::vector<std::pair<std::string_view, std::uint32_t>> counts;
  std::size_t seen = 0;
  for (const OpRef ref : ops) {
    const Snapshot& snapshot = source.of(ref.side);
    for (const OpId op :
         nestedOnly ? snapshot.descendants(ref.op) : IdRange<OpId>{ref.op, idAt<OpId>(indexOf(ref.op) + 1)}) {
      if (++seen > sample) break;
      const llvm::StringRef name = snapshot.name(op);
      if (isConstant(snapshot, op) || name.ends_with("yield") || name.ends_with("return")) continue;
      const std::string_view word = name.substr(name.find('.') + 1);
      const auto found = std::ranges::find(counts, word, &decltype(counts)::value_type::first);
      ++(found == counts.end() ? counts.emplace_back(word, 0) : *found).second;
    }
  }
  std::ranges::stable_sort(counts, std::greater(), &decltype(counts)::value_type::second);
  const bool hasMore = counts.size() > shown;
  counts.resize(std::min(counts.size(), shown));
  return llvm::join(llvm::make_first_range(counts), ", ") + (hasMore ? ", …" : "");
}

class Builder {
public:
  Builder(const FlowSource& source, const DataflowOptions& options, const Neighbourhood* neighbourhood)
      : m_source(source), m_neighbourhood(neighbourhood), m_tree(source, options, neighbourhood) {}

  FlowGraph build() {
    for (const Side side : sides()) m_graph.nodeOfOp[indexOf(side)].assign(m_source.of(side).ops().size(), none);
    for (const Item* root : m_tree.roots()) add(*root, none);
    if (m_source.diff) placeKeptOps();
    for (const Side side : sides()) addEdges(side);
    finishEdges();
    if (m_hiddenArguments > 0) m_graph.omitted = counted(m_hiddenArguments, "argument") + " left out";
    return std::move(m_graph);
  }

private:
  struct Traffic {
    std::uint32_t edge = 0;
    ValueId first = ValueId::None;
    bool carriesSeveral = false;
    std::array<bool, 2> onSide{};
  };

  llvm::SmallVector<Side, 2> sides() const {
    return m_source.diff ? llvm::SmallVector<Side, 2>{Side::After, Side::Before}
                         : llvm::SmallVector<Side, 2>{m_source.side};
  }

  std::string titleOf(OpRef ref) const {
    const Snapshot& snapshot = m_source.of(ref.side);
    const std::string_view symbol = symbolOf(snapshot, ref.op);
    return llvm::formatv("{0}{1}{2}", snapshot.name(ref.op), symbol.empty() ? "" : " @", symbol);
  }

  std::string titleOf(const Item& item) const {
    if (item.key.kind == GroupKey::Kind::Regions) return titleOf(item.key.first);
    if (item.key.kind == GroupKey::Kind::Layer) return item.layer.substr(item.layer.rfind('/') + 1);
    const auto line = [&](OpRef ref) { return m_source.of(ref.side).line(ref.op); };
    const auto last = std::ranges::find(std::views::reverse(item.members), item.key.first.side, &OpRef::side);
    return llvm::formatv("lines {0}–{1}", line(item.key.first), line(*last));
  }

  Node nodeFor(OpRef ref, std::uint32_t group) const {
    const Snapshot& snapshot = m_source.of(ref.side);
    const Op& op = snapshot.op(ref.op);
    Node node{Node::Kind::Op, ref, titleOf(ref), {}, {}, m_source.kind(ref), group};
    const ByteRange head{op.text.begin,
                         op.regions.empty() ? op.locationBegin : snapshot.region(op.regions.first).text.begin};
    const std::string layer = layerOf(snapshot, ref.op);
    node.tooltip = llvm::formatv("line {0}{1}{2}\n{3}", snapshot.line(ref.op), layer.empty() ? "" : ", ", layer,
                                 abridged(snapshot.text(head), maxTooltipBytes));
    if (std::string detail = op.regions.empty() ? detailOf(snapshot, ref.op, layer) : ""; !detail.empty())
      node.details.push_back(std::move(detail));
    node.hasHiddenNeighbours = m_neighbourhood && std::ranges::binary_search(m_neighbourhood->frontier, ref.op);
    return node;
  }

  std::uint32_t addNode(Node node) {
    m_graph.nodes.push_back(std::move(node));
    return m_graph.nodes.size() - 1;
  }

  void addClosed(const Item& item, std::uint32_t group) {
    const bool isOp = item.members.empty();
    Node node =
        isOp ? nodeFor(item.key.first, group)
             : Node{Node::Kind::ClosedGroup, item.key.first, titleOf(item), {}, item.layer, ChangeKind::Same, group};
    if (item.isGroup()) {
      if (!m_neighbourhood) node.opens = item.key;
      node.details.push_back(commonKinds(m_source, m_tree.opsOf(item), isOp));
      const std::uint32_t changes = m_tree.changesIn(item);
      if (!isOp || item.key.ops > 16) node.details.push_back(counted(item.key.ops, "op"));
      if (changes > 0 && node.change == ChangeKind::Same) {
        node.change = changeOf(item);
        if (node.change == ChangeKind::Changed) node.details.push_back(counted(changes, "difference"));
      }
      std::erase(node.details, "");
    }
    const std::uint32_t index = addNode(std::move(node));
    for (const OpRef ref : m_tree.opsOf(item))
      std::fill_n(m_graph.nodeOfOp[indexOf(ref.side)].begin() + indexOf(ref.op),
                  m_source.of(ref.side).descendants(ref.op).size() + 1, index);
  }

  /// Of a group that holds differences.
  ChangeKind changeOf(const Item& item) const {
    for (const ChangeKind kind : {ChangeKind::Added, ChangeKind::Removed})
      if (std::ranges::all_of(m_tree.opsOf(item), [&](OpRef op) { return m_source.kind(op) == kind; })) return kind;
    return ChangeKind::Changed;
  }

  void add(const Item& item, std::uint32_t parent) {
    if (!item.isOpen) return addClosed(item, parent);
    const OpRef ref = item.key.first;
    const bool isOp = item.members.empty();
    const auto group = static_cast<std::uint32_t>(m_graph.groups.size());
    m_graph.groups.push_back({titleOf(item), ref, isOp ? m_source.kind(ref) : ChangeKind::Same, parent,
                              m_neighbourhood ? std::nullopt : std::optional(item.key)});
    if (isOp) {
      const Op& op = m_source.of(ref.side).op(ref.op);
      // An op without operands and results, such as a function, needs no node beside its group.
      if (!op.uses.empty() || !op.results.empty())
        m_graph.nodeOfOp[indexOf(ref.side)][indexOf(ref.op)] = addNode(nodeFor(ref, group));
      m_groupOf[ref] = group;
    }
    for (const Item* part : item.parts) add(*part, group);
  }

  /// An op that both sides have is drawn once, where it is now.
  void placeKeptOps() {
    const Snapshot& before = m_source.of(Side::Before);
    std::vector<std::uint32_t>& nodes = m_graph.nodeOfOp[indexOf(Side::Before)];
    for (const OpId op : before.ops()) {
      const OpId parent = before.op(op).parent;
      if (const OpId other = m_source.diff->counterpart(Side::Before, op); other != OpId::None) {
        nodes[indexOf(op)] = m_graph.nodeOf({Side::After, other});
      } else if (nodes[indexOf(op)] == none && parent != OpId::None &&
                 !m_groupOf.contains(drawnAs({Side::Before, parent}))) {
        nodes[indexOf(op)] = nodes[indexOf(parent)];
      }
    }
  }

  OpRef drawnAs(OpRef ref) const {
    const OpId other =
        m_source.diff && ref.side == Side::Before ? m_source.diff->counterpart(ref.side, ref.op) : OpId::None;
    return other == OpId::None ? ref : OpRef{Side::After, other};
  }

  /// Made when its first use is met, so an unused argument has none.
  std::uint32_t argumentNode(Side side, ValueId id) {
    if (const ValueId other = m_source.diff && side == Side::Before ? m_source.diff->counterpart(id) : ValueId::None;
        other != ValueId::None)
      return argumentNode(Side::After, other);
    const auto [entry, isNew] = m_arguments[indexOf(side)].try_emplace(indexOf(id), none);
    const Snapshot& snapshot = m_source.of(side);
    const Value& value = snapshot.value(id);
    const auto group = isNew ? m_groupOf.find(drawnAs({side, value.op})) : m_groupOf.end();
    if (group == m_groupOf.end() || value.block == BlockId::None) return entry->second;
    const bool isEntry = snapshot.region(snapshot.block(value.block).region).entry == value.block;
    if (!m_neighbourhood && (!isEntry || snapshot.block(value.block).arguments.size() > maxArgumentNodes)) {
      ++m_hiddenArguments;
      return none;
    }
    const std::string name(snapshot.text(value.name));
    return entry->second = addNode({Node::Kind::Argument,
                                    {side, value.op},
                                    name,
                                    {},
                                    name + ": " + abridged(typeOf(snapshot, id), maxTooltipBytes),
                                    ChangeKind::Same,
                                    group->second});
  }

  /// The results of an open op leave from the op that yields them.
  std::uint32_t sourceNode(Side side, ValueId id) {
    const Snapshot& snapshot = m_source.of(side);
    const OpId owner = snapshot.value(id).op;
    const std::uint32_t node = m_graph.nodeOf({side, owner});
    if (!snapshot.isResult(id)) return node != none ? node : argumentNode(side, id);
    const Op& op = snapshot.op(owner);
    if (op.regions.size() != 1) return node;
    const OpId last = idAt<OpId>(indexOf(op.subtreeEnd) - 1);
    const bool yields = snapshot.op(last).parent == owner && snapshot.op(last).uses.size() == op.results.size();
    return yields && m_graph.nodeOf({side, last}) != none ? m_graph.nodeOf({side, last}) : node;
  }

  void addEdges(Side side) {
    const Snapshot& snapshot = m_source.of(side);
    for (const UseId id : snapshot.uses()) {
      const Use& use = snapshot.use(id);
      const std::uint32_t to = m_graph.nodeOf({side, use.user});
      const std::uint32_t from = to == none || use.value == ValueId::None ? none : sourceNode(side, use.value);
      if (from == none) continue;
      const OpId source = snapshot.value(use.value).op;
      const bool isResult = snapshot.isResult(use.value);
      if (from == to &&
          !(isResult && source == use.user && m_graph.nodes[to].kind == Node::Kind::Op && !m_graph.nodes[to].opens))
        continue;
      const auto [entry, isNew] =
          m_traffic.try_emplace({from, to}, Traffic{static_cast<std::uint32_t>(m_graph.edges.size()), use.value});
      if (isNew)
        m_graph.edges.push_back({.from = from,
                                 .to = to,
                                 .user = {side, use.user},
                                 .source = source,
                                 .leadsBack = isResult && source >= use.user});
      Traffic& traffic = entry->second;
      traffic.onSide[indexOf(side)] = true;
      traffic.carriesSeveral |= side == m_graph.edges[traffic.edge].user.side && use.value != traffic.first;
    }
  }

  void finishEdges() {
    for (const auto& [ends, traffic] : m_traffic) {
      FlowGraph::Edge& edge = m_graph.edges[traffic.edge];
      const Snapshot& snapshot = m_source.of(edge.user.side);
      const std::string_view type = typeOf(snapshot, traffic.first);
      const char* others = traffic.carriesSeveral ? " and others" : "";
      edge.label = abridged(type, maxLabelBytes) + (traffic.carriesSeveral && !type.empty() ? ", …" : "");
      edge.tooltip = llvm::formatv("{0}{1}{2}{3}", snapshot.text(snapshot.value(traffic.first).name),
                                   type.empty() ? "" : ": ", expandAliases(snapshot, type, maxTooltipBytes), others);
      if (m_source.diff && traffic.onSide[0] != traffic.onSide[1])
        edge.change = traffic.onSide[indexOf(Side::Before)] ? ChangeKind::Removed : ChangeKind::Added;
    }
  }

  const FlowSource& m_source;
  const Neighbourhood* m_neighbourhood;
  const GroupTree m_tree;
  FlowGraph m_graph;
  std::map<OpRef, std::uint32_t> m_groupOf; ///< Of each op that is open.
  std::array<llvm::DenseMap<std::uint32_t, std::uint32_t>, 2> m_arguments;
  llvm::DenseMap<std::pair<std::uint32_t, std::uint32_t>, Traffic> m_traffic;
  std::uint32_t m_hiddenArguments = 0;
};

} // namespace

FlowGraph dataflowGraph(const FlowSource& source, const DataflowOptions& options) {
  if (options.reach != Reach::Everything) {
    const Neighbourhood neighbourhood = neighbourhoodOf(*source.snapshot, options);
    FlowGraph graph = Builder(source, options, &neighbourhood).build();
    if (!neighbourhood.frontier.empty()) graph.omitted = "ops marked ⋯ lead to more";
    return graph;
  }
  // What the user opened does not count, or opening one group would close another.
  DataflowOptions unasked{options.showsConstants, options.groupsLayers, options.budget, options.root};
  FlowGraph graph = Builder(source, unasked, nullptr).build();
  while (graph.edges.size() > std::size_t{options.budget} * maxEdgesPerNode && unasked.budget > 1) {
    unasked.budget /= 2;
    graph = Builder(source, unasked, nullptr).build();
  }
  if (options.opened.empty() && !options.revealed) return graph;
  DataflowOptions asked = options;
  asked.budget = unasked.budget;
  return Builder(source, asked, nullptr).build();
}

OpId findOp(const Snapshot& snapshot, std::string_view text, OpId start) {
  const auto holdsText = [&](llvm::StringRef part) { return part.contains_insensitive(text); };
  const std::uint32_t count = snapshot.ops().size();
  for (std::uint32_t step = 0; step < count; ++step) {
    const OpId op = idAt<OpId>((std::uint64_t{start == OpId::None ? 0 : indexOf(start) + 1} + step) % count);
    if (holdsText(snapshot.name(op)) || llvm::any_of(snapshot.ownText(op), holdsText) ||
        holdsText(layerOf(snapshot, op)))
      return op;
  }
  return OpId::None;
}

} // namespace irscope
