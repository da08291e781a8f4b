#pragma once

#include "ir_model/graph/Neighbourhood.h"

#include <llvm/ADT/StringMap.h>

#include <deque>

namespace irscope {

/// Sorts the ops of a source into nested groups, none of which has more than a few dozen parts, and decides which are
/// open. Only groups that are looked into are worked out.
class GroupTree {
public:
  /// One op, with what is nested in it, or a group of ops of one parent.
  struct Item {
    GroupKey key;
    std::vector<OpRef> members; ///< Empty for one op.
    std::string layer;          ///< Of a Layer: its name. Of a Run: that of the layer around it.
    std::vector<Item*> parts;
    bool isExpanded = false; ///< `parts` is filled.
    bool isOpen = false;

    bool isGroup() const { return key.ops > 1; }
  };

  /// Without a neighbourhood, all ops are drawn. The arguments must outlive the tree.
  GroupTree(const FlowSource& source, const DataflowOptions& options, const Neighbourhood* neighbourhood);

  std::span<Item* const> roots() const { return m_roots; }
  std::span<const OpRef> opsOf(const Item& item) const {
    return item.members.empty() ? std::span(&item.key.first, 1) : std::span(item.members);
  }
  /// How many ops in an item differ between the sides of the diff.
  std::uint32_t changesIn(const Item& item) const;

private:
  std::uint32_t sizeOf(OpRef op) const;
  bool isDrawn(OpRef op) const;
  OpId topOf(Side side) const;
  void addRemovedChildren(OpId parentBefore, std::vector<OpRef>& children) const;
  std::vector<OpRef> childrenOf(OpRef parent) const;
  const std::string& layerOf(OpRef op);

  Item* itemFor(OpRef op);
  Item* itemFor(GroupKey::Kind kind, std::vector<OpRef> members, std::string layer);
  std::vector<Item*> byLayer(std::span<const OpRef> members, const std::string& around);
  std::vector<Item*> divide(std::span<const OpRef> members, const std::string& layer);
  void expand(Item& item);

  bool holds(const Item& item, OpRef op) const;
  bool isKernel(const Item& item) const;
  void openWithinBudget();
  void openAsAsked(Item& item);

  const FlowSource& m_source;
  const DataflowOptions& m_options;
  const Neighbourhood* m_neighbourhood;
  std::deque<Item> m_items;
  std::vector<Item*> m_roots;
  std::array<llvm::StringMap<std::string>, 2> m_layers;      ///< By the text of a location.
  std::array<std::vector<std::uint32_t>, 2> m_changesBefore; ///< For each op, the number of earlier ones that differ.
};

} // namespace irscope
