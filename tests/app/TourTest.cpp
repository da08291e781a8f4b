#include "ir_model/diff/Diff.h"
#include "ir_model/support/Installation.h"
#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/support/Programs.h"
#include "views/canvas/Canvas.h"

#include <QtWidgets>

// The tasks of docs/tour.md, done as it describes. scripts/screenshots takes the manual's pictures from these cases.
namespace irscope::test {
namespace {

struct Tourist : WindowDriver {
  Tourist() { window.resize(1440, 880); }

  void photograph(const char* name) {
    const QString folder = qEnvironmentVariable("IRSCOPE_SCREENSHOTS");
    if (folder.isEmpty()) return;
    // Nothing is asserted here, so a pause is the simplest way to let every pane catch up.
    QTest::qWait(1500);
    REQUIRE(window.grab().save(folder + '/' + name + ".png"));
  }
  void waitForMessage(std::string_view words) {
    waitUntil([&] { return message().find(words) != std::string::npos; }, std::string(words).c_str());
  }
  void runToEnd(std::string_view lastPass) {
    press(Qt::Key_F5);
    waitUntil(
        [&] {
          return !session().isBusy() && session().frame().step != StepId::Input && currentStep().argument == lastPass;
        },
        "the end of the run");
  }
  Step currentStep() { return session().trace()->step(session().frame().step); }
  OpId firstOp(std::string_view name) {
    const Snapshot& snapshot = *session().frame().after;
    const auto found = llvm::find_if(snapshot.ops(), [&](OpId op) { return snapshot.name(op) == name; });
    REQUIRE(found != snapshot.ops().end());
    return *found;
  }
  void clickButton(const QString& text) {
    const auto buttons = window.findChildren<QAbstractButton*>();
    const auto found = std::ranges::find_if(
        buttons, [&](QAbstractButton* button) { return button->isVisible() && button->text() == text; });
    REQUIRE(found != buttons.end());
    waitUntil([&] { return (*found)->isEnabled(); }, "a button to be enabled");
    QTest::mouseClick(*found, Qt::LeftButton);
  }

  const TempFolder folder;
  /// Relative names keep the folder out of the pictures.
  struct InFolder {
    std::filesystem::path previous = std::filesystem::current_path();
    explicit InFolder(const std::filesystem::path& path) { std::filesystem::current_path(path); }
    ~InFolder() { std::filesystem::current_path(previous); }
  } inFolder{folder.path()};
};

std::string sample(std::string_view name) { return readFile(projectFile("resources/samples") / name); }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(text.find(from) != std::string::npos);
  return text.replace(text.find(from), from.size(), to);
}

std::string logOf(std::vector<std::string> passes) {
  passes.insert(passes.begin(), "-mlir-print-ir-after-all");
  return runIrscopeOpt(passes, sample("conv-block.mlir")).err;
}

} // namespace

TEST_CASE("Tour: step a pipeline", "[tour]") {
  Tourist user;
  user.folder.write("conv-block.mlir", sample("conv-block.mlir"));
  user.open("conv-block.mlir");
  user.runToEnd("npu-assign-barriers");
  user.session().goTo(idAt<StepId>(indexOf(user.session().frame().step) - 1));
  user.waitForStep(indexOf(user.session().currentStep()));
  CHECK(user.currentStep().argument == "npu-insert-barriers");
  const Snapshot& snapshot = *user.session().frame().after;
  user.session().select({Side::After, {snapshot.op(user.firstOp("VPUIP.NCEClusterTask")).parent}});
  user.session().select({});
  user.photograph("window");
}

TEST_CASE("Tour: which pass introduced this op?", "[tour]") {
  Tourist user;
  user.folder.write(
      "passes.log",
      logOf({"-canonicalize", "-linalg-generalize-named-ops", "-linalg-fuse-elementwise-ops",
             "-one-shot-bufferize=bufferize-function-boundaries", "-cse", "-convert-linalg-to-affine-loops",
             "-affine-scalrep", "-lower-affine", "-convert-scf-to-cf", "-canonicalize", "-convert-to-llvm"}));
  user.open("passes.log");
  user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_F);
  QTest::keyClicks(user.window.focusWidget(), "memref.alloc\r");
  auto& results = user.find<QAbstractItemView>("find-results");
  waitUntil([&] { return results.model()->rowCount() == 2; }, "the search");
  QTest::mouseClick(results.viewport(), Qt::LeftButton, {}, results.visualRect(results.model()->index(0, 0)).center());
  user.waitForStep(4);
  CHECK(user.currentStep().argument == "one-shot-bufferize");
  waitUntil([&] { return user.session().selection().first() == user.firstOp("memref.alloc"); }, "the new op");
  user.press(Qt::CTRL | Qt::Key_H);
  user.window.showPane("outline");
  user.photograph("find");
}

TEST_CASE("Tour: where do two runs part?", "[tour]") {
  Tourist user;
  user.folder.write("good.log", logOf({"-canonicalize", "-linalg-generalize-named-ops",
                                       "-one-shot-bufferize=bufferize-function-boundaries", "-cse"}));
  user.folder.write("bad.log",
                    logOf({"-canonicalize", "-symbol-dce", "-linalg-generalize-named-ops",
                           "-one-shot-bufferize=bufferize-function-boundaries buffer-alignment=16", "-cse"}));
  user.session().requestOpen({"good.log", "bad.log"});
  user.waitForMessage("step 3 of good.log");
  waitUntil([&] { return user.session().frame().isComparison; });
  user.window.showPane("output");
  user.window.showPane("outline");
  user.photograph("diverge");
}

TEST_CASE("Tour: why does this schedule hang?", "[tour]") {
  Tourist user;
  user.folder.write("hangs.mlir", replaced(sample("race.mlir"), "VPURT.Task updates(%loaded0",
                                           "VPURT.Task waits(%computed1 : !VPURT.Barrier) updates(%loaded0"));
  user.open("hangs.mlir");
  waitUntil(
      [&] {
        user.press(Qt::Key_F8);
        return !user.session().selection().ops.empty();
      },
      "a finding");
  user.clickButton("Draw");
  user.photograph("deadlock");
  waitUntil([&] { return user.find<QLabel>("barriers.status").text().contains("deadlock in"); }, "the picture");
  user.find<QWidget>("text-view").setFocus();
  answerFileDialog(user.folder.path() / "hang.svg");
  user.press(Qt::CTRL | Qt::Key_E);
  waitUntil([] { return std::filesystem::exists("hang.svg"); }, "the export");
  CHECK(readFile("hang.svg").find("deadlock") != std::string::npos);
  REQUIRE(runIrscope({"report", "hangs.mlir", "-o", "hang.html"}).status < 2);
  CHECK(readFile("hang.html").find("eadlock") != std::string::npos);
}

TEST_CASE("Tour: what fills CMX?", "[tour]") {
  Tourist user;
  user.folder.write("model.mlir", sample("conv-block.mlir"));
  user.open("model.mlir");
  user.runToEnd("npu-assign-barriers");
  user.window.showPane("cmx");
  waitUntil([&] { return user.find<Canvas>("cmx.after").picture() != nullptr; }, "the map");
  user.clickButton("Peak");
  waitUntil([&] { return user.session().selection().ops.size() > 1; }, "the buffers at the peak");
  user.photograph("cmx");

  const QString peak = user.find<QLabel>("cmx.status").toolTip();
  auto& passes = user.find<QAbstractItemView>("pipeline.passes");
  passes.setCurrentIndex(passes.model()->index(4, 0));
  passes.setFocus();
  answerDialog(
      [](QDialog& dialog) { QTest::keyClicks(dialog.findChild<QLineEdit*>("options"), "tile-sizes=0,0,0,16\r"); });
  user.press(Qt::Key_F2);
  waitUntil([&] { return passes.currentIndex().data().toString().contains("tile-sizes"); }, "the option");
  const TracePtr earlier = user.session().trace();
  user.press(Qt::Key_F10);
  waitUntil([&] { return user.session().trace() != earlier && !user.session().isBusy(); }, "the new run");
  user.runToEnd("npu-assign-barriers");
  waitUntil([&] { return user.find<Canvas>("cmx.after").picture() != nullptr; }, "the new map");
  CHECK(user.find<QLabel>("cmx.status").toolTip() != peak);
  user.find<QAction>("run.compare-previous").trigger();
  waitUntil([&] { return user.session().frame().isComparison && user.session().frame().diff; }, "the two runs");
  CHECK(user.session().frame().beforeTitle.startsWith("Previous run"));
  CHECK_FALSE(user.session().frame().diff->isEmpty());
}

TEST_CASE("Tour: a pass crashes", "[tour]") {
  Tourist user;
  user.folder.write("model.mlir", sample("conv-block.mlir"));
  const std::string plugin = programPath("../tests/faulty_passes.so");
  REQUIRE(runIrscope({"run", "model.mlir", "--plugin", plugin, "--pipeline",
                      "canonicalize,linalg-generalize-named-ops,test-crash,cse", "--save", "crash.irscope"})
              .status == 1);
  user.open("crash.irscope");
  CHECK(user.currentStep().failed);
  user.photograph("crash");
  REQUIRE(runIrscope({"reduce", "model.mlir", "--plugin", plugin, "--pipeline",
                      "canonicalize,linalg-generalize-named-ops,test-crash,cse", "-o", "small.mlir"})
              .status < 2);
  const std::string reduced = readFile("small.mlir");
  CHECK(std::ranges::count(reduced.substr(0, reduced.find("{-#")), '\n') <= 10);
}

} // namespace irscope::test
