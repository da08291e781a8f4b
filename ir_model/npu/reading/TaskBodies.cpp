#include "ir_model/npu/reading/TaskBodies.h"

#include "ir_model/npu/reading/OpSyntax.h"

#include <llvm/Support/FormatVariadic.h>

#include <bit>

namespace irscope::npu {
namespace {

bool movesData(std::string_view name) {
  return isOneOf(name,
                 {"VPUIP.NNDMA", "VPUIP.Copy", "VPUIP.ConvertDMA", "VPUIP.PermuteDMA", "VPUIP.ExpandDMA",
                  "VPUIP.UpsamplingDMAOp", "VPUIP.PerAxisTileDMA", "VPUIP.SpaceToDepthDMA", "VPUIP.DepthToSpaceDMA",
                  "VPUIP.GatherDMA", "VPUIP.CompressDMAOp", "VPUIP.DecompressDMAOp", "VPUIP.ReadOnlyDMA"});
}

/// These hold a place in a queue, but their operands are placeholders.
bool isControlDma(std::string_view name) {
  return isOneOf(name, {"VPUIP.SyncDMA", "VPUIP.FetchDMA", "VPUIP.EnqueueDMA", "VPUIP.BarProgDMA", "VPUIP.SkipDMA"});
}

bool isInputClause(std::string_view clause) {
  return isOneOf(clause, {"inputs", "input", "weights", "indices", "input_sparsity_map", "weights_sparsity_map",
                          "input_storage_element_table", "weight_zero_points", "dynamic_sequence_length",
                          "instruction_list_table", "activation_window", "dynamicInputShapes",
                          "act_compression_size_entry", "act_compression_sparsity_map"}) ||
         clause.starts_with("weight_table") || clause.ends_with("_lookup_table");
}

constexpr std::size_t channelAxis = 1;
constexpr std::size_t heightAxis = 2;

class BodyReader {
public:
  BodyReader(Schedule& schedule, AccessLog& log, OpId body)
      : m_schedule(schedule), m_snapshot(*schedule.snapshot), m_log(log), m_syntax(m_snapshot, body),
        m_name(m_snapshot.name(body)), m_task(schedule.tasks.back()) {}

  QueueKey read() {
    if (movesData(m_name) || isControlDma(m_name)) return readDma();
    if (m_name == "VPUIP.NCEClusterTask") return readDpuTask();
    if (m_name == "VPUIP.SW.Kernel") return readKernel();
    if (m_name == "VPUIP.M2ITask" || (m_name.starts_with("VPUIP.") && m_name.ends_with("UPA"))) {
      for (const OpSyntax::Operand& operand : m_syntax.operands()) addByClause(operand);
      return m_name == "VPUIP.M2ITask" ? QueueKey{Engine::M2i} : QueueKey{.part = "UPA"};
    }
    readOtherOp();
    return {.part = "Other"};
  }

private:
  Touch touchOf(const OpSyntax::Operand& operand) const {
    const bool writesSize = m_name == "VPUIP.CompressDMAOp" && operand.clause == "act_compression_size_entry";
    return {m_syntax.op(), operand.use, writesSize || isOutputClause(operand.clause)};
  }

  void addByClause(const OpSyntax::Operand& operand) {
    const Touch touch = touchOf(operand);
    if (touch.writes || isInputClause(operand.clause))
      m_log.addWhole(touch);
    else if (m_log.viewOf(operand.use).kind != View::Kind::NotBuffer)
      m_log.giveUp(touch, "nothing says whether the op reads or writes them");
  }

  void giveUp(const std::string& reason) { m_schedule.unmodelled.push_back({m_syntax.op(), reason}); }

  std::uint32_t unitOf(std::optional<std::int64_t> number) {
    if (std::uint64_t(number.value_or(0)) < maxUnits) return number.value_or(0);
    giveUp(llvm::formatv("No chip has a port, tile or list numbered {0}.", *number));
    return 0;
  }

  /// Bufferized IR may hold any op, and only lifetimes depend on what it does.
  void readOtherOp() {
    const bool isChecked = m_schedule.stage != Stage::Bufferized;
    if (isChecked)
      giveUp(m_name.ends_with("call") ? "A call hides the tasks of its callee; check the schedule after inlining."
                                      : llvm::formatv("What {0} reads and writes is not known.", m_name).str());
    const bool stores = m_name.ends_with("store") || m_name.ends_with("write");
    for (const auto [index, operand] : llvm::enumerate(m_syntax.operands())) {
      const bool writes = stores || isOutputClause(operand.clause) || (m_name == "memref.copy" && index == 1);
      m_log.addWhole({m_syntax.op(), operand.use, writes && !isChecked});
    }
    for (const OpId inner : m_snapshot.descendants(m_syntax.op()))
      for (const UseId use : m_snapshot.op(inner).uses)
        if (m_log.viewOf(use).kind == View::Kind::Memory) m_log.addWhole({inner, use, false});
  }

  QueueKey readDma() {
    m_task.outOfOrder = m_syntax.flag("is_out_of_order") || m_syntax.flag("isOutOfOrder");
    const View& source = m_log.viewOf(m_syntax.operand("inputs"));
    if (movesData(m_name)) {
      for (const OpSyntax::Operand& operand : m_syntax.operands()) addDmaOperand(operand);
      countTransfer(source, m_log.viewOf(m_syntax.operand("outputs")));
      if (m_syntax.attribute("spillId")) m_log.markLastTaskAsSpill();
    }
    const std::string_view channel = source.kind == View::Kind::Register ? "Register"
                                     : source.memory == MemoryKind::Cmx  ? "CMX"
                                                                         : "DDR";
    const bool hasChannels = m_schedule.target.dmaChannels == true && m_schedule.stage == Stage::Tasks;
    return {Engine::Dma, unitOf(m_syntax.integer("port")), hasChannels ? channel : ""};
  }

  void addDmaOperand(const OpSyntax::Operand& operand) {
    const View* view =
        operand.clause == "inputs" || operand.clause == "outputs" ? m_log.exactViewOf(operand.use) : nullptr;
    if (!view) return addByClause(operand);
    const Touch touch = touchOf(operand);
    if (const auto descriptor = m_syntax.attribute("dma_descriptor")) {
      const auto footprint =
          descriptorFootprint(insideBrackets(*descriptor).value_or(""), touch.writes ? "dst" : "src");
      // A descriptor of zeros has yet to be filled in.
      if (!footprint || !footprint->empty()) return m_log.addInEachPlace(touch, *view, footprint);
    }
    // Data that does not compress grows, up to the size reserved for it.
    if (view->type().allocSize && m_name == (touch.writes ? "VPUIP.CompressDMAOp" : "VPUIP.DecompressDMAOp"))
      return m_log.addInEachPlace(touch, *view, Footprint{{0, ByteSet({0, *view->type().allocSize})}});
    m_log.addWhole(touch);
  }

  void countTransfer(const View& source, const View& destination) {
    const auto hasType = [](const View& view) { return view.facts && view.facts->type; };
    const auto isInDdr = [](const View& view) {
      return view.kind == View::Kind::Constant || (view.kind == View::Kind::Memory && view.memory != MemoryKind::Cmx);
    };
    const View& measured = hasType(source) && m_name != "VPUIP.GatherDMA" ? source : destination;
    const std::uint64_t bytes = hasType(measured) ? measured.type().logicalBytes() : 0;
    m_schedule.dmaBytes += bytes;
    if (isInDdr(source) || isInDdr(destination)) m_schedule.ddrBytes += bytes;
  }

  llvm::SmallVector<OpId, 4> nested(std::string_view nameEnding) const {
    llvm::SmallVector<OpId, 4> ops;
    for (const OpId op : m_snapshot.children(m_syntax.op()))
      if (m_snapshot.name(op).ends_with(nameEnding)) ops.push_back(op);
    return ops;
  }

  QueueKey readKernel() {
    for (const OpSyntax::Operand& operand : m_syntax.operands()) addByClause(operand);
    m_task.slots = std::max<std::size_t>(nested("Kernel.run").size(), 1);
    const bool isDedicated = m_schedule.target.dedicatedShaveQueues == true && m_schedule.stage == Stage::Tasks;
    return {Engine::Shave, unitOf(m_syntax.numberAfter("tile")), "",
            isDedicated ? std::int32_t(unitOf(m_syntax.numberAfter("list"))) : -1};
  }

  QueueKey readDpuTask() {
    m_variants = nested("DPUTask");
    if (m_schedule.target.slotPerVariant != false) m_task.slots = std::max<std::size_t>(m_variants.size(), 1);
    for (const OpSyntax::Operand& operand : m_syntax.operands()) addDpuOperand(operand);
    const auto tile = m_variants.empty() ? std::nullopt : findAttribute(m_snapshot, m_variants.front(), "cluster_id");
    return {Engine::Dpu, unitOf(tile ? parseInteger(*tile) : std::nullopt)};
  }

  void addDpuOperand(const OpSyntax::Operand& operand) {
    if (operand.clause.starts_with("parent_") || operand.clause == "output_ITI_buff") return;
    const View* view = m_log.exactViewOf(operand.use);
    if (!view || view->type().shape.size() != 4) return addByClause(operand);
    const Touch touch = touchOf(operand);
    const BufferType& type = view->type();
    if (operand.clause == "outputs" || operand.clause == "output_sparsity_map") {
      if (!type.inwardHalos.empty() || !type.outwardHalos.empty()) return addHaloOutput(touch, *view);
      if (const View* input = m_log.exactViewOf(m_syntax.operand("input"));
          type.isDistributed && input && !input->type().isDistributed && !m_variants.empty())
        return addBroadcastOutput(touch, *view);
    }
    if (const auto pattern = m_syntax.integer("cm_sp_pattern"); pattern > 0 && operand.clause == "weights")
      return addPacked(touch, *view, std::popcount(std::uint64_t(*pattern)), 16);
    if (operand.clause == "input" && m_syntax.flag("input_channels_compression"))
      addPacked(touch, *view, 4, 1);
    else
      addByClause(operand);
    if ((operand.clause == "input" || operand.clause == "input_sparsity_map") && !type.isDistributed &&
        m_syntax.flag("is_segmented"))
      addNeighbourRows(m_syntax.operand("parent_" + std::string(operand.clause)), view->places.front().index);
  }

  /// The type claims more channels than memory holds. Each outermost slice is padded to `alignment` elements.
  void addPacked(const Touch& touch, const View& view, std::uint64_t channels, std::uint64_t alignment) {
    for (const auto [place, piece] : llvm::zip_equal(view.places, view.type().pieces)) {
      const std::uint64_t held = std::min<std::uint64_t>(channels, piece.shape[channelAxis]);
      const std::uint64_t slice = llvm::alignTo(held * piece.shape[2] * piece.shape[3], alignment);
      m_log.add(touch, view, place.index,
                ByteSet::strided(place.firstBit, piece.shape[0] * slice * view.type().elementBits, {}));
    }
  }

  /// The outputs of the variants, as positions in the whole tensor.
  std::vector<Box> variantBoxes() {
    std::vector<Box> boxes;
    for (const OpId variant : m_variants) {
      const OpSyntax syntax(m_snapshot, variant);
      const Extents first = parseExtents(syntax.attribute("outStart")).value_or(Extents());
      const Extents last = parseExtents(syntax.attribute("outEnd")).value_or(Extents());
      if (first.size() != 3 || last.size() != 3 || std::ranges::max(last) > 0xffffff ||
          std::ranges::max(first) > 0xffffff) {
        giveUp("A variant has no readable outStart and outEnd.");
        return {};
      }
      const auto size = [&](std::size_t axis) { return std::max<std::int64_t>(last[axis] - first[axis] + 1, 0); };
      boxes.push_back({{0, first[2], first[1], first[0]}, {1, size(2), size(1), size(0)}});
    }
    return boxes;
  }

  void addBroadcastOutput(const Touch& touch, const View& view) {
    for (Box box : variantBoxes()) {
      box.shape.front() = view.type().shape.front();
      m_log.addPart(touch, view, box);
    }
  }

  void addHaloOutput(const Touch& touch, const View& view) {
    const BufferType& type = view.type();
    llvm::SmallVector<Box, 2> own{type.pieces.front()};
    for (const Halo& halo : type.inwardHalos)
      for (const Box& box : std::exchange(own, {})) own.append(box.subtract(halo.box));
    for (const Box& box : own) m_log.addPart(touch, view, box);
    for (const Halo& halo : type.outwardHalos) addRemoteHalo(touch, view, halo);
  }

  void addRemoteHalo(const Touch& touch, const View& own, const Halo& halo) {
    for (const OpSyntax::Operand& operand : m_syntax.operands()) {
      const View* remote = operand.clause == "output_ITI_buff" ? m_log.exactViewOf(operand.use) : nullptr;
      if (!remote || remote->places.front().index != halo.tile) continue;
      if (touch.use == m_syntax.operand("outputs")) return m_log.addPart(touch, *remote, halo.box);
      // The other tile's sparsity map is no operand. It has the shape of that tile's data, and this map's address.
      BufferType map = remote->type();
      map.elementBits = own.type().elementBits;
      return m_log.add(touch, own, halo.tile,
                       bytesOfPart(map, map.pieces.front(), halo.box, own.places.front().firstBit));
    }
    m_log.giveUp(touch, "no output_ITI_buff names the buffer in which one of its halos lies");
  }

  /// A window at the border of a tile's rows reaches into the pieces that other tiles hold.
  void addNeighbourRows(UseId parentUse, std::uint32_t ownTile) {
    const Extents kernel = parseExtents(m_syntax.attribute("kernel_size")).value_or(Extents{1});
    const Extents strides = parseExtents(m_syntax.attribute("kernel_strides")).value_or(Extents{1});
    const View* parent = m_log.exactViewOf(parentUse);
    if (!parent || parent->type().shape.size() != 4 || kernel.empty() || strides.empty() || strides.front() > 0xffff)
      return giveUp("The rows that this segmented task reads in other tiles cannot be worked out.");
    if (m_syntax.operand("input_storage_element_table") != UseId::None)
      return giveUp("The rows that this segmented task reads in other tiles depend on its storage element table.");
    const std::string_view pads = insideBrackets(m_syntax.attribute("kernel_padding").value_or("")).value_or("");
    const std::int64_t top =
        std::clamp<std::int64_t>(parseInteger(findEntry(pads, "top").value_or("")).value_or(0), 0, 0xffff);
    const BufferType& type = parent->type();
    for (const Box& output : variantBoxes()) {
      Box rows{Extents(4, 0), type.shape};
      rows.offsets[heightAxis] = output.offsets[heightAxis] * strides.front() - top;
      rows.shape[heightAxis] = (output.shape[heightAxis] - 1) * strides.front() + kernel.front();
      for (const auto [place, piece] : llvm::zip_equal(parent->places, type.pieces))
        if (place.index != ownTile)
          m_log.add({m_syntax.op(), parentUse}, *parent, place.index, bytesOfPart(type, piece, rows, place.firstBit));
    }
  }

  Schedule& m_schedule;
  const Snapshot& m_snapshot;
  AccessLog& m_log;
  OpSyntax m_syntax;
  std::string_view m_name;
  Task& m_task;
  llvm::SmallVector<OpId, 4> m_variants;
};

} // namespace

QueueKey readTaskBody(Schedule& schedule, AccessLog& log, OpId body) { return BodyReader(schedule, log, body).read(); }

} // namespace irscope::npu
