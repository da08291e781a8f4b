#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/JSON.h>

namespace irscope::verify {

struct ChildOutcome {
  std::vector<llvm::json::Object> reports;
  int signal = 0; ///< That which ended the child; 0 if it ended by itself.
  double cpuSeconds = 0;

  bool ranOutOfTime() const;
};

/// Runs `work` in a copy of this process, which prints nothing and does not outlive it.
llvm::Expected<ChildOutcome> runInChild(llvm::function_ref<void()> work, unsigned cpuSecondsAllowed);

// Only for the child.
void reportToParent(llvm::json::Object report);
[[noreturn]] void endChild();

} // namespace irscope::verify
