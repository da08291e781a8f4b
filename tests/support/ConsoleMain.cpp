#include "tests/support/RunTests.h"

int main(int argc, char** argv) { return irscope::test::runTests(argc, argv); }
