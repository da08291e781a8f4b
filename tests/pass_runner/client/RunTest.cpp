#include "pass_runner/client/Breakpoints.h"
#include "pass_runner/client/ReproducerFile.h"
#include "pass_runner/client/runs/Rewrites.h"
#include "tests/pass_runner/client/Runs.h"
#include "tests/support/Programs.h"

#include <csignal>

namespace irscope::test {
namespace {
using namespace std::chrono_literals;

StepId at(std::uint32_t number) { return idAt<StepId>(number); }

std::string stockResult(std::string_view ir, const std::string& pipeline = "builtin.module()") {
  const ProgramResult result = runProgram(llvmTool("mlir-opt"), {"--pass-pipeline=" + pipeline}, ir);
  INFO(result.err);
  REQUIRE(result.status == 0);
  return result.out;
}

std::string manyFunctions(int count) {
  std::string text;
  for (int index = 0; index < count; ++index)
    text += llvm::formatv(R"(func.func @f{0}(%m: memref<64xf32>, %i: index) -> f32 {{
  %j = affine.apply affine_map<(d0) -> (d0 + {0})>(%i)
  %k = affine.apply affine_map<(d0) -> (d0 + {0})>(%i)
  %0 = memref.load %m[%j] : memref<64xf32>
  %1 = memref.load %m[%k] : memref<64xf32>
  %2 = arith.addf %0, %1 : f32
  return %2 : f32
}
)",
                          index);
  return text;
}

/// Steps through, asking for the lineage and the rewrites of each step on the way, and compares all with mlir-opt.
void checkAgainstStock(const std::string& ir, const std::string& pipeline) {
  INFO(pipeline);
  const std::string expected = stockResult(ir, "builtin.module(" + pipeline + ")");
  const RunPtr plain = finished(requestFor(ir, pipeline));
  REQUIRE(plain->result());
  CHECK((plain->result()->bytes() == expected));

  const RunPtr watched = Run::start(requestFor(ir, pipeline));
  RewriteReplay replay(watched);
  for (StepId id = at(1); watched->allow(id), watched->waitFor(id); id = nextStep(id)) {
    if (watched->step(id).changed == false) continue;
    INFO("step " << indexOf(id));
    CHECK_FALSE(watched->observedLinks(id).empty());
    const std::string lastRewrite = valueOf(replay.text(id, valueOf(replay.list(id, {})).back().point, false));
    const std::string after = textAt(watched, indexOf(id));
    // A composed text spells aliases out.
    CHECK((lastRewrite == after || stockResult(lastRewrite) == stockResult(after)));
  }
  CHECK((watched->result()->bytes() == expected));
}

std::optional<std::pair<std::uint32_t, BreakpointHit>> firstHit(const TracePtr& trace, const Breakpoint& breakpoint) {
  BreakpointSearch search(trace, {breakpoint}, "");
  for (std::uint32_t number = 1; number <= trace->stepCount(); ++number)
    if (const auto hit = search.check(at(number), {})) return std::pair(number, *hit);
  return std::nullopt;
}

} // namespace

TEST_CASE("A run goes as far as it is allowed", "[run]") {
  const RunPtr run = Run::start(requestFor(arithmetic, "func.func(cse,canonicalize),symbol-dce"));
  run->allow(at(2));
  REQUIRE(run->waitFor(at(2)));
  CHECK(run->status().state == RunState::Paused);
  CHECK(run->status().next->scope == "func.func @offset");
  CHECK(outline(run) == "cse@scale canonicalize@scale");
  CHECK(run->finish().state == RunState::Finished);
  CHECK(outline(run) ==
        "cse@scale canonicalize@scale cse@offset canonicalize@offset cse@unused canonicalize@unused symbol-dce");
  CHECK(run->step(at(3)).changed == false);
  CHECK(textAt(run, 0) == arithmetic);
  CHECK(textAt(run, 7, Side::Before) == textAt(run, 6));
}

TEST_CASE("Stepping gives what mlir-opt gives", "[run]") {
  checkAgainstStock(std::string(arithmetic), "func.func(cse,canonicalize{top-down=false}),inline,convert-to-llvm");
  checkAgainstStock(
      readFile(projectFile("resources/samples/conv-block.mlir")),
      "one-shot-bufferize{bufferize-function-boundaries},buffer-deallocation-pipeline,convert-linalg-to-loops");
}

TEST_CASE("Stepping the corpus gives what mlir-opt gives", "[run][shared][.][slow]") {
  const std::string bufferize = "one-shot-bufferize{bufferize-function-boundaries},";
  const std::string affine = bufferize + "func.func(convert-linalg-to-affine-loops,";
  const std::vector<std::string> pipelines{
      "canonicalize",
      "cse,canonicalize{top-down=false region-simplify=aggressive}",
      "inline,symbol-dce",
      "func.func(cse,canonicalize),sccp",
      "linalg-generalize-named-ops,linalg-fuse-elementwise-ops",
      "linalg-fold-unit-extent-dims,canonicalize",
      "linalg-specialize-generic-ops,cse",
      "func.func(linalg-inline-scalar-operands),fold-tensor-subset-ops",
      "convert-tensor-to-linalg,eliminate-empty-tensors,empty-tensor-to-alloc-tensor",
      "inline,remove-dead-values",
      "any(cse,topological-sort),strip-debuginfo",
      "convert-math-to-libm,arith-expand",
      bufferize + "buffer-deallocation-pipeline",
      bufferize + "func.func(buffer-hoisting,promote-buffers-to-stack)",
      bufferize + "convert-linalg-to-loops,loop-invariant-code-motion,cse",
      bufferize + "convert-linalg-to-parallel-loops,convert-scf-to-openmp",
      bufferize + "expand-strided-metadata,fold-memref-alias-ops,canonicalize",
      affine + "affine-loop-tile{tile-size=8},lower-affine)",
      affine + "affine-loop-normalize,affine-loop-invariant-code-motion)",
      affine + "affine-loop-unroll{unroll-factor=2},canonicalize)",
      bufferize + "convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm"};
  const std::array models{readFile(sharedFile("corpus/models/transformer_2l.linalg.mlir")),
                          readFile(sharedFile("corpus/models/resnet18.linalg.mlir"))};
  for (const auto& [index, pipeline] : llvm::enumerate(pipelines)) checkAgainstStock(models[index % 2], pipeline);
}

TEST_CASE("Functions printed alone compose into the whole module", "[run]") {
  const std::string ir = manyFunctions(80);
  const RunPtr run = finished(requestFor(ir, "func.func(cse,lower-affine)"));
  REQUIRE(run->stepCount() == 160);
  CHECK(has(textAt(run, 81), "affine.apply affine_map<"));
  CHECK(stockResult(textAt(run, 160)) == run->result()->bytes());
  for (const std::uint32_t number : {1, 82, 159}) {
    const SnapshotPtr before = valueOf(run->snapshot(at(number), Side::Before));
    const SnapshotPtr after = valueOf(run->snapshot(at(number), Side::After));
    std::size_t renamed = 0;
    const std::vector<ObservedLink> links = run->observedLinks(at(number));
    for (const ObservedLink link : links) renamed += before->name(link.before) != after->name(link.after) ? 1 : 0;
    CHECK(links.size() == after->ops().size());
    CHECK(renamed == (number == 82 ? 2 : 0));
  }
}

TEST_CASE("Weights come back whole, though they are not sent at each step", "[run]") {
  std::string digits;
  for (int index = 0; index < 4000; ++index) digits += llvm::hexdigit((index * index + index / 7) % 16);
  // The second constant ends as the first does.
  const std::string ir = llvm::formatv(R"(func.func @f() -> (tensor<2000xi8>, tensor<2001xi8>, tensor<2000xi8>) {{
  %0 = arith.constant dense<"0x{0}"> : tensor<2000xi8>
  %1 = arith.constant dense<"0x7F{0}"> : tensor<2001xi8>
  %2 = arith.constant dense_resource<w> : tensor<2000xi8>
  %3 = arith.addi %0, %0 : tensor<2000xi8>
  return %3, %1, %2 : tensor<2000xi8>, tensor<2001xi8>, tensor<2000xi8>
}
{{-# dialect_resources: {{ builtin: {{ w: "0x01000000{0}" } } #-})",
                                       digits);
  const RunPtr run = finished(requestFor(ir, "canonicalize"));
  CHECK(textAt(run, 1, Side::Before) + "\n" == stockResult(ir));
  CHECK(run->result()->bytes() == stockResult(ir, "builtin.module(canonicalize)"));
}

TEST_CASE("Lineage is observed through the whole npu pipeline, foreign ops included", "[run]") {
  const RunPtr run = finished(requestFor(readFile(projectFile("resources/samples/classifier-ie.mlir")), "npu"));
  REQUIRE(run->result());
  for (StepId id = run->lastStep(); id != StepId::Input; id = previousStep(id)) {
    INFO(run->step(id).argument);
    std::set<OpId> traced;
    for (const ObservedLink link : run->observedLinks(id)) traced.insert(link.after);
    CHECK(traced.size() * 2 > valueOf(run->snapshot(id, Side::After))->ops().size());
  }
}

TEST_CASE("What cannot run is refused with its place", "[run]") {
  const auto problem = [](std::string_view ir, const char* pipeline) {
    return finished(requestFor(ir, pipeline))->status().problem;
  };
  CHECK(problem(arithmetic, "cse,csee") == "pass 2 of the pipeline: there is no pass or pipeline called 'csee'");
  CHECK(has(problem(arithmetic, "cse{fast=1}"), "no such option fast"));
  CHECK(has(problem(arithmetic, "canonicalize{top-down=3}"), "'3' is invalid"));
  CHECK(has(problem("func.func @f() {\n  return %x : i32\n}", "cse"), "input.mlir:2:10: error:"));
  CHECK(has(finished(requestFor(arithmetic, "cse", {{}, {"/no/such/plugin.so"}}))->status().problem,
            "/no/such/plugin.so"));
  CHECK(has(finished(requestFor(arithmetic, "csee", stockCompiler()))->status().problem,
            "Unknown command line argument"));
}

TEST_CASE("A pass that fails, crashes, hangs or miscompiles is named, and earlier steps stay", "[run]") {
  const Compiler compiler = GENERATE(Compiler{{}, {faultyPasses()}}, stockCompiler({faultyPasses()}));
  INFO(joinCommand(compiler.command));
  const auto start = [&](const std::string& pass) {
    RunRequest request = requestFor(arithmetic, "cse," + pass + ",symbol-dce", compiler);
    request.settings.verify = pass == "test-miscompile";
    return Run::start(std::move(request));
  };
  const auto check = [](const RunPtr& run, Outcome outcome, const char* said) {
    REQUIRE(run->stepCount() == 2);
    CHECK(run->step(at(2)).failed);
    CHECK(run->details(at(2)).outcome == outcome);
    CHECK(has(run->step(at(2)).messages, said));
    CHECK(has(run->status().problem, "step 2, test-"));
    CHECK(textAt(run, 2, Side::Before) == textAt(run, 1));
    CHECK_FALSE(run->result());
  };

  RunPtr run = start("test-fail");
  run->finish();
  check(run, Outcome::Failed, "input.mlir:5:8: error: cannot handle this op");
  run = start("test-crash");
  run->finish();
  check(run, Outcome::Crashed, "about to crash");
  CHECK(run->details(at(2)).signal == SIGSEGV);
  CHECK(has(run->step(at(2)).messages, "CrashPass"));
  run = start("test-miscompile");
  run->finish();
  check(run, Outcome::WrongResult, "differs");
  run = start("test-hang");
  run->allowAll();
  REQUIRE(run->waitFor(at(1)));
  CHECK(run->finish({}, 100ms).state == RunState::Stopped);
  check(run, Outcome::Stopped, "stopped while it was running");
}

TEST_CASE("A diagnostic is pinned to its op", "[run]") {
  const RunPtr run = finished(requestFor(arithmetic, "func.func(test-fail{on=arith.addi})", {{}, {faultyPasses()}}));
  const SnapshotPtr after = valueOf(run->snapshot(at(2), Side::After));
  const std::vector<PinnedDiagnostic> diagnostics = run->details(at(2)).diagnostics;
  REQUIRE(diagnostics.size() == 2);
  CHECK(after->text(after->op(diagnostics[1].op).text) == "%1 = arith.addi %0, %c2_i32 : i32");
}

TEST_CASE("A run goes on from any step without repeating passes", "[run]") {
  const RunPtr first =
      finished(requestFor(arithmetic, "sccp,func.func(cse,canonicalize),buffer-deallocation-pipeline,symbol-dce"));
  for (const std::uint32_t number : {0, 1, 4, 7, 10}) {
    const RunPtr again = finished(first->requestAfter(first, at(number)));
    CHECK(outline(again) == outline(first));
    CHECK(again->result()->bytes() == first->result()->bytes());
  }

  std::string edited = textAt(first, 3);
  edited.replace(edited.find("constant 2 "), 11, "constant 40 ");
  const RunPtr second = finished(first->requestAfterEdit(first, at(3), SourceText::fromString(edited)));
  CHECK(outline(second).starts_with("sccp cse@scale canonicalize@scale Your edit cse@offset canonicalize@offset"));
  CHECK(has(second->result()->bytes(), "constant 41 "));
  CHECK(has(first->result()->bytes(), "constant 3 "));

  const RunPtr third = finished(second->requestSkipping(second, second->lastStep()));
  CHECK(has(third->result()->bytes(), "@unused"));
  CHECK(has(third->result()->bytes(), "constant 41 "));
}

TEST_CASE("A pass is followed one rewrite at a time", "[run]") {
  const RunPtr run = finished(requestFor(arithmetic, "cse,canonicalize,convert-to-llvm"));
  const RewriteTracePtr inside = valueOf(RewriteTrace::enter(run, at(2)));
  const std::vector<Step> steps = stepsOf(inside);
  CHECK(steps.at(1).pass == "Fold");
  CHECK(steps.at(1).scope == "arith.mulf");
  CHECK(has(textAt(inside, 2, Side::Before), "arith.mulf %0, %cst"));
  CHECK_FALSE(has(textAt(inside, 2), "arith.mulf %0, %cst"));
  CHECK(textAt(inside, inside->stepCount()) == textAt(run, 2));
  CHECK(llvm::any_of(steps, [](const Step& step) { return has(step.messages, "AddISubConstantRHS on arith.addi: "); }));

  const auto pattern = std::ranges::find_if(steps, [](const Step& step) { return has(step.pass, "AddIAddConstant"); });
  REQUIRE(pattern != steps.end());
  const RunPtr without =
      finished(run->requestSkipping(run, at(2), inside->rewrite(at(pattern - steps.begin() + 1)).attempt));
  CHECK(has(textAt(run, 2), "constant 3 "));
  CHECK_FALSE(has(textAt(without, 2), "constant 3 "));
  CHECK_FALSE(has(textAt(without, 2), "arith.mulf %0, %cst"));

  const RewriteTracePtr conversion = valueOf(RewriteTrace::enter(run, at(3)));
  CHECK(std::ranges::count(stepsOf(conversion), "arith.subf", &Step::scope) == 1);
  CHECK(has(textAt(conversion, 3), "\"llvm.func\""));
  CHECK_FALSE(valueOf(RewriteTrace::enter(run, at(1)))->hasRewrites());

  const RunPtr inlining = finished(requestFor(arithmetic, "inline"));
  CHECK(has(outline(valueOf(RewriteTrace::enter(inlining, at(1)))), "canonicalize@scale"));
}

TEST_CASE("Breakpoints find their step", "[run]") {
  const RunPtr run = finished(requestFor(
      arithmetic, "cse,func.func(canonicalize),convert-arith-to-llvm,test-fail{on=llvm.fmul}", {{}, {faultyPasses()}}));
  const auto stepOf = [&](const Breakpoint& breakpoint) {
    return firstHit(run, breakpoint).value_or(std::pair(0U, BreakpointHit())).first;
  };
  CHECK(stepOf({BreakKind::Pass, "canonicalize"}) == 2);
  CHECK(stepOf({BreakKind::Pass, "canonicalize", /*enabled=*/false}) == 0);
  CHECK(stepOf({BreakKind::Pattern, "addiaddconstant"}) == 3);
  CHECK(stepOf({BreakKind::Pattern, "AddISubConstant"}) == 0);
  CHECK(stepOf({BreakKind::OpAppears, "llvm.fadd"}) == 5);
  CHECK(stepOf({BreakKind::OpVanishes, "arith.addi"}) == 3);
  CHECK(stepOf({BreakKind::Diagnostic, "cannot handle"}) == 6);
  CHECK(stepOf({BreakKind::NpuFinding}) == 0);
  const SnapshotPtr input = valueOf(run->snapshot(StepId::Input, Side::After));
  CHECK(stepOf({.kind = BreakKind::OpChanged, .op = input->opAt(arithmetic.find("arith.addi %0"))}) == 3);

  const SourceTextPtr racing = SourceText::fromString(readFile(projectFile("resources/samples/race.mlir")));
  CHECK(has(firstHit(std::make_shared<EditedTrace>(run->base(), StepId::Input, racing), {BreakKind::NpuFinding, "race"})
                .value()
                .second.reason,
            "NPU"));
}

TEST_CASE("Stock mlir-opt accepts a reproducer, of a run or of a log", "[run]") {
  const std::string pipeline = "cse,func.func(canonicalize,test-fail)";
  const std::string plugin = "--load-pass-plugin=" + faultyPasses();
  const ProgramResult logged = runProgram(llvmTool("mlir-opt"),
                                          {plugin, "--pass-pipeline=builtin.module(" + pipeline + ")",
                                           "--mlir-print-ir-after-all", "--mlir-disable-threading"},
                                          arithmetic);
  for (const TracePtr& trace :
       {TracePtr(finished(requestFor(arithmetic, pipeline, {{}, {faultyPasses()}}))), traceOfLog(logged.err)}) {
    const ReproducerFile file = valueOf(makeReproducer(trace, firstFailedStep(*trace).value()));
    CHECK(has(file.text, "builtin.module(func.func(test-fail"));
    CHECK(has(runProgram(llvmTool("mlir-opt"), {plugin, "--run-reproducer"}, file.text).err,
              "error: cannot handle this op"));
  }

  const RunPtr elided = finished(requestFor("%0 = arith.constant dense_resource<__elided__> : tensor<9xf32>", "cse"));
  CHECK(has(valueOf(makeReproducer(elided, at(1))).caveats.at(0), "incomplete"));
}

TEST_CASE("LLVM IR steps through LLVM's passes and on into MLIR", "[run]") {
  const std::string ir =
      "define i32 @f(i32 %a) {\n  %p = alloca i32\n  store i32 %a, ptr %p\n  %v = load i32, ptr %p\n  ret i32 %v\n}\n"
      "define i32 @g(i32 %a) {\n  %x = add i32 %a, 0\n  %y = call i32 @f(i32 %x)\n  ret i32 %y\n}\n";
  const auto start = [&](const char* pipeline, Compiler compiler = {}) {
    return finished(requestFor(ir, pipeline, std::move(compiler), Language::LlvmIr));
  };
  const auto body = [](std::string_view text) { return llvm::StringRef(text).split("define").second.str(); };
  const RunPtr optimised = start("default<O2>");
  CHECK(body(optimised->result()->bytes()) == body(runProgram(llvmTool("opt"), {"-S", "-passes=default<O2>"}, ir).out));
  CHECK(textAt(optimised, optimised->stepCount()) == optimised->result()->bytes());

  const RunPtr imported = start("function(mem2reg,instcombine),import-llvm,inline");
  CHECK(outline(imported) == "mem2reg instcombine mem2reg instcombine import-llvm inline");
  CHECK(has(textAt(imported, 1), "add i32 %a, 0"));
  CHECK_FALSE(has(textAt(imported, 1), "alloca"));
  CHECK(has(textAt(imported, 5), "llvm.func @g"));
  CHECK(has(textAt(finished(imported->requestSkipping(imported, at(4))), 5), "llvm.add"));
  CHECK(outline(finished(imported->requestAfter(imported, at(5)))) == outline(imported));

  CHECK(has(start("mem2rug")->status().problem, "unknown pass name 'mem2rug'"));
  const RunPtr external = start("mem2reg", {{llvmTool("opt")}});
  CHECK(external->step(at(1)).pass == "PromotePass");
  CHECK_FALSE(has(external->result()->bytes(), "alloca"));
  CHECK(start("", {{llvmTool("llc")}})->stepCount() > 20);
}

TEST_CASE("Real LLVM IR steps through default<O2>", "[run][shared]") {
  for (const char* name : {"samples/aie-tanh-pasted.ll", "samples/tvm-ve.ll"}) {
    const RunPtr run =
        finished({.base = opened(sharedFile(name)), .settings = {valueOf(parsePipeline("default<O2>"))}});
    REQUIRE(run->status().state == RunState::Finished);
    for (const std::uint32_t number : {run->stepCount() / 3, run->stepCount() / 2})
      CHECK(runProgram(llvmTool("opt"), {"-disable-output"}, textAt(run, number)).err.empty());
  }
}

} // namespace irscope::test
