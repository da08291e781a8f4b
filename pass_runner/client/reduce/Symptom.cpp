#include "pass_runner/client/reduce/Symptom.h"

#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/reader/Reader.h"
#include "ir_model/support/Failure.h"
#include "pass_runner/client/process/ChildProcess.h"

#include <QDir>
#include <QTemporaryFile>

#include <re2/re2.h>

namespace irscope {
namespace {

/// The first error or failed assertion in what a program printed, with "#" for each number.
std::string complaintIn(const std::string& printed) {
  static const RE2 complaint(R"((?:error: |LLVM ERROR: |Assertion |UNREACHABLE )(.{0,300}))");
  static const RE2 number(R"(\d+)");
  std::string text;
  RE2::PartialMatch(printed, complaint, &text);
  RE2::GlobalReplace(&text, number, "#");
  return text;
}

std::optional<Symptom> findingIn(const SourceTextPtr& result, const std::string& targetName,
                                 const std::stop_token& stop) {
  const npu::Target target = llvm::expectedToOptional(npu::loadTarget(targetName)).value_or(npu::Target());
  const npu::AnalysisPtr analysis = npu::analyse(readSnapshot(result), target, {}, stop);
  if (!analysis) return std::nullopt;
  for (const npu::CheckedSchedulePtr& schedule : analysis->schedules)
    for (const npu::Finding& finding : schedule->findings)
      if (finding.severity == Severity::Error)
        return Symptom{Symptom::Kind::NpuFinding, "", std::string(npu::nameOf(finding.kind))};
  return std::nullopt;
}

} // namespace

std::string Symptom::description() const {
  switch (kind) {
  case Kind::Crash: return pass + " crashes with " + detail;
  case Kind::Diagnostic: return pass + " fails" + (detail.empty() ? "" : ": " + detail);
  case Kind::Hang: return pass + " does not end";
  case Kind::WrongResult: return pass + " changes the result";
  case Kind::NpuFinding: return "the schedule has a finding of the kind '" + detail + "'";
  case Kind::TestFails: return "the test ends with " + detail;
  }
  llvm_unreachable("unknown symptom");
}

std::optional<Symptom> symptomOf(const Run& run, const std::stop_token& stop) {
  if (run.result()) return findingIn(run.result(), run.request().settings.target, stop);
  if (!run.owns(run.lastStep())) return std::nullopt;
  const Step step = run.step(run.lastStep());
  const StepDetails details = run.details(run.lastStep());
  const std::string& pass = step.shortName();
  const std::string complaint = complaintIn(step.messages);
  switch (details.outcome) {
  case Outcome::Done:
  case Outcome::Skipped: return std::nullopt;
  case Outcome::Failed: return Symptom{Symptom::Kind::Diagnostic, pass, complaint};
  case Outcome::Stopped: return Symptom{Symptom::Kind::Hang, pass};
  case Outcome::WrongResult: return Symptom{Symptom::Kind::WrongResult, pass};
  case Outcome::Crashed:
    return Symptom{Symptom::Kind::Crash, pass,
                   (details.signal ? ProcessExit{.signal = details.signal}.text() : "an early exit") +
                       (complaint.empty() ? "" : ": " + complaint)};
  }
  llvm_unreachable("unknown outcome");
}

llvm::Expected<std::optional<Symptom>> symptomOfTest(std::vector<std::string> command, const SourceText& ir,
                                                     const std::stop_token& stop) {
  QTemporaryFile file(
      QDir::temp().filePath(ir.language() == Language::Mlir ? "irscope-XXXXXX.mlir" : "irscope-XXXXXX.ll"));
  if (!file.open() || file.write(ir.bytes().data(), std::ssize(ir.bytes())) != std::ssize(ir.bytes()) || !file.flush())
    return failure("cannot write a file for the test: {0}", file.errorString().toStdString());
  command.push_back(file.fileName().toStdString());
  llvm::Expected<CommandResult> result = runToEnd(command, {}, stop);
  if (!result) return result.takeError();
  if (result->exit.succeeded()) return std::nullopt;
  // Without the complaint, any IR that the test cannot even parse would pass for the same failure.
  const std::string complaint = complaintIn(result->errors);
  return Symptom{Symptom::Kind::TestFails, "", result->exit.text() + (complaint.empty() ? "" : ": " + complaint)};
}

} // namespace irscope
