#pragma once

#include "ir_model/npu/checks/Analysis.h"

namespace irscope {
class Trace;
enum class StepId : std::uint32_t;
} // namespace irscope

// How findings, the command line and the window speak of a schedule.
namespace irscope::npu {

/// "NNDMA on line 12"
std::string briefly(const Schedule& schedule, TaskId task);
/// "NNDMA on line 12 (DMA 0, layer conv1)"
std::string describe(const Schedule& schedule, TaskId task);
/// "barrier %4 (id 2)"
std::string describe(const Schedule& schedule, BarrierId barrier);
/// "bytes 512 to 1,023"
std::string describe(Span span);
/// "step 3 (canonicalize)" or "the input"
std::string describe(const Trace& trace, StepId step);

/// "NPU37XX, 45 tasks, 10 barriers, ..."
std::string figuresOf(const Schedule& schedule);
/// "Faulty: 2 errors, 1 warning."
std::string verdictOf(const CheckedSchedule& checked);

} // namespace irscope::npu
