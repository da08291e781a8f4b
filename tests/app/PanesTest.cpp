#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "views/canvas/Canvas.h"

#include <QtWidgets>

namespace irscope::test {
namespace {

std::filesystem::path sample(const char* name) { return projectFile("resources/samples") / name; }

bool shows(WindowDriver& user, const char* pane) { return user.find<QWidget>(pane).isVisible(); }

} // namespace

TEST_CASE("The front tab suits the IR, unless the user chose another", "[panes]") {
  WindowDriver user;
  user.open(sample("conv-block.mlir"));
  waitUntil([&] { return shows(user, "dataflow"); }, "the dataflow of IR without a schedule");
  CHECK_FALSE(shows(user, "barriers"));
  CHECK_FALSE(shows(user, "find"));

  user.press(Qt::Key_F5);
  waitUntil([&] { return shows(user, "barriers"); }, "the barriers, once there is a schedule");

  user.window.showPane("cmx");
  user.open(sample("race.mlir"));
  waitUntil([&] { return user.find<Canvas>("cmx.after").picture() != nullptr; }, "the map");
  CHECK(shows(user, "cmx"));
}

TEST_CASE("A pane that was never shown can be exported", "[panes]") {
  const TempFolder folder;
  WindowDriver user;
  user.open(sample("race.mlir"));
  REQUIRE_FALSE(shows(user, "dataflow"));
  answerFileDialog(folder.path() / "flow.svg");
  user.find<QAction>("export.dataflow").trigger();
  waitUntil([&] { return std::filesystem::exists(folder.path() / "flow.svg"); }, "the export");
  CHECK(readFile(folder.path() / "flow.svg").find("VPURT.") != std::string::npos);
}

TEST_CASE("A pane can have the whole window, and give it back", "[panes]") {
  WindowDriver user;
  user.open(sample("race.mlir"));
  auto& barriers = user.find<QWidget>("barriers");
  const QSize usual = barriers.size();

  SECTION("by the keyboard") {
    barriers.setFocus();
    user.press(Qt::CTRL | Qt::Key_M);
  }
  SECTION("by a double click on its tab") {
    for (QTabBar* tabs : user.window.findChildren<QTabBar*>())
      if (tabs->isVisible() && tabs->tabText(0) == "Barriers")
        QTest::mouseDClick(tabs, Qt::LeftButton, {}, tabs->tabRect(0).center());
  }
  waitUntil([&] { return barriers.height() > 2 * usual.height(); }, "the pane to grow");
  CHECK_FALSE(shows(user, "text"));

  user.press(Qt::CTRL | Qt::Key_M);
  waitUntil([&] { return barriers.size() == usual; }, "the pane to shrink");
  CHECK(shows(user, "text"));
  CHECK(shows(user, "steps"));
}

} // namespace irscope::test
