#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "tests/support/LargeSchedule.h"
#include "tests/support/Programs.h"
#include "views/support/JobPool.h"

#include <QtWidgets>

#include <random>

namespace irscope::test {
namespace {

/// Works the window at random, and never waits for what it has started.
class ImpatientUser {
public:
  ImpatientUser(unsigned seed, std::vector<std::filesystem::path> files) : m_random(seed), m_files(std::move(files)) {
    // Dialogs and menus would block, so each is dismissed as it comes.
    QObject::connect(&m_dismisser, &QTimer::timeout, [] {
      if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
      auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
      if (box && box->button(QMessageBox::Discard))
        box->button(QMessageBox::Discard)->click();
      else if (QWidget* dialog = QApplication::activeModalWidget())
        dialog->close();
    });
    m_dismisser.start(5);
  }

  void act(WindowDriver& user) {
    Session& session = user.session();
    switch (m_random() % 12) {
    case 0: session.requestOpen({QString::fromStdString(pick(m_files))}); break;
    case 1: session.goTo(idAt<StepId>(m_random() % 14)); break;
    case 2: user.find<QAction>(m_random() % 2 ? "run.run" : "run.step").trigger(); break;
    case 3: pick(user.window.findChildren<QDockWidget*>())->raise(); break;
    case 4:
    case 5: clickSomewhere(user.window); break;
    case 6:
    case 7: selectSomething(session); break;
    default: triggerSomething(user.window);
    }
    QTest::qWait(static_cast<int>(m_random() % 4 == 0 ? m_random() % 40 : 0));
  }

private:
  template <typename List>
  typename List::value_type pick(const List& list) {
    return list[m_random() % list.size()];
  }

  void selectSomething(Session& session) {
    const auto side = static_cast<Side>(m_random() % 2);
    if (const SnapshotPtr& snapshot = session.frame().snapshot(side); snapshot && !snapshot->ops().empty())
      session.select({side, {snapshot->ops()[m_random() % snapshot->ops().size()]}});
  }

  void clickSomewhere(QWidget& window) {
    const QPoint at(static_cast<int>(m_random() % window.width()),
                    static_cast<int>(80 + m_random() % (window.height() - 80)));
    QWidget* target = window.childAt(at);
    if (!target) return;
    const QPointer<QWidget> alive = target;
    QTest::mouseClick(target, Qt::LeftButton, {}, target->mapFrom(&window, at));
    if (alive) QTest::keyClick(target, pick(std::array{Qt::Key_Down, Qt::Key_Right, Qt::Key_End, Qt::Key_Return}));
  }

  void triggerSomething(QWidget& window) {
    QAction* action = pick(window.findChildren<QAction*>(Qt::FindDirectChildrenOnly));
    if (action->objectName() != "file.quit" && action->objectName() != "view.dark") action->trigger();
  }

  std::mt19937 m_random;
  std::vector<std::filesystem::path> m_files;
  QTimer m_dismisser;
};

void workImpatiently(unsigned firstSeed, unsigned windows) {
  const TempFolder folder;
  const auto sample = projectFile("resources/samples/conv-block.mlir");
  const std::string log =
      runIrscopeOpt({sample, "-mlir-print-ir-after-all", "-canonicalize", "-linalg-generalize-named-ops",
                     "-one-shot-bufferize", "-convert-linalg-to-loops", "-convert-scf-to-cf"})
          .err;
  const std::vector files{sample,
                          projectFile("resources/samples/race.mlir"),
                          folder.write("passes.log", log),
                          folder.write("cut.log", log.substr(0, log.size() / 2)),
                          folder.write("large.mlir", largeSchedule(3000, 2)),
                          folder.path() / "missing.mlir"};
  for (unsigned seed = firstSeed; seed < firstSeed + windows; ++seed) {
    INFO("seed " << seed);
    ImpatientUser impatient(seed, files);
    WindowDriver user;
    for (int turn = 0; turn < 150; ++turn) {
      impatient.act(user);
      const Selection& selection = user.session().selection();
      const SnapshotPtr& snapshot = user.session().frame().snapshot(selection.side);
      REQUIRE(llvm::all_of(selection.ops, [&](OpId op) { return snapshot && snapshot->ops().contains(op); }));
    }
  }
  // The windows are gone in the middle of their work, which must end all the same.
  CHECK(waitForJobs(60'000));
}

} // namespace

TEST_CASE("Files can be switched and the window closed in the middle of any work", "[impatient]") {
  workImpatiently(0, 4);
}

TEST_CASE("The same, for much longer", "[impatient][.][slow]") { workImpatiently(100 + Catch::rngSeed(), 25); }

} // namespace irscope::test
