#pragma once

#include "ir_model/npu/checks/Finding.h"
#include "ir_model/npu/order/OrderQueries.h"

namespace irscope::npu {

struct CheckOptions {
  bool allPairs = false; ///< A finding for each racing pair of tasks instead of one for each cause.
};

/// A schedule and all that is known about it. Its members refer to each other, so it stays where it was made.
struct CheckedSchedule {
  CheckedSchedule(Schedule read, CheckOptions options, const std::stop_token& stop);
  CheckedSchedule(const CheckedSchedule&) = delete;

  Schedule schedule;
  Ordering ordering;
  Timeline timeline;
  std::vector<Finding> findings; ///< Errors, then warnings, then advice.

  Verdict verdict() const;
  bool isFullyChecked() const;
};

using CheckedSchedulePtr = std::shared_ptr<const CheckedSchedule>;

/// The figures of one snapshot, over all its schedules.
struct Totals {
  std::uint64_t tasks = 0; ///< Bufferized IR has none.
  std::uint64_t barriers = 0;
  std::uint64_t dmaBytes = 0;
  std::uint64_t cmxPeak = 0; ///< Of the fullest tile.
};

/// Never changes once made, so any thread may read it.
struct Analysis {
  SnapshotPtr snapshot;
  std::vector<CheckedSchedulePtr> schedules; ///< In the order of the text.

  /// The worst of its schedules'.
  Verdict verdict() const;
  Totals totals() const;
};

using AnalysisPtr = std::shared_ptr<const Analysis>;

/// Reads and checks every schedule of a snapshot. Null only after a stop request.
AnalysisPtr analyse(const SnapshotPtr& snapshot, const Target& fallback = {}, CheckOptions options = {},
                    const std::stop_token& stop = {});

} // namespace irscope::npu
