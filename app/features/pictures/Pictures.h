#pragma once

#include "views/export/Sheet.h"

class QAction;
class QMenu;

// What every pane with a picture shares: its ties to the session, and its export.
namespace irscope {

class Canvas;
class Session;
class Workbench;

/// The selection and the notes of both sides.
Marks marksOf(const Session& session);
/// The input and the step, for Sheet::facts.
QStringList factsOf(const Trace& trace, StepId step);

/// Makes the canvas show the session's selection and notes, select what is picked, and offer notes and `exportAction`
/// in its context menu, to which `extendMenu` may add.
void connectCanvas(Workbench& workbench, Canvas& canvas, QAction* exportAction,
                   std::function<void(QMenu&, const Pick&)> extendMenu = {});

/// Adds "Export NAME…" to the Export menu. It opens a QFileDialog named "export-dialog", without blocking, that also
/// offers the part, the theme and the clipboard. `sheet` gives the picture and its title, or says why there is none;
/// the session's facts and marks are added. Ctrl+E runs the command whose `pane` has the focus or is showing. If
/// `pane` holds a Canvas, what that shows can be exported as a part. `prepare` is for a pane that draws only
/// when needed: it is called until it returns true.
QAction* addExportCommand(Workbench& workbench, const QString& id, const QString& name, QWidget* pane,
                          std::function<llvm::Expected<Sheet>()> sheet, std::function<bool()> prepare = {});

} // namespace irscope
