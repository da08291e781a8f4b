#pragma once

#include "ir_model/trace/Dump.h"

namespace irscope {

/// A position in a list of dumps or of runs.
using LogIndex = std::uint32_t;
inline constexpr LogIndex noIndex = 0xffffffff;

/// One pass on one op, with the dumps that bear its name.
struct PassRun {
  LogIndex before = noIndex;
  LogIndex after = noIndex;
  LogIndex end = 0; ///< Past the last dump of the run and of the runs inside it.
  std::uint32_t depth = 0;
  LogIndex firstChild = noIndex; ///< Below the run's own index if only After dumps were printed.
  bool isNestingGuessed = false;

  LogIndex firstDump() const { return std::min(before, after); }
};

/// Pairs Before and After dumps and works out which passes ran inside which. In the order of their first dumps.
std::vector<PassRun> pairDumps(std::span<const DumpPtr> dumps);

} // namespace irscope
