#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace irscope::lowering {

/// Positions in the order of tasks, both included.
struct Lifetime {
  std::size_t first = 0;
  std::size_t last = 0;

  bool overlaps(Lifetime other) const { return first <= other.last && other.first <= last; }
  void include(Lifetime other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

/// Which addresses of one memory are taken when. A request costs time for its neighbours in time only.
class AddressSpace {
public:
  AddressSpace(std::int64_t capacity, std::size_t taskCount);

  /// Takes the lowest aligned addresses that are free throughout `lifetime`, if there are any.
  std::optional<std::int64_t> allocate(std::int64_t bytes, Lifetime lifetime);
  void occupy(std::int64_t offset, std::int64_t bytes, Lifetime lifetime);

private:
  struct Claim {
    std::int64_t begin;
    std::int64_t end;
    Lifetime lifetime;
  };

  std::int64_t m_capacity;
  std::vector<std::vector<Claim>> m_claimsByPeriod; ///< A claim is in each period that it lives in.
};

} // namespace irscope::lowering
