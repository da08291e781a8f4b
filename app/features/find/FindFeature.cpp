#include "app/features/Features.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/find/NewMatch.h"
#include "views/steps/DialectChart.h"
#include "views/steps/FindPane.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

#include <QTimer>

namespace irscope {
namespace {

/// A walk through all steps, off the GUI thread, with its progress in the status bar.
class Walk {
public:
  Walk(Workbench& workbench, Urgency urgency, QString id, QString text, std::function<void(const QString&)> explain)
      : m_workbench(workbench), m_id(std::move(id)), m_text(std::move(text)), m_explain(std::move(explain)),
        m_job(urgency) {
    m_ticker.setInterval(200);
    m_ticker.callOnTimeout([this] {
      m_workbench.showProgress(m_id, m_text, *m_done, [this] {
        cancel();
        m_explain("Cancelled.");
      });
    });
  }

  /// `work(stop, progress)` gives an llvm::Expected.
  template <typename Result, typename Work>
  void start(Work work, std::function<void(Result)> deliver) {
    using Outcome = std::variant<Result, QString>;
    m_done = std::make_shared<std::atomic<double>>(0);
    m_ticker.start();
    m_job.start(
        [work, done = m_done](const std::stop_token& stop) -> Outcome {
          llvm::Expected<Result> result = work(stop, [&](double fraction) { *done = fraction; });
          if (!result) return toQString(llvm::toString(result.takeError()));
          return std::move(*result);
        },
        [this, deliver](Outcome outcome) {
          cancel();
          if (const QString* problem = std::get_if<QString>(&outcome)) return m_explain(*problem);
          deliver(std::get<Result>(std::move(outcome)));
        });
  }

  void cancel() {
    m_job.cancel();
    m_ticker.stop();
    m_workbench.hideProgress(m_id);
  }
  bool isRunning() const { return m_job.isRunning(); }

private:
  Workbench& m_workbench;
  QString m_id;
  QString m_text;
  std::function<void(const QString&)> m_explain;
  std::shared_ptr<std::atomic<double>> m_done;
  QTimer m_ticker;
  LatestJob m_job;
};

/// Counting reads the whole trace, so it happens only while the pane is in sight.
class FindFeature : public QObject {
public:
  explicit FindFeature(Workbench& workbench)
      : QObject(workbench.window()), m_session(workbench.session()), m_pane(new FindPane),
        m_search(workbench, Urgency::Awaited, "find", "Searching all steps",
                 [this](const QString& why) { m_pane->setMessage(why); }),
        m_charting(workbench, Urgency::Later, "chart", "Counting ops",
                   [this](const QString& why) { m_pane->chart().setMessage(why); }) {
    workbench.addPane("find", "Find", PanePlace::Bottom, m_pane);
    workbench.addCommand(Menu::Edit, "find-through-steps", "Find Through All Steps…", Qt::CTRL | Qt::SHIFT | Qt::Key_F,
                         [this, &workbench] {
                           workbench.showPane("find");
                           m_pane->startSearch(selectedOpName());
                         });
    m_catchUp.setSingleShot(true);
    m_catchUp.setInterval(500);
    m_catchUp.callOnTimeout(this, &FindFeature::catchUp);
    connect(m_pane, &FindPane::shown, this, &FindFeature::catchUp);
    connect(m_pane, &FindPane::searchRequested, this, &FindFeature::setPattern);
    connect(m_pane, &FindPane::stepRequested, this, [this](StepId step) { m_session.goTo(step); });
    connect(m_pane, &FindPane::changePicked, this, [this](const CountChange& change) {
      m_session.goTo(change.step, Selection());
      m_picked = change;
    });
    connect(&m_session, &Session::diffChanged, this, &FindFeature::selectMatch);
    connect(&m_session, &Session::frameChanged, this, [this] { m_selecting.cancel(); });
    connect(&m_session, &Session::currentStepChanged, this, [this] { m_picked.reset(); });
    connect(&m_session, &Session::traceReplaced, this, &FindFeature::startAfresh);
    connect(&m_session, &Session::stepsChanged, this, [this] {
      m_isChartStale = m_isSearchStale = true;
      if (!m_catchUp.isActive()) m_catchUp.start();
    });
    connect(&m_session, &Session::currentStepChanged, this,
            [this] { m_pane->chart().setCurrentStep(m_session.currentStep()); });
    m_pane->chart().setMessage(noSteps);
    m_pane->setMessage(invitation);
  }

private:
  static constexpr const char* noSteps =
      "Open a pass log, or run a pipeline, to see op counts by dialect across its steps.";
  static constexpr const char* invitation =
      "Type an op name, a type or a regex, and press Enter to see at which steps it appears, multiplies or vanishes.";

  QString selectedOpName() const {
    const Selection& selection = m_session.selection();
    const SnapshotPtr& snapshot = m_session.frame().snapshot(selection.side);
    return snapshot && !selection.ops.empty() ? toQString(snapshot->name(selection.first())) : QString();
  }

  /// Once the step of a picked result is up, selects the op that came or went.
  void selectMatch() {
    const Frame& frame = m_session.frame();
    if (!m_picked || !m_pattern || frame.step != m_picked->step || m_session.isBusy() || frame.isComparison) return;
    const Side side = m_picked->before > m_picked->after ? Side::Before : Side::After;
    m_picked.reset();
    if (!frame.snapshot(side)) return;
    m_selecting.start([pattern = *m_pattern, snapshot = frame.snapshot(side), side, diff = frame.diff](
                          const std::stop_token&) { return firstNewMatch(pattern, *snapshot, side, diff.get()); },
                      [this, side](OpId op) {
                        if (op != OpId::None && m_session.selection().ops.empty()) m_session.select({side, {op}});
                      });
  }

  void startAfresh() {
    m_search.cancel();
    m_charting.cancel();
    m_pane->chart().setMessage("Counting ops…");
    m_pane->chart().setCurrentStep(m_session.currentStep());
    m_pane->setMessage(m_pattern ? "Searching…" : invitation);
    m_isChartStale = m_isSearchStale = true;
    catchUp();
  }

  void setPattern(PatternKind kind, const QString& text) {
    m_search.cancel();
    m_pattern.reset();
    if (text.isEmpty()) return m_pane->setMessage(invitation);
    llvm::Expected<Pattern> pattern =
        Pattern::compile(kind, (kind == PatternKind::OpName ? text.trimmed() : text).toStdString());
    if (!pattern) return m_pane->setMessage(toQString(llvm::toString(pattern.takeError())));
    m_pattern = std::move(*pattern);
    m_pane->setMessage(m_session.trace() ? "Searching…" : "Nothing is open.");
    m_isSearchStale = true;
    catchUp();
  }

  /// A walk that is under way finishes first, or a trace that keeps growing would never get a result.
  void catchUp() {
    const TracePtr trace = m_session.trace();
    if (!trace || !m_pane->isVisible()) return;
    if (trace != m_session.lastingTrace()) {
      m_pane->setMessage("Step out of the pass to search all steps.");
      return m_pane->chart().setMessage("Step out of the pass to see op counts across the steps.");
    }
    if (m_pattern && !m_search.isRunning() && std::exchange(m_isSearchStale, false))
      m_search.start<Matches>(
          [trace, pattern = *m_pattern](const std::stop_token& stop, const CountProgress& progress) {
            return findThroughTrace(*trace, pattern, stop, progress);
          },
          [this, trace](Matches matches) {
            m_pane->setMatches(trace, std::move(matches));
            m_catchUp.start();
          });
    if (trace->stepCount() == 0) return m_pane->chart().setMessage(noSteps);
    if (!m_charting.isRunning() && std::exchange(m_isChartStale, false))
      m_charting.start<DialectCounts>(
          [trace](const std::stop_token& stop, const CountProgress& progress) {
            return countDialects(*trace, stop, progress);
          },
          [this, trace](const DialectCounts& counts) {
            m_pane->chart().setCounts(trace, counts);
            m_catchUp.start();
          });
  }

  Session& m_session;
  FindPane* m_pane;
  Walk m_search;
  Walk m_charting;
  LatestJob m_selecting;
  QTimer m_catchUp;
  std::optional<CountChange> m_picked; ///< Until its step is up.
  std::optional<Pattern> m_pattern;
  bool m_isSearchStale = false;
  bool m_isChartStale = false;
};

} // namespace

void installFind(Workbench& workbench) { new FindFeature(workbench); }

} // namespace irscope
