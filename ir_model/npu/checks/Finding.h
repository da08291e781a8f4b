#pragma once

#include "ir_model/npu/schedule/Schedule.h"

namespace irscope::npu {

enum class FindingKind : std::uint8_t {
  Race,
  Deadlock,
  Overflow,
  Misalignment,
  BarrierId,    ///< A physical id that the chip does not have.
  BarrierReuse, ///< An id is taken again while its last holder may be in use.
  SlotLimit,
  RedundantWait, ///< Advice.
  Unchecked,     ///< Something that could not be taken into account.
};

/// "race", "barrier-id", "unchecked"
std::string_view nameOf(FindingKind kind);

/// Two tasks that touch a common byte in no fixed order.
struct RacingPair {
  AccessId first = AccessId::None; ///< Of the task that the schedule means to run first.
  AccessId second = AccessId::None;
};

struct Finding {
  FindingKind kind = FindingKind::Race;
  Severity severity = Severity::Error; ///< Note for advice.
  std::string title;                   ///< One short line.
  std::string message;                 ///< What is wrong, why, and what would mend it.
  std::vector<OpId> ops;               ///< For a race, the two tasks; for a deadlock, the tasks of the cycle in order.
  std::vector<TaskId> tasks;
  std::vector<BarrierId> barriers;
  std::vector<BufferId> buffers;
  std::vector<RacingPair> pairs; ///< Every pair of tasks that races for this cause.
  std::size_t unlisted = 0;      ///< Further findings of its kind that it stands for.
  std::string identity;          ///< Free of lines and value names, so that it outlasts a pass.
};

enum class Verdict : std::uint8_t { NothingToCheck, Safe, NotFullyChecked, Faulty };

/// "nothing to check", "safe", "not fully checked", "faulty"
std::string_view nameOf(Verdict verdict);

} // namespace irscope::npu
