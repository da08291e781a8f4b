#include "pass_runner/client/Compiler.h"

#include "ir_model/support/Failure.h"
#include "ir_model/support/Installation.h"
#include "pass_runner/client/process/ChildProcess.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/StringSaver.h>

#include <re2/re2.h>

namespace irscope {
namespace {

std::string firstLineOf(llvm::StringRef text) { return text.trim().split('\n').first.take_front(400).str(); }

std::vector<RegisteredPass> parseMlirHelp(llvm::StringRef help) {
  static const RE2 item(R"(( +)--?([^\s=]+)\S*\s+-\s*(.*))");
  std::vector<RegisteredPass> passes;
  std::optional<std::size_t> passIndent;
  bool isInList = false;
  for (const llvm::StringRef row : llvm::split(help, '\n')) {
    if (row.trim() == "Passes:" || row.trim() == "Pass Pipelines:") isInList = true;
    std::string indent, name, description;
    if (!isInList || !RE2::FullMatch({row.data(), row.size()}, item, &indent, &name, &description)) continue;
    if (!passIndent) passIndent = indent.size();
    if (indent.size() < *passIndent)
      isInList = false;
    else if (indent.size() == *passIndent)
      passes.push_back({name, description});
    else
      passes.back().options.push_back({name, description});
  }
  return passes;
}

std::vector<RegisteredPass> parseLlvmPassNames(llvm::StringRef list) {
  std::vector<RegisteredPass> passes;
  for (const char* level : {"O0", "O1", "O2", "O3", "Os", "Oz"})
    passes.push_back({llvm::formatv("default<{0}>", level), llvm::formatv("LLVM's pipeline for -{0}", level)});
  llvm::StringRef heading;
  for (const llvm::StringRef row : llvm::split(list, '\n')) {
    if (!row.starts_with(" ")) heading = row;
    if (!row.starts_with(" ") || !heading.contains(" passes") || heading.starts_with("Machine")) continue;
    const auto [name, parameters] = row.trim().split('<');
    passes.push_back({name.str(), heading.split(" passes").first.str() + " pass" +
                                      (parameters.empty() ? "" : "; parameters <" + parameters.str())});
  }
  return passes;
}

std::vector<std::vector<std::string>> listingCommands(const Compiler& compiler, Language language) {
  const std::string worker = programPath("irscope-opt");
  if (!compiler.isBuiltIn()) {
    std::vector<std::string> command = compiler.commandFor("");
    command.emplace_back(language == Language::Mlir ? "--help" : "--print-passes");
    return {command};
  }
  if (language != Language::Mlir) return {{worker, "--list-llvm-passes"}};
  std::vector<std::vector<std::string>> commands{{worker, "--help"}};
  // --help is made before plugins are loaded.
  for (const std::string& plugin : compiler.plugins)
    commands.push_back({worker, "--load-pass-plugin=" + plugin, "--list-passes"});
  return commands;
}

} // namespace

std::vector<std::string> Compiler::commandFor(std::string_view target) const {
  constexpr std::string_view placeholder = "{target}";
  std::vector<std::string> result;
  for (std::string argument : command) {
    const std::size_t at = result.empty() ? std::string::npos : argument.find(placeholder);
    if (at != std::string::npos && target.empty()) continue;
    if (at != std::string::npos) argument.replace(at, placeholder.size(), target);
    result.push_back(std::move(argument));
  }
  for (const std::string& plugin : plugins) result.push_back("--load-pass-plugin=" + plugin);
  return result;
}

std::vector<std::string> splitCommand(std::string_view text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> arguments;
  llvm::cl::TokenizeGNUCommandLine(text, saver, arguments);
  return {arguments.begin(), arguments.end()};
}

std::string joinCommand(const std::vector<std::string>& command) {
  static const RE2 plain(R"([\w@%+=:,./-]+)");
  std::vector<std::string> words;
  for (std::string word : command) {
    const bool needsQuotes = !RE2::FullMatch(word, plain);
    RE2::GlobalReplace(&word, R"((['\\]))", R"('\\\1')");
    words.push_back(needsQuotes ? "'" + word + "'" : word);
  }
  return llvm::join(words, " ");
}

std::vector<ToolPreset> toolPresets() {
  std::vector<ToolPreset> presets;
  std::error_code missing;
  for (const auto& file : std::filesystem::directory_iterator(resourcePath("tools"), missing)) {
    const auto contents = llvm::MemoryBuffer::getFile(file.path().native());
    const auto json = contents ? llvm::expectedToOptional(llvm::json::parse((*contents)->getBuffer())) : std::nullopt;
    if (!json) continue;
    ToolPreset preset{.name = file.path().stem()};
    llvm::json::Path::Root root;
    llvm::json::ObjectMapper fields(*json, root);
    if (fields && fields.map("description", preset.description) && fields.map("command", preset.command))
      presets.push_back(std::move(preset));
  }
  std::ranges::sort(presets, {}, &ToolPreset::name);
  return presets;
}

std::vector<std::string> resolveTool(std::string_view presetOrCommand) {
  for (ToolPreset& preset : toolPresets())
    if (preset.name == presetOrCommand) return std::move(preset.command);
  return splitCommand(presetOrCommand);
}

std::vector<RegisteredPass> parsePassList(std::string_view help, Language language) {
  return language == Language::Mlir ? parseMlirHelp(help) : parseLlvmPassNames(help);
}

llvm::Expected<std::vector<RegisteredPass>> listPasses(const Compiler& compiler, Language language,
                                                       const std::stop_token& stop) {
  std::vector<RegisteredPass> passes;
  for (const std::vector<std::string>& command : listingCommands(compiler, language)) {
    llvm::Expected<CommandResult> result = runToEnd(command, {}, stop);
    if (!result) return result.takeError();
    llvm::append_range(passes, parsePassList(result->output, language));
    if (passes.empty()) return failure("{0} lists no passes. {1}", joinCommand(command), firstLineOf(result->errors));
  }
  std::ranges::sort(passes, {}, &RegisteredPass::name);
  passes.erase(std::ranges::unique(passes, {}, &RegisteredPass::name).begin(), passes.end());
  return passes;
}

llvm::Expected<std::string> bytecodeToText(std::string_view bytecode) {
  llvm::Expected<CommandResult> result =
      runToEnd({programPath("irscope-opt"), "--allow-unregistered-dialect", "--mlir-print-debuginfo"}, bytecode);
  if (!result) return result.takeError();
  if (result->exit.succeeded()) return std::move(result->output);
  const std::string reason = firstLineOf(llvm::StringRef(result->errors).split("error: ").second);
  return failure("MLIR 22 cannot read this bytecode ({0}); print it as text with the compiler that wrote it",
                 reason.empty() ? result->exit.text() : reason);
}

} // namespace irscope
