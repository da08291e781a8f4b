#include "pass_runner/client/runs/Rewrites.h"
#include "tests/pass_runner/client/Runs.h"

#include <sys/resource.h>

namespace irscope::test {
namespace {

/// A function with so many pairs of additions, each of which canonicalize merges.
std::string additions(int length, int number = 0) {
  std::string text =
      llvm::formatv("func.func @f{0}(%v0: i32, %m: memref<i32>) {{\n  %c = arith.constant 1 : i32\n", number);
  for (int n = 1; n <= length; ++n)
    text += llvm::formatv("  %a{0} = arith.addi %v0, %c : i32\n  %b{0} = arith.addi %a{0}, %c : i32\n"
                          "  memref.store %b{0}, %m[] : memref<i32>\n",
                          n);
  return text + "  return\n}\n";
}

double millisecondsFor(llvm::function_ref<void()> work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
}

} // namespace

TEST_CASE("Going back through a long run", "[stepping][.][benchmark]") {
  std::string ir;
  for (int number = 0; number < 1700; ++number) ir += additions(10, number);
  RunPtr run;
  const double running =
      millisecondsFor([&] { run = finished(requestFor(ir, "func.func(canonicalize,cse,convert-arith-to-llvm)")); });
  REQUIRE(run->stepCount() == 5100);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double back = millisecondsFor([&] {
    for (std::uint32_t number = 5100; number > 5000; --number) valueOf(run->text(idAt<StepId>(number), Side::Before));
  });
  llvm::outs() << llvm::formatv(
      "5,100 steps on {0:F1} MB: {1:F0} ms, client's peak memory {2} MB; Back gets its text in {3:F1} ms\n",
      double(ir.size()) / 1e6, running, usage.ru_maxrss >> 10, back / 100);
}

TEST_CASE("Stepping into many rewrites", "[stepping][.][benchmark]") {
  for (const int length : {1'000, 4'000, 16'000}) {
    const RunPtr run = finished(requestFor(additions(length), "canonicalize"));
    RewriteTracePtr inside;
    const double entering = millisecondsFor([&] { inside = valueOf(RewriteTrace::enter(run, StepId{1})); });
    const double showing =
        millisecondsFor([&] { valueOf(inside->text(idAt<StepId>(inside->stepCount() / 2), Side::After)); });
    llvm::outs() << llvm::formatv("Into {0,6} rewrites: {1,5:F0} ms; the IR after one of them: {2,4:F0} ms\n",
                                  inside->stepCount(), entering, showing);
  }
}

} // namespace irscope::test
