#pragma once

#include <llvm/Support/FormatVariadic.h>

namespace irscope {

/// "1 op", "1,200 ops", "2 passes".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return llvm::formatv("{0:N} {1}{2}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

} // namespace irscope
