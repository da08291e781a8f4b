#include "ir_model/graph/GroupTree.h"

#include "ir_model/snapshot/OpQueries.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace irscope {
namespace {

/// Up to this many ops of one parent are not worth grouping by layer.
constexpr std::size_t fewOps = 8;
/// A group with more parts than this is cut into runs.
constexpr std::size_t maxParts = 64;
constexpr std::size_t maxRuns = 16;
/// An op with more nested in it than this is never taken for a kernel.
constexpr std::uint32_t maxKernelOps = 200;

/// `layer` up to the end of the part of its path that follows `around`; empty if it has no such part.
std::string_view oneLevelBelow(std::string_view layer, std::string_view around) {
  if (layer.size() <= around.size()) return {};
  return layer.substr(0, layer.find('/', around.size() + 1));
}

} // namespace

GroupTree::GroupTree(const FlowSource& source, const DataflowOptions& options, const Neighbourhood* neighbourhood)
    : m_source(source), m_options(options), m_neighbourhood(neighbourhood) {
  for (const Side side : {Side::Before, Side::After}) {
    if (!source.diff) break;
    std::vector<std::uint32_t>& changes = m_changesBefore[indexOf(side)];
    changes.push_back(0);
    for (const OpId op : source.of(side).ops()) {
      const ChangeKind kind = source.kind({side, op});
      changes.push_back(changes.back() +
                        (side == Side::After ? kind != ChangeKind::Same : kind == ChangeKind::Removed));
    }
  }
  m_roots = options.root == OpId::None ? divide(childrenOf({source.side, topOf(source.side)}), {})
                                       : std::vector{itemFor({source.side, options.root})};
  // A box around everything would say nothing.
  if (m_roots.size() == 1 &&
      source.of(m_roots.front()->key.first.side).name(m_roots.front()->key.first.op).ends_with("module")) {
    expand(*m_roots.front());
    if (!m_roots.front()->parts.empty()) m_roots = std::vector(m_roots.front()->parts);
  }
  if (!neighbourhood) openWithinBudget();
  for (Item* root : m_roots) openAsAsked(*root);
}

std::uint32_t GroupTree::sizeOf(OpRef op) const { return m_source.of(op.side).descendants(op.op).size() + 1; }

std::uint32_t GroupTree::changesIn(const Item& item) const {
  if (!m_source.diff) return 0;
  const auto within = [&](Side side, OpId op) {
    const std::vector<std::uint32_t>& changes = m_changesBefore[indexOf(side)];
    return op == OpId::None ? 0 : changes[indexOf(m_source.of(side).op(op).subtreeEnd)] - changes[indexOf(op)];
  };
  std::uint32_t count = 0;
  for (const OpRef op : opsOf(item))
    count += within(op.side, op.op) + within(opposite(op.side), m_source.diff->counterpart(op.side, op.op));
  return count;
}

bool GroupTree::isDrawn(OpRef op) const {
  const Snapshot& snapshot = m_source.of(op.side);
  if (!m_neighbourhood)
    return m_options.showsConstants || !isConstant(snapshot, op.op) || m_options.revealed == op ||
           m_source.kind(op) == ChangeKind::Changed;
  const auto next = std::ranges::lower_bound(m_neighbourhood->ops, op.op);
  return op.side == m_source.side && next != m_neighbourhood->ops.end() && *next < snapshot.op(op.op).subtreeEnd;
}

/// The top level of one side of a diff, which lies in a module if the other side leaves that implicit.
OpId GroupTree::topOf(Side side) const {
  const OpId first{0};
  const bool isImplicit = m_source.diff && !m_source.of(side).ops().empty() &&
                          m_source.kind({side, first}) == ChangeKind::Same &&
                          m_source.diff->counterpart(side, first) == OpId::None;
  return isImplicit ? first : OpId::None;
}

/// Each removed op follows what became of the op before it.
void GroupTree::addRemovedChildren(OpId parentBefore, std::vector<OpRef>& children) const {
  const Diff& diff = *m_source.diff;
  std::vector<std::pair<OpId, OpRef>> placed;
  for (const OpRef child : children) placed.emplace_back(child.op, child);
  OpId place{0};
  for (const OpId op : m_source.of(Side::Before).children(parentBefore)) {
    const OpId other = diff.counterpart(Side::Before, op);
    if (other == OpId::None) placed.emplace_back(place, OpRef{Side::Before, op});
    if (other != OpId::None && !diff.isMoved(Side::Before, op)) place = other;
  }
  std::ranges::stable_sort(placed, {}, &std::pair<OpId, OpRef>::first);
  children.clear();
  llvm::append_range(children, llvm::make_second_range(placed));
}

std::vector<OpRef> GroupTree::childrenOf(OpRef parent) const {
  std::vector<OpRef> children;
  if (parent.side == m_source.side)
    for (const OpId op : m_source.snapshot->children(parent.op)) children.push_back({parent.side, op});
  if (m_source.diff && parent.side == Side::Before) {
    addRemovedChildren(parent.op, children);
  } else if (m_source.diff && parent.op == topOf(Side::After)) {
    addRemovedChildren(topOf(Side::Before), children);
  } else if (m_source.diff && m_source.kind(parent) != ChangeKind::Added) {
    addRemovedChildren(m_source.diff->counterpart(Side::After, parent.op), children);
  }
  std::erase_if(children, [&](OpRef op) { return !isDrawn(op); });
  return children;
}

const std::string& GroupTree::layerOf(OpRef op) {
  const Snapshot& snapshot = m_source.of(op.side);
  const auto [entry, isNew] = m_layers[indexOf(op.side)].try_emplace(snapshot.locationText(op.op));
  if (isNew) entry->second = irscope::layerOf(snapshot, op.op);
  return entry->second;
}

GroupTree::Item* GroupTree::itemFor(OpRef op) {
  return &m_items.emplace_back(Item{{GroupKey::Kind::Regions, op, sizeOf(op)}});
}

GroupTree::Item* GroupTree::itemFor(GroupKey::Kind kind, std::vector<OpRef> members, std::string layer) {
  if (members.size() == 1) return itemFor(members.front());
  GroupKey key{kind, members.front()};
  for (const OpRef op : members) key.ops += sizeOf(op);
  return &m_items.emplace_back(Item{key, std::move(members), std::move(layer)});
}

/// Layers nest as their names do: "block/attention/dot" lies in "block/attention". A group is a stretch of ops, never
/// ops from here and there, so values flow one way between groups. Empty if layers divide the members too finely.
std::vector<GroupTree::Item*> GroupTree::byLayer(std::span<const OpRef> members, const std::string& around) {
  struct Stretch {
    std::string_view layer;
    std::size_t begin = 0, end = 0;
  };
  std::vector<Stretch> stretches;
  for (std::string_view outer = around;; outer = stretches.front().layer) {
    stretches.clear();
    for (const auto [index, op] : llvm::enumerate(members)) {
      const std::string& full = layerOf(op);
      const std::string_view layer = full.starts_with(outer) ? oneLevelBelow(full, outer) : std::string_view();
      if (layer.empty()) continue;
      if (stretches.empty() || stretches.back().layer != layer) stretches.push_back({layer, index});
      stretches.back().end = index + 1;
      if (stretches.size() > maxParts) return {};
    }
    // A level that most ops share tells them no further apart.
    if (stretches.size() != 1 || (stretches.front().end - stretches.front().begin) * 2 <= members.size()) break;
  }

  std::size_t parts = members.size();
  for (const Stretch& stretch : stretches) parts -= stretch.end - stretch.begin - 1;
  if (parts > maxParts) return {};
  std::vector<Item*> items;
  std::size_t at = 0;
  for (const Stretch& stretch : stretches) {
    for (; at < stretch.begin; ++at) items.push_back(itemFor(members[at]));
    const auto ops = members.subspan(at, stretch.end - at);
    items.push_back(itemFor(GroupKey::Kind::Layer, {ops.begin(), ops.end()}, std::string(stretch.layer)));
    at = stretch.end;
  }
  for (; at < members.size(); ++at) items.push_back(itemFor(members[at]));
  return items;
}

std::vector<GroupTree::Item*> GroupTree::divide(std::span<const OpRef> members, const std::string& layer) {
  std::vector<Item*> items;
  if (!m_neighbourhood && m_options.groupsLayers && members.size() > fewOps) items = byLayer(members, layer);
  if (!items.empty()) return items;
  if (m_neighbourhood || members.size() <= maxParts) {
    for (const OpRef op : members) items.push_back(itemFor(op));
    return items;
  }
  const std::size_t runs = std::min(maxRuns, members.size() / (maxParts / 2));
  for (std::size_t run = 0; run < runs; ++run) {
    const auto begin = members.begin() + static_cast<std::ptrdiff_t>(members.size() * run / runs);
    const auto end = members.begin() + static_cast<std::ptrdiff_t>(members.size() * (run + 1) / runs);
    items.push_back(itemFor(GroupKey::Kind::Run, {begin, end}, layer));
  }
  return items;
}

void GroupTree::expand(Item& item) {
  if (std::exchange(item.isExpanded, true)) return;
  item.parts = item.members.empty() ? divide(childrenOf(item.key.first), {}) : divide(item.members, item.layer);
}

bool GroupTree::holds(const Item& item, OpRef op) const {
  return std::ranges::any_of(opsOf(item), [&](OpRef member) {
    return member.side == op.side &&
           (m_source.of(op.side).encloses(member.op, op.op) || (member == op && !item.members.empty()));
  });
}

/// The body of an op such as linalg.generic, or of a task, is a detail of that op and no part of the flow around it.
bool GroupTree::isKernel(const Item& item) const {
  if (!item.members.empty() || item.key.ops > maxKernelOps) return false;
  const Snapshot& snapshot = m_source.of(item.key.first.side);
  const OpId op = item.key.first.op;
  if (snapshot.name(op) == "VPURT.Task") return true;
  const auto takesNothing = [&](OpId each) {
    return snapshot.op(each).uses.empty() && snapshot.op(each).results.empty();
  };
  // Nothing flows in an op that only holds declarations.
  if (snapshot.op(op).uses.empty())
    return snapshot.op(op).parent != OpId::None && llvm::all_of(snapshot.descendants(op), takesNothing);
  for (const OpId nested : snapshot.descendants(op)) {
    for (const UseId use : snapshot.op(nested).uses) {
      const ValueId value = snapshot.use(use).value;
      const OpId owner = value == ValueId::None ? op : snapshot.value(value).op;
      if (owner != op && !snapshot.encloses(op, owner) && !isConstant(snapshot, owner)) return false;
    }
  }
  return true;
}

/// Opens a level at a time, so that like groups look alike. Within a diff only what holds changes opens.
void GroupTree::openWithinBudget() {
  const bool seeksChanges = m_source.diff && m_source.diff->counts().total() > 0;
  std::size_t nodes = m_roots.size();
  for (std::vector<Item*> level = m_roots; !level.empty();) {
    std::erase_if(level, [&](const Item* item) {
      return !item->isGroup() || isKernel(*item) || (seeksChanges && changesIn(*item) == 0);
    });
    // The largest group is most likely the one that matters: the main function, say.
    std::ranges::stable_sort(level, std::greater(), [](const Item* item) { return item->key.ops; });
    std::size_t wanted = 0;
    for (Item* item : level) {
      if (nodes + wanted > m_options.budget) break;
      expand(*item);
      wanted += item->parts.size();
    }
    // Of layers and runs, all open or none, unless some hold the changes that are asked for.
    const bool fitsWhole = nodes + wanted <= m_options.budget;
    std::vector<Item*> next;
    for (Item* item : level) {
      if (!fitsWhole && !seeksChanges && !item->members.empty()) continue;
      if (nodes >= m_options.budget && item != level.front()) break;
      expand(*item);
      const bool isMain = item == level.front() && item->members.empty() && nodes < m_options.budget;
      if (item->parts.empty() || (nodes + item->parts.size() > m_options.budget && !isMain)) continue;
      nodes += item->parts.size();
      item->isOpen = true;
      llvm::append_range(next, item->parts);
    }
    level = std::move(next);
  }
}

void GroupTree::openAsAsked(Item& item) {
  if (!item.isGroup()) return;
  if (const auto asked = m_options.opened.find(item.key); asked != m_options.opened.end()) item.isOpen = asked->second;
  if (m_neighbourhood || (m_options.revealed && holds(item, *m_options.revealed))) item.isOpen = true;
  if (!item.isOpen) return;
  expand(item);
  item.isOpen = !item.parts.empty();
  for (Item* part : item.parts) openAsAsked(*part);
}

} // namespace irscope
