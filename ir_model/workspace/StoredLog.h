#pragma once

#include "ir_model/workspace/Workspace.h"
#include "ir_model/workspace/Zip.h"

namespace irscope {

/// Embeds a log and its input in a zip file, or refers to them, and returns the index that says which.
llvm::Expected<llvm::json::Value> storeLog(const LogSource& log, ZipWriter& zip, const std::stop_token& stop);

/// Sets the workspace's trace and log from what storeLog() wrote. A log that has moved along with the workspace is
/// found beside it.
llvm::Error restoreLog(const llvm::json::Value& index, const ZipReader& zip, const std::string& workspacePath,
                       Workspace& workspace);

} // namespace irscope
