#include "pass_runner/worker/foreign/StockText.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/syntax/Lexer.h"
#include "pass_runner/worker/foreign/ForeignDialect.h"

#include <mlir/AsmParser/AsmParser.h>
#include <mlir/IR/Diagnostics.h>

namespace irscope {
namespace {

constexpr std::size_t maxExpandedSize = 1 << 24;

using Replace = llvm::function_ref<void(std::string_view part, std::string_view replacement)>;

std::string_view between(const char* begin, const char* end) { return {begin, end}; }
const char* endOf(std::string_view text) { return text.data() + text.size(); }

/// Opaque types are equal when their text is, so line breaks and comments in them must not count.
std::string onOneLine(std::string_view text) {
  std::string line;
  Lexer lexer(text);
  Token previous;
  while (const Token token = lexer.next()) {
    const bool spaced = previous && (endOf(previous.text) != token.text.data() || previous.text == "," ||
                                     previous.text == "=" || token.text == "=");
    if (spaced && previous.kind != TokenKind::Open && token.kind != TokenKind::Close && token.text != ",") line += ' ';
    line += token.text;
    previous = token;
  }
  return line;
}

/// Finds the types and attributes that MLIR's parser would refuse or misread.
class TypeEditor {
public:
  TypeEditor(const Snapshot& snapshot, mlir::MLIRContext& context) : m_snapshot(snapshot), m_context(context) {}

  void edit(std::string_view text, Replace replace) const {
    Lexer lexer(text);
    while (const Token token = lexer.next()) {
      if (!lexer.rest().starts_with('<')) continue;
      const bool isMemRef = token.kind == TokenKind::Word && token.text.ends_with("memref");
      const bool isQuantized = token.text.starts_with("!quant.");
      if (!isMemRef && !isQuantized && !namesForeignDialect(token)) continue;
      lexer.next();
      const std::string_view body = lexer.skipGroup();
      const std::string_view whole = between(token.text.data(), lexer.rest().data());
      if (isMemRef)
        editMemRef(body, replace);
      else if (isQuantized)
        editQuantized(whole, replace);
      else if (const std::string plain = withoutAliases(whole); plain != whole)
        replace(whole, plain);
    }
  }

  std::string edited(std::string_view text) const {
    std::string result;
    const char* copied = text.data();
    edit(text, [&](std::string_view part, std::string_view replacement) {
      result.append(copied, part.data()).append(replacement);
      copied = endOf(part);
    });
    return onOneLine(result.append(copied, endOf(text)));
  }

private:
  bool namesForeignDialect(Token token) const {
    if (token.kind != TokenKind::Attribute && token.kind != TokenKind::Type) return false;
    return isForeignDialect(m_context, llvm::StringRef(token.text).drop_front().split('.').first);
  }

  /// The parser does not look into an opaque body, so an alias there would lose its definition.
  std::string withoutAliases(std::string_view text) const {
    return onOneLine(expandAliases(m_snapshot, text, maxExpandedSize));
  }

  /// Intel's fork of the dialect has more than upstream's: float storage, negative scales, tables of quantiles.
  void editQuantized(std::string_view type, Replace replace) const {
    const std::string plain = withoutAliases(type);
    const mlir::ScopedDiagnosticHandler quiet(&m_context, [](mlir::Diagnostic&) {});
    if (!mlir::parseType(plain, &m_context)) replace(type, "!" + bareDialect.str() + "." + plain.substr(1));
  }

  void editMemRef(std::string_view body, Replace replace) const {
    const auto parameters = splitList(body);
    const Token space = parameters.size() > 1 ? Lexer(resolveAlias(m_snapshot, parameters.back())).next() : Token{};
    if (space.kind != TokenKind::Symbol && space.text != "[" && !namesForeignDialect(space)) return edit(body, replace);

    edit(between(body.data(), parameters.back().data()), replace);
    std::string quoted;
    llvm::raw_string_ostream out(quoted);
    out << '"' << StockText::spacePrefix;
    llvm::printEscapedString(withoutAliases(parameters.back()), out);
    replace(parameters.back(), quoted + '"');
  }

  const Snapshot& m_snapshot;
  mlir::MLIRContext& m_context;
};

} // namespace

bool hasForeignSyntax(const Snapshot& snapshot, OpId op, mlir::MLIRContext& context) {
  if (snapshot.text(snapshot.op(op).nameText).starts_with('"')) return false;
  // An op without a dialect has that of the op around it.
  for (; op != OpId::None && snapshot.name(op) != "module"; op = snapshot.op(op).parent)
    if (const std::string_view dialect = dialectOf(snapshot.name(op)); !dialect.empty())
      return isForeignDialect(context, dialect);
  return false;
}

std::string_view locationOfArgument(const Snapshot& snapshot, ValueId argument) {
  const Value& value = snapshot.value(argument);
  Lexer lexer(snapshot.text({value.name.end, snapshot.op(value.op).locationBegin}));
  while (const Token token = lexer.next()) {
    if (token.text == "loc" && lexer.accept("(")) {
      lexer.skipGroup();
      return between(token.text.data(), lexer.rest().data());
    }
    if (token.kind == TokenKind::Close || token.kind == TokenKind::Value || token.text == ",") break;
    if (token.kind == TokenKind::Open) lexer.skipGroup();
  }
  return {};
}

std::string_view leadingResource(std::string_view text) {
  Lexer lexer(text);
  if (!lexer.accept("dense_resource") || !lexer.accept("<") || lexer.skipGroup() == "__elided__") return {};
  if (!lexer.accept(":") || !lexer.next()) return {};
  if (lexer.rest().starts_with('<') && lexer.next()) lexer.skipGroup();
  return between(text.data(), lexer.rest().data());
}

/// Copies the text from left to right.
class StockText::Writer {
public:
  Writer(StockText& result, const Snapshot& snapshot, mlir::MLIRContext& context, const KnownTypes& typesByValue)
      : m_result(result), m_snapshot(snapshot), m_context(context), m_types(snapshot, context),
        m_knownTypes(typesByValue) {}

  void write() {
    for (const OpId op : m_snapshot.children(OpId::None)) writeOp(op);
    replace(emptyAt(m_snapshot.source().bytes().size()), "");
  }

private:
  static ByteRange emptyAt(std::size_t offset) {
    return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(offset)};
  }

  void writeOp(OpId id) {
    if (hasForeignSyntax(m_snapshot, id, m_context)) return writeForeignOp(id);
    const Op& op = m_snapshot.op(id);
    const bool lacksDefaultDialect = op.parent != OpId::None && hasForeignSyntax(m_snapshot, op.parent, m_context);
    if (lacksDefaultDialect && m_snapshot.name(id) == "module") replace(op.nameText, "builtin.module");
    for (const OpId child : m_snapshot.children(id)) writeOp(child);
  }

  void writeForeignOp(OpId id) {
    const Op& op = m_snapshot.op(id);
    const llvm::StringRef name = m_snapshot.name(id);
    const std::string fullName = name.contains('.') ? name.str() : (bareDialect + "." + name).str();
    loadForeignDialect(m_context, dialectOf(fullName));

    std::string pending = '"' + fullName + "\"()" + successorList(id);
    std::uint32_t from = op.nameText.begin;
    IdRange<ValueId> namedArguments;
    for (const RegionId regionId : op.regions) {
      const Region& region = m_snapshot.region(regionId);
      pending += regionId == op.regions.first ? " ({" : ", {";
      replace({from, region.text.begin + 1}, std::exchange(pending, "") + entryLabel(region, namedArguments));
      for (BlockId block = region.entry; block != BlockId::None; block = m_snapshot.block(block).next)
        for (const OpId child : m_snapshot.opsIn(block)) writeOp(child);
      from = region.text.end;
    }
    if (!op.regions.empty()) pending += ")";

    pending += llvm::formatv(" {{{0} = [{1}{2}]} : () -> (", marker, indexOf(id), resourceList(id));
    llvm::ListSeparator comma;
    for (const ValueId result : op.results) pending += llvm::StringRef(comma).str() + typeText(result);
    replace({from, op.locationBegin}, pending + ") ");
  }

  std::string successorList(OpId id) const {
    llvm::SmallVector<llvm::StringRef> labels;
    for (const Successor& successor : m_snapshot.successors(id)) labels.push_back(m_snapshot.text(successor.text));
    return labels.empty() ? "" : "[" + llvm::join(labels, ", ") + "]";
  }

  std::string resourceList(OpId id) const {
    std::string list;
    for (const std::string_view piece : m_snapshot.ownText(id)) {
      if (piece.find("dense_resource") == std::string_view::npos) continue;
      Lexer lexer(piece);
      while (const Token token = lexer.next())
        if (const auto resource = leadingResource(between(token.text.data(), endOf(piece))); !resource.empty())
          list += ", " + m_types.edited(resource);
    }
    return list;
  }

  /// Declares the arguments that the owner's syntax names. `named` holds those named last, which later regions share.
  std::string entryLabel(const Region& region, IdRange<ValueId>& named) const {
    if (region.entry == BlockId::None) return "";
    const Block& entry = m_snapshot.block(region.entry);
    if (!entry.label.empty()) return "";
    if (!entry.arguments.empty()) named = entry.arguments;
    if (named.empty()) return "";
    llvm::SmallVector<std::string> arguments;
    for (const ValueId argument : named)
      arguments.push_back(llvm::formatv("{0}: {1} {2}", m_snapshot.text(m_snapshot.value(argument).name),
                                        typeText(argument), onOneLine(locationOfArgument(m_snapshot, argument))));
    return "^irscope.entry(" + llvm::join(arguments, ", ") + "):";
  }

  std::string typeText(ValueId value) const {
    if (const auto known = m_knownTypes.find(indexOf(value)); known != m_knownTypes.end()) return known->second;
    const std::string_view shown = typeOf(m_snapshot, value);
    return shown.empty() ? "none" : m_types.edited(shown);
  }

  /// Also copies, and edits, the text between the last replacement and this one.
  void replace(ByteRange range, std::string_view replacement) {
    m_types.edit(m_snapshot.text({m_copied, range.begin}), [&](std::string_view part, std::string_view type) {
      splice(m_snapshot.source().rangeOf(part), type);
    });
    splice(range, replacement);
  }

  void splice(ByteRange range, std::string_view replacement) {
    std::string& text = m_result.m_text;
    text += m_snapshot.text({m_copied, range.begin});
    m_copied = range.end;
    if (range.empty() && replacement.empty()) return;
    const std::size_t begin = text.size();
    text += replacement;
    text.append(llvm::count(m_snapshot.text(range), '\n'), '\n');
    m_result.m_edits.push_back({begin, text.size(), range.end});
  }

  StockText& m_result;
  const Snapshot& m_snapshot;
  mlir::MLIRContext& m_context;
  TypeEditor m_types;
  const KnownTypes& m_knownTypes;
  std::uint32_t m_copied = 0;
};

StockText::StockText(const Snapshot& snapshot, mlir::MLIRContext& context, const KnownTypes& typesByValue) {
  loadForeignDialect(context, bareDialect);
  Writer(*this, snapshot, context, typesByValue).write();
}

std::optional<std::uint32_t> StockText::originOf(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(m_edits, offset, {}, &Edit::begin);
  if (next == m_edits.begin()) return offset;
  const Edit& last = *std::prev(next);
  if (offset < last.end) return std::nullopt;
  return last.originalEnd + (offset - last.end);
}

} // namespace irscope
