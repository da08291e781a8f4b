#include "pass_runner/client/reduce/Removal.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/StringSet.h>

namespace irscope {
namespace {

/// Replacements in a text. They must not overlap.
class Edits {
public:
  explicit Edits(const Snapshot& snapshot) : m_text(snapshot.source().bytes()) {}

  void replace(ByteRange range, std::string with) { m_edits.emplace_back(range, std::move(with)); }
  /// Takes the rest of the rows too, if they are blank.
  void remove(ByteRange range) {
    const std::size_t before = range.begin == 0 ? 0 : m_text.find_last_not_of(" \t", range.begin - 1) + 1;
    const bool fillsRows = (before == 0 || m_text[before - 1] == '\n') && m_text.substr(range.end, 1) == "\n";
    replace(fillsRows ? ByteRange{static_cast<std::uint32_t>(before), range.end + 1} : range, "");
  }

  std::string apply() {
    std::ranges::sort(m_edits, {}, [](const auto& edit) { return edit.first.begin; });
    std::string result;
    std::size_t copied = 0;
    for (const auto& [range, with] : m_edits) {
      if (range.begin < copied) continue;
      result.append(m_text, copied, range.begin - copied).append(with);
      copied = range.end;
    }
    return result.append(m_text, copied);
  }

private:
  std::string_view m_text;
  std::vector<std::pair<ByteRange, std::string>> m_edits;
};

/// Every MLIR program knows this op, whatever its dialects. In generic form, its types can be read back.
std::string castFromNothing(const std::vector<std::string_view>& types) {
  return R"("builtin.unrealized_conversion_cast"() : () -> ()" + llvm::join(types, ", ") + ")";
}

class Remover {
public:
  explicit Remover(const Snapshot& snapshot) : m_snapshot(snapshot), m_edits(snapshot), m_gone(snapshot.ops().size()) {}

  std::string without(std::span<const OpId> ops) {
    // Backwards, so that it is known which users stay by the time that their operands are looked at.
    for (const OpId op : llvm::reverse(ops)) remove(op);
    for (const auto& [function, arguments] : m_newArguments) rewriteSignature(function, arguments);
    return m_edits.apply();
  }

private:
  bool isGone(OpId op) const { return m_gone[indexOf(op)]; }
  bool hasType(ValueId value) const { return !typeOf(m_snapshot, value).empty(); }
  std::string nameOf(ValueId value) const { return std::string(m_snapshot.text(m_snapshot.value(value).name)); }

  /// The `return` of a function in custom form with one block; None for any other op.
  OpId returnOf(OpId function) const {
    if (function == OpId::None || m_snapshot.text(m_snapshot.op(function).nameText) != "func.func" ||
        m_snapshot.op(function).regions.size() != 1 || m_snapshot.descendants(function).empty())
      return OpId::None;
    const OpId last = idAt<OpId>(indexOf(m_snapshot.op(function).subtreeEnd) - 1);
    const bool returns = m_snapshot.name(last) == "return" || m_snapshot.name(last) == "func.return";
    const BlockId entry = m_snapshot.region(m_snapshot.op(function).regions[0]).entry;
    return returns && m_snapshot.op(last).block == entry && m_snapshot.block(entry).label.empty() ? last : OpId::None;
  }

  /// The uses that remain, less those by `ignored`.
  std::vector<UseId> liveUses(ValueId value, OpId ignored) const {
    std::vector<UseId> uses;
    for (const UseId use : m_snapshot.usesOf(value))
      if (const OpId user = m_snapshot.use(use).user; user != ignored && !isGone(user)) uses.push_back(use);
    return uses;
  }

  /// The position among the values that share a name, as in `%x:2`; empty for a value with a name of its own.
  std::optional<std::uint32_t> placeInGroup(ValueId value) const {
    const ByteRange name = m_snapshot.value(value).name;
    std::uint32_t members = 0, place = 0;
    for (const ValueId other : m_snapshot.op(m_snapshot.value(value).op).results) {
      members += m_snapshot.value(other).name == name ? 1 : 0;
      place += m_snapshot.value(other).name == name && other < value ? 1 : 0;
    }
    return members > 1 ? std::optional(place) : std::nullopt;
  }

  void remove(OpId id) {
    const Op& op = m_snapshot.op(id);
    const OpId exit = returnOf(op.parent);
    std::vector<ValueId> needed;
    std::ranges::copy_if(op.results, std::back_inserter(needed),
                         [&](ValueId value) { return !liveUses(value, exit).empty(); });
    const bool isMlir = m_snapshot.source().language() == Language::Mlir;
    const auto typed = [this](ValueId value) { return hasType(value); };
    if (id == exit || (isMlir && !needed.empty() && !std::ranges::all_of(op.results, typed))) return;
    std::fill(m_gone.begin() + indexOf(id), m_gone.begin() + indexOf(op.subtreeEnd), true);

    if (isMlir && exit == OpId::None && !needed.empty()) {
      std::vector<std::string_view> types;
      for (const ValueId value : op.results) types.push_back(typeOf(m_snapshot, value));
      return m_edits.replace({op.nameText.begin, op.text.end}, castFromNothing(types));
    }
    m_edits.remove(op.text);
    if (exit != OpId::None) m_newArguments[op.parent];
    for (const ValueId value : needed) {
      const std::optional<std::uint32_t> place = placeInGroup(value);
      const std::string name = !isMlir ? "poison"
                               : place ? llvm::formatv("%v{0}_{1}", nameOf(value).substr(1), *place)
                                       : nameOf(value);
      for (const UseId use : liveUses(value, exit)) m_edits.replace(m_snapshot.use(use).text, name);
      if (isMlir) m_newArguments[op.parent].push_back(name + ": " + std::string(typeOf(m_snapshot, value)));
    }
  }

  void rewriteSignature(OpId function, const std::vector<std::string>& newArguments) {
    const OpId exit = returnOf(function);
    const Region& body = m_snapshot.region(m_snapshot.op(function).regions[0]);
    std::vector<std::string> arguments, results, types;
    for (const ValueId value : m_snapshot.block(body.entry).arguments)
      if (!liveUses(value, exit).empty())
        arguments.push_back(nameOf(value) + ": " + std::string(typeOf(m_snapshot, value)));
    llvm::append_range(arguments, llvm::reverse(newArguments));

    for (const OpId op : m_snapshot.children(function)) {
      for (const ValueId value : m_snapshot.op(op).results) {
        const std::span<const UseId> uses = m_snapshot.usesOf(value);
        const bool wasReturned = llvm::any_of(uses, [&](UseId use) { return m_snapshot.use(use).user == exit; });
        if (isGone(op) || uses.empty() || !hasType(value) || (!wasReturned && !liveUses(value, exit).empty())) continue;
        const std::optional<std::uint32_t> place = placeInGroup(value);
        results.push_back(nameOf(value) + (place ? "#" + std::to_string(*place) : ""));
        types.emplace_back(typeOf(m_snapshot, value));
      }
    }

    const ByteRange header{m_snapshot.op(function).nameText.end, body.text.begin};
    const std::string_view old = m_snapshot.text(header);
    const std::optional<std::string_view> attributes = findClause(old, "attributes");
    const std::string typeList = llvm::join(types, ", ");
    m_edits.replace(header, std::string(old.substr(0, old.find('('))) + "(" + llvm::join(arguments, ", ") + ") " +
                                (types.empty() ? "" : "-> (" + typeList + ") ") +
                                (attributes ? "attributes {" + std::string(*attributes) + "} " : ""));
    m_edits.replace(m_snapshot.op(exit).text,
                    results.empty() ? "return" : "return " + llvm::join(results, ", ") + " : " + typeList);
  }

  const Snapshot& m_snapshot;
  Edits m_edits;
  std::vector<bool> m_gone;
  std::map<OpId, std::vector<std::string>> m_newArguments; ///< For each function that has lost an op.
};

} // namespace

std::string withoutOps(const Snapshot& snapshot, std::span<const OpId> ops) { return Remover(snapshot).without(ops); }

std::string withBodyInPlace(const Snapshot& snapshot, OpId id) {
  Edits edits(snapshot);
  const Op& op = snapshot.op(id);
  if (snapshot.descendants(id).empty() || snapshot.source().language() != Language::Mlir) return edits.apply();
  const Block& body = snapshot.block(snapshot.op(snapshot.descendants(id)[0]).block);
  if (body.ops.last != op.subtreeEnd) return edits.apply();

  std::vector<std::string_view> names, types;
  if (!op.results.empty())
    names.push_back(llvm::StringRef(snapshot.text({op.text.begin, op.nameText.begin})).rtrim(" ="));
  for (const ValueId value : op.results) types.push_back(typeOf(snapshot, value));
  for (const ValueId value : body.arguments) {
    if (snapshot.usesOf(value).empty()) continue;
    names.push_back(snapshot.text(snapshot.value(value).name));
    types.push_back(typeOf(snapshot, value));
  }
  std::vector<std::string> rows;
  if (!names.empty()) rows.push_back(llvm::join(names, ", ") + " = " + castFromNothing(types));
  for (const OpId inner : snapshot.children(id)) {
    if (isTerminator(snapshot, inner)) continue;
    std::vector<llvm::StringRef> lines;
    for (llvm::StringRef line : llvm::split(snapshot.text(snapshot.op(inner).text), '\n'))
      lines.push_back(line.starts_with("  ") ? line.drop_front(2) : line);
    rows.push_back(llvm::join(lines, "\n"));
  }
  const std::uint32_t indent = snapshot.source().positionAt(op.text.begin).column - 1;
  edits.replace(op.text, llvm::join(rows, "\n" + std::string(indent, ' ')));
  return edits.apply();
}

bool isTerminator(const Snapshot& snapshot, OpId op) {
  const llvm::StringRef name = snapshot.name(op);
  return name.ends_with("return") || name.ends_with("yield") || name == "ret" || !snapshot.successors(op).empty();
}

std::string withoutLocations(const Snapshot& snapshot) {
  Edits edits(snapshot);
  for (const OpId op : snapshot.children(OpId::None)) {
    Lexer lexer(snapshot.text(snapshot.op(op).text));
    while (const Token token = lexer.next()) {
      if (token.text != "loc" || !lexer.accept("(")) continue;
      lexer.skipGroup();
      const ByteRange location = snapshot.source().rangeOf({token.text.data(), lexer.rest().data()});
      edits.remove({location.begin - 1, location.end});
    }
  }
  return edits.apply();
}

std::string withoutUnusedDefinitions(const Snapshot& snapshot) {
  const std::string_view text = snapshot.source().bytes();
  if (snapshot.source().language() != Language::Mlir) return std::string(text);
  llvm::StringSet<> used;
  std::vector<std::string_view> unread;
  for (const OpId op : snapshot.children(OpId::None)) unread.push_back(snapshot.text(snapshot.op(op).text));
  while (!unread.empty()) {
    Lexer lexer(unread.back());
    unread.pop_back();
    while (const Token token = lexer.next()) {
      const bool mayBeAlias = token.kind == TokenKind::Attribute || token.kind == TokenKind::Type;
      if ((!mayBeAlias && token.text != "dense_resource") || !used.insert(token.text).second) continue;
      if (const Alias* alias = snapshot.findAlias(token.text, 0)) unread.push_back(snapshot.text(alias->value));
    }
  }

  Edits edits(snapshot);
  for (const Alias& alias : snapshot.aliases())
    if (!used.contains(snapshot.text(alias.name))) edits.remove({alias.name.begin, alias.value.end});
  if (!snapshot.resources().empty() && !used.contains("dense_resource"))
    edits.remove(snapshot.source().rangeOf(text.substr(text.rfind("{-#", snapshot.resources().front().key.begin))));
  return edits.apply();
}

} // namespace irscope
