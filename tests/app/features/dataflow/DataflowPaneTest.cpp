#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/support/Programs.h"
#include "tests/views/export/SvgText.h"
#include "views/canvas/Canvas.h"

#include <llvm/Support/FormatVariadic.h>

namespace irscope::test {
namespace {

struct DataflowWindow : WindowDriver {
  void openText(const std::string& text) { open(files.write("model.mlir", text)); }

  Canvas& canvas() { return find<Canvas>("dataflow-canvas"); }
  /// Does something, and waits for the picture that comes of it.
  void redrawnBy(const std::function<void()>& action) {
    const PicturePtr old = canvas().picture();
    action();
    waitUntil([&] { return canvas().picture() && canvas().picture() != old; }, "a new graph");
  }
  void show() {
    redrawnBy([&] { window.showPane("dataflow"); });
  }
  QPoint at(std::uint32_t op) { return canvas().positionOf({Side::After, idAt<OpId>(op)}).value(); }
  std::string status() { return find<QLabel>("dataflow-status").text().toStdString(); }

  TempFolder files;
};

std::string chain(int length, const std::function<int(int)>& secondOperand) {
  std::string text = "func.func @f(%0: f32) {\n";
  for (int index = 1; index <= length; ++index)
    text += "  %" + std::to_string(index) + " = arith.addf %" + std::to_string(index - 1) + ", %" +
            std::to_string(secondOperand(index)) + " : f32\n";
  return text + "  t.last %" + std::to_string(length) + "\n}\n";
}

} // namespace

TEST_CASE("The dataflow graph shares the selection, opens groups and traces producers", "[dataflow]") {
  DataflowWindow app;
  app.openText("func.func @f(%x: f32) {\n%0 = t.map %x {\n^bb0(%e: f32):\n%1 = t.neg %e\nt.yield %1\n}\nt.use "
               "%0\nt.other %x\n}\n");
  app.show();
  CHECK(app.status().starts_with("4 nodes"));
  QTest::mouseClick(&app.canvas(), Qt::LeftButton, {}, app.at(4));
  CHECK(app.session().selection().ops == std::vector{OpId{4}});

  app.redrawnBy([&] { QTest::mouseDClick(&app.canvas(), Qt::LeftButton, {}, app.at(1)); });
  CHECK(app.status().starts_with("6 nodes"));

  app.session().select({Side::After, {OpId{4}}});
  app.redrawnBy([&] { app.press(Qt::CTRL | Qt::ALT | Qt::Key_P); });
  CHECK(app.status() == "3 nodes");
}

TEST_CASE("Searching a large graph opens the way to the op", "[dataflow]") {
  DataflowWindow app;
  app.openText(chain(5000, [](int index) { return index - 1; }));
  app.show();
  QLineEdit& search = app.find<QLineEdit>("dataflow-search");
  app.redrawnBy([&] { QTest::keyClicks(&search, "T.LAST\r"); });
  REQUIRE(app.session().selection().ops == std::vector{OpId{5001}});
  CHECK(app.canvas().rect().contains(app.at(5001)));
}

TEST_CASE("Control flow is drawn for the function with the selection, or its absence explained", "[dataflow]") {
  DataflowWindow app;
  app.openText("func.func @f() {\nreturn\n}\n");
  app.find<QAction>("show-control-flow").trigger();
  waitUntil([&] { return app.canvas().message().contains("more than one block"); }, "the reason");
  app.redrawnBy([&] {
    app.openText(
        "func.func @f() {\ncf.br ^a\n^a:\nreturn\n}\nfunc.func @g() {\ncf.br ^a\n^a:\ncf.br ^b\n^b:\nreturn\n}\n");
  });
  CHECK(app.status() == "2 blocks");
  app.redrawnBy([&] { app.session().select({Side::After, {OpId{4}}}); });
  CHECK(app.status() == "3 blocks");
}

TEST_CASE("Dataflow and control flow are exported with users' text intact", "[dataflow]") {
  const TempFolder files;
  const std::string input = files.write("in.mlir", "func.func @\"<b>|{é}\"(%x: i1) {\n%0 = arith.xori %x, %x : i1 "
                                                   "loc(\"]]>&名\")\ncf.br ^next\n^next:\nreturn\n}\n");
  const auto exported = [&](const std::string& view) {
    REQUIRE(runIrscope({"export", input, "--view", view, "-o", files.path() / "out.svg"}).status == 0);
    return svgText(QByteArray::fromStdString(readFile(files.path() / "out.svg")));
  };
  const QString dataflow = exported("dataflow");
  for (const char* words : {"<b>|{é}", "arith.xori", "]]>&名", "i1"}) CHECK(dataflow.contains(words));
  CHECK(exported("cfg").contains("^next"));
}

TEST_CASE("Time until the first graph", "[.][benchmark][dataflow]") {
  const auto measure = [](const std::string& name, const std::string& text) {
    DataflowWindow app;
    const std::filesystem::path file = app.files.write("model.mlir", text);
    QElapsedTimer timer;
    timer.start();
    app.open(file);
    const qint64 opened = timer.restart();
    app.show();
    llvm::outs() << llvm::formatv("{0,-42} open {1,4} ms, graph {2,4} ms  {3}\n", name, opened, timer.elapsed(),
                                  app.status());
  };
  for (const auto& path : filesBelow(sharedFile("corpus/models"))) measure(path.filename(), readFile(path));
  measure("500,000-op chain", chain(500'000, [](int index) { return index / 2; }));
  measure("10,000 ops with long skip edges", chain(10'000, [](int index) { return index * 7919 % 10'007 % index; }));
  measure("100 ops that use each value twice", chain(100, [](int index) { return index - 1; }));
}

} // namespace irscope::test
