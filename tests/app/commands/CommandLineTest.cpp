#include "ir_model/support/Installation.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"
#include "tests/support/Programs.h"

#include <llvm/Support/FormatVariadic.h>

namespace irscope::test {

TEST_CASE("Long work shows its progress on a terminal, and only there", "[commands]") {
  const std::vector<std::string> hanging{"run",        projectFile("resources/samples/conv-block.mlir"),
                                         "--plugin",   programPath("../tests/faulty_passes.so"),
                                         "--pipeline", "test-hang",
                                         "--timeout",  "1.5"};
  const std::string command =
      llvm::formatv("TERM=xterm '{0}' '{1}'", programPath("irscope").string(), llvm::join(hanging, "' '"));
  const std::string screen = runProgram("/usr/bin/script", {"-qec", command, "/dev/null"}).out;
  CHECK(screen.find("\033[?7lStep 1") != std::string::npos);
  CHECK(screen.find("\r\033[K\033[?7l\033[?7h Step  Result") != std::string::npos);

  const ProgramResult piped = runIrscope(hanging);
  CHECK((piped.out + piped.err).find('\033') == std::string::npos);
}

TEST_CASE("A mistyped command is not taken for a file", "[commands]") {
  const ProgramResult result = runIrscope({"chek", "schedule.mlir"});
  CHECK(result.status == 2);
  CHECK(result.err == "irscope: there is no command or file named 'chek'; did you mean irscope check?\n");
}

TEST_CASE("--input gives the first step of a log its IR before", "[commands]") {
  const TempFolder folder;
  const std::string input = folder.write("in.mlir", "func.func @f() {\n  %0 = arith.constant 1 : i32\n  return\n}\n");
  const std::string log = folder.write("run.log", runIrscopeOpt({input, "-cse", "-mlir-print-ir-after-all"}).err);
  CHECK(runIrscope({"diff", log, "--step", "1"}).status == 2);
  CHECK(runIrscope({"diff", log, "--step", "1", "--summary", "--input", input}).out.starts_with("1 removed"));
}

} // namespace irscope::test
