#include "ir_model/support/Installation.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"
#include "tests/support/Programs.h"

#include <QRegularExpression>

namespace irscope::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> pages() {
  std::vector<fs::path> all = filesBelow(projectFile("docs"));
  std::erase_if(all, [](const fs::path& path) { return path.extension() != ".md"; });
  all.push_back(projectFile("README.md"));
  return all;
}

QStringList matchesOf(const QString& pattern, const QString& text) {
  QStringList found;
  const QRegularExpression expression(pattern, QRegularExpression::MultilineOption |
                                                   QRegularExpression::DotMatchesEverythingOption);
  for (const QRegularExpressionMatch& match : expression.globalMatch(text)) found.append(match.captured(1));
  return found;
}

/// The files that the manual's examples name.
std::map<std::string, std::string> exampleFiles() {
  const std::string model = readFile(projectFile("resources/samples/conv-block.mlir"));
  const auto run = [&](const std::string& loops) {
    return runIrscopeOpt({"-mlir-print-ir-after-all", "-canonicalize", "-linalg-generalize-named-ops", "-cse",
                          "-linalg-fuse-elementwise-ops", "-one-shot-bufferize=bufferize-function-boundaries",
                          "-canonicalize", loops, "-lower-affine", "-cse", "-convert-scf-to-cf", "-canonicalize",
                          "-cse"},
                         model);
  };
  const ProgramResult good = run("-convert-linalg-to-loops");
  return {{"model.mlir", model},
          {"schedule.mlir", readFile(projectFile("resources/samples/race.mlir"))},
          {"before.mlir", model},
          {"after.mlir", good.out},
          {"passes.log", good.err},
          {"good.log", good.err},
          {"bad.log", run("-convert-linalg-to-parallel-loops").err},
          {"kernel.ll", "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n"}};
}

} // namespace

TEST_CASE("The commands that the manual shows do their job", "[manual]") {
  const auto files = exampleFiles();
  int commandsRun = 0;
  for (const fs::path& page : pages()) {
    const TempFolder folder;
    for (const auto& [name, contents] : files) folder.write(name, contents);
    for (QString block : matchesOf("^```sh\n(.*?)^```", QString::fromStdString(readFile(page)))) {
      for (const QString& command :
           matchesOf("^((?:irscope [a-z]+ |irscope-opt )[^\n]*)", block.replace("\\\n", " "))) {
        const std::string script = "cd \"$0\" && PATH=\"$1:$PATH\" && " + command.toStdString();
        const ProgramResult result = runProgram("/bin/sh", {"-c", script, folder.path(), programPath("")});
        INFO(page.filename() << ": " << command.toStdString() << '\n' << result.err);
        CHECK((result.status == 0 || (result.status == 1 && !command.startsWith("irscope-opt"))));
        ++commandsRun;
      }
    }
  }
  CHECK(commandsRun > 10);
}

TEST_CASE("The manual's links lead to files", "[manual]") {
  for (const fs::path& page : pages()) {
    for (const QString& link : matchesOf(R"(\]\(([^)#:]+)[)#])", QString::fromStdString(readFile(page)))) {
      INFO(page.filename() << " links to " << link.toStdString());
      CHECK(fs::exists(page.parent_path() / link.toStdString()));
    }
  }
}

} // namespace irscope::test
