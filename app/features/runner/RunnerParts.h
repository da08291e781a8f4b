#pragma once

#include "pass_runner/client/Compiler.h"

class QWidget;

// The parts of the feature that only add panes and commands around the debugger.
namespace irscope {

class Debugger;
class PipelineEditor;
class Workbench;

void installBreakpoints(Workbench& workbench, Debugger& debugger, const PipelineEditor& editor);
void installPassOutput(Workbench& workbench);
/// Editing the IR, comparing runs, and reproducers.
void installFaultFinding(Workbench& workbench, Debugger& debugger);
void installReduction(Workbench& workbench, Debugger& debugger);
/// The target picker, the compiler dialog and the switch for verifying.
void installRunSettings(Workbench& workbench, Debugger& debugger);

/// Shows the user a command that came from a file. Returns whether they agree to start it.
bool askToStart(const Compiler& compiler, QWidget* window);

} // namespace irscope
