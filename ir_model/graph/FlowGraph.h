#pragma once

#include "ir_model/diff/Diff.h"

namespace irscope {

/// An op of the snapshot that is drawn or, in the graph of a diff, one that only the snapshot before has.
struct OpRef {
  Side side = Side::After;
  OpId op = OpId::None;

  auto operator<=>(const OpRef&) const = default;
};

/// Names a group that opens and closes. The same group has the same key whenever one snapshot is drawn.
struct GroupKey {
  enum class Kind : std::uint8_t {
    Regions, ///< What is nested in an op.
    Layer,   ///< Ops of one block whose locations name the same layer.
    Run,     ///< A stretch of a block that is too long to draw whole.
  };

  Kind kind = Kind::Regions;
  OpRef first;
  std::uint32_t ops = 0; ///< Nested ones included.

  auto operator<=>(const GroupKey&) const = default;
};

/// Dataflow or control flow, small enough to lay out. All text is plain.
struct FlowGraph {
  static constexpr std::uint32_t none = 0xffffffff;

  struct Node {
    enum class Kind : std::uint8_t { Op, Argument, Block, ClosedGroup };

    Kind kind = Kind::Op;
    OpRef op; ///< The first op of a block or group, or the owner of an argument.
    std::string title;
    std::vector<std::string> details;
    std::string tooltip;
    ChangeKind change = ChangeKind::Same;
    std::uint32_t group = none;
    std::optional<GroupKey> opens;
    bool hasHiddenNeighbours = false;
  };

  struct Edge {
    std::uint32_t from = 0, to = 0;
    std::string label;
    std::string tooltip;
    OpRef user;               ///< The first op that uses a value of this edge, or the op that branches.
    OpId source = OpId::None; ///< The op that gives that value, on the same side.
    ChangeKind change = ChangeKind::Same;
    bool leadsBack = false; ///< Against the order of the text.
  };

  struct Group {
    std::string title;
    OpRef op;
    ChangeKind change = ChangeKind::Same;
    std::uint32_t parent = none;
    std::optional<GroupKey> closes;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<Group> groups;
  /// For each op of each side, the node that shows or holds it, or `none`. Empty for a side that is not drawn.
  std::array<std::vector<std::uint32_t>, 2> nodeOfOp;
  /// What is left out, in words; empty if nothing is.
  std::string omitted;

  std::uint32_t nodeOf(OpRef ref) const {
    const std::vector<std::uint32_t>& ofSide = nodeOfOp[indexOf(ref.side)];
    return indexOf(ref.op) < ofSide.size() ? ofSide[indexOf(ref.op)] : none;
  }
};

/// The start of some IR text on one line, in at most `limit` bytes and an ellipsis.
std::string abridged(std::string_view text, std::size_t limit);

} // namespace irscope
