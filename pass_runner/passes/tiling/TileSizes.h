#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// Chooses tile sizes from a rough model of time. It knows numbers only, not IR.
namespace irscope::lowering {

/// One dimension of a buffer. For a tile it holds `base + Σ coefficient × (tile size − 1)` elements.
struct BufferAxis {
  std::vector<std::int64_t> coefficients; ///< By loop.
  std::int64_t base = 1;
  std::int64_t extent = 1; ///< Of the whole tensor.
  auto operator<=>(const BufferAxis&) const = default;
};

/// A buffer in CMX that holds a tile of one operand.
struct TileBuffer {
  std::vector<BufferAxis> axes;
  std::int64_t elementBytes = 1;
  std::int64_t copies = 1;    ///< How many are alive at once.
  std::int64_t transfers = 1; ///< How many DMAs move each tile: none for an accumulator that stays in CMX.
  auto operator<=>(const TileBuffer&) const = default;
};

struct TilingProblem {
  std::vector<std::int64_t> extents; ///< By loop, like the next two.
  std::vector<bool> isReduction;
  std::vector<std::int64_t> limits; ///< The tile size that the user asked for, or 0.
  std::vector<TileBuffer> buffers;
  double cyclesPerPoint = 1;
  std::int64_t cmxBytes = 0;
  std::int64_t npuTiles = 1;
  std::int64_t dmaPorts = 1;
  auto operator<=>(const TilingProblem&) const = default;
};

struct Tiling {
  std::vector<std::int64_t> sizes; ///< By loop.
  /// Outermost first. Reduction loops come inside the parallel ones, so that partial sums never leave CMX.
  std::vector<unsigned> parallelLoops;
  std::vector<unsigned> reductionLoops;
  std::int64_t cmxBytes = 0; ///< The working set.
  bool fits = false;         ///< If not, this is the smallest tiling that the limits allow.
};

Tiling chooseTiling(const TilingProblem& problem);

} // namespace irscope::lowering
