#include "ir_model/npu/schedule/Schedule.h"
#include "pass_runner/passes/memory/Placement.h"
#include "pass_runner/passes/memory/Traffic.h"
#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"
#include "pass_runner/passes/tasks/TaskList.h"
#include "pass_runner/worker/foreign/ForeignOps.h"
#include "pass_runner/worker/foreign/NpuOps.h"

#include <deque>
#include <ranges>

using namespace mlir;

namespace irscope::lowering {
namespace {

constexpr int packingAttempts = 64;

/// A tile's number, or none for DDR.
using Memory = std::optional<std::int64_t>;

struct Allocation;

/// A declared buffer in CMX or in the DDR heap.
struct Buffer {
  Value value;
  Memory memory;
  std::int64_t begin = 0; ///< Virtual addresses of its first byte and past its last.
  std::int64_t end = 0;
  Allocation* allocation = nullptr;

  bool isContiguous() const { return end - begin == storageBytes(cast<ShapedType>(value.getType())); }
};

struct Access {
  std::size_t task;
  const Buffer* buffer;
  bool writes;
};

/// Buffers whose virtual addresses overlap, and which therefore move together.
struct Allocation {
  Memory memory;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::vector<Access> accesses; ///< In task order.
  Lifetime lifetime;
  std::int64_t offset = 0;
  /// If set, this has no addresses of its own: it lies `offset` bytes into the host.
  Allocation* host = nullptr;

  std::int64_t bytes() const { return end - begin; }
  std::int64_t address() const { return host ? host->offset + offset : offset; }
};

std::int64_t spanInBytes(MemRefType type) {
  if (type.getNumElements() == 0) return 0;
  std::int64_t last = 0;
  for (auto [size, stride] : llvm::zip(type.getShape(), type.getStridesAndOffset().first)) last += (size - 1) * stride;
  return (last + 1) * elementBytes(type.getElementType());
}

bool isSizedBuffer(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.hasStaticShape() && type.isStrided() && storageType(type.getElementType());
}

/// Tiles must fit, so they are placed first. Results between layers then move from DDR into whatever CMX is left, which
/// can never make allocation fail.
class Allocator {
public:
  Allocator(func::FuncOp schedule, const Chip& chip) : m_schedule(schedule), m_chip(chip), m_work(workOf(schedule)) {}

  LogicalResult run(bool keepsResultsInCmx) {
    if (failed(readBuffers())) return mlir::failure();
    groupBuffers();
    readAccesses();

    std::vector<AddressSpace> tiles;
    for (std::int64_t tile = 0; tile < m_chip.tiles; ++tile)
      if (const Allocation* misfit = pack(tile, tiles.emplace_back(emptyCmx()), packingAttempts))
        return emitError(m_work[misfit->lifetime.first]->getLoc())
               << "no room for a buffer of " << misfit->bytes() << " bytes in the " << m_chip.cmxBytes
               << " bytes of CMX on tile " << tile << "; the tiles were cut for a larger CMX";
    if (keepsResultsInCmx) keepResults(tiles);
    AddressSpace heap(npu::ByteSet::maxAddress, m_work.size());
    if (pack(std::nullopt, heap, 1)) return refuse(m_schedule) << "its buffers exceed the addresses of DDR";

    rewrite();
    return success();
  }

  std::string summary() const {
    std::int64_t peak = 0;
    for (const Allocation& allocation : m_allocations)
      if (allocation.memory) peak = std::max(peak, allocation.address() + allocation.bytes());
    return llvm::formatv("CMX peak {0} of {1} bytes, results kept in CMX {2} of {3}", peak, m_chip.cmxBytes,
                         m_keptCount, m_resultCount);
  }

private:
  LogicalResult readBuffers() {
    for (Operation* work : m_work) {
      if (work->getNumResults() > work->getNumOperands() || (isDma(work) && work->getNumOperands() != 2))
        return refuse(work) << "it is not a task as npu-form-tasks makes them";
      for (Value value : work->getOperands()) {
        if (m_buffers.contains(value)) continue;
        std::optional<vpu::Placement> placement = vpu::placementOf(value);
        if (!placement || !isSizedBuffer(value)) return refuse(work) << "an operand is not a declared, static memref";
        bool isCmx = placement->section == sectionName(Section::Cmx);
        if (!isCmx && placement->section != sectionName(Section::Ddr)) continue;
        Memory memory = isCmx ? Memory(placement->index.value_or(0)) : std::nullopt;
        if (memory >= m_chip.tiles) return refuse(work) << "it uses tile " << *memory << ", which the target lacks";
        m_buffers[value] = {value, memory, placement->byteOffset,
                            placement->byteOffset + spanInBytes(cast<MemRefType>(value.getType()))};
      }
    }
    return success();
  }

  void groupBuffers() {
    auto buffers = llvm::map_to_vector(m_buffers, [](auto& entry) { return &entry.second; });
    llvm::stable_sort(buffers, [](const Buffer* left, const Buffer* right) {
      return std::tie(left->memory, left->begin) < std::tie(right->memory, right->begin);
    });
    for (Buffer* buffer : buffers) {
      if (m_allocations.empty() || m_allocations.back().memory != buffer->memory ||
          m_allocations.back().end <= buffer->begin)
        m_allocations.push_back({buffer->memory, buffer->begin, buffer->end});
      buffer->allocation = &m_allocations.back();
      buffer->allocation->end = std::max(buffer->allocation->end, buffer->end);
    }
    m_resultCount = llvm::count_if(m_allocations, [](const Allocation& allocation) { return !allocation.memory; });
  }

  void readAccesses() {
    for (auto [task, work] : llvm::enumerate(m_work)) {
      for (auto [operand, value] : llvm::enumerate(work->getOperands())) {
        const Buffer* buffer = bufferOf(value);
        if (!buffer) continue;
        Allocation& allocation = *buffer->allocation;
        // A task has a result for each output, and the outputs are its last operands.
        allocation.accesses.push_back({task, buffer, operand + work->getNumResults() >= work->getNumOperands()});
        allocation.lifetime = {allocation.accesses.front().task, task};
      }
    }
  }

  const Buffer* bufferOf(Value value) const {
    const auto* entry = m_buffers.find(value);
    return entry == m_buffers.end() ? nullptr : &entry->second;
  }

  AddressSpace emptyCmx() const {
    AddressSpace space(m_chip.cmxBytes, m_work.size());
    for (auto [offset, bytes] : m_chip.reservedCmx) space.occupy(offset, bytes, {0, m_work.size()});
    return space;
  }

  /// Places all that is in `memory`, largest first. What finds no room goes first in the next attempt. If all attempts
  /// fail, returns such a misfit and changes nothing.
  const Allocation* pack(Memory memory, AddressSpace& space, int attempts) {
    std::vector<std::pair<Allocation*, std::optional<std::int64_t>>> offsets;
    for (Allocation& allocation : m_allocations)
      if (allocation.memory == memory && !allocation.host) offsets.emplace_back(&allocation, std::nullopt);
    llvm::stable_sort(offsets, [](const auto& left, const auto& right) {
      return std::pair(right.first->bytes(), left.first->lifetime.first) <
             std::pair(left.first->bytes(), right.first->lifetime.first);
    });
    for (int attempt = 0; attempt < attempts; ++attempt) {
      AddressSpace trial = space;
      for (auto& [allocation, offset] : offsets) offset = trial.allocate(allocation->bytes(), allocation->lifetime);
      if (std::ranges::stable_partition(offsets, [](const auto& entry) { return !entry.second; }).size() <
          offsets.size())
        continue;
      for (auto [allocation, offset] : offsets) allocation->offset = *offset;
      space = std::move(trial);
      return nullptr;
    }
    return offsets.front().first;
  }

  /// The buffer in CMX at the other end of a DMA, if there is one.
  const Buffer* tileAcross(const Access& access) const {
    const Buffer* other = bufferOf(m_work[access.task]->getOperand(access.writes ? 0 : 1));
    return other && other->memory ? other : nullptr;
  }

  void keepResults(std::vector<AddressSpace>& tiles) {
    // First those that save the most traffic for the memory and time that they take.
    std::vector<std::pair<double, Allocation*>> results;
    for (Allocation& allocation : m_allocations) {
      if (allocation.memory || allocation.bytes() == 0) continue;
      if (!llvm::all_of(allocation.accesses, [&](const Access& access) { return isDma(m_work[access.task]); }))
        continue;
      double traffic = 0;
      for (const Access& access : allocation.accesses) traffic += double(movedBytes(access));
      results.emplace_back(-traffic / double(allocation.bytes()) /
                               double(allocation.lifetime.last - allocation.lifetime.first + 1),
                           &allocation);
    }
    llvm::stable_sort(results, llvm::less_first());
    for (Allocation* result : llvm::make_second_range(results))
      m_keptCount +=
          llvm::any_of(tilesByUse(*result), [&](std::int64_t tile) { return keep(*result, tile, tiles[tile]); });

    // Tiles that now lie inside a result have left gaps.
    for (std::int64_t tile = 0; tile < m_chip.tiles; ++tile) {
      AddressSpace space = emptyCmx();
      (void)pack(tile, space, 1);
    }
  }

  static std::int64_t movedBytes(const Access& access) {
    return storageBytes(cast<ShapedType>(access.buffer->value.getType()));
  }

  SmallVector<std::int64_t> tilesByUse(const Allocation& result) const {
    SmallVector<std::int64_t> bytes(m_chip.tiles);
    for (const Access& access : result.accesses)
      if (const Buffer* tile = tileAcross(access)) bytes[*tile->memory] += movedBytes(access);
    auto tiles = llvm::to_vector(llvm::seq(m_chip.tiles));
    llvm::stable_sort(tiles, [&](std::int64_t left, std::int64_t right) { return bytes[left] > bytes[right]; });
    return tiles;
  }

  bool keep(Allocation& result, std::int64_t tile, AddressSpace& space) {
    SmallVector<const Access*> needless;
    Lifetime lifetime = result.lifetime;
    bool hasBeenRead = false;
    for (const Access& access : result.accesses) {
      hasBeenRead |= !access.writes;
      // A tile that was loaded earlier may still be lying in the bytes that a later store would take over.
      if ((access.writes && hasBeenRead) || !canWorkInPlace(result, access, tile)) continue;
      needless.push_back(&access);
      lifetime.include(tileAcross(access)->allocation->lifetime);
    }
    std::optional<std::int64_t> offset = space.allocate(result.bytes(), lifetime);
    if (!offset) return false;

    result.memory = tile;
    result.offset = *offset;
    result.lifetime = lifetime;
    for (const Access* access : needless) {
      Allocation& guest = *tileAcross(*access)->allocation;
      guest.host = &result;
      guest.offset = access->buffer->begin - result.begin;
      m_needlessTasks.insert(access->task);
    }
    return true;
  }

  /// Whether the tile that a DMA moves could instead lie in the result itself, were the result on `tile`.
  bool canWorkInPlace(const Allocation& result, const Access& dma, std::int64_t tile) const {
    const Buffer* across = tileAcross(dma);
    if (!across || across->memory != tile || !across->isContiguous() || !dma.buffer->isContiguous()) return false;
    const Allocation& guest = *across->allocation;
    if (guest.host || across->end - across->begin != guest.bytes()) return false;

    // A stored tile must be finished by then, and a loaded one never changed.
    if (dma.task != (dma.writes ? guest.lifetime.last : guest.lifetime.first)) return false;
    if (!dma.writes && std::ranges::any_of(guest.accesses | std::views::drop(1), &Access::writes)) return false;

    // Meanwhile nothing else may change those bytes of the result, nor read them if the tile is to change them early.
    auto during = llvm::make_range(std::ranges::lower_bound(result.accesses, guest.lifetime.first, {}, &Access::task),
                                   std::ranges::upper_bound(result.accesses, guest.lifetime.last, {}, &Access::task));
    return llvm::none_of(during, [&](const Access& other) {
      return &other != &dma && (dma.writes || other.writes) && other.buffer->begin < dma.buffer->end &&
             dma.buffer->begin < other.buffer->end;
    });
  }

  void rewrite() {
    for (std::size_t task : m_needlessTasks) std::exchange(m_work[task], nullptr)->getParentOp()->erase();
    DenseMap<Value, Value> replacements;
    for (const Buffer& buffer : llvm::make_second_range(m_buffers))
      if (!buffer.value.use_empty()) replacements[buffer.value] = declareAgain(buffer);

    for (Operation* work : m_work) {
      if (!work) continue;
      auto operands =
          llvm::map_to_vector(work->getOperands(), [&](Value old) { return replacements.lookup_or(old, old); });
      if (llvm::equal(ValueRange(operands).getTypes(), work->getOperandTypes())) {
        work->setOperands(operands);
        continue;
      }
      // A foreign op's spelling names its types, so a DMA that has left DDR is made anew.
      OpBuilder builder(work->getParentOp());
      auto port = foreignAttributes(work).getAs<IntegerAttr>("port");
      vpu::createDmaTask(builder, work->getLoc(), port ? port.getInt() : 0, operands[0], operands[1]);
      work->getParentOp()->erase();
    }
    for (Value old : llvm::make_first_range(m_buffers))
      if (old.use_empty()) old.getDefiningOp()->erase();
  }

  static Value declareAgain(const Buffer& buffer) {
    const Allocation& allocation = *buffer.allocation;
    auto type = cast<MemRefType>(buffer.value.getType());
    if (allocation.memory != buffer.memory)
      type = MemRefType::Builder(type).setMemorySpace(vpu::cmxSpace(type.getContext(), *allocation.memory));
    OpBuilder builder(buffer.value.getDefiningOp());
    return vpu::declareBuffer(builder, buffer.value.getLoc(),
                              {sectionName(allocation.memory ? Section::Cmx : Section::Ddr), allocation.memory,
                               allocation.address() + buffer.begin - allocation.begin},
                              type);
  }

  func::FuncOp m_schedule;
  const Chip& m_chip;
  SmallVector<Operation*> m_work;
  llvm::MapVector<Value, Buffer> m_buffers; ///< Complete before anything points into it.
  std::deque<Allocation> m_allocations;
  DenseSet<std::size_t> m_needlessTasks;
  std::size_t m_resultCount = 0;
  std::size_t m_keptCount = 0;
};

struct AllocatePass : LoweringPass<AllocatePass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AllocatePass)
  static constexpr llvm::StringLiteral name = "NpuAllocate";
  static constexpr llvm::StringLiteral argument = "npu-allocate";
  static constexpr llvm::StringLiteral description =
      "Give buffers offsets in CMX and DDR by their lifetimes, and keep results in CMX where they fit";

  AllocatePass() = default;
  AllocatePass(const AllocatePass& other) : LoweringPass(other) {}

  Option<bool> keepInCmx{*this, "keep-in-cmx", llvm::cl::init(true),
                         llvm::cl::desc("Keep results in CMX between layers where they fit")};

  LogicalResult lower(ModuleOp module) {
    FailureOr<Chip> chip = declaredChip(module);
    if (failed(chip)) return mlir::failure();
    for (func::FuncOp schedule : networksIn(module)) {
      // Reusing addresses adds hazards that barriers inserted earlier would not cover.
      if (!schedule->hasAttr(npu::addressesPendingAttribute) || !schedule->hasAttr(npu::barriersPendingAttribute))
        return refuse(schedule) << "npu-allocate runs once, between npu-form-tasks and npu-insert-barriers";
      Allocator allocator(schedule, *chip);
      if (failed(allocator.run(keepInCmx))) return mlir::failure();
      schedule->removeAttr(npu::addressesPendingAttribute);
      emitRemark(schedule.getLoc()) << describeTraffic(schedule) << ", " << allocator.summary();
    }
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createAllocatePass() { return std::make_unique<AllocatePass>(); }

} // namespace irscope::lowering
