#pragma once

#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>

// Builds the ops of a schedule in Intel's spelling, as foreign ops. Use it in passes on the module only.
namespace irscope::vpu {

/// `@DDR`
mlir::Attribute ddrSpace(mlir::MLIRContext* context);
/// `[@CMX_NN, tile]`
mlir::Attribute cmxSpace(mlir::MLIRContext* context, std::int64_t tile);
/// Strides count elements. Unless they are empty or contiguous, the layout is `{order = ..., strides = [...]}`, which
/// MemRefType::getStridesAndOffset understands.
mlir::MemRefType bufferType(llvm::ArrayRef<std::int64_t> shape, mlir::Type element,
                            llvm::ArrayRef<std::int64_t> strides, mlir::Attribute space);

/// The arguments of `VPURT.DeclareBuffer`.
struct Placement {
  /// "CMX_NN", "DDR", "NetworkInput", "NetworkOutput", or "Constant", whose index counts the function's constants.
  llvm::StringRef section;
  std::optional<std::int64_t> index;
  std::int64_t byteOffset = 0;
};

mlir::Value declareBuffer(mlir::OpBuilder& builder, mlir::Location location, Placement placement, mlir::Type type);
/// Nothing unless a `VPURT.DeclareBuffer` gives the value, with at most one index. The section lives as long as the
/// context.
std::optional<Placement> placementOf(mlir::Value buffer);
/// `const.Declare`
mlir::Value declareConstant(mlir::OpBuilder& builder, mlir::Location location, mlir::Type type,
                            mlir::ElementsAttr content);

/// `VPURT.ConfigureBarrier<id>`, or `VPURT.DeclareVirtualBarrier` without an id. `attributes` is text such as
/// "<{isFinalBarrier}>".
mlir::Value declareBarrier(mlir::OpBuilder& builder, mlir::Location location, std::optional<std::int64_t> id,
                           llvm::StringRef attributes = {});
mlir::LogicalResult setTaskBarriers(mlir::Operation* task, mlir::ValueRange waits, mlir::ValueRange updates);

// Each of these makes a `VPURT.Task` without barriers around one op, and returns the task. A `kernel` names a
// `func.func` with a body, which takes the inputs and the outputs as memrefs, then the scalars as indices, and returns
// nothing.

mlir::Operation* createDmaTask(mlir::OpBuilder& builder, mlir::Location location, std::int64_t port, mlir::Value from,
                               mlir::Value to);
mlir::Operation* createShaveTask(mlir::OpBuilder& builder, mlir::Location location, std::int64_t tile,
                                 mlir::SymbolRefAttr kernel, mlir::ValueRange inputs, mlir::ValueRange outputs,
                                 llvm::ArrayRef<std::int64_t> scalars = {});

/// `NCEClusterTask` has a clause of its own for each input, and this many of them.
inline constexpr std::size_t maxDpuInputs = 7;
mlir::Operation* createDpuTask(mlir::OpBuilder& builder, mlir::Location location, std::int64_t tile,
                               mlir::SymbolRefAttr kernel, mlir::ValueRange inputs, mlir::Value output);

/// What a task made by the two functions above runs.
struct KernelCall {
  mlir::SymbolRefAttr kernel;
  llvm::SmallVector<std::int64_t> scalars;
};
/// `work` is the op inside the task.
std::optional<KernelCall> kernelCallOf(mlir::Operation* work);

} // namespace irscope::vpu
