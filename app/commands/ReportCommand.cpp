#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "app/features/report/Gathering.h"
#include "ir_model/npu/target/Target.h"
#include "ir_model/support/Failure.h"
#include "pass_runner/client/ReproducerFile.h"
#include "pass_runner/client/SavedRun.h"

#include <llvm/Support/raw_ostream.h>

#include <QFileInfo>

namespace irscope {
namespace {

std::optional<RunSettings> settingsOfRun(const Workspace& workspace) {
  const llvm::json::Value* state = workspace.features.get("runner");
  if (!state || workspace.log) return std::nullopt;
  // Without them the report lists the passes of the steps instead.
  const std::optional<SavedRun> saved = llvm::expectedToOptional(savedRunFromJson(llvm::formatv("{0}", *state).str()));
  return saved ? std::optional(saved->settings) : std::nullopt;
}

llvm::Expected<ExitStatus> report(const QCommandLineParser& arguments) {
  const QString output = arguments.value("output");
  const QString suffix = QFileInfo(output).suffix().toLower();
  const bool isHtml = suffix == "html" || suffix == "htm";
  if (!isHtml && suffix != "md" && output != "-")
    return failure("name the report with -o: FILE.html for the page, FILE.md or - for the Markdown summary");

  llvm::Expected<Workspace> input = openArgument(arguments);
  if (!input) return input.takeError();
  llvm::Expected<StepId> step = chosenStep(arguments, *input->trace);
  if (!step) return step.takeError();
  if (!arguments.isSet("step")) *step = firstFailedStep(*input->trace).value_or(*step);
  const std::string target = arguments.isSet("target") ? arguments.value("target").toStdString() : input->target;
  if (arguments.isSet("target"))
    if (llvm::Error error = npu::loadTarget(target).takeError()) return error;

  const Report report = during("Gathering the report", [&] {
    return gatherReport({input->trace,
                         *step,
                         input->annotations,
                         target,
                         arguments.value("message").toStdString(),
                         {arguments.isSet("keep-weights"), arguments.isSet("keep-paths")},
                         settingsOfRun(*input)});
  });
  if (output == "-") {
    llvm::outs() << toMarkdown(report).toStdString();
    return ExitStatus::Fine;
  }
  llvm::Expected<QByteArray> contents =
      isHtml ? during("Drawing", [&] { return toHtml(report); }) : toMarkdown(report).toUtf8();
  if (!contents) return contents.takeError();
  if (llvm::Error error = writeFile(output, *contents)) return error;
  llvm::outs() << "Wrote " << output.toStdString() << ". " << report.privacy.toStdString() << '\n';
  return ExitStatus::Fine;
}

} // namespace

Command reportCommand() {
  QCommandLineOption step = stepOption();
  step.setDescription("The step to report on. By default the first that failed, or else the last.");
  return {.name = "report",
          .inputs = "INPUT",
          .summary = "Write a bug report as one HTML file that opens without IRScope",
          .example = "irscope report passes.log --step 12 -o bug.html",
          .options = {{{"o", "output"}, "FILE.html for the page; FILE.md or - for a Markdown summary.", "FILE"},
                      step,
                      inputOption(),
                      {{"m", "message"}, "What went wrong, in your words.", "TEXT"},
                      {"target", "The NPU target, for IR that declares none.", "T"},
                      {"keep-weights", "Include weights, which are left out by default."},
                      {"keep-paths", "Include the folders of local paths, which are left out by default."}},
          .draws = true,
          .run = report};
}

} // namespace irscope
