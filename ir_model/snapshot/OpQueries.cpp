#include "ir_model/snapshot/OpQueries.h"

#include "ir_model/syntax/Lexer.h"

#include <algorithm>

namespace irscope {
namespace {

/// Aliases may be cyclic in a damaged file.
constexpr int maxAliasDepth = 256;

const Alias* aliasNamed(const Snapshot& snapshot, std::string_view name) {
  if (!name.starts_with('#') && !name.starts_with('!')) return nullptr;
  return snapshot.findAlias(name, snapshot.source().rangeOf(name).begin);
}

/// Calls `visit` with the inside of each dictionary of the op until it returns true.
template <typename Visit>
void visitDictionaries(const Snapshot& snapshot, OpId op, Visit visit) {
  for (const std::string_view piece : snapshot.ownText(op)) {
    Lexer lexer(piece);
    while (const Token token = lexer.next()) {
      if (token.kind != TokenKind::Open) continue;
      std::string_view inside = trimmed(lexer.skipGroup());
      if (token.text == "<" && inside.starts_with('{'))
        inside = insideBrackets(inside).value_or("");
      else if (token.text != "{" || inside.starts_with('%'))
        continue;
      if (visit(inside)) return;
    }
  }
}

void appendExpanded(const Snapshot& snapshot, std::string_view text, std::size_t limit, int depth, std::string& out) {
  const char* copied = text.data();
  const auto copyUpTo = [&](const char* end) {
    if (out.size() <= limit) out.append(copied, std::min<std::size_t>(end - copied, limit - out.size() + 1));
  };
  Lexer lexer(text);
  for (Token token = lexer.next(); token && out.size() + (token.text.data() - copied) <= limit; token = lexer.next()) {
    const Alias* alias = depth < maxAliasDepth ? aliasNamed(snapshot, token.text) : nullptr;
    if (!alias) continue;
    copyUpTo(token.text.data());
    std::string_view value = snapshot.text(alias->value);
    // Within a location, an alias stands for what is inside its own `loc(...)`.
    if (value.starts_with("loc(") && !out.empty() && out.find("loc(") != std::string::npos)
      value = insideBrackets(value).value_or(value);
    appendExpanded(snapshot, value, limit, depth + 1, out);
    copied = token.text.end();
  }
  copyUpTo(text.end());
}

} // namespace

llvm::SmallVector<DictionaryEntry, 8> attributesOf(const Snapshot& snapshot, OpId op) {
  llvm::SmallVector<DictionaryEntry, 8> entries;
  visitDictionaries(snapshot, op, [&](std::string_view inside) {
    entries.append(dictionaryEntries(inside));
    return false;
  });
  return entries;
}

std::optional<std::string_view> findAttribute(const Snapshot& snapshot, OpId op, std::string_view key) {
  const auto mentionsKey = [key](std::string_view piece) { return piece.find(key) != std::string_view::npos; };
  if (std::ranges::none_of(snapshot.ownText(op), mentionsKey)) return std::nullopt;
  std::optional<std::string_view> value;
  visitDictionaries(snapshot, op,
                    [&](std::string_view inside) { return (value = findEntry(inside, key)).has_value(); });
  return value ? std::optional(resolveAlias(snapshot, *value)) : std::nullopt;
}

std::string_view resolveAlias(const Snapshot& snapshot, std::string_view text) {
  for (int depth = 0; depth < maxAliasDepth; ++depth) {
    const Alias* alias = aliasNamed(snapshot, text);
    if (!alias) break;
    text = snapshot.text(alias->value);
  }
  return text;
}

std::string expandAliases(const Snapshot& snapshot, std::string_view text, std::size_t limit) {
  std::string out;
  appendExpanded(snapshot, text, limit, 0, out);
  if (out.size() <= limit) return out;
  while (limit > 0 && (out[limit] & 0xc0) == 0x80) --limit;
  out.resize(limit);
  return out + "…";
}

std::string_view dialectOf(std::string_view opName) {
  const std::size_t dot = opName.find('.');
  return opName.substr(0, dot == std::string_view::npos ? 0 : dot);
}

std::string layerOf(const Snapshot& snapshot, OpId op) {
  std::string_view location = snapshot.locationText(op);
  // Each turn steps into the part that speaks for the whole: an alias's value, a callee, the first of a fusion.
  for (int depth = 0; depth < maxAliasDepth; ++depth) {
    Lexer lexer(location);
    const Token first = lexer.next();
    if (first.kind == TokenKind::String) return lexer.peek().text == ":" ? std::string() : unquoted(first.text);
    if (const Alias* alias = aliasNamed(snapshot, first.text)) {
      location = snapshot.text(alias->value);
      continue;
    }
    if (first.text != "loc" && first.text != "fused" && first.text != "callsite") break;
    if (lexer.accept("<")) {
      const std::string_view metadata = resolveAlias(snapshot, trimmed(lexer.skipGroup()));
      const auto name =
          metadata.starts_with('{') ? findEntry(insideBrackets(metadata).value_or(""), "name") : std::nullopt;
      if (name) return unquoted(*name);
    }
    lexer.next();
    location = lexer.rest();
  }
  return {};
}

} // namespace irscope
