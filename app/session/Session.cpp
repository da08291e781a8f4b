#include "app/session/Session.h"

#include "app/session/Notebook.h"
#include "ir_model/lineage/Lineage.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

/// Up to this many ops a diff takes less time than the eye notices, so the frame waits for it and appears once.
constexpr std::uint32_t maxOpsForPromptDiff = 60'000;

QString titleOf(const Compared& what, bool withName) {
  QString name = what.name.isEmpty() ? toQString(what.trace->name()) : what.name;
  if (what.step == StepId::Input) return name;
  const Step step = what.trace->step(what.step);
  const QString place = QString(what.side == Side::Before ? "Before %1" : "After %1").arg(toQString(step.shortName()));
  return withName ? QString("%1, step %2: %3").arg(name, QString::number(indexOf(what.step)), place) : place;
}

void read(const Compared& what, SnapshotPtr& snapshot, QString& missing) {
  if (!what.trace) return;
  if (llvm::Error error = what.trace->snapshot(what.step, what.side).moveInto(snapshot))
    missing = toQString(llvm::toString(std::move(error)));
  snapshot = freedByJob(std::move(snapshot));
}

bool haveSameText(const SnapshotPtr& a, const SnapshotPtr& b) {
  return a && b && a->source().bytes().data() == b->source().bytes().data() && a->ops().size() == b->ops().size();
}

} // namespace

struct Session::State {
  TracePtr trace;
  TracePtr waitingTrace;
  StepId detourAfter = StepId::Input;
  std::shared_ptr<const Lineage> lineage;
  QString path;
  QString target;
  StepId currentStep = StepId::Input;
  DiffOptions diffOptions;
  Frame frame;
  Selection selection;
  /// What the user picked, and where. Following always starts here, so an op that a pass erases is selected again
  /// on stepping back.
  std::vector<OpId> picked;
  TracePosition pickedAt;
  Notebook notebook;
  std::array<std::vector<PlacedNote>, 2> notes;
  LatestJob frameJob, diffJob, selectionJob, notesJob, readAheadJob;
};

Session::Session(QObject* parent) : QObject(parent), m_state(std::make_unique<State>()) {
  connect(&m_state->notebook, &Notebook::changed, this, &Session::placeNotes);
}

Session::~Session() = default;

const TracePtr& Session::trace() const { return m_state->trace; }
const QString& Session::path() const { return m_state->path; }
const Frame& Session::frame() const { return m_state->frame; }
StepId Session::currentStep() const { return m_state->currentStep; }
const Selection& Session::selection() const { return m_state->selection; }
const std::vector<PlacedNote>& Session::notesOn(Side side) const { return m_state->notes[static_cast<int>(side)]; }
Notebook& Session::notebook() { return m_state->notebook; }
const QString& Session::target() const { return m_state->target; }
bool Session::isBusy() const { return m_state->frameJob.isRunning() || m_state->diffJob.isRunning(); }

void Session::requestOpen(const QStringList& paths) { Q_EMIT openRequested(paths); }
void Session::requestComparison(const QString& path) { Q_EMIT comparisonRequested(path); }
void Session::requestNote(const QString& suggestedText, OpId source) { Q_EMIT noteRequested(suggestedText, source); }
void Session::report(Severity severity, const QString& message) { Q_EMIT reported(severity, message); }

std::vector<OpId> Session::selectedOn(Side side) const {
  if (side == selection().side) return selection().ops;
  std::vector<OpId> ops;
  if (!frame().diff) return ops;
  for (const OpId op : selection().ops)
    if (const OpId other = frame().diff->counterpart(selection().side, op); other != OpId::None) ops.push_back(other);
  return ops;
}

void Session::setTrace(TracePtr trace, const QString& path, StepId step) {
  m_state->waitingTrace.reset();
  m_state->notebook.endDetour();
  m_state->path = path;
  m_state->picked.clear();
  m_state->trace = std::move(trace);
  m_state->lineage = Lineage::of(m_state->trace);
  m_state->currentStep = StepId::Input;
  m_state->frame = {};
  m_state->selection = {};
  m_state->notebook.reset({});
  Q_EMIT traceReplaced();
  Q_EMIT opened();
  show({}, std::nullopt);
  goTo(step);
}

void Session::continueWith(TracePtr trace, StepId lastShared, StepId step) {
  notebook().endDetour();
  notebook().dropStepsAfter(lastShared);
  const bool wasOnDetour = std::exchange(m_state->waitingTrace, nullptr) != nullptr;
  switchTrace(std::move(trace), wasOnDetour ? std::min(lastShared, m_state->detourAfter) : lastShared, step);
}

void Session::beginDetour(TracePtr trace, StepId lastShared, StepId step) {
  m_state->waitingTrace = lastingTrace();
  m_state->detourAfter = lastShared;
  notebook().beginDetour(lastShared);
  switchTrace(std::move(trace), lastShared, step);
}

void Session::endDetour(StepId step) {
  if (!m_state->waitingTrace) return;
  notebook().endDetour();
  switchTrace(std::exchange(m_state->waitingTrace, nullptr), m_state->detourAfter, step);
}

const TracePtr& Session::lastingTrace() const { return m_state->waitingTrace ? m_state->waitingTrace : trace(); }

void Session::switchTrace(TracePtr trace, StepId lastShared, StepId step) {
  m_state->trace = std::move(trace);
  m_state->lineage = Lineage::of(m_state->trace);
  m_state->currentStep = std::min(m_state->currentStep, lastShared);
  if (m_state->pickedAt.step > lastShared) m_state->picked.clear();
  // The frame stays up until its successor is read, but must not pass for a step of the new trace.
  if (m_state->frame.step > lastShared) {
    m_state->frame.step = lastShared;
    m_state->frame.isComparison = true;
  }
  m_state->selectionJob.cancel();
  placeNotes();
  Q_EMIT traceReplaced();
  goTo(step);
}

void Session::traceGrew() {
  Q_EMIT stepsChanged();
  // What a growing log lacked for this step may have arrived.
  const bool lacksSide = !frame().after || (!frame().before && frame().step != StepId::Input);
  if (lacksSide && !frame().isComparison && !m_state->frameJob.isRunning()) goTo(currentStep());
}

void Session::goTo(StepId step, std::optional<Selection> selection) {
  moveTo(step, [selection = std::move(selection)](const Frame&) { return selection; });
}

void Session::goToOp(StepId step, Side side, const OpAnchor& anchor) {
  moveTo(step, [side, anchor](const Frame& frame) {
    return Selection{side, {frame.snapshot(side) ? anchor.findIn(*frame.snapshot(side)) : OpId::None}};
  });
}

void Session::moveTo(StepId step, const Picker& pick) {
  if (!trace()) return;
  step = std::min(step, trace()->lastStep());
  m_state->currentStep = step;
  const Compared before = step == StepId::Input ? Compared() : Compared{trace(), step, Side::Before};
  load({.step = step}, before, {trace(), step, Side::After}, pick);
  Q_EMIT currentStepChanged();
}

void Session::compare(const Compared& before, const Compared& after) {
  load({.step = currentStep(), .isComparison = true}, before, after, [](const Frame&) { return Selection(); });
}

void Session::load(Frame frame, const Compared& before, const Compared& after, const Picker& pick) {
  if (before.trace) frame.beforeTitle = titleOf(before, frame.isComparison);
  frame.afterTitle = titleOf(after, frame.isComparison);
  m_state->frameJob.start(
      [frame, before, after, options = m_state->diffOptions](const std::stop_token& stop) mutable {
        read(after, frame.after, frame.afterMissing);
        if (!stop.stop_requested()) read(before, frame.before, frame.beforeMissing);
        if (frame.before && frame.after &&
            frame.before->ops().size() + frame.after->ops().size() <= maxOpsForPromptDiff)
          frame.diff = computeDiff(frame.before, frame.after, options, stop);
        return frame;
      },
      [this, pick](const Frame& loaded) { show(loaded, pick(loaded)); });
  Q_EMIT busyChanged();
}

void Session::show(Frame loaded, std::optional<Selection> selection) {
  const Frame old = std::exchange(m_state->frame, std::move(loaded));
  const Selection oldSelection = std::exchange(m_state->selection, {});
  m_state->notes = {};
  m_state->selectionJob.cancel();
  if (selection) {
    const SnapshotPtr& snapshot = frame().snapshot(selection->side);
    std::erase_if(selection->ops, [&](OpId op) { return !snapshot || !snapshot->ops().contains(op); });
    m_state->selection = *selection;
    m_state->picked = frame().isComparison ? std::vector<OpId>() : selection->ops;
    m_state->pickedAt = {frame().step, selection->side};
  } else {
    // Neighbouring steps share a snapshot. That keeps the selection in place until following has found its ops.
    for (const Side side : {Side::Before, Side::After})
      if (haveSameText(old.snapshot(oldSelection.side), frame().snapshot(side)))
        m_state->selection = {side, oldSelection.ops};
    followSelection();
  }
  m_state->diffJob.cancel();
  if (!frame().diff) startDiff();
  Q_EMIT frameChanged();
  Q_EMIT diffChanged();
  Q_EMIT selectionChanged();
  Q_EMIT notesChanged();
  placeNotes();
  Q_EMIT busyChanged();
  readAhead();
}

/// Users mostly step forwards, so the next step is put into the trace's cache while they look at this one.
void Session::readAhead() {
  // The text after a single rewrite costs a replay of its pass.
  if (!frame().diff || frame().isComparison || m_state->waitingTrace || frame().step >= trace()->lastStep()) return;
  m_state->readAheadJob.start(
      [trace = trace(), next = idAt<StepId>(indexOf(frame().step) + 1)](const std::stop_token& stop) {
        for (const Side side : {Side::After, Side::Before})
          if (!stop.stop_requested()) llvm::consumeError(trace->snapshot(next, side).takeError());
        return std::monostate();
      },
      [](std::monostate) {});
}

void Session::startDiff() {
  if (!frame().before || !frame().after) return;
  m_state->diffJob.start([before = frame().before, after = frame().after, options = m_state->diffOptions](
                             const std::stop_token& stop) { return computeDiff(before, after, options, stop); },
                         [this](DiffPtr diff) {
                           m_state->frame.diff = std::move(diff);
                           Q_EMIT diffChanged();
                           if (!selection().ops.empty()) Q_EMIT selectionChanged();
                           Q_EMIT busyChanged();
                         });
}

void Session::followSelection() {
  if (m_state->picked.empty() || !frame().after) return;
  m_state->selectionJob.start(
      [lineage = m_state->lineage, ops = m_state->picked, from = m_state->pickedAt,
       step = frame().step](const std::stop_token& stop) {
        for (const Side side : {Side::After, Side::Before}) {
          Selection followed{side, {}};
          for (const OpId op : lineage->follow(ops, from, {step, side}, stop))
            if (op != OpId::None && !llvm::is_contained(followed.ops, op)) followed.ops.push_back(op);
          if (!followed.ops.empty()) return followed;
        }
        return Selection();
      },
      [this](Selection followed) {
        if (followed == selection() || !frame().snapshot(followed.side)) return;
        m_state->selection = std::move(followed);
        Q_EMIT selectionChanged();
      });
}

void Session::placeNotes() {
  m_state->notesJob.cancel();
  if (notebook().annotations().empty() || frame().isComparison || !frame().after) {
    if (notesOn(Side::Before).empty() && notesOn(Side::After).empty()) return;
    m_state->notes = {};
    Q_EMIT notesChanged();
    return;
  }
  m_state->notesJob.start(
      [annotations = notebook().annotations(), trace = trace(), step = frame().step,
       hasBefore = frame().before != nullptr](const std::stop_token& stop) {
        return std::array{hasBefore ? placeAnnotations(annotations, trace, step, Side::Before, stop)
                                    : std::vector<PlacedNote>(),
                          placeAnnotations(annotations, trace, step, Side::After, stop)};
      },
      [this](std::array<std::vector<PlacedNote>, 2> notes) {
        m_state->notes = std::move(notes);
        Q_EMIT notesChanged();
      });
}

void Session::select(Selection selection) {
  m_state->selectionJob.cancel();
  m_state->picked = frame().isComparison ? std::vector<OpId>() : selection.ops;
  m_state->pickedAt = {frame().step, selection.side};
  if (selection == m_state->selection) return;
  m_state->selection = std::move(selection);
  Q_EMIT selectionChanged();
}

void Session::setTarget(const QString& target) {
  if (std::exchange(m_state->target, target) != target) Q_EMIT targetChanged();
}

void Session::setShowLocationChanges(bool show) {
  m_state->diffOptions.locations = show;
  startDiff();
  Q_EMIT busyChanged();
}

} // namespace irscope
