#include "pass_runner/client/runs/Run.h"

#include "pass_runner/client/runs/ResultChecker.h"
#include "pass_runner/client/runs/ToolRun.h"
#include "pass_runner/client/runs/WorkerRun.h"

namespace irscope {
namespace {

/// The innermost run behind a trace whose own steps start at or before `step`.
std::shared_ptr<const Run> runStartingBy(TracePtr trace, StepId step) {
  while (const auto continuation = std::dynamic_pointer_cast<const Continuation>(trace)) {
    if (continuation->owns(step)) return std::dynamic_pointer_cast<const Run>(trace);
    trace = continuation->base();
  }
  return nullptr;
}

/// The line of a failed step's messages that says most.
std::string causeOf(const Step& step) {
  llvm::StringRef first;
  for (const llvm::StringRef line : llvm::split(step.messages, '\n')) {
    if (line.contains("error: ")) return line.take_front(600).str();
    if (first.empty()) first = line;
  }
  return first.take_front(600).str();
}

} // namespace

RunPtr Run::start(RunRequest request) {
  RunPtr run =
      request.settings.compiler.isBuiltIn() ? makeWorkerRun(std::move(request)) : makeToolRun(std::move(request));
  run->m_thread = std::thread(&Run::runOnThread, run.get());
  return run;
}

std::shared_ptr<const Run> Run::thatMade(const TracePtr& trace, StepId step) {
  return step <= trace->lastStep() ? runStartingBy(trace, step) : nullptr;
}

std::shared_ptr<const Run> Run::thatFollows(const TracePtr& trace, StepId step) {
  const std::shared_ptr<const Run> run = runStartingBy(trace, nextStep(step));
  return run ? run : thatMade(trace, step);
}

Run::Run(RunRequest request) : Continuation(request.base, request.from), m_request(std::move(request)) {}

Run::~Run() = default;

void Run::abandon() const {
  m_stop.request_stop();
  m_abandon.request_stop();
  for (StepId step = lastShared(); step != StepId::Input; step = previousStep(step))
    if (const std::shared_ptr<const Run> earlier = thatMade(base(), step)) return earlier->abandon();
}

void Run::shutDown() {
  stop();
  m_thread.join();
}

void Run::runOnThread() {
  const auto run = [this]() -> llvm::Expected<RunStatus> {
    llvm::Expected<SourceTextPtr> text = m_request.input ? m_request.input : base()->text(lastShared(), Side::After);
    if (!text) return text.takeError();
    {
      const std::lock_guard lock(m_mutex);
      m_input = *text;
    }
    return execute(m_stop.get_token());
  };
  llvm::Expected<RunStatus> end = run();
  m_checker.reset();
  {
    const std::lock_guard lock(m_mutex);
    m_status = end ? std::move(*end) : RunStatus{RunState::Refused, llvm::toString(end.takeError())};
  }
  m_changed.notify_all();
}

RunStatus Run::status() const {
  const std::lock_guard lock(m_mutex);
  RunStatus status = m_status;
  if (status.state == RunState::Running && status.next && m_steps.size() >= m_allowed) status.state = RunState::Paused;
  return status;
}

StepDetails Run::details(StepId id) const {
  const std::lock_guard lock(m_mutex);
  return m_steps[ownIndex(id)].details;
}

SourceTextPtr Run::input() const {
  const std::lock_guard lock(m_mutex);
  return m_input;
}

SourceTextPtr Run::result() const {
  const std::lock_guard lock(m_mutex);
  return m_result;
}

Job Run::job() const {
  const RunSettings& settings = m_request.settings;
  Job job{.inputName = llvm::json::fixUTF8(input()->name()),
          .isLlvmIr = input()->language() != Language::Mlir,
          .target = settings.target,
          .plugins = settings.compiler.plugins,
          .watch = m_request.outcomeOnly ? Watch::Nothing : Watch::Text,
          .showsLocations = m_request.showsLocations,
          .resume = m_request.inputPosition,
          .skips = m_request.skips,
          .silentSteps = m_request.silentSteps};
  for (const PipelineEntry& entry : settings.pipeline.enabledEntries())
    job.passes.push_back({entry.name, entry.options, entry.anchors});
  return job;
}

void Run::allow(StepId last) {
  {
    const std::lock_guard lock(m_mutex);
    if (!owns(last) || ownIndex(last) < m_allowed) return;
    m_allowed = ownIndex(last) + 1;
  }
  allowanceChanged();
}

std::uint32_t Run::allowedSteps() const {
  const std::lock_guard lock(m_mutex);
  return m_allowed;
}

bool Run::waitFor(StepId id, const std::stop_token& stop) const {
  if (!owns(id)) return true;
  std::unique_lock lock(m_mutex);
  const bool pauses = m_request.settings.compiler.isBuiltIn();
  m_changed.wait(lock, stop, [&] {
    return m_status.hasEnded() || m_steps.size() > ownIndex(id) + (m_status.next || !pauses ? 0 : 1);
  });
  return m_steps.size() > ownIndex(id);
}

RunStatus Run::finish(const std::stop_token& stopFinishing, std::optional<std::chrono::duration<double>> patience) {
  allowAll();
  const std::stop_callback forward(stopFinishing, [this] { stop(); });
  std::unique_lock lock(m_mutex);
  while (patience && !m_status.hasEnded()) {
    const std::size_t seen = m_steps.size();
    if (m_changed.wait_for(lock, *patience, [&] { return m_status.hasEnded() || m_steps.size() > seen; })) continue;
    lock.unlock();
    stop();
    lock.lock();
    break;
  }
  m_changed.wait(lock, [this] { return m_status.hasEnded(); });
  return m_status;
}

bool Run::publish(StepDetails details, const std::stop_token& stop) {
  Published step{std::move(details)};
  if (m_request.settings.verify && step.details.outcome == Outcome::Done) verify(ownStepCount(), step, stop);
  const bool succeeded = step.details.outcome == Outcome::Done || step.details.outcome == Outcome::Skipped;
  {
    const std::lock_guard lock(m_mutex);
    m_steps.push_back(std::move(step));
    m_status.next.reset();
  }
  m_changed.notify_all();
  return succeeded;
}

void Run::verify(std::uint32_t index, Published& step, const std::stop_token& stop) {
  if (index > 0 && reportedStep(index).changed == false) {
    const std::lock_guard lock(m_mutex);
    step.details.verification = m_steps.back().details.verification;
    return;
  }
  const auto check = [&]() -> llvm::Expected<CheckedResult> {
    llvm::Expected<SourceTextPtr> before = m_checker ? nullptr : ownText(0, Side::Before);
    if (!before) return before.takeError();
    if (!m_checker) m_checker = std::make_unique<ResultChecker>(*before, m_request.settings.compiler.plugins);
    llvm::Expected<SourceTextPtr> after = ownText(index, Side::After);
    if (!after) return after.takeError();
    return m_checker->check(**after, stop);
  };
  llvm::Expected<CheckedResult> checked = check();
  const CheckedResult result = checked ? *checked : CheckedResult{.message = llvm::toString(checked.takeError())};
  step.details.verification = result.verification;
  if (result.verification == Verification::Failed) step.details.outcome = Outcome::WrongResult;
  step.verdict = result.text() + "\n";
}

void Run::setNext(UpcomingPass next) {
  {
    const std::lock_guard lock(m_mutex);
    m_status.next = std::move(next);
  }
  m_changed.notify_all();
}

void Run::setResult(std::string text, Language language) {
  const std::lock_guard lock(m_mutex);
  m_result = SourceText::fromString(std::move(text), "result", language);
}

RunStatus Run::statusOfLastStep() const {
  const StepId id = lastStep();
  const Step last = step(id);
  const StepDetails known = details(id);
  const char* verb = known.outcome == Outcome::WrongResult ? "changed the result"
                     : known.outcome == Outcome::Crashed   ? "crashed"
                     : known.outcome == Outcome::Stopped   ? "did not end"
                                                           : "failed";
  const std::string cause = causeOf(last);
  return {known.outcome == Outcome::Stopped ? RunState::Stopped : RunState::Failed,
          llvm::formatv("step {0}, {1}{2}{3}, {4}{5}{6}", indexOf(id), last.shortName(),
                        last.scope.empty() ? "" : " on ", last.scope, verb, cause.empty() ? "" : ": ", cause),
          known.entry};
}

std::uint32_t Run::ownStepCount() const {
  const std::lock_guard lock(m_mutex);
  return m_steps.size();
}

Step Run::ownStep(std::uint32_t index) const {
  Step step = reportedStep(index);
  const std::lock_guard lock(m_mutex);
  const Published& published = m_steps[index];
  const Outcome outcome = published.details.outcome;
  step.failed = outcome != Outcome::Done && outcome != Outcome::Skipped;
  step.messages.insert(outcome == Outcome::WrongResult ? 0 : step.messages.size(), published.verdict);
  return step;
}

ResumePoint Run::positionAfter(StepId step) const {
  const std::vector<PipelineEntry> entries = m_request.settings.pipeline.enabledEntries();
  const std::lock_guard lock(m_mutex);
  const std::span<const Published> done = std::span(m_steps).first(indexOf(step) - indexOf(lastShared()));
  ResumePoint position = m_request.position;
  if (done.empty()) return position;

  const auto isImport = [&](const StepDetails& details) {
    return details.entry < entries.size() && entries[details.entry].name == importLlvmPass;
  };
  // Without a worker that counts MLIR's passes, the entry that was under way is begun again.
  if (!m_request.settings.compiler.isBuiltIn() || (done.back().details.isLlvmPass && !isImport(done.back().details))) {
    std::size_t first = m_status.next ? m_status.next->entry : done.back().details.entry + 1;
    for (const Published& later : std::span(m_steps).subspan(done.size())) first = std::min(first, later.details.entry);
    return {.firstEntry = static_cast<std::int64_t>(first)};
  }
  for (const Published& published : done) {
    if (published.details.isLlvmPass)
      position = {.firstEntry = static_cast<std::int64_t>(published.details.entry + 1)};
    else if (published.details.isNested)
      ++position.nestedPasses;
    else
      position = {position.modulePasses + 1, 0, position.firstEntry};
  }
  return position;
}

RunRequest Run::requestReplaying(const TracePtr& trace, StepId lastSilent) const {
  RunRequest request = m_request;
  request.base = trace;
  request.from = lastSilent;
  request.input = input();
  request.silentSteps += indexOf(lastSilent) - indexOf(lastShared());
  request.position = positionAfter(lastSilent);
  std::erase_if(request.skips, [&](const Skip& skip) { return skip.step > request.silentSteps + 1; });
  return request;
}

RunRequest Run::requestAfter(const TracePtr& trace, StepId step) const {
  // There is no way into the middle of an LLVM pipeline but through it.
  if (m_request.settings.compiler.isBuiltIn() && (!owns(step) || details(step).isLlvmPass))
    return requestReplaying(trace, step);
  const ResumePoint position = positionAfter(step);
  return {.base = trace, .from = step, .settings = m_request.settings, .inputPosition = position, .position = position};
}

RunRequest Run::requestAfterEdit(const TracePtr& trace, StepId step, SourceTextPtr edited) const {
  const ResumePoint position = positionAfter(step);
  return {.base = std::make_shared<EditedTrace>(trace, step, std::move(edited)),
          .from = nextStep(step),
          .settings = m_request.settings,
          .inputPosition = position,
          .position = position};
}

RunRequest Run::requestSkipping(const TracePtr& trace, StepId step, std::int64_t attempt) const {
  // Attempts are numbered in an order that text does not preserve: that of each value's uses.
  RunRequest request = attempt == Skip::wholePass ? requestAfter(trace, previousStep(step))
                                                  : requestReplaying(trace, previousStep(step));
  request.skips.push_back({request.silentSteps + 1, attempt});
  if (!m_request.settings.compiler.isBuiltIn())
    request.position = request.inputPosition = {.firstEntry = static_cast<std::int64_t>(details(step).entry + 1)};
  return request;
}

} // namespace irscope
