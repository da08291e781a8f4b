#include "pass_runner/passes/Passes.h"

#include "pass_runner/passes/support/LoweringPass.h"

namespace irscope {

void registerNpuPasses() {
  using namespace lowering;
  for (auto create : {createPreparePass, createFusePass, createDeclareTargetPass, createTilePass, createOutlinePass,
                      createVectorizePass, createBufferizePass, createFormTasksPass, createAllocatePass})
    mlir::registerPass(create);
}

} // namespace irscope
