#include "ir_model/reader/llvm/LlvmReader.h"

#include "ir_model/reader/llvm/Statement.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <deque>

namespace irscope {
namespace {

constexpr std::size_t maxDiagnostics = 1000;

class LlvmReader {
public:
  explicit LlvmReader(const SourceText& source)
      : m_source(source), m_cursor{source.bytes().data(), source.bytes().data() + source.bytes().size()} {}

  SnapshotTables read() {
    while (m_cursor.take(isWhiteSpace), !m_cursor.atEnd()) {
      if (m_cursor.peek() == ';')
        readComment();
      else if (const std::string_view label = labelAhead(); !label.empty())
        readLabel(label);
      else if (m_function != OpId::None && !m_isLoop && m_cursor.accept('}'))
        closeFunction(offset());
      else if (m_function != OpId::None && !atFunction())
        readInstruction();
      else
        readEntity();
    }
    abandonFunction();
    return std::move(m_tables);
  }

private:
  std::uint32_t offset() const { return m_cursor.at - m_source.bytes().data(); }
  ByteRange rangeOf(std::string_view text) const { return m_source.rangeOf(text); }
  ByteRange tokensFrom(std::size_t first) const {
    const std::uint32_t end = rangeOf(m_tokens.back().text).end;
    return {first < m_tokens.size() ? rangeOf(m_tokens[first].text).begin : end, end};
  }
  std::string_view token(std::size_t position) const {
    return position < m_tokens.size() ? m_tokens[position].text : "";
  }
  Op& op(OpId id) { return m_tables.ops[indexOf(id)]; }
  bool atFunction() const { return m_cursor.rest().starts_with("define ") || m_cursor.rest().starts_with("declare "); }

  void report(ByteRange where, std::string message) {
    if (m_tables.diagnostics.size() == maxDiagnostics) message = "too many errors; the rest are not listed";
    if (m_tables.diagnostics.size() <= maxDiagnostics)
      m_tables.diagnostics.push_back({Severity::Error, where, std::move(message)});
  }

  void readComment() {
    const char* begin = m_cursor.at;
    m_cursor.skipRow();
    const llvm::StringRef comment(begin, m_cursor.at - begin);
    const bool startsLine = begin == m_source.bytes().data() || begin[-1] == '\n';
    if (m_function == OpId::None && (comment == "; Preheader:" || comment == "; Loop:"))
      openLoop(rangeOf(comment).begin);
    // Until LLVM 9 an unnamed block had a comment for a label.
    if (llvm::StringRef rest = comment; m_function != OpId::None && startsLine && rest.consume_front("; <label>:"))
      openBlock(rangeOf(rest.take_while(llvm::isDigit)), rangeOf(comment));
    const bool swallowsModule = comment.starts_with("; ModuleID") &&
                                (comment.contains(" target triple = ") || comment.contains(" source_filename = "));
    const bool swallowsFunction = m_cursor.take(isWhiteSpace).size() < 3 && m_cursor.atEnd() && m_tables.ops.empty() &&
                                  comment.contains(" define ") && comment.contains(" ret ");
    if (swallowsModule || swallowsFunction)
      report(rangeOf(comment.take_front(80)),
             "the line breaks of this file were lost: all of its IR is on one line, which starts with ';' and so is a "
             "comment. Save it again from its source, with line breaks");
  }

  /// The name before a colon, quotes included; empty if there is none.
  std::string_view labelAhead() const {
    Cursor ahead = m_cursor;
    if (ahead.accept('"')) {
      while (!ahead.atEnd() && *ahead.at != '"' && *ahead.at != '\n') ++ahead.at;
      ahead.accept('"');
    } else {
      ahead.take(isNamePart);
    }
    return ahead.peek() == ':' ? std::string_view(m_cursor.at, ahead.at) : std::string_view();
  }

  void readLabel(std::string_view label) {
    const ByteRange name = rangeOf(label);
    if (m_function == OpId::None) {
      report(name, "this label is outside any function");
      m_cursor.skipRow();
      return;
    }
    m_cursor.at += label.size() + 1;
    openBlock(name, {name.begin, name.end + 1});
  }

  /// `word` is the token that names the op. Those before `first` are its result.
  OpId addOp(std::string_view word, std::size_t first, bool isIntact) {
    const auto id = idAt<OpId>(m_tables.ops.size());
    const auto [name, isNew] = m_names.try_emplace(word, idAt<NameId>(m_tables.names.size()));
    if (isNew) m_tables.names.push_back(word);
    const ByteRange text = tokensFrom(0);
    const std::uint32_t start = tokensFrom(first).begin;
    const auto noValues = idAt<ValueId>(m_tables.values.size());
    const auto noUses = idAt<UseId>(m_tables.uses.size());
    m_tables.ops.push_back({.name = name->second,
                            .parent = m_function,
                            .subtreeEnd = idAt<OpId>(indexOf(id) + 1),
                            .block = m_block,
                            .text = text,
                            .nameText = word.data() == token(first).data() ? rangeOf(word) : ByteRange{start, start},
                            .locationBegin = text.end,
                            .results = {noValues, noValues},
                            .uses = {noUses, noUses},
                            .damaged = !isIntact});
    if (!isIntact) report(text, "a bracket or string on this line is never closed");
    return id;
  }

  void readEntity() {
    abandonFunction();
    const bool isDefinition = m_cursor.rest().starts_with("define ");
    const bool isIntact =
        readStatement(m_cursor, isDefinition ? StatementEnd::FunctionBody : StatementEnd::Line, m_tokens);
    if (m_tokens.empty()) {
      report({offset(), offset() + 1}, "this brace closes no function");
      return m_cursor.skipRow();
    }
    const std::string_view first = token(0);
    if (isDefinition) return openFunction(isIntact);
    if (first == "declare" || first == "module" || first.starts_with("uselistorder")) {
      addOp(first, 0, isIntact);
      return;
    }
    const std::size_t equals = token(1) == "=" ? 1 : 2;
    if (token(equals) == "=" && first.starts_with('@')) return addGlobal(isIntact);
    const ByteRange value = tokensFrom(equals + 1);
    if (token(equals) != "=" || !isIntact)
      report(tokensFrom(0), "expected a function, global, type, attribute group or metadata");
    else if (first.starts_with('!') || first == "attributes" || (first.starts_with('%') && token(2) == "type"))
      m_tables.aliases.push_back({rangeOf(token(equals - 1)), value});
    else if (first.starts_with('%'))
      report(tokensFrom(0), "this instruction is outside any function");
    else
      m_tables.resources.push_back({{}, {rangeOf(first).begin, rangeOf(token(equals - 1)).end}, value});
  }

  void addGlobal(bool isIntact) {
    const auto kind = llvm::find_if(m_tokens, [](const LlvmToken& word) {
      return word.text == "global" || word.text == "constant" || word.text == "alias" || word.text == "ifunc";
    });
    if (kind == m_tokens.end())
      report(tokensFrom(0), "expected 'global', 'constant', 'alias' or 'ifunc'");
    else
      addOp(kind->text, 0, isIntact);
  }

  void openRegion(OpId owner, std::uint32_t begin) {
    m_function = owner;
    const auto region = idAt<RegionId>(m_tables.regions.size());
    op(owner).regions = {region, idAt<RegionId>(indexOf(region) + 1)};
    m_tables.regions.push_back({owner, {begin, begin}, idAt<BlockId>(m_tables.blocks.size())});
    m_firstUse = m_tables.uses.size();
    m_firstSuccessor = m_tables.successors.size();
    openBlock({begin, begin}, {begin, begin});
  }

  void openFunction(bool isIntact) {
    const OpId function = addOp(token(0), 0, isIntact);
    const std::uint32_t begin = offset();
    if (!m_cursor.accept('{') && isIntact) {
      op(function).damaged = true;
      report(op(function).text, "expected '{' and the body of this function");
    }
    openRegion(function, begin);
    readParameters();
  }

  void openLoop(std::uint32_t begin) {
    m_tokens = {{m_source.slice({begin, begin})}};
    m_isLoop = true;
    openRegion(addOp("loop", 0, true), begin);
  }

  void readParameters() {
    std::size_t at = llvm::find_if(m_tokens, [](const LlvmToken& word) { return word.text.starts_with('@'); }) -
                     m_tokens.begin() + 2;
    Block& entry = m_tables.blocks.back();
    for (int depth = 0; at < m_tokens.size() && depth >= 0; ++at) {
      const char c = token(at).front();
      depth += llvm::is_contained("([{<", c) - llvm::is_contained(")]}>", c);
      const std::string_view last = token(at - 1);
      if ((depth >= 0 && (depth > 0 || c != ',')) || last == "(" || last == "...") continue;
      const bool isNamed = m_tokens[at - 1].isLocalName() && !namesType(m_tokens, at - 1);
      // Old printers left out the numbers of unnamed parameters.
      const std::string_view name = isNamed ? last : impliedName();
      const std::uint32_t end = rangeOf(last).end;
      define(name, {isNamed ? rangeOf(last) : ByteRange{end, end}, m_function, m_block, entry.arguments.size()});
      entry.arguments.last = idAt<ValueId>(m_tables.values.size());
    }
  }

  /// What is not named takes the next number, whether it is a value or a block.
  std::string_view impliedName() { return m_impliedNames.emplace_back("%" + std::to_string(m_nextNumber)); }
  void countName(llvm::StringRef name) {
    if (std::uint64_t number = 0; !name.getAsInteger(10, number)) m_nextNumber = number + 1;
  }

  /// People leave out the labels that the printer writes.
  void openImpliedBlock() {
    const Block& block = m_tables.blocks.back();
    const bool isEnded = !block.ops.empty() && isTerminator(m_tables.names[indexOf(m_tables.ops.back().name)]);
    if (m_isLoop || (!isEnded && !(block.ops.empty() && block.label.empty()))) return;
    const std::uint32_t start = tokensFrom(0).begin;
    if (isEnded) openBlock({start, start}, {start, start});
    m_labels.try_emplace(impliedName().substr(1), m_block);
    ++m_nextNumber;
  }

  void define(std::string_view name, Value value) {
    countName(name.substr(1));
    // A loop dump prints an exit block once for each edge to it.
    if (!m_values.try_emplace(name, idAt<ValueId>(m_tables.values.size())).second && !m_isLoop)
      report(value.name, llvm::formatv("{0} is defined twice", name));
    m_tables.values.push_back(value);
  }

  void openBlock(ByteRange label, ByteRange header) {
    const auto nextOp = idAt<OpId>(m_tables.ops.size());
    const auto nextValue = idAt<ValueId>(m_tables.values.size());
    const bool namesEntry =
        m_block != BlockId::None && m_tables.blocks.back().label.empty() && m_tables.blocks.back().ops.empty();
    if (!namesEntry) {
      const auto id = idAt<BlockId>(m_tables.blocks.size());
      if (m_block != BlockId::None) m_tables.blocks.back().next = id;
      m_block = id;
      m_tables.blocks.push_back(
          {.region = op(m_function).regions.first, .ops = {nextOp, nextOp}, .arguments = {nextValue, nextValue}});
    }
    m_tables.blocks.back().label = label;
    m_tables.blocks.back().header = header;
    if (label.empty()) return;
    m_labels.try_emplace(m_source.slice(label), m_block);
    countName(m_source.slice(label));
  }

  void readInstruction() {
    const bool isIntact = readStatement(m_cursor, StatementEnd::Line, m_tokens);
    if (m_tokens.empty()) return m_cursor.skipRow();
    const std::size_t first = m_tokens[0].isLocalName() && token(1) == "=" ? 2 : 0;
    const std::size_t word = first + (token(first).ends_with("tail") && token(first + 1) == "call");
    if (!isOpcode(token(word))) {
      report(tokensFrom(first), "expected an instruction");
      if (first == 0 || word >= m_tokens.size()) return;
    }
    if (token(word) != "uselistorder") openImpliedBlock();
    const OpId id = addOp(token(word), first, isIntact);
    op(id).damaged |= !isOpcode(token(word));
    if (first > 0)
      define(token(0), {rangeOf(token(0)), id});
    else if (!m_isLoop && givesValue(std::span(m_tokens).subspan(word)))
      define(impliedName(), {{op(id).text.begin, op(id).text.begin}, id});
    readOperands(id, word);
    Op& instruction = op(id);
    instruction.results.last = idAt<ValueId>(m_tables.values.size());
    instruction.uses.last = idAt<UseId>(m_tables.uses.size());
    if (const std::size_t count = m_tokens.size(); count > word + 3 && token(count - 2) == "!dbg")
      instruction.locationBegin = tokensFrom(count - 3).begin;
    m_tables.blocks.back().ops.last = instruction.subtreeEnd;
  }

  void readOperands(OpId id, std::size_t opcode) {
    const bool isPhi = token(opcode) == "phi";
    for (std::size_t at = opcode + 1; at < m_tokens.size(); ++at) {
      if (!m_tokens[at].isLocalName()) continue;
      const bool isIncomingBlock = isPhi && token(at - 1) == "," && token(at + 1) == "]";
      if (token(at - 1) == "label")
        m_tables.successors.push_back({id, rangeOf(token(at))});
      else if (!isIncomingBlock && !namesType(m_tokens, at))
        m_tables.uses.push_back({rangeOf(token(at)), ValueId::None, id});
    }
  }

  void abandonFunction() {
    if (m_function == OpId::None) return;
    const ByteRange start = m_tables.regions.back().text;
    if (!m_isLoop) {
      op(m_function).damaged = true;
      report(op(m_function).text, "this function is never closed; the dump may be truncated");
    }
    closeFunction(std::max({start.begin, m_tables.ops.back().text.end, m_tables.blocks.back().header.end}));
  }

  void closeFunction(std::uint32_t end) {
    Op& function = op(m_function);
    function.text.end = function.locationBegin = m_tables.regions.back().text.end = end;
    function.subtreeEnd = idAt<OpId>(m_tables.ops.size());
    for (Use& use : llvm::drop_begin(m_tables.uses, m_firstUse)) {
      use.value = m_values.lookup_or(m_source.slice(use.text), ValueId::None);
      if (use.value == ValueId::None && !m_isLoop)
        report(use.text, llvm::formatv("{0} is not defined", m_source.slice(use.text)));
    }
    for (Successor& successor : llvm::drop_begin(m_tables.successors, m_firstSuccessor)) {
      const std::string_view name = m_source.slice(successor.text);
      successor.block = m_labels.lookup_or(name.substr(1), BlockId::None);
      if (successor.block == BlockId::None && !m_isLoop)
        report(successor.text, llvm::formatv("there is no block {0}", name));
    }
    if (m_isLoop) dropOutsideUses();
    m_values.shrink_and_clear();
    m_labels.shrink_and_clear();
    m_function = OpId::None;
    m_block = BlockId::None;
    m_isLoop = false;
    m_nextNumber = 0;
  }

  /// A loop dump leaves out the rest of its function, so what is defined there is only text.
  void dropOutsideUses() {
    std::size_t kept = m_firstUse;
    for (Op& instruction : llvm::drop_begin(m_tables.ops, indexOf(m_function) + 1)) {
      const auto first = idAt<UseId>(kept);
      for (const UseId id : instruction.uses)
        if (const Use use = m_tables.uses[indexOf(id)]; use.value != ValueId::None) m_tables.uses[kept++] = use;
      instruction.uses = {first, idAt<UseId>(kept)};
    }
    m_tables.uses.resize(kept);
  }

  const SourceText& m_source;
  Cursor m_cursor;
  SnapshotTables m_tables;
  std::vector<LlvmToken> m_tokens;
  llvm::DenseMap<llvm::StringRef, NameId> m_names;
  std::deque<std::string> m_impliedNames;

  OpId m_function = OpId::None;
  BlockId m_block = BlockId::None;
  bool m_isLoop = false;
  std::uint64_t m_nextNumber = 0;
  std::size_t m_firstUse = 0;
  std::size_t m_firstSuccessor = 0;
  llvm::DenseMap<llvm::StringRef, ValueId> m_values;
  llvm::DenseMap<llvm::StringRef, BlockId> m_labels;
};

} // namespace

SnapshotTables readLlvmIrTables(const SourceText& source) { return LlvmReader(source).read(); }

} // namespace irscope
