#define CATCH_CONFIG_RUNNER
#include "tests/support/RunTests.h"

#include "tests/support/Catch.h"
#include "tests/support/Files.h"

#include <iostream>

namespace irscope::test {

int runTests(int argc, char** argv) {
  constexpr int skipped = 77;
  if (argc > 1 && std::string_view(argv[1]).starts_with("[shared]") && !std::filesystem::exists(sharedFile("corpus"))) {
    std::cout << "Skipped: the third-party test files are not in " << sharedFile("") << '\n';
    return skipped;
  }
  return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
}

} // namespace irscope::test
