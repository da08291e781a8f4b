#include "app/documents/Recovery.h"
#include "app/session/Notebook.h"
#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"

#include <QtWidgets>

namespace irscope::test {
namespace {

using Catch::Matchers::StartsWith;

/// The second pass puts a new op above the one that the tests annotate.
constexpr std::string_view passLog = R"(// -----// IR Dump After First (first) //----- //
module {
  %0 = x.kept {n = 1} : i32
}

// -----// IR Dump After Second (second) //----- //
module {
  %0 = x.new : i64
  %1 = x.kept {n = 1} : i32
}
)";

void chooseInMessageBox(QMessageBox::StandardButton button) {
  answerDialog(
      [button](QDialog& box) { QTest::mouseClick(dynamic_cast<QMessageBox&>(box).button(button), Qt::LeftButton); });
}

void openAndAnnotate(WindowDriver& user, const TempFolder& folder) {
  user.open(folder.write("passes.log", passLog));
  waitUntil([&] { return user.session().trace()->stepCount() == 2; });
  user.session().select({Side::After, {OpId{1}}});
  user.writeNote("why <b>this</b>?");
}

} // namespace

TEST_CASE("A file that cannot be opened says why, and what was open stays", "[documents]") {
  const TempFolder folder;
  WindowDriver user;
  user.open(projectFile("resources/samples/race.mlir"));
  const TracePtr before = user.session().trace();
  for (const auto& [path, cause] : {std::pair(folder.path() / "gone.mlir", "No such file"),
                                    {folder.write("nothing.mlir", ""), "empty"},
                                    {folder.write("a.out", std::string("\177ELF\0\0\0\1", 8)), "binary"},
                                    {folder.write("cut.irscope", "PK"), "damaged"}}) {
    user.session().requestOpen({QString::fromStdString(path)});
    waitUntil([&] { return user.message().find(path.filename()) != std::string::npos; });
    INFO(user.message());
    CHECK(user.message().find(cause) != std::string::npos);
    CHECK(user.session().trace() == before);
  }
}

TEST_CASE("A note and the selection follow their op through a pass, and undo takes the note away", "[documents]") {
  const TempFolder folder;
  WindowDriver user;
  openAndAnnotate(user, folder);
  user.session().goTo(StepId{2});
  user.waitForStep(2);
  waitUntil(
      [&] { return !user.session().notesOn(Side::After).empty() && user.session().selection().side == Side::After; });
  CHECK(user.session().notesOn(Side::After).front().op == OpId{2});
  CHECK(user.session().selection().first() == OpId{2});
  user.press(Qt::CTRL | Qt::Key_Z);
  CHECK(user.session().notesOn(Side::After).empty());
  CHECK(user.window.close());
}

TEST_CASE("Closing asks about unsaved notes, and a workspace brings them back", "[documents]") {
  const TempFolder folder;
  const auto saved = folder.path() / "work.irscope";
  {
    WindowDriver user;
    openAndAnnotate(user, folder);
    chooseInMessageBox(QMessageBox::Cancel);
    CHECK(!user.window.close());
    answerFileDialog(saved);
    user.press(Qt::CTRL | Qt::Key_S);
    waitUntil([&] { return user.window.windowTitle() == "work.irscope — IRScope"; });
    CHECK(user.window.close());
  }
  std::filesystem::remove(folder.path() / "passes.log");
  WindowDriver user;
  user.open(saved);
  CHECK(user.session().trace()->stepCount() == 2);
  CHECK(user.session().selection().first() == OpId{1});
  REQUIRE(user.session().notebook().annotations().size() == 1);
  CHECK(user.session().notebook().annotations().front().text == "why <b>this</b>?");
}

TEST_CASE("Notes come back after the window has died without closing", "[documents]") {
  const TempFolder folder;

  const auto hasCopy = [] {
    return !QDir(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/irscope/recovery",
                 "*.irscope")
                .entryList()
                .empty();
  };
  {
    WindowDriver user;
    openAndAnnotate(user, folder);
    waitUntil(hasCopy);
    CHECK(Recovery::orphans().empty());
  }
  REQUIRE(Recovery::orphans().size() == 1);
  MainWindow window;
  window.show();
  QTest::mouseClick(window.findChild<QAbstractButton*>(QFileInfo(Recovery::orphans().front()).fileName()),
                    Qt::LeftButton);
  waitUntil([&] { return window.session().notebook().annotations().size() == 1; });
  CHECK_THAT(window.windowTitle().toStdString(), StartsWith("passes.log •"));
  chooseInMessageBox(QMessageBox::Discard);
  CHECK(window.close());
  CHECK(!hasCopy());
}

TEST_CASE("The command palette finds a command and runs it", "[documents]") {
  WindowDriver user;
  const bool wasDark = user.find<QAction>("view.dark").isChecked();
  for (const bool dark : {!wasDark, wasDark}) {
    user.press(Qt::CTRL | Qt::SHIFT | Qt::Key_P);
    auto* query = QApplication::activeModalWidget()->findChild<QLineEdit*>();
    QTest::keyClicks(query, "theme dark");
    QTest::keyClick(query, Qt::Key_Return);
    waitUntil([&] { return user.find<QAction>("view.dark").isChecked() == dark; });
    CHECK((QApplication::palette().color(QPalette::Base).lightness() < 128) == dark);
  }
}

} // namespace irscope::test
