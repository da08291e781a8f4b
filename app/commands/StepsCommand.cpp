#include "app/commands/Commands.h"
#include "app/commands/StepListing.h"

namespace irscope {
namespace {

llvm::Expected<ExitStatus> listSteps(const QCommandLineParser& arguments) {
  llvm::Expected<Workspace> input = openQuietly(arguments.positionalArguments().front(), arguments.value("input"));
  if (!input) return input.takeError();
  if (arguments.isSet(jsonOption()))
    printJson(stepsJson(*input->trace));
  else
    printStepsTable(*input->trace, llvm::outs());
  return stepsStatus(*input->trace);
}

} // namespace

Command stepsCommand() {
  return {.name = "steps",
          .inputs = "LOG",
          .summary = "List the steps of a pass log, and which of them changed the IR or failed.",
          .example = "irscope steps passes.log",
          .options = {jsonOption(), inputOption()},
          .run = listSteps};
}

} // namespace irscope
