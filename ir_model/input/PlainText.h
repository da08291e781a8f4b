#pragma once

#include "ir_model/trace/Trace.h"

namespace irscope {

struct PlainIr {
  SourceTextPtr text; ///< Null if the file holds only a compiler's messages.
  std::vector<Notice> notices;
  std::size_t offset = 0; ///< Of `text` in the file.
};

/// Finds the IR in a file that has no dump headers: its language, and where it lies among text pasted around it.
llvm::Expected<PlainIr> findIr(const SourceTextPtr& file);

} // namespace irscope
