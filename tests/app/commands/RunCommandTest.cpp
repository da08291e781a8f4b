#include "tests/pass_runner/client/Runs.h"
#include "tests/support/Programs.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace irscope::test {

TEST_CASE("run lists its steps, and writes the result and a workspace", "[run]") {
  const TempFolder folder;
  const std::string out = folder.path() / "out.mlir", saved = folder.path() / "run.irscope";
  const ProgramResult result = runIrscope(
      {"run", "-", "--pipeline", "cse,symbol-dce", "--json", "--verify", "-o", out, "--save", saved}, arithmetic);
  CHECK(result.status == 0);
  const llvm::json::Value json = valueOf(llvm::json::parse(result.out));
  const llvm::json::Object& last = *json.getAsObject()->getArray("steps")->back().getAsObject();
  CHECK(last.getString("argument") == "symbol-dce");
  CHECK(last.getString("verified") == "same");
  CHECK(readFile(out) == runProgram(llvmTool("mlir-opt"), {"--cse", "--symbol-dce"}, arithmetic).out);
  CHECK(has(runIrscope({"show", saved, "--step", "1"}).out, "@unused"));
}

TEST_CASE("run tells a failed pass from a job that cannot be done", "[run]") {
  const TempFolder folder;
  const std::string out = folder.write("out.mlir", "earlier"), reproducer = folder.path() / "reproducer.mlir";
  const auto run = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"run", "-", "--plugin", faultyPasses(), "-o", out});
    return runIrscope(arguments, arithmetic);
  };
  CHECK(run({"-p", "csee"}).status == 2);
  CHECK(has(run({"-p", "cse", "--target", "NPU1"}).err, "NPU1"));
  CHECK(has(run({}).err, "to-llvm"));
  CHECK(has(run({"-p", "test-hang", "--timeout", "0.5"}).err, "step 1, test-hang on builtin.module, did not end"));
  CHECK(run({"-p", "cse,test-miscompile", "--verify"}).status == 1);
  const ProgramResult crash = run({"-p", "cse,test-crash", "--reproducer", reproducer});
  CHECK(crash.status == 1);
  CHECK(has(crash.err, "step 2, test-crash on builtin.module, crashed: signal 11"));
  CHECK(readFile(out) == "earlier");

  CHECK(runIrscope({"run", reproducer, "--plugin", faultyPasses()}).status == 1);
  CHECK(has(runIrscope({"reduce", reproducer, "--plugin", faultyPasses(), "-o", out}).out, "became 3 ops and 1 pass"));
  CHECK(has(readFile(out), "arith.mulf"));
}

TEST_CASE("The chosen target reaches the passes", "[run]") {
  const std::string sample = projectFile("resources/samples/conv-block.mlir");
  CHECK(has(runIrscope({"run", sample, "-p", "npu-declare-target"}).err, "NPU37XX (the default)"));
  CHECK(has(runIrscope({"run", sample, "-p", "npu-declare-target", "--target", "NPU40XX"}).err, "NPU40XX"));
}

TEST_CASE("The output has locations when asked for, and in a schedule", "[run]") {
  const std::string layer = R"(func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = linalg.add ins(%x, %x : tensor<8xf32>, tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32> loc("Add_7")
  return %0 : tensor<8xf32>
})";
  CHECK_FALSE(has(runIrscope({"run", "-", "-p", "cse", "-o", "-"}, layer).out, "Add_7"));
  CHECK(has(runIrscope({"run", "-", "-p", "npu", "-o", "-"}, layer).out, "Add_7"));
  CHECK(has(runIrscope({"run", "-", "-p", "cse", "-o", "-", "--locations"}, arithmetic).out, ":3:8)"));
}

TEST_CASE("No child outlives irscope, even when it is killed", "[run]") {
  const TempFolder folder;
  const std::string fifo = folder.path() / "fifo";
  REQUIRE(mkfifo(fifo.c_str(), 0600) == 0);
  // The tool's own child holds the pipe open for as long as it lives.
  const std::string tool = joinCommand({"sh", "-c", "sleep 600 > \"$0\" & wait", fifo});
  QProcess irscope;
  irscope.start(programPath("irscope").c_str(),
                {"run", folder.write("in.mlir", arithmetic).c_str(), "--tool", tool.c_str()});
  const int pipe = open(fifo.c_str(), O_RDONLY | O_CLOEXEC);
  irscope.kill();
  irscope.waitForFinished();
  pollfd closed{.fd = pipe, .events = POLLIN};
  CHECK(poll(&closed, 1, 60'000) == 1);
  close(pipe);
}

} // namespace irscope::test
