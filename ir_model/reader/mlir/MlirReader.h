#pragma once

#include "ir_model/snapshot/Snapshot.h"

namespace irscope {

/// Reads MLIR of any dialect, in custom or generic form, from its syntax alone.
SnapshotTables readMlirTables(const SourceText& source);

} // namespace irscope
