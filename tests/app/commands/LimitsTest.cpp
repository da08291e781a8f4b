#include "ir_model/support/Installation.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"
#include "tests/support/Programs.h"

#include <llvm/Support/FormatVariadic.h>

// A sanitizer needs more memory than the cap.
#if !LLVM_ADDRESS_SANITIZER_BUILD && !LLVM_THREAD_SANITIZER_BUILD
namespace irscope::test {
namespace {

/// Within 300 MB and a minute of the processor's time, which no linear work on these inputs comes near.
ProgramResult runCapped(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), {"--data=300000000", "--cpu=60", programPath("irscope")});
  return runProgram("/usr/bin/prlimit", arguments, input);
}

std::string repeated(std::string_view part, std::size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

} // namespace

TEST_CASE("Inputs far past what people write end in a result or a message", "[commands][limits]") {
  constexpr std::size_t depth = 500'000;
  std::string doubling = "#a0 = [1]\n";
  for (int level = 1; level < 300; ++level) doubling += llvm::formatv("#a{0} = [#a{1}, #a{1}]\n", level, level - 1);
  const std::string input =
      GENERATE_COPY(repeated("x.a {\n", depth) + repeated("}\n", depth),
                    "x.a {v = " + repeated("[", depth) + repeated("]", depth) + "}",
                    "x.a {v = " + repeated("[\"\", ", depth) + repeated("]", depth) + "}",
                    "%0 = x.a : " + repeated("tuple<", depth) + repeated(">", depth),
                    std::string("%0:4000000000 = x.a : i32"), doubling + "%0 = x.a {v = #a299} : i32 loc(#a299)");
  INFO(input.substr(0, 20));
  const TempFolder folder;
  const std::vector<std::string> commands[] = {{"info", "-"},
                                               {"diff", "-", folder.write("other.mlir", "x.a")},
                                               {"export", "-", "--view", "dataflow", "-o", folder.path() / "out.svg"},
                                               {"report", "-", "-o", folder.path() / "out.html"}};
  for (const std::vector<std::string>& command : commands) {
    const ProgramResult result = runCapped(command, input);
    INFO(command.front() << ": " << result.err);
    CHECK((result.status == 0 || result.status == 1));
  }
}

TEST_CASE("Running out of memory is said in words", "[commands][limits]") {
  const ProgramResult result = runCapped({"info", "-"}, repeated(repeated("x.a\n", 1000), 10'000));
  CHECK(result.status == 2);
  CHECK(result.err == "irscope: there is not enough memory for <stdin>\n");
}

} // namespace irscope::test
#endif
