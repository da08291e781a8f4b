#pragma once

#include "ir_model/trace/Trace.h"
#include "ir_model/workspace/Zip.h"

#include <llvm/Support/JSON.h>

#include <stop_token>

namespace irscope {

/// Adds the texts of every step to a zip file, and returns the index that describes them.
llvm::Expected<llvm::json::Value> storeTrace(const Trace& trace, ZipWriter& zip, const std::stop_token& stop);

/// The trace that storeTrace() wrote; texts are unpacked as they are asked for. Null, with the reason noted on `path`,
/// if the index is not valid.
TracePtr restoreTrace(const llvm::json::Value& index, llvm::json::Path path, std::shared_ptr<const ZipReader> zip);

} // namespace irscope
