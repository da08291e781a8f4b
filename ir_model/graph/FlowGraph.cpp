#include "ir_model/graph/FlowGraph.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace irscope {

std::string abridged(std::string_view text, std::size_t limit) {
  std::string line;
  for (const char byte : llvm::StringRef(text).trim()) {
    const bool startsCharacter = (byte & 0xc0) != 0x80;
    if (line.size() >= limit && startsCharacter) return line + "…";
    if (!llvm::isSpace(byte)) {
      line += byte;
    } else if (line.back() != ' ') {
      line += ' ';
    }
  }
  return line;
}

} // namespace irscope
