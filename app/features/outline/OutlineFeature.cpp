#include "app/features/Features.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/outline/OutlineView.h"
#include "views/support/LatestJob.h"

namespace irscope {
namespace {

class Outline : public QObject {
public:
  explicit Outline(Workbench& workbench)
      : QObject(workbench.window()), m_session(workbench.session()), m_view(new OutlineView) {
    workbench.addPane("outline", "Outline", PanePlace::LeftBottom, m_view);
    // The passes of a log have run already, so the pipeline is of less use beside it.
    connect(&m_session, &Session::opened, this, [this, &workbench] {
      if (m_session.trace()->stepCount() > 0)
        workbench.preferPane("outline", "passes");
      else
        workbench.preferPane("passes", "outline");
    });
    connect(&m_session, &Session::frameChanged, this, &Outline::showFrame);
    connect(&m_session, &Session::diffChanged, this, &Outline::showSelection);
    connect(&m_session, &Session::selectionChanged, this, &Outline::showSelection);
    connect(m_view, &OutlineView::opPicked, this, [this](OpId op) {
      if (isCurrent()) m_session.select({side(), {op}});
    });
  }

private:
  Side side() const { return m_session.frame().after ? Side::After : Side::Before; }
  bool isCurrent() const { return m_view->snapshot() == m_session.frame().snapshot(side()); }

  void showFrame() {
    m_job.start(
        [snapshot = m_session.frame().snapshot(side())](const std::stop_token&) {
          if (snapshot) snapshot->source().rowCount();
          return snapshot;
        },
        [this](SnapshotPtr snapshot) {
          m_view->setSnapshot(std::move(snapshot));
          showSelection();
        });
  }

  void showSelection() {
    if (!isCurrent()) return;
    const std::vector<OpId> ops = m_session.selectedOn(side());
    m_view->setCurrentOp(ops.empty() ? OpId::None : ops.front());
  }

  Session& m_session;
  OutlineView* m_view;
  LatestJob m_job;
};

} // namespace

void installOutline(Workbench& workbench) { new Outline(workbench); }

} // namespace irscope
