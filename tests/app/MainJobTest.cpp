#include "ir_model/npu/checks/Analysis.h"
#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/views/export/SvgText.h"
#include "views/canvas/Canvas.h"

#include <QtWidgets>

namespace irscope::test {
namespace {

/// Steps to the end of the `npu` pipeline with the keyboard, then back to the input and forwards again with the mouse.
void stepThroughPipeline(WindowDriver& user) {
  REQUIRE(user.find<QComboBox>("pipeline").currentText() == "npu");
  std::vector<std::string> texts{std::string(user.session().frame().after->source().bytes())};
  for (std::string pass; pass != "npu-assign-barriers";) {
    user.press(Qt::Key_F10);
    user.waitForStep(texts.size());
    const Step step = user.session().trace()->step(user.session().frame().step);
    INFO(step.messages);
    REQUIRE(!step.failed);
    pass = step.argument;
    texts.emplace_back(user.session().frame().after->source().bytes());
  }
  for (std::size_t step = texts.size() - 1; step-- > 0;) {
    user.clickTool("run.back");
    user.waitForStep(step);
    if (step > 0) CHECK(user.session().frame().after->source().bytes() == texts[step]);
  }
  for (std::size_t step = 1; step < texts.size(); ++step) {
    user.clickTool("run.step");
    user.waitForStep(step);
  }
  CHECK(user.session().frame().after->source().bytes() == texts.back());
}

void annotateAndExport(WindowDriver& user, const QString& pane, OpId op) {
  user.window.showPane(pane);
  Canvas& canvas = user.find<Canvas>(pane + ".after");
  user.session().select({Side::After, {op}});
  waitUntil([&] { return canvas.isVisible() && canvas.positionOf({Side::After, op}); }, "the picture");
  canvas.zoomToSelection();
  user.session().select({});
  QTest::mouseClick(&canvas, Qt::LeftButton, {}, *canvas.positionOf({Side::After, op}));
  REQUIRE(!user.session().selection().ops.empty());

  const QString note = "Look at this & tell me why <" + pane + ">";
  user.writeNote(note);
  waitUntil([&] {
    return llvm::any_of(user.session().notesOn(Side::After),
                        [&](const PlacedNote& each) { return each.text == note.toStdString(); });
  });
  const TempFolder folder;
  answerFileDialog(folder.path() / "picture.svg");
  user.find<QAction>("export." + pane).trigger();
  waitUntil([&] { return std::filesystem::exists(folder.path() / "picture.svg"); }, "the export");
  CHECK(svgText(QByteArray::fromStdString(readFile(folder.path() / "picture.svg"))).simplified().contains(note));
}

void doTheMainJob(WindowDriver& user) {
  stepThroughPipeline(user);
  const npu::AnalysisPtr analysis = npu::analyse(user.session().frame().after);
  REQUIRE(analysis->schedules.size() == 1);
  const npu::CheckedSchedule& checked = *analysis->schedules.front();
  CHECK(checked.isFullyChecked());
  for (const npu::Finding& finding : checked.findings) CHECK(finding.severity != Severity::Error);
  constexpr std::uint64_t cmxOf37XX = 1'982'464;
  CHECK(analysis->totals().cmxPeak <= cmxOf37XX);
  // More passes through CMX than it holds, so the work has really been tiled.
  CHECK(analysis->totals().dmaBytes > cmxOf37XX);

  annotateAndExport(user, "barriers", checked.schedule.tasks.front().op);
  const auto inCmx = [&](const npu::Buffer& buffer) {
    return analysis->snapshot->text(analysis->snapshot->op(buffer.op).text).find("<CMX_NN>") != std::string_view::npos;
  };
  annotateAndExport(user, "cmx", llvm::find_if(checked.schedule.buffers, inCmx)->op);
}

} // namespace

TEST_CASE("One click on a sample leads through the pipeline to an annotated export", "[main-job]") {
  WindowDriver user;
  QTest::mouseClick(&user.find<QAbstractButton>("conv-block.mlir"), Qt::LeftButton);
  waitUntil([&] { return user.session().frame().after != nullptr; });
  doTheMainJob(user);
}

TEST_CASE("Intel's GRU network goes through the pipeline to an annotated export", "[main-job][shared]") {
  WindowDriver user;
  answerFileDialog(sharedFile("samples/gru-source.mlir"));
  user.press(Qt::CTRL | Qt::Key_O);
  waitUntil([&] { return user.session().frame().after != nullptr; });
  doTheMainJob(user);
}

} // namespace irscope::test
