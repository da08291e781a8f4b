#include "ir_model/find/NewMatch.h"

namespace irscope {

OpId firstNewMatch(const Pattern& pattern, const Snapshot& snapshot, Side side, const Diff* diff) {
  OpId first = OpId::None;
  for (const OpId op : snapshot.ops()) {
    if (first != OpId::None && diff->kind(side, op) == ChangeKind::Same) continue;
    if (!pattern.matches(snapshot, op)) continue;
    const OpId other = diff ? diff->counterpart(side, op) : OpId::None;
    if (other == OpId::None || !pattern.matches(*diff->snapshot(opposite(side)), other)) return op;
    first = std::min(first, op);
  }
  return first;
}

} // namespace irscope
