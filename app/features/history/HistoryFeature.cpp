#include "app/features/Features.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/lineage/Layers.h"
#include "views/history/HistoryView.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

#include <QTimer>

namespace irscope {
namespace {

/// A history that takes longer than this replaces the stale one with a message.
constexpr int patienceMs = 200;
/// A growing trace is followed again this long after its last news.
constexpr int regrowthMs = 500;

QString headingOf(const Snapshot& snapshot, OpId op) {
  const std::string layer = layerAround(snapshot, op);
  return QString("%1 on line %2%3")
      .arg(toQString(snapshot.name(op)), QString::number(snapshot.line(op)),
           layer.empty() ? QString() : ", from " + toQString(layer));
}

class History : public QObject {
public:
  explicit History(Workbench& workbench)
      : QObject(workbench.window()), m_session(workbench.session()), m_view(new HistoryView) {
    workbench.addPane("history", "History", PanePlace::Right, m_view);
    workbench.addCommand(Menu::Go, "show-history", "&History of the Selected Op", QKeySequence("Ctrl+H"),
                         [this, &workbench] {
                           workbench.showPane("history");
                           m_view->setFocus();
                         });
    m_patience.setSingleShot(true);
    m_regrowth.setSingleShot(true);
    m_patience.callOnTimeout(this, [this] { m_view->setMessage("Following the op through the steps…"); });
    m_regrowth.callOnTimeout(this, [this] {
      if (!m_visited) follow();
    });
    connect(&m_session, &Session::selectionChanged, this, &History::follow);
    connect(&m_session, &Session::traceReplaced, this, [this] { m_visited.reset(); });
    connect(&m_session, &Session::stepsChanged, this, [this] { m_regrowth.start(regrowthMs); });
    connect(m_view, &HistoryView::shown, this, &History::follow);
    connect(m_view, &HistoryView::eventPicked, this, &History::visit);
    follow();
  }

private:
  struct Visit {
    StepId step;
    Selection selection;
  };

  QString obstacle() const {
    if (!m_session.trace())
      return "Open a pass log or run a pipeline, then select an op to see which passes made and changed it.";
    if (m_session.frame().isComparison)
      return "History follows an op through the steps of one trace. Leave the comparison to see it.";
    if (m_session.trace()->stepCount() == 0)
      return "This file has no steps yet. Run a pipeline on it, or open a pass log.";
    if (m_session.selection().ops.empty())
      return "Select an op to see which pass made it, which changed it, and what it became.";
    return {};
  }

  void follow() {
    const Frame& frame = m_session.frame();
    const Selection& selection = m_session.selection();
    // The list stays while the user goes through it.
    if (m_visited && !frame.isComparison && m_visited->step == frame.step && m_visited->selection == selection) return;
    m_visited.reset();
    m_job.cancel();
    m_patience.stop();
    if (const QString message = obstacle(); !message.isEmpty()) return m_view->setMessage(message);
    if (!m_view->isVisible() || !frame.snapshot(selection.side)) return;

    m_patience.start(patienceMs);
    m_job.start(
        [lineage = Lineage::of(m_session.trace()), snapshot = frame.snapshot(selection.side), op = selection.first(),
         at = TracePosition{frame.step, selection.side}](const std::stop_token& stop) {
          return std::pair(headingOf(*snapshot, op), lineage->history(op, at, stop));
        },
        [this, trace = m_session.trace()](std::pair<QString, std::vector<HistoryEvent>> history) {
          m_patience.stop();
          m_view->setHistory(history.first, *trace, std::move(history.second));
          m_view->setCurrentStep(m_session.frame().step);
        });
  }

  void visit(const HistoryEvent& event) {
    m_job.cancel();
    m_patience.stop();
    m_visited = {event.step,
                 event.after.empty() ? Selection{Side::Before, event.before} : Selection{Side::After, event.after}};
    m_session.goTo(event.step, m_visited->selection);
  }

  Session& m_session;
  HistoryView* m_view;
  std::optional<Visit> m_visited;
  QTimer m_patience, m_regrowth;
  LatestJob m_job{Urgency::Later};
};

} // namespace

void installHistory(Workbench& workbench) { new History(workbench); }

} // namespace irscope
