#pragma once

#include "ir_model/diff/Diff.h"
#include "views/schedule/ScheduleIndex.h"

namespace irscope {

/// One schedule as the user is looking at it.
struct ScheduleView {
  ScheduleIndexPtr index;
  Side side = Side::After;
  std::vector<OpId> selected; ///< The first is the one that the user picked.
  DiffPtr diff;               ///< Set if differences are to be marked.

  Subject subjectOf(OpId op) const { return {side, op}; }
  /// Without repeats, in the order selected.
  std::vector<npu::TaskId> selectedTasks() const;
  /// The buffers of the op that the user picked.
  std::vector<npu::BufferId> pickedBuffers() const;
  /// Tone::Added, Removed, Changed or Moved, and otherwise Tone::Faint. Needs `diff`.
  Tone changeOf(OpId op) const;
};

/// The colours of tasks and barriers, and what they mean. They answer the question that the selection asks.
struct Emphasis {
  std::vector<Tone> tasks, barriers;
  std::vector<LegendEntry> legend;
  std::vector<npu::PathStep> path; ///< To be drawn as arrows.
  QString sentence;                ///< The answer in words; empty if nothing is asked.
};

Emphasis emphasisOf(const ScheduleView& view, bool showLongestChain);

Tone toneOf(npu::Engine engine);
std::vector<LegendEntry> engineLegend(const npu::Schedule& schedule);
std::vector<LegendEntry> changeLegend();
/// Adds errors and warnings, if there are any among `faults`.
void addFaultLegend(std::vector<LegendEntry>& legend, std::span<const Tone> faults);
/// True for the tones that must stay visible however far the view is zoomed out.
bool standsOut(Tone tone);
/// "+", "−", "~", "↕" or "!", so that colour is not the only carrier; otherwise empty.
QString signOf(Tone tone);

} // namespace irscope
