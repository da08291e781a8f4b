#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/reader/Reader.h"
#include "tests/pass_runner/worker/Modules.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"
#include "tests/support/LargeSchedule.h"

namespace irscope::test {
namespace {

npu::CheckedSchedulePtr checked(const std::string& text) {
  const npu::AnalysisPtr analysis = npu::analyse(readMlir(text), llvm::cantFail(npu::loadTarget("NPU37XX")));
  REQUIRE(analysis->schedules.size() == 1);
  return analysis->schedules.front();
}

std::string after(llvm::StringRef passes, const std::string& text) {
  LoadedModule module(text);
  const bool succeeded = module.run(passes);
  INFO(module.messages());
  REQUIRE(succeeded);
  return module.text();
}

std::size_t waitsOf(const npu::Schedule& schedule) {
  std::size_t waits = 0;
  for (const npu::Task& task : schedule.tasks) waits += task.waits.size();
  return waits;
}

bool keepsEveryOrdering(const npu::CheckedSchedule& before, const npu::CheckedSchedule& after) {
  for (const npu::TaskId first : before.schedule.taskIds())
    for (const npu::TaskId second : before.schedule.taskIds())
      if (before.ordering.precedes(first, second) && !after.ordering.precedes(first, second)) return false;
  return true;
}

} // namespace

TEST_CASE("Each deleted wait of the GRU schedule is mended", "[barriers][shared]") {
  const std::string whole = readFile(sharedFile("samples/gru-schedule.mlir"));
  unsigned broken = 0;
  for (std::size_t at = whole.find(" waits("); at != std::string::npos; at = whole.find(" waits(", at + 1)) {
    const std::string text = std::string(whole).erase(at, whole.find(')', at) + 1 - at);
    const npu::CheckedSchedulePtr before = checked(text);
    broken += before->verdict() == npu::Verdict::Faulty;
    const npu::CheckedSchedulePtr mended = checked(after("npu-insert-barriers", text));
    INFO("line " << llvm::StringRef(whole).take_front(at).count('\n') + 1);
    CHECK(mended->verdict() == npu::Verdict::Safe);
    CHECK(mended->schedule.barriers.size() <= 10);
    CHECK(keepsEveryOrdering(*before, *mended));
  }
  CHECK(broken == 17);
}

TEST_CASE("The GRU schedule loses its three needless waits and nothing else", "[barriers][shared]") {
  const std::string text = readFile(sharedFile("samples/gru-schedule.mlir"));
  CHECK(after("npu-insert-barriers", text) == after("cse", text));
  const npu::CheckedSchedulePtr before = checked(text);
  const npu::CheckedSchedulePtr optimized = checked(after("npu-optimize-barriers", text));
  CHECK(waitsOf(optimized->schedule) == waitsOf(before->schedule) - 3);
  CHECK(optimized->verdict() == npu::Verdict::Safe);
  CHECK(keepsEveryOrdering(*before, *optimized));
}

TEST_CASE("Intel's schedules stay safe through all the barrier passes", "[barriers][shared]") {
  for (const auto& file : filesBelow(sharedFile("corpus/npu/schedules"))) {
    if (!file.string().ends_with(".mlir.txt")) continue;
    INFO(file);
    const std::string text = readFile(file);
    const npu::CheckedSchedulePtr result =
        checked(after("npu-insert-barriers,npu-optimize-barriers,npu-assign-barriers{target=NPU37XX}", text));
    CHECK(result->verdict() == npu::Verdict::Safe);
    CHECK(keepsEveryOrdering(*checked(text), *result));
  }
}

TEST_CASE("A long schedule is mended and fits into few ids", "[barriers]") {
  const std::string text = largeSchedule(200, 3);
  const npu::CheckedSchedulePtr before = checked(text);
  REQUIRE(before->verdict() == npu::Verdict::Faulty);
  const npu::CheckedSchedulePtr result = checked(after("npu-insert-barriers,npu-assign-barriers{barriers=4}", text));
  CHECK(result->verdict() == npu::Verdict::Safe);
  CHECK(llvm::all_of(result->schedule.barriers,
                     [](const npu::Barrier& barrier) { return barrier.physicalId.value() < 4; }));
  CHECK(keepsEveryOrdering(*before, *result));
}

} // namespace irscope::test
