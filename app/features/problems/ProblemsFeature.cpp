#include "app/features/Features.h"
#include "app/features/schedule/FindingPicture.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/npu/checks/Wording.h"
#include "views/problems/ProblemsPane.h"
#include "views/problems/StepFigures.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

#include <QAction>

namespace irscope {
namespace {

/// The steps are checked in turns of this length, so that the table fills as they go.
constexpr std::chrono::milliseconds scanTurn{300};

/// Works only while its pane shows: checking every step of a long log is not free.
class Problems : public QObject {
public:
  explicit Problems(Workbench& workbench)
      : QObject(workbench.window()), m_workbench(workbench), m_session(workbench.session()), m_pane(new ProblemsPane) {
    workbench.addPane("problems", "Problems", PanePlace::Bottom, m_pane);
    addCommands();
    connect(&m_session, &Session::frameChanged, this, &Problems::forgetProblems);
    connect(&m_session, &Session::targetChanged, this, &Problems::forgetProblems);
    connect(&m_session, &Session::targetChanged, this, &Problems::forgetSteps);
    connect(&m_session, &Session::traceReplaced, this, [this] {
      if (m_scanned.lock() != m_session.lastingTrace()) forgetSteps();
    });
    connect(&m_session, &Session::stepsChanged, this, [this] {
      m_hasStepsLeft = true;
      scanSteps();
    });
    connect(m_pane, &ProblemsPane::shown, this, [this] { listProblemsOfFrame(); });
    connect(m_pane, &ProblemsPane::shown, this, &Problems::scanSteps);
    connect(m_pane, &ProblemsPane::currentProblemChanged, this, &Problems::followCurrentProblem);
    connect(m_pane, &ProblemsPane::problemPicked, this, &Problems::select);
    connect(&m_pane->steps(), &StepFigures::stepRequested, this, &Problems::goTo);
    forgetProblems();
  }

private:
  void addCommands() {
    m_workbench.addCommand(Menu::Go, "next-problem", "Next Problem", Qt::Key_F8, [this] { pickNeighbour(1); });
    m_workbench.addCommand(Menu::Go, "previous-problem", "Previous Problem", Qt::SHIFT | Qt::Key_F8,
                           [this] { pickNeighbour(-1); });
    QAction* firstFailing =
        m_workbench.addCommand(Menu::Go, "first-failing-step", "First Failing Step", Qt::CTRL | Qt::Key_F8, [this] {
          m_wantsFailingStep = true;
          m_workbench.showPane("problems");
          scanSteps();
          answerWishes();
        });
    firstFailing->setToolTip("Go to the first step whose NPU schedule has an error (Ctrl+F8)");
    m_draw = m_workbench.addCommand(Menu::View, "draw-finding", "Draw This Finding", {}, [this] {
      const Problem problem = *m_pane->currentProblem();
      select(problem);
      showFindingPicture(m_workbench, problem.side, problem.schedule, *problem.finding);
    });
    m_draw->setIconText("Draw");
    m_note = m_workbench.addCommand(Menu::Edit, "note-problem", "Note from This Problem…", {}, [this] {
      const Problem problem = *m_pane->currentProblem();
      select(problem);
      m_session.requestNote(problem.message);
    });
    m_note->setIconText("Make a Note…");
    for (QAction* action : {m_draw, m_note, firstFailing}) m_pane->addButton(action);
  }

  void select(const Problem& problem) { m_session.select({problem.side, problem.ops}); }

  void goTo(StepId step) {
    if (m_session.trace() != m_session.lastingTrace())
      m_session.endDetour(step);
    else if (step != m_session.currentStep() || m_session.frame().isComparison)
      m_session.goTo(step);
  }

  void pickNeighbour(int direction) {
    m_wantedDirection = direction;
    m_workbench.showPane("problems");
    listProblemsOfFrame();
    answerWishes();
  }

  /// Carries out what the user asked for before the answer was known.
  void answerWishes() {
    if (m_wantedDirection != 0 && m_isListed) m_pane->pickNeighbour(std::exchange(m_wantedDirection, 0));
    const std::optional<StepId> failing = m_check ? m_check->firstFailingStep() : std::nullopt;
    if (!m_wantsFailingStep || (!failing && m_scanning.isRunning())) return;
    m_wantsFailingStep = false;
    if (failing)
      goTo(*failing);
    else
      m_session.report(Severity::Note, "No step has an NPU schedule in which the checks find an error.");
  }

  void forgetProblems() {
    const Frame& frame = m_session.frame();
    m_listing.cancel();
    m_isListed = false;
    // The result of one step is the input of the next, so its analysis is kept until that has been asked for.
    const std::vector<npu::AnalysisPtr> former = m_pane->problems().analyses;
    m_pane->setProblems({.verdict = frame.before || frame.after ? "Checking…"
                                    : m_session.trace()         ? frame.afterMissing
                                                                : "Open a file to check it."});
    markCurrentStep();
    listProblemsOfFrame(former);
  }

  void listProblemsOfFrame(const std::vector<npu::AnalysisPtr>& former = {}) {
    const Frame& frame = m_session.frame();
    if (m_isListed || m_listing.isRunning() || !m_pane->isVisible() || (!frame.before && !frame.after)) return;
    m_listing.start(
        [former, before = frame.before, after = frame.after, trace = m_session.trace(), step = frame.step,
         target = m_session.target().toStdString()](const std::stop_token& stop) -> ProblemList {
          llvm::Expected<npu::Target> fallback = npu::fallbackTarget(*trace, step, target);
          if (!fallback)
            return {ProblemList::Tone::Doubtful, "Not checked.", toQString(llvm::toString(fallback.takeError()))};
          return listProblems(before, after, *fallback, stop);
        },
        [this](ProblemList list) {
          m_isListed = true;
          m_pane->setProblems(std::move(list));
          answerWishes();
        });
  }

  void followCurrentProblem() {
    const Problem* problem = m_pane->currentProblem();
    m_note->setEnabled(problem != nullptr);
    m_draw->setEnabled(problem && problem->finding &&
                       !(problem->finding->tasks.empty() && problem->finding->barriers.empty()));
    if (!problem || !problem->finding || problem->side != Side::After || !m_check || !showsScannedStep()) return;
    const StepId step = m_session.frame().step;
    if (const StepId first = m_check->firstStepWith(problem->finding->identity, step); first != step)
      m_pane->setRemark(toQString("It has been there since " + npu::describe(*m_session.trace(), first) + "."));
  }

  bool showsScannedStep() const { return m_session.trace() == m_scanned.lock() && !m_session.frame().isComparison; }

  void markCurrentStep() {
    if (showsScannedStep()) m_pane->steps().setCurrentStep(m_session.frame().step);
  }

  void forgetSteps() {
    m_scanning.cancel();
    m_workbench.hideProgress("problems");
    m_scanned = m_session.lastingTrace();
    m_hasStepsLeft = true;
    m_check.reset();
    // A target that cannot be loaded is reported with the frame's problems.
    if (const auto target = llvm::expectedToOptional(npu::chosenTarget(m_session.target().toStdString())))
      m_check.emplace(*target, npu::Stage::Bufferized);
    const QSignalBlocker quiet(m_pane->steps());
    m_pane->steps().clear();
    m_pane->steps().hide();
    scanSteps();
  }

  void scanSteps() {
    const TracePtr trace = m_scanned.lock();
    if (!trace || !m_check || !m_hasStepsLeft || m_scanning.isRunning() || !(m_pane->isVisible() || m_wantsFailingStep))
      return;
    m_hasStepsLeft = false;
    m_scanning.start(
        [trace, check = *m_check](const std::stop_token& stop) mutable {
          const bool caughtUp = check.advance(*trace, stop, scanTurn);
          return std::pair(std::move(check), caughtUp);
        },
        [this, trace](std::pair<npu::TraceCheck, bool> result) {
          m_check = std::move(result.first);
          m_hasStepsLeft |= !result.second;
          m_pane->steps().extend(*trace, *m_check);
          m_pane->steps().setVisible(trace->stepCount() > 0 && !m_check->steps().empty());
          markCurrentStep();
          followCurrentProblem();
          scanSteps();
          showScanProgress(*trace, !result.second && m_scanning.isRunning());
          answerWishes();
        });
  }

  void showScanProgress(const Trace& trace, bool isLong) {
    if (!isLong) return m_workbench.hideProgress("problems");
    m_workbench.showProgress("problems", "Checking steps", double(m_check->stepsSeen()) / (trace.stepCount() + 1),
                             [this] {
                               m_scanning.cancel();
                               m_hasStepsLeft = true;
                               m_wantsFailingStep = false;
                               m_workbench.hideProgress("problems");
                             });
  }

  Workbench& m_workbench;
  Session& m_session;
  ProblemsPane* m_pane;
  QAction* m_draw = nullptr;
  QAction* m_note = nullptr;

  LatestJob m_listing;
  bool m_isListed = false;
  int m_wantedDirection = 0;

  LatestJob m_scanning{Urgency::Later};
  std::weak_ptr<const Trace> m_scanned;
  std::optional<npu::TraceCheck> m_check;
  bool m_hasStepsLeft = false;
  bool m_wantsFailingStep = false;
};

} // namespace

void installProblems(Workbench& workbench) { new Problems(workbench); }

} // namespace irscope
