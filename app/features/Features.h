#pragma once

// Each feature adds its panes and commands to the window and connects them to the session.
namespace irscope {

class Workbench;

void installSteps(Workbench& workbench);
void installText(Workbench& workbench);
void installOutline(Workbench& workbench);
void installInspector(Workbench& workbench);
void installHistory(Workbench& workbench);
void installCompare(Workbench& workbench);
void installRunner(Workbench& workbench);
void installSchedule(Workbench& workbench);
void installDataflow(Workbench& workbench);
void installProblems(Workbench& workbench);
void installFind(Workbench& workbench);
void installNotes(Workbench& workbench);
void installReport(Workbench& workbench);

} // namespace irscope
