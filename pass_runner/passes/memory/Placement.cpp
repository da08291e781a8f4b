#include "pass_runner/passes/memory/Placement.h"

#include "ir_model/npu/target/Target.h"

#include <llvm/Support/MathExtras.h>

namespace irscope::lowering {

constexpr std::size_t tasksPerPeriod = 128;

AddressSpace::AddressSpace(std::int64_t capacity, std::size_t taskCount)
    : m_capacity(capacity), m_claimsByPeriod(taskCount / tasksPerPeriod + 1) {}

std::optional<std::int64_t> AddressSpace::allocate(std::int64_t bytes, Lifetime lifetime) {
  std::vector<std::pair<std::int64_t, std::int64_t>> taken;
  for (std::size_t period = lifetime.first / tasksPerPeriod; period <= lifetime.last / tasksPerPeriod; ++period)
    for (const Claim& claim : m_claimsByPeriod[period])
      if (claim.lifetime.overlaps(lifetime)) taken.emplace_back(claim.begin, claim.end);
  std::ranges::sort(taken);

  std::int64_t offset = 0;
  for (auto [begin, end] : taken) {
    if (offset + bytes <= begin) break;
    offset = std::max<std::int64_t>(offset, llvm::alignTo(end, npu::cmxAlignment));
  }
  if (offset + bytes > m_capacity) return std::nullopt;
  occupy(offset, bytes, lifetime);
  return offset;
}

void AddressSpace::occupy(std::int64_t offset, std::int64_t bytes, Lifetime lifetime) {
  for (std::size_t period = lifetime.first / tasksPerPeriod; period <= lifetime.last / tasksPerPeriod; ++period)
    m_claimsByPeriod[period].push_back({offset, offset + bytes, lifetime});
}

} // namespace irscope::lowering
