#pragma once

#include "ir_model/npu/reading/Views.h"
#include "ir_model/npu/target/Declarations.h"

#include <llvm/ADT/DenseSet.h>

#include <map>

namespace irscope::npu {

/// Who touches an operand, and how.
struct Touch {
  OpId op = OpId::None;
  UseId use = UseId::None;
  bool writes = false;
};

/// Adds accesses to the last task of a schedule, and with them the buffers and memories that they touch.
class AccessLog {
public:
  explicit AccessLog(Schedule& schedule) : m_schedule(schedule), m_views(schedule) {}

  const View& viewOf(UseId use) { return m_views.of(use); }
  /// The view if its bytes are known exactly, and otherwise null.
  const View* exactViewOf(UseId use);

  /// All of the operand, whatever it is. What cannot be modelled is recorded as such.
  void addWhole(const Touch& touch) { addWhole(touch, viewOf(touch.use)); }
  /// The same bytes in each of the view's places.
  void addInEachPlace(const Touch& touch, const View& view, const std::optional<Footprint>& footprint);
  /// The elements of `part`, in whichever places hold them.
  void addPart(const Touch& touch, const View& view, const Box& part);
  /// `bytes` count from the start of the memory.
  void add(const Touch& touch, const View& view, std::uint32_t index, const std::optional<ByteSet>& bytes);

  void markLastTaskAsSpill();
  void giveUp(const Touch& touch, std::string_view problem);

  /// Sorts the memories and works out their peaks.
  void finish(const Declarations& declared);

private:
  struct MemoryKey {
    MemoryKind kind = MemoryKind::Ddr;
    std::string_view section;
    std::uint32_t index = 0;
    auto operator<=>(const MemoryKey&) const = default;
  };

  void addWhole(const Touch& touch, const View& view);
  void addFootprint(const Touch& touch, const View& view, View::Place place, const std::optional<Footprint>& footprint);
  MemoryId memoryOf(MemoryKey key);
  BufferId bufferOf(const View& view, MemoryId memory);
  void measurePeaks();

  Schedule& m_schedule;
  Views m_views;
  std::map<MemoryKey, MemoryId> m_memories;
  llvm::DenseMap<std::uint32_t, llvm::SmallVector<BufferId, 2>> m_buffers; ///< By root value.
  llvm::DenseSet<std::uint32_t> m_givenUp;
};

} // namespace irscope::npu
