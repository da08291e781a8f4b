#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <mlir/IR/BuiltinOps.h>

namespace irscope {

/// A module as our reader sees it, so that the NPU rules in ir_model can be applied to it. Large constants are elided.
class PrintedModule {
public:
  explicit PrintedModule(mlir::ModuleOp module);

  const SnapshotPtr& snapshot() const { return m_snapshot; }
  /// For an op of the VPURT dialect; null for any other, and for OpId::None.
  mlir::Operation* runtimeOp(OpId id) const { return id == OpId::None ? nullptr : m_runtimeOps[indexOf(id)]; }

private:
  SnapshotPtr m_snapshot;
  std::vector<mlir::Operation*> m_runtimeOps;
};

} // namespace irscope
