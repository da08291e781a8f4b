#include "app/commands/RunOptions.h"

#include "ir_model/input/Reproducer.h"
#include "ir_model/npu/target/Target.h"
#include "ir_model/snapshot/Chunks.h"
#include "ir_model/support/Failure.h"

#include <semaphore.h>

#include <csignal>

namespace irscope {
namespace {

sem_t interruption;

llvm::Expected<Pipeline> pipelineFrom(const QCommandLineParser& arguments, const SourceText& input, bool isNeeded) {
  if (arguments.isSet("pipeline")) return resolvePipeline(arguments.value("pipeline").toStdString());
  if (const std::optional<std::string> own = reproducerPipeline(input.bytes())) return parsePipeline(*own);
  if (!isNeeded || arguments.isSet("tool")) return Pipeline();
  std::vector<std::string> names;
  for (const std::filesystem::path& file : pipelineFiles()) names.push_back(file.stem());
  return failure("say what to run with --pipeline: {0}, a file, or a list of passes", llvm::join(names, ", "));
}

llvm::Expected<SourceTextPtr> chosenInput(const QCommandLineParser& arguments, const Trace& trace, StepId step) {
  if (!arguments.isSet("case")) return trace.text(step, Side::After);
  llvm::Expected<SnapshotPtr> snapshot = trace.snapshot(step, Side::After);
  if (!snapshot) return snapshot.takeError();
  const std::size_t number = arguments.value("case").toUInt();
  if (number == 0 || number > chunkCount(**snapshot))
    return failure("there is no case {0}: {1} has {2}", arguments.value("case").toStdString(), trace.name(),
                   chunkCount(**snapshot));
  return chunkText(**snapshot, number - 1);
}

} // namespace

QList<QCommandLineOption> runOptions() {
  return {
      {{"p", "pipeline"}, "A bundled or saved pipeline, a file, MLIR's textual form, or a comma-separated list.", "P"},
      {"target", "NPU37XX, NPU40XX, NPU50XX, a platform or a target file. What the IR declares wins.", "T"},
      {"tool", "Your own mlir-opt, opt or llc with its flags, or a preset such as vpux-opt. No shell reads it.", "CMD"},
      {"plugin", "A dialect or pass plugin to load. May be repeated.", "FILE"},
      {"verify", "Execute the IR after each step, and fail the first that changes the result."},
      {"timeout", "Stop a pass that has run for this long.", "SECONDS"},
      {"step", "Of a log, start from the IR after step N instead of the last.", "N"},
      {"case", "Of a file with // ----- lines, take only the Nth case.", "N"},
      inputOption()};
}

llvm::Expected<RunRequest> requestFrom(const QCommandLineParser& arguments, bool needsPipeline) {
  llvm::Expected<Workspace> opened = openArgument(arguments);
  if (!opened) return opened.takeError();
  llvm::Expected<StepId> step = chosenStep(arguments, *opened->trace);
  if (!step) return step.takeError();
  llvm::Expected<SourceTextPtr> input = chosenInput(arguments, *opened->trace, *step);
  if (!input) return input.takeError();

  RunSettings settings{.target = arguments.value("target").toStdString(), .verify = arguments.isSet("verify")};
  if (llvm::Error error = pipelineFrom(arguments, **input, needsPipeline).moveInto(settings.pipeline)) return error;
  if (!settings.target.empty())
    if (llvm::Error error = npu::loadTarget(settings.target).takeError()) return error;
  settings.compiler.command = resolveTool(arguments.value("tool").toStdString());
  if (arguments.isSet("tool") && settings.compiler.isBuiltIn()) return failure("--tool needs a command");
  for (const QString& plugin : arguments.values("plugin"))
    settings.compiler.plugins.push_back(std::filesystem::absolute(plugin.toStdString()));
  return RunRequest{.base = traceOfText(*input), .settings = std::move(settings), .input = *input};
}

llvm::Expected<std::optional<std::chrono::duration<double>>> patienceFrom(const QCommandLineParser& arguments) {
  constexpr double longest = 1e6;
  if (!arguments.isSet("timeout")) return std::nullopt;
  const double seconds = arguments.value("timeout").toDouble();
  if (!(seconds > 0)) return failure("--timeout needs a number of seconds above 0");
  return std::chrono::duration<double>(std::min(seconds, longest));
}

llvm::Error writeText(const QString& path, std::string_view text) {
  return llvm::writeToOutput(path.toStdString(), [&](llvm::raw_ostream& out) {
    out << text;
    return llvm::Error::success();
  });
}

StopOnInterrupt::StopOnInterrupt() {
  // Posting a semaphore is one of the few things that a signal handler may do.
  sem_init(&interruption, 0, 0);
  m_waiter = std::thread([this] {
    while (sem_wait(&interruption) != 0) continue;
    m_stop.request_stop();
  });
  struct sigaction action{};
  action.sa_handler = [](int) { sem_post(&interruption); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

StopOnInterrupt::~StopOnInterrupt() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  sem_post(&interruption);
  m_waiter.join();
}

} // namespace irscope
