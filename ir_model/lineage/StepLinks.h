#pragma once

#include "ir_model/diff/Diff.h"

namespace irscope {

/// What a link rests on, strongest first.
enum class LinkBasis : std::uint8_t { Observed, Diff, Location };

/// "observed", "diff" or "location".
std::string_view nameOf(LinkBasis basis);

/// Says that the op `after` is, or was made from, the op `before`.
struct Link {
  OpId before = OpId::None;
  OpId after = OpId::None;
  LinkBasis basis = LinkBasis::Diff;
  /// What became of the op if both ends are the same one: Same, Changed or Moved. Added if `after` is another op.
  ChangeKind kind = ChangeKind::Added;

  OpId op(Side side) const { return side == Side::Before ? before : after; }
};

/// The links between the ops of two snapshots. Never changes once built, and does not keep the snapshots alive.
class StepLinks {
public:
  /// What was `observed` comes first; the diff and the locations speak for the ops that it leaves out.
  explicit StepLinks(const Diff& diff, std::span<const ObservedLink> observed = {});

  /// The links of an op on one side. The first leads to the op that best stands for it on the other.
  std::span<const Link> of(Side side, OpId op) const;
  std::span<const Link> all() const { return m_sides[0].links; }
  std::size_t memoryUse() const;

private:
  struct Index {
    std::vector<Link> links;
    std::vector<std::uint32_t> starts; ///< Where the links of each op begin, and then where they all end.
  };

  std::array<Index, 2> m_sides;
};

} // namespace irscope
