#pragma once

#include "ir_model/trace/StepPlan.h"

namespace irscope {

/// Gives the steps their diagnostics, stack traces, times and statistics, and returns what belongs to none of them.
std::vector<Notice> annotateSteps(StepPlan& plan, std::string_view trailingMessages,
                                  std::span<const PassReport> reports);

} // namespace irscope
