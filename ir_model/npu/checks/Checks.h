#pragma once

#include "ir_model/npu/checks/Wording.h"

#include <llvm/Support/FormatVariadic.h>

// The single checks. Each adds to the findings of a schedule.
namespace irscope::npu {

void checkRaces(CheckedSchedule& checked, CheckOptions options, const std::stop_token& stop);
void checkDeadlock(CheckedSchedule& checked);
void checkBarriers(CheckedSchedule& checked);
void checkMemory(CheckedSchedule& checked);

/// Adds `make(0)`, `make(1)` and so on. Past a few hundred, one more finding stands for the rest.
void addFindings(CheckedSchedule& checked, std::size_t count, llvm::function_ref<Finding(std::size_t)> make);
/// Says that something about `op` could not be checked.
Finding unchecked(OpId op, std::string title, std::string message);

/// What tells a task from others even after a pass has moved it.
std::string identityOf(const Schedule& schedule, TaskId task);

} // namespace irscope::npu
