#include "views/text/TextView.h"

#include "ir_model/reader/Reader.h"
#include "tests/support/Catch.h"
#include "views/outline/OutlineModel.h"
#include "views/support/Strings.h"

#include <QAbstractItemModelTester>
#include <QTest>

#include <random>

namespace irscope {
namespace {

TextLayout layoutOf(std::string text, TextOptions options = {}, Language language = Language::Mlir, int width = 200) {
  const SnapshotPtr snapshot = readSnapshot(SourceText::fromString(std::move(text), "in", language));
  return {std::make_shared<TextDocument>(PerSide<SnapshotPtr>{nullptr, snapshot}, nullptr, TextMode::SideBySide),
          options,
          {1, 1},
          1.0 * width};
}

/// A row as it is drawn or, with `styles`, with a letter for the style of each character.
std::string drawn(const TextLayout& layout, std::uint32_t index = 0, bool styles = false) {
  const RowText text = layout.row(index)->cells[0]->text;
  QString all(text.width(), u' ');
  for (const Span& span : text.spans().subspan(1))
    all.replace(span.column, span.width,
                styles       ? QString(span.width, QLatin1Char("p.OvbsatnqcF"[static_cast<int>(span.style)]))
                : span.label ? span.label->leftJustified(span.width)
                             : toQString(layout.document().source(Side::After).slice(span.source)));
  QStringList lines;
  for (std::uint32_t number = 0; number < text.lineCount(); ++number) {
    const RowText::Line line = text.line(number);
    lines += QString(line.indent, u' ') + all.sliced(line.begin, line.end - line.begin);
  }
  return lines.join('\n').toStdString();
}

TEST_CASE("Each language is highlighted", "[text]") {
  CHECK(drawn(layoutOf(R"(%0 = a.b @f {k = 1, s = "x"} : tensor<4xf32, #e> loc(#l) // c)"), 0, true) ==
        /*             */ "vv . OOO ss .p . n. p . qqq. . tttttttttttt. aat ccccccc cc c");
  const TextLayout llvmIr = layoutOf("define void @f() {\nbb:\n  %x = add i32 1, 2 ; c\n}", {}, Language::LlvmIr);
  CHECK(drawn(llvmIr, 1, true) == "bb.");
  CHECK(drawn(llvmIr, 2, true) == "  vv . OOO ttt n. n c c");
  CHECK(drawn(layoutOf("$eax = MOV32ri 1 ; c", {}, Language::MachineIr), 0, true) == "vvvv . OOOOOOO n c c");
}

TEST_CASE("Locations, types and constants are abridged", "[text]") {
  const std::string op = "t.op : memref<4xf16, {order = #NCHW}, @CMX_NN>, tensor<2xf16> loc(#l)\n#l = loc(unknown)";
  const TextLayout abridged = layoutOf(op, {.hideLocations = true, .shortenTypes = true});
  CHECK(drawn(abridged) == "t.op : memref<4xf16, …>, tensor<2xf16>");
  CHECK(abridged.rows().size() == 1);
  CHECK(drawn(layoutOf("t.c dense<\"0x" + std::string(2'000'000, 'A') + "\"> : i8")) ==
        "t.c dense<\"0xAAAAAAAAAAAAAAAAAAAAA … 2.0 MB > : i8");
}

TEST_CASE("Rows wrap between clauses", "[text]") {
  CHECK(drawn(layoutOf("  t.op ins(1, 2 : i32, i32) outs(3, 4 : i32, i32)", {}, Language::Mlir, 50)) ==
        "  t.op ins(1, 2 : i32, i32) \n      outs(3, 4 : i32, i32)");
}

std::string randomText(std::mt19937& random) {
  static const std::vector<std::string> pieces{"%a = t.op ",
                                               "t.use %a ",
                                               "{\n",
                                               "}\n",
                                               "\n",
                                               "\n",
                                               "\n",
                                               "   ",
                                               "\t",
                                               "loc(",
                                               ")",
                                               "memref<4xf32, ",
                                               ">",
                                               "\"",
                                               "日本",
                                               "\xff",
                                               "// c",
                                               "^bb0:",
                                               "dense<[",
                                               "1.0, ",
                                               "#l = loc(unknown)\n",
                                               "\r\n",
                                               std::string(300, 'x'),
                                               std::string(5000, ' ')};
  std::string text;
  for (int count = random() % 120; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST_CASE("Any text survives any keys and clicks, with the caret kept in view", "[text]") {
  std::mt19937 random(7);
  TextView view;
  view.resize(640, 240);
  view.show();
  for (int round = 0; round < 120; ++round) {
    const std::string text = randomText(random);
    CAPTURE(round);
    const PerSide<SnapshotPtr> snapshots{readMlir(text.substr(text.size() / 3) + randomText(random)), readMlir(text)};
    view.setOptions({random() % 4 > 0, random() % 2 > 0, random() % 2 > 0, random() % 2 > 0});
    view.setDocument(
        std::make_shared<TextDocument>(snapshots, round % 5 ? computeDiff(snapshots.before, snapshots.after) : nullptr,
                                       static_cast<TextMode>(round % 3)));
    for (int action = 0; action < 40; ++action) {
      const auto modifiers = std::array{Qt::NoModifier, Qt::ShiftModifier, Qt::ControlModifier}[random() % 3];
      switch (random() % 8) {
      case 0:
        QTest::mouseClick(view.viewport(), Qt::LeftButton, modifiers, QPoint(random() % 620, random() % 220));
        break;
      case 1: random() % 2 ? view.foldAtCaret() : view.unfoldAtCaret(); break;
      case 2: random() % 2 ? view.switchSide() : view.goToChange(random() % 2); break;
      case 3:
        view.goTo({Side::After, static_cast<std::uint32_t>(random() % (text.size() + 1))});
        REQUIRE(view.rectOf(view.caret()));
        break;
      default: QTest::keyClick(&view, static_cast<Qt::Key>(Qt::Key_Home + (random() % 8)), modifiers);
      }
      REQUIRE(view.caret().offset <= snapshots[view.caret().side]->source().bytes().size());
      if (action % 10 == 0) view.grab();
    }
  }
}

TEST_CASE("The first change is in view, however long the line before it", "[text]") {
  std::string signature = "func.func @f(%0: f32";
  for (int index = 1; index < 500; ++index) signature += llvm::formatv(", %{0}: f32", index);
  const PerSide<SnapshotPtr> snapshots{readMlir(signature + ") {\nreturn\n}"),
                                       readMlir(signature + ") {\nt.new\nreturn\n}")};
  TextView view;
  view.resize(600, 300);
  view.show();
  view.setDocument(
      std::make_shared<TextDocument>(snapshots, computeDiff(snapshots.before, snapshots.after), TextMode::SideBySide));
  CHECK(view.rectOf({Side::After, snapshots.after->op(OpId{1}).text.begin}));
}

TEST_CASE("The outline finds every op, and has no long level", "[outline]") {
  std::string text = "module {\nt.big {\n";
  for (int index = 0; index < 1500; ++index) text += "t.inner\n";
  text += "}\n";
  for (int index = 0; index < 1200; ++index) text += index % 7 ? "t.leaf\n" : "t.holder {\nt.inner\n}\n";
  const SnapshotPtr snapshot = readMlir(text + "}\n");
  OutlineModel model;
  model.setSnapshot(snapshot);
  CHECK(llvm::all_of(snapshot->ops(), [&](OpId op) {
    const QModelIndex index = model.indexOf(op);
    return model.opAt(index) == op && model.rowCount(index.parent()) <= 1000;
  }));
  CHECK(model.index(1, 0, model.index(0, 0)).data() == "500 ops from t.holder");
  const QAbstractItemModelTester tester(&model, QAbstractItemModelTester::FailureReportingMode::Fatal);
}

} // namespace
} // namespace irscope
