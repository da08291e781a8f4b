#include "ir_model/npu/planning/BarrierPlan.h"
#include "tests/ir_model/npu/Schedules.h"
#include "tests/support/Files.h"

#include <random>

using namespace irscope;
using namespace irscope::npu;
using namespace irscope::test;

namespace {

constexpr const char* nhwc = "affine_map<(d0, d1, d2, d3) -> (d0, d2, d3, d1)>";

/// "CMX 0 w 0-8 16-24; DDR r 0-16", for one task.
std::string accessesOf(const CheckedSchedule& result, std::uint32_t task = 0) {
  const Schedule& schedule = result.schedule;
  if (!schedule.unmodelled.empty()) return schedule.unmodelled.front().reason;
  std::vector<std::string> parts;
  for (const Access& access : schedule.accessesOf(TaskId{task})) {
    parts.push_back(schedule.memory(schedule.buffer(access.buffer).memory).name + (access.writes ? " w" : " r"));
    access.bytes.forEachRun([&](Span run) { parts.back() += llvm::formatv(" {0}-{1}", run.begin, run.end); });
  }
  return llvm::join(parts, "; ");
}

std::string accessesOf(const ScheduleText& text) { return accessesOf(*checked(text.text())); }

std::string written(const std::string& type, const char* place = "<CMX_NN> <0>", const std::string& attributes = "") {
  ScheduleText text("NPU40XX");
  text.dma("", 0, text.constant(), text.buffer(place, type), attributes);
  return accessesOf(text);
}

std::string distributed(const std::string& shape, const std::string& parameters) {
  return "!VPUIP.DistributedBuffer<" + shape + "xui8, " + nhwc + ", @CMX_NN, {" + parameters + "}>";
}

std::string inTile(const std::string& shape, int tile) {
  return llvm::formatv("memref<{0}xui8, {1}, [@CMX_NN, {2}]>", shape, nhwc, tile);
}

std::string withoutWaitOn(const std::string& text, int line) {
  std::size_t at = 0;
  while (--line > 0) at = text.find('\n', at) + 1;
  at = text.find("waits(", at);
  return std::string(text).erase(at, text.find(')', at) + 1 - at);
}

} // namespace

TEST_CASE("Types give the exact bytes touched", "[npu]") {
  CHECK(written("memref<1x1x1x384xf16, {strides = [768, 768, 768, 1]}, @CMX_NN>") == "CMX 0 w 0-768");
  CHECK(written("memref<3x2xf32, {strides = [4, 1]}, @CMX_NN>") == "CMX 0 w 0-8 16-24 32-40");
  CHECK(written("memref<9xi1, @CMX_NN>") == "CMX 0 w 0-2");
  CHECK(written("memref<2x3x!quant.uniform<u4<0:15>:f16, 1.0>, {strides = [9, 1]}, @CMX_NN>") == "CMX 0 w 0-2 4-6");
  CHECK(written("memref<4xf8E4M3FN, [@CMX_NN, 1]>") == "CMX 1 w 0-4");
  CHECK(written("memref<4xbf16, @DDR>", "<NetworkOutput> [1] <8>") == "NetworkOutput 1 w 8-16");
  CHECK(written("memref<0x0xi32, @DDR>", "<DDR> <0>").empty());
  CHECK(written("memref<10xui8, {swizzlingScheme = #VPUIP.SwizzlingSchemeAttr<key = 5 : i64, sizeAlignment = 375808 : "
                "i64>}, @CMX_NN>") == "CMX 0 w 0-1024");
  CHECK(written("memref<2x8xui8, {strides = [2097152, 1]}, [@CMX_NN, 1]>", "<CMX_NN> [1] <64>") ==
        "CMX 1 w 64-72; CMX 2 w 64-72");
  for (const std::string counts : {"[3, 9]", "\"0x03000000000000000900000000000000\""})
    CHECK(
        written(
            "memref<2x99xf16, {sparsityCompression = #VPUIP.SparsityCompressionAttr<axis = 0 : i64, numElems = dense<" +
            counts + "> : tensor<2xi64>, alignment = 16 : i64>}, @CMX_NN>") == "CMX 0 w 0-48");
  CHECK(written("memref<99xui8, @CMX_NN>", "<CMX_NN> <0>",
                "dma_descriptor = #VPUIP.DMADescriptorAttr<numPlanes = 2, len = 5, srcWidth = 5, srcStride = 5, "
                "srcPlaneStride = 5, "
                "dstWidth = 2, dstStride = 4, dstPlaneStride = 100>, ") ==
        "CMX 0 w 0-2 4-6 100-102 104-106; CMX 0 w 8-9 108-109");
}

TEST_CASE("Distributed buffers give each tile its piece", "[npu]") {
  const std::string rows = R"(mode = "SEGMENTED", num_tiles = [1, 1, 4, 1], num_clusters = 4)";
  CHECK(written(distributed("1x1x10x1", rows)) == "CMX 0 w 0-3; CMX 1 w 0-3; CMX 2 w 0-3; CMX 3 w 0-1");
  CHECK(written(distributed("1x1x10x1", rows + ", uniform_distributed_segments")) ==
        "CMX 0 w 0-3; CMX 1 w 0-3; CMX 2 w 0-2; CMX 3 w 0-2");
  CHECK(written(distributed(
            "1x48x2x1",
            R"(mode = "SEGMENTED", num_tiles = [1, 2, 1, 1], num_clusters = 2, alignment = [1, 16, 1, 1])")) ==
        "CMX 0 w 0-64; CMX 1 w 0-32");
  CHECK(written(distributed("1x1x10x1", R"(mode = "DUPLICATED|SEGMENTED", num_tiles = [1, 1, 2, 1], num_clusters = 2)"),
                "<CMX_NN> [1, 3] <0>") == "CMX 1 w 0-10; CMX 3 w 0-10");
  CHECK(written(distributed(
            "1x1x9x1",
            R"(mode = "OVERLAPPED", num_tiles = [1, 1, 3, 1], num_clusters = 3, kernel = [3, 3], strides = [1, 1],
                                          pads = #VPU.Padding<left = 1, right = 1, top = 1, bottom = 1>)")) ==
        "CMX 0 w 0-4; CMX 1 w 0-5; CMX 2 w 0-4");
  CHECK(written(distributed("1x1x9x1",
                            R"(mode = "OVERLAPPED", num_clusters = 2, memory_shapes = [[1, 1, 7, 1], [1, 1, 5, 1]],
                                          memory_offsets = [[0, 0, 0, 0], [0, 0, 4, 0]])")) ==
        "CMX 0 w 0-7; CMX 1 w 0-5");
}

TEST_CASE("A DPU task touches other bytes than its types say", "[npu]") {
  ScheduleText text;
  const auto add = [&](const std::string& attributes, const std::string& operands, const std::string& variant) {
    text.task("", "VPUIP.NCEClusterTask {" + attributes + "} " + operands + " variants : {\nDPUTask {" + variant +
                      "}\n} PPE : {}");
  };
  SECTION("compressed channels") {
    add("cm_sp_pattern = 7, input_channels_compression",
        "input(" + text.buffer("<CMX_NN> <0>", inTile("1x16x2x2", 0)) + ") weights(" +
            text.buffer("<CMX_NN> <64>", inTile("2x16x3x3", 0)) + ")",
        "");
    CHECK(accessesOf(text) == "CMX 0 r 0-16; CMX 0 r 64-128");
  }
  SECTION("rows of the neighbouring tile") {
    const std::string parent = text.buffer(
        "<CMX_NN> <0>", distributed("1x2x8x5", R"(mode = "SEGMENTED", num_tiles = [1, 1, 2, 1], num_clusters = 2)"));
    add("is_segmented, kernel_size = [3, 3], kernel_strides = [1, 1], kernel_padding = #VPU.Padding<top = 1>",
        "input(" + text.buffer("<CMX_NN> <0>", inTile("1x2x4x5", 1)) + ") parent_input(" + parent + ")",
        "outStart = [0, 4, 0], outEnd = [4, 7, 1]");
    CHECK(accessesOf(text) == "CMX 1 r 0-40; CMX 0 r 30-40");
  }
  SECTION("a broadcast of some channels") {
    const std::string output =
        text.buffer("<CMX_NN> <64>", distributed("1x4x1x2", R"(mode = "DUPLICATED|SEGMENTED", num_clusters = 2)"));
    add("", "input(" + text.cmx(0, 8) + ") outputs(" + output + ")", "outStart = [0, 0, 2], outEnd = [1, 0, 3]");
    CHECK(accessesOf(text) == "CMX 0 r 0-8; CMX 0 w 66-68 70-72; CMX 1 w 66-68 70-72");
  }
  SECTION("halos") {
    const auto halo = [](int row, int tile) {
      return llvm::formatv("#VPUIP.HaloRegionAttr<shape = [1, 2, 1, 2], offset = [0, 0, {0}, 0], cluster_id = {1}>",
                           row, tile)
          .str();
    };
    const std::string type = std::string("!VPUIP.ITIBuffer<1x2x3x2xui8, ") + nhwc;
    const std::string own =
        text.buffer("<CMX_NN> [0] <0>",
                    type + ", [@CMX_NN, 0], inwardHaloRegions = [" + halo(2, 0) +
                        "], outwardHaloRegions = [#VPUIP.OutwardHaloRegionAttr<cluster_id = 0, inwardHaloRegions = [" +
                        halo(0, 1) + "]>]>");
    add("", "output_ITI_buff(" + text.buffer("<CMX_NN> [1] <64>", type + ", [@CMX_NN, 1]>") + ") outputs(" + own + ")",
        "");
    CHECK(accessesOf(text) == "CMX 0 w 0-8; CMX 1 w 64-68");
  }
}

TEST_CASE("Every generation's declarations are understood", "[npu]") {
  const auto targetOf = [](const std::string& text) {
    const SnapshotPtr snapshot = readMlir(text);
    return targetAt(*snapshot, OpId{0});
  };
  const Target first = targetOf(R"(module attributes {VPU.arch = #VPU.arch_kind<VPUX37XX>} {
    IE.TileResource {activity_factor = 0.5 : f64} 1 of @NCE at 1.300000e+03 MHz {
      builtin.module @UsedMemory { IE.MemoryResource 17 bytes of @CMX_NN }
      IE.MemoryResource 900 bytes of @CMX_NN_FragmentationAware
      IE.MemoryResource 1000 bytes of @CMX_NN
    }
  })");
  CHECK(
      (first.name == "NPU37XX" && first.cmxBytes == 1000U && first.barrierCount() == 32U && first.megahertz == 1300U));
  const Target last = targetOf(
      R"(module attributes {config.arch = #config.arch_kind<NPU37XX>, config.platform = #config.platform<NPU5020>} {
    config.PipelineOptions @Options { config.Option @config.BarrierMaxVariantSum : 32 : ui64 }
    config.Resources 1 of @global { config.ExecutorResource 2 of @DMA_NN }
  })");
  CHECK((last.architecture == "NPU50XX" && last.cmxBytes == 1997824U && last.maxSlots == 32U && last.dmaPorts == 2U));
}

TEST_CASE("Tokens and results order async tasks, and views lead to their allocations", "[npu]") {
  const auto program = [](const std::string& thirdWaits) {
    return R"(func.func @main(%in: memref<8xf16>, %out: memref<4xf16>) -> memref<4xf16> {
      %buffer = VPUIP.StaticAlloc<64> -> memref<8xf16, @CMX_NN>
      %t0, %r0 = async.execute -> !async.value<memref<8xf16, @CMX_NN>> attributes {cycleBegin = 0, cycleEnd = 10} {
        %0 = VPUIP.NNDMA inputs(%in : memref<8xf16>) outputs(%buffer : memref<8xf16, @CMX_NN>) -> memref<8xf16, @CMX_NN>
        async.yield %0 : memref<8xf16, @CMX_NN>
      }
      %t1 = async.execute (%r0 as %x: !async.value<memref<8xf16, @CMX_NN>>) attributes {cycleBegin = 10, cycleEnd = 30} {
        %0 = VPUIP.SubView %x [4] [4] : memref<8xf16, @CMX_NN> to memref<4xf16, @CMX_NN>
        %1 = VPUIP.NNDMA inputs(%0 : memref<4xf16, @CMX_NN>) outputs(%out : memref<4xf16>) -> memref<4xf16>
        async.yield
      }
      )" + thirdWaits +
           R"( attributes {cycleBegin = 30, cycleEnd = 35} {
        %0 = VPUIP.NNDMA inputs(%in : memref<8xf16>) outputs(%buffer : memref<8xf16, @CMX_NN>) -> memref<8xf16, @CMX_NN>
        async.yield
      }
      return %out : memref<4xf16>
    })";
  };
  const Target target = valueOf(loadTarget("NPU37XX"));
  const CheckedSchedulePtr result = checked(program("%t2 = async.execute [%t1]"), target);
  CHECK(result->verdict() == Verdict::Safe);
  CHECK(accessesOf(*result, 1) == "CMX 0 r 72-80; NetworkOutput 0 w 0-8");
  CHECK((result->timeline.inCycles && result->timeline.length == 35));
  CHECK(findingsOf(*checked(program("%t2 = async.execute [%t0]"), target)) == "error race");
  CHECK(findingsOf(*checked(program("async.await %t1 : !async.token\n%t2 = async.execute"), target)).empty());
}

TEST_CASE("A kernel's scratch buffer makes no schedule of it", "[npu]") {
  const auto schedulesIn = [](const std::string& attributes) {
    return analyse(readMlir("func.func @k(%in: memref<4xi8>) " + attributes +
                            " {\n%a = memref.alloc() : memref<4xi8>\nmemref.copy %in, %a : memref<4xi8> to "
                            "memref<4xi8>\nreturn\n}"))
        ->schedules.size();
  };
  CHECK(schedulesIn("") == 1);
  CHECK(schedulesIn("attributes {npu.engine = \"SHAVE\"}") == 0);
}

TEST_CASE("Bufferized IR has lifetimes and pressure, and loops keep buffers alive", "[npu]") {
  const CheckedSchedulePtr result = checked(R"(func.func @main(%in: memref<100xi8>, %n: index) {
    %kept = memref.alloc() : memref<100xi8, "CMX_NN">
    memref.copy %in, %kept : memref<100xi8> to memref<100xi8, "CMX_NN">
    scf.for %i = %n to %n step %n {
      %a = memref.alloc() : memref<10xi8, "CMX_NN">
      %b = memref.alloc() : memref<30xi8, "CMX_NN">
      %part = memref.subview %kept[%i] [10] [1] : memref<100xi8, "CMX_NN"> to memref<10xi8, strided<[1], offset: ?>, "CMX_NN">
      memref.copy %part, %a : memref<10xi8, strided<[1], offset: ?>, "CMX_NN"> to memref<10xi8, "CMX_NN">
      linalg.fill ins(%n : index) outs(%b : memref<30xi8, "CMX_NN">)
    }
    return
  })");
  CHECK(result->verdict() == Verdict::NothingToCheck);
  CHECK(result->schedule.tasks.size() == 3);
  CHECK(result->schedule.cmxPeaks() == std::vector<std::uint64_t>{130});
}

TEST_CASE("The GRU schedule has its known figures", "[npu][shared]") {
  const CheckedSchedulePtr result = checked(readFile(sharedFile("samples/gru-schedule.mlir")));
  const Schedule& schedule = result->schedule;
  std::string figures;
  for (const Queue& queue : schedule.queues) figures += llvm::formatv("{0}: {1}, ", queue.name, queue.tasks.size());
  for (const Barrier& barrier : schedule.barriers)
    figures += llvm::formatv("{0}/{1} ", barrier.producers.size(), barrier.consumers.size());
  CHECK(figures == "DMA 0: 19, DMA 1: 14, SHAVE 0: 8, SHAVE 1: 4, 1/4 4/2 3/1 1/1 2/1 1/1 1/3 2/4 4/3 2/0 ");
  CHECK(schedule.cmxPeaks() == std::vector<std::uint64_t>{17536, 11392});
  CHECK(schedule.memories.front().reserved.front().span == Span{0, 512});
  CHECK(result->verdict() == Verdict::Safe);

  const BarrierPlan optimized = valueOf(optimizeBarriers(schedule));
  std::vector<std::uint64_t> changed;
  for (const TaskId task : schedule.taskIds())
    if (optimized.task(task).waits != schedule.task(task).waits)
      changed.push_back(schedule.snapshot->line(schedule.task(task).op));
  CHECK(changed == std::vector<std::uint64_t>{209, 259, 294});
}

TEST_CASE("Each wait deleted from the GRU schedule gives its pairs as one finding, and is mended", "[npu][shared]") {
  struct Deletion {
    int line = 0;
    std::size_t pairs = 0;
    std::uint64_t partner = 0;
  };
  const std::string text = readFile(sharedFile("samples/gru-schedule.mlir"));
  for (const auto [line, pairs, partner] : std::initializer_list<Deletion>{
           {180, 1, 156}, {185, 1, 156}, {190, 1, 156}, {195, 1, 156}, {200, 2},      {209, 0}, {218, 24},
           {223, 24},     {228, 26},     {233, 25},     {238, 5},      {247, 1, 228}, {259, 0}, {268, 9},
           {273, 3},      {278, 3},      {283, 1, 262}, {288, 2},      {291, 2},      {294, 0}}) {
    CAPTURE(line);
    const CheckedSchedulePtr result = checked(withoutWaitOn(text, line));
    REQUIRE(findingsOf(*result) == (pairs == 0 ? "" : "error race"));
    CHECK(result->findings.front().pairs.size() == pairs);
    if (partner != 0) CHECK(result->schedule.snapshot->line(result->findings.front().ops.front()) == partner);
    const auto mended = applied(result->schedule, valueOf(insertBarriers(result->schedule)));
    CHECK(findingsOf(*mended).empty());
    CHECK(mended->schedule.barriers.size() == 10);
  }
}

TEST_CASE("Real schedules are safe, and the compiler's tests can all be analysed", "[npu][shared]") {
  int schedules = 0;
  for (const auto& file : filesBelow(sharedFile("corpus/npu"))) {
    CAPTURE(file);
    const AnalysisPtr analysis = analyse(readMlir(readFile(file)));
    if (file.string().ends_with(".mlir.txt")) CHECK(analysis->verdict() == Verdict::Safe);
    for (const CheckedSchedulePtr& result : analysis->schedules) {
      ++schedules;
      if (result->schedule.stage != Stage::Tasks) continue;
      if (auto plan = llvm::expectedToOptional(insertBarriers(result->schedule)))
        CHECK(findingsOf(*applied(result->schedule, *plan)).find("race") == std::string::npos);
    }
  }
  CHECK(schedules > 250);
}

TEST_CASE("Schedules with pieces cut out or exchanged are analysed or refused", "[npu][shared][.][slow]") {
  std::mt19937 random(1);
  const std::array<std::string, 8> pieces{"", "-1", "0", "99999999999", "9223372036854775807", ",", "?", "[]"};
  std::size_t schedules = 0;
  for (const auto& file : filesBelow(sharedFile("corpus/npu"))) {
    const std::string whole = readFile(file);
    for (int round = 0; round < 100 && mayHoldSchedule(whole, Stage::Bufferized); ++round) {
      std::string text = whole;
      for (std::size_t edits = 1 + text.size() / 400; edits > 0; --edits) {
        const std::size_t at = text.find_first_of(round % 2 == 0 ? "0123456789" : "%@#!,x", random() % text.size());
        if (at != std::string::npos)
          text.replace(at, 1 + random() % 2 * (random() % 6), pieces[random() % pieces.size()]);
      }
      const AnalysisPtr analysis = analyse(readMlir(text), bundledTargets()[round % 4]);
      for (const CheckedSchedulePtr& result : analysis->schedules) {
        ++schedules;
        for (auto plan : {insertBarriers, optimizeBarriers}) errorOf(plan(result->schedule));
        errorOf(assignBarrierIds(result->schedule, 3));
      }
    }
  }
  CHECK(schedules > 0);
}
