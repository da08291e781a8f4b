#include "ir_model/navigation/References.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/Support/FormatVariadic.h>

namespace irscope {
namespace {

constexpr std::size_t longestDescription = 1200;

struct Name {
  Token token;
  std::string_view path; ///< For `@b` in `@a::@b::@c`, this is `@a::@b`.
};

Name nameAt(const SourceText& source, std::uint32_t offset) {
  Lexer lexer(source.slice(source.row(source.rowAt(offset))));
  const char* pathBegin = nullptr;
  for (Token previous; const Token token = lexer.next(); previous = token) {
    if (token.kind == TokenKind::Symbol && (previous.text != "::" || !pathBegin)) pathBegin = token.text.data();
    const ByteRange range = source.rangeOf(token.text);
    if (range.begin > offset) break;
    if (range.contains(offset))
      return {token, token.kind == TokenKind::Symbol ? std::string_view(pathBegin, token.text.end()) : token.text};
  }
  return {};
}

Referent referentOf(const Snapshot& snapshot, BlockId id) {
  const Block& block = snapshot.block(id);
  const std::uint32_t start = snapshot.region(block.region).text.begin;
  return {id, block.label.empty() ? ByteRange{start, start + 1} : block.label};
}

std::vector<ByteRange> usesOfAlias(const Snapshot& snapshot, const Alias& alias) {
  std::vector<ByteRange> uses;
  const SourceText& source = snapshot.source();
  const std::string_view name = source.slice(alias.name);
  for (std::size_t at = source.bytes().find(name); at != std::string_view::npos;) {
    const ByteRange row = source.row(source.rowAt(at));
    Lexer lexer(source.slice(row));
    while (const Token token = lexer.next()) {
      const ByteRange range = source.rangeOf(token.text);
      if (token.text == name && range != alias.name && snapshot.findAlias(name, range.begin) == &alias)
        uses.push_back(range);
    }
    at = source.bytes().find(name, row.end);
  }
  return uses;
}

/// The first row of an op, with a line above it that says where it is.
std::string quote(const Snapshot& snapshot, std::string_view lead, std::uint32_t offset) {
  constexpr std::size_t longestQuote = 300;
  const SourceText& source = snapshot.source();
  const std::string_view row = trimmed(source.slice(source.row(source.rowAt(offset))));
  return llvm::formatv("{0} on line {1}:\n{2}{3}", lead, source.positionAt(offset).line, row.substr(0, longestQuote),
                       row.size() > longestQuote ? "…" : "");
}

} // namespace

const SymbolTable& References::symbols() const {
  std::call_once(m_symbolsRead, [this] { m_symbols.emplace(*m_snapshot); });
  return *m_symbols;
}

std::optional<Referent> References::localAt(std::uint32_t offset) const {
  const Snapshot& snapshot = *m_snapshot;
  if (const ValueId value = snapshot.valueAt(offset); value != ValueId::None)
    return Referent{value, snapshot.value(value).name};
  const OpId op = snapshot.opAt(offset);
  if (op == OpId::None) return std::nullopt;
  for (const Successor& successor : snapshot.successors(op))
    if (successor.text.contains(offset) && successor.block != BlockId::None)
      return referentOf(snapshot, successor.block);
  for (const RegionId region : snapshot.op(op).regions)
    for (BlockId block = snapshot.region(region).entry; block != BlockId::None; block = snapshot.block(block).next)
      if (snapshot.block(block).label.contains(offset)) return referentOf(snapshot, block);
  return std::nullopt;
}

std::optional<Referent> References::at(std::uint32_t offset) const {
  if (const std::optional<Referent> local = localAt(offset)) return local;
  const Snapshot& snapshot = *m_snapshot;
  const Name name = nameAt(snapshot.source(), offset);
  if (!name.token) return std::nullopt;
  if (const Alias* alias = snapshot.findAlias(name.token.text, offset)) return Referent{alias, alias->name};

  const OpId here = snapshot.opAt(offset);
  const ByteRange written = snapshot.source().rangeOf(name.token.text);
  if (const std::string_view own = here == OpId::None ? "" : symbolOf(snapshot, here);
      !own.empty() && written.contains(snapshot.source().rangeOf(own).begin))
    return Referent{here, written};
  const OpId definition = name.token.kind == TokenKind::Symbol ? symbols().resolve(name.path, here) : OpId::None;
  if (definition == OpId::None) return std::nullopt;
  const SourceText& source = snapshot.source();
  const ByteRange bare = source.rangeOf(symbolOf(snapshot, definition));
  const Token defined = nameAt(source, bare.begin).token;
  return Referent{definition, defined ? source.rangeOf(defined.text) : bare};
}

std::vector<ByteRange> References::usesOf(const Referent& referent) const {
  const Snapshot& snapshot = *m_snapshot;
  if (const auto* op = std::get_if<OpId>(&referent.what)) return symbols().referencesTo(*op);
  if (const auto* alias = std::get_if<const Alias*>(&referent.what)) return usesOfAlias(snapshot, **alias);

  std::vector<ByteRange> uses;
  if (const auto* block = std::get_if<BlockId>(&referent.what)) {
    for (const OpId op : snapshot.children(snapshot.region(snapshot.block(*block).region).owner))
      for (const Successor& successor : snapshot.successors(op))
        if (successor.block == *block) uses.push_back(successor.text);
  } else {
    // The results of `%x:2` share their name.
    const ValueId named = std::get<ValueId>(referent.what);
    const auto sharing = snapshot.isResult(named) ? snapshot.op(snapshot.value(named).op).results
                                                  : IdRange<ValueId>{named, idAt<ValueId>(indexOf(named) + 1)};
    for (const ValueId value : sharing)
      if (snapshot.value(value).name == referent.definition)
        for (const UseId use : snapshot.usesOf(value)) uses.push_back(snapshot.use(use).text);
  }
  std::ranges::sort(uses, {}, &ByteRange::begin);
  return uses;
}

std::string References::describe(const Referent& referent) const {
  const Snapshot& snapshot = *m_snapshot;
  std::string name(snapshot.text(referent.definition));
  if (const auto* alias = std::get_if<const Alias*>(&referent.what))
    return name + " = " + expandAliases(snapshot, snapshot.text((*alias)->value), longestDescription);
  const auto* value = std::get_if<ValueId>(&referent.what);
  if (!value) return quote(snapshot, "Defined", referent.definition.begin);

  if (const std::string_view type = typeOf(snapshot, *value); !type.empty())
    name += " : " + expandAliases(snapshot, type, longestDescription);
  const std::size_t uses = snapshot.usesOf(*value).size();
  const std::string lead = llvm::formatv("{0} {1}. Defined", uses, uses == 1 ? "use" : "uses");
  return name + "\n\n" + quote(snapshot, lead, referent.definition.begin);
}

std::string References::describe(std::uint32_t offset) const {
  const Snapshot& snapshot = *m_snapshot;
  const OpId id = snapshot.opAt(offset);
  if (id != OpId::None && !snapshot.locationText(id).empty() &&
      (offset >= snapshot.op(id).locationBegin || snapshot.op(id).nameText.contains(offset)))
    return expandAliases(snapshot, snapshot.locationText(id), longestDescription);
  const std::optional<Referent> referent = at(offset);
  return referent ? describe(*referent) : std::string();
}

std::uint32_t rowNearLine(const SourceText& source, std::uint64_t line) {
  std::vector<LineOrigin> origins = source.provenance().origins;
  if (origins.empty() || origins.front().offset > 0) origins.insert(origins.begin(), LineOrigin{});
  std::uint32_t nearest = 0;
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t index = 0; index < origins.size(); ++index) {
    const std::uint32_t first = source.rowAt(origins[index].offset);
    const std::uint32_t last =
        index + 1 < origins.size() ? source.rowAt(std::max(origins[index + 1].offset, 1U) - 1) : source.rowCount() - 1;
    if (last < first) continue;
    const std::uint64_t found = std::clamp(line, origins[index].line, origins[index].line + (last - first));
    if (const std::uint64_t distance = std::max(found, line) - std::min(found, line); distance < least) {
      least = distance;
      nearest = first + (found - origins[index].line);
    }
  }
  return nearest;
}

} // namespace irscope
