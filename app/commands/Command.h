#pragma once

#include "ir_model/trace/Trace.h"

#include <llvm/Support/JSON.h>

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
/// The step that --step names, checked against the trace; without the option, the last.
llvm::Expected<StepId> chosenStep(const QCommandLineParser& arguments, const Trace& trace);

/// Writes a value and a line break to standard output.
void printJson(const llvm::json::Value& value);
/// A JSON string from text that may not be valid UTF-8.
llvm::json::Value jsonText(std::string_view text);

} // namespace irscope
