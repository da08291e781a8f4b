#pragma once

#include "ir_model/npu/memory/Footprint.h"
#include "ir_model/npu/schedule/Schedule.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>

namespace irscope::npu {

/// A type with the bytes of each of its pieces, worked out once for all the values that have it.
struct TypeFacts {
  std::optional<BufferType> type;
  std::string problem; ///< Why there is no type.
  std::vector<std::optional<Footprint>> footprints;
};

/// Where a value's data lies.
struct View {
  /// One tile's piece.
  struct Place {
    std::uint32_t index = 0; ///< The tile, or which input or output.
    std::uint64_t firstBit = 0;
  };
  enum class Kind : std::uint8_t {
    Memory,    ///< Bytes that the checks follow.
    Constant,  ///< Read-only, in DDR.
    Register,  ///< Left out of the checks.
    Bundle,    ///< Several buffers in one value, such as sparse data and its map.
    NotBuffer, ///< A scalar or a token.
    Unknown,
  };

  Kind kind = Kind::Unknown;
  MemoryKind memory = MemoryKind::Ddr;
  bool hasAddress = true;
  std::string_view section; ///< Of external memory.
  ValueId root = ValueId::None;
  const TypeFacts* rootFacts = nullptr;
  std::uint64_t rootAddress = 0;
  const TypeFacts* facts = nullptr;
  llvm::SmallVector<Place, 1> places; ///< For Memory, one for each piece of the type.
  llvm::SmallVector<const View*, 0> parts;
  /// Why the view is Unknown; or, for Memory, why it stands for all of its root instead of its own bytes.
  std::string_view problem;

  const BufferType& type() const { return *facts->type; }
};

/// Follows values back through views, results and region arguments to the declarations that they stand for.
class Views {
public:
  /// Adds to the schedule's misalignments as it meets them.
  explicit Views(Schedule& schedule);

  /// The result lives as long as this object.
  const View& of(ValueId value);
  const View& of(UseId use) { return of(use == UseId::None ? ValueId::None : m_snapshot.use(use).value); }

private:
  const TypeFacts& factsOf(std::string_view typeText);
  View resolve(ValueId value);
  View ofArgument(ValueId value);
  View ofFunctionArgument(ValueId value);
  View ofDeclaration(ValueId value);
  View ofAllocation(ValueId value);
  View ofReinterpretation(ValueId value, const View& source);
  View ofComputedResult(ValueId value);
  View rooted(ValueId value, const TypeFacts& facts, std::uint64_t address, llvm::ArrayRef<std::int64_t> indices);
  void checkAlignment(OpId op, std::uint64_t address, std::uint32_t swizzlingKey, bool isAllocation);

  Schedule& m_schedule;
  const Snapshot& m_snapshot;
  llvm::DenseMap<llvm::StringRef, std::unique_ptr<TypeFacts>> m_types;
  llvm::DenseMap<std::uint32_t, const View*> m_known;
  std::deque<View> m_views;
  int m_depth = 0;
};

bool isAllocation(std::string_view opName);
/// True for the ops that only name bytes, without touching them: declarations, views, yields.
bool touchesNothing(std::string_view opName);

} // namespace irscope::npu
