#pragma once

#include "ir_model/npu/schedule/Schedule.h"

namespace irscope::npu {

/// What the modules around an op say about the chip.
struct Declarations {
  Target target; ///< Its name is as written, and only what is declared is filled in.
  bool namesPlatform = false;
  std::optional<std::uint64_t> ddrBytes;
  std::vector<ReservedRange> reservedCmx; ///< In every tile.
  std::vector<ReservedRange> reservedDdr;

  /// As targetAt().
  Target resolve(const Target& fallback) const;
};

/// An inner module wins over an outer one. `op` may be a module itself.
Declarations declarationsAt(const Snapshot& snapshot, OpId op);

/// A quick test, without parsing, of whether MLIR text may declare a target.
bool mayDeclareTarget(std::string_view text);

} // namespace irscope::npu
