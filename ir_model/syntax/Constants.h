#pragma once

#include "ir_model/text/SourceText.h"

namespace irscope {

/// The literals in part of a text that are longer than `limit` bytes, ascending: strings with their quotes, and what
/// the brackets of `dense<...>`, `sparse<...>`, `array<...>` and of LLVM's array and vector constants hold.
std::vector<ByteRange> largeConstantsIn(const SourceText& source, ByteRange part, std::size_t limit = 160);

} // namespace irscope
