#include "views/schedule/ScheduleSheets.h"

#include "ir_model/reader/Reader.h"
#include "tests/support/Files.h"
#include "tests/support/LargeSchedule.h"
#include "tests/views/export/SvgText.h"
#include "views/schedule/BufferTable.h"
#include "views/schedule/TimeAxis.h"

#include <QAbstractItemModelTester>

#include <random>

namespace irscope::test {
namespace {

using namespace npu;

ScheduleView viewOf(std::string text) {
  const AnalysisPtr analysis = analyse(readMlir(std::move(text)));
  return {std::make_shared<const ScheduleIndex>(analysis->schedules.at(chooseSchedule(*analysis).value()))};
}

/// Tasks: load 0, relu 0, store 0, load 1 (which races with relu 0), relu 1, store 1.
std::string raceText() { return readFile(projectFile("resources/samples/race.mlir")); }

OpId taskOp(const ScheduleView& view, std::uint32_t task) { return view.index->schedule.tasks[task].op; }
QByteArray svgOf(const Sheet& sheet) { return llvm::cantFail(render(sheet, ExportFormat::Svg, Theme::light())); }
std::string wordsOf(const Sheet& sheet) { return svgText(svgOf(sheet)).simplified().toStdString(); }
Sheet lanesOf(const ScheduleView& view) { return llvm::cantFail(barrierSheet(view, {BarrierLayout::Lanes})); }
bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

TEST_CASE("The selection is answered in colours and in words", "[schedule-views]") {
  ScheduleView view = viewOf(raceText());
  const auto sentenceFor = [&view](std::vector<OpId> ops) {
    view.selected = std::move(ops);
    return emphasisOf(view, false).sentence.toStdString();
  };
  CHECK(sentenceFor({taskOp(view, 1)}) == "relu on line 37: 1 must precede it, 2 may run beside it, 2 must follow");
  CHECK(sentenceFor({taskOp(view, 2), taskOp(view, 0)}) ==
        "NNDMA on line 34 ends before NNDMA on line 42 starts, through B0 → B1");
  CHECK(emphasisOf(view, false).tasks ==
        std::vector{Tone::Accent, Tone::Accent, Tone::Accent, Tone::Faint, Tone::Faint, Tone::Faint});
  CHECK(has(sentenceFor({taskOp(view, 1), taskOp(view, 3)}), "No path orders"));
  CHECK(sentenceFor({view.index->schedule.barriers[4].op}) == "B4 #4: 1 producer, 0 consumers, slots 1 → 0");
  CHECK(sentenceFor({view.index->schedule.buffers[1].op}) == "Buffer %shared is touched by 4 tasks");
  CHECK(emphasisOf(view, true).sentence == "Longest chain: 4 tasks");
}

TEST_CASE("Every picture of a race explains it", "[schedule-views]") {
  const ScheduleView view = viewOf(raceText());
  const Finding& race = view.index->checked->findings.at(0);
  const Sheet finding = llvm::cantFail(findingSheet(view, race));
  for (const Sheet& sheet :
       {lanesOf(view), llvm::cantFail(barrierSheet(view)), llvm::cantFail(memorySheet(view)), finding}) {
    REQUIRE(sheet.marks.notes.size() == 1);
    CHECK(sheet.marks.notes[0].text.toStdString() == race.message);
    CHECK(has(wordsOf(sheet), race.message.substr(0, 20)));
  }
  for (const char* words : {"131,072 bytes of CMX 0", "nothing orders these", "reads %shared", "writes %shared"})
    CHECK(has(wordsOf(finding), words));
  CHECK_FALSE(finding.picture->locate(view.subjectOf(taskOp(view, 5))));
}

TEST_CASE("The picture of a deadlock closes its cycle, even through a shared queue", "[schedule-views]") {
  std::string text = raceText();
  text.insert(text.find("updates(%loaded0"), "waits(%computed1 : !VPURT.Barrier) ");
  const ScheduleView view = viewOf(text);
  const Graph graph = findingGraph(view, view.index->checked->findings.at(0));
  for (const auto& [index, node] : llvm::enumerate(graph.nodes))
    for (const auto end : {&GraphEdge::from, &GraphEdge::to})
      CHECK(std::ranges::count_if(graph.edges, [&](const GraphEdge& edge) {
              return edge.tone == Tone::Error && edge.*end == index;
            }) == (node.tone == Tone::Error ? 1 : 0));
}

TEST_CASE("A barrier that thousands wait for draws only what is in view", "[schedule-views]") {
  std::string text = "func.func @f(%x: memref<4xf16>) {\n%b = VPURT.DeclareVirtualBarrier -> !VPURT.Barrier\n";
  for (int task = 0; task < 3000; ++task)
    text += std::string("VPURT.Task ") + (task == 0 ? "updates" : "waits") + "(%b : !VPURT.Barrier) {\n" +
            "VPUIP.NNDMA inputs(%x : memref<4xf16>) outputs(%x : memref<4xf16>) -> memref<4xf16>\n}\n";
  Sheet sheet = lanesOf(viewOf(text + "return\n}\n"));
  sheet.part = QRectF(100, 0, 10, sheet.picture->bounds().height());
  CHECK(svgOf(sheet).size() < 20'000);
}

TEST_CASE("Ticks end even where a double cannot count in ones", "[schedule-views]") {
  CHECK(multiplesOf(5, 3, 15) == std::vector<double>{5, 10, 15});
  CHECK(multiplesOf(1, 0x1p55, 0x1p55 + 16).size() == 17);
}

TEST_CASE("What a picture locates is what it picks there, at any size", "[schedule-views]") {
  const ScheduleView view = viewOf(largeSchedule(GENERATE(45, 2000)));
  const Schedule& schedule = view.index->schedule;
  const PicturePtr lanes = lanesOf(view).picture;
  std::mt19937 random(7);
  for (int count = 0; count < 100; ++count)
    for (const OpId op : {schedule.tasks[random() % schedule.tasks.size()].op,
                          schedule.barriers[random() % schedule.barriers.size()].op}) {
      const QRectF place = lanes->locate(view.subjectOf(op)).value();
      const Viewport viewport{lanes->surroundings(place), {0, 0, 900, 300}};
      REQUIRE(lanes->pick(viewport.map(place.center()), viewport).value().subject.op == op);
    }
}

TEST_CASE("A large schedule exports as an overview or a range, and says which", "[schedule-views]") {
  const ScheduleView view = viewOf(largeSchedule(5000));
  for (Sheet sheet : {llvm::cantFail(barrierSheet(view)), llvm::cantFail(memorySheet(view))}) {
    CHECK(has(wordsOf(sheet), "Overview of"));
    CHECK(svgOf(sheet).size() < 1'500'000);
    sheet.part = sheet.picture->home();
    sheet.part->setLeft(100);
    sheet.part->setRight(120);
    CHECK(has(wordsOf(sheet), "levels 100 to 120 of"));
    CHECK_FALSE(has(wordsOf(sheet), "Overview"));
  }
  const OpId focus = taskOp(view, 3000);
  const Sheet graph = llvm::cantFail(barrierSheet(view, {.layout = BarrierLayout::Graph, .focus = {focus}}));
  CHECK(graph.picture->locate(view.subjectOf(focus)));
  CHECK(has(wordsOf(graph), "only 60 tasks of"));
}

TEST_CASE("Buffers without addresses are stacked without overlap", "[schedule-views]") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::string text = "func.func @f() {\n";
  const auto typeOf = [](std::uint64_t buffer) { return llvm::formatv("memref<{0}xi8>", 1 + buffer * 37 % 500).str(); };
  for (int buffer = 0; buffer < 60; ++buffer)
    text += llvm::formatv("%b{0} = memref.alloc() : {1}\n", buffer, typeOf(buffer));
  for (int use = 0; use < 150; ++use) {
    const std::uint64_t buffer = (use / 3 + random() % 10) % 60;
    text += llvm::formatv("memref.copy %b{0}, %b{0} : {1} to {1}\n", buffer, typeOf(buffer));
  }
  const ScheduleView view = viewOf(text + "return\n}\n");
  const std::vector<BufferBox>& boxes = view.index->memoryMap(view.index->schedule.buffers.at(0).memory).boxes;
  REQUIRE(boxes.size() > 40);
  for (const BufferBox& one : boxes)
    CHECK(std::ranges::count_if(boxes, [&one](const BufferBox& other) {
            return one.begin < other.end && other.begin < one.end && one.low < other.high && other.low < one.high;
          }) == 1);
  CHECK(has(wordsOf(llvm::cantFail(memorySheet(view))), "no addresses yet"));
}

TEST_CASE("The map tells what is free at a point", "[schedule-views]") {
  const auto map =
      std::static_pointer_cast<const MemoryLayout>(llvm::cantFail(memorySheet(viewOf(raceText()))).picture);
  CHECK(map->describePoint({0.5, -10}).toStdString() ==
        "CMX 0 at level 0: 131,072 bytes in use, 393,216 free, largest free block 393,216 at 131,072");
}

TEST_CASE("The buffer table sorts by number", "[schedule-views]") {
  BufferTable table;
  const QAbstractItemModelTester tester(&table, QAbstractItemModelTester::FailureReportingMode::Fatal);
  table.sort(BufferTable::Address, Qt::DescendingOrder);
  table.setSchedule(viewOf(raceText()).index, {}, false);
  REQUIRE(QSignalSpy(&table, &QAbstractItemModel::modelReset).wait());
  QStringList rows;
  for (int row = 0; row < table.rowCount(); ++row)
    rows += table.index(row, BufferTable::Name).data().toString() + ' ' +
            table.index(row, BufferTable::Address).data().toString();
  CHECK(rows.join("; ").toStdString() == "%result1 262,144; %result0 131,072; %shared 0");
}

TEST_CASE("Both pictures of the GRU schedule have its known figures", "[schedule-views][shared]") {
  const ScheduleView view = viewOf(readFile(sharedFile("samples/gru-schedule.mlir")));
  const QByteArray dot = llvm::cantFail(render(llvm::cantFail(barrierSheet(view)), ExportFormat::Dot, Theme::light()));
  CHECK(std::array{dot.count("DMA 0 ·"), dot.count("DMA 1 ·"), dot.count("SHAVE 0 ·"), dot.count("SHAVE 1 ·")} ==
        std::array<qsizetype, 4>{19, 14, 8, 4});
  const std::pair<int, int> users[] = {{1, 4}, {4, 2}, {3, 1}, {1, 1}, {2, 1}, {1, 1}, {1, 3}, {2, 4}, {4, 3}, {2, 0}};
  for (const auto& [barrier, counts] : llvm::enumerate(users)) {
    const QByteArray node =
        QRegularExpression(QString(R"((n\d+) \[label="B%1 )").arg(barrier)).match(dot).captured(1).toUtf8();
    CHECK(dot.count("-> " + node + ' ') == counts.first);
    CHECK(dot.count(' ' + node + " ->") == counts.second);
  }
  const std::string map = wordsOf(llvm::cantFail(memorySheet(view)));
  for (const char* words : {"peak 17,536 bytes", "peak 11,392 bytes", "of 1,982,464"}) CHECK(has(map, words));
}

TEST_CASE("Every schedule of the corpus can be drawn", "[schedule-views][shared]") {
  std::size_t drawn = 0;
  for (const std::filesystem::path& file : filesBelow(sharedFile("corpus/npu"))) {
    if (!has(file.filename(), ".mlir")) continue;
    CAPTURE(file);
    const AnalysisPtr analysis = analyse(readMlir(readFile(file)));
    for (const CheckedSchedulePtr& checked : analysis->schedules) {
      const ScheduleView view{std::make_shared<const ScheduleIndex>(checked)};
      if (checked->schedule.tasks.empty()) continue;
      CHECK(has(wordsOf(lanesOf(view)), "Tasks and barriers"));
      for (const QString& memory : memoryNames(checked->schedule))
        CHECK(has(wordsOf(llvm::cantFail(memorySheet(view, {memory}))), "peak"));
      for (const Finding& finding : checked->findings) {
        const Graph graph = findingGraph(view, finding);
        CHECK(std::ranges::all_of(
            graph.edges, [&](const GraphEdge& edge) { return std::max(edge.from, edge.to) < graph.nodes.size(); }));
      }
      ++drawn;
    }
  }
  CHECK(drawn > 100);
}

} // namespace
} // namespace irscope::test
