#include "views/schedule/MemoryChart.h"
#include "views/schedule/TimeAxis.h"
#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

namespace irscope {

using namespace npu;

namespace {

constexpr double headroom = 1.08;
constexpr double bandGap = 0.07;

/// The bytes to show at first: what is used, and the capacity too once that is close.
double usedHeightOf(const ScheduleIndex& index, MemoryId id) {
  const double used = std::max(index.memoryMap(id).top, 64.0);
  const auto capacity = static_cast<double>(index.schedule.memory(id).capacity.value_or(0));
  return headroom * (capacity <= 1.5 * used ? std::max(used, capacity) : used);
}

} // namespace

MemoryLayout::MemoryLayout(ScheduleView view, std::span<const MemoryId> memories)
    : m_view(std::move(view)), m_index(*m_view.index), m_schedule(m_index.schedule) {
  // Tiles share a scale, so that they can be compared.
  for (const MemoryId memory : memories) m_usedHeight = std::max(m_usedHeight, usedHeightOf(m_index, memory));
  double height = m_usedHeight;
  if (const Memory& only = m_schedule.memory(memories.front()); memories.size() == 1 && only.kind == MemoryKind::Cmx)
    height = std::max(height, headroom * static_cast<double>(only.capacity.value_or(0)));
  // The floor of the lowest is at 0, so its addresses keep their places when a pass changes the peak.
  for (const auto& [number, memory] : llvm::enumerate(memories))
    m_bands.push_back(
        {memory, -std::ceil(height * (1 + bandGap)) * static_cast<double>(memories.size() - 1 - number), height});
}

QRectF MemoryLayout::bounds() const {
  return {QPointF(0, m_bands.front().floor - m_bands.front().height), QPointF(m_index.length, 0)};
}

QRectF MemoryLayout::home() const {
  return {QPointF(0, m_bands.front().floor - m_usedHeight), QPointF(m_index.length, 0)};
}

QMarginsF MemoryLayout::gutters() const { return {84, timeAxisHeight, 164, 6}; }

QSizeF MemoryLayout::maxScale() const { return {std::max(20.0, 400 / m_index.unit), 24}; }

QSizeF MemoryLayout::naturalSize(const QRectF& part) const {
  const double bands = std::clamp(part.height() / m_usedHeight, 1.0, static_cast<double>(m_bands.size()));
  return {std::max(1100.0, 8 * part.width() / m_index.unit), 180 + 240 * bands};
}

QString MemoryLayout::describe(const QRectF& part) const {
  std::size_t count = 0;
  for (const Band& band : m_bands) count += boxesIn(band, part).size();
  return countedText(count, "buffer") + ", " + periodText(m_index, part.left(), part.right());
}

const MemoryLayout::Band* MemoryLayout::bandOf(BufferId buffer) const {
  const auto band = std::ranges::find(m_bands, m_schedule.buffer(buffer).memory, &Band::memory);
  return band == m_bands.end() ? nullptr : &*band;
}

const MemoryLayout::Band* MemoryLayout::bandAt(double y) const {
  const auto band = std::ranges::find_if(m_bands, [y](const Band& candidate) { return y <= candidate.floor; });
  return band == m_bands.end() ? &m_bands.back() : &*band;
}

std::vector<const BufferBox*> MemoryLayout::boxesIn(const Band& band, const QRectF& part) const {
  std::vector<const BufferBox*> found;
  const double low = band.floor - part.bottom(), high = band.floor - part.top(), begin = part.left(),
               end = part.right();
  for (const BufferBox& box : m_index.memoryMap(band.memory).boxes) {
    if (box.begin >= end) break;
    if (box.end > begin && box.high > low && box.low < high) found.push_back(&box);
  }
  return found;
}

std::vector<BufferId> MemoryLayout::buffersOf(OpId op) const {
  std::vector<BufferId> buffers = m_index.buffersAt(op);
  if (const TaskId task = m_schedule.taskAt(op); buffers.empty() && task != TaskId::None)
    for (const Access& access : m_schedule.accessesOf(task)) buffers.push_back(access.buffer);
  std::erase_if(buffers, [this](BufferId buffer) { return !bandOf(buffer); });
  return buffers;
}

BufferId MemoryLayout::largestBufferOf(OpId op) const {
  const std::vector<BufferId> buffers = buffersOf(op);
  const auto largest =
      std::ranges::max_element(buffers, {}, [this](BufferId id) { return m_schedule.buffer(id).span.size(); });
  return largest == buffers.end() ? BufferId::None : *largest;
}

std::optional<QRectF> MemoryLayout::locate(const Subject& subject) const {
  const BufferId largest =
      subject.side == m_view.side && subject.op != OpId::None ? largestBufferOf(subject.op) : BufferId::None;
  if (largest == BufferId::None) return std::nullopt;
  QRectF place = bandOf(largest)->rectOf(m_index.boxOf(largest));
  if (m_schedule.buffer(largest).op == subject.op) return place;
  // A task is where it touches the most.
  const Period period = m_index.timeline.tasks[indexOf(m_schedule.taskAt(subject.op))];
  place.moveLeft(static_cast<double>(period.begin));
  place.setWidth(std::max(static_cast<double>(period.end - period.begin), m_index.unit / 64));
  return place;
}

Pick MemoryLayout::pickOf(BufferId buffer) const {
  return {.subject = m_view.subjectOf(m_schedule.buffer(buffer).op),
          .tooltip = bufferTooltip(m_index, buffer),
          .item = indexOf(buffer),
          .related = m_index.userOpsOf({&buffer, 1})};
}

std::optional<Pick> MemoryLayout::pick(QPointF pixel, const Viewport& view) const {
  if (!view.pixels.contains(pixel)) return std::nullopt;
  const QPointF point = view.unmap(pixel);
  const Band& band = *bandAt(point.y());
  std::vector<const BufferBox*> hits =
      boxesIn(band, {view.unmap(pixel - QPointF(1, 1)), view.unmap(pixel + QPointF(1, 1))});
  if (hits.empty()) {
    for (const ReservedRange& range : m_schedule.memory(band.memory).reserved)
      if (const double address = band.floor - point.y();
          static_cast<double>(range.span.begin) <= address && address < static_cast<double>(range.span.end))
        return Pick{m_view.subjectOf(range.op), "Reserved: " + toQString(range.name) + '\n' +
                                                    countedText(range.span.size(), "byte") + " at " +
                                                    grouped(range.span.begin)};
    return std::nullopt;
  }
  // The smallest, since it is drawn on top and the others can be reached beside it.
  std::ranges::stable_sort(hits, {},
                           [](const BufferBox* box) { return (box->end - box->begin) * (box->high - box->low); });
  Pick pick = pickOf(hits.front()->buffer);
  QStringList aliases;
  for (const BufferBox* other : llvm::drop_begin(hits))
    if (aliases.size() < 10 && band.rectOf(*other).intersects(band.rectOf(*hits.front())))
      aliases += toQString(m_schedule.nameOf(other->buffer));
  if (!aliases.empty()) pick.tooltip += "\nOverlaps " + aliases.join(", ");
  return pick;
}

std::optional<Pick> MemoryLayout::neighbour(const Subject& from, QPoint direction) const {
  const BufferId start = from.side == m_view.side && from.op != OpId::None ? largestBufferOf(from.op) : BufferId::None;
  if (start != BufferId::None && m_schedule.buffer(start).op != from.op) return pickOf(start);
  // Left and right go by time, up and down among the buffers that are live together. Every buffer gets a turn.
  const double sign = start == BufferId::None ? 1 : direction.x() + direction.y();
  const auto keyOf = [&](const Band& band, const BufferBox& box) {
    const double y = band.floor - box.low;
    return std::array{sign * (direction.x() != 0 ? box.begin : y), sign * (direction.x() != 0 ? y : box.begin),
                      sign * indexOf(box.buffer)};
  };
  QRectF searched = bounds();
  std::optional<std::array<double, 3>> here, best;
  if (start != BufferId::None) {
    const BufferBox& box = m_index.boxOf(start);
    here = keyOf(*bandOf(start), box);
    if (direction.y() != 0) searched = {box.begin, searched.top(), box.end - box.begin, searched.height()};
  }
  BufferId next = BufferId::None;
  for (const Band& band : m_bands)
    for (const BufferBox* box : boxesIn(band, searched)) {
      const std::array key = keyOf(band, *box);
      // The pieces of a distributed buffer are one stop.
      if (key > here && (!best || key < *best) && largestBufferOf(m_schedule.buffer(box->buffer).op) == box->buffer)
        best = key, next = box->buffer;
    }
  return best ? std::optional(pickOf(next)) : std::nullopt;
}

QString MemoryLayout::describePoint(QPointF point) const {
  const Band& band = *bandAt(point.y());
  const MemoryMap& map = m_index.memoryMap(band.memory);
  const double time = std::clamp(point.x(), 0.0, m_index.length - 1);
  const QString used = toQString(m_schedule.memory(band.memory).name) + " at " + timeText(m_index, time) + ": " +
                       countedText(valueAt(map.pressure, time), "byte") + " in use";
  if (map.hasUnplaced) return used;
  const FreeSpace free = freeSpaceAt(m_schedule, m_index.timeline, band.memory, static_cast<std::uint64_t>(time));
  return used + ", " + grouped(free.bytes) + " free, largest free block " + grouped(free.largestBlock.size()) + " at " +
         grouped(free.largestBlock.begin);
}

} // namespace irscope
