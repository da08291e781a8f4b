#pragma once

#include "ir_model/diff/Diff.h"

#include <llvm/Support/raw_ostream.h>

namespace irscope {

/// Prints the rows that differ and `context` rows around them, in the manner of `diff -u`. Rows of a moved op start
/// with "<" and ">". A very long row is cut down to where it differs. On a terminal the exact differences stand out.
void printUnified(llvm::raw_ostream& out, const Diff& diff, std::uint32_t context = 3);

} // namespace irscope
