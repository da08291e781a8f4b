#pragma once

#include <array>
#include <cstring>
#include <string_view>

namespace irscope {

/// A set of bytes that is tested with one load.
class CharSet {
public:
  constexpr explicit CharSet(std::string_view members, bool withAlphanumerics = false) {
    for (const char member : members) m_has[static_cast<unsigned char>(member)] = true;
    for (int c = 0; withAlphanumerics && c < 128; ++c)
      m_has[c] |= (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  }
  constexpr bool operator()(char c) const { return m_has[static_cast<unsigned char>(c)]; }

private:
  std::array<bool, 256> m_has{};
};

inline constexpr CharSet isBlank(" \t\r");
inline constexpr CharSet isWhiteSpace(" \t\r\n");
inline constexpr CharSet isDigit("0123456789");
inline constexpr CharSet isWordPart("_$.", true);
/// What may follow `%` or `^`.
inline constexpr CharSet isNamePart("_$.-", true);
constexpr bool isWordStart(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// A position in MLIR text, with the byte-level rules that the lexer and the reader share. Cheap to copy, which is how
/// to look ahead. Never reads at or past `end`.
struct Cursor {
  const char* at;
  const char* end;

  bool atEnd() const { return at >= end; }
  /// Zero past the end.
  char peek(std::ptrdiff_t ahead = 0) const { return ahead < end - at ? at[ahead] : '\0'; }
  std::string_view rest() const { return {at, end}; }
  bool atRowEnd() const { return atEnd() || *at == '\n' || atComment(); }
  bool atComment() const { return peek() == '/' && peek(1) == '/'; }

  bool accept(char c) {
    if (atEnd() || *at != c) return false;
    ++at;
    return true;
  }
  std::string_view take(const CharSet& set) {
    const char* begin = at;
    while (at < end && set(*at)) ++at;
    return {begin, at};
  }
  std::string_view takeWord() { return isWordStart(peek()) ? take(isWordPart) : std::string_view(at, at); }
  /// `%x` or `^bb0`, from its sigil. The `-` of `%a->%b` is not part of the name.
  std::string_view takeName() {
    const char* begin = at++;
    if (take(isDigit).empty()) take(isNamePart);
    if (at[-1] == '-' && peek() == '>') --at;
    return {begin, at};
  }
  /// `%x` or `%x#1`.
  std::string_view takeValueUse() {
    const char* begin = takeName().data();
    if (peek() == '#' && isDigit(peek(1))) {
      ++at;
      take(isDigit);
    }
    return {begin, at};
  }

  /// Stops before the line break.
  void skipRow() {
    const void* found = atEnd() ? nullptr : std::memchr(at, '\n', end - at);
    at = found ? static_cast<const char*>(found) : end;
  }
  /// White space and comments.
  Cursor& skipTrivia() {
    for (take(isWhiteSpace); atComment(); take(isWhiteSpace)) skipRow();
    return *this;
  }
  Cursor& skipBlanks() {
    take(isBlank);
    return *this;
  }
  /// From the opening quote to past the closing one. False, at the end of the row, if there is none.
  bool skipString();
  /// From just after an opening bracket to past its partner. False, at the end, if there is none.
  bool skipGroup();

  /// Whether the `<` here opens a group, rather than compares. `previous` is the byte before.
  bool atOpeningAngle(char previous) const {
    const bool isLeftArrow = peek(1) == '-' && peek(2) == ' ';
    return peek(1) != '=' && !isLeftArrow && (previous != ' ' || peek(1) != ' ');
  }
};

/// Whether a `>` after `previous` is the head of an arrow.
constexpr bool isArrowShaft(char previous) { return previous == '-' || previous == '='; }

} // namespace irscope
