#pragma once

#include "pass_runner/client/runs/Run.h"

namespace irscope {

class Worker;
struct Message;

/// One pattern that matched, one fold, or one pass that a pass ran.
struct Rewrite {
  Step step;
  std::int64_t attempt = Skip::wholePass; ///< For Run::requestSkipping(); `wholePass` if it is no pattern.
  std::uint32_t point = 0;                ///< For RewriteReplay::text().
  bool converts = false;                  ///< A dialect conversion has begun.
};

/// Looks inside the passes of a run, in a second worker that is brought to the very state the run was in. Going on to
/// a later step is cheap; going back starts over. For one thread at a time, and not the GUI's.
class RewriteReplay {
public:
  explicit RewriteReplay(std::shared_ptr<const Run> run);
  ~RewriteReplay();

  /// Whether the step is one that can be looked into: an MLIR pass that irscope-opt ran.
  static bool canEnter(const Run& run, StepId step);
  const std::shared_ptr<const Run>& run() const { return m_run; }

  /// If the pass crashes, never ends or is stopped, the rewrites up to then.
  llvm::Expected<std::vector<Rewrite>> list(StepId step, const std::stop_token& stop);
  /// The module at a point in the step; point 0 is its start.
  llvm::Expected<std::string> text(StepId step, std::uint32_t point, bool generic);

private:
  llvm::Error ask(StepId step, llvm::StringRef question, llvm::json::Object fields, const std::stop_token& stop,
                  llvm::function_ref<void(Message&)> onReply);

  std::shared_ptr<const Run> m_run;
  std::unique_ptr<Worker> m_worker;
  std::int64_t m_pausedBefore = 0;
};

/// A trace up to a pass, and then the rewrites of that pass as steps. Their text is made when it is asked for.
class RewriteTrace final : public Continuation {
public:
  /// Blocks while the pass runs again. `step` is a step of `trace`.
  static llvm::Expected<std::shared_ptr<const RewriteTrace>> enter(const TracePtr& trace, StepId step,
                                                                   const std::stop_token& stop = {});
  RewriteTrace(const TracePtr& trace, StepId step, std::unique_ptr<RewriteReplay> replay,
               std::vector<Rewrite> rewrites);

  /// The step of base() that the rewrites make up.
  StepId pass() const { return nextStep(lastShared()); }
  /// False if all there is to see is the end of the pass.
  bool hasRewrites() const {
    return m_rewrites.size() > 1 ||
           (!m_rewrites.empty() && (m_rewrites[0].step.changed || !m_rewrites[0].step.messages.empty()));
  }
  const Rewrite& rewrite(StepId id) const { return m_rewrites[ownIndex(id)]; }

private:
  std::uint32_t ownStepCount() const override { return m_rewrites.size(); }
  Step ownStep(std::uint32_t index) const override { return m_rewrites[index].step; }
  llvm::Expected<SourceTextPtr> ownText(std::uint32_t index, Side side) const override;

  const std::vector<Rewrite> m_rewrites;
  mutable std::mutex m_mutex;
  std::unique_ptr<RewriteReplay> m_replay;
  mutable std::vector<std::pair<std::uint32_t, SourceTextPtr>> m_recent; ///< By point, the newest last.
};

using RewriteTracePtr = std::shared_ptr<const RewriteTrace>;

} // namespace irscope
