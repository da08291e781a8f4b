#include "ir_model/syntax/Cursor.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace irscope {

bool Cursor::skipString() {
  // Hex constants run to many megabytes, so search rather than step. The window keeps an unclosed string, or one
  // with many escapes, from being searched far beyond its end again and again.
  for (++at; at < end;) {
    const std::size_t window = std::min<std::size_t>(end - at, 4096);
    const auto* quote = static_cast<const char*>(std::memchr(at, '"', window));
    const char* stop = quote ? quote : at + window;
    if (const void* lineBreak = std::memchr(at, '\n', stop - at)) {
      at = static_cast<const char*>(lineBreak);
      return false;
    }
    // The opening quote bounds this walk.
    const char* backslashes = stop;
    while (quote && backslashes[-1] == '\\') --backslashes;
    at = quote ? quote + 1 : stop;
    if (quote && (stop - backslashes) % 2 == 0) return true;
  }
  return false;
}

bool Cursor::skipGroup() {
  static constexpr CharSet matters("()[]{}<>\"/");
  llvm::SmallVector<char, 32> open{at[-1]};
  while (!open.empty()) {
    while (at < end && !matters(*at)) ++at;
    if (atEnd()) return false;
    switch (*at) {
    case '"': skipString(); continue;
    case '/':
      if (!atComment()) break;
      skipRow();
      continue;
    case '<':
      if (atOpeningAngle(at[-1])) open.push_back('<');
      break;
    case '>':
      if (open.back() == '<' && !isArrowShaft(at[-1])) open.pop_back();
      break;
    case '(':
    case '[':
    case '{': open.push_back(*at); break;
    default:
      // A `<` that is still open here was a comparison after all.
      while (open.size() > 1 && open.back() == '<') open.pop_back();
      open.pop_back();
    }
    ++at;
  }
  return true;
}

} // namespace irscope
