#pragma once

#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/trace/Trace.h"

namespace irscope {

class Workbench;

/// Shows, in the Barriers pane, an annotated graph of just what a finding involves. `schedule` is of that side of the
/// present frame.
void showFindingPicture(Workbench& workbench, Side side, npu::CheckedSchedulePtr schedule, const npu::Finding& finding);

} // namespace irscope
