#include "app/commands/Command.h"

#include "app/commands/Activity.h"
#include "app/documents/OpenOptions.h"
#include "ir_model/support/Failure.h"

#include <QFile>

namespace irscope {

QCommandLineOption jsonOption() { return {"json", "Print JSON for scripts."}; }

QCommandLineOption stepOption() {
  return {"step", "The step of a log, counted from 1; 0 is its input. Default: the last.", "N"};
}

QCommandLineOption inputOption() {
  return {"input", "The file that the logged run started from. It supplies the IR before the first steps.", "FILE"};
}

llvm::Expected<Workspace> openQuietly(const QString& path, const QString& inputPath) {
  const std::string file = QFile::encodeName(path).toStdString();
  Activity activity("Reading " + (path == "-" ? "standard input" : file));
  if (isWorkspace(file)) return loadWorkspace(file);
  OpenOptions options = defaultOpenOptions();
  options.inputPath = QFile::encodeName(inputPath).toStdString();
  options.onRead = std::bind_front(&Activity::setFraction, &activity);
  Workspace workspace{.inputPath = file};
  if (auto error = openTrace(file, options).moveInto(workspace.trace)) return error;
  workspace.step = workspace.trace->lastStep();
  return workspace;
}

llvm::Expected<Workspace> openArgument(const QCommandLineParser& arguments) {
  llvm::Expected<Workspace> opened = openQuietly(arguments.positionalArguments().front(), arguments.value("input"));
  if (opened) printNotices(*opened->trace, llvm::errs());
  return opened;
}

void printNotices(const Trace& trace, llvm::raw_ostream& out, std::string_view prefix) {
  for (const Notice& notice : trace.notices())
    out << prefix << nameOf(notice.severity) << ": " << llvm::StringRef(notice.message).rtrim() << '\n';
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
