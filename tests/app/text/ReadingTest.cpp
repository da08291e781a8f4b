#include "tests/app/text/TextDriver.h"
#include "tests/support/Programs.h"
#include "views/inspector/Inspector.h"
#include "views/outline/OutlineView.h"

#include <QtWidgets>

namespace irscope::test {
namespace {

constexpr std::string_view program = R"(#map = affine_map<(d0) -> (d0 + 7)>
func.func private @leaf()
func.func @main(%in: f32) -> f32 {
  %sum = arith.addf %in, %in {layout = #map, s = "<b>x</b>"} : f32 loc(#where)
  func.call @leaf() : () -> ()
  %product = arith.mulf %sum, %in : f32
  return %product : f32
}
#where = loc("dense_1")
)";

std::string filler(std::string_view dialect, int count) {
  std::string text;
  for (int index = 0; index < count; ++index) text += llvm::formatv("  {0}.op{1}\n", dialect, index);
  return text;
}

std::string dump(std::string_view pass, const std::string& body) {
  return llvm::formatv("// -----// IR Dump After P ({0}) ('builtin.module' operation) //----- //\nmodule {{\n{1}}\n\n",
                       pass, body);
}

/// Step 2 changes an op near the top and adds one far below; step 3 adds many at the top.
std::string threeSteps() {
  const std::string second = "  t.first {size = 8}\n" + filler("a", 200) + "  t.fresh\n" + filler("b", 200);
  return dump("one", "  t.first {size = 4}\n" + filler("a", 200) + filler("b", 200)) + dump("two", second) +
         dump("three", filler("c", 90) + second);
}

std::string clipboardText() { return QGuiApplication::clipboard()->text().toStdString(); }

TEST_CASE("The text, the outline and the inspector share the selection", "[text]") {
  TextDriver user;
  user.openText(program);
  user.click("arith.addf");
  CHECK(user.selectedName() == "arith.addf");

  auto& outline = user.find<OutlineView>("outline");
  waitUntil([&] { return outline.currentIndex().data() == "%sum = arith.addf"; });
  auto& inspector = user.find<Inspector>("inspector");
  waitUntil([&] { return inspector.toPlainText().contains("Layer dense_1"); });
  CHECK(inspector.toPlainText().contains("layout = affine_map<(d0) -> (d0 + 7)>"));
  CHECK(inspector.toPlainText().contains("\"<b>x</b>\""));

  QTextCursor link = inspector.document()->find("arith.mulf");
  link.movePosition(QTextCursor::Left, QTextCursor::MoveAnchor, 1);
  QTest::mouseClick(inspector.viewport(), Qt::LeftButton, {}, inspector.cursorRect(link).center() + QPoint(8, 0));
  CHECK(user.caretLine() == 6);

  QTest::keyClick(&outline, Qt::Key_Down);
  CHECK(user.caretLine() == 7);
  user.view.setFocus();
  user.press(Qt::Key_Up);
  CHECK(user.selectedName() == "arith.mulf");
  user.press(Qt::Key_Escape);
  CHECK(user.selectedName().empty());
}

TEST_CASE("Keys lead to definitions, uses and lines, and back", "[text]") {
  TextDriver user;
  user.openText(program);
  user.click("%sum, ");
  user.press(Qt::Key_F12);
  user.waitForLine(4);
  user.clickAt(user.pointOf("@leaf() :"), Qt::ControlModifier);
  user.waitForLine(2);
  user.press(Qt::ALT | Qt::Key_Left);
  CHECK(user.caretLine() == 5);
  user.press(Qt::ALT | Qt::Key_Left);
  CHECK(user.caretLine() == 6);
  user.press(Qt::ALT | Qt::Key_Right);
  CHECK(user.caretLine() == 5);

  user.click("#map =");
  user.press(Qt::SHIFT | Qt::Key_F12);
  user.waitForLine(4);
  CHECK(user.view.marks().occurrences.after->size() == 2);

  answerDialog([](QDialog& dialog) {
    QTest::keyClicks(dialog.findChild<QSpinBox*>(), "7");
    QTest::keyClick(&dialog, Qt::Key_Return);
  });
  user.press(Qt::CTRL | Qt::Key_G);
  user.waitForLine(7);
}

TEST_CASE("Hovering spells out a location, as plain text", "[text]") {
  TextDriver user;
  user.openText("t.op loc(#l)\n#l = loc(\"<script>\")\n");
  const QPoint point = user.pointOf("#l)");
  QHelpEvent hover(QEvent::ToolTip, point, user.view.viewport()->mapToGlobal(point));
  QApplication::sendEvent(user.view.viewport(), &hover);
  waitUntil([] { return QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText() == "loc(\"<script>\")"; });
}

TEST_CASE("Copying gives the original text, whatever is hidden", "[text]") {
  TextDriver user;
  const std::string op =
      "%w = t.c dense<\"0x" + std::string(9000, 'A') + "\"> : memref<4xf32, strided<[1], offset: 2>> loc(\"é\")";
  user.openText(op + "\nt.next\n");
  user.run("hide-locations");
  user.run("shorten-types");
  CHECK(user.layout().row(0)->cells[0]->text.width() < 80);
  user.click("t.c");
  user.press(Qt::CTRL | Qt::Key_C);
  CHECK(clipboardText() == op);

  QTest::mousePress(user.view.viewport(), Qt::LeftButton, {}, user.pointOf("dense"));
  QTest::mouseMove(user.view.viewport(), user.pointOf("next"));
  QTest::mouseRelease(user.view.viewport(), Qt::LeftButton, {}, user.pointOf("next"));
  user.press(Qt::SHIFT | Qt::Key_Left);
  user.press(Qt::CTRL | Qt::Key_C);
  CHECK(clipboardText() == op.substr(9) + "\nt");

  user.clickAt(user.pointOf(std::string(30, 'A') + '"'));
  CHECK(user.layout().row(0)->cells[0]->text.width() > 9000);
}

TEST_CASE("Regions fold, and open for a search that ends inside", "[text]") {
  TextDriver user;
  user.openText(program);
  user.click("arith.mulf");
  user.press(Qt::CTRL | Qt::Key_BracketLeft);
  CHECK(!user.isInView("arith.mulf"));
  const QPoint arrow(static_cast<int>(user.layout().geometry(0).fold) + 4, user.pointOf("@main").y());
  user.clickAt(arrow);
  CHECK(user.isInView("arith.mulf"));
  user.clickAt(arrow);
  CHECK(!user.isInView("arith.mulf"));

  user.press(Qt::CTRL | Qt::Key_F);
  auto& pattern = user.find<QLineEdit>("search-pattern");
  auto& count = user.find<QLabel>("search-count");
  QTest::keyClicks(&pattern, "arith.(add|mul)");
  waitUntil([&] { return count.text() == "No matches"; });
  QTest::mouseClick(&user.find<QToolButton>("search-is-regex"), Qt::LeftButton);
  waitUntil([&] { return count.text() == "1 of 2"; });
  CHECK(user.isInView("arith.mulf"));
  user.press(Qt::Key_F3);
  CHECK(user.view.textToCopy() == "arith.mul");
  QTest::keyClick(&pattern, Qt::Key_Return);
  CHECK(count.text() == "1 of 2");
  QTest::keyClicks(&pattern, "(");
  waitUntil([&] { return count.text() == "Bad pattern"; });
}

TEST_CASE("Diagnostics and notes stand below their rows", "[text]") {
  TextDriver user;
  user.openText("%a = t.first : i32\nt.second %a, (1, ]\n");
  const auto remarks = [&](std::uint32_t row) { return user.layout().row(row)->cells[0]->remarks; };
  REQUIRE(!remarks(1).empty());
  CHECK(remarks(1).front().severity == Severity::Error);
  user.click("t.first");
  user.writeNote("look <here>");
  waitUntil([&] { return !remarks(0).empty(); });
  CHECK(remarks(0).front().text == "look <here>");
}

TEST_CASE("A step shows its changes, with the rest collapsed", "[text]") {
  TextDriver user;
  user.openText(threeSteps(), "passes.log");
  user.goToStep(1);
  CHECK(user.find<QLabel>("change-summary").text().startsWith("No IR before: "));
  user.goToStep(2);
  CHECK(user.find<QLabel>("change-summary").text().contains("1 t.fresh added"));
  CHECK(user.pointOf("t.first", Side::Before).y() == user.pointOf("t.first").y());
  const Cell first = *user.layout().row(1)->cells[1];
  CHECK(first.fileLine == 408);
  REQUIRE(first.differences.size() == 1);
  CHECK(user.layout().document().source(Side::After).slice(first.differences[0]) == "8");

  user.press(Qt::Key_F7);
  CHECK(user.selectedName() == "t.first");
  user.press(Qt::Key_F7);
  CHECK(user.selectedName() == "t.fresh");
  user.press(Qt::SHIFT | Qt::Key_F7);
  user.press(Qt::Key_F6);
  CHECK(user.session().selection().side == Side::Before);

  CHECK(!user.isInView("a.op3\n"));
  user.clickAt(user.pointOf("a.op2\n") + QPoint(0, static_cast<int>(user.layout().lineHeight())));
  CHECK(user.isInView("a.op3\n"));

  user.press(Qt::CTRL | Qt::Key_2);
  waitUntil([&] { return user.layout().columnCount() == 1; });
  CHECK(user.pointOf("t.first", Side::Before).y() < user.pointOf("t.first").y());
}

TEST_CASE("The selected op keeps its place on screen from step to step", "[text]") {
  TextDriver user;
  user.openText(threeSteps(), "passes.log");
  user.goToStep(2);
  user.run("collapse-unchanged");
  QScrollBar* strip = user.view.verticalScrollBar();
  QTest::mouseClick(strip, Qt::LeftButton, {}, strip->rect().center());
  user.click("t.fresh");
  const int height = user.pointOf("t.fresh").y();
  user.goToStep(3);
  waitUntil([&] { return user.session().selection().side == Side::After; });
  CHECK(user.selectedName() == "t.fresh");
  CHECK(user.pointOf("t.fresh").y() == height);

  user.run("blame");
  const auto blamed = [&] {
    return user.layout().row(user.layout().positionOf(user.placeOf("t.fresh")).index)->cells[1]->blame;
  };
  waitUntil([&] { return blamed().has_value(); });
  REQUIRE(indexOf(*blamed()) == 2);
  user.clickAt({static_cast<int>(user.layout().geometry(1).left) + 10, user.pointOf("t.fresh").y()});
  user.waitForStep(2);
}

TEST_CASE("The diff is exported with its note", "[text]") {
  TextDriver user;
  user.openText(threeSteps(), "passes.log");
  user.goToStep(2);
  user.click("t.fresh");
  user.writeNote("why <this>?");
  waitUntil([&] { return !user.session().notesOn(Side::After).empty(); });
  const auto path = user.folder.path() / "diff.svg";
  answerFileDialog(path);
  user.run("export.diff");
  waitUntil([&] { return std::filesystem::exists(path); });
  const std::string svg = readFile(path);
  for (const char* text : {">t.fresh<", "why &lt;this&gt;?", "194 unchanged lines"})
    CHECK(svg.find(text) != std::string::npos);
}

TEST_CASE("A text opens at its first op, past a long list of aliases", "[text]") {
  std::string aliases;
  for (int index = 0; index < 100; ++index) aliases += llvm::formatv("#loc{0} = loc(unknown)\n", index);
  TextDriver user;
  user.openText(aliases + "module {\n" + filler("a", 100) + "}\n");
  CHECK(user.view.top().index == 100);
}

TEST_CASE("The pictures of a tiling step and a bufferization step", "[.][tour]") {
  for (const auto& [pipeline, picture] :
       {std::pair("tile", "tiling-step"), std::pair("bufferize", "bufferization-step")}) {
    TextDriver user;
    const auto input = user.folder.write("dense.mlir", R"(
      func.func @dense(%x: tensor<512x1024xf32>, %w: tensor<1024x1024xf32>) -> tensor<512x1024xf32> {
        %zero = arith.constant 0.0 : f32
        %empty = tensor.empty() : tensor<512x1024xf32>
        %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<512x1024xf32>) -> tensor<512x1024xf32>
        %y = linalg.matmul ins(%x, %w : tensor<512x1024xf32>, tensor<1024x1024xf32>)
                           outs(%init : tensor<512x1024xf32>) -> tensor<512x1024xf32>
        return %y : tensor<512x1024xf32>
      })");
    const auto run = user.folder.path() / "run.irscope";
    REQUIRE(runIrscope({"run", input, "--pipeline", pipeline, "--save", run}).status == 0);
    user.open(run);
    std::uint32_t step = 1;
    while (step < user.session().trace()->stepCount() &&
           !user.session().trace()->step(idAt<StepId>(step)).argument.ends_with(pipeline))
      ++step;
    user.goToStep(step);
    REQUIRE(!user.layout().document().changes().empty());

    TextPane pane;
    pane.resize(1280, 640);
    pane.setContent(user.pane.content());
    pane.show();
    waitUntil([&] { return pane.isCurrent(); });
    QCoreApplication::processEvents();
    const TextLayout& layout = *pane.view().textLayout();
    const int lines = layout.distance({}, layout.advance({}, 100), 100).value_or(0) + 1;
    pane.resize(1280, pane.view().y() + static_cast<int>(lines * layout.lineHeight()) + 4);
    pane.view().clearFocus();
    if (const QString folder = qEnvironmentVariable("IRSCOPE_SCREENSHOTS"); !folder.isEmpty())
      CHECK(pane.grab().save(folder + '/' + picture + ".png"));
  }
}

TEST_CASE("Zooming keeps the top row", "[text]") {
  TextDriver user;
  user.openText("module {\n" + filler("a", 500) + "}\n");
  user.press(Qt::Key_PageDown);
  const LinePosition top = user.view.top();
  const double height = user.layout().lineHeight();
  CHECK(top.index > 0);
  user.press(Qt::CTRL | Qt::Key_Plus);
  CHECK(user.layout().lineHeight() > height);
  CHECK(user.view.top() == top);
  user.press(Qt::CTRL | Qt::Key_End);
  CHECK(user.isInView("}"));
}

} // namespace
} // namespace irscope::test
