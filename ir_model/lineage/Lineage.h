#pragma once

#include "ir_model/diff/Diff.h"
#include "ir_model/lineage/StepLinks.h"

namespace irscope {

/// The ops of the snapshot on one side of a step.
struct TracePosition {
  StepId step = StepId::Input;
  Side side = Side::After;
};

/// What one step did to the ops that are being followed.
struct HistoryEvent {
  enum class Kind : std::uint8_t {
    Present, ///< They are already there where the trace begins, or resumes after a gap.
    Created, ///< Made from nothing that could be traced.
    Changed,
    Moved,
    Replaced, ///< One op took the place of one other.
    Split,    ///< One op became several.
    Fused,    ///< Several ops went into it.
    Erased,
  };

  StepId step = StepId::Input;
  Kind kind = Kind::Present;
  LinkBasis basis = LinkBasis::Diff;   ///< The weakest among the step's links.
  std::vector<OpId> before, after;     ///< In the step's two snapshots.
  std::string beforeNames, afterNames; ///< "3 scf.for, memref.load", say.
};

/// Follows ops through a trace. It remembers the links of the steps that it has seen, within a memory budget. Any
/// thread may call it; calls read and compare snapshots, so they are not for the GUI thread. A stopped call returns
/// nothing.
class Lineage {
public:
  explicit Lineage(TracePtr trace);
  ~Lineage();

  /// The lineage that all users of a trace share, for as long as any of them holds it.
  static std::shared_ptr<const Lineage> of(const TracePtr& trace);

  /// For each of `ops`, what it was or became at `to`: the op itself if it is there, else the op that best stands for
  /// it, else None.
  std::vector<OpId> follow(std::span<const OpId> ops, TracePosition from, TracePosition to,
                           const std::stop_token& stop = {}) const;

  /// For each op at the position, the last step that made, changed or moved it; StepId::Input if none did.
  std::vector<StepId> blame(TracePosition at, const std::stop_token& stop = {}) const;

  /// The steps that touched the op, what it was made from and what it became, in order.
  std::vector<HistoryEvent> history(OpId op, TracePosition at, const std::stop_token& stop = {}) const;

private:
  class Cache;

  TracePtr m_trace;
  std::unique_ptr<Cache> m_cache;
};

} // namespace irscope
