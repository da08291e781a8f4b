#include "app/commands/StepListing.h"

#include <llvm/Support/Format.h>

namespace irscope {
namespace {

template <typename T>
llvm::json::Value orNull(const std::optional<T>& value) {
  return value ? llvm::json::Value(*value) : nullptr;
}

std::vector<Step> stepsOf(const Trace& trace) {
  std::vector<Step> steps;
  for (std::uint32_t index = 1, count = trace.stepCount(); index <= count; ++index)
    steps.push_back(trace.step(idAt<StepId>(index)));
  return steps;
}

std::string passColumn(const Step& step) {
  std::string text = std::string(2 * std::size_t{step.depth}, ' ') + step.pass;
  if (!step.argument.empty() && step.argument != step.pass) text += " (" + step.argument + ")";
  return text;
}

const char* resultColumn(const Step& step) {
  if (step.failed) return "FAILED";
  if (!step.changed) return "unknown";
  return *step.changed ? "changed" : "-";
}

std::string remarksColumn(const Step& step) {
  std::string text;
  if (step.seconds) text += llvm::formatv("  {0:f1} ms", *step.seconds * 1000);
  if (step.seconds && step.secondsSharedBy > 1) text += llvm::formatv(" over {0} steps", step.secondsSharedBy);
  if (step.sincePreviousDump && step.changed != false) text += "  since the previous dump";
  return text;
}

} // namespace

llvm::json::Object stepsJson(const Trace& trace) {
  llvm::json::Array steps;
  for (const Step& step : stepsOf(trace)) {
    llvm::json::Object entry{{"index", steps.size() + 1},           {"pass", jsonText(step.pass)},
                             {"argument", jsonText(step.argument)}, {"scope", jsonText(step.scope)},
                             {"changed", orNull(step.changed)},     {"failed", step.failed}};
    if (step.depth > 0) entry["depth"] = step.depth;
    if (step.line > 0) entry["line"] = step.line;
    if (step.sincePreviousDump) entry["since_previous_dump"] = true;
    if (step.seconds) entry["seconds"] = *step.seconds;
    if (step.secondsSharedBy > 1) entry["seconds_shared_by"] = step.secondsSharedBy;
    if (!step.messages.empty()) entry["messages"] = jsonText(step.messages);
    steps.push_back(std::move(entry));
  }
  llvm::json::Array notices;
  for (const Notice& notice : trace.notices()) notices.push_back(jsonText(notice.message));
  return llvm::json::Object{{"steps", std::move(steps)}, {"notices", std::move(notices)}};
}

void printStepsTable(const Trace& trace, llvm::raw_ostream& out) {
  constexpr std::size_t widestColumn = 72;
  const std::vector<Step> steps = stepsOf(trace);
  std::size_t passWidth = 4;
  for (const Step& step : steps) passWidth = std::max(passWidth, std::min(passColumn(step).size(), widestColumn));

  if (steps.empty())
    out << trace.name() << " has no steps.\n";
  else
    out << " Step  Result   " << llvm::left_justify("Pass", passWidth) << "  Scope\n";
  for (const auto [index, step] : llvm::enumerate(steps))
    out << llvm::format_decimal(index + 1, 5) << "  " << llvm::left_justify(resultColumn(step), 9)
        << llvm::left_justify(passColumn(step), passWidth) << "  " << step.scope << remarksColumn(step) << '\n';
  for (const auto [index, step] : llvm::enumerate(steps))
    if (step.failed)
      out << "\nStep " << index + 1 << ", " << step.pass << ", failed" << (step.messages.empty() ? "." : ":\n")
          << llvm::StringRef(step.messages).rtrim() << '\n';
  printNotices(trace, out, "");
}

ExitStatus stepsStatus(const Trace& trace) {
  const bool failed = std::ranges::any_of(stepsOf(trace), &Step::failed) ||
                      std::ranges::count(trace.notices(), Severity::Error, &Notice::severity) > 0;
  return failed ? ExitStatus::Found : ExitStatus::Fine;
}

} // namespace irscope
