#include "ir_model/npu/reading/AccessLog.h"

#include <llvm/Support/FormatVariadic.h>

namespace irscope::npu {

const View* AccessLog::exactViewOf(UseId use) {
  const View& view = viewOf(use);
  return view.kind == View::Kind::Memory && view.problem.empty() ? &view : nullptr;
}

void AccessLog::giveUp(const Touch& touch, std::string_view problem) {
  const Use& use = m_schedule.snapshot->use(touch.use);
  if (use.value != ValueId::None && !m_givenUp.insert(indexOf(use.value)).second) return;
  m_schedule.unmodelled.push_back(
      {touch.op, llvm::formatv("The bytes of {0} are not known: {1}.", m_schedule.snapshot->text(use.text), problem)});
}

void AccessLog::addWhole(const Touch& touch, const View& view) {
  if (!view.problem.empty()) giveUp(touch, view.problem);
  for (const View* part : view.parts) addWhole({touch.op, touch.use, touch.writes && view.problem.empty()}, *part);
  if (view.kind != View::Kind::Memory) return;
  if (!view.problem.empty()) {
    // Guessed bytes could raise false races, so where races are checked this only keeps the buffer alive.
    const bool isChecked = m_schedule.stage != Stage::Bufferized;
    const std::uint64_t size = isChecked ? 0 : allocatedBytes(*view.rootFacts->type, m_schedule.target);
    for (const View::Place place : view.places) {
      const BufferId buffer = bufferOf(view, memoryOf({view.memory, view.section, place.index}));
      m_schedule.buffers[indexOf(buffer)].lastTask = idAt<TaskId>(m_schedule.tasks.size() - 1);
      add(touch, view, place.index, ByteSet({view.rootAddress, view.rootAddress + size}));
    }
    return;
  }
  for (const auto [piece, place] : llvm::enumerate(view.places)) {
    if (place.firstBit % 8 == 0)
      addFootprint(touch, view, place, view.facts->footprints[piece]);
    else
      addFootprint(touch, view, place,
                   footprintOf(view.type(), view.type().pieces[piece], m_schedule.target, place.firstBit % 8));
  }
}

void AccessLog::addInEachPlace(const Touch& touch, const View& view, const std::optional<Footprint>& footprint) {
  for (const View::Place place : view.places) addFootprint(touch, view, place, footprint);
}

void AccessLog::addFootprint(const Touch& touch, const View& view, View::Place place,
                             const std::optional<Footprint>& footprint) {
  if (!footprint) return add(touch, view, place.index, std::nullopt);
  for (const auto& [tileStep, bytes] : *footprint)
    add(touch, view, place.index + tileStep, bytes.shifted(place.firstBit / 8));
}

void AccessLog::addPart(const Touch& touch, const View& view, const Box& part) {
  for (const auto [place, piece] : llvm::zip_equal(view.places, view.type().pieces))
    add(touch, view, place.index, bytesOfPart(view.type(), piece, part, place.firstBit));
}

void AccessLog::add(const Touch& touch, const View& view, std::uint32_t index, const std::optional<ByteSet>& bytes) {
  if (!bytes) return giveUp(touch, "their pattern is too large or too irregular");
  if (view.memory == MemoryKind::Cmx && index >= maxUnits) return giveUp(touch, "its tile is out of range");
  if (bytes->empty()) return;
  const BufferId id = bufferOf(view, memoryOf({view.memory, view.section, index}));
  Buffer& buffer = m_schedule.buffers[indexOf(id)];
  const Span hull = bytes->hull();
  if (buffer.hasAddress)
    buffer.span =
        buffer.span.empty() ? hull : Span{std::min(buffer.span.begin, hull.begin), std::max(buffer.span.end, hull.end)};
  buffer.lastTask = idAt<TaskId>(m_schedule.tasks.size() - 1);
  m_schedule.accesses.push_back({buffer.lastTask, id, touch.writes, *bytes});
  m_schedule.tasks.back().accesses.last = idAt<AccessId>(m_schedule.accesses.size());
}

void AccessLog::markLastTaskAsSpill() {
  for (const AccessId access : m_schedule.tasks.back().accesses)
    m_schedule.buffers[indexOf(m_schedule.access(access).buffer)].isSpill = true;
}

MemoryId AccessLog::memoryOf(MemoryKey key) {
  if (key.kind == MemoryKind::Ddr) key.index = 0;
  return m_memories.try_emplace(key, idAt<MemoryId>(m_memories.size())).first->second;
}

BufferId AccessLog::bufferOf(const View& view, MemoryId memory) {
  llvm::SmallVector<BufferId, 2>& known = m_buffers[indexOf(view.root)];
  for (const BufferId buffer : known)
    if (m_schedule.buffer(buffer).memory == memory) return buffer;
  known.push_back(idAt<BufferId>(m_schedule.buffers.size()));
  m_schedule.buffers.push_back({.op = m_schedule.snapshot->value(view.root).op,
                                .value = view.root,
                                .memory = memory,
                                .hasAddress = view.hasAddress,
                                .span = view.hasAddress
                                            ? Span{view.rootAddress, view.rootAddress}
                                            : Span{0, allocatedBytes(*view.rootFacts->type, m_schedule.target)},
                                .firstTask = idAt<TaskId>(m_schedule.tasks.size() - 1)});
  return known.back();
}

void AccessLog::finish(const Declarations& declared) {
  // Tiles that stay unused still have their place, so that a memory's position among those of CMX is its tile.
  std::uint32_t tiles = std::min(m_schedule.target.tiles.value_or(0), maxUnits);
  for (const auto& [key, id] : m_memories)
    if (key.kind == MemoryKind::Cmx) tiles = std::max(tiles, key.index + 1);
  for (std::uint32_t tile = 0; tile < tiles; ++tile) memoryOf({MemoryKind::Cmx, "", tile});

  std::vector<MemoryId> sortedIds(m_memories.size());
  for (const auto& [key, id] : m_memories) {
    sortedIds[indexOf(id)] = idAt<MemoryId>(m_schedule.memories.size());
    const std::string number = " " + std::to_string(key.index);
    if (key.kind == MemoryKind::Cmx)
      m_schedule.memories.push_back(
          {"CMX" + number, key.kind, key.index, m_schedule.target.cmxBytes, declared.reservedCmx});
    else if (key.kind == MemoryKind::Ddr)
      m_schedule.memories.push_back({"DDR", key.kind, 0, declared.ddrBytes, declared.reservedDdr});
    else
      m_schedule.memories.push_back({std::string(key.section) + number, key.kind, key.index});
  }
  for (Buffer& buffer : m_schedule.buffers) buffer.memory = sortedIds[indexOf(buffer.memory)];
  measurePeaks();
}

void AccessLog::measurePeaks() {
  struct Change {
    MemoryId memory;
    std::uint64_t time;
    std::int64_t bytes;
    auto operator<=>(const Change&) const = default;
  };
  std::vector<Change> changes;
  for (const Buffer& buffer : m_schedule.buffers) {
    std::uint64_t& peak = m_schedule.memories[indexOf(buffer.memory)].peak;
    if (buffer.hasAddress) {
      peak = std::max(peak, buffer.span.end);
      continue;
    }
    changes.push_back({buffer.memory, indexOf(buffer.firstTask), std::int64_t(buffer.span.size())});
    changes.push_back({buffer.memory, indexOf(buffer.lastTask) + std::uint64_t{1}, -std::int64_t(buffer.span.size())});
  }
  std::ranges::sort(changes);
  std::vector<std::uint64_t> most(m_schedule.memories.size());
  std::uint64_t held = 0;
  for (const Change& change : changes)
    most[indexOf(change.memory)] = std::max(most[indexOf(change.memory)], held += change.bytes);
  for (const auto [memory, bytes] : llvm::zip_equal(m_schedule.memories, most)) memory.peak += bytes;
}

} // namespace irscope::npu
