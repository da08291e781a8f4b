#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>

// The passes of the `npu` pipeline. They talk to each other through the IR alone, so any step can be printed, read back
// and continued.
namespace irscope::lowering {

// Not the records of these names in a Snapshot.
using mlir::Block;
using mlir::Value;

/// On a function whose layers fit CMX.
inline constexpr llvm::StringLiteral tiledAttribute = "npu.tiled";
/// On such a function, if its tiles leave room for double buffering.
inline constexpr llvm::StringLiteral doubleBufferAttribute = "npu.double_buffer";

/// The memory space of tiles between bufferization and task forming, while they belong to no NPU tile yet.
inline constexpr llvm::StringLiteral cmxSpaceName = "CMX_NN";

void addLoweringDialects(mlir::DialectRegistry& registry);

/// The networks in a module: its public functions that have a body.
llvm::SmallVector<mlir::func::FuncOp> networksIn(mlir::ModuleOp module);

/// Starts an error that says why `op` cannot be scheduled. Unlike Operation::emitError, it does not print the op, which
/// may be a whole network.
mlir::InFlightDiagnostic refuse(mlir::Operation* op);

/// `Derived` supplies `name`, `argument`, `description` and `LogicalResult lower(ModuleOp)`.
template <typename Derived>
class LoweringPass : public mlir::PassWrapper<Derived, mlir::OperationPass<mlir::ModuleOp>> {
public:
  llvm::StringRef getName() const override { return Derived::name; }
  llvm::StringRef getArgument() const override { return Derived::argument; }
  llvm::StringRef getDescription() const override { return Derived::description; }
  void getDependentDialects(mlir::DialectRegistry& registry) const override { addLoweringDialects(registry); }
  void runOnOperation() override {
    if (mlir::failed(static_cast<Derived*>(this)->lower(this->getOperation()))) this->signalPassFailure();
  }
};

std::unique_ptr<mlir::Pass> createPreparePass();
std::unique_ptr<mlir::Pass> createFusePass();
std::unique_ptr<mlir::Pass> createDeclareTargetPass();
std::unique_ptr<mlir::Pass> createTilePass();
std::unique_ptr<mlir::Pass> createOutlinePass();
std::unique_ptr<mlir::Pass> createVectorizePass();
std::unique_ptr<mlir::Pass> createBufferizePass();
std::unique_ptr<mlir::Pass> createFormTasksPass();
std::unique_ptr<mlir::Pass> createAllocatePass();

void eraseDeadOps(mlir::func::FuncOp function);

/// Applies the canonicalization patterns of all loaded dialects to the functions.
void canonicalize(llvm::ArrayRef<mlir::func::FuncOp> functions);

} // namespace irscope::lowering
