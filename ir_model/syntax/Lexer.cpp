#include "ir_model/syntax/Lexer.h"

#include "ir_model/syntax/Cursor.h"

namespace irscope {
namespace {

void skipNumber(Cursor& cursor) {
  static constexpr CharSet isHexDigit("0123456789abcdefABCDEF");
  if (cursor.peek() == '0' && cursor.peek(1) == 'x' && isHexDigit(cursor.peek(2))) {
    cursor.at += 2;
    cursor.take(isHexDigit);
    return;
  }
  cursor.take(isDigit);
  if (!cursor.accept('.')) return;
  cursor.take(isDigit);
  const int sign = cursor.peek(1) == '+' || cursor.peek(1) == '-' ? 1 : 0;
  if ((cursor.peek() == 'e' || cursor.peek() == 'E') && isDigit(cursor.peek(1 + sign))) {
    cursor.at += 1 + sign;
    cursor.take(isDigit);
  }
}

TokenKind skipPunctuation(Cursor& cursor, bool afterSpace) {
  const char first = cursor.peek();
  const char second = cursor.peek(1);
  const bool isPair = (isArrowShaft(first) && second == '>') || (first == ':' && second == ':') ||
                      (second == '=' && (first == '<' || (first == '>' && afterSpace)));
  const bool opensAngle = first == '<' && cursor.atOpeningAngle(afterSpace ? ' ' : '\0');
  cursor.at += isPair ? 2 : 1;
  // Keep a multi-byte character whole.
  while ((first & 0x80) && (cursor.peek() & 0xc0) == 0x80) ++cursor.at;
  if (opensAngle) return TokenKind::Open;
  return first == '>' && !isPair ? TokenKind::Close : TokenKind::Punctuation;
}

TokenKind skipToken(Cursor& cursor, bool afterSpace) {
  const char first = cursor.peek();
  switch (first) {
  case '%': cursor.takeValueUse(); return TokenKind::Value;
  case '^': cursor.takeName(); return TokenKind::Block;
  case '#': cursor.takeName(); return TokenKind::Attribute;
  case '!': cursor.takeName(); return TokenKind::Type;
  case '"': cursor.skipString(); return TokenKind::String;
  case '@':
    ++cursor.at;
    if (cursor.peek() == '"')
      cursor.skipString();
    else
      cursor.take(isWordPart);
    return TokenKind::Symbol;
  case '(':
  case '[':
  case '{': ++cursor.at; return TokenKind::Open;
  case ')':
  case ']':
  case '}': ++cursor.at; return TokenKind::Close;
  default: break;
  }
  if (!cursor.takeWord().empty()) return TokenKind::Word;
  if (isDigit(first)) {
    skipNumber(cursor);
    return TokenKind::Number;
  }
  if (!cursor.atComment()) return skipPunctuation(cursor, afterSpace);
  cursor.skipRow();
  return TokenKind::Comment;
}

} // namespace

Token Lexer::nextOrComment() {
  Cursor cursor{m_at, m_end};
  const bool afterSpace = !cursor.take(isWhiteSpace).empty();
  const char* begin = cursor.at;
  const TokenKind kind = cursor.atEnd() ? TokenKind::End : skipToken(cursor, afterSpace);
  m_at = cursor.at;
  return {kind, {begin, m_at}};
}

bool Lexer::accept(std::string_view text) {
  Lexer ahead = *this;
  if (ahead.next().text != text) return false;
  *this = ahead;
  return true;
}

std::string_view Lexer::skipGroup() {
  const char* begin = m_at;
  Cursor cursor{m_at, m_end};
  const bool closed = cursor.skipGroup();
  m_at = cursor.at;
  return {begin, closed ? m_at - 1 : m_at};
}

} // namespace irscope
