#include "tests/support/LargeSchedule.h"

#include <llvm/Support/raw_ostream.h>

#include <random>

namespace irscope::test {
namespace {

using std::size_t;
using std::to_string;

constexpr size_t tiles = 4;
constexpr size_t tasksPerRound = 1 + 5 * tiles;
constexpr size_t roundsPerLayer = 8;
constexpr size_t roundsInFlight = 3;
constexpr size_t slotBytes = 480 << 10;
constexpr size_t ddrSliceBytes = 1 << 20;

constexpr const char* header = R"(#NHWC = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>
module @network attributes {config.platform = #config.platform<NPU4000>} {
  config.PipelineOptions @Options {
    config.Option @config.WorkloadManagementStatus : "ENABLED"
  }
  config.Resources 4 of @NCE at 1.850000e+03 MHz {
    config.MemoryResource 1473536 bytes of @CMX_NN
    config.ExecutorResource 2 of @SHAVE_ACT
    config.ExecutorResource 1 of @DPU
  }
  config.ExecutorResource 2 of @DMA_NN
  func.func @main() {
)";

struct Operand {
  std::string name;
  std::string type;

  std::string in(const std::string& clause) const { return " " + clause + "(" + name + " : " + type + ")"; }
};

/// In each round every tile loads some rows, convolves them, activates them on both SHAVEs and stores them.
class Generator {
public:
  Generator(size_t tasks, size_t missingWaits) : m_rounds(tasks / tasksPerRound), m_missingWaits(missingWaits) {
    for (m_round = 0; m_round < m_rounds; ++m_round) addRound();
    for (size_t extra = 0; extra < tasks % tasksPerRound; ++extra)
      addDma("", 0, declare("<NetworkInput> [0]", 64 * extra, "memref<64xui8, @DDR>"),
             declare("<NetworkOutput> [0]", 64 * extra, "memref<64xui8, @DDR>"));
  }

  std::string text() const { return header + m_barriers + m_buffers + m_tasks + "    return\n  }\n}\n" + m_locations; }

private:
  enum Phase : std::uint8_t { Loaded, Convolved, Activated, Stored };

  static std::string barrier(size_t round, Phase phase) { return "%b" + to_string(4 * round + phase); }
  std::string uses(const char* clause, size_t round, Phase phase) const {
    return std::string(" ") + clause + "(" + barrier(round, phase) + " : !VPURT.Barrier)";
  }

  Operand declare(const std::string& section, size_t address, std::string type) {
    Operand operand{"%" + to_string(m_values++), std::move(type)};
    llvm::raw_string_ostream(m_buffers) << "    " << operand.name << " = VPURT.DeclareBuffer " << section << " <"
                                        << address << "> -> " << operand.type << "\n";
    return operand;
  }

  std::string rows(size_t channels, size_t channelsInMemory, const std::string& space) const {
    const std::string layout = channels == channelsInMemory
                                   ? "#NHWC"
                                   : "{order = #NHWC, strides = [" + to_string(channelsInMemory * m_height * 28) +
                                         ", 1, " + to_string(channelsInMemory * 28) + ", " +
                                         to_string(channelsInMemory) + "]}";
    return "memref<1x" + to_string(channels) + "x" + to_string(m_height) + "x28xf16, " + layout + ", " + space + ">";
  }

  Operand inCmx(size_t tile, size_t offset, size_t channels) {
    const std::string index = to_string(tile);
    return declare("<CMX_NN> [" + index + "]", m_round % roundsInFlight * slotBytes + offset,
                   rows(channels, m_channels, "[@CMX_NN, " + index + "]"));
  }

  /// The tiles' channels interleave in DDR.
  Operand inDdr(size_t tile, size_t layer) {
    const size_t slice = layer % 3 * roundsPerLayer + m_round % roundsPerLayer;
    return declare("<DDR>", slice * ddrSliceBytes + tile * m_channels * 2,
                   rows(m_channels, tiles * m_channels, "@DDR"));
  }

  void addTask(const std::string& clauses, const std::string& body) {
    const std::string location =
        m_rounds == 0 ? "" : " loc(#loc" + to_string(std::min(m_round, m_rounds - 1) / roundsPerLayer) + ")";
    llvm::raw_string_ostream(m_tasks) << "    VPURT.Task" << clauses << " {\n      %r = VPUIP." << body << location
                                      << "\n    }" << location << "\n";
  }

  void addDma(const std::string& clauses, size_t port, const Operand& from, const Operand& to) {
    addTask(clauses,
            "NNDMA <{port = " + to_string(port) + " : i64}>" + from.in("inputs") + to.in("outputs") + " -> " + to.type);
  }

  void addConvolution(const std::string& clauses, size_t tile, const Operand& input, const Operand& weights,
                      const Operand& output) {
    addTask(clauses,
            "NCEClusterTask <{kernel_size = [1, 1], kernel_strides = [1, 1], task_type = #VPUIP.nce_task_type<CONV>}>" +
                input.in("input") + weights.in("weights") + input.in("parent_input") + output.in("parent_output") +
                output.in("outputs") + " -> " + output.type + " variants : {\n        DPUTask {cluster_id = " +
                to_string(tile) + " : i64, outEnd = [27, " + to_string(m_height - 1) + ", " +
                to_string(m_channels - 1) + "], outStart = [0, 0, 0]}\n      } PPE : {\n      }");
  }

  void addKernel(size_t tile, const Operand& input, const Operand& output) {
    addTask(uses("waits", m_round, Convolved) + uses("updates", m_round, Activated),
            "SW.Kernel @VPU.SW::@builtin_Swish inputs(" + input.name + " as %in: " + input.type + ") outputs(" +
                output.name + " as %out: " + output.type + ") on tile " + to_string(tile) + " -> " + output.type +
                "{\n        VPUIP.SW.Kernel.run(%in, %out) : " + input.type + ", " + output.type + "\n      }");
  }

  void beginLayer(size_t layer) {
    m_channels = 32 * (1 + m_random() % 4);
    m_height = 4 + m_random() % 14;
    llvm::raw_string_ostream(m_locations) << "#loc" << layer << " = loc(fused<{name = \"block" << layer / 4 << "/conv"
                                          << layer % 4 << "\", type = \"Convolution\"}>[\"conv\"])\n";
  }

  void addRound() {
    const size_t layer = m_round / roundsPerLayer;
    if (m_round % roundsPerLayer == 0) beginLayer(layer);
    const bool isLast = m_round + 1 == m_rounds;
    const bool signalsStores = m_round + roundsInFlight < m_rounds || isLast;
    for (const Phase phase : {Loaded, Convolved, Activated, Stored})
      if (phase != Stored || signalsStores)
        llvm::raw_string_ostream(m_barriers)
            << "    " << barrier(m_round, phase) << " = VPURT.ConfigureBarrier<" << (4 * m_round + phase) % 64
            << (phase == Stored && isLast ? "> <{isFinalBarrier}>" : ">") << " -> !VPURT.Barrier\n";
    const size_t bytes = m_channels * m_height * 28 * 2;
    const size_t weightsAt = m_round % roundsInFlight * slotBytes + 3 * bytes;
    const std::string filter = to_string(m_channels) + "x" + to_string(m_channels) + "x1x1xf16, #NHWC";
    const std::string slotIsFree = m_round < roundsInFlight ? "" : uses("waits", m_round - roundsInFlight, Stored);
    const auto lastOnPort = [&](size_t tile, Phase phase) { return tile < 2 ? "" : uses("updates", m_round, phase); };

    addDma(
        slotIsFree, 0, declare("<Constant> [0]", 0, "memref<" + filter + ">"),
        declare("<CMX_NN> [0, 1, 2, 3]", weightsAt,
                "!VPUIP.DistributedBuffer<" + filter + R"(, @CMX_NN, {mode = "DUPLICATED", num_clusters = 4 : i64}>)"));
    for (size_t tile = 0; tile < tiles; ++tile)
      addDma((tile == 1 ? slotIsFree : "") + lastOnPort(tile, Loaded), tile % 2, inDdr(tile, layer),
             inCmx(tile, 0, m_channels));
    const bool losesWait = (m_round + 1) * m_missingWaits / m_rounds > m_round * m_missingWaits / m_rounds;
    for (size_t tile = 0; tile < tiles; ++tile)
      addConvolution((losesWait && tile == 0 ? "" : uses("waits", m_round, Loaded)) +
                         uses("updates", m_round, Convolved),
                     tile, inCmx(tile, 0, m_channels),
                     declare("<CMX_NN> [" + to_string(tile) + "]", weightsAt,
                             "memref<" + filter + ", [@CMX_NN, " + to_string(tile) + "]>"),
                     inCmx(tile, bytes, m_channels));
    for (size_t half = 0; half < 2 * tiles; ++half)
      addKernel(half / 2, inCmx(half / 2, bytes + half % 2 * m_channels, m_channels / 2),
                inCmx(half / 2, 2 * bytes + half % 2 * m_channels, m_channels / 2));
    for (size_t tile = 0; tile < tiles; ++tile)
      addDma((tile < 2 ? uses("waits", m_round, Activated) : "") + (signalsStores ? lastOnPort(tile, Stored) : ""),
             tile % 2, inCmx(tile, 2 * bytes, m_channels), inDdr(tile, layer + 1));
  }

  size_t m_rounds;
  size_t m_missingWaits;
  size_t m_round = 0;
  size_t m_values = 0;
  size_t m_channels = 0;
  size_t m_height = 0;
  std::mt19937 m_random{1};
  std::string m_barriers, m_buffers, m_tasks, m_locations;
};

} // namespace

std::string largeSchedule(size_t tasks, size_t missingWaits) { return Generator(tasks, missingWaits).text(); }

} // namespace irscope::test
