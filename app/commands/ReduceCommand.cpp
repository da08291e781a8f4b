#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "app/commands/RunOptions.h"
#include "ir_model/support/Failure.h"
#include "pass_runner/client/reduce/Reducer.h"

namespace irscope {
namespace {

void printReduction(const Reduction& reduction, bool asJson, llvm::raw_ostream& out) {
  const bool isMlir = reduction.ir->source().language() == Language::Mlir;
  const std::string pipeline = isMlir ? reduction.pipeline.text() : reduction.pipeline.listText();
  if (asJson)
    return printJson(llvm::json::Object{{"failure", jsonText(reduction.symptom.description())},
                                        {"ops", reduction.ir->ops().size()},
                                        {"passes", reduction.pipeline.entries.size()},
                                        {"pipeline", jsonText(pipeline)},
                                        {"rewrite", reduction.culprit.empty() ? nullptr : jsonText(reduction.culprit)},
                                        {"trials", reduction.trials},
                                        {"complete", !reduction.wasStopped}});
  out << "Failure:  " << reduction.symptom.description() << "\n";
  if (!reduction.culprit.empty()) out << "Cause:    " << reduction.culprit << "\n";
  out << (reduction.wasStopped ? "Stopped:  " : "Reduced:  ") << reduction.summary() << ", in " << reduction.trials
      << " trials\n";
  out << "Pipeline: " << pipeline << "\n";
}

llvm::Expected<Reduction> reduceWithProgress(const ReduceRequest& request) {
  Activity activity("Reproducing the failure");
  return reduce(request, StopOnInterrupt().token(), [&](const Reduction& best) {
    activity.setText(llvm::formatv("Trial {0}: {1}", best.trials, best.summary()));
  });
}

llvm::Expected<ExitStatus> reduceCase(const QCommandLineParser& arguments) {
  const QString output = arguments.value("output");
  if (output.isEmpty()) return failure("say where the reduced case goes, with -o");
  if (output == "-" && arguments.isSet("json")) return failure("--json and -o - cannot share standard output");
  if (output != "-" && !QFileInfo(QFileInfo(output).absolutePath()).isWritable())
    return failure("{0}: its folder is missing or cannot be written to", output.toStdString());

  ReduceRequest request{.test = splitCommand(arguments.value("test").toStdString())};
  if (llvm::Error error = patienceFrom(arguments).moveInto(request.patience)) return error;
  llvm::Expected<RunRequest> run = requestFrom(arguments, /*needsPipeline=*/request.test.empty());
  if (!run) return run.takeError();
  request.input = run->input;
  request.settings = std::move(run->settings);

  llvm::Expected<Reduction> reduction = reduceWithProgress(request);
  if (!reduction) return reduction.takeError();
  if (llvm::Error error = writeText(output, reduction->fileText())) return error;
  printReduction(*reduction, arguments.isSet("json"), output == "-" ? llvm::errs() : llvm::outs());
  return ExitStatus::Fine;
}

} // namespace

Command reduceCommand() {
  return {.name = "reduce",
          .inputs = "INPUT",
          .summary = "Shrink a failing case to a few ops and one pass",
          .example = "irscope reduce model.mlir --pipeline to-llvm -o small.mlir",
          .options =
              runOptions() +
              QList<QCommandLineOption>{
                  {{"o", "output"}, "Write the reduced case to this file; Ctrl+C writes the best so far.", "OUT"},
                  {"test", "Your own test. It gets a file with the pipeline's output, and must keep failing.", "CMD"},
                  jsonOption()},
          .run = reduceCase};
}

} // namespace irscope
