#pragma once

#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/trace/Trace.h"

#include <chrono>

namespace irscope::npu {

/// loadTarget(), except that no name gives the target of which nothing is known.
llvm::Expected<Target> chosenTarget(std::string_view nameOrFile);

/// The target for IR at `step` that declares none: what the trace last declared before it, and otherwise the name or
/// file `chosen`, which may be empty. May read snapshots, so not for the GUI thread.
llvm::Expected<Target> fallbackTarget(const Trace& trace, StepId step, std::string_view chosen);

/// analyse(), done once for each snapshot and target however many panes ask: a caller waits for an analysis that is
/// under way, and gets one that somebody still holds. Null only after a stop request.
AnalysisPtr sharedAnalysis(const SnapshotPtr& snapshot, const Target& fallback, const std::stop_token& stop = {});

/// What is kept of one step's analysis.
struct StepSummary {
  struct Fault {
    std::string identity;
    std::string title;
    Severity severity = Severity::Error;
  };

  StepId step = StepId::Input;
  Verdict verdict = Verdict::NothingToCheck;
  Totals totals;
  std::vector<Fault> faults; ///< Errors and warnings, without what is only unchecked.
  std::vector<Fault> added;  ///< Since the last step whose text is known.
  std::vector<Fault> removed;
};

/// True for the findings that a StepSummary keeps.
bool isFault(const Finding& finding);

/// For each of `faults`, whether `others` lacks it. Equal identities pair off one to one.
std::vector<bool> missingFrom(std::span<const StepSummary::Fault> faults, std::span<const StepSummary::Fault> others);
std::vector<StepSummary::Fault> faultsOf(const Analysis& analysis);

/// Checks a trace step by step, and can go on where it stopped when the trace has grown. Cheap to copy.
class TraceCheck {
public:
  /// Steps without a schedule of at least the `earliest` stage are passed over unparsed.
  TraceCheck(Target chosen, Stage earliest) : m_target(std::move(chosen)), m_earliest(earliest) {}

  /// Takes in the steps not yet seen, or as many as fit the time. Returns true if none is left. A last step that has no
  /// text yet is tried again at the next call.
  bool advance(const Trace& trace, const std::stop_token& stop = {},
               std::chrono::milliseconds time = std::chrono::milliseconds::max());

  std::uint32_t stepsSeen() const { return m_nextStep; }

  /// The input and the steps whose text is known, from the first that holds a schedule on.
  std::span<const std::shared_ptr<const StepSummary>> steps() const { return m_steps; }
  /// The first with an error. StepId::Input if the input already has one.
  std::optional<StepId> firstFailingStep() const;
  /// The step since which a fault of `step` has been there without a break.
  StepId firstStepWith(std::string_view identity, StepId step) const;

private:
  /// True if that is plain without composing the module.
  bool leavesSchedulesAlone(const Trace& trace, StepId id) const;
  /// False after a stop request, and if the step has no text.
  bool takeIn(const Trace& trace, StepId step, const std::stop_token& stop);

  Target m_target;
  Stage m_earliest;
  std::uint32_t m_nextStep = 0;
  std::optional<StepId> m_lastTakenStep;
  std::optional<StepId> m_lastDeclaringStep;
  std::vector<std::shared_ptr<const StepSummary>> m_steps;
};

} // namespace irscope::npu
