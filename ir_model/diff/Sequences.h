#pragma once

#include "ir_model/diff/Hash.h"

#include <span>
#include <vector>

// Aligns two sequences of hashes. Everything here takes near-linear time, whatever the input.
namespace irscope {

/// A position in each of two sequences.
struct IndexPair {
  std::uint32_t before = 0;
  std::uint32_t after = 0;

  bool operator==(const IndexPair&) const = default;
};

/// An element that pairs with nothing in uniquePairs() and evenPairs().
inline constexpr Hash noKey = 0;

/// Pairs the elements that occur exactly once in each sequence. Ascending in `before`.
std::vector<IndexPair> uniquePairs(std::span<const Hash> before, std::span<const Hash> after);

/// Pairs, in order, the occurrences of each element that the two sequences hold equally often. Ascending in `before`.
std::vector<IndexPair> evenPairs(std::span<const Hash> before, std::span<const Hash> after);

/// The subset of `pairs` that ascends on both sides and weighs most. `pairs` ascend strictly in `before`. Without
/// weights, each weighs 1.
std::vector<IndexPair> heaviestChain(std::span<const IndexPair> pairs, std::span<const std::uint64_t> weights = {});

/// Equal elements, ascending on both sides. The longest such list if the sequences differ in a few hundred places at
/// most, and otherwise a long one.
std::vector<IndexPair> commonSubsequence(std::span<const Hash> before, std::span<const Hash> after);

/// Calls `visit(begin, end)` for each stretch before, between and after the pairs of a chain, up to `sizes`.
template <typename Visit>
void forEachGap(std::span<const IndexPair> chain, IndexPair sizes, Visit visit) {
  IndexPair begin;
  for (const IndexPair anchor : chain) {
    if (begin != anchor) visit(begin, anchor);
    begin = {anchor.before + 1, anchor.after + 1};
  }
  if (begin != sizes) visit(begin, sizes);
}

template <typename Before, typename After>
IndexPair sizesOf(const Before& before, const After& after) {
  return {static_cast<std::uint32_t>(before.size()), static_cast<std::uint32_t>(after.size())};
}

} // namespace irscope
