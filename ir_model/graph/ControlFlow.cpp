#include "ir_model/graph/ControlFlow.h"

#include "ir_model/snapshot/Symbols.h"
#include "ir_model/support/Counted.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t opsListed = 4;
constexpr std::size_t opsInTooltip = 24;
constexpr std::size_t maxLineBytes = 44;
constexpr std::size_t maxTooltipLineBytes = 100;

bool branches(const Snapshot& snapshot, RegionId region) {
  const BlockId entry = snapshot.region(region).entry;
  return entry != BlockId::None && snapshot.block(entry).next != BlockId::None;
}

std::string lineOf(const Snapshot& snapshot, OpId id, std::size_t limit) {
  const Op& op = snapshot.op(id);
  return abridged(snapshot.text({op.text.begin,
                                 op.regions.empty() ? op.locationBegin : snapshot.region(op.regions.first).text.begin}),
                  limit);
}

/// The blocks of one region, numbered in the order of the text.
class RegionFlow {
public:
  struct Branch {
    std::uint32_t from = 0, to = 0;
    OpId op = OpId::None;
    std::uint32_t number = 0; ///< Among the op's successors.
  };

  RegionFlow(const Snapshot& snapshot, RegionId region) {
    for (BlockId block = snapshot.region(region).entry; block != BlockId::None; block = snapshot.block(block).next)
      blocks.push_back(block);
    m_out.resize(blocks.size());
    m_in.resize(blocks.size());
    for (std::uint32_t from = 0; from < blocks.size(); ++from) {
      for (const OpId op : snapshot.opsIn(blocks[from])) {
        for (const auto [number, successor] : llvm::enumerate(snapshot.successors(op))) {
          const auto found = std::ranges::lower_bound(blocks, successor.block);
          if (found == blocks.end() || *found != successor.block) continue;
          const auto to = static_cast<std::uint32_t>(found - blocks.begin());
          branches.push_back({from, to, op, static_cast<std::uint32_t>(number)});
          m_out[from].push_back(to);
          m_in[to].push_back(from);
        }
      }
    }
  }

  /// All blocks if they fit, else the nearest to `start`. Ascending.
  std::vector<std::uint32_t> nearest(std::uint32_t start, std::size_t budget) const {
    llvm::SetVector<std::uint32_t> found;
    found.insert(start);
    for (std::uint32_t block = 0; block < blocks.size() && blocks.size() <= budget; ++block) found.insert(block);
    for (std::size_t next = 0; next < found.size(); ++next)
      for (const std::uint32_t block : llvm::concat<const std::uint32_t>(m_out[found[next]], m_in[found[next]]))
        if (found.size() < budget) found.insert(block);
    std::vector<std::uint32_t> sorted(found.begin(), found.end());
    std::ranges::sort(sorted);
    return sorted;
  }

  /// When each block is left by a search in depth from the entry. A branch to a block that is left no sooner closes a
  /// loop.
  std::vector<std::uint32_t> postorder() const {
    std::vector<std::uint32_t> order(blocks.size());
    std::vector<std::uint32_t> visitedSuccessors(blocks.size());
    std::vector<bool> seen(blocks.size());
    std::uint32_t finished = 0;
    for (std::uint32_t root = 0; root < blocks.size(); ++root) {
      std::vector<std::uint32_t> path;
      const auto enter = [&](std::uint32_t block) {
        if (!seen[block]) path.push_back(block);
        seen[block] = true;
      };
      for (enter(root); !path.empty();) {
        const std::uint32_t block = path.back();
        if (visitedSuccessors[block] < m_out[block].size()) {
          enter(m_out[block][visitedSuccessors[block]++]);
        } else {
          order[block] = finished++;
          path.pop_back();
        }
      }
    }
    return order;
  }

  std::vector<BlockId> blocks;
  std::vector<Branch> branches;

private:
  std::vector<llvm::SmallVector<std::uint32_t, 2>> m_out, m_in;
};

FlowGraph::Node nodeFor(const Snapshot& snapshot, Side side, BlockId id) {
  const Block& block = snapshot.block(id);
  const std::vector<OpId> ops(snapshot.opsIn(id).begin(), snapshot.opsIn(id).end());
  FlowGraph::Node node{FlowGraph::Node::Kind::Block,
                       {side, ops.empty() ? snapshot.region(block.region).owner : ops.front()},
                       block.label.empty() ? "entry" : std::string(snapshot.text(block.label))};
  node.tooltip = block.header.empty() ? node.title : abridged(snapshot.text(block.header), maxTooltipLineBytes);
  for (const auto [index, op] : llvm::enumerate(ops)) {
    if (index < opsInTooltip) node.tooltip += "\n  " + lineOf(snapshot, op, maxTooltipLineBytes);
    if (index == opsInTooltip) node.tooltip += "\n  …";
    if (ops.size() <= opsListed || index + 2 < opsListed || index + 1 == ops.size()) {
      node.details.push_back(lineOf(snapshot, op, maxLineBytes));
    } else if (index + 2 == opsListed) {
      node.details.push_back("… " + counted(ops.size() + 1 - opsListed, "op"));
    }
  }
  return node;
}

std::string labelOf(const Snapshot& snapshot, const RegionFlow::Branch& branch) {
  const std::size_t count = snapshot.successors(branch.op).size();
  if (count == 1) return {};
  const llvm::StringRef name = snapshot.name(branch.op);
  if (count == 2 && name.ends_with("br")) return branch.number == 0 ? "true" : "false";
  return name.ends_with("switch") && branch.number == 0 ? "default" : llvm::formatv("#{0}", branch.number).str();
}

/// Returns the number of blocks that were left out.
std::size_t addRegion(FlowGraph& graph, const Snapshot& snapshot, Side side, RegionId region, OpId focus,
                      std::size_t budget) {
  const RegionFlow flow(snapshot, region);
  if (budget == 0 || flow.blocks.empty()) return flow.blocks.size();
  const OpId owner = snapshot.region(region).owner;
  const std::string_view symbol = symbolOf(snapshot, owner);
  graph.groups.push_back(
      {llvm::formatv("{0}{1}{2}", snapshot.name(owner), symbol.empty() ? "" : " @", symbol), {side, owner}});

  const auto focused =
      std::ranges::find_if(flow.blocks, [&](BlockId block) { return snapshot.block(block).ops.contains(focus); });
  const std::vector<std::uint32_t> drawn =
      flow.nearest(focused == flow.blocks.end() ? 0 : focused - flow.blocks.begin(), budget);
  std::vector<std::uint32_t> nodes(flow.blocks.size(), FlowGraph::none);
  for (const std::uint32_t block : drawn) {
    nodes[block] = graph.nodes.size();
    graph.nodes.push_back(nodeFor(snapshot, side, flow.blocks[block]));
    graph.nodes.back().group = graph.groups.size() - 1;
    for (const OpId op : snapshot.block(flow.blocks[block]).ops)
      graph.nodeOfOp[indexOf(side)][indexOf(op)] = nodes[block];
  }

  const std::vector<std::uint32_t> order = flow.postorder();
  for (const RegionFlow::Branch& branch : flow.branches) {
    const std::uint32_t from = nodes[branch.from];
    const std::uint32_t to = nodes[branch.to];
    if (from != FlowGraph::none && to != FlowGraph::none) {
      graph.edges.push_back({.from = from,
                             .to = to,
                             .label = labelOf(snapshot, branch),
                             .tooltip = lineOf(snapshot, branch.op, maxTooltipLineBytes),
                             .user = graph.nodes[to].op,
                             .source = branch.op,
                             .leadsBack = order[branch.to] >= order[branch.from]});
    } else if (from != to) {
      graph.nodes[std::min(from, to)].hasHiddenNeighbours = true;
    }
  }
  return flow.blocks.size() - drawn.size();
}

} // namespace

RegionId branchingRegionNear(const Snapshot& snapshot, OpId start) {
  for (OpId op = start; op != OpId::None && snapshot.op(op).block != BlockId::None; op = snapshot.op(op).parent)
    if (const RegionId region = snapshot.block(snapshot.op(op).block).region; branches(snapshot, region)) return region;
  for (const OpId first : {start == OpId::None ? OpId{0} : start, OpId{0}})
    for (const OpId op : IdRange<OpId>{first, snapshot.ops().last})
      for (const RegionId region : snapshot.op(op).regions)
        if (branches(snapshot, region)) return region;
  return RegionId::None;
}

std::vector<RegionId> regionsWorthDrawing(const Snapshot& snapshot) {
  std::vector<RegionId> branching, bodies;
  for (const OpId op : snapshot.ops()) {
    const llvm::StringRef name = snapshot.name(op);
    for (const RegionId region : snapshot.op(op).regions) {
      if (branches(snapshot, region)) branching.push_back(region);
      if (name.ends_with("func") || name == "define") bodies.push_back(region);
    }
  }
  return branching.empty() ? bodies : branching;
}

FlowGraph controlFlowGraph(const Snapshot& snapshot, Side side, std::span<const RegionId> regions, OpId focus,
                           std::uint32_t budget) {
  FlowGraph graph;
  graph.nodeOfOp[indexOf(side)].assign(snapshot.ops().size(), FlowGraph::none);
  std::size_t leftOut = 0;
  for (const RegionId region : regions)
    leftOut += addRegion(graph, snapshot, side, region, focus, budget - graph.nodes.size());
  if (leftOut > 0) graph.omitted = counted(leftOut, "block") + " left out";
  return graph;
}

} // namespace irscope
