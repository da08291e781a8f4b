#pragma once

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace irscope::lowering {

/// The op inside each `VPURT.Task` of a schedule that npu-form-tasks made, in order.
llvm::SmallVector<mlir::Operation*> workOf(mlir::func::FuncOp schedule);
bool isDma(mlir::Operation* work);

/// One line on the schedule's tasks and the bytes that they move to and from DDR, beside the least possible.
std::string describeTraffic(mlir::func::FuncOp schedule);

} // namespace irscope::lowering
