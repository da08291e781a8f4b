#include "pass_runner/worker/Registration.h"

#include <mlir/Tools/mlir-opt/MlirOptMain.h>

int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  irscope::registerDialects(registry);
  irscope::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "IRScope's pass driver\n", registry));
}
