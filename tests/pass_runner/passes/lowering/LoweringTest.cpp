#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/reader/Reader.h"
#include "pass_runner/worker/verify/Verifier.h"
#include "tests/pass_runner/passes/lowering/RandomNetwork.h"
#include "tests/pass_runner/worker/Modules.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <random>

namespace irscope::test {
namespace {

/// Options by pass. The key "between" holds passes to run after each of the others.
using Options = std::map<std::string, std::string>;

enum class Checking : std::uint8_t {
  ScheduleOnly,
  Results,  ///< Also executes the schedule.
  EachStep, ///< Also reads the IR back and executes it after every pass.
};

std::vector<std::string> npuPasses(Options options) {
  llvm::json::Value file = llvm::cantFail(llvm::json::parse(readFile(projectFile("resources/pipelines/npu.json"))));
  std::vector<std::string> passes;
  for (const llvm::json::Value& entry : *file.getAsObject()->getArray("passes")) {
    std::string pass = entry.getAsString()->str();
    passes.push_back(pass + "{" + options[pass] + "}");
    if (options.contains("between")) passes.push_back(options["between"]);
  }
  return passes;
}

void requireSameResults(Verifier& verifier, const LoadedModule& module) {
  Verdict verdict = verifier.check(*module);
  INFO(verdict.message);
  REQUIRE(verdict.kind == Verdict::Kind::Same);
}

/// Compiles with the bundled pipeline, and requires a schedule that the checker finds safe in full.
npu::AnalysisPtr compile(const std::string& source, const Options& options, Checking checking) {
  LoadedModule original(source);
  INFO(original.messages());
  REQUIRE(original);
  // IE ops cannot be executed, so what they import to is the reference.
  REQUIRE(original.run("npu-import-ie"));
  std::optional<Verifier> verifier;
  if (checking != Checking::ScheduleOnly) verifier.emplace(*original);

  auto module = std::make_unique<LoadedModule>(source);
  for (const std::string& pass : npuPasses(options)) {
    bool succeeded = module->run(pass);
    INFO(pass << "\n" << module->messages());
    REQUIRE(succeeded);
    if (checking != Checking::EachStep) continue;
    module = std::make_unique<LoadedModule>(module->text(/*withLocations=*/true));
    INFO(module->messages());
    REQUIRE(*module);
    requireSameResults(*verifier, *module);
  }
  if (verifier) requireSameResults(*verifier, *module);

  npu::AnalysisPtr analysis = npu::analyse(readMlir(module->text()));
  REQUIRE(analysis->schedules.size() == 1);
  const std::vector<npu::Finding>& findings = analysis->schedules.front()->findings;
  INFO((findings.empty() ? "" : findings.front().message));
  REQUIRE(analysis->verdict() == npu::Verdict::Safe);
  return analysis;
}

void compileRandomNetwork(unsigned seed, Checking checking, Options options = {}) {
  std::mt19937 random(seed);
  auto oneOf = [&](std::initializer_list<const char*> choices) { return choices.begin()[random() % choices.size()]; };
  options.insert({{"npu-declare-target",
                   llvm::formatv("target={0} cmx-size={1} tiles={2}", oneOf({"NPU37XX", "NPU40XX", "NPU50XX"}),
                                 oneOf({"2048", "3000", "8192", "32768"}), oneOf({"0", "1", "2", "3"}))},
                  {"npu-tile", oneOf({"", "", "double-buffer=false", "tile-sizes=3,0,2"})},
                  {"npu-vectorize", oneOf({"", "vector-width=4"})}});
  std::string source = randomNetwork(seed, 8);
  INFO("seed " << seed << "\n" << source << llvm::join(npuPasses(options), ","));
  compile(source, options, checking);
}

Options forTarget(const std::string& options) { return {{"npu-declare-target", options}}; }

std::string sample(const std::string& name) { return readFile(projectFile("resources/samples/" + name)); }

} // namespace

TEST_CASE("Random networks compile to safe schedules", "[lowering]") {
  compileRandomNetwork(GENERATE(range(100U, 120U)), Checking::ScheduleOnly);
}

TEST_CASE("Tiles of unequal sizes leave no gaps that overflow CMX", "[lowering]") {
  compileRandomNetwork(GENERATE(1145U, 1262U, 3364U), Checking::ScheduleOnly);
}

TEST_CASE("A strided vector of one lane can be executed", "[lowering]") {
  compileRandomNetwork(1265, Checking::Results);
}

TEST_CASE("The schedules of random networks compute what the networks do", "[lowering]") {
  compileRandomNetwork(GENERATE(range(0U, 4U)), Checking::Results);
}

TEST_CASE("Cleaning up between the steps keeps the results", "[lowering]") {
  compileRandomNetwork(GENERATE(500U, 508U, 534U), Checking::Results, {{"between", "canonicalize,cse"}});
}

TEST_CASE("Cleaning up between the steps keeps the results of many more networks", "[lowering][.][slow]") {
  compileRandomNetwork(GENERATE(range(500U, 600U)), Checking::Results, {{"between", "canonicalize,cse"}});
}

TEST_CASE("Many more random networks keep their results", "[lowering][.][slow]") {
  compileRandomNetwork(GENERATE(range(1000U, 1300U)), Checking::Results);
}

TEST_CASE("Many more random networks fit their CMX", "[lowering][.][slow]") {
  compileRandomNetwork(GENERATE(range(2000U, 4000U)), Checking::ScheduleOnly);
}

TEST_CASE("Assorted ops and types keep their results", "[lowering]") {
  const std::string file = readFile(projectFile("tests/filecheck/lowering/assorted-ops.mlir"));
  for (llvm::StringRef network : llvm::split(file, "// -----")) {
    INFO(network.str());
    compile(network.str(), forTarget("cmx-size=8192"), Checking::Results);
  }
}

TEST_CASE("The IR after each step can be read back, executed and continued", "[lowering]") {
  compile(sample("classifier-ie.mlir"), forTarget("cmx-size=65536"), Checking::EachStep);
}

TEST_CASE("A network may take and give scalars", "[lowering]") {
  compile(R"(func.func @scale(%x: tensor<64xf32>, %factor: f32) -> (tensor<64xf32>, f32) {
    %0 = linalg.map ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) (%in: f32, %out: f32) {
      %product = arith.mulf %in, %factor : f32
      linalg.yield %product : f32
    }
    %c3 = arith.constant 3 : index
    %1 = tensor.extract %0[%c3] : tensor<64xf32>
    return %0, %1 : tensor<64xf32>, f32
  })",
          {}, Checking::EachStep);
}

TEST_CASE("The bundled networks compile for every target", "[lowering]") {
  std::string name = GENERATE("conv-block.mlir", "attention.mlir", "classifier-ie.mlir");
  std::string target = GENERATE("NPU37XX", "NPU40XX", "NPU50XX");
  CAPTURE(name, target);
  compile(sample(name), forTarget("target=" + target), Checking::ScheduleOnly);
}

TEST_CASE("Half the CMX gives a schedule within half the CMX", "[lowering]") {
  npu::Totals whole = compile(sample("conv-block.mlir"), {}, Checking::ScheduleOnly)->totals();
  npu::Totals half = compile(sample("conv-block.mlir"), forTarget("cmx-size=991232"), Checking::ScheduleOnly)->totals();
  CHECK(whole.cmxPeak > 991232);
  CHECK(half.cmxPeak <= 991232);
}

TEST_CASE("The weights of the GRU pass through CMX in tiles", "[lowering][shared]") {
  npu::Totals totals = compile(readFile(sharedFile("samples/gru-source.mlir")), {}, Checking::ScheduleOnly)->totals();
  constexpr std::uint64_t weightBytes = std::uint64_t{2} * 2304 * 768 * 4;
  CHECK(totals.dmaBytes > weightBytes);
  CHECK(totals.dmaBytes < weightBytes * 11 / 10);
}

TEST_CASE("A transformer compiles to a safe schedule", "[lowering][shared]") {
  compile(readFile(sharedFile("corpus/models/transformer_2l.linalg.mlir")), {}, Checking::ScheduleOnly);
}

TEST_CASE("Whole networks keep their results on every target", "[lowering][shared][.][slow]") {
  std::string file = GENERATE(
      "models/resnet18.linalg.mlir", "models/transformer_2l.linalg.mlir", "npu/schedules/2026/network_source_37XX.txt",
      "npu/schedules/2026/network_source_GRUSequence_37XX.txt", "npu/schedules/2026/network_source_MVN_37XX.txt");
  std::string target = GENERATE("target=NPU37XX", "target=NPU40XX", "target=NPU50XX", "cmx-size=262144");
  CAPTURE(file, target);
  compile(readFile(sharedFile("corpus/" + file)), forTarget(target), Checking::Results);
}

} // namespace irscope::test
