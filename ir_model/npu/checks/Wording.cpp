#include "ir_model/npu/checks/Wording.h"

#include "ir_model/support/Counted.h"
#include "ir_model/trace/Trace.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace irscope::npu {

std::string briefly(const Schedule& schedule, TaskId task) {
  return llvm::formatv("{0} on line {1}", schedule.kindOf(task), schedule.snapshot->line(schedule.task(task).op));
}

std::string describe(const Schedule& schedule, TaskId task) {
  const std::string layer = schedule.layerOf(task);
  return briefly(schedule, task) + " (" + schedule.queueOf(task).name + (layer.empty() ? "" : ", layer " + layer) + ")";
}

std::string describe(const Schedule& schedule, BarrierId barrier) {
  const std::optional<std::int64_t> id = schedule.barrier(barrier).physicalId;
  return (schedule.stage == Stage::Async ? "token " : "barrier ") + schedule.nameOf(barrier) +
         (id ? " (id " + std::to_string(*id) + ")" : "");
}

std::string describe(Span span) {
  if (span.size() == 1) return llvm::formatv("byte {0:N}", span.begin);
  return llvm::formatv("bytes {0:N} to {1:N}", span.begin, span.end - 1);
}

std::string describe(const Trace& trace, StepId id) {
  if (id == StepId::Input) return "the input";
  const Step step = trace.step(id);
  return llvm::formatv("step {0} ({1})", indexOf(id), step.shortName());
}

std::string figuresOf(const Schedule& schedule) {
  std::string text = schedule.target.name.empty() ? "" : schedule.target.name + ", ";
  text += counted(schedule.tasks.size(), schedule.stage == Stage::Bufferized ? "op" : "task");
  if (schedule.stage == Stage::Tasks) text += ", " + counted(schedule.barriers.size(), "barrier");
  if (schedule.stage != Stage::Bufferized) text += ", " + counted(schedule.dmaBytes, "byte") + " moved by DMA";
  const std::vector<std::uint64_t> peaks = schedule.cmxPeaks();
  for (const auto [tile, peak] : llvm::enumerate(peaks))
    text += llvm::formatv("{0}{1:N}", tile == 0 ? ", CMX peak " : " / ", peak);
  if (peaks.empty()) return text;
  return text +
         (schedule.target.cmxBytes ? llvm::formatv(" of {0:N} bytes", *schedule.target.cmxBytes).str() : " bytes");
}

std::string verdictOf(const CheckedSchedule& checked) {
  const auto count = [&](Severity severity) {
    std::size_t found = 0;
    for (const Finding& finding : checked.findings)
      if (finding.severity == severity && finding.kind != FindingKind::Unchecked) found += 1 + finding.unlisted;
    return found;
  };
  const std::string warnings = count(Severity::Warning) == 0 ? "" : "; " + counted(count(Severity::Warning), "warning");
  switch (checked.verdict()) {
  case Verdict::NothingToCheck: return "Nothing to check: there are no tasks yet.";
  case Verdict::Safe:
    return (warnings.empty() ? "Safe: no race, deadlock or overflow" : "Fully checked: no error" + warnings) + ".";
  case Verdict::NotFullyChecked: return "Not fully checked: no error in what could be checked" + warnings + ".";
  case Verdict::Faulty: break;
  }
  return "Faulty: " + counted(count(Severity::Error), "error") + warnings +
         (checked.isFullyChecked() ? "." : "; not fully checked.");
}

} // namespace irscope::npu
