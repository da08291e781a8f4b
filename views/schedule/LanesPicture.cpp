#include "views/schedule/Lanes.h"
#include "views/schedule/TimeAxis.h"
#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

#include <llvm/ADT/DenseSet.h>

#include <cmath>

namespace irscope {

using namespace npu;

namespace {

// Levels of detail, by the pixels that a typical task has.
constexpr double leastBoxWidth = 3;    // Below it, tasks merge into bands that show how busy the lane is.
constexpr double leastWiredWidth = 13; // From here on, and later if they are many, barriers are wired to their tasks.
constexpr double bandWidth = 2;
constexpr std::size_t maxDrawnPairs = 200, maxWiredFromAfar = 12;

/// Lines and arrowheads of one colour, gathered so that they can be drawn at once.
struct Wires {
  std::vector<QLineF> lines;
  std::vector<QPointF> dots, heads;
};

class LanesPicture final : public LanesLayout {
public:
  LanesPicture(ScheduleView view, Emphasis emphasis);

  std::vector<LegendEntry> legend() const override { return m_legend; }
  void paint(const PaintRequest& request) const override;

private:
  bool isWired(const Viewport& view) const {
    return view.scaleX() * m_index.unit >= leastWiredWidth * (1 + crowding());
  }
  double gapOf(const Viewport& view) const { return std::clamp(0.15 * view.scaleX() * m_index.unit, 0.5, 13.0); }
  QRectF boxIn(const QRectF& cell, const Viewport& view) const;
  QRectF boxOf(TaskId task, const Viewport& view) const { return boxIn(cellOf(task), view); }
  double stemOf(BarrierId barrier, const Viewport& view) const;

  void paintRows(const PaintRequest& request) const;
  void paintLane(const PaintRequest& request, std::size_t laneIndex) const;
  void paintTask(const PaintRequest& request, TaskId task, const QRectF& box) const;
  void paintBarrierBands(const PaintRequest& request) const;
  void paintBarrierSign(const PaintRequest& request, BarrierId barrier) const;
  void addWires(Wires& wires, BarrierId barrier, const Viewport& view) const;
  void paintWires(const PaintRequest& request, std::span<const BarrierId> wired) const;
  void paintBarriers(const PaintRequest& request) const;
  void paintLinks(const PaintRequest& request) const;
  void paintLiveBarriers(const PaintRequest& request) const;
  void paintSelection(const PaintRequest& request) const;

  Emphasis m_emphasis;
  std::vector<LegendEntry> m_legend;
  std::vector<std::vector<std::uint32_t>> m_standOuts; ///< For each lane, the positions of the tasks that must show.
  std::vector<BarrierId> m_standOutBarriers;
  std::vector<std::pair<double, Tone>> m_faults;
  std::vector<std::tuple<TaskId, TaskId, Tone>> m_races;
};

LanesPicture::LanesPicture(ScheduleView view, Emphasis emphasis)
    : LanesLayout(std::move(view)), m_emphasis(std::move(emphasis)), m_legend(m_emphasis.legend) {
  for (const Lane& lane : m_index.lanes) {
    std::vector<std::uint32_t>& standOuts = m_standOuts.emplace_back();
    for (const auto& [position, task] : llvm::enumerate(lane.tasks)) {
      if (standsOut(m_emphasis.tasks[indexOf(task)])) standOuts.push_back(position);
      if (const Tone fault = m_index.taskFaults[indexOf(task)]; fault != Tone::Plain)
        m_faults.emplace_back((lane.begins[position] + lane.ends[position]) / 2, fault);
    }
  }
  for (const BarrierId barrier : m_index.barriersByTime) {
    if (standsOut(m_emphasis.barriers[indexOf(barrier)])) m_standOutBarriers.push_back(barrier);
    if (const Tone fault = m_index.barrierFaults[indexOf(barrier)]; fault != Tone::Plain)
      m_faults.emplace_back(m_index.barrierPlaces[indexOf(barrier)].time, fault);
  }
  std::ranges::sort(m_faults);
  for (const Finding& finding : m_index.checked->findings)
    if (!finding.pairs.empty())
      m_races.emplace_back(m_schedule.access(finding.pairs.front().first).task,
                           m_schedule.access(finding.pairs.front().second).task, toneOf(finding));
  if (!m_races.empty()) m_legend.push_back({"race", Tone::Error, Shape::DashedLine});
  if (m_schedule.stage == Stage::Async)
    m_legend.push_back({"token", Tone::Plain, Shape::Hexagon});
  else if (!m_schedule.barriers.empty())
    m_legend.push_back({"B virtual id, # physical id, slots in → out", Tone::Plain, Shape::Hexagon});
  m_legend.push_back({"task, by its line", Tone::Plain});
}

QRectF LanesPicture::boxIn(const QRectF& cell, const Viewport& view) const {
  QRectF box = view.map(cell);
  const double gap = std::min(gapOf(view), box.width() / 4), margin = box.height() / 6;
  box.adjust(gap, margin, -gap, -margin);
  // A long task keeps its label in view, and far coordinates would overflow the rasteriser.
  box.setLeft(std::clamp(box.left(), view.pixels.left() - 12, view.pixels.right() + 12));
  box.setRight(std::clamp(box.right(), box.left() + 1, view.pixels.right() + 24));
  return QRectF(box.toRect()).translated(0.5, 0.5);
}

double LanesPicture::stemOf(BarrierId barrier, const Viewport& view) const {
  const BarrierPlace& place = m_index.barrierPlaces[indexOf(barrier)];
  const double x = view.x(place.time) + (place.spread * 1.1 - 0.25) * gapOf(view);
  return std::floor(std::clamp(x, view.pixels.left() - 40, view.pixels.right() + 40)) + 0.5;
}

void LanesPicture::paintRows(const PaintRequest& request) const {
  const Viewport& view = request.view;
  const double left = view.pixels.left() - gutters().left();
  const auto paintName = [&](double top, double bottom, const QString& name, const QColor& colour) {
    const TextStyle style{colour, std::clamp(static_cast<int>(view.y(bottom) - view.y(top)) - 1, 8, 11)};
    request.surface.text({left + 6, view.y((top + bottom) / 2)}, elided(name, style, gutters().left() - 8), style);
  };
  request.surface.push(view.pixels.adjusted(-gutters().left(), 0, 0, 0));
  for (const auto& [number, lane] : llvm::enumerate(m_index.lanes)) {
    if (indexOf(lane.queue) % 2 == 0)
      request.surface.rect(
          {QPointF(left, view.y(laneTop(number))), QPointF(view.pixels.right(), view.y(laneTop(number + 1)))},
          request.theme.panel);
    if (number == 0 || m_index.lanes[number - 1].queue != lane.queue)
      paintName(laneTop(number), laneTop(number + 1), toQString(m_schedule.queue(lane.queue).name), request.theme.text);
  }
  if (m_index.barrierRows > 0)
    paintName(0, laneTop(0), m_schedule.stage == Stage::Async ? "Tokens" : "Barriers", request.theme.faintText);
  if (showsLiveBarriers()) paintName(liveTop(), liveTop() + liveHeight, "Live barriers", request.theme.faintText);
  request.surface.pop();
}

void LanesPicture::paintTask(const PaintRequest& request, TaskId task, const QRectF& box) const {
  const Theme& theme = request.theme;
  const Tone tone = m_emphasis.tasks[indexOf(task)], fault = m_index.taskFaults[indexOf(task)];
  const QColor colour = colourOf(tone, theme);
  if (box.width() < 9 || box.height() < 6)
    return request.surface.rect(box, theme.tint(colour, standsOut(tone) ? 1 : 0.75));

  request.surface.pushSubject(m_view.subjectOf(m_schedule.task(task).op), [&] { return taskTooltip(m_index, task); });
  const Stroke outline = fault == Tone::Plain ? Stroke{colour} : Stroke{colourOf(fault, theme), 2};
  request.surface.rect(box, theme.tint(colour, 0.3), outline, box.width() < 30 ? 0 : 3);
  const TextStyle style{tone == Tone::Faint ? theme.faintText : theme.text,
                        box.width() < 46 || box.height() < 12 ? 9 : 10, false, false, Qt::AlignHCenter};
  const auto fits = [&](const QString& text) { return textWidth(text, style) <= box.width() - 2; };
  const QString sign = signOf(fault == Tone::Plain ? tone : fault), number = QString::number(lineOf(m_schedule, task));
  QString line = fits(sign + number) ? sign + number : fits(number) ? number : fits(sign) ? sign : QString();
  if (box.height() >= 9 && box.width() >= 34) {
    const QString kind = toQString(m_schedule.kindOf(task));
    if (box.width() >= 130)
      if (const std::string layer = m_schedule.layerOf(task); !layer.empty() && box.height() >= 23)
        line += ' ' + toQString(layer);
    if (box.height() >= 23) {
      request.surface.text(box.center() - QPointF(0, 5.5), elided(kind, style, box.width() - 2), style);
      request.surface.text(box.center() + QPointF(0, 5.5), elided(line, style, box.width() - 2), style);
      return request.surface.pop();
    }
    if (fits(line + " MMM")) line = elided(line + ' ' + kind, style, box.width() - 4);
  }
  if (box.height() >= 9) request.surface.text(box.center(), line, style);
  request.surface.pop();
}

void LanesPicture::paintLane(const PaintRequest& request, std::size_t laneIndex) const {
  const Viewport& view = request.view;
  const Lane& lane = m_index.lanes[laneIndex];
  const double top = view.y(laneTop(laneIndex)), height = laneHeight * view.scaleY();
  if (top > view.pixels.bottom() || top + height < view.pixels.top()) return;
  const auto widthAt = [&](std::size_t position) {
    return (lane.ends[position] - lane.begins[position]) * view.scaleX();
  };

  auto [position, last] = tasksWithin(lane, view.scene.left(), view.scene.right());
  while (position < last) {
    if (widthAt(position) >= leastBoxWidth) {
      const QRectF cell(lane.begins[position], laneTop(laneIndex), lane.ends[position] - lane.begins[position],
                        laneHeight);
      paintTask(request, lane.tasks[position++], boxIn(cell, view));
      continue;
    }
    // Bands lie on a grid in time, not in pixels, so that they do not flicker as the view pans.
    const double bandTime = bandWidth / view.scaleX();
    const double begin = std::floor(lane.begins[position] / bandTime) * bandTime;
    std::size_t next = std::max(tasksWithin(lane, begin, begin + bandTime).second, position + 1);
    if (next - 1 > position && widthAt(next - 1) >= leastBoxWidth) --next;
    const auto standOut = std::ranges::lower_bound(m_standOuts[laneIndex], position);
    const bool marked = standOut != m_standOuts[laneIndex].end() && *standOut < next;
    const Tone tone = m_emphasis.tasks[indexOf(lane.tasks[marked ? *standOut : position])];
    const double busy = std::min((lane.busyBefore[next] - lane.busyBefore[position]) / bandTime, 1.0);
    const QRectF band(view.x(begin), top + height / 6,
                      std::max(bandWidth, view.x(lane.ends[next - 1]) - view.x(begin) - 1), height * 2 / 3);
    request.surface.rect(band, request.theme.tint(colourOf(tone, request.theme), marked ? 1 : 0.3 + 0.6 * busy));
    position = next;
  }
}

void LanesPicture::paintBarrierBands(const PaintRequest& request) const {
  const Viewport& view = request.view;
  const double top = view.y(3), height = view.y(laneTop(0) - 4) - top;
  const double bandTime = bandWidth / view.scaleX();
  const double usual = std::max(1.0, static_cast<double>(m_schedule.barriers.size()) * bandTime / m_index.length);
  for (std::span rest = barriersWithin(view.scene.left(), view.scene.right()); !rest.empty();) {
    const double time = m_index.barrierPlaces[indexOf(rest.front())].time,
                 begin = std::floor(time / bandTime) * bandTime;
    const std::size_t count = std::clamp<std::size_t>(barriersWithin(time, begin + bandTime).size(), 1, rest.size());
    const double strength = std::min(0.15 + 0.35 * static_cast<double>(count) / usual, 0.9);
    request.surface.rect({view.x(begin), top, bandWidth, height},
                         request.theme.tint(request.theme.faintText, strength));
    rest = rest.subspan(count);
  }
  double taken = view.pixels.left();
  for (const BarrierId barrier : m_standOutBarriers) {
    const double x = view.x(m_index.barrierPlaces[indexOf(barrier)].time);
    if (x < taken || x > view.pixels.right()) continue;
    request.surface.rect({x - 1, top, bandWidth, height},
                         colourOf(m_emphasis.barriers[indexOf(barrier)], request.theme));
    taken = x + bandWidth;
  }
}

void LanesPicture::paintBarrierSign(const PaintRequest& request, BarrierId barrier) const {
  const Viewport& view = request.view;
  const Theme& theme = request.theme;
  const Tone tone = m_emphasis.barriers[indexOf(barrier)], fault = m_index.barrierFaults[indexOf(barrier)];
  const double room = m_index.barrierPlaces[indexOf(barrier)].room * view.scaleX() - 3;
  QRectF box = view.map(cellOf(barrier)).adjusted(0, 1, 0, -1);
  box.setTop(std::max(box.top(), box.bottom() - 18));
  const TextStyle style{tone == Tone::Faint ? theme.faintText : theme.text, box.height() < 12 ? 9 : 10, false, false,
                        Qt::AlignHCenter};
  const QString sign = signOf(fault == Tone::Plain ? tone : fault), ids = sign + barrierIds(m_schedule, barrier);
  QString label;
  for (const QString& candidate :
       {sign, sign + barrierName(m_schedule, barrier), ids,
        m_schedule.stage == Stage::Tasks ? ids + "  " + barrierSlots(m_schedule, barrier) : ids})
    if (box.height() >= 8 && textWidth(candidate, style) + (label.size() > 1 ? 14 : 5) <= room) label = candidate;
  const double width = std::max(std::min(std::max(textWidth(label, style) + 14, 12.0), room), 2.0);
  box = {box.center().x() - width / 2 - 0.25 * gapOf(view), box.top(), width, box.height()};

  const QColor colour = colourOf(tone, theme);
  request.surface.pushSubject(m_view.subjectOf(m_schedule.barrier(barrier).op),
                              [&] { return barrierTooltip(m_index, barrier); });
  if (width < 10)
    request.surface.rect(box, colour);
  else
    paintShape(request.surface, Shape::Hexagon, box, theme.tint(colour, 0.2),
               {fault == Tone::Plain ? colour : colourOf(fault, theme)});
  request.surface.text(box.center(), label, style);
  request.surface.pop();
}

/// A stem hangs from the barrier's sign. Producers join it with a dot, and arrows lead from it to consumers. A wire
/// that would cross other tasks runs in the lane's margin instead: below the tasks to the stem, above them from it.
void LanesPicture::addWires(Wires& wires, BarrierId id, const Viewport& view) const {
  const Barrier& barrier = m_schedule.barrier(id);
  const double stem = stemOf(id, view), time = m_index.barrierPlaces[indexOf(id)].time;
  const QRectF sign = view.map(cellOf(id));
  double bottom = sign.bottom();
  llvm::SmallDenseSet<std::uint32_t, 16> outOfView;
  for (const bool produces : {true, false})
    for (const TaskId task : produces ? barrier.producers : barrier.consumers) {
      const QRectF cell = cellOf(task);
      // The wires to tasks that are out of view lie on each other, so one for each lane and end will do.
      const bool isEarlier = cell.right() < view.scene.left();
      if ((isEarlier || cell.left() > view.scene.right()) &&
          !outOfView.insert(4 * m_index.laneOfTask[indexOf(task)] + 2 * isEarlier + produces).second)
        continue;
      const QRectF box = boxIn(cell, view);
      const double edge = produces ? box.right() : box.left();
      const auto [first, last] = produces
                                     ? tasksWithin(m_index.lanes[m_index.laneOfTask[indexOf(task)]], cell.right(), time)
                                     : tasksWithin(m_index.lanes[m_index.laneOfTask[indexOf(task)]], time, cell.left());
      const bool backwards = produces ? cell.right() > time + m_index.unit / 32 : cell.left() < time;
      const double middle = std::floor(box.center().y() + (produces ? 1 : -1) * box.height() / 6) + 0.5;
      const double detour = std::max(2.0, std::floor(box.height() / 6) - indexOf(id) % 2 * 2);
      const double y = first == last && !backwards ? middle : produces ? box.bottom() + detour : box.top() - detour;
      bottom = std::max(bottom, y);
      if (std::max(edge, stem) < view.pixels.left() || std::min(edge, stem) > view.pixels.right()) continue;
      const double turn = y == middle ? edge : edge + (produces ? 1 : -1) * std::min(gapOf(view) * 0.6, 7.0);
      wires.lines.emplace_back(stem, y, turn, y);
      if (y != middle) wires.lines.insert(wires.lines.end(), {{turn, y, turn, middle}, {turn, middle, edge, middle}});
      if (produces)
        wires.dots.emplace_back(stem, y);
      else
        wires.heads.emplace_back(edge, middle);
    }
  if (stem < view.pixels.left() || stem > view.pixels.right()) return;
  const double lanesTop = view.y(laneTop(0));
  const double fromSign = std::abs(sign.center().x() - stem) <= gapOf(view) ? stem : sign.center().x();
  if (bottom > lanesTop)
    wires.lines.insert(wires.lines.end(),
                       {{fromSign, sign.bottom() - 1, stem, lanesTop}, {stem, lanesTop, stem, bottom}});
}

void LanesPicture::paintBarriers(const PaintRequest& request) const {
  const Viewport& view = request.view;
  const std::span opening = barriersWithin(view.scene.left() - m_index.unit, view.scene.right() + m_index.unit);
  if (!isWired(view) || static_cast<double>(opening.size()) > view.pixels.width()) {
    paintBarrierBands(request);
    // The few that the selection is about can be wired at any scale.
    if (m_standOutBarriers.size() <= maxWiredFromAfar) paintWires(request, m_standOutBarriers);
    return;
  }
  std::set<BarrierId> wired(opening.begin(), opening.end());
  for (const Lane& lane : m_index.lanes)
    for (auto [position, last] = tasksWithin(lane, view.scene.left(), view.scene.right()); position < last;
         ++position) {
      const Task& task = m_schedule.task(lane.tasks[position]);
      wired.insert(task.waits.begin(), task.waits.end());
      wired.insert(task.updates.begin(), task.updates.end());
    }
  paintWires(request, std::vector(wired.begin(), wired.end()));
  for (const BarrierId barrier : opening) paintBarrierSign(request, barrier);
}

void LanesPicture::paintWires(const PaintRequest& request, std::span<const BarrierId> wired) const {
  const Viewport& view = request.view;
  std::map<Tone, Wires> byTone; // Those that stand out come last, and so lie on top.
  for (const BarrierId barrier : wired) addWires(byTone[m_emphasis.barriers[indexOf(barrier)]], barrier, view);

  const double head = std::clamp(gapOf(view) * 0.9, 4.0, 6.0);
  for (const auto& [tone, wires] : byTone) {
    const QColor colour = tone == Tone::Plain && crowding() > 1 ? request.theme.tint(request.theme.faintText, 0.7)
                                                                : colourOf(tone, request.theme);
    request.surface.lines(wires.lines, {colour, tone == Tone::Accent || tone == Tone::Error ? 2.0 : 1.0});
    for (const QPointF dot : wires.dots) request.surface.rect({dot - QPointF(1.5, 1.5), QSizeF(3, 3)}, colour);
    for (const QPointF tip : wires.heads)
      request.surface.arrowHead(tip - QPointF(1, 0), tip + QPointF(1, 0), colour, head);
  }
}

void LanesPicture::paintLinks(const PaintRequest& request) const {
  const Viewport& view = request.view;
  const auto linkOf = [&](TaskId from, TaskId to) -> std::optional<std::pair<QRectF, QRectF>> {
    const Period one = m_index.timeline.tasks[indexOf(from)], other = m_index.timeline.tasks[indexOf(to)];
    if (static_cast<double>(std::max(one.end, other.end)) < view.scene.left() ||
        static_cast<double>(std::min(one.begin, other.begin)) > view.scene.right())
      return std::nullopt;
    return std::pair(boxOf(from, view), boxOf(to, view));
  };
  for (std::size_t step = 1; step < m_emphasis.path.size() && isWired(view); ++step) {
    if (m_emphasis.path[step].through != BarrierId::None) continue;
    if (const auto link = linkOf(m_emphasis.path[step - 1].task, m_emphasis.path[step].task))
      request.surface.line({link->first.right(), link->first.center().y()},
                           {link->second.left(), link->second.center().y()}, {request.theme.accent, 2});
  }
  std::size_t drawn = 0;
  for (const auto& [from, to, tone] : m_races) {
    const auto link = linkOf(from, to);
    if (!link) continue;
    if (++drawn > maxDrawnPairs) return;
    const auto& [upper, lower] = link->first.top() <= link->second.top() ? *link : std::pair(link->second, link->first);
    const QPointF start(upper.center().x(), upper.bottom()),
        end(lower.center().x(), upper.top() == lower.top() ? lower.bottom() : lower.top());
    QPainterPath curve(start);
    curve.cubicTo(start + QPointF(0, 18), end + QPointF(0, upper.top() == lower.top() ? 18 : -18), end);
    request.surface.path(curve, {}, {colourOf(tone, request.theme), 2, true});
  }
}

void LanesPicture::paintLiveBarriers(const PaintRequest& request) const {
  const Viewport& view = request.view;
  const Theme& theme = request.theme;
  const std::optional<std::uint32_t> limit = m_schedule.target.barrierCount();
  const std::uint64_t most = std::max<std::uint64_t>(m_index.mostLiveBarriers, 3);
  const bool limitIsNear = limit && *limit <= 3 * most;
  const double bottom = view.y(liveTop() + liveHeight) - 1, height = (liveHeight - 4) * view.scaleY();
  const double perBarrier = height / static_cast<double>(limitIsNear ? std::max<std::uint64_t>(most, *limit) : most);
  for (const Plateau& plateau : plateausOf(m_index.liveBarriers, view, m_index.length)) {
    const double top = bottom - perBarrier * static_cast<double>(plateau.value);
    request.surface.rect({QPointF(plateau.left, top), QPointF(plateau.right, bottom)},
                         limit && plateau.value > *limit ? theme.tint(theme.warning, 0.7)
                                                         : theme.tint(theme.faintText, 0.3));
  }
  if (limitIsNear) {
    const double y = std::floor(bottom - perBarrier * *limit) + 0.5;
    request.surface.line({view.pixels.left(), y}, {view.pixels.right(), y}, {theme.warning, 1, true});
  }
  const QString label =
      "at most " + grouped(m_index.mostLiveBarriers) + (limit ? " of " + grouped(*limit) : "; limit unknown");
  const TextStyle style{theme.text, 10};
  const QRectF plate(view.pixels.right() - textWidth(label, style) - 8, bottom - height / 2 - 6,
                     textWidth(label, style) + 8, 12);
  request.surface.rect(plate, theme.background);
  request.surface.text({plate.left() + 4, plate.center().y()}, label, style);
}

void LanesPicture::paintSelection(const PaintRequest& request) const {
  for (const Subject& subject : request.selected.first(std::min<std::size_t>(request.selected.size(), 2000))) {
    const std::optional<QRectF> place = locate(subject);
    const TaskId task = place ? m_schedule.taskAt(subject.op) : TaskId::None;
    if (!place || !place->intersects(request.view.scene) || (task == TaskId::None && isWired(request.view))) continue;
    const QRectF box = task == TaskId::None ? request.view.map(*place) : boxOf(task, request.view);
    request.surface.rect(box.adjusted(-2.5, -2.5, 2.5, 2.5), {}, {request.theme.accent, 2}, 4);
  }
}

void LanesPicture::paint(const PaintRequest& request) const {
  if (!request.isThumbnail) {
    paintRows(request);
    paintTimeAxis(request, m_index, gutters().left());
  }
  request.surface.push(request.view.pixels);
  for (std::size_t lane = 0; lane < m_index.lanes.size(); ++lane) paintLane(request, lane);
  if (!request.isThumbnail) {
    paintBarriers(request);
    paintLinks(request);
    if (showsLiveBarriers()) paintLiveBarriers(request);
    paintSelection(request);
  }
  request.surface.pop();
  paintFaultFlags(request, m_faults);
}

} // namespace

PicturePtr lanesPicture(ScheduleView view, Emphasis emphasis) {
  return std::make_shared<const LanesPicture>(std::move(view), std::move(emphasis));
}

} // namespace irscope
