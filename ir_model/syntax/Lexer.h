#pragma once

#include <cstdint>
#include <string_view>

namespace irscope {

enum class TokenKind : std::uint8_t {
  End,
  Word,        ///< `func.func`, `inputs`, `f32`; also the `x8xf32` of `4x8xf32`.
  Value,       ///< `%x`, `%x#1`
  Block,       ///< `^bb0`
  Symbol,      ///< `@f`, `@"f g"`
  Attribute,   ///< `#map`, `#VPU.Padding`
  Type,        ///< `!alias`, `!VPURT.Barrier`
  Number,      ///< Without a sign.
  String,      ///< With its quotes; ends with the row if it is not closed.
  Comment,     ///< `//` to the end of the row.
  Open,        ///< `(`, `[`, `{`, `<`
  Close,       ///< `)`, `]`, `}`, `>`
  Punctuation, ///< `->`, `=>`, `>=` and `<=` between spaces, `::`, or any other one character.
};

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text; ///< Points into the lexer's input.

  explicit operator bool() const { return kind != TokenKind::End; }
};

/// Splits any piece of MLIR text into tokens. Never fails and never reads outside its input.
class Lexer {
public:
  explicit Lexer(std::string_view text) : m_at(text.data()), m_end(text.data() + text.size()) {}

  Token nextOrComment();
  Token next() {
    Token token = nextOrComment();
    while (token.kind == TokenKind::Comment) token = nextOrComment();
    return token;
  }
  Token peek() const { return Lexer(*this).next(); }
  /// Takes the next token if it has this text.
  bool accept(std::string_view text);
  /// Call after an Open token: moves past its closing bracket and returns what lies between the two.
  std::string_view skipGroup();
  std::string_view rest() const { return {m_at, m_end}; }

private:
  const char* m_at;
  const char* m_end;
};

/// `#dialect.name` or `!dialect.name`. Where an op fixes the kind, MLIR's printer leaves this out before `<`, but not
/// from the definition of an alias; so a function printed alone lacks it where its module has it.
inline bool isMnemonic(std::string_view token) {
  return (token.starts_with('#') || token.starts_with('!')) && token.find('.') != std::string_view::npos;
}

} // namespace irscope
