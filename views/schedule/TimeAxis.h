#pragma once

#include "views/schedule/ScheduleIndex.h"

// What the lanes and the memory map share: time runs along x, in the timeline's own units.
namespace irscope {

inline constexpr double timeAxisHeight = 20;

/// Where an axis has its ticks.
std::vector<double> multiplesOf(double step, double low, double high);
/// Paints the axis in the top gutter, its name in the corner, and grid lines down the plot.
void paintTimeAxis(const PaintRequest& request, const ScheduleIndex& index, double leftGutter);
/// Flags on the axis where there are errors and warnings, which are too small to see from afar.
void paintFaultFlags(const PaintRequest& request, std::span<const std::pair<double, Tone>> faultsByTime);

/// A stretch of pixels over which a quantity reaches `value` and no more.
struct Plateau {
  double left = 0, right = 0;
  std::uint64_t value = 0;
};

/// The samples that are in view, at most about one for each pixel.
std::vector<Plateau> plateausOf(std::span<const npu::Sample> samples, const Viewport& view, double end);
std::uint64_t valueAt(std::span<const npu::Sample> samples, double time);

} // namespace irscope
