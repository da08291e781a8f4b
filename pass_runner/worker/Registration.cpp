#include "pass_runner/worker/Registration.h"

#include <mlir/InitAllDialects.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/InitAllPasses.h>

namespace irscope {

void registerDialects(mlir::DialectRegistry& registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
}

void registerPasses() { mlir::registerAllPasses(); }

} // namespace irscope
