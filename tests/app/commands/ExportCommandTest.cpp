#include "ir_model/input/Open.h"
#include "ir_model/workspace/Workspace.h"
#include "tests/support/Files.h"
#include "tests/support/Programs.h"
#include "tests/views/export/SvgText.h"

namespace irscope::test {
namespace {

struct Export {
  ProgramResult run(std::vector<std::string> options, std::string_view name = "out.svg") {
    file = folder.path() / name;
    options.insert(options.begin(), {"export", input, "-o", file});
    return runIrscope(options);
  }
  QString text() const { return svgText(QByteArray::fromStdString(readFile(file))); }

  TempFolder folder;
  std::string input = projectFile("resources/samples/race.mlir");
  std::filesystem::path file;
};

TEST_CASE("The extension picks the format of an export", "[export-command]") {
  Export command;
  for (const auto& [name, start] :
       {std::pair("a.svg", "<svg"), {"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}, {"a.dot", "digraph"}, {"a.json", "{"}}) {
    CAPTURE(name);
    const ProgramResult result = command.run({"--view", "barriers"}, name);
    REQUIRE(result.status == 0);
    CHECK(result.err.empty());
    CHECK(readFile(command.file).starts_with(start));
  }
}

TEST_CASE("An export that cannot be made says why and writes nothing", "[export-command]") {
  using Case = std::tuple<std::vector<std::string>, std::string, std::string>;
  const auto [options, name, cause] =
      GENERATE(Case{{}, "a.svg", "--view"}, Case{{"--view", "pie"}, "a.svg", "not 'pie'"},
               Case{{"--view", "cmx"}, "a.jpg", ".svg, .png"}, Case{{"--view", "cmx"}, "a.dot", "only graphs"},
               Case{{"--view", "cmx", "--memory", "CMX 9"}, "a.svg", "some in CMX 0"},
               Case{{"--view", "cmx", "--range", "9:2"}, "a.svg", "FROM:TO"},
               Case{{"--view", "barriers", "--function", "g"}, "a.svg", "there are: main"},
               Case{{"--view", "diff"}, "a.svg", "no steps"});
  Export command;
  const ProgramResult result = command.run(options, name);
  CAPTURE(result.err);
  CHECK(result.status == 2);
  CHECK(llvm::StringRef(result.err).contains(cause));
  CHECK_FALSE(std::filesystem::exists(command.file));
}

TEST_CASE("An export of a workspace has its notes", "[export-command]") {
  Export command;
  Workspace workspace{llvm::cantFail(openTrace(command.input))};
  const SnapshotPtr snapshot = llvm::cantFail(workspace.trace->snapshot(StepId::Input, Side::After));
  const OpId task = snapshot->opAt(snapshot->source().bytes().find("VPURT.Task"));
  workspace.annotations = {{.text = "First load", .op = OpAnchor::of(*snapshot, task)}};
  command.input = command.folder.path() / "saved.irscope";
  llvm::cantFail(saveWorkspace(workspace, command.input));
  for (const char* view : {"barriers", "cmx"}) {
    REQUIRE(command.run({"--view", view}).status == 0);
    CHECK(command.text().contains("First load"));
  }
}

} // namespace
} // namespace irscope::test
