#include "app/features/runner/Debugger.h"

#include "app/session/Session.h"
#include "ir_model/snapshot/Chunks.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

constexpr int refreshMilliseconds = 100;

bool differOnlyInPipeline(const RunSettings& a, const RunSettings& b) {
  return a.target == b.target && a.compiler == b.compiler && a.verify == b.verify;
}

bool differOnlyInOptions(const Pipeline& a, const Pipeline& b) {
  return std::ranges::equal(a.enabledEntries(), b.enabledEntries(), [](const PipelineEntry& x, const PipelineEntry& y) {
    return x.name == y.name && x.anchors == y.anchors;
  });
}

} // namespace

Debugger::Debugger(Session& session, std::function<bool(const Compiler&)> approve, QObject* parent)
    : QObject(parent), m_session(session), m_approve(std::move(approve)) {
  m_refreshTimer.setInterval(refreshMilliseconds);
  connect(&m_refreshTimer, &QTimer::timeout, this, &Debugger::refresh);
  connect(&session, &Session::targetChanged, this, [this] {
    m_settings.target = m_session.target().toStdString();
    Q_EMIT settingsChanged();
  });
  connect(&session, &Session::traceReplaced, this, [this] {
    if (m_session.trace() != m_run && m_session.trace() != m_rewrites) forgetRun();
  });
  connect(&session, &Session::opened, this, [this] {
    std::erase_if(m_breakpoints, [](const Breakpoint& breakpoint) { return breakpoint.kind == BreakKind::OpChanged; });
    Q_EMIT breakpointsChanged();
  });
}

Debugger::~Debugger() {
  m_interrupt.request_stop();
  if (m_run) m_run->abandon();
}

void Debugger::setPipeline(Pipeline pipeline) {
  m_settings.pipeline = std::move(pipeline);
  Q_EMIT settingsChanged();
}

void Debugger::setVerify(bool verify) {
  m_settings.verify = verify;
  Q_EMIT settingsChanged();
}

void Debugger::setCompiler(Compiler compiler, bool isTrusted) {
  m_isTrusted = isTrusted || compiler == Compiler() || (m_isTrusted && compiler == m_settings.compiler);
  m_settings.compiler = std::move(compiler);
  Q_EMIT settingsChanged();
}

bool Debugger::mayStartCompiler() {
  if (!m_isTrusted && m_approve(m_settings.compiler)) setCompiler(m_settings.compiler, /*isTrusted=*/true);
  return m_isTrusted;
}

void Debugger::setBreakpoints(std::vector<Breakpoint> breakpoints) {
  m_breakpoints = std::move(breakpoints);
  Q_EMIT breakpointsChanged();
}

bool Debugger::isRunStale() const {
  const RunSettings& used = m_run->request().settings;
  return !differOnlyInPipeline(m_settings, used) ||
         m_settings.pipeline.enabledEntries() != used.pipeline.enabledEntries();
}

std::size_t Debugger::unchangedEntries() const {
  if (!m_run || !differOnlyInPipeline(m_settings, m_run->request().settings)) return 0;
  const std::vector<PipelineEntry> chosen = m_settings.pipeline.enabledEntries();
  const std::vector<PipelineEntry> used = m_run->request().settings.pipeline.enabledEntries();
  return std::ranges::mismatch(chosen, used).in1 - chosen.begin();
}

std::size_t Debugger::reachedEntry() const {
  if (!m_run) return 0;
  const RunStatus status = m_run->status();
  const StepId last = m_run->lastStep();
  const std::shared_ptr<const Run> owner = last > m_originStep ? Run::thatMade(m_run, last) : nullptr;
  const std::size_t afterLast = owner ? owner->details(last).entry + (m_run->step(last).failed ? 0 : 1) : 0;
  const std::size_t unchanged = unchangedEntries();
  return status.state == RunState::Finished ? unchanged
                                            : std::min(unchanged, status.next ? status.next->entry : afterLast);
}

RunRequest Debugger::requestFromOrigin() const {
  if (m_run) return {.base = m_origin, .from = m_originStep, .settings = m_settings};
  return {.base = m_session.trace(), .from = m_session.currentStep(), .settings = m_settings};
}

void Debugger::step() {
  if (m_rewrites && m_session.currentStep() == m_rewrites->lastStep()) leaveRewrites();
  // Keys pressed while a pass runs add up.
  const std::optional<StepId> from = m_awaitedStep ? m_awaitedStep : prepare();
  if (!from) return;
  advance(std::min(*from, m_session.trace()->lastStep()), {.last = nextStep(*from)});
  if (isBusy()) m_awaitedStep = nextStep(*from);
}

void Debugger::back() {
  m_job.cancel();
  m_interrupt.request_stop();
  m_awaitedStep.reset();
  const StepId current = m_session.currentStep();
  if (m_rewrites && current <= m_rewrites->pass()) leaveRewrites();
  m_session.goTo(previousStep(current));
  refresh();
}

void Debugger::resume() {
  if (m_rewrites && m_session.currentStep() == m_rewrites->lastStep()) leaveRewrites();
  if (const std::optional<StepId> from = prepare()) advance(*from, {.heedsBreakpoints = true});
}

void Debugger::runToEntry(std::size_t entry) {
  leaveRewrites();
  if (!m_run) startHere();
  if (!m_run || !prepare()) return;
  advance(m_originStep, {.isReached = [entry](const Run& run, StepId id) { return run.details(id).entry >= entry; }});
}

void Debugger::stepOut() {
  if (m_rewrites) return leaveRewrites();
  const auto endsNesting = [](const Run& run, StepId id) {
    if (!run.details(id).isNested) return true;
    if (id < run.lastStep()) return !run.details(nextStep(id)).isNested;
    const RunStatus status = run.status();
    return status.next && !status.next->isNested;
  };
  if (const std::optional<StepId> from = prepare())
    advance(*from, {.heedsBreakpoints = true, .isReached = endsNesting});
}

void Debugger::stepInto() {
  if (m_rewrites) return step();
  if (m_session.currentStep() != StepId::Input) return enter(m_session.currentStep(), 0);
  const std::optional<StepId> from = prepare();
  if (from) advance(*from, {.last = nextStep(*from), .entersLast = true});
}

void Debugger::skip() {
  const StepId current = m_session.currentStep();
  const bool isRewrite = m_rewrites && m_rewrites->owns(current);
  const std::int64_t attempt = isRewrite ? m_rewrites->rewrite(current).attempt : Skip::wholePass;
  if (isRewrite && attempt == Skip::wholePass) {
    Q_EMIT paused("Only a pattern can be skipped. MLIR offers no way to hold back a fold or an erasure.");
    return;
  }
  const StepId pass = isRewrite ? m_rewrites->pass() : current;
  const std::shared_ptr<const Run> owner = m_run ? Run::thatMade(m_run, pass) : nullptr;
  if (!owner) {
    Q_EMIT paused("Go to a step that was run here, then skip it.");
    return;
  }
  launch(owner->requestSkipping(m_run, pass, attempt), previousStep(pass));
  advance(previousStep(pass), {.last = pass});
}

void Debugger::restart() {
  if (!mayStartCompiler()) return;
  if (!m_run) m_origin = m_session.trace();
  launch({.base = m_origin, .from = m_originStep, .settings = m_settings}, m_originStep);
}

void Debugger::startHere() {
  if (!mayStartCompiler()) return;
  leaveRewrites();
  m_origin = m_session.trace();
  m_originStep = m_session.currentStep();
  const Frame& frame = m_session.frame();
  const std::vector<OpId> selected = m_session.selectedOn(Side::After);
  if (frame.step == m_originStep && !frame.isComparison && !selected.empty() && chunkCount(*frame.after) > 1) {
    const std::size_t chunk = chunkAt(*frame.after, frame.after->op(selected.front()).text.begin);
    m_origin = std::make_shared<EditedTrace>(m_origin, m_originStep, chunkText(*frame.after, chunk),
                                             llvm::formatv("Case {0} of {1}", chunk + 1, chunkCount(*frame.after)));
    m_originStep = nextStep(m_originStep);
  }
  launch({.base = m_origin, .from = m_originStep, .settings = m_settings}, m_originStep);
}

void Debugger::continueFromEdit(SourceTextPtr edited) {
  if (!mayStartCompiler()) return;
  leaveRewrites();
  const StepId current = m_session.currentStep();
  const std::shared_ptr<const Run> owner = m_run && current > m_originStep ? Run::thatFollows(m_run, current) : nullptr;
  if (owner) return launch(owner->requestAfterEdit(m_run, current, std::move(edited)), nextStep(current));
  m_origin = std::make_shared<EditedTrace>(m_session.trace(), current, std::move(edited));
  m_originStep = nextStep(current);
  launch({.base = m_origin, .from = m_originStep, .settings = m_settings}, m_originStep);
}

void Debugger::stop() {
  m_interrupt.request_stop();
  if (m_run && (!isBusy() || m_run->status().state == RunState::Running)) m_run->stop();
  m_refreshTimer.start();
}

/// Sees to it that there is a run with the present settings wherever one is needed. Returns the step to go on from.
std::optional<StepId> Debugger::prepare() {
  const StepId current = m_session.currentStep();
  if (m_rewrites || (!m_run && m_session.trace()->stepCount() > 0)) return current;
  if (!m_run) {
    startHere();
    return m_run ? std::optional(m_originStep) : std::nullopt;
  }

  const RunState state = m_run->status().state;
  const StepId last = m_run->lastStep();
  const bool wasCutShort = state == RunState::Stopped || state == RunState::Refused;
  // A stopped pass stays, with its stack, until the user steps past it.
  const bool retries =
      wasCutShort &&
      (current == last || (state == RunState::Stopped && !(m_run->owns(last) && m_run->step(last).failed)));
  if (!isRunStale() && !retries) return current;
  if (!mayStartCompiler()) return std::nullopt;

  const StepId kept = lastValidStep();
  const std::shared_ptr<const Run> owner = kept > m_originStep ? Run::thatFollows(m_run, kept) : nullptr;
  RunRequest request = owner ? owner->requestAfter(m_run, kept) : requestFromOrigin();
  request.settings = m_settings;
  const StepId from = std::min(current, request.from);
  launch(std::move(request), from);
  return from;
}

/// The last step of the run that the present settings would have led to as well.
StepId Debugger::lastValidStep() const {
  const Pipeline& used = m_run->request().settings.pipeline;
  const bool isSamePipeline = m_settings.pipeline.enabledEntries() == used.enabledEntries();
  const std::size_t unchanged = unchangedEntries();
  // A pass added to a nested pipeline changes the order of all its steps, so such a pipeline is kept whole or not at
  // all.
  const bool keepsOrder = differOnlyInOptions(m_settings.pipeline, used) && m_settings.compiler.isBuiltIn();

  StepId kept = m_originStep;
  for (StepId id = nextStep(kept); id <= m_run->lastStep() && unchanged > 0; id = nextStep(id)) {
    const std::shared_ptr<const Run> owner = Run::thatMade(m_run, id);
    const StepDetails details = owner ? owner->details(id) : StepDetails();
    if (details.entry >= unchanged || m_run->step(id).failed || (details.isLlvmPass && !isSamePipeline)) break;
    if (keepsOrder || !details.isNested) kept = id;
  }
  return kept;
}

void Debugger::launch(RunRequest request, StepId shown) {
  m_job.cancel();
  m_interrupt.request_stop();
  m_awaitedStep.reset();
  if (m_run) m_run->stop();
  if (m_run && m_run->lastStep() > request.from) m_previous = m_run;
  // An edit is a step of the new trace alone.
  const auto* edit = dynamic_cast<const EditedTrace*>(request.base.get());
  const bool isNewEdit = edit && edit->base() == m_session.trace();
  const StepId lastShared = isNewEdit ? edit->lastShared() : request.from;
  m_rewrites.reset();
  m_run = Run::start(std::move(request));
  m_announcedSteps = m_run->stepCount();
  m_hasReportedEnd = false;
  m_session.continueWith(m_run, lastShared, shown);
  refresh();
}

void Debugger::advance(StepId from, Goal goal) {
  const TracePtr trace = m_session.trace();
  m_interrupt.request_stop();
  m_interrupt = std::stop_source();
  m_awaitedStep.reset();
  if (goal.last <= trace->lastStep() && !goal.entersLast) {
    m_job.cancel();
    return arrive(from, {goal.last});
  }

  const RunPtr run = m_rewrites ? nullptr : m_run;
  const bool looks = goal.heedsBreakpoints && std::ranges::any_of(m_breakpoints, &Breakpoint::enabled);
  const auto work = [=, breakpoints = looks ? m_breakpoints : std::vector<Breakpoint>(), target = m_settings.target,
                     interrupt = m_interrupt.get_token()](const std::stop_token& cancel) {
    BreakpointSearch search(trace, breakpoints, target);
    Arrival arrival{from};
    if (run && !looks && !goal.isReached) run->allow(goal.last);
    for (StepId id = nextStep(from); id <= goal.last && !cancel.stop_requested(); id = nextStep(id)) {
      if (run && !interrupt.stop_requested()) run->allow(id);
      const bool mayCome = run && (!interrupt.stop_requested() || run->status().state == RunState::Running);
      if (mayCome ? !run->waitFor(id, cancel) : id > trace->lastStep()) break;
      arrival = {id, interrupt.stop_requested() ? std::nullopt : search.check(id, interrupt)};
      if (arrival.hit || trace->step(id).failed || (looks && interrupt.stop_requested())) break;
      const std::shared_ptr<const Run> owner = goal.isReached ? Run::thatMade(trace, id) : nullptr;
      if (goal.isReached && (owner ? goal.isReached(*owner, id) : !run)) break;
    }
    if (goal.entersLast && arrival.step == goal.last) arrival.hit = BreakpointHit{.rewrite = 0};
    return arrival;
  };
  m_job.start(work, [this, from](const Arrival& arrival) { arrive(from, arrival); });
  refresh();
}

void Debugger::arrive(StepId from, const Arrival& arrival) {
  m_awaitedStep.reset();
  refresh();
  const TracePtr trace = m_session.trace();
  m_session.goTo(arrival.step);
  const bool isAtEnd = arrival.step == trace->lastStep();

  if (arrival.hit) {
    if (arrival.hit->rewrite) enter(arrival.step, *arrival.hit->rewrite);
    if (!arrival.hit->reason.empty()) Q_EMIT paused(QString("Breakpoint: %1").arg(toQString(arrival.hit->reason)));
  } else if (m_run && !m_rewrites && isAtEnd) {
    reportEnd();
  } else if (!m_run && arrival.step == from) {
    Q_EMIT paused("This is the last step of the log. Run > Start Pipeline Here runs passes on its IR.");
  }
}

void Debugger::reportEnd() {
  const RunStatus status = m_run->status();
  if (status.problem.empty()) return;
  m_hasReportedEnd = true;
  QString problem = toQString(status.problem);
  if (problem.startsWith("step ") || problem.startsWith("pass ")) problem.front() = problem.front().toUpper();
  m_session.report(status.state == RunState::Stopped ? Severity::Warning : Severity::Error, problem);
}

void Debugger::enter(StepId step, std::uint32_t rewrite) {
  m_interrupt = std::stop_source();
  using Entered = std::pair<RewriteTracePtr, std::string>;
  m_job.start(
      [trace = m_session.trace(), step, interrupt = m_interrupt.get_token()](const std::stop_token&) -> Entered {
        llvm::Expected<RewriteTracePtr> entered = RewriteTrace::enter(trace, step, interrupt);
        if (!entered) return {nullptr, llvm::toString(entered.takeError())};
        return {*entered, ""};
      },
      [this, step, rewrite](const Entered& entered) {
        const RewriteTracePtr& inside = entered.first;
        if (inside && inside->hasRewrites()) {
          m_rewrites = inside;
          m_session.beginDetour(inside, inside->lastShared(),
                                std::min(idAt<StepId>(indexOf(step) + rewrite), inside->lastStep()));
        } else {
          Q_EMIT paused(inside
                            ? "This pass tries no patterns and runs no other passes, so there is nothing to step into."
                            : QString("Cannot step in: %1.").arg(toQString(entered.second)));
        }
        refresh();
      });
  refresh();
}

void Debugger::leaveRewrites() {
  if (!m_rewrites) return;
  const RewriteTracePtr left = std::exchange(m_rewrites, nullptr);
  m_session.endDetour(std::min(m_session.currentStep(), left->pass()));
  refresh();
}

void Debugger::refresh() {
  // Read first, so that the last steps of a run that ends just now are not missed.
  const bool isRunning = m_run && m_run->status().state == RunState::Running;
  const std::uint32_t count = m_run ? m_run->stepCount() : 0;
  if (std::exchange(m_announcedSteps, count) < count && !m_rewrites) m_session.traceGrew();
  // A run can also end while nobody waits for it: on an edit that does not parse, or in the user's compiler.
  if (m_run && !isBusy() && !m_hasReportedEnd) reportEnd();
  if (!isRunning && !isBusy())
    m_refreshTimer.stop();
  else if (!m_refreshTimer.isActive())
    m_refreshTimer.start();
  Q_EMIT stateChanged();
}

void Debugger::forgetRun() {
  m_job.cancel();
  m_interrupt.request_stop();
  if (m_run) m_run->abandon();
  m_run.reset();
  m_origin.reset();
  m_originStep = StepId::Input;
  m_previous.reset();
  m_rewrites.reset();
  m_awaitedStep.reset();
  refresh();
}

} // namespace irscope
