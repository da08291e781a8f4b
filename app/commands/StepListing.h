#pragma once

#include "app/commands/Command.h"

namespace irscope {

/// --input FILE, which names what a logged run started from.
QCommandLineOption inputOption();
/// Opens the command's first argument with that option. Unlike openInput(), it leaves the notices to the caller.
llvm::Expected<TracePtr> openLog(const QCommandLineParser& arguments);
void printNotices(const Trace& trace, llvm::raw_ostream& out);

/// {"steps": [...], "notices": [...]}, to which a command may add keys.
llvm::json::Object stepsJson(const Trace& trace);
/// One row for each step, then the messages of failed steps and the trace's notices.
void printStepsTable(const Trace& trace, llvm::raw_ostream& out);
/// Found if a step failed or a notice is an error.
ExitStatus stepsStatus(const Trace& trace);

} // namespace irscope
