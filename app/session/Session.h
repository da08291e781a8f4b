#pragma once

#include "ir_model/notes/Note.h"
#include "ir_model/trace/Trace.h"

#include <QObject>
#include <QStringList>

namespace irscope {

class Diff;
class Notebook;
struct OpAnchor;

/// What every pane shows.
struct Frame {
  StepId step = StepId::Input;
  SnapshotPtr before; ///< Null at the input, and where the trace does not have it.
  SnapshotPtr after;  ///< Null where the trace does not have it.
  QString beforeTitle, afterTitle;
  QString beforeMissing, afterMissing; ///< Why that snapshot is null.
  std::shared_ptr<const Diff> diff;    ///< Null until diffChanged(), and unless there are two snapshots.
  bool isComparison = false;           ///< The user chose the two snapshots; they are not the sides of `step`.

  const SnapshotPtr& snapshot(Side side) const { return side == Side::Before ? before : after; }
};

/// Ops of one side of the frame. Tasks, barriers and buffers are selected through their ops.
struct Selection {
  Side side = Side::After;
  std::vector<OpId> ops; ///< The first is the one that the user picked.

  OpId first() const { return ops.empty() ? OpId::None : ops.front(); }
  bool operator==(const Selection&) const = default;
};

/// One side of a comparison.
struct Compared {
  TracePtr trace;
  StepId step = StepId::Input;
  Side side = Side::After;
  QString name; ///< What to call the trace, where its own name would not tell the sides apart.
};

/// The one owner of the state that panes share: trace, current step, selection, target. GUI thread only. Panes ask
/// for changes through its methods and follow its signals; they never talk to each other.
class Session : public QObject {
  Q_OBJECT

public:
  explicit Session(QObject* parent = nullptr);
  ~Session() override;

  /// Null until something is open.
  const TracePtr& trace() const;
  /// The file or folder that the trace came from, or that the live run started from.
  const QString& path() const;
  const Frame& frame() const;
  /// The step last asked for. The frame follows when its snapshots are read.
  StepId currentStep() const;
  const Selection& selection() const;
  /// The selection as ops of one side, carried across by the diff where needed.
  std::vector<OpId> selectedOn(Side side) const;
  /// The annotations that apply to one side of the frame.
  const std::vector<PlacedNote>& notesOn(Side side) const;
  /// All annotations of the trace.
  Notebook& notebook();
  /// The name or file of the target that the user chose; empty if they chose none.
  const QString& target() const;
  /// True while snapshots or their diff are being made.
  bool isBusy() const;

  /// Asks for files to be opened; whoever loads them calls setTrace().
  void requestOpen(const QStringList& paths);
  /// Asks for what is open to be compared with another file or log.
  void requestComparison(const QString& path);
  /// Shows a newly opened file. Notes and selection start afresh.
  void setTrace(TracePtr trace, const QString& path, StepId step);
  /// Shows another trace of the same work, such as a live run of the open file. It shares its steps up to
  /// `lastShared` with the present one, and notes on those stay.
  void continueWith(TracePtr trace, StepId lastShared, StepId step);
  /// Like continueWith(), but only for a while, as for the rewrites of one pass. The present trace and its notes wait
  /// for endDetour(), which continueWith() and setTrace() imply.
  void beginDetour(TracePtr trace, StepId lastShared, StepId step);
  void endDetour(StepId step);
  /// The trace that waits during a detour, and otherwise trace().
  const TracePtr& lastingTrace() const;
  /// Tells the panes that the trace has more steps, or knows more about those it has.
  void traceGrew();
  /// Moves to a step. Unless told what to select there, the selection follows its ops.
  void goTo(StepId step, std::optional<Selection> selection = std::nullopt);
  /// Moves to a step and selects the op that was anchored there.
  void goToOp(StepId step, Side side, const OpAnchor& anchor);
  /// Shows any two snapshots side by side, until the next goTo().
  void compare(const Compared& before, const Compared& after);
  void select(Selection selection);
  void setTarget(const QString& target);
  void setShowLocationChanges(bool show);
  /// Asks for a note on the selection or, given `source`, on the edge from that op to the selection.
  void requestNote(const QString& suggestedText = {}, OpId source = OpId::None);
  /// Shows a message above the panes until it is dismissed or another file is opened.
  void report(Severity severity, const QString& message);

Q_SIGNALS:
  void openRequested(const QStringList& paths);
  void comparisonRequested(const QString& path);
  void noteRequested(const QString& suggestedText, irscope::OpId source);
  /// A new file; traceReplaced() comes just before.
  void opened();
  void traceReplaced();
  void stepsChanged();
  void currentStepChanged();
  /// New snapshots. The selection and notes already refer to them, and their signals follow.
  void frameChanged();
  void diffChanged();
  void selectionChanged();
  void notesChanged();
  void targetChanged();
  void busyChanged();
  void reported(irscope::Severity severity, const QString& message);

private:
  struct State;

  /// Says what to select once a frame is read; nothing means that the selection follows its ops.
  using Picker = std::function<std::optional<Selection>(const Frame&)>;

  void switchTrace(TracePtr trace, StepId lastShared, StepId step);
  void moveTo(StepId step, const Picker& pick);
  void load(Frame frame, const Compared& before, const Compared& after, const Picker& pick);
  void show(Frame frame, std::optional<Selection> selection);
  void readAhead();
  void startDiff();
  void followSelection();
  void placeNotes();

  std::unique_ptr<State> m_state;
};

} // namespace irscope
