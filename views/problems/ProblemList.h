#pragma once

#include "ir_model/npu/checks/TraceAnalysis.h"

#include <QString>

namespace irscope {

/// A reader's diagnostic or an NPU finding.
struct Problem {
  enum class Change : std::uint8_t { None, Added, Removed };

  Severity severity = Severity::Error;
  QString title;
  QString message;
  std::uint64_t line = 0;
  Side side = Side::After; ///< Where its ops are.
  std::vector<OpId> ops;
  Change change = Change::None;
  npu::CheckedSchedulePtr schedule;      ///< Null for a diagnostic.
  const npu::Finding* finding = nullptr; ///< One of that schedule's.
};

/// All that is wrong with one snapshot, and what is no longer wrong since the one before.
struct ProblemList {
  enum class Tone : std::uint8_t { Neutral, Good, Doubtful, Bad };

  Tone tone = Tone::Neutral;
  QString verdict;
  QString figures;
  std::vector<Problem> problems;
  std::vector<npu::AnalysisPtr> analyses; ///< Held so that other panes can share them.
};

/// Either snapshot may be null; the list is about the later one that is not. Not for the GUI thread.
ProblemList listProblems(const SnapshotPtr& before, const SnapshotPtr& after, const npu::Target& fallback,
                         const std::stop_token& stop);

} // namespace irscope
