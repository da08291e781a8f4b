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
/// --input FILE, which names what a logged run started from.
QCommandLineOption inputOption();

/// Opens a file, log, folder, workspace or "-", whole. Only a workspace has notes and a target.
llvm::Expected<Workspace> openQuietly(const QString& path, const QString& inputPath = {});
/// Opens the command's first argument with its --input, and prints the trace's notices to standard error.
llvm::Expected<Workspace> openArgument(const QCommandLineParser& arguments);
void printNotices(const Trace& trace, llvm::raw_ostream& out, std::string_view prefix = "irscope: ");
/// The step that --step names, checked against the trace; without the option, the last.
llvm::Expected<StepId> chosenStep(const QCommandLineParser& arguments, const Trace& trace);

/// Writes a value and a line break to standard output.
void printJson(const llvm::json::Value& value);

} // namespace irscope
