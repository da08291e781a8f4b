#include "pass_runner/client/runs/ToolRun.h"

#include "ir_model/input/LogStream.h"
#include "ir_model/support/Failure.h"
#include "pass_runner/client/process/ChildProcess.h"
#include "pass_runner/client/process/ScratchFile.h"

#include <llvm/Support/Errno.h>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace irscope {
namespace {
using namespace std::chrono_literals;

constexpr std::chrono::milliseconds publishInterval = 100ms;
constexpr std::size_t keptLogTail = 32 << 10;

/// The part of a log that follows its last dump: the complaint of a program that gave up.
llvm::StringRef complaintIn(llvm::StringRef tail) {
  std::size_t start = 0;
  for (const llvm::StringRef dumpEnd : {"\n}\n", "\n#-}\n"})
    if (const std::size_t at = tail.rfind(dumpEnd); at != llvm::StringRef::npos)
      start = std::max(start, at + dumpEnd.size());
  return tail.drop_front(start).trim();
}

/// The flags that give a pipeline to a program like mlir-opt, or like LLVM's opt.
std::vector<std::string> pipelineFlags(const Pipeline& pipeline, Language language, bool loadsPlugins) {
  if (pipeline.entries.empty()) return {};
  if (language != Language::Mlir) return {"-passes=" + pipeline.listText()};
  // The passes of a plugin get no flags of their own.
  if (loadsPlugins || llvm::any_of(pipeline.entries, [](const PipelineEntry& entry) { return !entry.anchors.empty(); }))
    return {"--pass-pipeline=" + pipeline.text()};
  // Single flags nest themselves, and mix with passes among the user's own flags; --pass-pipeline does neither.
  std::vector<std::string> flags;
  for (const PipelineEntry& entry : pipeline.entries)
    flags.push_back("--" + entry.name + (entry.options.empty() ? "" : "=" + entry.options));
  return flags;
}

class ToolRun final : public Run {
public:
  explicit ToolRun(RunRequest request)
      : Run(std::move(request)), m_entries(this->request().settings.pipeline.enabledEntries()),
        m_entry(this->request().inputPosition.firstEntry) {}
  ~ToolRun() override { shutDown(); }

private:
  llvm::Expected<RunStatus> execute(const std::stop_token& stop) override;
  std::vector<std::string> commandLine() const;
  /// False if a step was found wrong before the log ended.
  llvm::Expected<bool> readLog(int pipe, LogStream& log, const std::stop_token& stop);
  bool publishUpTo(std::uint32_t count, const std::stop_token& stop);
  StepDetails detailsOf(const Step& step);
  RunStatus conclude(ProcessExit exit, const std::stop_token& stop);
  std::string withInputName(std::string text) const;

  Step reportedStep(std::uint32_t index) const override;
  llvm::Expected<SourceTextPtr> ownText(std::uint32_t index, Side side) const override {
    return m_log->text(idAt<StepId>(index + 1), side);
  }

  const std::vector<PipelineEntry> m_entries;
  std::size_t m_entry;
  std::size_t m_nestStart = 0; ///< The first entry of the nested pipeline that is under way.
  std::string m_tail;
  // Each is set once, before the steps that need it are published.
  TracePtr m_log;
  std::string m_epitaph;
  std::atomic<std::uint32_t> m_lastIndex = maxSteps;
};

std::vector<std::string> ToolRun::commandLine() const {
  const RunSettings& settings = request().settings;
  std::vector<std::string> command = settings.compiler.commandFor(settings.target);
  const Pipeline rest{.entries = llvm::ArrayRef(m_entries).drop_front(std::min(m_entry, m_entries.size())).vec()};
  // A pass that crashes has no dump after it, so only the dump before it tells which it was.
  if (input()->language() == Language::Mlir) {
    command.insert(command.end(),
                   {"--mlir-print-ir-before-all", "--mlir-print-ir-after-all", "--mlir-disable-threading"});
  } else {
    command.insert(command.end(), {"-print-before-all", "-print-after-all"});
    if (std::filesystem::path(command.front()).filename().native().find("llc") != std::string::npos) return command;
    command.emplace_back("-S");
  }
  const bool loadsPlugins =
      llvm::any_of(command, [](llvm::StringRef flag) { return flag.contains("-load-pass-plugin"); });
  llvm::append_range(command, pipelineFlags(rest, input()->language(), loadsPlugins));
  return command;
}

llvm::Expected<RunStatus> ToolRun::execute(const std::stop_token& stop) {
  std::unique_ptr<ScratchFile> in, out;
  if (llvm::Error error = ScratchFile::create().moveInto(in)) return error;
  if (llvm::Error error = ScratchFile::create().moveInto(out)) return error;
  if (llvm::Error error = in->append(input()->bytes()).takeError()) return error;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return failure("cannot make a pipe: {0}", llvm::sys::StrError());
  const Descriptor readEnd(ends[0]);

  std::vector<std::string> environment;
  if (request().outcomeOnly) environment.emplace_back("LLVM_DISABLE_SYMBOLIZATION=1");
  auto child = ChildProcess::start(commandLine(), {in->descriptor(), out->descriptor(), Descriptor(ends[1]).number()},
                                   environment);
  if (!child) return child.takeError();
  const std::stop_callback killOnStop(stop, [&] { (*child)->kill(); });

  LogStream log(request().settings.compiler.command.front() + " log", input());
  m_log = log.trace();
  llvm::Expected<bool> complete = readLog(readEnd.number(), log, stop);
  if (!complete) return complete.takeError();
  if (!*complete) return statusOfLastStep();

  const RunStatus end = conclude((*child)->wait(), stop);
  if (end.state == RunState::Finished) setResult(out->read(0, out->size()), input()->language());
  return end;
}

llvm::Expected<bool> ToolRun::readLog(int pipe, LogStream& log, const std::stop_token& stop) {
  std::string buffer(1 << 16, '\0');
  auto published = std::chrono::steady_clock::now();
  bool hasNews = false;
  while (true) {
    pollfd readable{.fd = pipe, .events = POLLIN};
    if (poll(&readable, 1, publishInterval.count()) > 0) {
      const ssize_t count = llvm::sys::RetryAfterSignal(-1, read, pipe, buffer.data(), buffer.size());
      if (count <= 0) break;
      if (llvm::Error error = log.append({buffer.data(), std::size_t(count)})) return error;
      m_tail.append(buffer, 0, count);
      if (m_tail.size() > 2 * keptLogTail) m_tail.erase(0, m_tail.size() - keptLogTail);
      hasNews = true;
      // The log comes a token at a time; waking up for each would slow both processes.
      if (std::size_t(count) < buffer.size() / 4) std::this_thread::sleep_for(300us);
    } else if (stop.stop_requested()) {
      break; // Something that left the tool's process group still holds the pipe.
    }
    if (!hasNews || std::chrono::steady_clock::now() - published < publishInterval) continue;
    log.publish();
    // A last step without a verdict on its change may be a pass that is still running.
    const std::uint32_t count = m_log->stepCount();
    const Step last = count > 0 ? m_log->step(m_log->lastStep()) : Step();
    if (count > 0 && !publishUpTo(last.changed && !last.failed ? count : count - 1, stop)) return false;
    hasNews = false;
    published = std::chrono::steady_clock::now();
  }
  if (llvm::Error error = log.finish()) return error;
  return true;
}

bool ToolRun::publishUpTo(std::uint32_t count, const std::stop_token& stop) {
  while (ownStepCount() < count) {
    const StepDetails details = detailsOf(m_log->step(idAt<StepId>(ownStepCount() + 1)));
    // A failed pass may be nested in one that fails next, so only a wrong result ends the reading.
    if (!publish(details, stop) && details.outcome == Outcome::Done) return false;
  }
  return true;
}

StepDetails ToolRun::detailsOf(const Step& step) {
  const bool isNested = !step.scope.empty() && !step.scope.starts_with("builtin.module") && step.scope != "[module]";
  // The log names passes, not entries. A nested pipeline starts over for each function, so look back as well.
  const auto isNamed = [&](const PipelineEntry& entry) { return entry.name == step.argument; };
  const auto from = m_entries.begin() + std::ptrdiff_t(std::min(m_entry, m_entries.size()));
  const bool hasRun = ownStepCount() > 0;
  const bool sameScope = hasRun && (!isNested || m_log->step(idAt<StepId>(ownStepCount())).scope == step.scope);
  const bool startsOver = hasRun && !sameScope && details(lastStep()).isNested;
  auto found = std::find_if(from + (hasRun && from != m_entries.end() ? 1 : 0), m_entries.end(), isNamed);
  if (startsOver) found = m_entries.begin() + std::ptrdiff_t(m_nestStart);
  if (step.depth == 0 && found != m_entries.end()) m_entry = found - m_entries.begin();
  if (isNested && (!hasRun || !details(lastStep()).isNested)) m_nestStart = m_entry;

  return {.outcome = step.failed ? Outcome::Failed : Outcome::Done, .entry = m_entry, .isNested = isNested};
}

RunStatus ToolRun::conclude(ProcessExit exit, const std::stop_token& stop) {
  const std::uint32_t count = m_log->stepCount();
  const Step last = count > 0 ? m_log->step(m_log->lastStep()) : Step();
  const bool endsInPass = count > ownStepCount() && !exit.succeeded() &&
                          (last.failed || llvm::errorToBool(m_log->text(m_log->lastStep(), Side::After).takeError()));
  if (!publishUpTo(endsInPass ? count - 1 : count, stop)) return statusOfLastStep();

  if (endsInPass) {
    StepDetails details = detailsOf(last);
    details.outcome = stop.stop_requested()         ? Outcome::Stopped
                      : last.failed && !exit.signal ? Outcome::Failed
                                                    : Outcome::Crashed;
    details.signal = stop.stop_requested() ? 0 : exit.signal;
    if (details.outcome == Outcome::Stopped) m_epitaph = "stopped while it was running\n";
    if (details.outcome == Outcome::Crashed) m_epitaph = exit.text() + "\n";
    m_lastIndex = count - 1;
    publish(std::move(details), stop);
    return statusOfLastStep();
  }
  if (exit.succeeded()) return {RunState::Finished};
  if (stop.stop_requested()) return {RunState::Stopped};
  return {RunState::Refused, llvm::formatv("{0} ended with {1}\n{2}", request().settings.compiler.command.front(),
                                           exit.text(), withInputName(complaintIn(m_tail).take_back(4000).str()))};
}

std::string ToolRun::withInputName(std::string text) const {
  constexpr std::string_view standardInput = "<stdin>";
  const std::string& name = input()->name();
  for (std::size_t at = text.find(standardInput); at != std::string::npos;
       at = text.find(standardInput, at + name.size()))
    text.replace(at, standardInput.size(), name);
  return text;
}

Step ToolRun::reportedStep(std::uint32_t index) const {
  Step step = m_log->step(idAt<StepId>(index + 1));
  const std::size_t entry = index < ownStepCount() ? details(idOfOwn(index)).entry : m_entries.size();
  if (entry < m_entries.size() && m_entries[entry].name == step.argument) step.options = m_entries[entry].options;
  step.messages = (index == m_lastIndex ? m_epitaph : "") + withInputName(std::move(step.messages));
  return step;
}

} // namespace

RunPtr makeToolRun(RunRequest request) { return std::make_shared<ToolRun>(std::move(request)); }

} // namespace irscope
