#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/support/LargeSchedule.h"
#include "tests/support/Logs.h"
#include "tests/support/Programs.h"

#include <QtWidgets>

using namespace irscope;
using namespace irscope::test;

namespace {

/// The second step loses a wait, the third keeps the fault and the fourth mends it.
std::string logWithRace(bool mended) {
  return header("After A (a)") + largeSchedule(45) + header("After B (b)") + largeSchedule(45, 1) +
         header("After C (c)") + largeSchedule(46, 1) + (mended ? header("After D (d)") + largeSchedule(46) : "");
}

struct ProblemsWindow : WindowDriver {
  QTreeWidget& list() { return find<QTreeWidget>("problems.list"); }
  void waitForVerdict(const QString& start) {
    waitUntil([&] { return find<QLabel>("problems.verdict").text().startsWith(start); }, "the verdict");
  }
  static void click(QTreeWidget& tree, int row) {
    QTest::mouseClick(tree.viewport(), Qt::LeftButton, {},
                      tree.visualItemRect(tree.topLevelItem(row)).topLeft() + QPoint(30, 5));
  }
};

} // namespace

TEST_CASE("The Problems pane leads from a log to the failing step, its tasks and a note", "[problems]") {
  const TempFolder folder;
  ProblemsWindow driver;
  driver.open(folder.write("passes.log", logWithRace(true)));
  driver.press(Qt::CTRL | Qt::Key_F8);
  driver.waitForStep(2);
  driver.waitForVerdict("Faulty: 1 error");
  REQUIRE(driver.list().topLevelItemCount() == 1);
  CHECK(driver.list().topLevelItem(0)->text(1) == "+ added");

  driver.click(driver.list(), 0);
  const Selection selection = driver.session().selection();
  REQUIRE(selection.ops.size() == 2);
  CHECK(driver.session().frame().after->name(selection.first()) == "VPURT.Task");

  answerDialog([](QDialog& dialog) { dialog.accept(); });
  driver.find<QAction>("note-problem").trigger();
  waitUntil([&] { return !driver.session().notesOn(Side::After).empty(); }, "the note");
  CHECK(driver.session().notesOn(Side::After).front().text.find("To mend it") != std::string::npos);

  auto& steps = driver.find<QTreeWidget>("problems.steps");
  waitUntil([&] { return steps.topLevelItemCount() == 4; }, "all steps");
  CHECK(steps.topLevelItem(2)->text(3) == "46");
  driver.click(steps, 2);
  waitUntil(
      [&] { return driver.find<QPlainTextEdit>("problems.explanation").toPlainText().contains("since step 2 (b)"); });
  driver.click(steps, 3);
  driver.waitForVerdict("Safe");
  CHECK(driver.list().topLevelItem(0)->text(1) == "− removed");
  driver.press(Qt::Key_F8);
  CHECK(driver.session().selection().side == Side::Before);
}

TEST_CASE("The Problems pane lists damage, and follows the chosen target", "[problems]") {
  const TempFolder folder;
  ProblemsWindow driver;
  driver.open(folder.write("cut.mlir", "func.func @f() {\n  %0 = arith.constant 1 : i32\n"));
  driver.press(Qt::Key_F8);
  driver.waitForVerdict("The text is damaged");
  CHECK(driver.list().topLevelItemCount() > 0);

  const std::string module = largeSchedule(45);
  driver.open(folder.write("bare.mlir", module.substr(0, module.find("module")) + "module {\n" +
                                            module.substr(module.find("  func.func"))));
  driver.waitForVerdict("Not fully checked");
  driver.session().setTarget("NPU40XX");
  driver.waitForVerdict("Safe");
  driver.session().setTarget("NPU37XX");
  driver.waitForVerdict("Faulty");
}

TEST_CASE("check gives its verdict as text, JSON and exit status", "[problems]") {
  const ProgramResult safe = runIrscope({"check", "-"}, largeSchedule(45));
  CHECK(safe.status == 0);
  CHECK(safe.out.ends_with("Safe: no race, deadlock or overflow.\n"));
  CHECK(runIrscope({"check", "-", "--target", "NPU99"}, largeSchedule(45)).status == 2);
  const ProgramResult nothing = runIrscope({"check", "-"}, "module {}");
  CHECK((nothing.status == 1 && nothing.err.find("nothing was checked") != std::string::npos));

  // The last dump has lowered the schedule away, so the one before it is reported.
  const std::string log = logWithRace(false) + header("After Lower (lower)") + "module @network {\n}\n";
  for (const bool allPairs : {false, true}) {
    const ProgramResult result =
        allPairs ? runIrscope({"check", "-", "--json", "--all-pairs"}, log) : runIrscope({"check", "-", "--json"}, log);
    CHECK(result.status == 1);
    const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(result.out));
    CHECK((json["first_failing_step"] == 2 && json["step"] == 3));
    const QJsonValue schedule = json["schedules"][0];
    CHECK((schedule["function"] == "main" && schedule["tasks"] == 46 && schedule["cmx_peak"].toArray().size() == 4));
    CHECK(schedule["findings"].toArray().size() == (allPairs ? 2 : 1));
    const QJsonValue race = schedule["findings"][0];
    CHECK((race["kind"] == "race" && race["severity"] == "error" && race["since_step"] == 2));
    for (const QJsonValue line : race["lines"].toArray())
      CHECK(QString::fromStdString(log).split('\n')[line.toInt() - 1].contains("VPURT.Task"));
  }
}
