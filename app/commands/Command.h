#pragma once

#include "ir_model/support/JsonFields.h"
#include "ir_model/workspace/Workspace.h"

#include <QCommandLineParser>

namespace irscope {

enum class ExitStatus : std::uint8_t { Fine = 0, Found = 1, Failed = 2 };

/// One subcommand of `irscope`. The driver parses its options, checks the number of inputs, answers --help, and
/// prints a returned error as "irscope: ..." with status 2.
struct Command {
  QString name;
  QString inputs; ///< For the usage line: "INPUT", or "A B".
  QString summary;
  QString example;
  QList<QCommandLineOption> options;
  int minInputs = 1;
  int maxInputs = 1;
  bool draws = false; ///< Needs fonts and painting, though no display.
  std::function<llvm::Expected<ExitStatus>(const QCommandLineParser&)> run;
};

QCommandLineOption jsonOption();
QCommandLineOption stepOption();

/// Opens a file, log, folder, workspace or "-", whole.
llvm::Expected<TracePtr> openInput(const QString& path);
/// The same with the notes and target of a workspace, which are empty for any other input.
llvm::Expected<Workspace> openInputWithNotes(const QString& path);
/// The step that --step names, checked against the trace; without the option, the last.
llvm::Expected<StepId> chosenStep(const QCommandLineParser& arguments, const Trace& trace);

/// Writes a value and a line break to standard output.
void printJson(const llvm::json::Value& value);

} // namespace irscope
