#include "ir_model/diff/Summary.h"
#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"
#include "views/history/HistoryView.h"
#include "views/support/JobPool.h"

#include <llvm/Support/FormatVariadic.h>

namespace irscope::test {
namespace {

std::string dump(const std::string& pass, const std::string& body) {
  return header("After " + pass + " (" + pass + ")") + "func.func @f(%x: f32) {\n" + body + "  return\n}\n\n";
}

const std::string start = dump("first", "  %0 = t.a %x : f32\n  t.use %0\n");
const std::string goodLog = start + dump("retype", "  %0 = t.a %x : f16\n  t.use %0\n") +
                            dump("lower", "  %0 = u.b %x\n  %1 = u.c %0\n  t.use %1\n");

struct CompareWindow : WindowDriver {
  std::string waitForComparison() {
    waitUntil([&] { return session().frame().isComparison && session().frame().diff && !session().isBusy(); },
              "a comparison");
    return summaryOf(*session().frame().diff);
  }
  std::string selectedName() {
    const Selection& selection = session().selection();
    return selection.ops.empty() ? ""
                                 : std::string(session().frame().snapshot(selection.side)->name(selection.first()));
  }
  void selectFirst(std::string_view name) {
    const Snapshot& snapshot = *session().frame().after;
    session().select(
        {Side::After, {*llvm::find_if(snapshot.ops(), [&](OpId op) { return snapshot.name(op) == name; })}});
  }

  TempFolder files;
};

} // namespace

TEST_CASE("The History pane lists what happened to the selected op, and a click goes there", "[history]") {
  CompareWindow app;
  app.open(app.files.write("run.log", goodLog));
  app.session().goTo(StepId{3});
  app.waitForStep(3);
  app.press(Qt::CTRL | Qt::Key_H);
  CHECK(app.find<QLabel>("historyMessage").text().startsWith("Select an op"));

  app.selectFirst("u.c");
  QListWidget& list = *app.find<HistoryView>("history").list();
  waitUntil([&] { return list.count() == 3; }, "the history");
  CHECK(list.item(1)->text().toStdString() == "2  retype: changed t.a");
  CHECK(list.item(2)->text().toStdString() == "3  lower: split t.a into u.b, u.c");
  CHECK(list.currentRow() == 2);

  QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualItemRect(list.item(1)).center());
  app.waitForStep(2);
  CHECK(app.selectedName() == "t.a");
  app.press(Qt::Key_Down);
  app.press(Qt::Key_Return);
  app.waitForStep(3);
  CHECK(app.session().selection().ops.size() == 2);
}

TEST_CASE("Any two steps are compared", "[compare]") {
  CompareWindow app;
  app.open(app.files.write("run.log", goodLog));
  answerDialog([](QDialog& dialog) {
    dialog.findChild<QSpinBox*>("left-step")->setValue(1);
    dialog.findChild<QSpinBox*>("right-step")->setValue(2);
    QTest::keyClick(&dialog, Qt::Key_Return);
  });
  app.press(Qt::CTRL | Qt::Key_D);
  CHECK(app.waitForComparison() == "1 t.a changed");
  app.find<QAction>("leave-comparison").trigger();
  waitUntil([&] { return !app.session().frame().isComparison; }, "the step");
}

TEST_CASE("Two logs open where they part", "[compare]") {
  CompareWindow app;
  const std::string bad =
      start + dump("extra", "  %0 = t.a %x : f32\n  t.use %0\n") + dump("retype", "  %0 = t.a %x : i8\n  t.use %0\n");
  app.session().requestOpen({app.files.write("good.log", goodLog).c_str(), app.files.write("bad.log", bad).c_str()});
  CHECK(app.waitForComparison() == "1 t.a changed");
  CHECK(app.session().currentStep() == StepId{2});
  CHECK(app.session().frame().afterTitle == "bad.log, step 3: After retype");
  CHECK(app.message().find("The runs part at step 2") != std::string::npos);
}

TEST_CASE("A switch shows changes of location, and a layer leads from one file to another", "[compare]") {
  CompareWindow app;
  app.open(app.files.write("source.mlir", "%0 = t.in loc(\"a\")\n%1 = t.conv %0 loc(\"conv\")\n"));
  app.selectFirst("t.conv");
  answerFileDialog(app.files.write("lowered.mlir", "%0 = t.in loc(\"b\")\nt.task %0 loc(fused[\"conv\", "
                                                   "\"tile_0\"])\nt.task %0 loc(fused[\"conv\", \"tile_1\"])\n"));
  app.find<QAction>("find-layer").trigger();
  CHECK(app.waitForComparison() == "2 t.task added, 1 t.conv removed");
  waitUntil([&] { return app.session().selection().ops.size() == 2; }, "the tasks");
  app.find<QAction>("find-layer").trigger();
  waitUntil([&] { return app.selectedName() == "t.conv"; }, "the way back");

  app.find<QAction>("location-changes").trigger();
  CHECK(app.waitForComparison() == "2 t.task added, 1 t.conv removed, 1 t.in changed");
}

TEST_CASE("Time from asking for the next step of a 10,000-op module until it is painted", "[.][benchmark][diff]") {
  constexpr int steps = 30, ops = 10'000;
  std::string log;
  for (int step = 0; step < steps; ++step) {
    std::string body = "  %0 = arith.negf %x : f32\n";
    for (int op = 1; op < ops + step; ++op)
      body += llvm::formatv("  %{0} = arith.{1} %{2}, %{3} : tensor<{4}x64xf32>\n", op,
                            op % steps == step ? "mulf" : "addf", op - 1, op / 2, op % 97);
    log += dump("pass", body);
  }
  CompareWindow app;
  app.open(app.files.write("long.log", log));
  waitUntil([&] { return app.session().trace()->stepCount() == steps; }, "all steps");
  app.session().goTo(StepId{2});
  app.waitForStep(2);
  app.selectFirst("arith.addf");
  // All background work is waited for below, and the text does not wait for a graph.
  app.window.showPane("barriers");

  std::vector<double> times;
  for (std::uint32_t step = 3; step <= steps; ++step) {
    QElapsedTimer timer;
    timer.start();
    QEventLoop loop;
    QObject::connect(&app.session(), &Session::diffChanged, &loop, &QEventLoop::quit);
    app.session().goTo(idAt<StepId>(step));
    loop.exec();
    // The text panes lay their rows out in the background.
    waitForJobs(-1);
    QCoreApplication::processEvents();
    app.window.repaint();
    times.push_back(static_cast<double>(timer.nsecsElapsed()) / 1e6);
  }
  std::ranges::sort(times);
  llvm::outs() << llvm::formatv("next step of {0} ops in the window: median {1:F1} ms, worst {2:F1} ms\n", ops,
                                times[times.size() / 2], times.back());
}

} // namespace irscope::test
