#pragma once

#include "ir_model/npu/memory/ByteSet.h"
#include "ir_model/npu/schedule/TaskGraph.h"
#include "ir_model/npu/target/Target.h"

#include <stop_token>

namespace irscope::npu {

enum class MemoryId : std::uint32_t { None = 0xffffffff };
enum class BufferId : std::uint32_t { None = 0xffffffff };

/// How far the compiler has come.
enum class Stage : std::uint8_t {
  Bufferized, ///< Ops on memrefs, one after another: lifetimes and pressure, but nothing to check.
  Async,      ///< `async.execute`
  Tasks,      ///< `VPURT.Task`
};

/// A unit attribute for a function whose barriers are still to be inserted. Its races are not yet faults.
inline constexpr std::string_view barriersPendingAttribute = "npu.barriers_pending";
/// A unit attribute for a function whose buffers have provisional addresses, which may lie past the capacity.
inline constexpr std::string_view addressesPendingAttribute = "npu.virtual_addresses";
/// On a kernel, the function that holds the work of a task: "DPU" or "SHAVE".
inline constexpr std::string_view engineAttribute = "npu.engine";

enum class MemoryKind : std::uint8_t {
  Cmx,
  Ddr,      ///< The scratch heap; also plain `memref.alloc`.
  External, ///< An input or output of the network or function.
};

struct ReservedRange {
  std::string name;
  Span span;
  OpId op = OpId::None;
};

/// One address space.
struct Memory {
  std::string name; ///< "CMX 0", "DDR", "NetworkInput 0"
  MemoryKind kind = MemoryKind::Ddr;
  std::uint32_t index = 0; ///< The tile, or which input or output.
  std::optional<std::uint64_t> capacity;
  std::vector<ReservedRange> reserved;
  /// The end of the last byte touched. Buffers without addresses add the most that they hold at one time.
  std::uint64_t peak = 0;
};

/// A declaration or allocation that some task touches, in one memory: a distributed buffer gives one for each tile.
/// Declarations are views, so many may cover the same bytes.
struct Buffer {
  OpId op = OpId::None; ///< For an argument, the function.
  ValueId value = ValueId::None;
  MemoryId memory = MemoryId::None;
  bool hasAddress = true;          ///< If not, its span and its accesses count from its own first byte.
  bool isSpill = false;            ///< A DMA with a `spillId` touches it.
  Span span;                       ///< The hull of its accesses; without an address, all that is allocated.
  TaskId firstTask = TaskId::None; ///< Its lifetime in the order of the text, both ends included.
  TaskId lastTask = TaskId::None;
};

/// Bytes that a task reads or writes. Constants and registers are left out.
struct Access {
  TaskId task = TaskId::None;
  BufferId buffer = BufferId::None;
  bool writes = false;
  ByteSet bytes;
};

/// Something that the checks cannot take into account.
struct Unmodelled {
  OpId op = OpId::None;
  std::string reason;
};

/// A declaration whose address is not the multiple that it must be.
struct Misalignment {
  OpId op = OpId::None;
  std::uint64_t address = 0;
  std::uint64_t alignment = 0;
  bool swizzled = false;
};

/// The tasks of one function and the memory that they touch. Never changes once read, so any thread may read it.
struct Schedule : TaskGraph {
  SnapshotPtr snapshot;
  OpId function = OpId::None;
  std::string name; ///< Of the function, without "@".
  Stage stage = Stage::Tasks;
  bool barriersPending = false;
  bool addressesPending = false;
  Target target;
  std::vector<Memory> memories; ///< CMX by tile, then DDR, then the rest.
  std::vector<Buffer> buffers;  ///< In the order of first use.
  std::vector<Access> accesses; ///< By task.
  std::vector<Unmodelled> unmodelled;
  std::vector<Misalignment> misalignments;
  std::uint64_t dmaBytes = 0; ///< Moved by all DMA tasks.
  std::uint64_t ddrBytes = 0; ///< The part of that which is read from or written to DDR, constants included.

  const Memory& memory(MemoryId id) const { return memories[indexOf(id)]; }
  const Buffer& buffer(BufferId id) const { return buffers[indexOf(id)]; }
  const Access& access(AccessId id) const { return accesses[indexOf(id)]; }
  std::span<const Access> accessesOf(TaskId id) const {
    return std::span(accesses).subspan(indexOf(task(id).accesses.first), task(id).accesses.size());
  }

  /// The task that is or holds the op, or None.
  TaskId taskAt(OpId op) const;
  /// The barrier that the op declares, or None.
  BarrierId barrierAt(OpId op) const;
  /// One figure for each tile.
  std::vector<std::uint64_t> cmxPeaks() const;

  // These scan the op's text on each call.
  /// "NNDMA", "CONV", or a kernel's name such as "Convert".
  std::string kindOf(TaskId id) const;
  /// The network layer; empty if the location names none.
  std::string layerOf(TaskId id) const;
  /// "%4"
  std::string nameOf(BarrierId id) const;
  std::string nameOf(BufferId id) const;
};

/// A quick test, without parsing, of whether MLIR text may hold a schedule of this stage or a later one.
/// Bufferized IR counts only if it uses CMX.
bool mayHoldSchedule(std::string_view text, Stage earliest);

/// A schedule for each function that has tasks, `async.execute` ops or memref allocations, in the order of the text.
/// What the IR declares wins over `fallback`. After a stop request the result is incomplete.
std::vector<Schedule> readSchedules(const SnapshotPtr& snapshot, const Target& fallback = {},
                                    const std::stop_token& stop = {});

} // namespace irscope::npu
