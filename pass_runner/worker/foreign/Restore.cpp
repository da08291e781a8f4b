#include "pass_runner/worker/foreign/Restore.h"

#include "ir_model/snapshot/Symbols.h"
#include "ir_model/syntax/Fragments.h"
#include "ir_model/syntax/Lexer.h"
#include "pass_runner/worker/foreign/ForeignDialect.h"
#include "pass_runner/worker/foreign/Spelling.h"

#include <llvm/ADT/StringSet.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/IR/AttrTypeSubElements.h>

namespace irscope {
namespace {

using Hole = Spelling::Hole;

/// What the names in the text mean in the parsed IR.
struct Meanings {
  llvm::StringMap<mlir::Attribute> aliases; ///< By name with its sigil. Types are in TypeAttrs.
  llvm::StringSet<> symbols;                ///< Those that upstream ops define.
};

/// A signature may mention its own arguments, as in `@f(%x: T) -> %x`. That makes no operand.
bool namesOwnArgument(const Snapshot& snapshot, const Use& use) {
  return use.value != ValueId::None && snapshot.value(use.value).op == use.user && !snapshot.isResult(use.value);
}

/// Turns the text of one op into a format, with a hole wherever it names something that passes may change.
class SpellingWriter {
public:
  SpellingWriter(const Snapshot& snapshot, OpId op, const Meanings& meanings, mlir::ArrayAttr marker)
      : m_snapshot(snapshot), m_op(snapshot.op(op)), m_meanings(meanings), m_context(marker.getContext()),
        m_resources(marker.getValue().drop_front()), m_nextUse(m_op.uses.begin()),
        m_successors(snapshot.successors(op)) {}

  mlir::Attribute write() {
    std::uint32_t from = m_op.nameText.end;
    for (const RegionId id : m_op.regions) {
      const Region& region = m_snapshot.region(id);
      writePiece({from, region.text.begin});
      const bool labelled = region.entry != BlockId::None && !m_snapshot.block(region.entry).label.empty();
      Spelling::append(m_format, labelled ? Hole::RegionWithLabel : Hole::Region);
      from = region.text.end;
    }
    writePiece({from, m_op.locationBegin});
    m_format.resize(llvm::StringRef(m_format).rtrim().size());
    return Spelling{m_format, resultNames(), m_slots}.toAttribute(m_context);
  }

private:
  void writePiece(ByteRange piece) {
    m_copied = piece.begin;
    Lexer lexer(m_snapshot.text(piece));
    while (const Token token = lexer.nextOrComment()) {
      const ByteRange range = m_snapshot.source().rangeOf(token.text);
      if (range.begin >= m_copied) writeToken(token, range, piece.end);
    }
    copyUpTo(piece.end);
  }

  void writeToken(Token token, ByteRange range, std::uint32_t pieceEnd) {
    const std::string_view rest = m_snapshot.text({range.begin, pieceEnd});
    switch (token.kind) {
    case TokenKind::Comment: return drop(range);
    case TokenKind::Value: return writeValue(range);
    case TokenKind::Symbol: return writeSymbol(rest);
    case TokenKind::Block:
      if (m_successors.empty() || m_successors.front().text.begin != range.begin) return;
      m_successors = m_successors.subspan(1);
      return writeHole(range, Hole::Successor);
    case TokenKind::Attribute:
    case TokenKind::Type:
      if (const mlir::Attribute alias = m_meanings.aliases.lookup(token.text)) writeHole(range, Hole::Slot, alias);
      return;
    case TokenKind::Word:
      if (token.text == "loc") return writeLocation(rest);
      if (token.text != "dense_resource" || m_resources.empty()) return;
      if (const std::string_view resource = leadingResource(rest); !resource.empty())
        writeHole(m_snapshot.source().rangeOf(resource), Hole::Slot, m_resources.consume_front());
      return;
    default: return;
    }
  }

  void writeValue(ByteRange range) {
    if (m_nextUse != m_op.uses.end() && m_snapshot.use(*m_nextUse).text.begin == range.begin) {
      const Use& use = m_snapshot.use(*m_nextUse++);
      if (!namesOwnArgument(m_snapshot, use)) return writeHole(use.text, Hole::Operand);
    }
    const ValueId id = m_snapshot.valueAt(range.begin);
    if (id == ValueId::None || m_snapshot.value(id).block == BlockId::None) return;
    const Value& argument = m_snapshot.value(id);
    const unsigned region = indexOf(m_snapshot.block(argument.block).region) - indexOf(m_op.regions.first);
    writeHole(range, Hole::Argument, Spelling::argumentSlot(m_context, region, argument.number));
    m_argumentLocation = locationOfArgument(m_snapshot, id);
  }

  /// A reference that MLIR can see keeps the symbol alive, and follows it when it is renamed.
  void writeSymbol(std::string_view text) {
    Lexer lexer(text);
    const std::string root = unquoted(lexer.next().text.substr(1));
    if (!m_meanings.symbols.contains(root)) return;
    llvm::SmallVector<mlir::FlatSymbolRefAttr> nested;
    while (lexer.rest().starts_with("::@") && lexer.next())
      nested.push_back(mlir::FlatSymbolRefAttr::get(m_context, unquoted(lexer.next().text.substr(1))));
    writeHole(m_snapshot.source().rangeOf({text.data(), lexer.rest().data()}), Hole::Slot,
              mlir::SymbolRefAttr::get(m_context, root, nested));
  }

  /// The printer numbers location aliases afresh, so none can stay in the text.
  void writeLocation(std::string_view text) {
    Lexer lexer(text);
    if (!lexer.accept("loc") || !lexer.accept("(")) return;
    const bool hasAlias = lexer.skipGroup().find('#') != std::string_view::npos;
    const bool ofArgument = text.data() == m_argumentLocation.data();
    if (ofArgument || hasAlias) drop(m_snapshot.source().rangeOf({text.data(), lexer.rest().data()}));
    if (ofArgument) Spelling::append(m_format, Hole::LocationOfArgument);
  }

  void copyUpTo(std::uint32_t end) {
    Spelling::append(m_format, m_snapshot.text({m_copied, end}));
    m_copied = end;
  }

  /// With the white space in front.
  void drop(ByteRange range) {
    copyUpTo(range.begin);
    m_format.resize(llvm::StringRef(m_format).rtrim().size());
    m_copied = range.end;
  }

  void writeHole(ByteRange range, Hole hole, mlir::Attribute slot = {}) {
    copyUpTo(range.begin);
    Spelling::append(m_format, hole);
    if (slot) m_slots.push_back(slot);
    m_copied = range.end;
  }

  std::string resultNames() const {
    std::string names;
    ByteRange group;
    for (const ValueId result : m_op.results) {
      if (result != m_op.results.first) names += ',';
      const ByteRange name = m_snapshot.value(result).name;
      if (std::exchange(group, name) == name) continue;
      const std::string_view text = m_snapshot.text(name).substr(1);
      names += text.empty() || llvm::isDigit(text.front()) ? "0" : text;
    }
    return names;
  }

  const Snapshot& m_snapshot;
  const Op& m_op;
  const Meanings& m_meanings;
  mlir::MLIRContext* m_context;
  llvm::ArrayRef<mlir::Attribute> m_resources;
  IdRange<UseId>::Iterator m_nextUse;
  std::span<const Successor> m_successors;
  std::string_view m_argumentLocation;
  std::uint32_t m_copied = 0;
  std::string m_format;
  llvm::SmallVector<mlir::Attribute> m_slots;
};

/// Finds the parsed value for each value of the snapshot, by where the two parsers saw its name.
class ValueFinder {
public:
  ValueFinder(const mlir::AsmParserState& definitions, const Snapshot& snapshot, const StockText& stock,
              llvm::ArrayRef<mlir::Operation*> foreignOps)
      : m_snapshot(snapshot), m_foreignOps(foreignOps) {
    const auto originOf = [&](const mlir::AsmParserState::SMDefinition& definition) {
      return definition.loc.isValid() ? stock.originOf(definition.loc.Start.getPointer() - stock.text().data())
                                      : std::nullopt;
    };
    for (const auto& op : definitions.getOpDefs())
      for (const auto& group : op.resultGroups)
        if (const auto origin = originOf(group.definition)) m_owners[*origin] = op.op;
    for (const auto& block : definitions.getBlockDefs())
      for (const auto [number, argument] : llvm::enumerate(block.arguments))
        if (const auto origin = originOf(argument); origin && number < block.block->getNumArguments())
          m_arguments[*origin] = block.block->getArgument(number);
  }

  /// Null if MLIR's parser saw no definition there.
  mlir::Value find(const Use& use) const {
    if (use.value == ValueId::None) return {};
    const Value& value = m_snapshot.value(use.value);
    if (mlir::Operation* owner = m_owners.lookup(value.name.begin))
      return value.number < owner->getNumResults() ? owner->getResult(value.number) : nullptr;
    if (const mlir::Value argument = m_arguments.lookup(value.name.begin)) return argument;

    mlir::Operation* owner = m_foreignOps[indexOf(value.op)];
    if (!owner || value.block == BlockId::None) return {};
    // Each region that shares these arguments has its own copy of them.
    for (auto [id, region] : llvm::zip(m_snapshot.op(value.op).regions, owner->getRegions()))
      if (m_snapshot.region(id).text.contains(use.text.begin) && value.number < region.getNumArguments())
        return region.getArgument(value.number);
    return {};
  }

private:
  const Snapshot& m_snapshot;
  llvm::ArrayRef<mlir::Operation*> m_foreignOps;
  llvm::DenseMap<std::uint32_t, mlir::Operation*> m_owners;
  llvm::DenseMap<std::uint32_t, mlir::Value> m_arguments;
};

mlir::AttrTypeReplacer makeUnquoter(mlir::MLIRContext& context) {
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([&context](mlir::StringAttr quoted) -> std::optional<mlir::Attribute> {
    llvm::StringRef text = quoted.getValue();
    if (!text.consume_front(StockText::spacePrefix)) return std::nullopt;
    const mlir::Attribute space = mlir::parseAttribute(text, &context);
    return space ? space : quoted;
  });
  replacer.addReplacement([&context](mlir::OpaqueType quoted) -> std::optional<mlir::Type> {
    if (quoted.getDialectNamespace() != bareDialect) return std::nullopt;
    const auto [dialect, rest] = quoted.getTypeData().split('.');
    return mlir::OpaqueType::get(mlir::StringAttr::get(&context, dialect), rest);
  });
  return replacer;
}

Meanings findMeanings(const mlir::AsmParserState& definitions, const Snapshot& snapshot,
                      llvm::ArrayRef<mlir::Operation*> foreignOps, mlir::AttrTypeReplacer& unquoter) {
  Meanings meanings;
  const auto addAlias = [&](char sigil, llvm::StringRef name, mlir::Attribute value) {
    value = unquoter.replace(value);
    meanings.aliases[sigil + name.str()] = value;
    keepAlias(value, name);
  };
  for (const auto& alias : definitions.getAttributeAliasDefs())
    if (alias.value && !llvm::isa<mlir::LocationAttr>(alias.value)) addAlias('#', alias.name, alias.value);
  for (const auto& alias : definitions.getTypeAliasDefs()) addAlias('!', alias.name, mlir::TypeAttr::get(alias.value));

  for (const OpId op : snapshot.ops())
    if (!foreignOps[indexOf(op)])
      if (const std::string_view symbol = symbolOf(snapshot, op); !symbol.empty()) meanings.symbols.insert(symbol);
  return meanings;
}

/// By OpId; null for the other ops.
std::vector<mlir::Operation*> findForeignOps(mlir::Block& parsed, const Snapshot& snapshot) {
  std::vector<mlir::Operation*> ops(snapshot.ops().size());
  parsed.walk([&](mlir::Operation* op) {
    const auto marker = llvm::dyn_cast_if_present<mlir::ArrayAttr>(op->getDiscardableAttr(StockText::marker));
    const auto id = marker && !marker.empty() ? llvm::dyn_cast<mlir::IntegerAttr>(marker[0]) : nullptr;
    if (id && id.getValue().ult(ops.size())) ops[id.getValue().getZExtValue()] = op;
  });
  return ops;
}

} // namespace

mlir::Location locationAt(const Snapshot& snapshot, std::uint32_t offset, mlir::MLIRContext& context) {
  const FilePosition position = snapshot.source().positionAt(offset);
  return mlir::FileLineColLoc::get(&context, snapshot.source().name(), position.line, position.column);
}

mlir::LogicalResult restoreForeignIr(mlir::Block& parsed, const mlir::AsmParserState& definitions,
                                     const Snapshot& snapshot, const StockText& stock, mlir::MLIRContext& context) {
  mlir::AttrTypeReplacer unquoter = makeUnquoter(context);
  for (mlir::Operation& op : parsed)
    unquoter.recursivelyReplaceElementsIn(&op, /*replaceAttrs=*/true, /*replaceLocs=*/false, /*replaceTypes=*/true);

  const std::vector<mlir::Operation*> foreignOps = findForeignOps(parsed, snapshot);
  const Meanings meanings = findMeanings(definitions, snapshot, foreignOps, unquoter);
  const ValueFinder values(definitions, snapshot, stock, foreignOps);
  for (const OpId id : snapshot.ops()) {
    mlir::Operation* op = foreignOps[indexOf(id)];
    if (!op) continue;
    llvm::SmallVector<mlir::Value> operands;
    for (const UseId useId : snapshot.op(id).uses) {
      const Use& use = snapshot.use(useId);
      if (namesOwnArgument(snapshot, use)) continue;
      operands.push_back(values.find(use));
      if (!operands.back())
        return mlir::emitError(locationAt(snapshot, use.text.begin, context))
               << "use of undeclared SSA value name '" << llvm::StringRef(snapshot.text(use.text)) << "'";
    }
    op->setOperands(operands);
    const auto marker = llvm::cast<mlir::ArrayAttr>(op->removeDiscardableAttr(StockText::marker));
    op->setDiscardableAttr(Spelling::attributeName, SpellingWriter(snapshot, id, meanings, marker).write());
  }
  return mlir::success();
}

} // namespace irscope
