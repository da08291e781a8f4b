#include "ir_model/trace/LineKinds.h"

#include "ir_model/syntax/Cursor.h"
#include "ir_model/trace/Lines.h"

#include <re2/re2.h>

namespace irscope {
namespace {

bool startsLike(std::string_view line, const RE2& pattern) {
  return pattern.Match({line.data(), line.size()}, 0, line.size(), RE2::ANCHOR_START, nullptr, 0);
}

} // namespace

std::optional<Language> languageStartedBy(std::string_view line) {
  static const RE2 llvmIr(R"(; ModuleID|; Function Attrs|source_filename *=|target (datalayout|triple) *=|module asm )"
                          R"(|(define|declare) .*@.*\(|attributes #\d|[@$]("[^"]*"|\S+) *= |%("[^"]*"|\S+) *= *type )"
                          R"(|![\w.]+ *= *(distinct )?!(\{|DI))",
                          RE2::Latin1);
  static const RE2 mlir(R"([#!][\w.$-]+ *=|%[\w.$-]+(:\d+)? *[=,]|"[\w.$-]+" *\(|\{-#|module *(\{|@|attributes|$))"
                        R"(|func +(\w+ +)?@|[a-zA-Z_][\w$]*(\.[\w$]+)+([ (<].*)?[@%{])",
                        RE2::Latin1);
  line = unindented(line);
  if (startsWithAny(line, {"# Machine code for", "--- |"})) return Language::MachineIr;
  if (startsLike(line, llvmIr)) return Language::LlvmIr;
  if (startsLike(line, mlir)) return Language::Mlir;
  return std::nullopt;
}

bool isAliasDefinition(std::string_view line) {
  if (!line.starts_with('#') && !line.starts_with('!')) return false;
  const auto end = std::find_if_not(line.begin() + 1, line.end(), isNamePart);
  return end != line.begin() + 1 && unindented({end, line.end()}).starts_with('=');
}

bool isLlvmLabel(std::string_view line) {
  const std::size_t end =
      line.starts_with('"') ? line.find('"', 1) + 1 : std::ranges::find_if_not(line, isNamePart) - line.begin();
  if (end == 0 || !line.substr(end).starts_with(':')) return false;
  const std::string_view rest = unindented(line.substr(end + 1));
  return rest.empty() || rest.starts_with(';');
}

bool notesUsers(std::string_view line) {
  return contains(line, '/') && containsAny(line, {"// user", "// unused", "// id: ", " is used by ", " is unused"});
}

bool isDiagnostic(std::string_view line) {
  return containsAny(line, {": error: ", ": warning: ", ": remark: ", ": note: "}) ||
         startsWithAny(line, {"error: ", "warning: ", "remark: ", "note: "});
}

bool tellsOfCrash(std::string_view text) {
  return containsAny(text, {"PLEASE submit a bug report", "Stack dump", "LLVM ERROR: ", "Segmentation fault",
                            ": Assertion `", "Assertion failed: ", "UNREACHABLE executed", "(core dumped)",
                            "ERROR: AddressSanitizer", "terminate called "});
}

} // namespace irscope
