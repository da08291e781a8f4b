#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "app/commands/RunOptions.h"
#include "app/commands/StepListing.h"
#include "ir_model/support/Failure.h"
#include "ir_model/workspace/Workspace.h"
#include "pass_runner/client/ReproducerFile.h"
#include "pass_runner/client/SavedRun.h"

namespace irscope {
namespace {

const char* nameOf(Verification verification) {
  return verification == Verification::Same ? "same" : verification == Verification::Failed ? "failed" : "unverified";
}

IdRange<StepId> stepsOf(const Run& run) { return {nextStep(StepId::Input), nextStep(run.lastStep())}; }

llvm::json::Object runJson(const Run& run, const RunStatus& status) {
  llvm::json::Object json = stepsJson(run);
  if (!status.problem.empty()) json["problem"] = jsonText(status.problem);
  if (run.request().settings.verify)
    for (auto [id, step] : llvm::zip(stepsOf(run), *json.getArray("steps")))
      (*step.getAsObject())["verified"] = nameOf(run.details(id).verification);
  return json;
}

/// What the passes that succeeded had to say; the table shows the rest.
void printMessages(const Run& run) {
  for (const StepId id : stepsOf(run)) {
    const Step step = run.step(id);
    if (step.failed) continue;
    for (const llvm::StringRef line : llvm::split(llvm::StringRef(step.messages).rtrim(), '\n'))
      if (!line.empty()) llvm::errs() << llvm::formatv("step {0}, {1}: {2}\n", indexOf(id), step.argument, line).str();
  }
}

void printVerificationTotals(const Run& run) {
  const auto count = [&](Verification wanted) {
    return std::ranges::count_if(stepsOf(run), [&](StepId id) { return run.details(id).verification == wanted; });
  };
  llvm::errs() << llvm::formatv("{0} of {1} steps gave the same result when executed; {2} could not be executed.\n",
                                count(Verification::Same), run.stepCount(), count(Verification::Unverified));
}

llvm::Error writeReproducer(const RunPtr& run, const QString& path) {
  const std::optional<StepId> failed = firstFailedStep(*run);
  if (!failed) return llvm::Error::success();
  llvm::Expected<ReproducerFile> file = makeReproducer(run, *failed);
  if (!file) return file.takeError();
  for (const std::string& caveat : file->caveats) llvm::errs() << "irscope: about the reproducer: " << caveat << "\n";
  return writeText(path, file->text);
}

llvm::Error writeFiles(const QCommandLineParser& arguments, const RunPtr& run) {
  if (arguments.isSet("reproducer"))
    if (llvm::Error error = writeReproducer(run, arguments.value("reproducer"))) return error;
  if (arguments.isSet("save")) {
    const RunSettings& settings = run->request().settings;
    const Workspace workspace{.trace = run,
                              .inputPath = arguments.positionalArguments().front().toStdString(),
                              .step = run->lastStep(),
                              .target = settings.target,
                              .features = llvm::json::Object{{"runner", toJson(SavedRun{settings})}}};
    const Activity activity("Saving the run");
    if (llvm::Error error = saveWorkspace(workspace, arguments.value("save").toStdString())) return error;
  }
  if (!arguments.isSet("output") || !run->result()) return llvm::Error::success();
  // The locations of a schedule name the layer that each task computes, which its views and checks show.
  const bool keepsLocations =
      run->request().settings.compiler.isBuiltIn() &&
      (arguments.isSet("locations") || run->result()->bytes().find(" VPURT.") != std::string_view::npos);
  llvm::Expected<SourceTextPtr> text = keepsLocations ? run->text(run->lastStep(), Side::After) : run->result();
  if (!text) return text.takeError();
  return writeText(arguments.value("output"), (*text)->bytes());
}

RunStatus finish(Run& run, std::optional<std::chrono::duration<double>> patience) {
  const Activity activity([&run]() -> std::string {
    const std::optional<UpcomingPass> next = run.status().next;
    return llvm::formatv("Step {0}{1}", run.stepCount() + 1, next ? ": " + next->pass : "");
  });
  return run.finish(StopOnInterrupt().token(), patience);
}

llvm::Expected<ExitStatus> runPipeline(const QCommandLineParser& arguments) {
  auto patience = patienceFrom(arguments);
  if (!patience) return patience.takeError();
  const bool irGoesToOutput = arguments.value("output") == "-";
  if (irGoesToOutput && arguments.isSet("json")) return failure("--json and -o - cannot share standard output");
  llvm::Expected<RunRequest> request = requestFrom(arguments);
  if (!request) return request.takeError();
  request->showsLocations = arguments.isSet("locations");

  const RunPtr run = Run::start(std::move(*request));
  const RunStatus status = finish(*run, *patience);
  if (status.state == RunState::Refused && run->stepCount() == 0) return failure("{0}", status.problem);

  printMessages(*run);
  if (arguments.isSet("json"))
    printJson(runJson(*run, status));
  else
    printStepsTable(*run, irGoesToOutput ? llvm::errs() : llvm::outs());
  llvm::outs().flush();
  if (run->request().settings.verify) printVerificationTotals(*run);
  if (llvm::Error error = writeFiles(arguments, run)) return error;

  if (status.state == RunState::Finished) return ExitStatus::Fine;
  if (status.state == RunState::Refused) return failure("{0}", status.problem);
  if (status.problem.empty()) return failure("stopped before the pipeline ended");
  llvm::errs() << "irscope: " << status.problem << "\n";
  return ExitStatus::Found;
}

} // namespace

Command runCommand() {
  return {.name = "run",
          .inputs = "INPUT",
          .summary = "Run a pass pipeline and list its steps",
          .example = "irscope run model.mlir --pipeline npu --target NPU40XX -o schedule.mlir",
          .options = runOptions() +
                     QList<QCommandLineOption>{
                         {{"o", "output"}, "Write the final IR to this file; - is standard output.", "OUT"},
                         {"locations", "Keep locations in OUT. An NPU schedule keeps those of its input anyway."},
                         {"save", "Save the run, with every step, as a workspace.", "W"},
                         {"reproducer", "If a pass fails, write a file for mlir-opt --run-reproducer.", "FILE"},
                         jsonOption()},
          .run = runPipeline};
}

} // namespace irscope
