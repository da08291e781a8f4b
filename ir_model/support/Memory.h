#pragma once

#include "ir_model/support/Failure.h"

namespace irscope {

/// Does work whose memory grows with the user's file, so that one that is too large costs a message, not the program.
template <typename Work>
auto withinMemory(std::string_view fileName, Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return failure("there is not enough memory for {0}", fileName);
  }
}

} // namespace irscope
