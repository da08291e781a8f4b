#pragma once

#include "ir_model/diff/Diff.h"

namespace irscope {

/// Where two runs, A and B, part.
struct Divergence {
  enum class Cause : std::uint8_t {
    SamePass,    ///< The same pass gave different IR, or failed in one run only.
    Inputs,      ///< The IR differed before the first pass that ran on it.
    OnlyInA,     ///< A pass that only run A has changed the IR; `b` is the last step that agreed.
    OnlyInB,     ///< The other way round.
    OtherPasses, ///< The runs went on with different passes.
  };

  StepId a = StepId::Input;
  StepId b = StepId::Input;
  Cause cause = Cause::SamePass;
  /// From the IR after `a` to the IR after `b`, cut down to the function that the steps ran on.
  DiffPtr diff;
};

struct RunComparison {
  std::optional<Divergence> divergence;
  std::uint32_t unreadPairs = 0; ///< Pairs of steps that could not be compared, as a trace lacks the IR.
};

/// Finds the first step at which two runs hold different IR. Each function is followed on its own, so the order of
/// threads does not matter. A pass that only one run has does not count if the runs agree again at the next pass that
/// both have. Finds nothing if stopped.
RunComparison compareRuns(const Trace& a, const Trace& b, DiffOptions options = {}, const std::stop_token& stop = {});

/// "step 7 of good.log (cse on func.func @f)"
std::string nameOfStep(const Trace& trace, StepId id);

/// One sentence that names the steps and the cause.
std::string describe(const RunComparison& comparison, const Trace& a, const Trace& b);

/// The symbol of the function or nested module that a step ran on, without "@"; empty if it ran on the whole module.
std::string_view scopeSymbolOf(const Step& step);

} // namespace irscope
