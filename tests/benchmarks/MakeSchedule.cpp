#include "tests/support/LargeSchedule.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

int main(int argc, char** argv) {
  std::size_t tasks = 0;
  std::size_t missingWaits = 0;
  if (argc < 2 || !llvm::to_integer(argv[1], tasks) || (argc > 2 && !llvm::to_integer(argv[2], missingWaits))) {
    llvm::errs() << "usage: make-schedule TASKS [MISSING_WAITS]\n";
    return 2;
  }
  llvm::outs() << irscope::test::largeSchedule(tasks, missingWaits);
}
