#include "app/commands/Activity.h"
#include "app/commands/Commands.h"
#include "ir_model/find/Counting.h"
#include "ir_model/support/Failure.h"

namespace irscope {
namespace {

llvm::Expected<Pattern> chosenPattern(const QCommandLineParser& arguments) {
  if (arguments.isSet("op") + arguments.isSet("text") + arguments.isSet("regex") != 1)
    return failure("give one of --op NAME, --text TEXT and --regex RE");
  if (arguments.isSet("op")) return Pattern::compile(PatternKind::OpName, arguments.value("op").toStdString());
  if (arguments.isSet("text")) return Pattern::compile(PatternKind::Text, arguments.value("text").toStdString());
  return Pattern::compile(PatternKind::Regex, arguments.value("regex").toStdString());
}

llvm::json::Value matchesJson(const Trace& trace, const Matches& matches) {
  llvm::json::Array steps;
  llvm::json::Array firstSeen;
  for (const CountChange& change : matches.changes) {
    llvm::json::Object entry{{"index", indexOf(change.step)}, {"after", change.after}};
    if (change.before) entry["before"] = *change.before;
    if (change.step != StepId::Input) {
      const Step step = trace.step(change.step);
      entry["pass"] = jsonText(step.pass);
      entry["scope"] = jsonText(step.scope);
    }
    (change.before ? steps : firstSeen).push_back(std::move(entry));
  }
  return llvm::json::Object{
      {"steps", std::move(steps)}, {"first_seen", std::move(firstSeen)}, {"at_end", matches.atEnd}};
}

void printMatches(const Trace& trace, const Matches& matches) {
  constexpr const char* row = "{0,5}  {1,8}  {2,8}  {3,-10}  {4}\n";
  if (!matches.changes.empty()) llvm::outs() << llvm::formatv(row, "Step", "Before", "After", "", "Pass");
  for (const CountChange& change : matches.changes) {
    const Step step = change.step == StepId::Input ? Step{.pass = "(input)"} : trace.step(change.step);
    llvm::outs() << llvm::formatv(row, indexOf(change.step), change.before ? std::to_string(*change.before) : "?",
                                  change.after, change.verb(),
                                  step.pass + (step.scope.empty() ? "" : " on " + step.scope) +
                                      (step.sincePreviousDump ? ", since the previous dump" : ""));
  }
  if (matches.changes.empty() && matches.atEnd.value_or(0) == 0)
    llvm::outs() << "No match at any step.\n";
  else if (matches.atEnd)
    llvm::outs() << "Matches at the end: " << *matches.atEnd << '\n';
}

llvm::Expected<Matches> search(const Trace& trace, const Pattern& pattern) {
  Activity activity("Searching the steps");
  return findThroughTrace(trace, pattern, {}, std::bind_front(&Activity::setFraction, &activity));
}

llvm::Expected<ExitStatus> find(const QCommandLineParser& arguments) {
  llvm::Expected<Pattern> pattern = chosenPattern(arguments);
  if (!pattern) return pattern.takeError();
  llvm::Expected<Workspace> input = openArgument(arguments);
  if (!input) return input.takeError();
  const TracePtr& trace = input->trace;
  Matches matches;
  if (auto error = search(*trace, *pattern).moveInto(matches)) return error;
  if (!matches.atEnd && matches.changes.empty() && trace->stepCount() == 0)
    return failure("{0} holds no IR to search", trace->name());
  if (arguments.isSet("json"))
    printJson(matchesJson(*trace, matches));
  else
    printMatches(*trace, matches);
  return ExitStatus::Fine;
}

} // namespace

Command findCommand() {
  return {.name = "find",
          .inputs = "LOG",
          .summary = "List the steps at which an op, a type or a pattern appears, multiplies or vanishes.",
          .example = "irscope find passes.log --op memref.copy",
          .options = {{"op", "Count ops of this name; linalg.* counts a whole dialect.", "NAME"},
                      {"text", "Count this text, such as a type.", "TEXT"},
                      {"regex", "Count matches of this regular expression, in RE2's syntax.", "RE"},
                      inputOption(),
                      jsonOption()},
          .run = find};
}

} // namespace irscope
