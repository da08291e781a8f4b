#pragma once

#include "pass_runner/client/Breakpoints.h"
#include "pass_runner/client/runs/Rewrites.h"
#include "views/support/LatestJob.h"

#include <QTimer>

namespace irscope {

class Session;

/// Moves the session through a trace, running passes where the trace does not have the step yet. It owns the
/// settings, the breakpoints and the live run. GUI thread only.
class Debugger : public QObject {
  Q_OBJECT

public:
  /// `approve` asks the user whether a compiler that they did not choose themselves may be started.
  Debugger(Session& session, std::function<bool(const Compiler&)> approve, QObject* parent);
  ~Debugger() override;

  /// Changes take effect at the next step: what they make stale is then run again.
  const RunSettings& settings() const { return m_settings; }
  void setPipeline(Pipeline pipeline);
  void setVerify(bool verify);
  /// A compiler that came from a file is not `isTrusted`.
  void setCompiler(Compiler compiler, bool isTrusted);
  bool isCompilerTrusted() const { return m_isTrusted; }
  /// Asks the user if need be.
  bool mayStartCompiler();
  const std::vector<Breakpoint>& breakpoints() const { return m_breakpoints; }
  void setBreakpoints(std::vector<Breakpoint> breakpoints);

  /// Null until the user runs something.
  const RunPtr& run() const { return m_run; }
  /// The run that the present one replaced, or null.
  const TracePtr& previousRun() const { return m_previous; }
  /// Not null while the session shows the rewrites of a pass.
  const RewriteTracePtr& rewrites() const { return m_rewrites; }
  bool isBusy() const { return m_job.isRunning(); }
  /// Whether the settings have changed since the run, which must exist, was started.
  bool isRunStale() const;
  /// The enabled entry that would run next.
  std::size_t reachedEntry() const;
  /// How many enabled entries, from the first, are the same in the settings as in the run.
  std::size_t unchangedEntries() const;
  /// What would run the pipeline from where the run started, or from the current step if there is no run.
  RunRequest requestFromOrigin() const;

  void step();
  void back();
  /// Goes on until a breakpoint, a failure or the end.
  void resume();
  /// The same, but at most until that enabled entry has begun.
  void runToEntry(std::size_t entry);
  /// Shows the rewrites of the current step.
  void stepInto();
  /// Leaves the rewrites, or else finishes the nested pipeline.
  void stepOut();
  /// Undoes the current pass or rewrite, and goes on without it.
  void skip();
  void restart();
  /// Starts the pipeline on the IR of the current step.
  void startHere();
  /// Goes on from the user's version of the IR after the current step.
  void continueFromEdit(SourceTextPtr edited);
  void stop();

Q_SIGNALS:
  void settingsChanged();
  void breakpointsChanged();
  /// The run, its status, or whether the debugger is busy.
  void stateChanged();
  /// Why it paused, or why it did nothing.
  void paused(const QString& reason);

private:
  struct Goal {
    StepId last = idAt<StepId>(0x7fffffff);
    bool heedsBreakpoints = false;
    bool entersLast = false;
    std::function<bool(const Run&, StepId)> isReached;
  };
  struct Arrival {
    StepId step;
    std::optional<BreakpointHit> hit;
  };

  std::optional<StepId> prepare();
  StepId lastValidStep() const;
  void launch(RunRequest request, StepId shown);
  void advance(StepId from, Goal goal);
  void arrive(StepId from, const Arrival& arrival);
  void enter(StepId step, std::uint32_t rewrite);
  void leaveRewrites();
  void reportEnd();
  void refresh();
  void forgetRun();

  Session& m_session;
  std::function<bool(const Compiler&)> m_approve;
  RunSettings m_settings;
  bool m_isTrusted = true;
  std::vector<Breakpoint> m_breakpoints;

  RunPtr m_run;
  TracePtr m_origin; ///< With m_originStep, where the first pass of the pipeline starts.
  StepId m_originStep = StepId::Input;
  TracePtr m_previous;
  RewriteTracePtr m_rewrites;

  LatestJob m_job;
  std::stop_source m_interrupt; ///< Unlike cancelling the job, this lets it deliver what it has.
  std::optional<StepId> m_awaitedStep;
  QTimer m_refreshTimer;
  std::uint32_t m_announcedSteps = 0;
  bool m_hasReportedEnd = false;
};

} // namespace irscope
