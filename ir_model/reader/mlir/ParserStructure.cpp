#include "ir_model/reader/Reader.h"
#include "ir_model/reader/mlir/Parser.h"
#include "ir_model/reader/mlir/Trailer.h"
#include "ir_model/reader/mlir/Vocabulary.h"
#include "ir_model/syntax/Fragments.h"

namespace irscope {
namespace {

constexpr std::size_t maxDiagnostics = 1000;

} // namespace

Parser::Parser(const SourceText& source, Assumptions assumed)
    : m_source(source), m_begin(source.bytes().data()), m_cursor{m_begin, m_begin + source.bytes().size()},
      m_assumed(std::move(assumed)), m_scopes(m_tables.uses, source.bytes().size()) {
  // Growing would copy the tables and hold them twice. Room that is reserved but not touched costs no memory.
  const std::size_t likelyOps = std::min<std::size_t>(source.bytes().size() / 48, 1 << 24);
  m_tables.ops.reserve(likelyOps);
  m_tables.values.reserve(likelyOps);
  m_tables.uses.reserve(2 * likelyOps);
}

SnapshotTables Parser::read() {
  for (readChunk(); !m_cursor.atEnd(); readChunk()) {
    m_tables.chunkStarts.push_back(offsetOf(m_cursor.at));
    m_cursor.skipRow();
  }
  if (m_tables.ops.empty() && m_lastForeignRowEnd) {
    m_tables.diagnostics.resize(1);
    m_tables.diagnostics.front().severity = Severity::Error;
    m_tables.diagnostics.front().message = "this is not MLIR: no line of it starts an op";
  }
  reportUnresolvedUses();
  std::ranges::stable_sort(m_tables.successors, {}, &Successor::op);
  std::ranges::stable_sort(m_tables.diagnostics, {}, [](const Diagnostic& each) { return each.where.begin; });
  return std::move(m_tables);
}

void Parser::readChunk() {
  const ValueScopes::Scope outer = m_scopes.enter(offsetOf(m_cursor.at));
  m_isCutShort = false;
  while (skipToToken(m_cursor)) {
    const std::string_view first(m_cursor.at, 1);
    if (atAliasDefinition(m_cursor)) {
      readAlias();
    } else if (atTrailer(m_cursor)) {
      if (!readTrailer(m_cursor, m_source, m_tables.resources))
        report(Severity::Error, first, "these resources are never closed; the dump may be truncated");
    } else if (atTopLevelOp()) {
      readOp(OpId::None, BlockId::None);
    } else if (first == "}" && !m_tables.ops.empty()) {
      ++m_unbalancedBraces;
      report(Severity::Error, first, "this '}' closes nothing");
      m_cursor.skipRow();
    } else {
      skipForeignRow();
    }
  }
  linkSuccessors({.firstBlock = m_openBlocks.size()});
  m_scopes.leave(outer);
}

void Parser::readAlias() {
  const std::string_view name = m_cursor.takeName();
  m_cursor.skipBlanks().accept('=');
  // MLIR wrote `!name = type ...` until version 14.
  if (m_cursor.skipTrivia().rest().starts_with("type ")) m_cursor.takeWord();
  const char* begin = m_cursor.skipTrivia().at;
  static constexpr CharSet opens("([{<");
  bool isWhole = !m_cursor.atEnd();
  while (isWhole && !m_cursor.atRowEnd()) {
    if (m_cursor.peek() == '"') {
      isWhole = m_cursor.skipString();
    } else if (opens(*m_cursor.at++)) {
      isWhole = skipGroupInStatement(m_cursor);
    }
    // A pretty call site takes a row for each caller.
    if (m_cursor.rest().starts_with("\n at ")) ++m_cursor.at;
  }
  if (!isWhole) report(Severity::Error, name, "the value of this alias is cut short");
  m_tables.aliases.push_back({m_source.rangeOf(name), m_source.rangeOf(trimmed({begin, m_cursor.at}))});
}

/// Stricter than in a region, because a file may hold prose, commands and log lines around its IR.
bool Parser::atTopLevelOp() const {
  const OpStart start = opStartAt(m_cursor);
  Cursor after = m_cursor;
  const std::string_view word = after.takeWord();
  if (start == OpStart::No || word.empty()) return start == OpStart::Yes;
  if (word.ends_with('.') || after.peek() == ':' || after.peek() == '/' || after.peek() == '-') return false;
  after.skipBlanks();
  if (start == OpStart::Yes) {
    const bool amidProse = m_tables.ops.empty() && m_lastForeignRowEnd;
    const bool isFileName = vocabulary::lists(vocabulary::fileExtensions, word.substr(word.rfind('.')));
    return after.peek() == '@' || word == "builtin.module" || word.ends_with(".func") || !(amidProse || isFileName);
  }
  if (word == "module")
    return after.skipTrivia().peek() == '{' || after.peek() == '@' || after.takeWord() == "attributes";
  return word == "func" ? after.peek() == '@' || (!after.takeWord().empty() && after.skipBlanks().peek() == '@')
                        : !m_tables.ops.empty() && vocabulary::lists(vocabulary::bareOps, word);
}

void Parser::skipForeignRow() {
  const char* begin = m_cursor.at;
  m_cursor.skipRow();
  const std::string_view row(begin, m_cursor.at);
  const bool looksLikeIr = !m_tables.ops.empty() && row.find_first_of("%{}") != std::string_view::npos;
  const bool continuesLast = m_lastForeignRowEnd && trimmed({m_lastForeignRowEnd, begin}).empty();
  m_lastForeignRowEnd = m_cursor.at;
  if (looksLikeIr)
    report(Severity::Error, row, "expected an op here");
  else if (continuesLast)
    m_tables.diagnostics.back().where.end = offsetOf(m_cursor.at);
  else
    report(Severity::Warning, row, "skipped text that is not IR");
}

void Parser::readRegion(OpenOp& owner) {
  const char* brace = m_cursor.at;
  OpenRegion region{.owner = owner.id, .firstSuccessor = m_openSuccessors.size(), .firstBlock = m_openBlocks.size()};
  settleMentions(owner, &region);
  ++m_cursor.at;
  if (m_depth == maxNesting) {
    reportDamage(owner.id, {brace, 1},
                 "regions nest deeper than the limit of " + llvm::Twine(maxNesting) + "; this one is not read");
    m_cursor.skipGroup();
  } else {
    ++m_depth;
    const ValueScopes::Scope outer = m_scopes.enter(offsetOf(brace));
    if (!readRegionBody(owner, region)) {
      ++m_unbalancedBraces;
      record(owner.id).damaged = true;
      Cursor next = m_cursor;
      const bool chunkEnds = !skipToToken(next);
      if (!m_isCutShort)
        report(Severity::Error, {brace, 1},
               chunkEnds ? "this region is never closed; the dump may be truncated" : "this region is never closed");
      m_isCutShort = chunkEnds;
    }
    m_scopes.leave(outer);
    --m_depth;
  }
  if (region.current != BlockId::None)
    m_tables.blocks[indexOf(region.current)].ops.last = idAt<OpId>(m_tables.ops.size());
  linkSuccessors(region);
  m_openRegions.push_back({owner.id, {offsetOf(brace), offsetOf(m_cursor.at)}, region.entry});
  owner.pieceBegin = owner.end = m_cursor.at;
}

/// False if the region has no closing brace; the cursor is then after its last token.
bool Parser::readRegionBody(const OpenOp& owner, OpenRegion& region) {
  for (Cursor next = m_cursor; skipToToken(next); next = m_cursor) {
    const char first = *next.at;
    const bool byIndentation = m_assumed.trust == Trust::Indentation && startsRow(next.at);
    const std::uint32_t indentation = byIndentation ? indentationAt(next.at) : 0;
    const bool isOutside =
        first == '}' || first == '^' ? indentation < owner.indentation : indentation <= owner.indentation;
    if (byIndentation && isOutside) return false;
    m_cursor = next;
    if (first == '}' && (!byIndentation || indentation == owner.indentation)) return m_cursor.accept('}');
    if (first == '^') {
      readBlockLabel(region);
    } else if (isWordStart(first) || opStartAt(m_cursor) == OpStart::Yes) {
      if (region.current == BlockId::None) startBlock(region);
      readOp(owner.id, region.current);
    } else {
      m_cursor.skipRow();
      m_unbalancedBraces += first == '}' ? 1 : 0;
      reportDamage(owner.id, {next.at, m_cursor.at}, first == '}' ? "this '}' closes nothing" : "expected an op here");
    }
  }
  return false;
}

void Parser::startBlock(OpenRegion& region) {
  const auto id = idAt<BlockId>(m_tables.blocks.size());
  const auto firstOp = idAt<OpId>(m_tables.ops.size());
  const auto firstValue = idAt<ValueId>(m_tables.values.size());
  if (region.current == BlockId::None) {
    region.entry = id;
  } else {
    Block& previous = m_tables.blocks[indexOf(region.current)];
    previous.next = id;
    previous.ops.last = firstOp;
  }
  m_tables.blocks.push_back({.ops = {firstOp, firstOp}, .arguments = {firstValue, firstValue}});
  region.current = id;
}

void Parser::defineArgument(OpenRegion& region, std::string_view name) {
  if (region.current == BlockId::None) startBlock(region);
  IdRange<ValueId>& arguments = m_tables.blocks[indexOf(region.current)].arguments;
  const auto id = idAt<ValueId>(m_tables.values.size());
  m_tables.values.push_back({m_source.rangeOf(name), region.owner, region.current, arguments.size()});
  arguments.last = idAt<ValueId>(m_tables.values.size());
  if (!m_scopes.define(name, {id, arguments.last}))
    reportDamage(region.owner, name, name + llvm::Twine(" is defined twice"));
}

void Parser::readBlockLabel(OpenRegion& region) {
  // The owner's syntax may have started the entry block already, by naming arguments.
  const bool labelsEntry = region.current != BlockId::None && m_openBlocks.size() == region.firstBlock &&
                           m_tables.blocks[indexOf(region.current)].ops.first == idAt<OpId>(m_tables.ops.size());
  if (!labelsEntry) startBlock(region);
  m_openBlocks.push_back(region.current);
  const std::string_view label = m_cursor.takeName();
  if (m_cursor.skipBlanks().accept('(')) {
    const Cursor inside = m_cursor;
    skipGroupInStatement(m_cursor);
    for (Cursor scan{inside.at, m_cursor.at}; !scan.skipTrivia().atEnd();) {
      if (scan.peek() == '%')
        defineArgument(region, scan.takeName());
      else if (scan.peek() == '"')
        scan.skipString();
      else
        ++scan.at;
    }
  }
  if (!m_cursor.skipBlanks().accept(':')) reportDamage(region.owner, label, "expected ':' after this block's label");
  Block& block = m_tables.blocks[indexOf(region.current)];
  block.label = m_source.rangeOf(label);
  block.header = {block.label.begin, offsetOf(m_cursor.at)};
}

void Parser::linkSuccessors(const OpenRegion& region) {
  if (m_openSuccessors.size() > region.firstSuccessor) {
    llvm::SmallDenseMap<llvm::StringRef, BlockId, 16> labelled;
    for (const BlockId id : std::span(m_openBlocks).subspan(region.firstBlock))
      labelled.try_emplace(m_source.slice(m_tables.blocks[indexOf(id)].label), id);
    for (Successor successor : std::span(m_openSuccessors).subspan(region.firstSuccessor)) {
      const std::string_view label = m_source.slice(successor.text);
      successor.block = labelled.lookup_or(label, BlockId::None);
      if (successor.block == BlockId::None && !m_isCutShort)
        reportDamage(successor.op, label, "this region has no block " + llvm::Twine(label));
      m_tables.successors.push_back(successor);
    }
  }
  m_openSuccessors.resize(region.firstSuccessor);
  m_openBlocks.resize(region.firstBlock);
}

void Parser::reportUnresolvedUses() {
  for (const Use& use : m_tables.uses) {
    if (use.value != ValueId::None) continue;
    if (m_doubtfulUses.contains(use.text.begin)) m_likelyArguments.insert(use.text.begin);
    const std::string_view name = m_source.slice(use.text);
    reportDamage(use.user, name,
                 name.starts_with('%') ? name + llvm::Twine(" is not defined")
                                       : llvm::Twine("the compiler printed an operand that has no definition"));
  }
}

bool Parser::skipToToken(Cursor& cursor) const {
  for (cursor.take(isWhiteSpace); cursor.atComment(); cursor.take(isWhiteSpace)) {
    if (m_assumed.splitsChunks && atChunkSeparator(cursor)) return false;
    cursor.skipRow();
  }
  return !cursor.atEnd();
}

bool Parser::startsRow(const char* at) const {
  while (at > m_begin && isBlank(at[-1])) --at;
  return at == m_begin || at[-1] == '\n';
}

std::uint32_t Parser::indentationAt(const char* at) const {
  // The bound keeps a file that has lost its line breaks from taking quadratic time.
  constexpr std::ptrdiff_t maxLookBack = 4 * maxNesting;
  const char* row = at;
  while (row > m_begin && row[-1] != '\n' && at - row < maxLookBack) --row;
  return Cursor{row, at}.take(isBlank).size();
}

void Parser::report(Severity severity, std::string_view where, const llvm::Twine& message) {
  auto& diagnostics = m_tables.diagnostics;
  if (diagnostics.size() < maxDiagnostics)
    diagnostics.push_back({severity, m_source.rangeOf(where), message.str()});
  else if (diagnostics.size() == maxDiagnostics)
    diagnostics.push_back({Severity::Error, m_source.rangeOf(where), "too many problems; no more are listed"});
}

void Parser::reportDamage(OpId op, std::string_view where, const llvm::Twine& message) {
  record(op).damaged = true;
  report(Severity::Error, where, message);
}

} // namespace irscope
