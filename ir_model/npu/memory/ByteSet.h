#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <memory>
#include <optional>

namespace irscope::npu {

/// Addresses from `begin` up to but not including `end`.
struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool overlaps(Span other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  bool operator==(const Span&) const = default;
};

/// An exact set of addresses: one run of bytes, repeated along any number of strides. Cheap to copy.
class ByteSet {
public:
  struct Repeat {
    std::uint64_t count = 1;
    std::uint64_t strideBits = 0;
  };

  /// Sets reach no further than this, so that sums of addresses, even in bits, cannot overflow.
  static constexpr std::uint64_t maxAddress = std::uint64_t{1} << 56;

  ByteSet() = default;
  explicit ByteSet(Span span) : m_hull(span) {}
  /// The bytes that hold any of the bits. Empty past maxAddress or 2^25 runs; 2^20 if the strides interleave.
  static std::optional<ByteSet> strided(std::uint64_t firstBit, std::uint64_t runBits, llvm::ArrayRef<Repeat> repeats);

  /// From the first byte to the last.
  Span hull() const { return m_hull; }
  bool empty() const { return m_hull.empty(); }
  bool isContiguous() const { return !m_stripes; }
  std::uint64_t byteCount() const;
  std::uint64_t runCount() const;
  ByteSet shifted(std::uint64_t bytes) const;

  /// The first run that ends after `address`; empty if there is none. Runs ascend, and may abut.
  Span runAfter(std::uint64_t address) const;
  void forEachRun(llvm::function_ref<void(Span)> visit) const;

  bool overlaps(const ByteSet& other) const;
  /// True if this is one run around `other`, or the same stripes at the same address.
  bool plainlyCovers(const ByteSet& other) const;
  struct Overlap {
    Span hull;
    std::uint64_t byteCount = 0;
  };
  Overlap overlapWith(const ByteSet& other) const;

private:
  struct Stripes;

  Span m_hull;
  std::shared_ptr<const Stripes> m_stripes; ///< Relative to the hull's first byte. Null for a single run.
};

} // namespace irscope::npu
