#include "ir_model/workspace/Workspace.h"

#include "ir_model/input/Open.h"
#include "ir_model/workspace/Zip.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

namespace irscope::test {
namespace {

namespace fs = std::filesystem;

/// Steps that each rewrite one of a few functions, or nothing.
std::string randomLog(unsigned seed, int steps) {
  std::mt19937 random(seed);
  std::array<std::uint64_t, 4> constants{};
  std::string log;
  for (int step = 0; step < steps; ++step) {
    if (random() % 3 != 0) constants[random() % constants.size()] = random() % 7 == 0 ? 0 : random();
    log += llvm::formatv("// -----// IR Dump After P{0} (p{0}) //----- //\nmodule {{\n", step);
    for (const auto [index, constant] : llvm::enumerate(constants))
      log += llvm::formatv("  x.f @f{0} {{\n    x.c {1}\n  }\n", index, constant);
    log += "}\n\n";
  }
  return log;
}

Workspace workspaceOf(const fs::path& path) { return {.trace = llvm::cantFail(openTrace(path)), .inputPath = path}; }

std::string errorOf(llvm::Expected<Workspace> workspace) { return llvm::toString(workspace.takeError()); }

bool mentions(const std::string& message, std::string_view part) {
  UNSCOPED_INFO(message);
  return message.find(part) != std::string::npos;
}

std::string textOrError(const Trace& trace, std::uint32_t step, Side side) {
  auto text = trace.text(idAt<StepId>(step), side);
  return text ? std::to_string((*text)->positionAt(0).line) + std::string((*text)->bytes())
              : llvm::toString(text.takeError());
}

/// Saves in a child process that may write only a few bytes. At the limit the kernel kills it or, if it ignores that
/// signal, refuses the write as on a full disk. Returns its wait status.
int saveWithoutRoom(const Workspace& workspace, const fs::path& path, bool survive) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGXFSZ, [](int) {});
    if (!survive) std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
    const rlimit limit{2000, 2000};
    setrlimit(RLIMIT_FSIZE, &limit);
    _exit(llvm::toString(saveWorkspace(workspace, path)).starts_with("cannot write") ? 2 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

} // namespace

TEST_CASE("A saved trace gives back every text, in any order", "[workspace]") {
  const TempFolder folder;
  const auto path = folder.path() / "saved";
  Workspace saved = workspaceOf(folder.write("run.log", randomLog(3, 150)));
  saved.annotations = {
      {NoteKind::Text, "<script>\"]]>\\ 图", StepId{2}, Side::Before, OpAnchor{11, "x.f"}, OpAnchor{0, "module"}},
      {NoteKind::Bookmark, "", StepId{9}}};
  REQUIRE_THAT(llvm::toString(saveWorkspace(saved, path)), Catch::Matchers::Equals(""));
  CHECK(isWorkspace(path));
  const Workspace loaded = llvm::cantFail(loadWorkspace(path));
  CHECK(loaded.annotations == saved.annotations);
  REQUIRE(loaded.trace->stepCount() == 150);
  CHECK(loaded.trace->step(StepId{150}).argument == "p149");
  std::mt19937 random(1);
  for (int turn = 0; turn < 200; ++turn) {
    const std::uint32_t step = random() % 151;
    const auto side = static_cast<Side>(random() % 2);
    REQUIRE(textOrError(*loaded.trace, step, side) == textOrError(*saved.trace, step, side));
  }
}

TEST_CASE("Files of format 1 open whole", "[workspace]") {
  const Workspace run = llvm::cantFail(loadWorkspace(projectFile("tests/ir_model/workspace/format-1-run.irscope")));
  REQUIRE(run.trace->stepCount() == 2);
  CHECK(run.trace->step(StepId{2}).argument == "npu-assign-barriers");
  CHECK(mentions(textOrError(*run.trace, 2, Side::After), "VPURT.ConfigureBarrier<0>"));
  CHECK(!run.trace->observedLinks(StepId{1}).empty());
  CHECK(run.features.getObject("runner"));

  const Workspace log = llvm::cantFail(loadWorkspace(projectFile("tests/ir_model/workspace/format-1-log.irscope")));
  REQUIRE(log.trace->stepCount() == 2);
  CHECK(log.target == "NPU40XX");
  const std::vector<PlacedNote> notes = placeAnnotations(log.annotations, log.trace, StepId{2}, Side::After);
  REQUIRE(notes.size() == 1);
  CHECK(notes.front().text == "Why twice?");
  CHECK(llvm::cantFail(log.trace->snapshot(StepId{2}, Side::After))->name(notes.front().op) == "x.kept");
}

TEST_CASE("A large log is referred to, found again when moved, and missed when changed", "[workspace]") {
  const TempFolder folder;
  const auto log = folder.write("logs/run.log", randomLog(1, 3) + std::string(maxEmbeddedLogSize, '\n'));
  const auto path = folder.path() / "a.irscope";
  REQUIRE_THAT(llvm::toString(saveWorkspace({.log = LogSource{log}}, path)), Catch::Matchers::Equals(""));
  CHECK(fs::file_size(path) < 2000);
  fs::rename(log, folder.path() / "run.log");
  CHECK(llvm::cantFail(loadWorkspace(path)).trace->stepCount() == 3);
  fs::remove(folder.path() / "run.log");
  CHECK(mentions(errorOf(loadWorkspace(path)), "run.log, which is missing"));
  folder.write("logs/run.log", randomLog(2, 3));
  CHECK(mentions(errorOf(loadWorkspace(path)), "run.log, which has changed"));
}

TEST_CASE("A save that is killed, or runs out of room, leaves the earlier file whole", "[workspace]") {
  const TempFolder folder;
  const auto path = folder.path() / "a.irscope";
  REQUIRE_THAT(llvm::toString(saveWorkspace(workspaceOf(folder.write("small.mlir", "module {}")), path)),
               Catch::Matchers::Equals(""));
  const std::string earlier = readFile(path);
  const Workspace large = workspaceOf(folder.write("run.log", randomLog(5, 200)));

  const int refused = saveWithoutRoom(large, path, true);
  CHECK((WIFEXITED(refused) && WEXITSTATUS(refused) == 2));
  CHECK(filesBelow(folder.path()).size() == 3);
  const int killed = saveWithoutRoom(large, path, false);
  CHECK((WIFSIGNALED(killed) && WTERMSIG(killed) == SIGKILL));
  CHECK(readFile(path) == earlier);
}

TEST_CASE("A damaged or newer workspace gets a clear message, never other contents", "[workspace]") {
  const TempFolder folder;
  const auto path = folder.path() / "a.irscope";
  const Workspace saved = workspaceOf(folder.write("run.log", randomLog(5, 2)));
  REQUIRE_THAT(llvm::toString(saveWorkspace(saved, path)), Catch::Matchers::Equals(""));
  const std::string whole = readFile(path);
  CHECK(mentions(errorOf(loadWorkspace(folder.write("cut.irscope", whole.substr(0, whole.size() / 2)))), "is damaged"));
  for (std::size_t at = 0; at < whole.size(); at += 3) {
    std::string flipped = whole;
    flipped[at] ^= 0x10;
    auto loaded = loadWorkspace(folder.write("flipped.irscope", flipped));
    const std::string result = loaded ? textOrError(*loaded->trace, 2, Side::After) : errorOf(std::move(loaded));
    if (result != textOrError(*saved.trace, 2, Side::After)) REQUIRE(mentions(result, "is damaged"));
  }

  const auto newer = llvm::cantFail(ZipWriter::create(path));
  llvm::cantFail(newer->add("irscope-version", "2\n"));
  llvm::cantFail(newer->commit());
  CHECK(mentions(errorOf(loadWorkspace(path)), "saved by a newer IRScope"));
}

} // namespace irscope::test
