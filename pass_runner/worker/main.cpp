#include "pass_runner/worker/OptDriver.h"
#include "pass_runner/worker/stepping/LlvmStepper.h"
#include "pass_runner/worker/stepping/Serve.h"

#include <string_view>

int main(int argc, char** argv) {
  const std::string_view mode = argc == 2 ? argv[1] : "";
  if (mode == "--serve") irscope::serve();
  if (mode == "--list-llvm-passes") {
    irscope::listLlvmPasses();
    return 0;
  }
  return irscope::runAsMlirOpt(argc, argv);
}
