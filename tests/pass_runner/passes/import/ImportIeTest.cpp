#include "tests/pass_runner/worker/Modules.h"
#include "tests/support/Catch.h"
#include "tests/support/Files.h"

namespace irscope::test {

TEST_CASE("Intel's networks import with nothing left opaque", "[import][shared]") {
  for (const auto& file : filesBelow(sharedFile("corpus/npu/schedules"))) {
    if (!file.filename().string().starts_with("network_source")) continue;
    LoadedModule module(readFile(file));
    INFO(file);
    CHECK(module.run("npu-import-ie"));
    CHECK(module.messages().empty());
    CHECK(module.text().find("= IE.") == std::string::npos);
    CHECK(module.text().find("const.Declare") == std::string::npos);
  }
}

} // namespace irscope::test
