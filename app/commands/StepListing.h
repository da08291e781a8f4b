#pragma once

#include "app/commands/Command.h"

namespace irscope {

/// {"steps": [...], "notices": [...]}, to which a command may add keys.
llvm::json::Object stepsJson(const Trace& trace);
/// One row for each step, then the messages of failed steps and the trace's notices.
void printStepsTable(const Trace& trace, llvm::raw_ostream& out);
/// Found if a step failed or a notice is an error.
ExitStatus stepsStatus(const Trace& trace);

} // namespace irscope
