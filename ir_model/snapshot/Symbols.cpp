#include "ir_model/snapshot/Symbols.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope {
namespace {

/// `@name` after these ops' names refers to a symbol, although the op is shaped like a definition.
constexpr std::string_view referringEndings[] = {"call",         "launch_func", "store", "invoke",     "include",
                                                 "dispatch",     "start",       "bind",  "EntryPoint", "ExecutionMode",
                                                 "FunctionCall", ".put",        ".get"};

std::string_view bareName(std::string_view text) {
  if (text.starts_with('@')) text.remove_prefix(1);
  return text.size() >= 2 && text.front() == '"' ? text.substr(1, text.size() - 2) : text;
}

std::string_view llvmSymbolOf(const Snapshot& snapshot, const Op& op) {
  if (op.parent != OpId::None) return {};
  Lexer lexer(snapshot.text(op.text));
  for (Token token = lexer.next(); token; token = lexer.next())
    if (token.kind == TokenKind::Symbol) return bareName(token.text);
  return {};
}

} // namespace

std::string_view symbolOf(const Snapshot& snapshot, OpId id) {
  const Op& op = snapshot.op(id);
  if (snapshot.source().language() != Language::Mlir) return llvmSymbolOf(snapshot, op);
  if (snapshot.text(op.nameText).starts_with('"'))
    return bareName(findAttribute(snapshot, id, "sym_name").value_or(""));
  if (!op.results.empty() || (!op.uses.empty() && op.regions.empty())) return {};

  // Only keywords such as `private` or "internal", and a dictionary, come between the op's name and its symbol.
  Lexer lexer(snapshot.ownText(id).front());
  Token token = lexer.next();
  for (int keywords = 0; keywords < 6 && (token.kind == TokenKind::Word || token.kind == TokenKind::String); ++keywords)
    token = lexer.next();
  if (token.text == "{") {
    lexer.skipGroup();
    token = lexer.next();
  }
  if (token.kind != TokenKind::Symbol || lexer.peek().text == "::") return {};
  const std::string_view name = snapshot.name(id);
  const bool refers =
      op.regions.empty() && llvm::any_of(referringEndings, [name](auto ending) { return name.ends_with(ending); });
  return refers ? std::string_view() : bareName(token.text);
}

SymbolTable::SymbolTable(const Snapshot& snapshot) : m_snapshot(&snapshot) {
  for (const OpId op : snapshot.ops())
    if (const std::string_view name = symbolOf(snapshot, op); !name.empty())
      m_definitions.emplace(std::pair(snapshot.op(op).parent, name), op);
}

OpId SymbolTable::find(OpId scope, std::string_view name, OpId from) const {
  const auto chunkOf = [this](OpId op) {
    return std::ranges::upper_bound(m_snapshot->chunkStarts(), m_snapshot->op(op).text.begin);
  };
  for (const auto& [key, op] : llvm::make_range(m_definitions.equal_range({scope, name})))
    if (from == OpId::None || chunkOf(op) == chunkOf(from)) return op;
  return OpId::None;
}

OpId SymbolTable::resolve(std::string_view reference, OpId from) const {
  const auto parts = splitList(reference, "::");
  if (parts.empty()) return OpId::None;
  OpId found = find(from, bareName(parts.front()), from);
  for (OpId scope = from; found == OpId::None && scope != OpId::None;) {
    scope = m_snapshot->op(scope).parent;
    found = find(scope, bareName(parts.front()), from);
  }
  for (const std::string_view part : llvm::drop_begin(parts))
    if (found != OpId::None) found = find(found, bareName(part), from);
  return found;
}

std::vector<ByteRange> SymbolTable::referencesTo(OpId definition) const {
  const std::string_view name = symbolOf(*m_snapshot, definition);
  std::vector<ByteRange> references;
  if (name.empty()) return references;
  for (const OpId op : m_snapshot->ops()) {
    for (const std::string_view piece : m_snapshot->ownText(op)) {
      if (piece.find(name) == std::string_view::npos) continue;
      Lexer lexer(piece);
      const char* pathBegin = nullptr;
      for (Token previous; const Token token = lexer.next(); previous = token) {
        if (token.kind != TokenKind::Symbol) continue;
        if (previous.text != "::" || !pathBegin) pathBegin = token.text.data();
        const std::string_view written = bareName(token.text);
        if (written == name && written.data() != name.data() &&
            resolve({pathBegin, token.text.end()}, op) == definition)
          references.push_back(m_snapshot->source().rangeOf(token.text));
      }
    }
  }
  std::ranges::sort(references, {}, &ByteRange::begin);
  return references;
}

} // namespace irscope
