#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "ir_model/support/Failure.h"

namespace irscope {
namespace {

llvm::Expected<ExitStatus> show(const QCommandLineParser& arguments) {
  llvm::Expected<Workspace> input = openArgument(arguments);
  if (!input) return input.takeError();
  const TracePtr& trace = input->trace;
  StepId step{};
  if (auto error = chosenStep(arguments, *trace).moveInto(step)) return error;
  const Side side = arguments.isSet("before") ? Side::Before : Side::After;
  llvm::Expected<SourceTextPtr> text = during("Composing the module", [&] { return trace->text(step, side); });
  if (!text && step == StepId::Input) return text.takeError();
  if (!text)
    return failure("cannot show the IR {0} step {1}: {2}", side == Side::Before ? "before" : "after", indexOf(step),
                   llvm::toString(text.takeError()));
  if (step != StepId::Input && trace->step(step).coverage == Coverage::Fragment)
    llvm::errs() << "note: at this step the log shows only " << trace->step(step).scope << '\n';
  llvm::outs() << (*text)->bytes() << ((*text)->bytes().ends_with('\n') ? "" : "\n");
  return ExitStatus::Fine;
}

} // namespace

Command showCommand() {
  return {.name = "show",
          .inputs = "LOG",
          .summary = "Print the whole module at a step of a pass log.",
          .example = "irscope show passes.log --step 12 --before",
          .options = {stepOption(), {"before", "Print the IR that the step started from."}, inputOption()},
          .run = show};
}

} // namespace irscope
