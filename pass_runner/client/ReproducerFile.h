#pragma once

#include "ir_model/trace/Trace.h"
#include "pass_runner/client/Pipeline.h"

namespace irscope {

/// The IR before a step together with that step's pass, for `mlir-opt --run-reproducer`.
struct ReproducerFile {
  std::string text;
  std::vector<std::string> caveats; ///< Why it may not show the same behaviour. They are in the text too, as comments.
};

/// Works on any MLIR trace: a live run or somebody else's log. Not for the GUI thread.
llvm::Expected<ReproducerFile> makeReproducer(const TracePtr& trace, StepId step);

/// The one pass of a step, nested as it ran.
PipelineEntry entryOfStep(const Step& step, const Snapshot& before);
/// The MLIR text with the pipeline below it, in place of any that it had.
std::string withPipeline(std::string_view ir, const Pipeline& pipeline);

/// The first step that failed, if any did.
std::optional<StepId> firstFailedStep(const Trace& trace);

} // namespace irscope
