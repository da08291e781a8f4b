#include "ir_model/syntax/Constants.h"

#include "ir_model/syntax/Lexer.h"

namespace irscope {
namespace {

bool opensConstant(Language language, std::string_view previous, std::string_view bracket) {
  if (language == Language::Mlir)
    return bracket == "<" && (previous == "dense" || previous == "sparse" || previous == "array");
  // LLVM writes the elements straight after their type: `[2 x i32] [i32 1, i32 2]`.
  return (previous == "]" && bracket == "[") || (previous == ">" && bracket == "<");
}

} // namespace

std::vector<ByteRange> largeConstantsIn(const SourceText& source, ByteRange part, std::size_t limit) {
  std::vector<ByteRange> constants;
  if (part.size() <= limit) return constants;
  Lexer lexer(source.slice(part));
  std::string_view previous;
  while (const Token token = lexer.next()) {
    std::string_view literal;
    if (token.kind == TokenKind::String)
      literal = token.text;
    else if (token.kind == TokenKind::Open && opensConstant(source.language(), previous, token.text))
      literal = lexer.skipGroup();
    if (literal.size() > limit) constants.push_back(source.rangeOf(literal));
    previous = token.text;
  }
  return constants;
}

} // namespace irscope
