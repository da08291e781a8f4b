#include "ir_model/trace/DumpHeader.h"

#include "ir_model/trace/Lines.h"

#include <llvm/ADT/StringRef.h>

namespace irscope {
namespace {

using llvm::StringRef;

DumpHeader noPass(StringRef label) {
  label = label.trim();
  return {.kind = HeaderKind::NoPass, .pass = label.empty() ? "IR dump" : label.str()};
}

/// Output that lacked a line break may come before a header. A comment or a string that quotes one may not.
bool mayPrecedeHeader(StringRef text) { return !containsAny(text, {"//", ";", "\"", "CHECK"}); }

/// Takes " ('func.func' operation: @f)" off the end.
void takeMlirScope(StringRef& text, DumpHeader& header) {
  const std::size_t nameEnd = text.find("' operation");
  const std::size_t open = text.take_front(nameEnd).rfind("('");
  if (nameEnd == StringRef::npos || open == StringRef::npos) return;
  header.scope = text.slice(open + 2, nameEnd);
  if (StringRef symbol = text.substr(nameEnd); symbol.consume_front("' operation: ") && symbol.consume_back(")"))
    header.scope += " " + symbol.str();
  text = text.take_front(open).rtrim();
}

/// Takes " (cse)" off the end.
bool takeArgument(StringRef& text, DumpHeader& header) {
  const auto [name, rest] = text.rsplit(" (");
  if (!rest.ends_with(")") || rest.contains(' ') || name.ends_with(" on")) return false;
  header.argument = rest.drop_back();
  text = name;
  return true;
}

/// Takes " on f", " on (f, g)", " on [module]" or " on loop %l in function f" off the end.
void takeLlvmScope(StringRef& text, DumpHeader& header) {
  auto [name, scope] = text.split(" on ");
  text = name;
  if (scope == "[module]") {
    header.scope = "module";
  } else if (const auto [loop, function] = scope.rsplit(" in function "); !function.empty()) {
    header.function = function;
    header.scope = loop.str() + " in @" + header.function;
  } else if (scope.starts_with("Loop at depth")) {
    header.scope = scope;
  } else if (!scope.empty()) {
    if (scope.starts_with("(") && scope.ends_with(")")) scope = scope.drop_front().drop_back();
    header.function = scope.split(", ").first;
    header.scope = "@" + scope.str();
  }
}

std::optional<HeaderKind> takeSide(StringRef& text) {
  if (text.consume_front("Before ")) return HeaderKind::Before;
  if (text.consume_front("After ")) return HeaderKind::After;
  return std::nullopt;
}

/// `text` follows "// -----// ".
DumpHeader parseDashed(StringRef text) {
  text = text.split("//----- //").first.trim();
  if (!text.consume_front("IR Dump")) return noPass(text);
  text = text.ltrim();
  const std::optional<HeaderKind> side = takeSide(text);
  if (!side) return noPass(text);

  DumpHeader header{.kind = *side};
  takeMlirScope(text, header);
  if (const auto [name, pipeline] = text.split(": "); !pipeline.empty()) {
    const auto [argument, options] = pipeline.split('{');
    header.argument = argument;
    header.options = options.drop_back(options.ends_with("}")).str();
    text = name;
  } else if (!text.consume_back(":")) {
    takeArgument(text, header);
  }
  header.failed = text.consume_back(" Failed");
  header.pass = text;
  return header;
}

/// `text` follows "*** IR ".
std::optional<DumpHeader> parseStarred(StringRef text) {
  const std::size_t close = text.rfind(" ***");
  if (close == StringRef::npos) return std::nullopt;
  StringRef tail = text.substr(close + 4).trim();
  text = text.take_front(close);

  DumpHeader header;
  if (text.starts_with("Dump At Start")) return DumpHeader{.kind = HeaderKind::Start};
  if (text == "Dump After Pattern Application") return noPass("Pattern application");
  if (text.consume_front("Pass ")) {
    if (!text.consume_back(" invalidated") || containsAny(text, {"PassManager<", "PassAdaptor"}))
      return DumpHeader{.kind = HeaderKind::Ignored};
    header.kind = HeaderKind::Withheld;
  } else if (text.consume_front("Deleted After ")) {
    header.kind = HeaderKind::Withheld;
  } else {
    if (!text.consume_front("Dump ")) return std::nullopt;
    const std::optional<HeaderKind> side = takeSide(text);
    if (!side) return noPass(text);
    header.kind = *side;
    if (text.consume_back(" omitted because no change")) header.kind = HeaderKind::Unchanged;
    if (text.consume_back(" filtered out") || text.consume_back(" (invalidated)")) header.kind = HeaderKind::Withheld;
  }
  header.failed = text.consume_back(" Failed");
  if (!takeArgument(text, header)) takeLlvmScope(text, header);
  header.pass = text;
  takeMlirScope(tail, header);
  if (tail.consume_front("(function: ") && tail.consume_back(")")) {
    header.function = tail;
    header.scope = "@" + header.function;
  }
  return header;
}

} // namespace

std::optional<DumpHeader> parseDumpHeader(std::string_view text) {
  if (!contains(text, " IR ")) return std::nullopt;
  const StringRef line = StringRef(text).trim();
  if (StringRef label = line; label.consume_front("[[[ IR printer"))
    return noPass("IR printer" + label.rtrim("] ").str());
  if (const auto [before, rest] = line.split("// -----// "); rest.contains("IR Dump"))
    return mayPrecedeHeader(before) ? std::optional(parseDashed(rest)) : std::nullopt;
  auto [before, rest] = line.split("*** IR ");
  if (!before.consume_back("// ")) before.consume_back("; ");
  return !rest.empty() && mayPrecedeHeader(before) ? parseStarred(rest) : std::nullopt;
}

} // namespace irscope
