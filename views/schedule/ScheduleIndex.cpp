#include "views/schedule/ScheduleIndex.h"

#include "views/support/Strings.h"

#include <queue>

#include <cmath>
#include <numeric>

namespace irscope {

using namespace npu;

namespace {

constexpr std::uint32_t maxBarrierRows = 3;
constexpr std::size_t maxLanesPerQueue = 4;

/// Gives each buffer without an address the lowest free place at the start of its life, from `base` upwards.
void stackUnplaced(std::span<BufferBox> boxes, const Schedule& schedule, double base) {
  std::map<double, double> gaps{{base, std::numeric_limits<double>::infinity()}};
  using Live = std::tuple<double, double, double>; // End of life, low, high.
  std::priority_queue<Live, std::vector<Live>, std::greater<>> live;
  const auto release = [&gaps](double low, double high) {
    auto gap = gaps.emplace(low, high).first;
    if (const auto next = std::next(gap); next != gaps.end() && next->first == high)
      gap->second = next->second, gaps.erase(next);
    if (gap != gaps.begin() && std::prev(gap)->second == low) std::prev(gap)->second = gap->second, gaps.erase(gap);
  };
  for (BufferBox& box : boxes) {
    if (schedule.buffer(box.buffer).hasAddress) continue;
    for (; !live.empty() && std::get<0>(live.top()) <= box.begin; live.pop())
      release(std::get<1>(live.top()), std::get<2>(live.top()));
    const double size = box.high - box.low;
    const auto gap = std::ranges::find_if(gaps, [size](const auto& free) { return free.second - free.first >= size; });
    const auto [low, gapEnd] = *gap;
    gaps.erase(gap);
    box.low = low;
    box.high = low + size;
    if (box.high < gapEnd) gaps.emplace(box.high, gapEnd);
    live.emplace(box.end, box.low, box.high);
  }
}

void finishMap(MemoryMap& map, const Schedule& schedule) {
  std::ranges::stable_sort(map.boxes, {}, &BufferBox::begin);
  double placedTop = 0;
  for (const BufferBox& box : map.boxes) {
    if (schedule.buffer(box.buffer).hasAddress)
      placedTop = std::max(placedTop, box.high);
    else
      map.hasUnplaced = true;
  }
  if (map.hasUnplaced) stackUnplaced(map.boxes, schedule, placedTop);
  for (const BufferBox& box : map.boxes) map.top = std::max(map.top, box.high);
}

} // namespace

Tone toneOf(const Finding& finding) {
  return finding.severity == Severity::Error     ? Tone::Error
         : finding.severity == Severity::Warning ? Tone::Warning
                                                 : Tone::Accent;
}

ScheduleIndex::ScheduleIndex(CheckedSchedulePtr checkedSchedule)
    : checked(std::move(checkedSchedule)), schedule(checked->schedule), timeline(checked->timeline),
      liveBarriers(npu::liveBarriers(timeline)) {
  if (timeline.inCycles && !timeline.tasks.empty()) {
    std::vector<std::uint64_t> durations;
    for (const Period& period : timeline.tasks) durations.push_back(period.end - period.begin);
    std::ranges::nth_element(durations, durations.begin() + std::ssize(durations) / 2);
    // A mean as well, since ops that the cost model cannot price take one cycle.
    unit = std::max({1.0, static_cast<double>(durations[durations.size() / 2]),
                     0.5 * static_cast<double>(timeline.length) / static_cast<double>(durations.size())});
  }
  length = std::max(static_cast<double>(timeline.length), 1.0);
  for (const Sample& sample : liveBarriers) mostLiveBarriers = std::max(mostLiveBarriers, sample.value);
  fillLanes();
  placeBarriers();
  markFaults();
}

void ScheduleIndex::fillLanes() {
  laneOfTask.resize(schedule.tasks.size());
  positionInLane.resize(schedule.tasks.size());
  for (const auto& [number, queue] : llvm::enumerate(schedule.queues)) {
    std::vector<TaskId> tasks = queue.tasks;
    const auto beginOf = [this](TaskId task) { return timeline.tasks[indexOf(task)].begin; };
    if (!std::ranges::is_sorted(tasks, {}, beginOf)) std::ranges::stable_sort(tasks, {}, beginOf);
    const std::size_t firstLane = lanes.size();
    for (const TaskId task : tasks) {
      const auto begin = static_cast<double>(beginOf(task));
      const std::span own = std::span(lanes).subspan(firstLane);
      const auto freeAt = [](const Lane& lane) { return lane.ends.back(); };
      auto found = std::ranges::find_if(own, [&](const Lane& lane) { return freeAt(lane) <= begin; });
      if (found == own.end() && own.size() == maxLanesPerQueue) found = std::ranges::min_element(own, {}, freeAt);
      const std::size_t laneIndex = firstLane + (found - own.begin());
      if (laneIndex == lanes.size()) lanes.push_back({.queue = idAt<QueueId>(number), .busyBefore = {0}});
      Lane& lane = lanes[laneIndex];
      // With every lane taken, the task is drawn from where the one before it ends.
      lane.begins.push_back(lane.ends.empty() ? begin : std::max(begin, lane.ends.back()));
      lane.ends.push_back(
          std::max(static_cast<double>(timeline.tasks[indexOf(task)].end), lane.begins.back() + unit / 64));
      lane.busyBefore.push_back(lane.busyBefore.back() + lane.ends.back() - lane.begins.back());
      positionInLane[indexOf(task)] = lane.tasks.size();
      lane.tasks.push_back(task);
      laneOfTask[indexOf(task)] = laneIndex;
    }
  }
}

void ScheduleIndex::placeBarriers() {
  barrierPlaces.resize(schedule.barriers.size());
  llvm::append_range(barriersByTime, schedule.barrierIds());
  std::ranges::stable_sort(barriersByTime, {}, [this](BarrierId id) { return timeline.barrierOpens[indexOf(id)]; });
  const auto slotOf = [this](BarrierId id) {
    return std::round(static_cast<double>(timeline.barrierOpens[indexOf(id)]) / unit);
  };

  std::array<BarrierPlace*, maxBarrierRows> lastInRow{};
  for (std::span rest(barriersByTime); !rest.empty();) {
    const double slot = slotOf(rest.front());
    const std::size_t count =
        std::ranges::find_if(rest, [&](BarrierId id) { return slotOf(id) != slot; }) - rest.begin();
    const auto columns = static_cast<double>(llvm::divideCeil(count, maxBarrierRows));
    for (const auto& [rank, id] : llvm::enumerate(rest.first(count))) {
      BarrierPlace& place = barrierPlaces[indexOf(id)];
      const std::size_t column = rank / maxBarrierRows;
      place.time = static_cast<double>(timeline.barrierOpens[indexOf(id)]);
      place.centre = count == 1 ? place.time : (slot + (static_cast<double>(column) + 0.5) / columns - 0.5) * unit;
      place.spread = (static_cast<double>(rank) + 0.5) / static_cast<double>(count) - 0.5;
      place.row = rank % maxBarrierRows;
      place.room = 2 * unit;
      if (BarrierPlace* previous = std::exchange(lastInRow[place.row], &place)) {
        place.room = std::clamp(place.centre - previous->centre, unit / 256, place.room);
        previous->room = std::min(previous->room, place.room);
      }
      barrierRows = std::max(barrierRows, place.row + 1);
    }
    rest = rest.subspan(count);
  }
}

void ScheduleIndex::markFaults() {
  taskFaults.resize(schedule.tasks.size());
  barrierFaults.resize(schedule.barriers.size());
  bufferFaults.resize(schedule.buffers.size());
  // Errors come first, so in reverse they have the last word.
  for (const Finding& finding : llvm::reverse(checked->findings)) {
    if (finding.severity == Severity::Note) continue;
    const Tone tone = toneOf(finding);
    for (const TaskId task : finding.tasks) taskFaults[indexOf(task)] = tone;
    for (const BufferId buffer : finding.buffers) bufferFaults[indexOf(buffer)] = tone;
    // A race names the barrier that would mend it, which is not at fault.
    if (finding.kind != FindingKind::Race)
      for (const BarrierId barrier : finding.barriers) barrierFaults[indexOf(barrier)] = tone;
  }
}

const ScheduleIndex::Buffers& ScheduleIndex::buffers() const {
  std::call_once(m_buffersMade, [this] {
    Buffers& made = m_buffers;
    made.maps.resize(schedule.memories.size());
    for (const auto& [number, buffer] : llvm::enumerate(schedule.buffers)) {
      const auto begin = static_cast<double>(timeline.buffers[number].begin);
      const auto low = static_cast<double>(buffer.span.begin);
      made.maps[indexOf(buffer.memory)].boxes.push_back(
          {begin, std::max(static_cast<double>(timeline.buffers[number].end), begin + unit / 64), low,
           low + std::max(static_cast<double>(buffer.span.size()), 1.0), idAt<BufferId>(number)});
      made.byOp.push_back(idAt<BufferId>(number));
    }
    std::ranges::stable_sort(made.byOp, {}, [this](BufferId id) { return schedule.buffer(id).op; });
    made.boxPositions.resize(schedule.buffers.size());
    for (auto&& [memory, map] : llvm::enumerate(made.maps)) {
      finishMap(map, schedule);
      if (schedule.memories[memory].kind != MemoryKind::External)
        map.pressure = memoryPressure(schedule, timeline, idAt<MemoryId>(memory));
      if (!map.pressure.empty()) map.fullest = *std::ranges::max_element(map.pressure, {}, &Sample::value);
      for (const auto& [position, box] : llvm::enumerate(map.boxes)) made.boxPositions[indexOf(box.buffer)] = position;
    }
    made.accessStarts.resize(schedule.buffers.size() + 1);
    for (const Access& access : schedule.accesses) ++made.accessStarts[indexOf(access.buffer)];
    std::inclusive_scan(made.accessStarts.begin(), made.accessStarts.end(), made.accessStarts.begin());
    made.accesses.resize(schedule.accesses.size());
    for (std::size_t access = schedule.accesses.size(); access-- > 0;)
      made.accesses[--made.accessStarts[indexOf(schedule.accesses[access].buffer)]] = idAt<AccessId>(access);
  });
  return m_buffers;
}

const BufferBox& ScheduleIndex::boxOf(BufferId buffer) const {
  return memoryMap(schedule.buffer(buffer).memory).boxes[buffers().boxPositions[indexOf(buffer)]];
}

std::span<const AccessId> ScheduleIndex::accessesTo(BufferId buffer) const {
  const Buffers& all = buffers();
  return {all.accesses.data() + all.accessStarts[indexOf(buffer)],
          all.accesses.data() + all.accessStarts[indexOf(buffer) + 1]};
}

bool ScheduleIndex::isLiveAtFullest(BufferId buffer) const {
  const std::uint64_t time = memoryMap(schedule.buffer(buffer).memory).fullest.time;
  const Period life = timeline.buffers[indexOf(buffer)];
  return life.begin <= time && time < life.end;
}

std::vector<BufferId> ScheduleIndex::buffersAt(OpId op) const {
  // Arguments have the function as their op, but selecting a function does not mean its arguments.
  if (op == schedule.function) return {};
  const auto found =
      std::ranges::equal_range(buffers().byOp, op, {}, [this](BufferId id) { return schedule.buffer(id).op; });
  return {found.begin(), found.end()};
}

std::vector<OpId> ScheduleIndex::userOpsOf(std::span<const BufferId> buffers) const {
  std::set<OpId> ops;
  for (const BufferId buffer : buffers)
    for (const AccessId access : accessesTo(buffer)) ops.insert(schedule.task(schedule.access(access).task).op);
  return {ops.begin(), ops.end()};
}

const ScheduleIndex::Layers& ScheduleIndex::layers() const {
  std::call_once(m_layersMade, [this] {
    llvm::StringMap<std::uint32_t> numbers;
    for (const TaskId task : schedule.taskIds()) {
      const auto [entry, isNew] = numbers.try_emplace(schedule.layerOf(task), numbers.size());
      if (isNew) m_layers.names += toQString(entry->first());
      m_layers.ofTask.push_back(entry->second);
    }
  });
  return m_layers;
}

} // namespace irscope
