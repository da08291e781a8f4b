#include "ir_model/reader/mlir/Lookahead.h"

#include "ir_model/reader/mlir/Vocabulary.h"

namespace irscope {
namespace {

constexpr CharSet isTypeNamePart("!_.", true);

bool hasDialect(std::string_view word) { return word.find('.') != std::string_view::npos; }

bool atAssignment(const Cursor& cursor) {
  return cursor.peek() == '=' && cursor.peek(1) != '=' && cursor.peek(1) != '>';
}

bool atGenericName(Cursor cursor) {
  return cursor.peek() == '"' && cursor.skipString() && cursor.skipTrivia().peek() == '(';
}

/// Moves past `%a, %b:2 =`.
bool skipResults(Cursor& cursor) {
  do {
    if (cursor.skipTrivia().peek() != '%') return false;
    cursor.takeName();
    if (cursor.skipBlanks().accept(':') && cursor.skipBlanks().take(isDigit).empty()) return false;
  } while (cursor.skipTrivia().accept(','));
  return atAssignment(cursor) && cursor.accept('=');
}

/// The cursor is after a closing brace. A dictionary is followed by operands or types; a region seldom is.
bool continuesAsAfterDictionary(Cursor cursor) {
  if (cursor.skipBlanks().atRowEnd()) return false;
  const std::string_view word = cursor.takeWord();
  if (!word.empty()) return word != "loc" && !vocabulary::lists(vocabulary::continuations, word);
  return cursor.peek() != '}' && cursor.peek() != '{';
}

bool wordOpensRegion(Cursor cursor, bool onOwnRow) {
  const std::string_view word = cursor.takeWord();
  const bool namesOp = hasDialect(word) || vocabulary::lists(vocabulary::bareOps, word);
  const char next = cursor.skipTrivia().peek();
  if (next == '=' || next == ',') return false;
  if (next != '}') return namesOp || (onOwnRow && next != ':');
  const auto endsWord = [word](llvm::StringRef ending) { return llvm::StringRef(word).ends_with_insensitive(ending); };
  if (namesOp && llvm::any_of(vocabulary::terminatorEndings, endsWord)) return true;
  ++cursor.at;
  return onOwnRow && (namesOp || !continuesAsAfterDictionary(cursor));
}

/// Whether `text` ends in `:12:34`.
bool endsWithLineAndColumn(std::string_view text) {
  for (int number = 0; number < 2; ++number) {
    const std::size_t size = text.size();
    while (!text.empty() && isDigit(text.back())) text.remove_suffix(1);
    if (text.size() == size || !text.ends_with(':')) return false;
    text.remove_suffix(1);
  }
  return true;
}

bool endsWithLocationAlias(std::string_view text) {
  while (!text.empty() && isDigit(text.back())) text.remove_suffix(1);
  return text.ends_with("#loc");
}

/// With debug information, an argument's location comes between its name and its `=`.
void skipArgumentLocation(Cursor& cursor) {
  Cursor after = cursor;
  if (after.skipBlanks().takeWord() == "loc" && after.accept('(')) {
    if (after.skipGroup()) cursor = after;
    return;
  }
  constexpr std::size_t maxPrettyLength = 2000;
  const std::string_view ahead = cursor.rest().substr(0, maxPrettyLength);
  const std::string_view between = ahead.substr(0, ahead.find('%'));
  if (const std::size_t end = between.find(" = ");
      end != std::string_view::npos && findPrettyLocation(between.substr(0, end)) == cursor.at + 1)
    cursor.at += end;
}

} // namespace

char Behind::last() {
  while (at > begin && isWhiteSpace(at[-1])) --at;
  return at > begin ? at[-1] : '\0';
}

std::string_view Behind::word() {
  last();
  const char* end = at;
  while (at > begin && isWordPart(at[-1])) --at;
  return {at, end};
}

bool Behind::endsWith(std::string_view text) {
  last();
  return std::string_view(begin, at).ends_with(text);
}

OpStart opStartAt(Cursor cursor) {
  if (cursor.peek() == '%')
    return skipResults(cursor) && (isWordStart(cursor.skipTrivia().peek()) || atGenericName(cursor)) ? OpStart::Yes
                                                                                                     : OpStart::No;
  const std::string_view word = cursor.takeWord();
  if (word.empty()) return atGenericName(cursor) ? OpStart::Yes : OpStart::No;
  if (atAssignment(cursor.skipBlanks()) || cursor.peek() == ',') return OpStart::No;
  return hasDialect(word) ? OpStart::Yes : OpStart::BareWord;
}

const char* findOpStartWithinRow(Cursor cursor, const char* earliest) {
  Cursor after = cursor;
  after.takeName();
  if (after.skipBlanks().accept('='))
    return after.skipBlanks().peek() != '%' && opStartAt(after) == OpStart::Yes ? cursor.at : nullptr;
  Behind behind{earliest, cursor.at};
  if (behind.last() != 'n' && behind.last() != 'd') return nullptr;
  const std::string_view word = behind.word();
  const bool isTerminator = word == "return" || word.ends_with(".return") || word.ends_with(".yield");
  return isTerminator && word.data() > earliest && isBlank(word.data()[-1]) ? word.data() : nullptr;
}

bool readsAsKeyword(Cursor cursor) {
  static constexpr CharSet followsKeyword("([{<:=");
  return vocabulary::lists(vocabulary::continuations, cursor.takeWord()) || followsKeyword(cursor.skipBlanks().peek());
}

bool atDoWhileLoop(Cursor cursor) {
  return cursor.takeWord() == "do" && cursor.skipBlanks().accept('{') && cursor.skipGroup() &&
         cursor.skipBlanks().takeWord() == "while";
}

bool skipGroupInStatement(Cursor& cursor) {
  Cursor limit = cursor;
  limit.skipRow();
  const char* rowEnd = limit.at;
  // Each try doubles the rows in reach, so that a group of many rows takes linear time.
  for (std::size_t rows = 1;; rows *= 2) {
    if (Cursor group{cursor.at, limit.at}; group.skipGroup()) {
      cursor.at = group.at;
      return true;
    }
    const char* tried = limit.at;
    for (std::size_t row = 0; row < rows; ++row) {
      Cursor next = limit;
      if (next.skipTrivia().atEnd() || opStartAt(next) == OpStart::Yes || atAliasDefinition(next) || next.peek() == '^')
        break;
      (limit = next).skipRow();
    }
    if (limit.at == tried) break;
  }
  cursor.at = rowEnd;
  return false;
}

bool atBlockLabel(Cursor cursor) {
  if (cursor.peek() != '^') return false;
  cursor.takeName();
  if (!cursor.skipBlanks().accept('(')) return cursor.peek() == ':';
  return !skipGroupInStatement(cursor) || cursor.skipBlanks().peek() == ':';
}

bool atAliasDefinition(Cursor cursor) {
  return (cursor.peek() == '#' || cursor.peek() == '!') && cursor.takeName().size() > 1 &&
         atAssignment(cursor.skipBlanks());
}

bool atChunkSeparator(Cursor cursor) {
  constexpr std::string_view separator = "// -----";
  if (!cursor.rest().starts_with(separator)) return false;
  cursor.at += separator.size();
  return cursor.skipBlanks().atEnd() || cursor.peek() == '\n';
}

bool promisesMore(Behind behind) {
  const char last = behind.last();
  return last == ',' || last == ':' || last == '=' || (last == '>' && behind.endsWith("->"));
}

bool opensRegion(Cursor cursor, BraceContext context) {
  const bool inRegionList =
      context.depth == 1 && context.innermost == '(' && (context.behind.last() == '(' || context.behind.last() == ',');
  if (context.inGenericOp) return inRegionList;
  if (context.depth > 0 && !inRegionList) {
    // Deep in brackets, nothing but a row that defines a value or uses one after an op's name makes a region.
    ++cursor.at;
    if (context.innermost == '<' || !cursor.skipBlanks().atRowEnd() || opStartAt(cursor.skipTrivia()) != OpStart::Yes)
      return false;
    return cursor.peek() == '%' || (!cursor.takeWord().empty() && cursor.skipBlanks().peek() == '%');
  }
  if (context.behind.word() == "attributes" && !context.behind.endsWith("@")) return false;
  ++cursor.at;
  const bool onOwnRow = cursor.skipBlanks().atRowEnd();
  const char first = cursor.skipTrivia().peek();
  if (first == '\0') return onOwnRow;
  if (first == '}') return onOwnRow || !continuesAsAfterDictionary({cursor.at + 1, cursor.end});
  if (first == '^' || (isWordStart(first) ? wordOpensRegion(cursor, onOwnRow) : opStartAt(cursor) == OpStart::Yes))
    return true;
  // If the first op is damaged, the row after it still tells.
  if (!onOwnRow) return false;
  cursor.skipRow();
  return cursor.skipTrivia().peek() == '%' && opStartAt(cursor) == OpStart::Yes;
}

RoleJudge::RoleJudge(std::string_view header, bool followsRegion)
    : m_begin(header.data()), m_end(header.data() + header.size()), m_followsRegion(followsRegion) {}

bool RoleJudge::isParameter(const Mention& mention) const {
  if (!mention.group || mention.group < m_begin || *mention.group != '(') return false;
  Cursor after{mention.text.end(), m_end};
  if (after.skipTrivia().peek() == '"') after.skipString();
  if (after.skipTrivia().peek() != ':') return false;
  Behind behind{m_begin, mention.group};
  // `@symbol(`, `@"symbol"(`, or `@symbol<parameters>(`.
  if (behind.last() == '"' || behind.last() == '>')
    return Cursor{m_begin, m_end}.rest().substr(0, 16).find('@') != std::string_view::npos;
  behind.word();
  return behind.at > m_begin && behind.at[-1] == '@';
}

/// `(%i, %j) = ...`, `(%i, %j) in ...` and `(%i) : index = ...` give names to induction variables.
bool RoleJudge::groupIsBound(const char* group) {
  if (group == m_lastGroup) return m_lastGroupIsBound;
  Cursor cursor{group + 1, m_end};
  cursor.skipGroup();
  if (cursor.skipTrivia().accept(':')) cursor.skipBlanks().takeWord();
  m_lastGroup = group;
  m_lastGroupIsBound = atAssignment(cursor.skipTrivia()) || cursor.takeWord() == "in";
  return m_lastGroupIsBound;
}

Role RoleJudge::roleOf(const Mention& mention) {
  if (mention.text.find('#') != std::string_view::npos) return Role::Use;
  Behind behind{m_begin, mention.text.data()};
  if (behind.endsWith("->")) {
    // `(%a -> %b)` names an argument, but `-> %a as tensor<...>` ties a result to an operand.
    behind.at -= 2;
    behind.word();
    return behind.last() == '%' || behind.last() == '#' ? Role::Argument : Role::Use;
  }
  if (behind.last() == '=') return Role::Use;
  if (behind.word() == "as") return Role::Argument;
  const bool isGrouped = mention.group && mention.group >= m_begin;
  Behind beforeGroup{m_begin, isGrouped ? mention.group : m_begin};
  const bool followsAssignment = beforeGroup.last() == '=';
  const std::string_view clause = beforeGroup.word();
  const bool isKeywordClause = !clause.empty() && beforeGroup.at > m_begin && isWhiteSpace(beforeGroup.at[-1]);
  if (vocabulary::lists(vocabulary::operandClauses, clause)) return Role::Use;
  Cursor after{mention.text.end(), m_end};
  const bool tightColon = after.peek() == ':';
  skipArgumentLocation(after);
  if (atAssignment(after.skipTrivia()) || isParameter(mention)) return Role::Argument;
  const bool typed = after.peek() == ':';
  if (!isGrouped) {
    // `%x in %list` and `%x : type in %list`
    if (after.accept(':')) after.skipBlanks().take(isTypeNamePart);
    return atAssignment(after.skipBlanks()) || after.takeWord() == "in" ? Role::ArgumentUnlessDefined : Role::Use;
  }
  if (*mention.group == '{') return Role::Use;
  if (groupIsBound(mention.group)) return Role::ArgumentUnlessDefined;
  if (!typed) {
    const bool isBound = clause != "at" && vocabulary::lists(vocabulary::continuations, clause);
    return !isKeywordClause || isBound || *mention.group != '(' ? Role::Use : Role::ArgumentUnlessEverDefined;
  }
  return (followsAssignment || m_followsRegion) && tightColon ? Role::Argument : Role::ArgumentUnlessDefined;
}

const char* findPrettyLocation(std::string_view text) {
  constexpr std::string_view unknown = " [unknown]";
  std::string_view inner = text;
  while (inner.ends_with(')') || inner.ends_with(']')) inner.remove_suffix(1);
  if (!text.ends_with(unknown) && !endsWithLineAndColumn(inner) && !endsWithLocationAlias(inner)) return nullptr;
  // Walk back over the location, which holds spaces only in brackets, in quotes and around the "at" of a call site.
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = text.size(); at-- > 0;) {
    const char c = text[at];
    quoted ^= c == '"';
    if (quoted) continue;
    depth += (c == ')' || c == ']' || c == '>') - (c == '(' || c == '[' || c == '<');
    if (depth == 0 && text.substr(at).starts_with("loc(")) return nullptr;
    if (depth != 0 || !isWhiteSpace(c)) continue;
    Behind behind{text.data(), text.data() + at};
    if (behind.word() != "at") return text.data() + at + 1;
    behind.last();
    at = behind.at - text.data();
  }
  return nullptr;
}

} // namespace irscope
