#include "app/features/schedule/FindingPicture.h"
#include "app/features/schedule/SchedulePane.h"
#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/support/LargeSchedule.h"
#include "tests/views/export/SvgText.h"

#include <llvm/Support/raw_ostream.h>

namespace irscope::test {
namespace {

struct ScheduleWindow : WindowDriver {
  explicit ScheduleWindow(const std::filesystem::path& file = projectFile("resources/samples/race.mlir")) {
    open(file);
  }

  /// Brings a pane to the front, and returns its canvas once that has a picture.
  Canvas& show(const QString& id, const QString& side = "after") {
    window.showPane(id);
    Canvas& canvas = find<Canvas>(id + '.' + side);
    waitUntil([&] { return canvas.picture() && canvas.isVisible(); }, "a picture");
    return canvas;
  }
  SchedulePane& barriers() { return static_cast<SchedulePane&>(find<QWidget>("barriers")); }
  const ScheduleIndex& index() { return *barriers().scheduleOn(Side::After); }
  OpId task(std::size_t number) { return index().schedule.tasks[number].op; }
  void click(Canvas& canvas, OpId op, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mouseClick(&canvas, Qt::LeftButton, modifiers, canvas.positionOf({Side::After, op}).value());
  }
  void waitForStatus(const QString& id, const QString& words) {
    waitUntil([&] { return find<QLabel>(id + ".status").text().contains(words); }, qPrintable(words));
  }
  QByteArray exported(const QString& action, std::string_view name = "picture.svg") {
    const TempFolder files;
    answerFileDialog(files.path() / name);
    find<QAction>(action).trigger();
    waitUntil([&] { return std::filesystem::exists(files.path() / name); }, "the export");
    return QByteArray::fromStdString(readFile(files.path() / name));
  }
};

TEST_CASE("A buffer picked in the map lights up its tasks, and its note is exported", "[schedule-panes]") {
  ScheduleWindow app;
  app.show("barriers");
  Canvas& map = app.show("cmx");
  const OpId shared = app.index().schedule.buffers[1].op;
  app.click(map, shared);
  CHECK(app.session().selection().ops == std::vector{shared, app.task(0), app.task(1), app.task(3), app.task(4)});
  app.waitForStatus("barriers", "%shared is touched by 4 tasks");

  app.writeNote("Used <twice> & too soon");
  waitUntil([&] { return !map.marks().notes.empty(); });
  const QString text = svgText(app.exported("export.cmx"));
  for (const char* words : {"Used <twice> & too soon", "CMX 0 map of @main", "race.mlir", "NPU37XX"})
    CHECK(text.contains(words));
}

TEST_CASE("Two tasks picked in the lanes show their order, and the graph takes a note on an edge", "[schedule-panes]") {
  ScheduleWindow app;
  Canvas& canvas = app.show("barriers");
  app.click(canvas, app.task(0));
  app.click(canvas, app.task(2), Qt::ControlModifier);
  app.waitForStatus("barriers", "through B0 → B1");

  app.find<QComboBox>("barriers.layout").setCurrentText("Graph");
  waitUntil([&] { return canvas.picture()->zoom() == Zoom::Uniform; }, "the graph");
  canvas.fit();
  const Subject edge{Side::After, app.index().schedule.barriers[0].op, app.task(0)};
  const QPoint at = canvas.positionOf(edge).value();
  QContextMenuEvent request(QContextMenuEvent::Mouse, at, canvas.mapToGlobal(at));
  QApplication::sendEvent(&canvas, &request);
  QMenu& menu = app.find<QMenu>("canvas-menu");
  answerDialog([](QDialog& dialog) {
    dialog.findChild<QPlainTextEdit*>()->insertPlainText("On the edge");
    dialog.accept();
  });
  QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(menu.actions().front()).center());
  waitUntil([&] { return !canvas.marks().notes.empty(); }, "the note");
  CHECK(canvas.marks().notes.front().subject == edge);
  CHECK(app.exported("export.barriers", "graph.dot").contains("On the edge"));
}

TEST_CASE("A finding is drawn by itself, and can be copied", "[schedule-panes]") {
  ScheduleWindow app;
  Canvas& canvas = app.show("barriers");
  showFindingPicture(app.window, Side::After, app.index().checked, app.index().checked->findings.at(0));
  app.waitForStatus("barriers", "race in @main");
  CHECK(svgText(app.exported("export.barriers")).contains("nothing orders these"));

  QGuiApplication::clipboard()->clear();
  canvas.setFocus();
  answerDialog([](QDialog& dialog) { dialog.findChild<QPushButton*>("export-copy")->click(); });
  app.find<QAction>("export.current").trigger();
  waitUntil([] { return !QGuiApplication::clipboard()->image().isNull(); }, "an image on the clipboard");
  CHECK(QJsonDocument::fromJson(app.exported("export.chrome-trace", "trace.json"))["traceEvents"].toArray().size() >=
        6);
}

TEST_CASE("The table and the map share the selection", "[schedule-panes]") {
  ScheduleWindow app;
  app.show("barriers");
  Canvas& map = app.show("cmx");
  QTest::mouseClick(&app.find<QToolButton>("cmx.show-table"), Qt::LeftButton);
  QTableView& table = app.find<QTableView>("cmx.table");
  waitUntil([&] { return table.model()->rowCount() == 3; });
  QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(table.model()->index(1, 0)).center());
  CHECK(app.session().frame().after->line(app.session().selection().first()) == 32);
  QTest::keyClick(&map, Qt::Key_Right);
  CHECK(table.currentIndex().siblingAtColumn(0).data().toString() == "%result1");
}

TEST_CASE("Peak selects and lists the buffers that are live when the most bytes are", "[schedule-panes]") {
  std::string text = readFile(projectFile("resources/samples/race.mlir"));
  text.insert(text.find("updates(%loaded1"), "waits(%computed0 : !VPURT.Barrier) ");
  const TempFolder folder;
  ScheduleWindow app(folder.write("mended.mlir", text));
  app.show("cmx");
  QTest::mouseClick(&app.find<QToolButton>("cmx.peak"), Qt::LeftButton);
  app.waitForStatus("cmx", "level 1: 262,144 bytes in 2 buffers");
  CHECK(app.session().selection().ops.size() == 2);
  const QAbstractItemModel& table = *app.find<QTableView>("cmx.table").model();
  waitUntil([&] { return table.rowCount() == 2; }, "the two buffers");
  CHECK(table.index(1, 0).data().toString() == "%result0");
}

TEST_CASE("Before and after mark what a pass changed", "[schedule-panes]") {
  const std::string before = readFile(projectFile("resources/samples/race.mlir"));
  std::string after = before;
  after.insert(after.find("updates(%loaded1"), "waits(%computed0 : !VPURT.Barrier) ");
  const TempFolder folder;
  ScheduleWindow app(folder.write("passes.log", "// -----// IR Dump Before Mend (mend) //----- //\n" + before +
                                                    "\n// -----// IR Dump After Mend (mend) //----- //\n" + after +
                                                    "\n"));
  app.session().goTo(StepId{1});
  app.waitForStep(1);
  app.show("barriers");
  app.find<QComboBox>("barriers.side").setCurrentText("Before and after");
  Canvas& earlier = app.show("barriers", "before");
  waitUntil([&] { return earlier.picture()->legend().front().text == "− removed"; }, "the differences");
  const QString text = svgText(app.exported("export.barriers"));
  for (const char* words : {"1 error", "safe", "step 1 of 1: Mend"}) CHECK(text.contains(words));
  CHECK(text.count(QRegularExpression("^~\\d+", QRegularExpression::MultilineOption)) == 1);
}

TEST_CASE("Without a schedule the panes and their exports say so", "[schedule-panes]") {
  const TempFolder folder;
  ScheduleWindow app(folder.write("plain.mlir", "func.func @f() { return }"));
  waitUntil([&] { return app.find<Canvas>("cmx.after").message().contains("no schedule"); });
  app.find<QAction>("export.cmx").trigger();
  CHECK(llvm::StringRef(app.message()).contains("no schedule"));
}

/// Paints frames while zooming in by steps and panning at each, and prints the median and the worst zoom's median.
void printFrameTimes(const char* name, Canvas& canvas) {
  std::vector<double> medians;
  canvas.fit();
  for (double scale = 0; scale != canvas.viewport().scaleX();
       canvas.zoomBy({1.5, 1}, canvas.viewport().pixels.center())) {
    scale = canvas.viewport().scaleX();
    std::array<double, 9> times{};
    for (double& time : times) {
      QElapsedTimer timer;
      timer.start();
      canvas.panBy({-7, 0});
      canvas.repaint();
      time = static_cast<double>(timer.nsecsElapsed()) / 1e6;
    }
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  std::ranges::sort(medians);
  llvm::outs() << llvm::formatv("{0,-9} {1}x{2}: {3:f1} ms a frame at the median zoom, {4:f1} ms at the worst\n", name,
                                canvas.width(), canvas.height(), medians[medians.size() / 2], medians.back());
}

TEST_CASE("Frames of a large schedule", "[.][benchmark][schedule-frames]") {
  const TempFolder folder;
  const int tasks =
      qEnvironmentVariableIsSet("IRSCOPE_BENCH_TASKS") ? qEnvironmentVariableIntValue("IRSCOPE_BENCH_TASKS") : 100'000;
  const std::filesystem::path file = folder.write("large.mlir", largeSchedule(tasks));
  QElapsedTimer timer;
  timer.start();
  ScheduleWindow app(file);
  app.show("barriers").repaint();
  llvm::outs() << llvm::formatv("{0} tasks: read, checked and drawn in the window in {1} ms\n", tasks, timer.elapsed());
  app.window.resize(1600, 1000);
  for (const char* id : {"barriers", "cmx"}) printFrameTimes(id, app.show(id));
  CHECK(app.index().schedule.tasks.size() > 0.9 * tasks);
}

} // namespace
} // namespace irscope::test
