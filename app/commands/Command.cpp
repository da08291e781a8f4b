#include "app/commands/Command.h"

#include "app/documents/OpenOptions.h"
#include "ir_model/support/Failure.h"

#include <QFile>

namespace irscope {

QCommandLineOption jsonOption() { return {"json", "Print JSON for scripts."}; }

QCommandLineOption stepOption() {
  return {"step", "The step of a log, counted from 1; 0 is its input. Default: the last.", "N"};
}

llvm::Expected<Workspace> openInputWithNotes(const QString& path) {
  const std::string file = QFile::encodeName(path).toStdString();
  if (isWorkspace(file)) return loadWorkspace(file);
  Workspace workspace{.inputPath = file};
  if (auto error = openTrace(file, defaultOpenOptions()).moveInto(workspace.trace)) return error;
  for (const Notice& notice : workspace.trace->notices())
    llvm::errs() << "irscope: " << nameOf(notice.severity) << ": " << notice.message << '\n';
  workspace.step = workspace.trace->lastStep();
  return workspace;
}

llvm::Expected<TracePtr> openInput(const QString& path) {
  auto workspace = openInputWithNotes(path);
  if (!workspace) return workspace.takeError();
  return workspace->trace;
}

llvm::Expected<StepId> chosenStep(const QCommandLineParser& arguments, const Trace& trace) {
  if (!arguments.isSet("step")) return trace.lastStep();
  bool isNumber = false;
  const std::uint32_t step = arguments.value("step").toUInt(&isNumber);
  if (!isNumber) return failure("--step takes a number, not '{0}'", arguments.value("step").toStdString());
  if (step > trace.stepCount())
    return failure("there is no step {0}: {1} has {2}", step, trace.name(),
                   trace.stepCount() == 0 ? "no steps" : std::to_string(trace.stepCount()));
  return idAt<StepId>(step);
}

void printJson(const llvm::json::Value& value) { llvm::outs() << value << '\n'; }

} // namespace irscope
