#include "ir_model/npu/memory/ByteSet.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace irscope::npu {

/// Either nested levels, each stepping past the whole of the one inside it, or a plain list of runs.
struct ByteSet::Stripes {
  struct Level {
    std::uint64_t count = 0;
    std::uint64_t stride = 0;
    std::uint64_t innerExtent = 0;
    bool operator==(const Level&) const = default;
  };

  std::uint64_t run = 0;
  llvm::SmallVector<Level, 2> levels; ///< Outermost first.
  std::vector<Span> runs;
  std::uint64_t byteCount = 0;
  std::uint64_t runCount = 0;

  bool operator==(const Stripes&) const = default;

  /// `offset` lies below the end of the last run.
  Span runAfter(std::uint64_t offset) const {
    if (levels.empty()) return *llvm::partition_point(runs, [&](Span listed) { return listed.end <= offset; });
    std::uint64_t begin = 0;
    for (const Level& level : levels) {
      std::uint64_t index = offset / level.stride;
      offset %= level.stride;
      if (offset >= level.innerExtent) {
        ++index;
        offset = 0;
      }
      begin += index * level.stride;
    }
    return {begin, begin + run};
  }

  /// How far the bytes reach from the first, once all multiples of `period` are taken out of the strides.
  std::uint64_t extentModulo(std::uint64_t period) const {
    std::uint64_t extent = run;
    for (const Level& level : levels)
      if (level.stride % period != 0) extent += (level.count - 1) * level.stride;
    return extent;
  }
};

namespace {

constexpr std::uint64_t maxRuns = 1 << 25;
constexpr std::uint64_t maxListedRuns = 1 << 20;
using Repeats = llvm::SmallVector<ByteSet::Repeat, 6>;

/// Sorts the repeats, innermost first, and folds those that only lengthen the run or the repeat before them.
Repeats simplified(llvm::ArrayRef<ByteSet::Repeat> repeats, std::uint64_t& runBits) {
  Repeats sorted(repeats);
  std::ranges::sort(sorted, {}, &ByteSet::Repeat::strideBits);
  Repeats kept;
  for (const auto [count, stride] : sorted) {
    if (count == 1 || stride == 0) continue;
    if (kept.empty() && stride <= runBits)
      runBits += (count - 1) * stride;
    else if (!kept.empty() && stride == kept.back().count * kept.back().strideBits)
      kept.back().count *= count;
    else
      kept.push_back({count, stride});
  }
  return kept;
}

bool nests(const Repeats& repeats, std::uint64_t extent) {
  for (const auto [count, stride] : repeats) {
    if (stride < extent) return false;
    extent += (count - 1) * stride;
  }
  return true;
}

std::vector<Span> listRuns(std::uint64_t firstBit, std::uint64_t runBits, const Repeats& repeats) {
  std::vector<std::uint64_t> starts{firstBit};
  for (const auto [count, stride] : repeats) {
    const std::size_t inner = starts.size();
    for (std::uint64_t index = 1; index < count; ++index)
      for (std::size_t start = 0; start < inner; ++start) starts.push_back(starts[start] + index * stride);
  }
  std::ranges::sort(starts);
  std::vector<Span> runs;
  for (const std::uint64_t start : starts) {
    const Span run{start / 8, llvm::divideCeil(start + runBits, 8)};
    if (!runs.empty() && run.begin <= runs.back().end)
      runs.back().end = run.end;
    else
      runs.push_back(run);
  }
  return runs;
}

/// Calls `visit` for each common run until it returns false. Each set skips ahead to where the other one is.
void forEachCommonRun(const ByteSet& a, const ByteSet& b, llvm::function_ref<bool(Span)> visit) {
  for (std::uint64_t at = std::max(a.hull().begin, b.hull().begin);;) {
    const Span ofA = a.runAfter(at);
    const Span ofB = b.runAfter(at);
    if (ofA.empty() || ofB.empty()) return;
    const Span common{std::max(ofA.begin, ofB.begin), std::min(ofA.end, ofB.end)};
    if (common.begin < common.end && !visit(common)) return;
    at = std::max(common.begin, common.end);
  }
}

} // namespace

std::optional<ByteSet> ByteSet::strided(std::uint64_t firstBit, std::uint64_t runBits, llvm::ArrayRef<Repeat> repeats) {
  if (runBits == 0 || llvm::any_of(repeats, [](Repeat repeat) { return repeat.count == 0; })) return ByteSet();
  std::uint64_t endBit = llvm::SaturatingAdd(firstBit, runBits);
  for (const auto [count, stride] : repeats) endBit = llvm::SaturatingMultiplyAdd(count - 1, stride, endBit);
  if (endBit / 8 >= maxAddress) return std::nullopt;

  ByteSet set({firstBit / 8, llvm::divideCeil(endBit, 8)});
  firstBit %= 8;
  Repeats kept = simplified(repeats, runBits);
  const bool stepsByBytes = llvm::all_of(kept, [](Repeat repeat) { return repeat.strideBits % 8 == 0; });
  if (stepsByBytes) {
    runBits = llvm::alignTo(std::exchange(firstBit, 0) + runBits, 8);
    kept = simplified(kept, runBits);
  }
  if (kept.empty()) return set;

  Stripes stripes{.run = runBits / 8, .runCount = 1};
  for (const Repeat repeat : kept) stripes.runCount = llvm::SaturatingMultiply(stripes.runCount, repeat.count);
  if (stripes.runCount > maxRuns) return std::nullopt;
  if (stepsByBytes && nests(kept, runBits)) {
    std::uint64_t extent = stripes.run;
    for (const auto [count, stride] : kept) {
      stripes.levels.insert(stripes.levels.begin(), {count, stride / 8, extent});
      extent += (count - 1) * (stride / 8);
    }
    stripes.byteCount = stripes.runCount * stripes.run;
  } else {
    if (stripes.runCount > maxListedRuns) return std::nullopt;
    stripes.runs = listRuns(firstBit, runBits, kept);
    if (stripes.runs.size() == 1) return set;
    stripes.runCount = stripes.runs.size();
    for (const Span run : stripes.runs) stripes.byteCount += run.size();
  }
  set.m_stripes = std::make_shared<const Stripes>(std::move(stripes));
  return set;
}

std::uint64_t ByteSet::byteCount() const { return m_stripes ? m_stripes->byteCount : m_hull.size(); }

std::uint64_t ByteSet::runCount() const { return m_stripes ? m_stripes->runCount : !empty(); }

ByteSet ByteSet::shifted(std::uint64_t bytes) const {
  ByteSet moved = *this;
  moved.m_hull = {m_hull.begin + bytes, m_hull.end + bytes};
  return moved;
}

Span ByteSet::runAfter(std::uint64_t address) const {
  if (address >= m_hull.end) return {};
  if (!m_stripes) return m_hull;
  const Span run = m_stripes->runAfter(std::max(address, m_hull.begin) - m_hull.begin);
  return {m_hull.begin + run.begin, m_hull.begin + run.end};
}

void ByteSet::forEachRun(llvm::function_ref<void(Span)> visit) const {
  for (Span run = runAfter(0); !run.empty(); run = runAfter(run.end)) visit(run);
}

bool ByteSet::overlaps(const ByteSet& other) const {
  if (!m_hull.overlaps(other.m_hull)) return false;
  if (m_stripes && other.m_stripes && !other.m_stripes->levels.empty()) {
    // Slices of one tensor keep to their own part of a common period, which settles it without walking the runs.
    for (const Stripes::Level& level : m_stripes->levels) {
      const std::uint64_t period = level.stride;
      const std::uint64_t gap = (other.m_hull.begin % period + period - m_hull.begin % period) % period;
      if (m_stripes->extentModulo(period) <= gap && gap + other.m_stripes->extentModulo(period) <= period) return false;
    }
  }
  bool found = false;
  forEachCommonRun(*this, other, [&](Span) { return !(found = true); });
  return found;
}

bool ByteSet::plainlyCovers(const ByteSet& other) const {
  if (!m_stripes) return m_hull.begin <= other.m_hull.begin && other.m_hull.end <= m_hull.end;
  return other.m_stripes && m_hull == other.m_hull && *m_stripes == *other.m_stripes;
}

ByteSet::Overlap ByteSet::overlapWith(const ByteSet& other) const {
  Overlap overlap;
  forEachCommonRun(*this, other, [&](Span run) {
    overlap.hull = {overlap.byteCount == 0 ? run.begin : overlap.hull.begin, run.end};
    overlap.byteCount += run.size();
    return true;
  });
  return overlap;
}

} // namespace irscope::npu
