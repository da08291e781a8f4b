#pragma once

#include "ir_model/npu/order/OrderQueries.h"

#include <llvm/Support/raw_ostream.h>

namespace irscope::npu {

/// Writes trace-event JSON for Perfetto: a track for each queue, and counters for live barriers and CMX in use.
void writeChromeTrace(const Schedule& schedule, const Timeline& timeline, llvm::raw_ostream& out);

} // namespace irscope::npu
