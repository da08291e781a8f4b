#include "views/canvas/Canvas.h"

#include "tests/support/Catch.h"
#include "tests/views/graphviz/SampleGraphs.h"

namespace irscope::test {
namespace {

/// A canvas that selects what is picked, as the window does.
struct ShownChain {
  explicit ShownChain(std::uint32_t length) {
    canvas.resize(600, 300);
    canvas.show();
    canvas.setPicture(drawn(chainGraph(length)));
    QObject::connect(&canvas, &Canvas::picked, [this](const Pick& pick) {
      picked = pick.subject;
      canvas.setMarks({{picked}});
    });
  }

  bool sees(std::uint32_t node) const {
    return canvas.viewport().pixels.contains(*canvas.positionOf(nodeSubject(node)));
  }

  Canvas canvas;
  Subject picked;
};

TEST_CASE("A click picks, and a drag pans without picking", "[canvas]") {
  ShownChain shown(40);
  Canvas& canvas = shown.canvas;
  const QPoint second = *canvas.positionOf(nodeSubject(1));
  QTest::mouseClick(&canvas, Qt::LeftButton, {}, second);
  CHECK(shown.picked == nodeSubject(1));

  QTest::mousePress(&canvas, Qt::LeftButton, {}, {40, 200});
  QTest::mouseMove(&canvas, {40, 150});
  QTest::mouseRelease(&canvas, Qt::LeftButton, {}, {40, 150});
  CHECK(*canvas.positionOf(nodeSubject(1)) == second - QPoint(0, 50));
  CHECK(shown.picked == nodeSubject(1));

  QTest::mouseClick(&canvas, Qt::LeftButton, {}, {40, 150});
  CHECK(shown.picked.op == OpId::None);
}

TEST_CASE("Keys walk the graph, keep the selection in view, and fit", "[canvas]") {
  ShownChain shown(40);
  REQUIRE(shown.sees(0));
  REQUIRE_FALSE(shown.sees(29));
  for (int count = 0; count < 30; ++count) QTest::keyClick(&shown.canvas, Qt::Key_Down);
  CHECK(shown.picked == nodeSubject(29));
  CHECK(shown.sees(29));
  CHECK_FALSE(shown.sees(0));

  QTest::keyClick(&shown.canvas, Qt::Key_0);
  CHECK((shown.sees(0) && shown.sees(39)));
}

TEST_CASE("Zooming keeps the point under the pointer still", "[canvas]") {
  ShownChain shown(40);
  const QPoint before = *shown.canvas.positionOf(nodeSubject(3));
  const double scale = shown.canvas.viewport().scaleY();
  QWheelEvent wheel(before, before, {}, {0, 240}, Qt::NoButton, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(&shown.canvas, &wheel);
  CHECK(shown.canvas.viewport().scaleY() > 1.5 * scale);
  CHECK(std::abs(shown.canvas.positionOf(nodeSubject(3))->y() - before.y()) <= 1);
}

TEST_CASE("A tooltip shows markup as text", "[canvas]") {
  ShownChain shown(2);
  const QPoint at = *shown.canvas.positionOf(nodeSubject(0));
  QHelpEvent help(QEvent::ToolTip, at, shown.canvas.mapToGlobal(at));
  QApplication::sendEvent(&shown.canvas, &help);
  CHECK(QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText() == "<b>tip</b>");
  QToolTip::hideText();
}

} // namespace
} // namespace irscope::test
