#include "pass_runner/passes/memory/Traffic.h"

#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/worker/foreign/NpuOps.h"

#include <llvm/Support/FormatVariadic.h>

using namespace mlir;

namespace irscope::lowering {

SmallVector<Operation*> workOf(func::FuncOp schedule) {
  SmallVector<Operation*> work;
  for (Operation& op : schedule.getOps())
    if (op.getName().getStringRef() == "VPURT.Task" && op.getNumRegions() == 1)
      llvm::append_range(work, llvm::make_pointer_range(op.getRegion(0).getOps()));
  return work;
}

bool isDma(Operation* work) { return work->getName().getStringRef() == "VPUIP.NNDMA"; }

std::string describeTraffic(func::FuncOp schedule) {
  auto bytesOf = [](Value buffer) { return storageBytes(cast<ShapedType>(buffer.getType())); };
  std::int64_t lowerBound = llvm::sum_of(llvm::map_range(schedule.getArguments(), bytesOf));
  for (Operation& op : schedule.getOps())
    if (op.getName().getStringRef() == "const.Declare") lowerBound += bytesOf(op.getResult(0));

  SmallVector<Operation*> tasks = workOf(schedule);
  Attribute ddr = vpu::ddrSpace(schedule.getContext());
  std::int64_t dmaBytes = 0, ddrBytes = 0;
  for (Operation* work : tasks) {
    if (isDma(work)) dmaBytes += bytesOf(work->getOperand(0));
    // A kernel that works in DDR counts as touching each such operand once.
    for (Value buffer : work->getOperands())
      if (cast<MemRefType>(buffer.getType()).getMemorySpace() == ddr) ddrBytes += bytesOf(buffer);
  }
  return llvm::formatv("@{0}: tasks {1}, DMA bytes {2}, DDR traffic {3} bytes (inputs, constants and outputs are {4})",
                       schedule.getName(), tasks.size(), dmaBytes, ddrBytes, lowerBound);
}

} // namespace irscope::lowering
