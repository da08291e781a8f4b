#include "ir_model/reader/mlir/Trailer.h"

#include "ir_model/syntax/Lexer.h"

namespace irscope {

bool readTrailer(Cursor& cursor, const SourceText& source, std::vector<Resource>& resources) {
  constexpr std::string_view closer = "#-}";
  Lexer lexer(cursor.rest().substr(closer.size()));
  ByteRange group;
  for (Token previous; const Token token = lexer.next(); previous = token) {
    cursor.at = token.text.data();
    if (cursor.rest().starts_with(closer)) {
      cursor.at += closer.size();
      return true;
    }
    if (token.text != ":" || !previous) continue;
    const Token value = lexer.peek();
    if (value.text == "{")
      group = source.rangeOf(previous.text);
    else if (value)
      resources.push_back({group, source.rangeOf(previous.text), source.rangeOf(value.text)});
  }
  cursor.at = cursor.end;
  return false;
}

} // namespace irscope
