#pragma once

namespace irscope::test {

/// Runs the Catch2 cases that the arguments select. Returns ctest's "skipped" status if they ask for [shared] cases
/// and that folder is missing.
int runTests(int argc, char** argv);

} // namespace irscope::test
