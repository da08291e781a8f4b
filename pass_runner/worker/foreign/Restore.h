#pragma once

#include "pass_runner/worker/foreign/StockText.h"

#include <mlir/AsmParser/AsmParserState.h>
#include <mlir/IR/Block.h>

namespace irscope {

/// Undoes the edits of `stock` in the IR that was parsed from it: foreign ops get their operands and spelling, memrefs
/// their memory spaces, and aliases keep their names. `definitions` must point into `stock.text()`.
mlir::LogicalResult restoreForeignIr(mlir::Block& parsed, const mlir::AsmParserState& definitions,
                                     const Snapshot& snapshot, const StockText& stock, mlir::MLIRContext& context);

/// The place in the user's file.
mlir::Location locationAt(const Snapshot& snapshot, std::uint32_t offset, mlir::MLIRContext& context);

} // namespace irscope
