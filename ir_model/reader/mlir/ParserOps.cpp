#include "ir_model/reader/mlir/Parser.h"
#include "ir_model/reader/mlir/Trailer.h"
#include "ir_model/reader/mlir/Vocabulary.h"

#include <charconv>

namespace irscope {
namespace {

constexpr std::string_view brokenOperands[] = {"<<UNKNOWN SSA VALUE>>", "<<NULL VALUE>>"};

constexpr char partnerOf(char closer) { return closer == ')' ? '(' : closer == ']' ? '[' : '{'; }

} // namespace

void Parser::readOp(OpId parent, BlockId block) {
  OpenOp op{.id = idAt<OpId>(m_tables.ops.size()),
            .indentation = indentationAt(m_cursor.at),
            .firstBracket = m_brackets.size(),
            .firstMention = m_mentions.size(),
            .firstUse = m_openUses.size(),
            .firstRegion = m_openRegions.size()};
  m_tables.ops.push_back({.parent = parent, .block = block, .text = {offsetOf(m_cursor.at), 0}});
  record(op.id).results = readResults(op.id);

  const char* nameBegin = m_cursor.at;
  op.isGeneric = m_cursor.peek() == '"';
  if (op.isGeneric) m_cursor.skipString();
  const std::string_view name = op.isGeneric ? std::string_view(nameBegin + 1, m_cursor.at - 1) : m_cursor.takeWord();
  const auto [entry, isNew] = m_nameIds.try_emplace(name, idAt<NameId>(m_tables.names.size()));
  if (isNew) m_tables.names.push_back(name);
  record(op.id).name = entry->second;
  record(op.id).nameText = {offsetOf(nameBegin), offsetOf(m_cursor.at)};
  op.pieceBegin = op.end = m_cursor.at;

  readOpBody(op);
  finishOp(op);
}

/// opStartAt() has seen that the list is well formed.
IdRange<ValueId> Parser::readResults(OpId op) {
  auto& values = m_tables.values;
  const std::size_t first = values.size();
  while (m_cursor.peek() == '%') {
    const std::string_view name = m_cursor.takeName();
    std::uint64_t count = 1;
    if (m_cursor.skipBlanks().accept(':')) {
      const std::string_view digits = m_cursor.skipBlanks().take(isDigit);
      std::from_chars(digits.begin(), digits.end(), count);
    }
    // Real text spends bytes on each result's type. Without a bound, a few digits could claim all memory.
    if (const std::uint64_t room = m_source.bytes().size() + 1024;
        count == 0 || count > room || values.size() + count > room) {
      reportDamage(op, name, "this number of results cannot be right");
      count = 1;
    }
    for (const ByteRange range = m_source.rangeOf(name); count > 0; --count)
      values.push_back({range, op, BlockId::None, static_cast<std::uint32_t>(values.size() - first)});
    const bool isLast = *m_cursor.skipTrivia().at++ == '=';
    m_cursor.skipTrivia();
    if (isLast) break;
  }
  return {idAt<ValueId>(first), idAt<ValueId>(values.size())};
}

/// Leaves the cursor at the op's end.
void Parser::readOpBody(OpenOp& op) {
  static constexpr CharSet matters("%^\"()[]{}<>/\n");
  for (;;) {
    const char* at = m_cursor.at;
    while (at < m_cursor.end && !matters(*at)) ++at;
    m_cursor.at = at;
    if (m_cursor.atRowEnd()) {
      if (!continuesOnNextRow(op)) return;
      continue;
    }
    switch (*at) {
    case '%':
      if (const char* next = m_brackets.size() == op.firstBracket ? findOpStartWithinRow(m_cursor, op.end) : nullptr)
        return endOpBefore(op, next);
      if (const std::string_view use = m_cursor.takeValueUse(); use.size() > 1)
        m_mentions.push_back({use, m_brackets.size() > op.firstBracket ? m_brackets.back() : nullptr});
      break;
    case '^':
      if (const std::string_view label = m_cursor.takeName(); label.size() > 1)
        m_openSuccessors.push_back({op.id, m_source.rangeOf(label)});
      break;
    case '"':
      if (!m_cursor.skipString()) {
        reportDamage(op.id, {at, 1}, "this string is never closed");
        // It has swallowed the rest of the row, closing brackets included.
        m_brackets.resize(op.firstBracket);
      }
      break;
    case '/': ++m_cursor.at; break;
    default:
      if (!readBracket(op)) return endOpBefore(op, at);
    }
  }
}

void Parser::endOpBefore(OpenOp& op, const char* at) {
  Behind behind{op.end, at};
  behind.last();
  m_cursor.at = op.end = behind.at;
}

/// False at the brace that closes the region around the op.
bool Parser::readBracket(OpenOp& op) {
  const char* at = m_cursor.at;
  const auto innermost = [&] { return m_brackets.size() > op.firstBracket ? *m_brackets.back() : '\0'; };
  switch (*at) {
  case '{': openBrace(op); return true;
  case '(':
    if (!innermost() && at - op.pieceBegin >= 3 && std::string_view(at - 3, 3) == "loc" && !isWordPart(at[-4]) &&
        m_cursor.peek(1) != '[') {
      readLocation(op);
      return true;
    }
    [[fallthrough]];
  case '[': m_brackets.push_back(at); break;
  case '<':
    for (const std::string_view broken : brokenOperands) {
      if (m_cursor.peek(1) != '<' || !m_cursor.rest().starts_with(broken)) continue;
      m_mentions.push_back({{at, broken.size()}});
      m_cursor.at += broken.size();
      return true;
    }
    if (m_cursor.atOpeningAngle(at[-1])) m_brackets.push_back(at);
    break;
  case '>':
    if (innermost() == '<' && !isArrowShaft(at[-1])) m_brackets.pop_back();
    break;
  default:
    // A `<` that is still open here was a comparison after all.
    while (innermost() == '<') m_brackets.pop_back();
    if (innermost() == partnerOf(*at)) {
      m_brackets.pop_back();
    } else if (*at == '}' && !innermost() &&
               (m_assumed.trust == Trust::Braces || startsRow(at) || !startsRow(m_begin + record(op.id).text.begin))) {
      return false;
    } else if (!record(op.id).damaged) {
      m_unbalancedBraces += *at == '}' ? 1 : 0;
      if (innermost())
        reportDamage(op.id, {m_brackets.back(), 1}, "this '" + llvm::Twine(innermost()) + "' is never closed");
      else
        reportDamage(op.id, {at, 1}, "this '" + llvm::Twine(*at) + "' closes nothing");
    }
  }
  ++m_cursor.at;
  return true;
}

void Parser::openBrace(OpenOp& op) {
  const std::size_t depth = m_brackets.size() - op.firstBracket;
  const Behind behind{op.pieceBegin, m_cursor.at};

  const bool holdsPayloadName =
      m_cursor.at - op.pieceBegin <= 1 && m_openRegions.size() == op.firstRegion &&
      vocabulary::lists(vocabulary::opsWithPayloadName, m_tables.names[indexOf(record(op.id).name)]);
  if (!holdsPayloadName && opensRegion(m_cursor, {behind, depth, depth > 0 ? *m_brackets.back() : '\0', op.isGeneric}))
    readRegion(op);
  else
    m_brackets.push_back(m_cursor.at++);
}

void Parser::readLocation(OpenOp& op) {
  const char* begin = m_cursor.at - 3;
  // Printed locations keep to one row. Any other is followed bracket by bracket, which notices damage.
  Cursor row = m_cursor;
  row.skipRow();
  Cursor group{m_cursor.at + 1, row.at};
  if (group.skipGroup()) {
    m_cursor.at = group.at;
    op.location = {begin, group.at};
  } else {
    m_brackets.push_back(m_cursor.at++);
  }
}

/// At the end of a row: moves to the op's next token if it has one, and otherwise back to its end.
bool Parser::continuesOnNextRow(OpenOp& op) {
  Cursor next = m_cursor;
  endOpBefore(op, m_cursor.at);
  if (!skipToToken(next)) return false;

  const bool inBrackets = m_brackets.size() > op.firstBracket;
  const bool isUnfinished = promisesMore({op.pieceBegin, op.end});
  bool continues = true;
  switch (*next.at) {
  case '}': continues = inBrackets && (*m_brackets.back() == '{' || indentationAt(next.at) >= op.indentation); break;
  case '^': continues = isUnfinished || !atBlockLabel(next); break;
  case '#':
  case '!': continues = inBrackets || m_depth > 0 || !atAliasDefinition(next); break;
  case '{': continues = !atTrailer(next); break;
  default:
    // A long list may have one operand a row, and each would look ahead through all the others.
    if (Cursor row = next; isUnfinished) {
      row.skipRow();
      next.end = row.at;
    }
    const OpStart start = opStartAt(next);
    next.end = m_cursor.end;
    if (start == OpStart::BareWord)
      continues = inBrackets || isUnfinished || !bareWordStartsOp(op, next, indentationAt(next.at));
    else if (start == OpStart::Yes)
      continues = inBrackets && indentationAt(next.at) > op.indentation;
    else if (isDigit(*next.at) && !inBrackets && !isUnfinished)
      continues = indentationAt(next.at) != op.indentation;
    else
      continues = m_depth > 0 || inBrackets || isUnfinished || m_openRegions.size() == op.firstRegion ||
                  indentationAt(next.at) > 0;
  }
  if (continues) m_cursor.at = op.end = next.at;
  return continues;
}

bool Parser::bareWordStartsOp(const OpenOp& op, Cursor next, std::uint32_t indentation) const {
  const std::string_view word = Cursor(next).takeWord();
  if (vocabulary::lists(vocabulary::bareOps, word))
    return indentation <= op.indentation || next.peek(word.size()) != '(';
  if (word == "do") return atDoWhileLoop(next);
  return indentation <= op.indentation && (m_nameIds.contains(word) || !readsAsKeyword(next));
}

/// Turns the names mentioned since the last region into uses, or into arguments of the region that starts now.
void Parser::settleMentions(OpenOp& op, OpenRegion* region) {
  if (m_mentions.size() == op.firstMention) return;
  const bool followsRegion = m_openRegions.size() > op.firstRegion;
  RoleJudge judge({op.pieceBegin, m_cursor.at}, followsRegion);
  const bool hasResults = !record(op.id).results.empty();
  llvm::SmallVector<std::string_view, 8> arguments;
  std::uint32_t parameterCount = 0;
  for (const Mention& mention : std::span(m_mentions).subspan(op.firstMention)) {
    const bool isNamed = mention.text.front() == '%';
    const ValueId value = isNamed ? m_scopes.lookUp(mention.text) : ValueId::None;
    Role role = Role::Use;
    if (isNamed && !op.isGeneric && region) role = judge.roleOf(mention);
    if (role == Role::ArgumentUnlessEverDefined && value == ValueId::None) {
      if (m_assumed.arguments.contains(offsetOf(mention.text.data())))
        role = Role::Argument;
      else
        m_doubtfulUses.insert(offsetOf(mention.text.data()));
    }
    if (isNamed && !region && !hasResults && value == ValueId::None && judge.isParameter(mention)) {
      // A function without a body may still name its parameters, and tie its results to them.
      if (!op.outerScope) op.outerScope = m_scopes.enter(offsetOf(op.pieceBegin));
      const auto id = idAt<ValueId>(m_tables.values.size());
      m_tables.values.push_back({m_source.rangeOf(mention.text), op.id, BlockId::None, parameterCount++});
      m_scopes.define(mention.text, {id, idAt<ValueId>(m_tables.values.size())});
    } else if (role == Role::Argument || (role == Role::ArgumentUnlessDefined && value == ValueId::None))
      arguments.push_back(mention.text);
    else
      m_openUses.push_back({m_source.rangeOf(mention.text), value, op.id});
  }
  m_mentions.resize(op.firstMention);
  if (arguments.empty()) return;

  // They stay in scope for the op's later regions too: `stablehlo.while` names its arguments once for both.
  leaveOpScope(op);
  op.outerScope = m_scopes.enter(offsetOf(m_cursor.at) - 1);
  for (const std::string_view name : arguments) defineArgument(*region, name);
}

void Parser::leaveOpScope(OpenOp& op) {
  if (const auto outer = std::exchange(op.outerScope, std::nullopt)) m_scopes.leave(*outer);
}

void Parser::finishOp(OpenOp& op) {
  leaveOpScope(op);
  settleMentions(op, nullptr);
  leaveOpScope(op);
  if (!record(op.id).damaged && m_brackets.size() > op.firstBracket)
    reportDamage(op.id, {m_brackets.back(), 1}, "this '" + llvm::Twine(*m_brackets.back()) + "' is never closed");
  else if (!record(op.id).damaged && promisesMore({op.pieceBegin, op.end}))
    reportDamage(op.id, {op.end - 1, 1}, "this op is cut short");
  m_brackets.resize(op.firstBracket);

  Op& done = record(op.id);
  done.subtreeEnd = idAt<OpId>(m_tables.ops.size());
  done.text.end = offsetOf(op.end);
  const char* location = op.location.end() == op.end ? op.location.data() : findPrettyLocation({op.pieceBegin, op.end});
  done.locationBegin = offsetOf(location ? location : op.end);

  done.uses.first = idAt<UseId>(m_tables.uses.size());
  for (const Use& use : std::span(m_openUses).subspan(op.firstUse)) {
    if (use.value == ValueId::None) m_scopes.await(m_source.slice(use.text), idAt<UseId>(m_tables.uses.size()));
    m_tables.uses.push_back(use);
  }
  done.uses.last = idAt<UseId>(m_tables.uses.size());
  m_openUses.resize(op.firstUse);

  done.regions.first = idAt<RegionId>(m_tables.regions.size());
  for (const Region& region : std::span(m_openRegions).subspan(op.firstRegion)) {
    for (BlockId id = region.entry; id != BlockId::None; id = m_tables.blocks[indexOf(id)].next)
      m_tables.blocks[indexOf(id)].region = idAt<RegionId>(m_tables.regions.size());
    m_tables.regions.push_back(region);
  }
  done.regions.last = idAt<RegionId>(m_tables.regions.size());
  m_openRegions.resize(op.firstRegion);

  defineResults(done.results);
}

void Parser::defineResults(IdRange<ValueId> results) {
  for (std::uint32_t first = indexOf(results.first), last = first; first < indexOf(results.last); first = last) {
    const Value& value = m_tables.values[first];
    while (last < indexOf(results.last) && m_tables.values[last].name == value.name) ++last;
    const std::string_view name = m_source.slice(value.name);
    if (!m_scopes.define(name, {idAt<ValueId>(first), idAt<ValueId>(last)}))
      reportDamage(value.op, name, name + llvm::Twine(" is defined twice"));
  }
}

} // namespace irscope
