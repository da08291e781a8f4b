#pragma once

#include <string>

namespace irscope::test {

/// A safe NPU40XX schedule with exactly this many tasks, printed as the vendor's compiler prints them: a tiled,
/// triple-buffered network on four tiles, with strided and broadcast transfers, layers and reused physical barriers.
/// `missingWaits` of its DPU tasks, evenly spread, lose their wait and so race.
std::string largeSchedule(std::size_t tasks, std::size_t missingWaits = 0);

} // namespace irscope::test
