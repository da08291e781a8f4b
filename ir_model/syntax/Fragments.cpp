#include "ir_model/syntax/Fragments.h"

#include "ir_model/syntax/Cursor.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/StringExtras.h>

namespace irscope {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && isWhiteSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isWhiteSpace(text.back())) text.remove_suffix(1);
  return text;
}

llvm::SmallVector<std::string_view, 8> splitList(std::string_view text, std::string_view separator) {
  llvm::SmallVector<std::string_view, 8> parts;
  Lexer lexer(text);
  // Parts run from token to token, which leaves out the comments between them.
  std::string_view part;
  while (const Token token = lexer.next()) {
    if (token.text == separator) {
      parts.push_back(part.empty() ? token.text.substr(0, 0) : part);
      part = {};
      continue;
    }
    if (token.kind == TokenKind::Open) lexer.skipGroup();
    part = {part.empty() ? token.text.data() : part.data(), lexer.rest().data()};
  }
  if (!part.empty()) parts.push_back(part);
  return parts;
}

std::optional<std::string_view> insideBrackets(std::string_view text) {
  Lexer lexer(text);
  while (const Token token = lexer.next())
    if (token.kind == TokenKind::Open) return trimmed(lexer.skipGroup());
  return std::nullopt;
}

std::optional<std::string_view> findClause(std::string_view text, std::string_view keyword) {
  Lexer lexer(text);
  for (Token previous; const Token token = lexer.next(); previous = token) {
    if (token.kind != TokenKind::Open) continue;
    const std::string_view inside = lexer.skipGroup();
    if (previous.text == keyword) return trimmed(inside);
  }
  return std::nullopt;
}

llvm::SmallVector<DictionaryEntry, 8> dictionaryEntries(std::string_view text) {
  llvm::SmallVector<DictionaryEntry, 8> entries;
  for (const std::string_view entry : splitList(text)) {
    Lexer lexer(entry);
    const Token key = lexer.next();
    if (!key) continue;
    const bool quoted = key.kind == TokenKind::String && key.text.size() >= 2;
    lexer.accept("=");
    entries.push_back({quoted ? key.text.substr(1, key.text.size() - 2) : key.text, trimmed(lexer.rest())});
  }
  return entries;
}

std::optional<std::string_view> findEntry(std::string_view text, std::string_view key) {
  if (text.find(key) == std::string_view::npos) return std::nullopt;
  for (const DictionaryEntry& entry : dictionaryEntries(text))
    if (entry.key == key) return entry.value;
  return std::nullopt;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
  llvm::StringRef rest = trimmed(text);
  std::int64_t value = 0;
  if (rest.consumeInteger(rest.consume_front("0x") ? 16 : 10, value)) return std::nullopt;
  rest = rest.ltrim();
  return rest.empty() || rest.front() == ':' ? std::optional(value) : std::nullopt;
}

std::optional<llvm::SmallVector<std::int64_t, 6>> parseIntegers(std::string_view text) {
  std::optional<std::string_view> list = insideBrackets(text);
  if (!list) return std::nullopt;
  if (trimmed(text).starts_with("array")) {
    const std::size_t colon = list->find(':');
    list->remove_prefix(colon == std::string_view::npos ? list->size() : colon + 1);
  }
  llvm::SmallVector<std::int64_t, 6> values;
  for (const std::string_view element : splitList(*list)) {
    const std::optional<std::int64_t> value = parseInteger(element);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

std::string unquoted(std::string_view text) {
  if (!text.starts_with('"')) return std::string(text);
  std::string result;
  for (std::size_t at = 1; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      result += text[at];
      continue;
    }
    const char escaped = text[++at];
    if (at + 1 < text.size() && llvm::isHexDigit(escaped) && llvm::isHexDigit(text[at + 1]))
      result += static_cast<char>(llvm::hexFromNibbles(escaped, text[++at]));
    else
      result += escaped == 'n' ? '\n' : escaped == 't' ? '\t' : escaped;
  }
  return result;
}

} // namespace irscope
