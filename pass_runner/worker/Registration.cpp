#include "pass_runner/worker/Registration.h"

#include "pass_runner/passes/Passes.h"
#include "pass_runner/passes/barriers/BarrierPasses.h"
#include "pass_runner/passes/import/ImportIe.h"

#include <mlir/InitAllDialects.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/InitAllPasses.h>
#include <mlir/Target/LLVMIR/Dialect/All.h>

namespace irscope {

void registerDialects(mlir::DialectRegistry& registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllGPUToLLVMIRTranslations(registry);
}

void registerPasses() {
  mlir::registerAllPasses();
  registerNpuPasses();
  registerImportPass();
  registerBarrierPasses();
}

} // namespace irscope
