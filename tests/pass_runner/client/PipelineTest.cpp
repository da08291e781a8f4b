#include "pass_runner/client/SavedRun.h"
#include "tests/pass_runner/client/Runs.h"
#include "tests/support/Programs.h"

#include <random>

namespace irscope::test {

TEST_CASE("Pipelines are read in every textual form", "[pipeline]") {
  const auto normal = [](const char* text) { return valueOf(parsePipeline(text)).listText(); };
  CHECK(normal("cse, canonicalize") == "cse,canonicalize");
  CHECK(normal("builtin.module( func.func(cse), func.func(a{x={1,2} y=f(b)}), --sccp )") ==
        "func.func(cse,a{x={1,2} y=f(b)}),sccp");
  CHECK(normal("builtin.module(builtin.module(cse))") == "builtin.module(cse)");
  CHECK(normal("builtin.module(cse),builtin.module(sccp)") == "builtin.module(cse,sccp)");
  CHECK(normal("default<O2>,function<eager-inv>(loop(licm<a;b>))") ==
        "default<O2>,function<eager-inv>(loop(licm<a;b>))");
  CHECK(normal("builtin.module()").empty());
}

TEST_CASE("A malformed pipeline gets a located message", "[pipeline]") {
  CHECK(errorOf(parsePipeline("cse,,sccp")) == "pipeline, character 5 (before ',sccp'): expected the name of a pass");
  CHECK(has(errorOf(parsePipeline("func.func(cse")), "to close 'func.func('"));
  CHECK(has(errorOf(parsePipeline("cse{a=1")), "character 4"));
  CHECK(has(errorOf(parsePipeline("cse sccp")), "expected ','"));
  CHECK(has(errorOf(resolvePipeline("missing.json")), "missing.json: No such file"));
  const TempFolder folder;
  CHECK(has(errorOf(readPipelineFile(folder.write("a.json", R"({"version": 2})"))), "format version 2"));
  CHECK(has(errorOf(readPipelineFile(folder.write("b.json", R"({"version": 1, "passes": ["cse", 3]})"))), "item 2"));
}

TEST_CASE("Random pipelines survive text and files", "[pipeline]") {
  std::mt19937 random(7);
  const TempFolder folder;
  for (int round = 0; round < 100; ++round) {
    Pipeline pipeline;
    for (std::size_t count = random() % 6; count > 0; --count) {
      PipelineEntry& entry = pipeline.entries.emplace_back("pass-" + std::to_string(random() % 9));
      if (random() % 2) entry.options = "sizes={1,2} inner=any(cse)";
      for (std::size_t depth = random() % 3; depth > 0; --depth)
        entry.anchors.emplace_back(random() % 2 ? "builtin.module" : "func.func");
      entry.enabled = random() % 4 != 0;
    }
    REQUIRE(valueOf(parsePipeline(pipeline.text())).entries == pipeline.enabledEntries());
    REQUIRE_FALSE(llvm::errorToBool(writePipelineFile(pipeline, folder.path() / "saved.json")));
    REQUIRE(valueOf(resolvePipeline(folder.path() / "saved.json")).entries == pipeline.entries);
  }
}

TEST_CASE("Commands are argument lists that no shell reads", "[pipeline]") {
  const std::vector<std::string> command{"/opt/my tools/opt", "--init=a=1 b=2", "$HOME;`x`", "it's \\ \"so\""};
  CHECK(splitCommand(joinCommand(command)) == command);
  CHECK(splitCommand("opt \"a b\" *") == std::vector<std::string>{"opt", "a b", "*"});
  const Compiler preset{resolveTool("vpux-opt")};
  CHECK(preset.commandFor("NPU40XX").at(1) == "--vpu-arch=NPU40XX");
  CHECK_FALSE(has(joinCommand(preset.commandFor("")), "vpu-arch"));
  CHECK(resolveTool("iree-opt").size() > 1);
}

TEST_CASE("Passes are listed from the compiler's help", "[pipeline]") {
  const auto named = [](const std::vector<RegisteredPass>& passes, const char* name) {
    const auto found = std::ranges::find(passes, name, &RegisteredPass::name);
    return found == passes.end() ? RegisteredPass() : *found;
  };
  for (const Compiler& compiler : {Compiler{{}, {faultyPasses()}}, stockCompiler()}) {
    const auto passes = valueOf(listPasses(compiler, Language::Mlir));
    CHECK(named(passes, "canonicalize").description == "Canonicalize operations");
    CHECK(std::ranges::count(named(passes, "canonicalize").options, "top-down", &PassOption::name) == 1);
    CHECK_FALSE(named(passes, "buffer-deallocation-pipeline").name.empty());
    CHECK(named(passes, "mlir-timing").name.empty());
    CHECK(named(passes, "test-crash").options.size() == (compiler.isBuiltIn() ? 2 : 0));
  }
  CHECK(named(valueOf(listPasses({}, Language::LlvmIr)), "loop-vectorize").description.starts_with("Function pass"));
  CHECK(has(errorOf(listPasses({{"no-such-compiler"}}, Language::Mlir)), "cannot start 'no-such-compiler'"));
}

TEST_CASE("Bytecode is read through the worker", "[pipeline]") {
  const std::string bytecode = runProgram(llvmTool("mlir-opt"), {"--emit-bytecode"}, arithmetic).out;
  CHECK(has(valueOf(bytecodeToText(bytecode)), "func.func @scale"));
  CHECK(has(errorOf(bytecodeToText(bytecode.substr(0, 60))), "cannot read this bytecode"));
}

TEST_CASE("A saved run keeps its settings and breakpoints", "[pipeline]") {
  const SavedRun saved{{valueOf(parsePipeline("func.func(cse)")), "", {{"my-opt", "-x"}, {"p.so"}}, true},
                       {{BreakKind::OpVanishes, "linalg.matmul", false}}};
  const SavedRun read = valueOf(savedRunFromJson(llvm::formatv("{0}", toJson(saved)).str()));
  CHECK(read.settings.pipeline.entries == saved.settings.pipeline.entries);
  CHECK(read.settings.compiler == saved.settings.compiler);
  CHECK(read.settings.verify);
  CHECK(read.breakpoints.at(0).description() == "linalg.matmul vanishes");
  CHECK_FALSE(read.breakpoints.at(0).enabled);
  CHECK(valueOf(savedRunFromJson(R"({"pipeline": "npu"})")).settings.pipeline.name == "npu");
  CHECK_FALSE(errorOf(savedRunFromJson(R"({"pipeline": "npu", "tool": 3})")).empty());
}

} // namespace irscope::test
