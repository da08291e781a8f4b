#pragma once

#include "pass_runner/protocol/Channel.h"
#include "pass_runner/protocol/Job.h"
#include "pass_runner/protocol/Weights.h"

#include <chrono>

namespace irscope {

/// The pass that is about to run.
struct PassStart {
  std::string pass;
  std::string argument;
  std::string options; ///< All of them, defaults included.
  std::string scope;
  std::size_t entry = 0; ///< In Job::passes.
  bool isNested = false;
};

/// IR for the client: the whole module, or one of its top-level ops ("units") to put in place of its earlier text.
struct TextUpdate {
  std::string text;
  std::optional<std::size_t> unit;
  std::vector<std::int64_t> unitBounds; ///< Of a whole module: the begin and the end of each unit.
  bool isLlvmIr = false;
};

struct PassEnd {
  bool changed = false;
  bool failed = false;
  std::optional<TextUpdate> text;
  llvm::json::Object details;
};

struct WorkerDiagnostic {
  llvm::StringRef severity;
  std::string message;
  std::string place;   ///< Used if the location is not in the input.
  unsigned row = 0;    ///< In the input, from 1; else 0.
  unsigned column = 0; ///< From 1.
};

/// The worker's side of a job: counts steps, holds each back until the client allows it, and reports on it. It knows
/// nothing of MLIR or LLVM. The process ends when the client goes away.
class ClientLink {
public:
  /// `input` must outlive the link.
  ClientLink(Channel channel, Job job, llvm::StringRef input)
      : m_channel(channel), m_job(std::move(job)), m_weights(input) {}

  const Job& job() const { return m_job; }
  const WeightIndex& weights() const { return m_weights; }
  const Channel& channel() const { return m_channel; }
  /// The step that is running, or that ran last.
  std::int64_t step() const { return m_step; }
  /// What the client wants to know about that step.
  Watch watch() const { return m_step > m_job.silentSteps ? m_job.watch : Watch::Nothing; }
  bool skips(std::int64_t attempt) const { return isSkipped(m_step, attempt); }
  bool skipsNextPass() const { return isSkipped(m_step + 1, Skip::wholePass); }

  /// Says what the next reported step starts from.
  void sendInput(const std::optional<TextUpdate>& text) { sendWithText("input", {}, text); }
  /// Returns once the client allows the step. Until then, other messages go to `answer`.
  void beginStep(const PassStart& start, llvm::function_ref<void(const Message&)> answer = {});
  /// Call these around the pass itself, so that watching it is not counted.
  void startClock() { m_began = std::chrono::steady_clock::now(); }
  void stopClock() { m_elapsed = std::chrono::steady_clock::now() - m_began; }
  void endStep(PassEnd end);
  void sendDiagnostic(const WorkerDiagnostic& diagnostic);
  void sendResult(std::string_view text);
  /// Says that the job cannot start or go on; `entry` is the pass at fault.
  void sendRefusal(llvm::StringRef message, std::optional<std::size_t> entry = std::nullopt);

private:
  bool isSkipped(std::int64_t step, std::int64_t attempt) const;
  void send(llvm::StringRef kind, llvm::json::Object fields, std::string_view payload = {});
  void sendWithText(llvm::StringRef kind, llvm::json::Object fields, const std::optional<TextUpdate>& text);

  Channel m_channel;
  Job m_job;
  WeightIndex m_weights;
  std::int64_t m_step = 0;
  std::int64_t m_allowed = 0;
  std::chrono::steady_clock::time_point m_began;
  std::chrono::duration<double> m_elapsed{};
};

} // namespace irscope
