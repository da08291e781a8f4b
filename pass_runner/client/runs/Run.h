#pragma once

#include "pass_runner/client/Compiler.h"
#include "pass_runner/client/Pipeline.h"
#include "pass_runner/client/runs/Continuation.h"
#include "pass_runner/protocol/Job.h"

#include <chrono>
#include <condition_variable>
#include <thread>

namespace irscope {

class ResultChecker;

/// What the user chooses.
struct RunSettings {
  Pipeline pipeline;
  std::string target; ///< May be empty.
  Compiler compiler;
  bool verify = false; ///< Executes the IR after each step; the first step that changes the result fails.
};

struct RunRequest {
  TracePtr base;
  StepId from = StepId::Input; ///< The run follows this step of `base`.
  RunSettings settings;
  /// For trials whose IR nobody looks at: steps have no text, and a crash does not wait for a symbolised stack.
  bool outcomeOnly = false;
  bool showsLocations = false; ///< Steps show locations anyway if the input does.

  // The rest is for taking over from an earlier run; see Run::requestAfter().
  SourceTextPtr input; ///< If null, the text after `from`.
  ResumePoint inputPosition;
  std::int64_t silentSteps = 0;
  ResumePoint position; ///< After the silent steps.
  std::vector<Skip> skips;
};

enum class RunState : std::uint8_t {
  Running,
  Paused,
  Finished,
  Failed,  ///< Its last step failed.
  Refused, ///< It could not start or go on, through no fault of a pass.
  Stopped,
};

struct UpcomingPass {
  std::string pass;
  std::string scope;
  std::size_t entry = 0; ///< Among the enabled entries of the pipeline.
  bool isNested = false;
};

struct RunStatus {
  RunState state = RunState::Running;
  std::string problem; ///< Names the cause and the place, once the run has failed, been refused or been stopped.
  std::optional<std::size_t> faultyEntry;
  std::optional<UpcomingPass> next; ///< The pass that is running, or that will run next.

  bool hasEnded() const { return state != RunState::Running && state != RunState::Paused; }
};

enum class Outcome : std::uint8_t { Done, Skipped, Failed, Crashed, Stopped, WrongResult };
enum class Verification : std::uint8_t { NotAsked, Same, Unverified, Failed };

struct PinnedDiagnostic {
  std::string text;
  OpId op = OpId::None; ///< In the IR after the step.
};

/// What a run knows about a step beyond Trace::step().
struct StepDetails {
  Outcome outcome = Outcome::Done;
  int signal = 0;
  Verification verification = Verification::NotAsked;
  std::size_t entry = 0;
  bool isNested = false;
  bool isLlvmPass = false;
  std::vector<PinnedDiagnostic> diagnostics;
};

/// A pipeline running in a child process, as a trace that grows. Nothing runs until it is allowed. Any thread may call
/// any method; only the waiting ones, and those that give text, can block. Destroying it ends the child.
class Run : public Continuation {
public:
  static std::shared_ptr<Run> start(RunRequest request);
  /// The run behind `trace` that made the step, or null.
  static std::shared_ptr<const Run> thatMade(const TracePtr& trace, StepId step);
  /// The run behind `trace` that goes on after the step, or null.
  static std::shared_ptr<const Run> thatFollows(const TracePtr& trace, StepId step);
  ~Run() override;

  const RunRequest& request() const { return m_request; }
  RunStatus status() const;
  /// `id` is one of this run's own steps.
  StepDetails details(StepId id) const;
  /// What the compiler printed at the end. Null unless the run has finished.
  SourceTextPtr result() const;

  /// Lets passes run until there is that step.
  void allow(StepId last);
  void allowAll() { allow(idAt<StepId>(maxSteps)); }
  /// Waits until there is that step and the run knows what follows it. False if there will be none, or on a stop
  /// request.
  bool waitFor(StepId id, const std::stop_token& stop = {}) const;
  /// Allows all and waits. Stops the run on a stop request, or if no step ends for `patience`.
  RunStatus finish(const std::stop_token& stop = {}, std::optional<std::chrono::duration<double>> patience = {});
  /// Kills the child. A pass that was running becomes a failed step.
  void stop() { m_stop.request_stop(); }
  /// Also ends the replays that find lineage, for this run and those that it continues, so that nobody waits for them.
  void abandon() const;
  std::stop_token abandoned() const { return m_abandon.get_token(); }

  /// A request that goes on after `step` of `trace`, which is this run or continues it, without repeating passes.
  RunRequest requestAfter(const TracePtr& trace, StepId step) const;
  /// The same, but the IR after the step is replaced with the user's.
  RunRequest requestAfterEdit(const TracePtr& trace, StepId step, SourceTextPtr edited) const;
  /// A request that does this run's own `step` again without the pass, or without one of its pattern attempts.
  RunRequest requestSkipping(const TracePtr& trace, StepId step, std::int64_t attempt = Skip::wholePass) const;

  /// What the child was given; null until it has been read.
  SourceTextPtr input() const;
  /// What to tell a worker so that it does what this run does.
  Job job() const;
  /// The number that the job gives to one of this run's own steps.
  std::int64_t jobStep(StepId id) const { return m_request.silentSteps + ownIndex(id) + 1; }

protected:
  static constexpr std::uint32_t maxSteps = 0x7fffffff;

  explicit Run(RunRequest request);

  /// Does the whole run, on the run's thread, and returns how it ended.
  virtual llvm::Expected<RunStatus> execute(const std::stop_token& stop) = 0;
  /// Called, on any thread, when allowedSteps() has grown.
  virtual void allowanceChanged() {}
  /// The step as the compiler told it.
  virtual Step reportedStep(std::uint32_t index) const = 0;
  /// A subclass's destructor must call this first.
  void shutDown();

  std::uint32_t allowedSteps() const;
  /// Makes the next own step visible, after verifying it if that was asked for. Returns false if it has failed.
  bool publish(StepDetails details, const std::stop_token& stop);
  void setNext(UpcomingPass next);
  void setResult(std::string text, Language language);
  /// The status for a run whose last step has failed.
  RunStatus statusOfLastStep() const;

  std::uint32_t ownStepCount() const final;
  Step ownStep(std::uint32_t index) const final;

private:
  struct Published {
    StepDetails details;
    std::string verdict;
  };

  void runOnThread();
  void verify(std::uint32_t index, Published& step, const std::stop_token& stop);
  ResumePoint positionAfter(StepId step) const;
  RunRequest requestReplaying(const TracePtr& trace, StepId lastSilent) const;

  const RunRequest m_request;
  std::unique_ptr<ResultChecker> m_checker; ///< For the run's thread only.

  mutable std::mutex m_mutex;
  mutable std::condition_variable_any m_changed;
  SourceTextPtr m_input;
  SourceTextPtr m_result;
  std::vector<Published> m_steps;
  RunStatus m_status;
  std::uint32_t m_allowed = 0;

  std::stop_source m_stop;
  std::stop_source m_abandon;
  std::thread m_thread;
};

using RunPtr = std::shared_ptr<Run>;

} // namespace irscope
