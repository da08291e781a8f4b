#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <llvm/Support/Error.h>

namespace irscope::npu {

/// The limits and rules of one chip. An empty field is unknown; a target from loadTarget() has every limit.
struct Target {
  std::string name;                   ///< "NPU5020"; empty if unknown.
  std::string architecture;           ///< "NPU50XX"; empty if unknown.
  std::vector<std::string> platforms; ///< Other names that it goes by.
  std::optional<std::uint32_t> tiles;
  std::optional<std::uint64_t> cmxBytes; ///< Of each tile.
  std::optional<std::uint32_t> dmaPorts;
  std::optional<std::uint32_t> dpusPerTile;
  std::optional<std::uint32_t> shavesPerTile;
  std::optional<std::uint32_t> barriersPerTile;
  std::optional<std::uint32_t> maxProducerSlots; ///< `BarrierMaxVariantCount`
  std::optional<std::uint32_t> maxSlots;         ///< `BarrierMaxVariantSum`: producers and consumers together.
  std::optional<std::uint32_t> swizzleUnit;      ///< Swizzled sizes are multiples of it, and addresses of it << key.
  std::optional<std::uint32_t> megahertz;        ///< Only the IR gives it.
  std::optional<bool> dmaChannels;               ///< Each port has a queue for DDR sources and one for CMX sources.
  std::optional<bool> slotPerVariant;            ///< A DPU task takes a slot for each variant instead of one in all.
  std::optional<bool> dedicatedShaveQueues;      ///< Each SHAVE has a queue of its own.
  std::optional<bool> workloadManagement;

  std::optional<std::uint32_t> barrierCount() const {
    return tiles && barriersPerTile ? std::optional(*tiles * *barriersPerTile) : std::nullopt;
  }
  bool operator==(const Target&) const = default;
};

/// Allocations in CMX start at multiples of this.
inline constexpr std::uint64_t cmxAlignment = 64;

/// Tiles, ports and engines are numbered below this.
inline constexpr std::uint32_t maxUnits = 64;

/// The targets in resources/targets, sorted by name. Read once.
const std::vector<Target>& bundledTargets();

/// By its name or a platform's: "NPU40XX", "NPU4000", in any case. Null if there is none.
const Target* findBundledTarget(std::string_view name);

/// A bundled target, or else a target file.
llvm::Expected<Target> loadTarget(std::string_view nameOrFile);

void fillUnknown(Target& target, const Target& defaults);

/// The target that holds at `op`: what the modules around it declare, then the bundled values of the architecture that
/// they name. `fallback` fills in the rest, unless it is of another architecture.
Target targetAt(const Snapshot& snapshot, OpId op, const Target& fallback = {});

} // namespace irscope::npu
