#include "ir_model/reader/Reader.h"
#include "pass_runner/client/reduce/Reducer.h"
#include "pass_runner/client/reduce/Removal.h"
#include "tests/pass_runner/client/Runs.h"
#include "tests/support/Programs.h"

namespace irscope::test {
namespace {

ReduceRequest caseOf(std::string_view ir, const char* pipeline, Compiler compiler = {{}, {faultyPasses()}}) {
  return {SourceText::fromString(std::string(ir)), {valueOf(parsePipeline(pipeline)), "", std::move(compiler)}};
}

std::string without(const std::string& ir, const char* op) {
  const SnapshotPtr snapshot = readMlir(ir);
  return withoutOps(*snapshot, std::array{snapshot->opAt(ir.find(op))});
}

} // namespace

TEST_CASE("Removing an op keeps the IR valid", "[reduce]") {
  CHECK(without(R"(func.func @f(%a: i32, %unused: i8) -> i32 attributes {x} {
  %0 = arith.muli %a, %a : i32
  %1:2 = "x.pair"(%0) : (i32) -> (i8, i32)
  %2 = arith.addi %1#1, %a : i32
  return %2 : i32
})",
                "x.pair") == R"(func.func @f(%a: i32, %v1_1: i32) -> (i32, i32) attributes {x} {
  %0 = arith.muli %a, %a : i32
  %2 = arith.addi %v1_1, %a : i32
  return %0, %2 : i32, i32
})");
  CHECK(without("x.graph {\n  %0 = x.make : i32\n  x.use %0\n}", "x.make") ==
        "x.graph {\n  %0 = \"builtin.unrealized_conversion_cast\"() : () -> (i32)\n  x.use %0\n}");
  const SnapshotPtr aliased = readMlir("#a = 1\n#b = [#a]\n#c = loc(unknown)\nx.op {k = #b} loc(#c)\n");
  CHECK(withoutUnusedDefinitions(*readMlir(withoutLocations(*aliased))) == "#a = 1\n#b = [#a]\nx.op {k = #b}\n");
}

TEST_CASE("A crash is reduced to its op and its pass", "[reduce]") {
  const Compiler compiler = GENERATE(Compiler{{}, {faultyPasses()}}, stockCompiler({faultyPasses()}));
  const Reduction reduction =
      valueOf(reduce(caseOf(arithmetic, "cse,canonicalize,test-crash{fed-by=arith.subf},cse", compiler)));
  CHECK(reduction.symptom.description() == "test-crash crashes with signal 11 (Segmentation fault)");
  CHECK(reduction.summary() == "16 ops and 4 passes became 4 ops and 1 pass");
  CHECK(runIrscopeOpt({"--load-pass-plugin=" + faultyPasses(), "--run-reproducer"}, reduction.fileText()).status < 0);
}

TEST_CASE("An op is taken out of the regions around it", "[reduce]") {
  const Reduction reduction = valueOf(reduce(caseOf(readFile(projectFile("resources/samples/conv-block.mlir")),
                                                    "canonicalize,linalg-generalize-named-ops,test-crash")));
  INFO(reduction.fileText());
  CHECK(reduction.ir->ops().size() == 3);
  CHECK(reduction.ir->aliases().empty());
}

TEST_CASE("A wrong result is reduced to one rewrite", "[reduce]") {
  ReduceRequest request = caseOf(arithmetic, "cse,test-miscompile,canonicalize");
  CHECK(has(errorOf(reduce(request)), "nothing to reduce"));
  request.settings.verify = true;
  const Reduction reduction = valueOf(reduce(request));
  CHECK(reduction.pipeline.listText() == "test-miscompile");
  CHECK(has(reduction.culprit, "SwapOperands on arith.subf"));
}

TEST_CASE("The user's test reduces dialects that nobody links", "[reduce]") {
  ReduceRequest request = caseOf("x.top {\n  x.a\n  x.nest {\n    x.b\n    x.bad\n  }\n  x.c\n}\n", "");
  request.test = {"sh", "-c", "! grep -q x.bad \"$0\""};
  CHECK(valueOf(reduce(request)).fileText() == "x.bad\n");
}

TEST_CASE("An NPU finding is kept while the schedule shrinks", "[reduce][.][slow]") {
  const Reduction reduction = valueOf(reduce(caseOf(readFile(projectFile("resources/samples/race.mlir")), "cse", {})));
  CHECK(reduction.symptom.detail == "race");
  CHECK(reduction.ir->ops().size() < reduction.opsAtStart / 2);
}

TEST_CASE("Stopping a reduction keeps the best case so far", "[reduce]") {
  std::stop_source stop;
  const Reduction reduction = valueOf(
      reduce(caseOf(arithmetic, "cse,test-fail"), stop.get_token(), [&](const Reduction&) { stop.request_stop(); }));
  CHECK(reduction.wasStopped);
  CHECK(reduction.pipeline.listText() == "test-fail");
  CHECK(has(reduction.fileText(), "@offset"));
}

TEST_CASE("A fault planted in a transformer is reduced", "[reduce][shared][.][slow]") {
  const Compiler compiler = GENERATE(Compiler{{}, {faultyPasses()}}, stockCompiler({faultyPasses()}));
  const Reduction reduction = valueOf(reduce(
      caseOf(readFile(sharedFile("corpus/models/transformer_12l.linalg.mlir")),
             "canonicalize,linalg-fuse-elementwise-ops,test-crash{on=math.exp fed-by=arith.subf},cse", compiler)));
  CHECK(reduction.ir->ops().size() < 20);
  CHECK(reduction.pipeline.entries.size() == 1);
}

} // namespace irscope::test
