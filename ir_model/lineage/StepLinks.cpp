#include "ir_model/lineage/StepLinks.h"

#include "ir_model/lineage/Inference.h"

#include <llvm/ADT/BitVector.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace irscope {
namespace {

std::vector<Link> withObserved(const Diff& diff, std::span<const ObservedLink> observed) {
  const Snapshot& before = *diff.snapshot(Side::Before);
  const Snapshot& after = *diff.snapshot(Side::After);
  llvm::BitVector seenBefore(before.ops().size()), seenAfter(after.ops().size());
  std::vector<Link> links;
  for (const ObservedLink link : observed) {
    if (!before.ops().contains(link.before) || !after.ops().contains(link.after)) continue;
    const bool isSameOp = diff.counterpart(Side::After, link.after) == link.before;
    links.push_back({link.before, link.after, LinkBasis::Observed,
                     isSameOp ? diff.kind(Side::After, link.after) : ChangeKind::Added});
    seenBefore.set(indexOf(link.before));
    seenAfter.set(indexOf(link.after));
  }
  for (const Link& link : inferLinks(diff))
    if (!seenAfter.test(indexOf(link.after)) || !seenBefore.test(indexOf(link.before))) links.push_back(link);
  return links;
}

/// Lower for the link that better answers "which op is this one now?".
int rankOf(const Link& link, const Snapshot& before, const Snapshot& after) {
  if (link.kind != ChangeKind::Added) return 0;
  if (stemOf(before.name(link.before)) == stemOf(after.name(link.after))) return 1;
  const Op& source = before.op(link.before);
  const Op& result = after.op(link.after);
  if (!source.regions.empty() && !result.regions.empty()) return 2;
  return result.uses.empty() || source.uses.empty() ? 4 : 3;
}

} // namespace

std::string_view nameOf(LinkBasis basis) {
  static constexpr std::array<std::string_view, 3> names{"observed", "diff", "location"};
  return names[indexOf(basis)];
}

StepLinks::StepLinks(const Diff& diff, std::span<const ObservedLink> observed) {
  const std::vector<Link> links = observed.empty() ? inferLinks(diff) : withObserved(diff, observed);
  const auto rank = [&](const Link& link) {
    // Inferred links come surest first. Of the ops that a pass was seen to make, the last is mostly the one that
    // counts.
    const bool prefersLast =
        link.basis == LinkBasis::Observed && diff.snapshot(Side::After)->op(link.after).regions.empty();
    return std::pair(rankOf(link, *diff.snapshot(Side::Before), *diff.snapshot(Side::After)),
                     prefersLast ? ~indexOf(link.after) : 0);
  };
  for (const Side side : {Side::Before, Side::After}) {
    Index& index = m_sides[indexOf(side)];
    index.starts.assign(diff.snapshot(side)->ops().size() + 1, 0);
    for (const Link& link : links) ++index.starts[indexOf(link.op(side))];
    std::partial_sum(index.starts.begin(), index.starts.end(), index.starts.begin());
    index.links.resize(links.size());
    for (const Link& link : std::views::reverse(links)) index.links[--index.starts[indexOf(link.op(side))]] = link;
    for (std::size_t op = 0; op + 1 < index.starts.size(); ++op) {
      const std::span own(index.links.begin() + index.starts[op], index.links.begin() + index.starts[op + 1]);
      if (own.size() > 1) std::ranges::iter_swap(own.begin(), std::ranges::min_element(own, {}, rank));
    }
  }
}

std::span<const Link> StepLinks::of(Side side, OpId op) const {
  const Index& index = m_sides[indexOf(side)];
  if (std::size_t{indexOf(op)} + 1 >= index.starts.size()) return {};
  return {index.links.begin() + index.starts[indexOf(op)], index.links.begin() + index.starts[indexOf(op) + 1]};
}

std::size_t StepLinks::memoryUse() const {
  std::size_t bytes = 0;
  for (const Index& index : m_sides)
    bytes += std::span(index.links).size_bytes() + std::span(index.starts).size_bytes();
  return bytes;
}

} // namespace irscope
