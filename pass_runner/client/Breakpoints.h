#pragma once

#include "ir_model/lineage/Lineage.h"

#include <llvm/Support/JSON.h>

namespace irscope {

class RewriteReplay;

enum class BreakKind : std::uint8_t { Pass, Pattern, OpAppears, OpVanishes, OpChanged, Diagnostic, NpuFinding };

struct Breakpoint {
  BreakKind kind = BreakKind::Pass;
  /// A pass's flag or name, part of a pattern's name or of a diagnostic, an op's name, or a kind of finding. Where it
  /// is empty, anything matches. For OpChanged it only describes the op.
  std::string text;
  bool enabled = true;
  TracePosition position; ///< For OpChanged: where the user picked the op.
  OpId op = OpId::None;

  /// "Pass cse", "linalg.generic vanishes".
  std::string description() const;
};

llvm::json::Value toJSON(const Breakpoint& breakpoint);
bool fromJSON(const llvm::json::Value& json, Breakpoint& breakpoint, llvm::json::Path path);

struct BreakpointHit {
  std::string reason;
  std::optional<std::uint32_t> rewrite; ///< For a pattern: its index among the rewrites of the step.
};

/// Tests the steps of a trace against breakpoints. It looks at nothing but the trace, so breakpoints work on logs, on
/// the user's compiler and on steps that have already run. For one thread, and not the GUI's.
class BreakpointSearch {
public:
  /// `target` is the one that the user chose, for NPU findings.
  BreakpointSearch(TracePtr trace, const std::vector<Breakpoint>& breakpoints, std::string target);
  ~BreakpointSearch();

  /// Call for one step after another.
  std::optional<BreakpointHit> check(StepId id, const std::stop_token& stop);

private:
  struct Armed {
    Breakpoint breakpoint;
    bool isCaughtUp = false; ///< For OpChanged: `breakpoint.op` is now an op of the IR before the next step.
  };

  std::optional<BreakpointHit> checkPattern(const Breakpoint& breakpoint, StepId id, const std::stop_token& stop);
  std::optional<BreakpointHit> checkOpCount(const Breakpoint& breakpoint, StepId id) const;
  std::optional<BreakpointHit> checkOpChanged(Armed& armed, StepId id, const std::stop_token& stop) const;
  std::optional<BreakpointHit> checkFindings(const Breakpoint& breakpoint, StepId id,
                                             const std::stop_token& stop) const;

  TracePtr m_trace;
  std::vector<Armed> m_armed;
  std::string m_target;
  std::unique_ptr<RewriteReplay> m_replay;
};

} // namespace irscope
