#include "views/schedule/TimeAxis.h"

#include "views/schedule/Wording.h"

#include <cmath>

namespace irscope {
namespace {

/// The least of 1, 2, 5, 10, 20... that is at least `least`.
double roundStep(double least) {
  const double power = std::pow(10, std::floor(std::log10(std::max(least, 1.0))));
  for (const double factor : {1, 2, 5})
    if (factor * power >= least) return factor * power;
  return 10 * power;
}

auto firstAfter(std::span<const npu::Sample> samples, double time) {
  return std::ranges::upper_bound(samples, time, {},
                                  [](const npu::Sample& sample) { return static_cast<double>(sample.time); });
}

} // namespace

std::vector<double> multiplesOf(double step, double low, double high) {
  // Counted, since adding a small step to a huge value changes nothing.
  const double first = std::ceil(low / step);
  std::vector<double> multiples;
  for (int count = 0; count <= high / step - first; ++count) multiples.push_back((first + count) * step);
  return multiples;
}

void paintTimeAxis(const PaintRequest& request, const ScheduleIndex& index, double leftGutter) {
  const Viewport& view = request.view;
  const TextStyle style{request.theme.faintText, 10};
  const double middle = view.pixels.top() - timeAxisHeight / 2;
  request.surface.text({view.pixels.left() - leftGutter + 6, middle},
                       index.timeline.inCycles ? "cycles" : "logical order", style);
  request.surface.rect({view.pixels.left(), view.pixels.top() - 1, view.pixels.width(), 1}, request.theme.grid);

  const double step = roundStep(100 / view.scaleX());
  const double last = std::min(view.scene.right(), index.length);
  for (const double time : multiplesOf(step, std::max(view.scene.left(), 0.0), last)) {
    const double x = std::round(view.x(time));
    const QString label = grouped(static_cast<std::uint64_t>(time));
    request.surface.rect({x, middle - 4, 1, timeAxisHeight / 2 + 4}, request.theme.grid);
    if (x + 4 + textWidth(label, style) <= view.pixels.right()) request.surface.text({x + 4, middle}, label, style);
  }
}

void paintFaultFlags(const PaintRequest& request, std::span<const std::pair<double, Tone>> faultsByTime) {
  const Viewport& view = request.view;
  const double top = view.pixels.top() - (request.isThumbnail ? 0 : 7);
  for (const Tone tone : {Tone::Warning, Tone::Error}) {
    double taken = -std::numeric_limits<double>::infinity();
    for (const auto& [time, fault] : faultsByTime) {
      const double x = view.x(time);
      if (fault != tone || x < std::max(view.pixels.left(), taken) || x > view.pixels.right()) continue;
      request.surface.arrowHead({x, top}, {x, top + 9}, colourOf(tone, request.theme), 9);
      taken = x + 6;
    }
  }
}

std::vector<Plateau> plateausOf(std::span<const npu::Sample> samples, const Viewport& view, double end) {
  std::vector<Plateau> plateaus;
  const double right = std::min(view.x(end), view.pixels.right());
  auto sample = firstAfter(samples, view.scene.left());
  if (sample != samples.begin()) --sample;
  for (; sample != samples.end(); ++sample) {
    const double x = std::floor(std::max(view.x(static_cast<double>(sample->time)), view.pixels.left()));
    if (x >= right) break;
    if (!plateaus.empty() && x < plateaus.back().left + 2) {
      // Within the same two pixels. A value that lasts beyond them still gets a plateau of its own.
      Plateau& crowded = plateaus.back();
      crowded.value = std::max(crowded.value, sample->value);
      const double until = sample + 1 == samples.end() ? right : view.x(static_cast<double>(sample[1].time));
      if (const double next = crowded.left + 2; until >= next + 2)
        crowded.right = next, plateaus.push_back({next, right, sample->value});
      continue;
    }
    if (!plateaus.empty() && plateaus.back().value == sample->value) continue;
    if (!plateaus.empty()) plateaus.back().right = x;
    plateaus.push_back({x, right, sample->value});
  }
  return plateaus;
}

std::uint64_t valueAt(std::span<const npu::Sample> samples, double time) {
  const auto next = firstAfter(samples, time);
  return next == samples.begin() ? 0 : next[-1].value;
}

} // namespace irscope
