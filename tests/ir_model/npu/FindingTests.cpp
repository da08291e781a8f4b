#include "ir_model/npu/checks/TraceAnalysis.h"
#include "ir_model/npu/order/ChromeTrace.h"
#include "ir_model/npu/planning/BarrierPlan.h"
#include "ir_model/npu/planning/IdAssignment.h"
#include "tests/ir_model/npu/Schedules.h"
#include "tests/support/Files.h"
#include "tests/support/LargeSchedule.h"

using namespace irscope;
using namespace irscope::npu;
using namespace irscope::test;

namespace {

constexpr const char* workloadManagement =
    "\nconfig.PipelineOptions @Options {\nconfig.Option @config.WorkloadManagementStatus : \"ENABLED\"\n}";

bool mentions(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// A DMA fills bytes 0 to 63, and a kernel reads 64 bytes from `address` on.
ScheduleText loadThenRead(std::string_view kernelWaits, std::uint64_t address,
                          std::string_view architecture = "NPU37XX") {
  ScheduleText text(architecture);
  text.barrier("a", 0);
  text.dma("> a", 0, text.constant(), text.cmx(0, 64));
  text.kernel(kernelWaits, 0, text.cmx(address, 64), text.cmx(4096, 64));
  return text;
}

} // namespace

TEST_CASE("A race needs one common byte and no order", "[npu]") {
  CHECK(findingsOf(loadThenRead("", 64)).empty());
  CHECK(findingsOf(loadThenRead("a", 63)).empty());
  const CheckedSchedulePtr result = checked(loadThenRead("", 63).text());
  REQUIRE(findingsOf(*result) == "error race");
  CHECK(result->findings.front().message ==
        "NNDMA on line 8 (DMA 0) writes and relu on line 9 (SHAVE 0) reads byte 63 of CMX 0. No path of barriers and "
        "queues orders them: the first is followed by %a, and the second has no wait. To mend it, make relu on line 9 "
        "wait for barrier %a (id 0).");
}

TEST_CASE("A conflict that only a DPU's queue orders is a warning", "[npu]") {
  ScheduleText text;
  text.dpu("", 0, text.cmx(0, 64), text.cmx(64, 64));
  text.dpu("", 0, text.cmx(64, 64), text.cmx(128, 64));
  CHECK(findingsOf(text) == "warning race");
}

TEST_CASE("Thousands of unordered stripes that interleave are no race, and one that strays is", "[npu]") {
  for (const int stray : {0, 1}) {
    ScheduleText text;
    for (int stripe = 0; stripe < 1500; ++stripe)
      text.dma("", stripe % 2, text.constant(),
               text.buffer(llvm::formatv("<DDR> <{0}>", 4 * stripe - (stripe == 1499 ? stray : 0)),
                           "memref<3x4xui8, {strides = [6000, 1]}, @DDR>"));
    CHECK(findingsOf(text) == (stray ? "error race" : ""));
  }
}

TEST_CASE("A deadlock names its cycle", "[npu]") {
  for (const int port : {0, 1}) {
    ScheduleText text;
    text.barrier("a");
    text.dma("a", 0, text.constant(), text.cmx(0, 64));
    text.dma("> a", port, text.constant(), text.cmx(64, 64));
    text.dma("a", 0, text.constant(), text.cmx(128, 64));
    const CheckedSchedulePtr result = checked(text.text());
    REQUIRE(findingsOf(*result) == (port == 0 ? "error deadlock" : ""));
    if (port == 1) continue;
    CHECK(result->findings.front().tasks == std::vector{TaskId{0}, TaskId{1}});
    CHECK(mentions(result->findings.front().message, "is queued behind NNDMA on line 10. 3 of 3 tasks never run."));
    CHECK(mentions(errorOf(insertBarriers(result->schedule)), "line 10: the task can never start"));
  }
}

TEST_CASE("An id that is still held deadlocks its next barrier", "[npu]") {
  const auto withSecondId = [](int id, const char* middle) {
    ScheduleText text;
    text.barrier("a", 0);
    text.barrier("b", id);
    text.dma("> a", 0, text.constant(), text.cmx(0, 64));
    text.dma(middle, 1, text.constant(), text.cmx(64, 64));
    text.dma("b", 0, text.constant(), text.cmx(128, 64));
    return findingsOf(text);
  };
  CHECK(withSecondId(1, "a > b").empty());
  CHECK(withSecondId(0, "a > b") == "error deadlock");
  CHECK(withSecondId(0, "> b") == "error deadlock");
}

TEST_CASE("Unordered reuse of an id is an error only with workload management", "[npu]") {
  const auto reusing = [](const char* options, int port) {
    ScheduleText text("NPU40XX", options);
    text.barrier("a", 0);
    text.barrier("b", 0);
    text.dpu("> a", 0, text.cmx(0, 64), text.cmx(0, 64));
    text.dma("a", 0, text.constant(), text.cmx(64, 64));
    text.dma("> b", port, text.constant(), text.cmx(128, 64));
    text.dpu("b", 1, text.cmx(192, 64), text.cmx(192, 64));
    return findingsOf(text);
  };
  CHECK(reusing(workloadManagement, 0).empty());
  CHECK(reusing(workloadManagement, 1) == "error barrier-reuse");
  CHECK(reusing("", 1) == "warning barrier-reuse");
}

TEST_CASE("The last byte of CMX fits and the next does not", "[npu]") {
  CHECK(findingsOf(loadThenRead("a", 1982464 - 64)).empty());
  CHECK(findingsOf(loadThenRead("a", 1982464 - 63)) == "error overflow");
  ScheduleText text;
  text.dma("", 0, text.constant(), text.cmx(0, 64, 2));
  CHECK(findingsOf(text) == "error overflow");
}

TEST_CASE("Swizzled buffers need an alignment that doubles on later chips", "[npu]") {
  const auto swizzledAt = [](const char* architecture, int address) {
    ScheduleText text(architecture);
    text.dma(
        "", 0, text.constant(),
        text.buffer(llvm::formatv("<CMX_NN> [0] <{0}> {{swizzlingKey = 2 : i64}", address), "memref<64xui8, @CMX_NN>"));
    return findingsOf(text);
  };
  CHECK(swizzledAt("NPU37XX", 2048).empty());
  CHECK(swizzledAt("NPU40XX", 2048) == "error misalignment");
  CHECK(swizzledAt("NPU40XX", 4096).empty());
}

TEST_CASE("The number of ids follows the declared tiles", "[npu]") {
  for (const int id : {15, 16}) {
    ScheduleText text("NPU40XX", "\nconfig.Resources 1 of @NCE at 1.7e+03 MHz {\n}");
    text.barrier("a", id);
    text.dma("> a", 0, text.constant(), text.cmx(0, 64));
    CHECK(findingsOf(text) == (id == 16 ? "error barrier-id" : ""));
  }
}

TEST_CASE("Variants take slots where the chip counts them", "[npu]") {
  const auto withVariants = [](const char* architecture, int variants) {
    ScheduleText text(architecture);
    text.barrier("a", 0);
    text.dpu("> a", 0, text.cmx(0, 64), text.cmx(0, 64), variants);
    text.dma("a", 0, text.constant(), text.cmx(0, 64));
    return findingsOf(text);
  };
  CHECK(withVariants("NPU37XX", 255).empty());
  CHECK(withVariants("NPU37XX", 256) == "error slot-limit");
  CHECK(withVariants("NPU40XX", 256).empty());
}

TEST_CASE("A wait that the queue makes needless is advice", "[npu]") {
  for (const std::string flag : {"", "is_out_of_order, "}) {
    ScheduleText text;
    text.barrier("a");
    text.dma("> a", 0, text.constant(), text.cmx(0, 64));
    text.dma("a", 0, text.cmx(0, 64), text.cmx(64, 64), flag);
    const CheckedSchedulePtr result = checked(text.text());
    CHECK(findingsOf(*result, Severity::Note) == (flag.empty() ? "note redundant-wait" : ""));
    CHECK(result->verdict() == Verdict::Safe);
  }
}

TEST_CASE("What cannot be modelled is named and spoils the verdict", "[npu]") {
  const auto reasonFor = [](const std::string& type, const std::string& op) {
    ScheduleText text;
    text.task("", op + "(" + text.buffer("<DDR> <0>", type) + ")");
    const CheckedSchedulePtr result = checked(text.text());
    REQUIRE(result->verdict() == Verdict::NotFullyChecked);
    CHECK(mentions(errorOf(insertBarriers(result->schedule)), result->findings.front().message));
    return result->findings.front().message;
  };
  CHECK(reasonFor("memref<?xf16>", "VPUIP.NNDMA outputs") == "The bytes of %0 are not known: its shape is dynamic.");
  CHECK(reasonFor("memref<4xf16>", "VPUIP.NewDMA outputs") == "What VPUIP.NewDMA reads and writes is not known.");
  CHECK(mentions(reasonFor("memref<4xf16>", "VPUIP.NNDMA scratch"), "whether the op reads or writes"));
  CHECK(mentions(reasonFor("memref<99999999x99999999xf16>", "VPUIP.NNDMA outputs"), "too large"));
  CHECK(mentions(reasonFor("memref<4xf16>", "func.call @f"), "inlining"));

  const std::string whole = loadThenRead("a", 0).text();
  CHECK(analyse(readMlir(whole.substr(0, whole.find("    return"))))->verdict() == Verdict::NotFullyChecked);
}

TEST_CASE("No limit is guessed, and what the IR declares wins", "[npu]") {
  const std::string undeclared = loadThenRead("a", 1'500'000, "").text();
  CHECK(findingsOf(*checked(undeclared)) == "warning unchecked");
  CHECK(findingsOf(*checked(undeclared, valueOf(loadTarget("npu3720")))).empty());
  CHECK(findingsOf(*checked(undeclared, valueOf(loadTarget("NPU4000")))) == "error overflow");
  CHECK(findingsOf(*checked(loadThenRead("a", 1'500'000).text(), valueOf(loadTarget("NPU4000")))).empty());

  ScheduleText text("",
                    "\nconfig.Resources 1 of @NCE at 1.7e+03 MHz {\nconfig.MemoryResource 4096 bytes of @CMX_NN\n}");
  text.dma("", 0, text.constant(), text.cmx(0, 64));
  CHECK(findingsOf(text).empty());
  text.dma("", 0, text.cmx(0, 64), text.cmx(64, 64));
  CHECK(checked(text.text())->findings.front().title == "Architecture unknown");
}

TEST_CASE("Target files build on a bundled target and explain their faults", "[npu]") {
  const TempFolder folder;
  const auto load = [&](std::string_view json) { return loadTarget(folder.write("small.json", json).string()); };
  const Target small = valueOf(load(R"({"version": 1, "base": "NPU37XX", "cmx_bytes": 262144})"));
  CHECK((small.name == "small" && small.cmxBytes == 262144U && small.barrierCount() == 64U));
  CHECK(findingsOf(*checked(loadThenRead("a", 300'000).text(), small)) == "error overflow");
  CHECK(
      mentions(errorOf(load(R"({"version": 1, "base": "NPU37XX", "tiles": 0})")), R"("tiles" must be a whole number)"));
  CHECK(mentions(errorOf(load(R"({"version": 1, "base": "NPU37XX", "cmx": 1})")), R"(unknown key "cmx")"));
  CHECK(mentions(errorOf(load(R"({"version": 2})")), R"("version" must be 1)"));
  CHECK(mentions(errorOf(loadTarget("NPU99")), "NPU37XX, NPU40XX"));
  CHECK(bundledTargets().size() == filesBelow(projectFile("resources/targets")).size());
}

TEST_CASE("A log shows which step adds a finding and which removes it", "[npu]") {
  const std::string safe = loadThenRead("a", 0).text();
  const std::string racy = loadThenRead("", 0).text();
  const TracePtr trace = traceOfLog(header("After A (a)") + safe + header("After B (b)") + racy +
                                    header("After C (c)") + loadThenRead("", 8).text() + header("After D (d)") + safe);
  TraceCheck check({}, Stage::Async);
  check.advance(*trace);
  std::string changes;
  for (const auto& step : check.steps())
    changes += llvm::formatv("+{0}-{1} ", step->added.size(), step->removed.size());
  CHECK(changes == "+0-0 +1-0 +0-0 +0-1 ");
  CHECK(check.firstFailingStep() == StepId{2});
  CHECK(check.firstStepWith(check.steps()[2]->faults.front().identity, StepId{3}) == StepId{2});
}

TEST_CASE("A dump of a function alone takes its target from earlier in the log", "[npu]") {
  const auto function = [](const std::string& indent, int address) {
    return llvm::formatv("{0}func.func @main() {{\n{0}  %0 = VPURT.DeclareBuffer <CMX_NN> <{1}> -> memref<8xi8>\n"
                         "{0}  VPURT.Task {{ VPUIP.NNDMA outputs(%0 : memref<8xi8>) }\n{0}}\n",
                         indent, address)
        .str();
  };
  const TracePtr trace =
      traceOfLog(header("After A (a)") + "module attributes {config.arch = #config.arch_kind<NPU40XX>} {\n" +
                 function("  ", 0) + "}\n\n" + header("After B (b)") + function("", 1'500'000));
  TraceCheck check(valueOf(loadTarget("NPU37XX")), Stage::Async);
  check.advance(*trace);
  CHECK(check.firstFailingStep() == StepId{2});
}

TEST_CASE("Panes share one analysis of a snapshot", "[npu]") {
  const SnapshotPtr snapshot = readMlir(largeSchedule(45));
  const AnalysisPtr first = sharedAnalysis(snapshot, {});
  CHECK(sharedAnalysis(snapshot, {}) == first);
  CHECK(sharedAnalysis(snapshot, bundledTargets().front()) != first);
}

TEST_CASE("In a long schedule each missing wait is one finding, and is mended", "[npu]") {
  CHECK(findingsOf(*checked(largeSchedule(2000)), Severity::Note).empty());
  const CheckedSchedulePtr broken = checked(largeSchedule(2000, 3));
  CHECK(broken->schedule.tasks.size() == 2000);
  CHECK(findingsOf(*broken) == "error race, error race, error race");
  const auto mended = applied(broken->schedule, valueOf(insertBarriers(broken->schedule)));
  CHECK(findingsOf(*mended).empty());
  CHECK(mended->schedule.barriers.size() == broken->schedule.barriers.size());
}

TEST_CASE("A long strided schedule without any barrier is made safe with few ids", "[npu]") {
  const CheckedSchedulePtr whole = checked(largeSchedule(2000));
  const auto bare = applied(whole->schedule, withBarriers(whole->schedule, {}));
  const auto mended = applied(bare->schedule, valueOf(insertBarriers(bare->schedule)));
  CHECK(findingsOf(*mended).empty());
  CHECK(findingsOf(*applied(mended->schedule, valueOf(assignBarrierIds(mended->schedule, 8)))).empty());
}

TEST_CASE("The timeline gives lifetimes, pressure, free space and a trace", "[npu]") {
  const CheckedSchedulePtr result = checked(loadThenRead("a", 32).text());
  const auto& [schedule, ordering, timeline, findings] = *result;
  std::string pressure;
  for (const Sample sample : memoryPressure(schedule, timeline, MemoryId{0}))
    pressure += llvm::formatv("{0}:{1} ", sample.time, sample.value);
  CHECK(pressure == "0:64 1:160 2:0 ");
  const FreeSpace free = freeSpaceAt(schedule, timeline, MemoryId{0}, 1);
  CHECK((free.bytes == 1982464 - 160 && free.largestBlock == Span{4160, 1982464}));
  CHECK(liveBarriers(timeline).front().value == 1);
  CHECK(longestChain(ordering).back().through == BarrierId{0});

  std::string json;
  llvm::raw_string_ostream out(json);
  writeChromeTrace(schedule, timeline, out);
  const llvm::json::Value trace = valueOf(llvm::json::parse(json));
  std::string slices;
  for (const llvm::json::Value& event : *trace.getAsObject()->getArray("traceEvents"))
    if (const auto* object = event.getAsObject(); object->getString("ph") == "X")
      slices += llvm::formatv("{0}@{1} ", *object->getString("name"), *object->getInteger("ts"));
  CHECK(slices == "NNDMA@0 relu@1 ");
}

TEST_CASE("A double-buffered loop gets one barrier for each turn", "[npu]") {
  constexpr int turns = 50;
  ScheduleText text;
  text.dma("", 0, text.constant(), text.cmx(0, 64));
  for (int turn = 0; turn < turns; ++turn) {
    text.dma("", 0, text.constant(), text.cmx((turn + 1) % 2 * 64, 64));
    text.dpu("", 0, text.cmx(turn % 2 * 64, 64), text.cmx(128 + turn * 64, 64));
  }
  const CheckedSchedulePtr input = checked(text.text());
  const auto mended = applied(input->schedule, valueOf(insertBarriers(input->schedule)));
  CHECK(findingsOf(*mended, Severity::Note).empty());
  CHECK(mended->schedule.barriers.size() == turns);
  for (std::uint32_t load = 1; load < 2 * turns; load += 2)
    CHECK_FALSE(mended->ordering.precedes(TaskId{load}, TaskId{load + 1}));
}
