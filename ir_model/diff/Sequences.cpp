#include "ir_model/diff/Sequences.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <numeric>

namespace irscope {
namespace {

constexpr std::uint32_t nowhere = 0xffffffff;

/// Pairs the occurrences of each element that both sequences hold equally often, and at most `limit` times.
std::vector<IndexPair> pairOccurrences(std::span<const Hash> before, std::span<const Hash> after, std::uint32_t limit) {
  struct Occurrences {
    std::uint32_t inBefore = 0;
    std::uint32_t inAfter = 0;
    std::uint32_t nextInAfter = nowhere;
  };
  llvm::SmallDenseMap<Hash, std::uint32_t, 16> numbers;
  llvm::SmallVector<Occurrences, 16> elements;
  llvm::SmallVector<std::uint32_t, 16> following(after.size());
  for (std::size_t index = after.size(); index-- > 0;) {
    if (after[index] == noKey) continue;
    const auto [entry, isNew] = numbers.try_emplace(asKey(after[index]), elements.size());
    Occurrences& element = isNew ? elements.emplace_back() : elements[entry->second];
    ++element.inAfter;
    following[index] = std::exchange(element.nextInAfter, index);
  }

  std::vector<IndexPair> pairs; // At first `after` holds the number of the element.
  for (std::uint32_t index = 0; index < before.size(); ++index) {
    const auto entry = before[index] == noKey ? numbers.end() : numbers.find(asKey(before[index]));
    if (entry == numbers.end()) continue;
    ++elements[entry->second].inBefore;
    pairs.push_back({index, entry->second});
  }
  std::erase_if(pairs, [&](IndexPair pair) {
    const Occurrences& element = elements[pair.after];
    return element.inBefore != element.inAfter || element.inAfter > limit;
  });
  for (IndexPair& pair : pairs) {
    std::uint32_t& next = elements[pair.after].nextInAfter;
    pair.after = std::exchange(next, following[next]);
  }
  return pairs;
}

/// Myers' greedy search. It gives up on the best answer after `maxEdits`, keeps the path that got furthest, and starts
/// again from there.
class EditSearch {
public:
  EditSearch(std::span<const Hash> before, std::span<const Hash> after) : m_before(before), m_after(after) {}

  std::vector<IndexPair> run() {
    while (m_origin.before < m_before.size() && m_origin.after < m_after.size()) keepPath(search());
    return std::move(m_pairs);
  }

private:
  static constexpr std::int64_t maxEdits = 256;
  static constexpr std::int64_t unreachable = -1;

  /// A path of `edits` edits that ends where x - y is `diagonal`.
  struct Path {
    std::int64_t edits = 0;
    std::int64_t diagonal = 0;
  };
  struct Edit {
    std::int64_t x = unreachable;
    std::int64_t fromDiagonal = 0;
  };

  std::int64_t width() const { return std::ssize(m_before) - m_origin.before; }
  std::int64_t height() const { return std::ssize(m_after) - m_origin.after; }
  std::int64_t reach(Path path) const {
    if (std::abs(path.diagonal) > path.edits) return unreachable;
    return m_reach[path.edits * (path.edits + 1) / 2 + (path.diagonal + path.edits) / 2];
  }

  /// Where the path stands just after its last edit.
  Edit lastEdit(Path path) const {
    if (path.edits == 0) return {0, 0};
    Edit best;
    const std::int64_t inserted = reach({path.edits - 1, path.diagonal + 1});
    if (inserted != unreachable && inserted - path.diagonal <= height()) best = {inserted, path.diagonal + 1};
    const std::int64_t deleted = reach({path.edits - 1, path.diagonal - 1});
    if (deleted != unreachable && deleted < width() && deleted >= best.x) best = {deleted + 1, path.diagonal - 1};
    return best;
  }

  Path search() {
    m_reach.clear();
    Path best;
    std::int64_t bestProgress = -1;
    for (std::int64_t edits = 0; edits <= maxEdits; ++edits) {
      for (std::int64_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
        std::int64_t x = lastEdit({edits, diagonal}).x;
        while (x != unreachable && x < width() && x - diagonal < height() &&
               m_before[m_origin.before + x] == m_after[m_origin.after + x - diagonal])
          ++x;
        m_reach.push_back(x);
        if (x == unreachable || 2 * x - diagonal <= bestProgress) continue;
        best = {edits, diagonal};
        bestProgress = 2 * x - diagonal;
        if (bestProgress == width() + height()) return best;
      }
    }
    return best;
  }

  IndexPair positionOf(std::int64_t x, std::int64_t diagonal) const {
    return {static_cast<std::uint32_t>(m_origin.before + x), static_cast<std::uint32_t>(m_origin.after + x - diagonal)};
  }

  void keepPath(Path end) {
    const auto kept = std::ssize(m_pairs);
    for (Path path = end; path.edits >= 0;) {
      const Edit edit = lastEdit(path);
      for (std::int64_t x = reach(path); x-- > edit.x;) m_pairs.push_back(positionOf(x, path.diagonal));
      path = {path.edits - 1, edit.fromDiagonal};
    }
    std::reverse(m_pairs.begin() + kept, m_pairs.end());
    m_origin = positionOf(reach(end), end.diagonal);
  }

  std::span<const Hash> m_before, m_after;
  IndexPair m_origin;
  std::vector<std::int64_t> m_reach; ///< The furthest x of each path, by edits and then by diagonal.
  std::vector<IndexPair> m_pairs;
};

/// The elements of a sequence that another holds too, and where they were.
struct Shared {
  std::vector<Hash> elements;
  std::vector<std::uint32_t> positions;

  Shared(std::span<const Hash> sequence, std::span<const Hash> other) {
    llvm::SmallDenseSet<Hash, 32> present;
    for (const Hash element : other) present.insert(asKey(element));
    for (std::uint32_t index = 0; index < sequence.size(); ++index) {
      if (!present.contains(asKey(sequence[index]))) continue;
      elements.push_back(sequence[index]);
      positions.push_back(index);
    }
  }
};

} // namespace

std::vector<IndexPair> uniquePairs(std::span<const Hash> before, std::span<const Hash> after) {
  return pairOccurrences(before, after, 1);
}

std::vector<IndexPair> evenPairs(std::span<const Hash> before, std::span<const Hash> after) {
  return pairOccurrences(before, after, nowhere);
}

std::vector<IndexPair> heaviestChain(std::span<const IndexPair> pairs, std::span<const std::uint64_t> weights) {
  if (std::ranges::adjacent_find(pairs, std::ranges::greater_equal(), &IndexPair::after) == pairs.end())
    return {pairs.begin(), pairs.end()};

  std::vector<std::uint32_t> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  // Pairs that share `after` come last to first, so that none of them can follow another.
  std::ranges::reverse(order);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return pairs[index].after; });

  struct Chain {
    std::uint64_t weight = 0;
    std::uint32_t last = nowhere;
  };
  std::vector<Chain> heaviest(pairs.size() + 1); // A Fenwick tree over the positions in `pairs`.
  std::vector<std::uint32_t> previous(pairs.size());
  const auto heaviestBefore = [&](std::size_t position) {
    Chain best;
    for (std::size_t node = position; node > 0; node &= node - 1)
      if (heaviest[node].weight > best.weight) best = heaviest[node];
    return best;
  };
  for (const std::uint32_t index : order) {
    const Chain start = heaviestBefore(index);
    previous[index] = start.last;
    const Chain chain{start.weight + (weights.empty() ? 1 : weights[index]), index};
    for (std::size_t node = index + 1; node < heaviest.size(); node += node & -node)
      if (chain.weight > heaviest[node].weight) heaviest[node] = chain;
  }

  std::vector<IndexPair> chain;
  for (std::uint32_t index = heaviestBefore(pairs.size()).last; index != nowhere; index = previous[index])
    chain.push_back(pairs[index]);
  std::ranges::reverse(chain);
  return chain;
}

std::vector<IndexPair> commonSubsequence(std::span<const Hash> before, std::span<const Hash> after) {
  std::vector<IndexPair> pairs;
  const std::size_t shorter = std::min(before.size(), after.size());
  std::uint32_t head = 0;
  for (; head < shorter && before[head] == after[head]; ++head) pairs.push_back({head, head});
  std::uint32_t tail = 0;
  while (head + tail < shorter && before[before.size() - tail - 1] == after[after.size() - tail - 1]) ++tail;

  if (head + tail < shorter) {
    const auto middleBefore = before.subspan(head, before.size() - head - tail);
    const auto middleAfter = after.subspan(head, after.size() - head - tail);
    const Shared left(middleBefore, middleAfter);
    const Shared right(middleAfter, middleBefore);
    for (const IndexPair pair : EditSearch(left.elements, right.elements).run())
      pairs.push_back({head + left.positions[pair.before], head + right.positions[pair.after]});
  }

  const IndexPair sizes = sizesOf(before, after);
  for (; tail > 0; --tail) pairs.push_back({sizes.before - tail, sizes.after - tail});
  return pairs;
}

} // namespace irscope
