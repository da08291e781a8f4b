#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/support/Logs.h"
#include "views/steps/DialectChart.h"
#include "views/steps/StepsModel.h"

#include <QAbstractItemModelTester>

#include <fstream>
#include <iostream>

namespace irscope::test {
namespace {

std::string dump(const std::string& pass, const std::string& function, const std::string& ops) {
  return header("After " + pass) + "func.func @" + function + "() {\n" + ops + "}\n\n";
}

const std::string oneOp = "  x.a\n";
const std::string threeOps = "  x.a\n  y.b\n  y.b\n";
const std::string fiveSteps = dump("first", "f", oneOp) + dump("idle", "f", oneOp) + dump("grow", "f", threeOps) +
                              dump("first", "g", oneOp) + dump("shrink", "f", oneOp);

std::string columnOf(const QTableView& list, int column) {
  QStringList cells;
  for (int row = 0; row < list.model()->rowCount(); ++row) cells << list.model()->index(row, column).data().toString();
  return cells.join('|').toStdString();
}

void clickRow(QTableView& list, int row) {
  QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(list.model()->index(row, 1)).center());
}

} // namespace

TEST_CASE("The Steps pane lists, filters and moves through a log", "[steps]") {
  const TempFolder folder;
  const std::filesystem::path path = folder.write("a.log", fiveSteps);
  WindowDriver driver;
  auto& list = driver.find<QTableView>("steps-list");
  const QAbstractItemModelTester tester(list.model(), QAbstractItemModelTester::FailureReportingMode::Fatal);
  driver.open(path);
  CHECK(columnOf(list, StepsModel::Pass) == "Input|first|idle|grow|first|shrink");
  waitUntil([&] { return columnOf(list, StepsModel::Ops) == "|||+2||−2"; }, "op counts");

  QTest::mouseClick(&driver.find<QCheckBox>("steps-hide-unchanged"), Qt::LeftButton, {}, {6, 8});
  CHECK(columnOf(list, StepsModel::Number) == "|1|3|4|5");
  driver.press(Qt::ALT | Qt::Key_Down);
  driver.waitForStep(3);
  clickRow(list, 4);
  driver.waitForStep(5);

  // The current step stays listed.
  QTest::keyClicks(&driver.find<QLineEdit>("steps-filter"), "@G first");
  CHECK(columnOf(list, StepsModel::Number) == "|4|5");
  CHECK(driver.find<QLabel>("steps-summary").text().toStdString() == "2 of 5 steps, 2 with changes");

  std::ofstream(path, std::ios::app) << dump("first", "g", threeOps) << std::flush;
  waitUntil([&] { return columnOf(list, StepsModel::Number) == "|4|5|6"; }, "the step that was appended");
}

TEST_CASE("The Find pane searches all steps, and its results and chart lead to them", "[steps]") {
  const TempFolder folder;
  WindowDriver driver;
  driver.open(folder.write("a.log", fiveSteps));
  driver.press(Qt::CTRL | Qt::SHIFT | Qt::Key_F);
  auto& field = driver.find<QLineEdit>("find-text");
  auto& results = driver.find<QTableView>("find-results");
  QTest::keyClicks(&field, "y.b\r");
  waitUntil([&] { return columnOf(results, 1) == "appears|vanishes"; }, "results");
  clickRow(results, 1);
  driver.waitForStep(5);

  auto& chart = driver.find<DialectChart>("find-chart");
  waitUntil(
      [&] {
        QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.pointOf(StepId{3}));
        return driver.session().currentStep() == StepId{3};
      },
      "a click on the chart");

  QTest::keyClicks(&field, " ?\r");
  CHECK(driver.find<QLabel>("find-status").text().contains("not an op name"));
}

TEST_CASE("Scrolling and filtering the steps of large logs", "[.][benchmark][steps]") {
  const std::string name = GENERATE("functions", "modules", "large-dumps", "tiny-50000");
  WindowDriver driver;
  const std::string path = qEnvironmentVariable("IRSCOPE_BENCH_LOGS").toStdString() + "/" + name + ".log";
  driver.open(path);
  QTest::qWait(4000);

  auto& list = driver.find<QTableView>("steps-list");
  QElapsedTimer clock;
  clock.start();
  constexpr int frames = 200;
  for (int frame = 0; frame < frames; ++frame) {
    list.verticalScrollBar()->setValue(list.verticalScrollBar()->maximum() * frame / frames);
    list.viewport()->repaint();
  }
  const double perFrame = static_cast<double>(clock.restart()) / frames;
  QTest::keyClick(&driver.find<QLineEdit>("steps-filter"), 'z');
  std::cout << llvm::formatv("{0,-12} {1,6} steps: list frame {2:f1} ms, filter {3} ms\n", name,
                             driver.session().trace()->stepCount(), perFrame, clock.elapsed())
                   .str();
}

} // namespace irscope::test
