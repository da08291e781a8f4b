#pragma once

#include "ir_model/text/SourceText.h"

#include <llvm/Support/Error.h>

#include <stop_token>

namespace irscope {

/// The program that runs the passes.
struct Compiler {
  /// The user's program and its own flags; empty for irscope-opt. "{target}" in a flag stands for the chosen target,
  /// and the flag is left out if there is none.
  std::vector<std::string> command;
  std::vector<std::string> plugins; ///< Dialect and pass plugins.

  bool isBuiltIn() const { return command.empty(); }
  /// The start of the command line for the user's program.
  std::vector<std::string> commandFor(std::string_view target) const;
  bool operator==(const Compiler&) const = default;
};

/// Splits at spaces, and understands quotes and backslashes. Nothing is expanded.
std::vector<std::string> splitCommand(std::string_view text);
/// The inverse, which is also safe to paste into a shell.
std::string joinCommand(const std::vector<std::string>& command);

struct ToolPreset {
  std::string name;
  std::string description;
  std::vector<std::string> command;
};

/// Those in resources/tools, sorted by name.
std::vector<ToolPreset> toolPresets();
/// What `--tool` accepts: the name of a preset, or a command.
std::vector<std::string> resolveTool(std::string_view presetOrCommand);

struct PassOption {
  std::string name;
  std::string description;
};

struct RegisteredPass {
  std::string name;
  std::string description;
  std::vector<PassOption> options;
};

/// The passes and pipelines in the `--help` of an mlir-opt-like program, or in the `--print-passes` of LLVM's opt.
std::vector<RegisteredPass> parsePassList(std::string_view help, Language language);
/// Asks the compiler, so not for the GUI thread. Sorted by name.
llvm::Expected<std::vector<RegisteredPass>> listPasses(const Compiler& compiler, Language language,
                                                       const std::stop_token& stop = {});

/// The text, with locations, of an MLIR bytecode file. Runs irscope-opt.
llvm::Expected<std::string> bytecodeToText(std::string_view bytecode);

} // namespace irscope
