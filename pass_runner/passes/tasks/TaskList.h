#pragma once

#include "pass_runner/passes/target/ModuleTarget.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace irscope::lowering {

enum class Section : std::uint8_t { Cmx, Ddr, Input, Output, Constant };

/// How `VPURT.DeclareBuffer` spells a section.
llvm::StringRef sectionName(Section section);

/// One allocation, network input or output, or constant.
struct Storage {
  Section section;
  std::int64_t index = 0; ///< The tile, or which input, output or constant. Unused in DDR.
  mlir::MemRefType type;
  mlir::Location location;
  mlir::ElementsAttr contents; ///< Of a constant.
};

/// Offsets and strides count elements.
struct View {
  std::size_t storage = 0; ///< In TaskList::storages.
  std::int64_t offset = 0;
  llvm::SmallVector<std::int64_t, 4> sizes;
  llvm::SmallVector<std::int64_t, 4> strides;
  bool operator==(const View&) const = default;
};

struct Task {
  mlir::Location location;
  mlir::func::FuncOp kernel; ///< Null for a DMA.
  llvm::SmallVector<View, 1> inputs;
  llvm::SmallVector<View, 1> outputs;
  llvm::SmallVector<std::int64_t, 0> scalars;
  std::int64_t engine = 0; ///< The port of a DMA, or the tile of a kernel.

  auto views() { return llvm::concat<View>(inputs, outputs); }
  auto views() const { return llvm::concat<const View>(inputs, outputs); }
};

/// A network as straight-line code: run one by one in this order, the tasks compute it.
struct TaskList {
  std::vector<Storage> storages;
  std::vector<Task> tasks;

  bool isInCmx(const View& view) const { return storages[view.storage].section == Section::Cmx; }
  bool coversStorage(const View& view) const;
};

/// Runs the loops and index arithmetic of a bufferized network, and notes each copy and kernel call as a task. Fails
/// with a diagnostic.
mlir::FailureOr<TaskList> unrollIntoTasks(mlir::func::FuncOp network, const mlir::SymbolTable& symbols);

/// Shares each layer's tasks among the chip's tiles and ports, drops loads of what a tile still holds, and orders the
/// tasks so that, with `doubleBuffer`, transfers run beside computing.
void distribute(TaskList& list, const Chip& chip, bool doubleBuffer);

} // namespace irscope::lowering
