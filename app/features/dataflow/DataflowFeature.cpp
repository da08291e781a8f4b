#include "app/features/Features.h"
#include "app/features/pictures/Pictures.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/graph/ControlFlow.h"
#include "ir_model/support/Counted.h"
#include "ir_model/support/Failure.h"
#include "views/canvas/Canvas.h"
#include "views/dataflow/DataflowPane.h"
#include "views/dataflow/FlowSheets.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

#include <QMenu>
#include <QTimer>

namespace irscope {
namespace {

constexpr std::uint32_t maxBudget = 2000;
/// A layout that takes longer than this shows in the status bar, where it can be cancelled.
constexpr int patienceMs = 400;

struct Drawing {
  FlowGraphPtr flow;
  Sheet sheet;
  QString obstacle;                 ///< Why there is no picture.
  RegionId region = RegionId::None; ///< Whose control flow is drawn.
};

Drawing draw(const FlowSource& source, const DataflowPane::Choices& choices, const DataflowOptions& options,
             const std::stop_token& stop) {
  Drawing drawing;
  if (choices.isControlFlow) {
    const OpId focus = options.focus.empty() ? OpId::None : options.focus.front();
    drawing.region = branchingRegionNear(*source.snapshot, focus);
    if (drawing.region == RegionId::None)
      return {.obstacle =
                  "No function here has more than one block. Control flow appears once loops and conditions are "
                  "lowered to branches, as by convert-scf-to-cf."};
    drawing.flow = std::make_shared<const FlowGraph>(
        controlFlowGraph(*source.snapshot, source.side, {&drawing.region, 1}, focus, options.budget));
  } else {
    drawing.flow = std::make_shared<const FlowGraph>(dataflowGraph(source, options));
  }
  if (drawing.flow->nodes.empty())
    return {.obstacle = "There are only constants here. Turn on Constants to draw them."};
  const QString title = choices.isControlFlow ? "Control flow" : source.diff ? "Changes in dataflow" : "Dataflow";
  const Graph::Direction direction = choices.runsDown ? Graph::Direction::Down : Graph::Direction::Right;
  if (llvm::Error error = flowSheet(drawing.flow, title, direction, stop).moveInto(drawing.sheet))
    return {.obstacle = toQString(llvm::toString(std::move(error)))};
  return drawing;
}

class Dataflow : public QObject {
public:
  explicit Dataflow(Workbench& workbench)
      : QObject(workbench.window()), m_workbench(workbench), m_session(workbench.session()), m_pane(new DataflowPane) {
    workbench.addPane("dataflow", "Dataflow", PanePlace::Bottom, m_pane);
    QAction* exportAction = addExportCommand(
        workbench, "export.dataflow", "Dataflow or Control Flow", m_pane, [this] { return sheet(); },
        [this] {
          m_workbench.showPane("dataflow");
          return !m_layoutJob.isRunning();
        });
    connectCanvas(workbench, m_pane->canvas(), exportAction,
                  [this](QMenu& menu, const Pick& pick) { extendMenu(menu, pick); });
    workbench.addCommand(Menu::View, "trace-producers", "Trace Producers", QKeySequence("Ctrl+Alt+P"),
                         [this] { show(false, Reach::Producers); });
    workbench.addCommand(Menu::View, "trace-consumers", "Trace Consumers", QKeySequence("Ctrl+Alt+C"),
                         [this] { show(false, Reach::Consumers); });
    workbench.addCommand(Menu::View, "show-control-flow", "Show Control Flow", {},
                         [this] { show(true, Reach::Everything); });

    m_patience.setSingleShot(true);
    m_patience.callOnTimeout(this, [this] {
      m_workbench.showProgress("dataflow", "Laying out the graph", -1, [this] {
        showObstacle("The layout was cancelled. Choose what to draw to start again.");
      });
    });
    connect(&m_session, &Session::frameChanged, this, &Dataflow::startAfresh);
    connect(&m_session, &Session::diffChanged, this, [this] {
      if (m_pane->choices().showsChanges && m_source.diff != m_session.frame().diff) startAfresh();
    });
    connect(&m_session, &Session::selectionChanged, this, &Dataflow::followSelection);
    connect(m_pane, &DataflowPane::choicesChanged, this, &Dataflow::startAfresh);
    connect(m_pane, &DataflowPane::shown, this, [this] { m_isStale ? startAfresh() : followSelection(); });
    connect(m_pane, &DataflowPane::moreRequested, this, &Dataflow::showMore);
    connect(m_pane, &DataflowPane::searchRequested, this, &Dataflow::search);
    connect(&m_pane->canvas(), &Canvas::activated, this, &Dataflow::activate);
    startAfresh();
  }

private:
  llvm::Expected<Sheet> sheet() const {
    if (!m_drawing.sheet.picture) return failure("the Dataflow pane shows no graph");
    return m_drawing.sheet;
  }

  void show(bool isControlFlow, Reach reach) {
    m_workbench.showPane("dataflow");
    m_pane->choose(isControlFlow, reach);
  }

  void showObstacle(const QString& message) {
    m_layoutJob.cancel();
    endWaiting();
    m_drawing = {};
    m_pane->canvas().setMessage(message);
    m_pane->setStatus({});
  }

  void endWaiting() {
    m_patience.stop();
    m_workbench.hideProgress("dataflow");
  }

  /// The side with the selection where the graph is about the selection; else the side after.
  FlowSource currentSource() const {
    const Frame& frame = m_session.frame();
    const DataflowPane::Choices choices = m_pane->choices();
    const bool isAboutBefore = choices.reach != Reach::Everything && !m_session.selection().ops.empty() &&
                               m_session.selectedOn(Side::After).empty();
    const Side side = isAboutBefore || !frame.after ? Side::Before : Side::After;
    return {frame.snapshot(side), side, choices.showsChanges ? frame.diff : nullptr};
  }

  void startAfresh() {
    const Frame& frame = m_session.frame();
    m_pane->setCanShowChanges(frame.before && frame.after);
    const FlowSource previous = std::exchange(m_source, currentSource());
    m_searchJob.cancel();
    m_isStale = !m_pane->isVisible();
    if (m_isStale) {
      m_source = {};
      return showObstacle({});
    }
    const DataflowPane::Choices choices = m_pane->choices();
    m_options = {.showsConstants = choices.showsConstants,
                 .groupsLayers = choices.groupsLayers,
                 .reach = choices.reach,
                 .focus = m_session.selectedOn(m_source.side)};
    // The ops of the old picture mean nothing in a new snapshot, so it must not be clicked.
    if (previous.snapshot != m_source.snapshot || previous.diff != m_source.diff) showObstacle({});
    if (!m_source.snapshot) return showObstacle("Open IR to see its dataflow and control flow here.");
    if (m_source.snapshot->ops().empty()) return showObstacle("This text holds no ops, so there is no graph to draw.");
    if (choices.reach != Reach::Everything && m_options.focus.empty())
      return showObstacle("Select an op to see where its operands come from and where its results go.");
    redraw(Canvas::View::Reset, {});
  }

  /// Afterwards the view holds `anchor`, if there is one.
  void redraw(Canvas::View view, std::optional<OpRef> anchor) {
    m_patience.start(patienceMs);
    m_layoutJob.start([source = m_source, choices = m_pane->choices(), options = m_options](
                          const std::stop_token& stop) { return draw(source, choices, options, stop); },
                      [this, view, anchor](Drawing drawing) { present(std::move(drawing), view, anchor); });
  }

  void present(Drawing drawing, Canvas::View view, std::optional<OpRef> anchor) {
    if (!drawing.sheet.picture) return showObstacle(drawing.obstacle);
    endWaiting();
    m_drawing = std::move(drawing);
    Canvas& canvas = m_pane->canvas();
    const Subject subject = anchor ? Subject{anchor->side, anchor->op} : Subject();
    const std::optional<QPoint> from = canvas.positionOf(subject);
    canvas.setPicture(m_drawing.sheet.picture, view);
    canvas.setMarks(marksOf(m_session));
    const std::optional<QPoint> to = canvas.positionOf(subject);
    from&& to ? canvas.panBy(*from - *to) : canvas.revealSelection();

    const FlowGraph& flow = *m_drawing.flow;
    QStringList status(toQString(counted(flow.nodes.size(), m_drawing.region == RegionId::None ? "node" : "block")));
    if (!flow.omitted.empty()) status += toQString(flow.omitted);
    if (std::ranges::any_of(flow.nodes,
                            [](const FlowGraph::Node& node) { return node.opens || node.hasHiddenNeighbours; }))
      status += "double-click or Enter opens";
    m_pane->setStatus(status.join(" · "));
  }

  /// A graph that is about the selection moves on when an op outside it is selected.
  void followSelection() {
    const DataflowPane::Choices choices = m_pane->choices();
    const Selection& selection = m_session.selection();
    if (!m_pane->isVisible() || selection.ops.empty() || (choices.reach == Reach::Everything && !choices.isControlFlow))
      return;
    const std::vector<OpId> ops = m_session.selectedOn(m_source.side);
    if (m_drawing.flow && !ops.empty()) {
      const OpRef ref{m_source.side, ops.front()};
      if (m_drawing.flow->nodeOf(ref) != FlowGraph::none ||
          llvm::is_contained(llvm::map_range(m_drawing.flow->groups, std::mem_fn(&FlowGraph::Group::op)), ref))
        return;
    }
    if (!choices.isControlFlow || !ops.empty()) startAfresh();
  }

  void showMore() {
    if (!m_drawing.flow) return;
    m_options.budget = std::min(m_options.budget * 2, maxBudget);
    m_options.radius += 2;
    redraw(Canvas::View::Reset, {});
  }

  void setOpen(const GroupKey& key, bool open) {
    m_options.opened[key] = open;
    if (!open) m_options.revealed.reset();
    redraw(Canvas::View::Keep, key.first);
  }

  /// The open group that a pick is, or lies in.
  std::optional<GroupKey> groupAround(const Pick& pick) const {
    if (!m_drawing.flow || pick.subject.op == OpId::None || pick.kind == Pick::Kind::Edge) return std::nullopt;
    const std::uint32_t group = pick.kind == Pick::Kind::Group ? pick.item : m_drawing.flow->nodes[pick.item].group;
    return group == FlowGraph::none ? std::nullopt : m_drawing.flow->groups[group].closes;
  }

  void activate(const Pick& pick) {
    if (!m_drawing.flow || pick.subject.op == OpId::None || pick.kind == Pick::Kind::Edge) return;
    if (pick.kind == Pick::Kind::Group) {
      if (const std::optional<GroupKey> key = groupAround(pick)) setOpen(*key, false);
      return;
    }
    const FlowGraph::Node& node = m_drawing.flow->nodes[pick.item];
    if (node.opens) return setOpen(*node.opens, true);
    if (!node.hasHiddenNeighbours) return;
    m_options.focus.insert(m_options.focus.begin(), node.op.op);
    if (m_drawing.region == RegionId::None)
      m_options.budget = std::min(m_options.budget + DataflowOptions().budget / 2, maxBudget);
    redraw(Canvas::View::Keep, node.op);
  }

  void extendMenu(QMenu& menu, const Pick& pick) {
    if (!m_drawing.flow || pick.subject.op == OpId::None) return;
    menu.addSeparator();
    if (const auto key = pick.kind == Pick::Kind::Node ? m_drawing.flow->nodes[pick.item].opens : std::nullopt)
      menu.addAction("&Open\tEnter", this, [this, key] { setOpen(*key, true); });
    if (const std::optional<GroupKey> key = groupAround(pick))
      menu.addAction("C&lose the Group", this, [this, key] { setOpen(*key, false); });
    menu.addAction("Show &Neighbours", this, [this] { show(false, Reach::Neighbours); });
    menu.addAction("Trace &Producers", this, [this] { show(false, Reach::Producers); });
    menu.addAction("Trace Con&sumers", this, [this] { show(false, Reach::Consumers); });
  }

  void search(const QString& text) {
    if (!m_source.snapshot || text.isEmpty()) return;
    const std::vector<OpId> selected = m_session.selectedOn(m_source.side);
    m_searchJob.start([snapshot = m_source.snapshot, wanted = text.toStdString(),
                       start = selected.empty() ? OpId::None : selected.front()](
                          const std::stop_token&) { return findOp(*snapshot, wanted, start); },
                      [this, text](OpId op) {
                        if (op == OpId::None) return m_pane->setStatus(QString("No op holds “%1”.").arg(text));
                        const OpRef found{m_source.side, op};
                        m_session.select({found.side, {op}});
                        if (!m_drawing.flow || m_options.reach != Reach::Everything || m_pane->choices().isControlFlow)
                          return;
                        const std::uint32_t node = m_drawing.flow->nodeOf(found);
                        if (node != FlowGraph::none && m_drawing.flow->nodes[node].kind == FlowGraph::Node::Kind::Op &&
                            m_drawing.flow->nodes[node].op == found)
                          return;
                        m_options.revealed = found;
                        redraw(Canvas::View::Keep, {});
                      });
  }

  Workbench& m_workbench;
  Session& m_session;
  DataflowPane* m_pane;
  FlowSource m_source;
  DataflowOptions m_options;
  Drawing m_drawing;
  bool m_isStale = true; ///< The pane was hidden when the frame changed.
  QTimer m_patience;
  LatestJob m_layoutJob, m_searchJob;
};

} // namespace

void installDataflow(Workbench& workbench) { new Dataflow(workbench); }

} // namespace irscope
