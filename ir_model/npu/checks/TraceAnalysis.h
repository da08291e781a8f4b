#pragma once

#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/trace/Trace.h"

namespace irscope::npu {

/// The target for IR at `step` that declares none: what the trace last declared before it, and otherwise the name or
/// file `chosen`, which may be empty. May read snapshots, so not for the GUI thread.
llvm::Expected<Target> fallbackTarget(const Trace& trace, StepId step, std::string_view chosen);

/// analyse(), done once for each snapshot and target however many panes ask: a caller waits for an analysis that is
/// under way, and gets one that somebody still holds. Null only after a stop request.
AnalysisPtr sharedAnalysis(const SnapshotPtr& snapshot, const Target& fallback, const std::stop_token& stop = {});

} // namespace irscope::npu
