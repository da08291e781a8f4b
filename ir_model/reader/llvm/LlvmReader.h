#pragma once

#include "ir_model/snapshot/Snapshot.h"

namespace irscope {

/// Reads LLVM IR text of any release and target from its syntax alone.
///
/// A function is an op named "define" with one region, or "declare"; a global is named "global", "constant", "alias"
/// or "ifunc"; an instruction has its opcode for a name. Where that word is not the first, as in `tail call`, the op's
/// nameText is empty, so that ownText() holds all of it. Types, attribute groups and metadata are aliases; the source
/// file name, target and comdats are resources. The blocks of a loop dump lie in an op named "loop".
SnapshotTables readLlvmIrTables(const SourceText& source);

} // namespace irscope
