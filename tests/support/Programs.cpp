#include "tests/support/Programs.h"

#include "ir_model/support/Installation.h"
#include "tests/support/Files.h"

#include <llvm/Support/Program.h>

namespace irscope::test {

ProgramResult runProgram(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                         std::string_view input) {
  constexpr unsigned secondsToWait = 600;
  const TempFolder folder;
  const std::string in = folder.write("in", input);
  const std::string out = folder.write("out", "");
  const std::string err = folder.write("err", "");
  std::vector<llvm::StringRef> argv{program.native()};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  const int status = llvm::sys::ExecuteAndWait(program.native(), argv, std::nullopt, {in, out, err}, secondsToWait);
  return {status, readFile(out), readFile(err)};
}

ProgramResult runIrscope(const std::vector<std::string>& arguments, std::string_view input) {
  return runProgram(programPath("irscope"), arguments, input);
}

ProgramResult runIrscopeOpt(const std::vector<std::string>& arguments, std::string_view input) {
  return runProgram(programPath("irscope-opt"), arguments, input);
}

} // namespace irscope::test
