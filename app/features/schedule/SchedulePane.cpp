#include "app/features/schedule/SchedulePane.h"

#include "app/features/pictures/Pictures.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/npu/checks/TraceAnalysis.h"
#include "ir_model/support/Failure.h"
#include "views/chrome/ElidedLabel.h"
#include "views/export/Stack.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

constexpr std::array sides{Side::Before, Side::After};
enum SideChoice : std::uint8_t { AfterOnly, BeforeOnly, BothSides };

/// Whether two time axes are near enough in length for a place on one to mean something on the other.
bool areAlike(double length, double other) { return std::abs(length - other) < 0.25 * length; }

} // namespace

SchedulePane::SchedulePane(Workbench& workbench, const QString& id, const QString& title, const QString& exportName)
    : m_session(workbench.session()), m_splitter(new QSplitter), m_id(id), m_controls(new QHBoxLayout),
      m_status(new ElidedLabel(id + ".status")) {
  m_controls->setContentsMargins(4, 2, 4, 2);
  m_controls->setSpacing(4);
  m_controls->addWidget(m_status, 1);
  m_function = addChoice("function", "Function", {});
  m_function->setMaximumWidth(220);
  m_sideChoice = addChoice("side", "Side of the step", {"After", "Before", "Before and after"});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(m_controls);
  layout->addWidget(m_splitter, 1);
  workbench.addPane(id, title, PanePlace::Bottom, this);
  addCanvases(workbench, title,
              addExportCommand(workbench, "export." + id, exportName, this, [this] { return sheet(); }));

  connect(m_function, &QComboBox::textActivated, this, [this](const QString& name) {
    m_chosenFunction = name;
    m_resetsView = true;
    read();
  });
  connect(m_sideChoice, &QComboBox::currentIndexChanged, this, [this] {
    m_resetsView = true;
    read();
  });
  connect(&m_session, &Session::opened, this, [this] { m_chosenFunction.clear(), m_resetsView = true; });
  connect(&m_session, &Session::frameChanged, this, &SchedulePane::read);
  connect(&m_session, &Session::targetChanged, this, &SchedulePane::read);
  connect(&m_session, &Session::selectionChanged, this, &SchedulePane::followSelection);
  connect(&m_session, &Session::diffChanged, this, [this] {
    if (shows(Side::Before) && shows(Side::After)) redraw(Canvas::View::Keep);
  });
  m_function->hide();
  m_sideChoice->hide();
  sideOf(Side::Before).panel->hide();
  sideOf(Side::After).heading->hide();
  canvasOn(Side::After).setMessage("Open an NPU schedule, or run the npu pipeline.");
}

void SchedulePane::addCanvases(Workbench& workbench, const QString& title, QAction* exportAction) {
  for (const Side side : sides) {
    SideState& state = m_sides[indexOf(side)];
    state.panel = new QWidget;
    state.heading = new ElidedLabel(m_id + (side == Side::Before ? ".before-title" : ".after-title"), Qt::ElideMiddle);
    state.canvas = new Canvas;
    state.canvas->setObjectName(m_id + (side == Side::Before ? ".before" : ".after"));
    state.canvas->setAccessibleName(title + (side == Side::Before ? " before the step" : ""));
    auto* layout = new QVBoxLayout(state.panel);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(state.heading);
    layout->addWidget(state.canvas, 1);
    m_splitter->addWidget(state.panel);
    m_splitter->setStretchFactor(static_cast<int>(indexOf(side)), 1);
    connectCanvas(workbench, *state.canvas, exportAction);
    connect(state.canvas, &Canvas::moved, this, [this, side] { keepInStepWith(side); });
  }
  m_splitter->setChildrenCollapsible(false);
  setFocusProxy(&canvasOn(Side::After));
}

void SchedulePane::keepInStepWith(Side side) {
  const Canvas& leader = canvasOn(side);
  Canvas& follower = canvasOn(opposite(side));
  const bool isInUse = leader.underMouse() || (leader.hasFocus() && !follower.underMouse());
  if (!isInUse || !leader.picture() || !follower.picture() || leader.picture()->zoom() == Zoom::Uniform) return;
  if (areAlike(scheduleOn(side)->length, scheduleOn(opposite(side))->length))
    follower.showPart(leader.viewport().scene);
}

QComboBox* SchedulePane::addChoice(const QString& name, const QString& description, const QStringList& items) {
  auto* choice = new QComboBox;
  choice->setObjectName(m_id + '.' + name);
  choice->setAccessibleName(description);
  choice->setToolTip(description);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  choice->addItems(items);
  m_controls->insertWidget(m_controls->count() - 1, choice);
  return choice;
}

QToolButton* SchedulePane::addToggle(const QString& name, const QString& text, const QString& description) {
  auto* toggle = new QToolButton;
  toggle->setObjectName(m_id + '.' + name);
  toggle->setText(text);
  toggle->setToolTip(description);
  toggle->setCheckable(true);
  m_controls->insertWidget(m_controls->count() - 1, toggle);
  return toggle;
}

void SchedulePane::setStatus(const QString& text) {
  const std::optional<Sheet>& sheet = sideOf(leadingSide()).sheet;
  m_status->setText(text.isEmpty() && sheet ? sheet->facts.back() : text);
  m_status->setToolTip(sheet ? asRichText(sheet->facts.join('\n')) : QString());
}

bool SchedulePane::shows(Side side) const {
  const Frame& frame = m_session.frame();
  if (!frame.before || !frame.after) return side == (frame.before ? Side::Before : Side::After);
  return m_sideChoice->currentIndex() != (side == Side::Before ? AfterOnly : BeforeOnly);
}

void SchedulePane::read() {
  const Frame& frame = m_session.frame();
  m_drawing.cancel();
  m_sideChoice->setVisible(frame.before && frame.after);
  setFocusProxy(&canvasOn(leadingSide()));
  std::array<SnapshotPtr, 2> snapshots;
  // The old pictures speak of ops that are gone, so they cannot stay even for a moment.
  const std::array<npu::AnalysisPtr, 2> stillShared{m_sides[0].analysis, m_sides[1].analysis};
  for (const Side side : sides) {
    SideState& state = m_sides[indexOf(side)];
    static_cast<Reading&>(state) = {};
    state.sheet.reset();
    state.panel->setVisible(shows(side));
    state.heading->setText(side == Side::Before ? frame.beforeTitle : frame.afterTitle);
    state.heading->setVisible(shows(Side::Before));
    state.canvas->setMessage(frame.snapshot(side) ? "Reading the schedule…" : frame.afterMissing);
    if (shows(side)) snapshots[indexOf(side)] = frame.snapshot(side);
  }
  setStatus({});
  scheduleChanged();
  if (!m_session.trace()) return m_reading.cancel();

  m_reading.start(
      [snapshots, stillShared, trace = m_session.trace(), step = frame.step, target = m_session.target().toStdString(),
       name = m_chosenFunction](const std::stop_token& stop) mutable {
        std::array<Reading, 2> readings;
        for (const Side side : llvm::reverse(sides)) {
          Reading& reading = readings[indexOf(side)];
          if (!snapshots[indexOf(side)]) continue;
          llvm::Expected<npu::Target> fallback = npu::fallbackTarget(*trace, step, target);
          if (!fallback)
            reading.problem = toQString(llvm::toString(fallback.takeError()));
          else
            reading.analysis = npu::sharedAnalysis(snapshots[indexOf(side)], *fallback, stop);
          if (!reading.analysis) continue;
          if (const std::optional<std::size_t> chosen = chooseSchedule(*reading.analysis, name)) {
            reading.index = std::make_shared<const ScheduleIndex>(reading.analysis->schedules[*chosen]);
            name = scheduleNames(*reading.analysis)[static_cast<qsizetype>(*chosen)];
          } else {
            reading.problem =
                QString(noScheduleMessage) + "\nOpen an NPU dump, or step the npu pipeline past bufferization.";
          }
        }
        return readings;
      },
      [this](std::array<Reading, 2> readings) { adopt(std::move(readings)); });
}

void SchedulePane::adopt(std::array<Reading, 2> readings) {
  for (auto&& [state, reading] : llvm::zip(m_sides, readings)) {
    if (!reading.problem.isEmpty()) state.canvas->setMessage(reading.problem);
    static_cast<Reading&>(state) = std::move(reading);
  }
  const SideState& leading = sideOf(leadingSide());
  m_function->clear();
  if (leading.index) {
    m_function->addItems(scheduleNames(*leading.analysis));
    m_function->setCurrentIndex(static_cast<int>(
        std::ranges::find(leading.analysis->schedules, leading.index->checked) - leading.analysis->schedules.begin()));
  }
  m_function->setVisible(m_function->count() > 1);
  const double length = leading.index ? leading.index->length : 0;
  const bool alike = areAlike(length, std::exchange(m_lastLength, length));
  if (leading.analysis) scheduleRead(leading.index != nullptr);
  scheduleChanged();
  redraw(alike ? Canvas::View::Keep : Canvas::View::Reset);
}

void SchedulePane::redraw(Canvas::View view) {
  m_resetsView |= view == Canvas::View::Reset;
  std::array<ScheduleView, 2> views;
  const bool compares = scheduleOn(Side::Before) && scheduleOn(Side::After);
  for (const Side side : sides)
    if (scheduleOn(side))
      views[indexOf(side)] = {scheduleOn(side), side, m_session.selectedOn(side),
                              compares ? m_session.frame().diff : nullptr};
  if (!views[0].index && !views[1].index) return;

  using Outcome = std::variant<std::monostate, Sheet, QString>;
  m_drawing.start(
      [views, paint = painter()](const std::stop_token& stop) {
        std::array<Outcome, 2> outcomes;
        for (auto&& [outcome, one] : llvm::zip(outcomes, views)) {
          if (!one.index || stop.stop_requested()) continue;
          llvm::Expected<Sheet> sheet = paint(one, stop);
          outcome = sheet ? Outcome(std::move(*sheet))
                          : "Nothing to draw: " + toQString(llvm::toString(sheet.takeError())) + '.';
        }
        return outcomes;
      },
      [this](const std::array<Outcome, 2>& outcomes) {
        const bool resets = std::exchange(m_resetsView, false);
        for (const Side side : sides) {
          SideState& state = m_sides[indexOf(side)];
          if (const auto* problem = std::get_if<QString>(&outcomes[indexOf(side)]))
            state.sheet.reset(), state.canvas->setMessage(*problem);
          if (const auto* sheet = std::get_if<Sheet>(&outcomes[indexOf(side)])) {
            state.sheet = *sheet;
            state.canvas->setPicture(sheet->picture, resets ? Canvas::View::Reset : Canvas::View::Keep);
            if (resets) state.canvas->revealSelection();
            drawn(side, *sheet);
          }
        }
        setStatus({});
      });
}

bool SchedulePane::chooseFunctionHolding(Side side, OpId op) {
  const SideState& state = sideOf(side);
  if (!state.index || op == OpId::None) return false;
  const auto holds = [&](const npu::CheckedSchedulePtr& checked) {
    return state.analysis->snapshot->encloses(checked->schedule.function, op);
  };
  const auto holder = std::ranges::find_if(state.analysis->schedules, holds);
  if (holder == state.analysis->schedules.end() || holds(state.index->checked)) return false;
  m_chosenFunction = scheduleNames(*state.analysis)[holder - state.analysis->schedules.begin()];
  m_resetsView = true;
  read();
  return true;
}

void SchedulePane::followSelection() {
  if (!chooseFunctionHolding(m_session.selection().side, m_session.selection().first())) selectionChanged();
}

void SchedulePane::turnTo(Side side) { m_sideChoice->setCurrentIndex(side == Side::After ? AfterOnly : BeforeOnly); }

llvm::Expected<Sheet> SchedulePane::sheet() const {
  const SideState &before = sideOf(Side::Before), &after = sideOf(Side::After);
  if (before.sheet && after.sheet)
    return stacked(before.heading->text(), *before.sheet, after.heading->text(), *after.sheet);
  if (after.sheet) return *after.sheet;
  if (!before.sheet) return failure("{0}", canvasOn(leadingSide()).message().toStdString());
  Sheet sheet = *before.sheet;
  sheet.facts.prepend("before the step");
  return sheet;
}

} // namespace irscope
