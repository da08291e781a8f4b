#pragma once

#include "pass_runner/client/reduce/Symptom.h"

namespace irscope {

struct ReduceRequest {
  SourceTextPtr input;
  RunSettings settings;
  std::vector<std::string> test; ///< If given, judges the pipeline's output; see symptomOfTest().
  std::optional<std::chrono::duration<double>> patience; ///< A pass that takes longer hangs.
};

/// The smallest case so far that has the symptom.
struct Reduction {
  Symptom symptom;
  SnapshotPtr ir;
  Pipeline pipeline;
  std::uint32_t opsAtStart = 0;
  std::size_t passesAtStart = 0;
  std::uint32_t trials = 0;
  std::string culprit; ///< For a wrong result, the rewrite that brings it about, if there is one.
  bool wasStopped = false;

  /// "5212 ops and 9 passes became 4 ops and 1 pass".
  std::string summary() const;
  /// The IR, followed for MLIR by the pipeline as a reproducer has it.
  std::string fileText() const;
};

/// Shrinks the pipeline and then the IR while the symptom stays the same. Blocks, and calls `onProgress` after each
/// trial. Once the symptom is known, a stop request gives the best case so far. It is an error if there is no symptom.
llvm::Expected<Reduction> reduce(const ReduceRequest& request, const std::stop_token& stop = {},
                                 const std::function<void(const Reduction&)>& onProgress = {});

} // namespace irscope
