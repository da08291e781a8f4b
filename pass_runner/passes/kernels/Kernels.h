#pragma once

#include "ir_model/npu/schedule/Schedule.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>

// A kernel is a private function that holds the work of one task. It takes its inputs, then its outputs, then the loop
// counters that it needs. On tensors it returns the outputs; on buffers it returns nothing.
namespace irscope::lowering {

using npu::engineAttribute;
/// On an argument that the kernel writes.
inline constexpr llvm::StringLiteral outputAttribute = "npu.output";
/// On an argument that is no tile, such as the table of a gather. The kernel uses it where it lies, in DDR.
inline constexpr llvm::StringLiteral inDdrAttribute = "npu.in_ddr";

inline bool isKernel(mlir::func::FuncOp function) { return function && function->hasAttr(engineAttribute); }
bool runsOnDpu(mlir::func::FuncOp kernel);

/// Replaces ops with calls to kernels, of which it makes one for all equal work.
class KernelLibrary {
public:
  explicit KernelLibrary(mlir::ModuleOp module);

  /// Outlines an op on tiles, together with the fill that only serves to start it.
  void outlineTile(mlir::linalg::LinalgOp op);
  /// Outlines any op, to run on whole tensors in DDR. Fails with a diagnostic.
  mlir::LogicalResult outlineWhole(mlir::Operation* op);

private:
  mlir::func::FuncOp intern(mlir::func::FuncOp kernel, llvm::StringRef stem);

  mlir::SymbolTable m_symbols;
  llvm::DenseMap<llvm::hash_code, llvm::SmallVector<mlir::func::FuncOp, 1>> m_kernelsByHash;
  unsigned m_nextNumber = 0;
};

} // namespace irscope::lowering
