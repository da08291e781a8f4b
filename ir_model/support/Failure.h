#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/FormatVariadic.h>

namespace irscope {

/// An error for the user to read, in llvm::formatv's notation. It names the cause and, where there is one, the place.
template <typename... Arguments>
llvm::Error failure(const char* format, Arguments&&... arguments) {
  return llvm::createStringError(llvm::formatv(format, std::forward<Arguments>(arguments)...).str());
}

} // namespace irscope
