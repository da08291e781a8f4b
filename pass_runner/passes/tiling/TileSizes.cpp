#include "pass_runner/passes/tiling/TileSizes.h"

#include "ir_model/npu/target/Target.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace irscope::lowering {
namespace {

// The model only has to rank tilings, so these are round figures and not measurements.
constexpr double dmaBytesPerCycle = 16;
constexpr double cyclesPerDmaRow = 2;
constexpr double cyclesPerDma = 400;
constexpr double cyclesPerKernel = 4000;
/// Ports share the DDR, so this part of a transfer's time does not shrink with more of them.
constexpr double sharedDmaShare = 0.5;
/// The price of filling all of CMX, which then has no room for results to stay in.
constexpr double priceOfFullCmx = 0.8;
/// A smaller last tile needs kernels of its own.
constexpr double priceOfRemainder = 0.06;
/// The rest is for the gaps that allocation leaves.
constexpr double usableCmxShare = 0.85;

using Sizes = std::vector<std::int64_t>;
using Order = std::vector<unsigned>;

std::int64_t tileExtent(const BufferAxis& axis, const Sizes& sizes) {
  std::int64_t extent = axis.base;
  for (std::size_t loop = 0; loop < sizes.size(); ++loop) extent += axis.coefficients[loop] * (sizes[loop] - 1);
  return extent;
}

bool dependsOn(const TileBuffer& buffer, unsigned loop) {
  return llvm::any_of(buffer.axes, [&](const BufferAxis& axis) { return axis.coefficients[loop] != 0; });
}

/// Ascending sizes that cut `extent` into equal or nearly equal pieces, about four for each doubling of the count.
Sizes candidateSizes(std::int64_t extent) {
  Sizes sizes;
  for (std::int64_t pieces = 1; pieces <= extent;) {
    std::int64_t next = pieces + 1 + pieces / 5;
    std::int64_t chosen = pieces;
    for (std::int64_t count = pieces; count < std::min(next, pieces + 1024); ++count)
      if (extent % count == 0) chosen = count;
    sizes.push_back(llvm::divideCeil(extent, chosen));
    pieces = next;
  }
  sizes.push_back(1);
  llvm::sort(sizes);
  sizes.erase(llvm::unique(sizes), sizes.end());
  return sizes;
}

class Search {
public:
  Search(const TilingProblem& problem, Order order) : m_problem(problem), m_order(std::move(order)) {
    for (auto [extent, limit] : llvm::zip(problem.extents, problem.limits))
      m_candidates.push_back(limit > 0 ? Sizes{std::min(limit, extent)} : candidateSizes(extent));
    for (const TileBuffer& buffer : problem.buffers) {
      std::vector<bool>& loops = m_dependsOn.emplace_back();
      for (unsigned loop = 0; loop < problem.extents.size(); ++loop) loops.push_back(dependsOn(buffer, loop));
    }
  }

  /// Shrinks the whole op until it fits, then trades pairs of loops against each other until nothing is gained.
  Sizes run() const {
    Sizes sizes;
    for (const Sizes& candidates : m_candidates) sizes.push_back(candidates.back());
    while (!fits(sizes))
      if (!shrink(sizes)) return sizes;
    for (bool improved = true; improved;) {
      improved = false;
      for (unsigned first = 0; first < sizes.size(); ++first)
        for (unsigned second = 0; second <= first; ++second) improved |= improvePair(sizes, first, second);
    }
    return sizes;
  }

  std::int64_t workingSet(const Sizes& sizes) const {
    std::int64_t total = 0;
    for (auto [buffer, loops] : llvm::zip(m_problem.buffers, m_dependsOn)) {
      // A smaller last tile breaks the alternation of two buffers, and may need a place of its own.
      bool hasRemainder = false;
      for (unsigned loop = 0; loop < sizes.size(); ++loop)
        hasRemainder |= loops[loop] && m_problem.extents[loop] % sizes[loop] != 0;
      std::int64_t copies = buffer.copies + int(hasRemainder && buffer.copies > 1);
      std::int64_t bytes = buffer.elementBytes;
      for (const BufferAxis& axis : buffer.axes) bytes *= tileExtent(axis, sizes);
      total += copies * std::int64_t(llvm::alignTo(bytes, npu::cmxAlignment));
    }
    return total;
  }

  bool fits(const Sizes& sizes) const {
    return double(workingSet(sizes)) <= usableCmxShare * double(m_problem.cmxBytes);
  }

  double cost(const Sizes& sizes) const {
    double outputTiles = 1, stepsPerOutputTile = 1, points = 1, surcharge = 1;
    for (unsigned loop = 0; loop < sizes.size(); ++loop) {
      (m_problem.isReduction[loop] ? stepsPerOutputTile : outputTiles) *= trips(sizes, loop);
      points *= double(sizes[loop]);
      if (m_problem.extents[loop] % sizes[loop] != 0) surcharge += priceOfRemainder;
    }
    double busyTiles = std::min(outputTiles, double(m_problem.npuTiles));
    double dma = 0;
    for (std::size_t buffer = 0; buffer < m_problem.buffers.size(); ++buffer)
      dma += std::max(loads(buffer, sizes), busyTiles) * transferCycles(m_problem.buffers[buffer], sizes);
    double steps = std::ceil(outputTiles / busyTiles) * stepsPerOutputTile;
    surcharge += priceOfFullCmx * std::min(1.0, double(workingSet(sizes)) / double(m_problem.cmxBytes));
    dma *= sharedDmaShare + 1 / std::min(busyTiles, double(m_problem.dmaPorts));
    // Any tiling does the arithmetic, so a surcharge on that would drown the costs that do differ.
    return (dma + steps * cyclesPerKernel) * surcharge + steps * points * m_problem.cyclesPerPoint;
  }

private:
  double trips(const Sizes& sizes, unsigned loop) const {
    return double(llvm::divideCeil(m_problem.extents[loop], sizes[loop]));
  }

  /// A tile stays in CMX while only loops that it does not depend on advance.
  double loads(std::size_t buffer, const Sizes& sizes) const {
    double iterations = 1, count = 1;
    for (unsigned loop : m_order) {
      if (sizes[loop] == m_problem.extents[loop]) continue;
      iterations *= trips(sizes, loop);
      if (m_dependsOn[buffer][loop]) count = iterations;
    }
    return count;
  }

  static double transferCycles(const TileBuffer& buffer, const Sizes& sizes) {
    double elements = 1, rows = 1;
    bool isContiguous = true;
    for (const BufferAxis& axis : llvm::reverse(buffer.axes)) {
      std::int64_t extent = tileExtent(axis, sizes);
      elements *= double(extent);
      if (!isContiguous) rows *= double(extent);
      isContiguous &= extent == axis.extent;
    }
    return double(buffer.transfers) *
           (cyclesPerDma + rows * cyclesPerDmaRow + elements * double(buffer.elementBytes) / dmaBytesPerCycle);
  }

  /// Takes the step that frees the most memory for its cost; false if every loop is at its smallest.
  bool shrink(Sizes& sizes) const {
    Sizes best;
    double bestScore = std::numeric_limits<double>::infinity();
    for (unsigned loop = 0; loop < sizes.size(); ++loop) {
      auto current = llvm::lower_bound(m_candidates[loop], sizes[loop]);
      if (current == m_candidates[loop].begin()) continue;
      Sizes smaller = sizes;
      smaller[loop] = *std::prev(current);
      double score = cost(smaller) * double(workingSet(smaller));
      if (score < bestScore) std::tie(best, bestScore) = std::tie(smaller, score);
    }
    if (!best.empty()) sizes = best;
    return !best.empty();
  }

  bool improvePair(Sizes& sizes, unsigned first, unsigned second) const {
    if (m_candidates[first].size() == 1 || m_candidates[second].size() == 1) return false;
    double bestCost = cost(sizes);
    bool improved = false;
    Sizes trial = sizes;
    for (std::int64_t firstSize : m_candidates[first]) {
      for (std::int64_t secondSize : m_candidates[second]) {
        trial[first] = firstSize;
        trial[second] = secondSize;
        if (!fits(trial)) continue;
        double trialCost = cost(trial);
        if (trialCost >= bestCost) continue;
        std::tie(sizes, bestCost) = std::tie(trial, trialCost);
        improved = true;
      }
      if (first == second) break;
    }
    return improved;
  }

  const TilingProblem& m_problem;
  Order m_order;
  std::vector<Sizes> m_candidates;
  std::vector<std::vector<bool>> m_dependsOn; ///< By buffer, then loop.
};

/// For each buffer, the order that reloads it least: the parallel loops that it depends on come first.
std::vector<Order> candidateOrders(const TilingProblem& problem) {
  std::vector<Order> orders;
  for (const TileBuffer& buffer : problem.buffers) {
    Order order(problem.extents.size());
    std::iota(order.begin(), order.end(), 0);
    llvm::stable_sort(order, [&](unsigned left, unsigned right) {
      auto rank = [&](unsigned loop) {
        return problem.isReduction[loop] ? 2 : int(problem.extents[loop] > 1 && !dependsOn(buffer, loop));
      };
      return rank(left) < rank(right);
    });
    if (!llvm::is_contained(orders, order)) orders.push_back(order);
  }
  return orders;
}

} // namespace

Tiling chooseTiling(const TilingProblem& problem) {
  Tiling best;
  double bestCost = std::numeric_limits<double>::infinity();
  for (const Order& order : candidateOrders(problem)) {
    Search search(problem, order);
    Sizes sizes = search.run();
    double cost = search.cost(sizes);
    if (cost >= bestCost) continue;
    bestCost = cost;
    best = {.sizes = sizes, .cmxBytes = search.workingSet(sizes), .fits = search.fits(sizes)};
    for (unsigned loop : order) (problem.isReduction[loop] ? best.reductionLoops : best.parallelLoops).push_back(loop);
  }
  return best;
}

} // namespace irscope::lowering
