#include "app/features/schedule/FindingPicture.h"
#include "app/features/schedule/SchedulePane.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

class BarrierPane final : public SchedulePane {
public:
  explicit BarrierPane(Workbench& workbench);

  void showFinding(Side side, npu::CheckedSchedulePtr schedule, const npu::Finding& finding);

private:
  enum Layout : std::uint8_t { Lanes, Graphviz, Finding };

  Painter painter() override;
  void scheduleRead(bool isThere) override;
  void selectionChanged() override;
  void drawn(Side side, const Sheet& sheet) override;
  void dropFinding();

  Workbench& m_workbench;
  std::optional<bool> m_hasHadSchedule; ///< Since the file was opened; empty until its first step is read.
  QComboBox* m_layout;
  QToolButton* m_longestChain;
  std::array<std::vector<OpId>, 2> m_focus; ///< By side: what the graph of a large schedule is drawn around.
  bool m_refocus = true;
  npu::CheckedSchedulePtr m_findingSchedule;
  npu::Finding m_finding;
};

BarrierPane::BarrierPane(Workbench& workbench)
    : SchedulePane(workbench, "barriers", "Barriers", "Barrier Graph"), m_workbench(workbench),
      m_layout(addChoice("layout", "Layout: queue lanes, or a Graphviz graph", {"Lanes", "Graph"})),
      m_longestChain(addToggle("longest-chain", "Longest chain", "Mark the longest path through barriers and queues")) {
  connect(m_layout, &QComboBox::currentIndexChanged, this, [this] {
    m_refocus = true;
    redraw(Canvas::View::Reset);
  });
  connect(m_longestChain, &QToolButton::toggled, this, [this] { redraw(Canvas::View::Keep); });
  connect(&m_session, &Session::opened, this, [this] { m_hasHadSchedule.reset(); });
  connect(&m_session, &Session::frameChanged, this, &BarrierPane::dropFinding);
  connect(&m_session, &Session::targetChanged, this, &BarrierPane::dropFinding);
  for (const Side side : {Side::Before, Side::After})
    connect(&canvasOn(side), &Canvas::activated, this, [this, side] {
      if (m_layout->currentIndex() == Lanes) return canvasOn(side).zoomToSelection();
      m_refocus = true;
      redraw(Canvas::View::Reset);
    });
}

void BarrierPane::showFinding(Side side, npu::CheckedSchedulePtr schedule, const npu::Finding& finding) {
  m_findingSchedule = std::move(schedule);
  m_finding = finding;
  if (m_layout->count() == Finding) m_layout->addItem("Finding");
  m_layout->setCurrentIndex(Finding);
  turnTo(side);
  m_session.select({side, finding.ops});
  redraw(Canvas::View::Reset);
}

/// Most IR has no schedule, and an empty pane would waste a third of the window until some pass makes one.
void BarrierPane::scheduleRead(bool isThere) {
  if (isThere && m_hasHadSchedule != true) m_workbench.preferPane("barriers", "dataflow");
  if (!isThere && !m_hasHadSchedule) m_workbench.preferPane("dataflow", "barriers");
  m_hasHadSchedule = isThere || m_hasHadSchedule == true;
}

void BarrierPane::dropFinding() {
  if (m_layout->currentIndex() == Finding) m_layout->setCurrentIndex(Lanes);
  m_layout->removeItem(Finding);
  m_findingSchedule.reset();
  m_refocus = true;
}

SchedulePane::Painter BarrierPane::painter() {
  if (std::exchange(m_refocus, false))
    m_focus = {m_session.selectedOn(Side::Before), m_session.selectedOn(Side::After)};
  const BarrierOptions common{m_layout->currentIndex() == Lanes ? BarrierLayout::Lanes : BarrierLayout::Graph,
                              width() > height() ? Graph::Direction::Right : Graph::Direction::Down,
                              m_longestChain->isChecked()};
  return [common, focus = m_focus, finding = m_finding,
          itsSchedule = m_layout->currentIndex() == Finding ? m_findingSchedule : nullptr](
             const ScheduleView& view, const std::stop_token& stop) {
    if (itsSchedule && itsSchedule->schedule.snapshot == view.index->schedule.snapshot) {
      const ScheduleIndexPtr index =
          itsSchedule == view.index->checked ? view.index : std::make_shared<const ScheduleIndex>(itsSchedule);
      return findingSheet({index, view.side}, finding, common.direction, stop);
    }
    BarrierOptions options = common;
    options.focus = focus[indexOf(view.side)];
    return barrierSheet(view, options, stop);
  };
}

void BarrierPane::selectionChanged() {
  // A graph stays as it is while the user looks around in it, and moves on when something outside it is selected.
  const Subject picked{m_session.selection().side, m_session.selection().first()};
  const ScheduleIndexPtr& index = scheduleOn(picked.side);
  const PicturePtr& picture = canvasOn(picked.side).picture();
  const bool isOutside = picked.op != OpId::None && index && picture && !picture->locate(picked) &&
                         (index->schedule.taskAt(picked.op) != npu::TaskId::None ||
                          index->schedule.barrierAt(picked.op) != npu::BarrierId::None);
  if (isOutside && m_layout->currentIndex() == Finding) m_layout->setCurrentIndex(Lanes);
  m_refocus |= isOutside;
  redraw(isOutside ? Canvas::View::Reset : Canvas::View::Keep);
}

void BarrierPane::drawn(Side side, const Sheet& sheet) {
  if (m_layout->currentIndex() == Finding) canvasOn(side).setRemarks(sheet.marks.notes);
}

} // namespace

void showFindingPicture(Workbench& workbench, Side side, npu::CheckedSchedulePtr schedule,
                        const npu::Finding& finding) {
  static_cast<BarrierPane*>(workbench.window()->findChild<QWidget*>("barriers"))
      ->showFinding(side, std::move(schedule), finding);
  workbench.showPane("barriers");
  // So that Export means this picture, and not a diff in the text pane.
  workbench.window()->findChild<QWidget*>(side == Side::Before ? "barriers.before" : "barriers.after")->setFocus();
}

SchedulePane& installBarrierPane(Workbench& workbench) { return *new BarrierPane(workbench); }

} // namespace irscope
