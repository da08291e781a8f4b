#include "tests/app/WindowDriver.h"
#include "tests/pass_runner/client/Runs.h"
#include "tests/support/Programs.h"

namespace irscope::test {
namespace {

struct Runner : WindowDriver {
  explicit Runner(const QString& pipeline, bool withFaultyPasses = false) {
    open(folder.write("input.mlir", arithmetic));
    fill("run.pipeline-text", [&](QDialog& dialog) { dialog.findChild<QPlainTextEdit*>()->setPlainText(pipeline); });
    if (withFaultyPasses)
      fill("run.compiler",
           [](QDialog& dialog) { dialog.findChild<QPlainTextEdit*>()->setPlainText(faultyPasses().c_str()); });
  }

  void trigger(const QString& action) { find<QAction>(action).trigger(); }
  /// Opens a dialog, lets `enter` fill it in, and accepts it.
  void fill(const QString& action, const std::function<void(QDialog&)>& enter) {
    trigger(action);
    const QPointer dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    REQUIRE(dialog);
    enter(*dialog);
    QTest::mouseClick(dialog->findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok), Qt::LeftButton);
    waitUntil([&] { return !dialog; }, "the dialog to close");
    reactivate();
  }
  void reactivate() {
    window.activateWindow();
    waitUntil([&] { return window.isActiveWindow(); }, "the window");
  }
  void pressFor(QKeyCombination key, std::uint32_t step) {
    press(key);
    waitForStep(step);
  }
  void waitForMessage(const char* part) {
    waitUntil([&] { return has(message(), part); }, part);
  }
  QListWidget& passes() { return find<QListWidget>("pipeline.passes"); }
  std::string shown() { return std::string(session().frame().after->source().bytes()); }
  std::string output() { return find<QTextBrowser>("output").toPlainText().toStdString(); }

  TempFolder folder;
};

} // namespace

TEST_CASE("One case of a test file can be run", "[runner]") {
  Runner ui("cse");
  const auto file = ui.folder.write("cases.mlir", "func.func private @f()\n// -----\nfunc.func private @f(i8)\n"
                                                  "// -----\n\nfunc.func private @f(oops)\n");
  ui.open(file);
  ui.session().select({Side::After, {OpId{1}}});
  ui.pressFor(Qt::Key_F10, 2);
  CHECK(ui.session().trace()->step(StepId{1}).pass == "Case 2 of 3");
  CHECK(ui.shown().starts_with("module {\n  func.func private @f(i8)\n}"));

  CHECK(has(runIrscope({"run", file, "-p", "cse", "--case", "1", "-o", "-"}).out, "@f()"));
  CHECK(has(runIrscope({"run", file, "-p", "cse", "--case", "3"}).err, "cases.mlir:6:"));
  CHECK(has(runIrscope({"run", file, "-p", "cse", "--case", "4"}).err, "there is no case 4"));
  CHECK(has(runIrscope({"run", file, "-p", "cse"}).err, "--case N"));
}

TEST_CASE("Step, Back and Run move through a pipeline", "[runner]") {
  Runner ui("cse,func.func(canonicalize),symbol-dce");
  CHECK(ui.find<QComboBox>("pipeline").currentText() == "custom");
  CHECK_FALSE(ui.find<QAction>("run.back").isEnabled());
  ui.pressFor(Qt::Key_F10, 1);
  CHECK(outline(ui.session().trace()) == "cse");
  CHECK(ui.find<QLabel>("pipeline.status").text() == "Next: canonicalize on func.func @scale");
  ui.pressFor(Qt::SHIFT | Qt::Key_F11, 4);
  ui.pressFor(Qt::SHIFT | Qt::Key_F10, 3);
  ui.pressFor(Qt::Key_F5, 5);
  CHECK_FALSE(has(ui.shown(), "@unused"));
}

TEST_CASE("Editing the pipeline repeats only what it affects", "[runner]") {
  Runner ui("cse,canonicalize,symbol-dce");
  ui.pressFor(Qt::Key_F5, 3);
  const std::optional<double> firstSeconds = ui.session().trace()->step(StepId{1}).seconds;
  ui.passes().item(1)->setCheckState(Qt::Unchecked);
  ui.fill("run.add-pass", [](QDialog& dialog) {
    auto* list = dialog.findChild<QTreeWidget*>("pass-list");
    QTest::keyClicks(dialog.findChild<QLineEdit*>("search"), "sparse conditional");
    waitUntil([&] { return list->topLevelItemCount() > 0; }, "the list of passes");
  });
  ui.trigger("pipeline.up");
  ui.pressFor(Qt::Key_F10, 2);
  ui.pressFor(Qt::Key_F5, 3);
  CHECK(outline(ui.session().trace()) == "cse sccp symbol-dce");
  CHECK(ui.session().trace()->step(StepId{1}).seconds == firstSeconds);

  ui.trigger("run.compare-previous");
  waitUntil([&] { return ui.session().frame().isComparison && !ui.session().isBusy(); }, "the comparison");
  CHECK(has(ui.session().frame().before->source().bytes(), "constant 3 "));
  CHECK_FALSE(has(ui.shown(), "constant 3 "));

  ui.fill("run.save-pipeline", [](QDialog& dialog) { dialog.findChild<QLineEdit*>()->setText("mine"); });
  CHECK(ui.find<QComboBox>("pipeline").currentText() == "mine");
  CHECK(valueOf(resolvePipeline("mine")).entries.size() == 4);
  std::filesystem::remove_all(userPipelineFolder());
}

TEST_CASE("An unknown pass is reported", "[runner]") {
  Runner ui("cse,nonsense");
  ui.press(Qt::Key_F10);
  ui.waitForMessage("Pass 2 of the pipeline: there is no pass or pipeline called 'nonsense'");
}

TEST_CASE("A breakpoint on a pattern pauses inside the pass, where the rewrite can be skipped", "[runner]") {
  Runner ui("cse,canonicalize,symbol-dce");
  ui.find<QComboBox>("breakpoints.kind").setCurrentText("Pattern");
  QTest::keyClicks(&ui.find<QLineEdit>("breakpoints.text"), "AddIAddConstant");
  QTest::keyClick(&ui.find<QLineEdit>("breakpoints.text"), Qt::Key_Return);
  ui.press(Qt::Key_F5);
  waitUntil([&] { return has(ui.output(), ": AddIAddConstant on arith.addi") && !ui.session().isBusy(); },
            "the rewrite");
  CHECK(has(ui.shown(), "constant 3 "));
  ui.trigger("run.skip");
  ui.waitForStep(2);
  CHECK(outline(ui.session().trace()) == "cse canonicalize");
  CHECK_FALSE(has(ui.shown(), "constant 3 "));

  ui.press(Qt::Key_F11);
  waitUntil([&] { return has(ui.output(), "Step 2: Fold"); }, "the first rewrite");
  ui.pressFor(Qt::Key_F10, 3);
  ui.pressFor(Qt::SHIFT | Qt::Key_F11, 2);
  CHECK(outline(ui.session().trace()) == "cse canonicalize");
}

TEST_CASE("The IR can be edited between passes", "[runner]") {
  Runner ui("cse,canonicalize");
  ui.pressFor(Qt::Key_F10, 1);
  ui.fill("run.edit-ir", [](QDialog& dialog) {
    auto* text = dialog.findChild<QPlainTextEdit*>();
    text->setPlainText(text->toPlainText().replace("constant 2 ", "constant 40 "));
  });
  ui.pressFor(Qt::Key_F5, 3);
  CHECK(outline(ui.session().trace()) == "cse Your edit canonicalize");
  CHECK(has(ui.shown(), "constant 41 "));

  ui.fill("run.edit-ir", [](QDialog& dialog) { dialog.findChild<QPlainTextEdit*>()->setPlainText("\nfunc.func @f("); });
  ui.waitForMessage("your edit:2:");
}

TEST_CASE("The window survives a crash, and saves a reproducer and a reduced case", "[runner]") {
  Runner ui("cse,test-crash,symbol-dce", /*withFaultyPasses=*/true);
  ui.pressFor(Qt::Key_F5, 2);
  ui.waitForMessage("Step 2, test-crash on builtin.module, crashed: signal 11");
  CHECK(has(ui.output(), "about to crash\nStack:"));
  CHECK(ui.session().frame().before);

  answerFileDialog(ui.folder.path() / "reproducer.mlir");
  ui.trigger("run.reproducer");
  ui.waitForMessage("--run-reproducer");
  ui.fill("run.reduce", [](QDialog&) {});
  ui.waitForMessage("became 3 ops and 1 pass");
  CHECK(has(readFile(ui.folder.path() / "input.reduced.mlir"), "arith.mulf"));

  ui.trigger("run.skip");
  waitUntil([&] { return has(ui.output(), "(skipped)"); }, "the skipped pass");
  ui.pressFor(Qt::Key_F5, 3);

  Runner other("cse");
  other.open(ui.folder.path() / "reproducer.mlir");
  waitUntil([&] { return other.passes().item(0)->text().startsWith("test-crash"); }, "the reproducer's pipeline");
}

TEST_CASE("Stop ends a pass that hangs", "[runner]") {
  Runner ui("cse,test-hang", /*withFaultyPasses=*/true);
  ui.press(Qt::Key_F5);
  waitUntil([&] { return ui.find<QLabel>("pipeline.status").text().startsWith("Running test-hang"); }, "the hang");
  ui.pressFor(Qt::SHIFT | Qt::Key_F5, 2);
  ui.waitForMessage("test-hang on builtin.module, did not end");
  CHECK(outline(ui.session().trace()) == "cse test-hang!");
  CHECK_FALSE(ui.find<QAction>("run.stop").isEnabled());
}

TEST_CASE("Verifying names the pass that changes the result", "[runner]") {
  Runner ui("cse,test-miscompile,canonicalize", /*withFaultyPasses=*/true);
  ui.trigger("run.verify");
  ui.pressFor(Qt::Key_F5, 2);
  ui.waitForMessage("test-miscompile on builtin.module, changed the result");
}

TEST_CASE("A workspace's tool starts only after the user has agreed", "[runner]") {
  Runner ui("cse");
  const std::string marker = ui.folder.path() / "started", saved = ui.folder.path() / "run.irscope";
  const std::string tool = joinCommand({"sh", "-c", "touch \"$0\"; exec \"$@\"", marker, llvmTool("mlir-opt")});
  REQUIRE(
      runIrscope({"run", ui.folder.path() / "input.mlir", "-p", "cse,sccp", "--tool", tool, "--save", saved}).status ==
      0);
  std::filesystem::remove(marker);
  ui.open(saved);
  ui.waitForStep(2);

  answerDialog([&](QDialog& dialog) {
    CHECK(has(dialog.findChild<QPlainTextEdit*>()->toPlainText().toStdString(), marker));
    dialog.reject();
  });
  ui.trigger("run.restart");
  ui.fill("run.add-pass", [](QDialog& dialog) {
    waitUntil([&] { return dialog.findChild<QTreeWidget*>("pass-list")->topLevelItemCount() > 0; },
              "the list of passes");
    dialog.findChild<QLineEdit*>("search")->setText("symbol-dce");
  });
  CHECK_FALSE(std::filesystem::exists(marker));

  answerDialog([](QDialog& dialog) { dialog.accept(); });
  ui.trigger("run.restart");
  ui.reactivate();
  ui.pressFor(Qt::Key_F5, 3);
  CHECK(std::filesystem::exists(marker));
}

TEST_CASE("Step and Run move through a log without running anything", "[runner]") {
  Runner ui("cse");
  ui.open(ui.folder.write(
      "passes.log",
      runProgram(llvmTool("mlir-opt"), {"--cse", "--sccp", "--symbol-dce", "--mlir-print-ir-after-all"}, arithmetic)
          .err));
  const TracePtr log = ui.session().trace();
  ui.session().goTo(StepId{1});
  ui.pressFor(Qt::Key_F10, 2);
  ui.pressFor(Qt::Key_F5, 3);
  ui.press(Qt::Key_F10);
  waitUntil([&] { return ui.find<QLabel>("pipeline.status").text().contains("last step of the log"); }, "the hint");
  CHECK(ui.session().trace() == log);
  ui.trigger("run.start-here");
  ui.pressFor(Qt::Key_F10, 4);
  CHECK(outline(ui.session().trace()) == "cse sccp symbol-dce cse");
}

} // namespace irscope::test
