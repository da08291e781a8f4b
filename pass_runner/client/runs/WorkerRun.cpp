#include "pass_runner/client/runs/WorkerRun.h"

#include "ir_model/support/Failure.h"
#include "pass_runner/client/runs/LineageReplay.h"
#include "pass_runner/client/runs/TextStore.h"
#include "pass_runner/protocol/Weights.h"

#include <re2/re2.h>

namespace irscope {
namespace {

constexpr std::size_t maxDiagnosticsPerStep = 200;
constexpr std::size_t maxDiagnosticSize = 4000;

/// Leaves out LLVM's advice on symbols, which does not apply here, and the frames of its signal handler.
std::string withTidyStack(std::string output) {
  static const RE2 preamble(
      R"(Stack dump without symbol names.*\n(?:.*PrintStackTrace.*\n.*RunSignalHandlers.*\n.*\n.*\n)?)");
  RE2::Replace(&output, preamble, "Stack:\n");
  return output;
}

class WorkerRun final : public Run {
public:
  explicit WorkerRun(RunRequest request) : Run(std::move(request)) {}
  ~WorkerRun() override { shutDown(); }

private:
  struct Record {
    Step step;
    VersionId before = VersionId::None;
    VersionId after = VersionId::None;
    std::uint32_t opsAfter = 0;
  };
  /// The pass that the worker has announced, and what has been heard of it since.
  struct Pending {
    Step step;
    StepDetails details;
    std::size_t diagnosticCount = 0;
  };

  llvm::Expected<RunStatus> execute(const std::stop_token& stop) override;
  llvm::Expected<RunStatus> listen(Worker& worker, const std::stop_token& stop);
  void allowanceChanged() override;
  void attach(Worker* worker);

  void announce(const Message& message);
  void addDiagnostic(const Message& message);
  llvm::Error storeText(const Message& message, std::string name);
  llvm::Expected<bool> completeStep(const Message& message, Worker& worker, const std::stop_token& stop);
  bool publishPending(Record record, const std::string& output, const std::stop_token& stop);
  RunStatus refusal(const Message& message, Worker& worker);
  RunStatus afterDeath(Worker& worker, const std::stop_token& stop);

  Record record(std::uint32_t index) const;
  Step reportedStep(std::uint32_t index) const override { return record(index).step; }
  llvm::Expected<SourceTextPtr> ownText(std::uint32_t index, Side side) const override;
  std::vector<ObservedLink> ownLinks(std::uint32_t index) const override;

  // For the run's thread only.
  Pending m_pending;
  bool m_isAnnounced = false;
  bool m_isLlvmIr = false;
  VersionId m_latest = VersionId::None;

  TextStore m_texts;
  mutable LineageReplay m_lineage;
  mutable std::mutex m_recordsMutex;
  std::vector<Record> m_records;
  std::mutex m_workerMutex;
  Worker* m_worker = nullptr;
};

llvm::Expected<RunStatus> WorkerRun::execute(const std::stop_token& stop) {
  if (input()->language() == Language::MachineIr) return failure("passes cannot be run on machine IR");
  m_isLlvmIr = input()->language() == Language::LlvmIr;
  llvm::Expected<std::unique_ptr<Worker>> worker = Worker::start("run", job(), input()->bytes());
  if (!worker) return worker.takeError();

  const std::stop_callback abortOnStop(stop, [&] { (*worker)->process().abort(); });
  attach(worker->get());
  llvm::Expected<RunStatus> end = listen(**worker, stop);
  (*worker)->process().kill();
  attach(nullptr);
  return end;
}

void WorkerRun::attach(Worker* worker) {
  {
    const std::lock_guard lock(m_workerMutex);
    m_worker = worker;
  }
  allowanceChanged();
}

void WorkerRun::allowanceChanged() {
  const std::lock_guard lock(m_workerMutex);
  if (m_worker)
    m_worker->channel().send("allow", llvm::json::Object{{"steps", request().silentSteps + allowedSteps()}});
}

llvm::Expected<RunStatus> WorkerRun::listen(Worker& worker, const std::stop_token& stop) {
  while (std::optional<Message> message = worker.channel().receive()) {
    if (message->kind == "next") {
      announce(*message);
    } else if (message->kind == "diagnostic") {
      addDiagnostic(*message);
    } else if (message->kind == "input") {
      if (llvm::Error error = storeText(*message, llvm::formatv("before step {0}", stepCount() + 1))) return error;
    } else if (message->kind == "step") {
      llvm::Expected<bool> succeeded = completeStep(*message, worker, stop);
      if (!succeeded) return succeeded.takeError();
      if (!*succeeded) return statusOfLastStep();
    } else if (message->kind == "refusal") {
      return refusal(*message, worker);
    } else if (message->kind == "result") {
      setResult(withWeights(std::move(message->payload), input()->bytes()),
                m_isLlvmIr ? Language::LlvmIr : Language::Mlir);
      return RunStatus{RunState::Finished};
    }
  }
  return afterDeath(worker, stop);
}

void WorkerRun::announce(const Message& message) {
  m_isAnnounced = true;
  m_pending.step = {
      .pass = message.string("pass"), .argument = message.string("argument"), .scope = message.string("scope")};
  m_pending.details.entry = message.number("entry");
  m_pending.details.isNested = message.flag("nested");
  m_pending.details.isLlvmPass = m_isLlvmIr;
  m_pending.step.options = message.string("options");
  const Step& step = m_pending.step;
  setNext({step.shortName(), step.scope, m_pending.details.entry, m_pending.details.isNested});
}

void WorkerRun::addDiagnostic(const Message& message) {
  if (++m_pending.diagnosticCount > maxDiagnosticsPerStep && message.string("severity") != "error") return;
  if (m_pending.details.diagnostics.size() > 2 * maxDiagnosticsPerStep) return;
  std::string place = message.string("place");
  const SourceTextPtr source = input();
  if (const std::uint32_t row = message.number("row"); row > 0 && row <= source->rowCount()) {
    const std::uint64_t line = source->positionAt(source->row(row - 1).begin).line;
    place = llvm::formatv("{0}:{1}:{2}", source->name(), line, message.number("column"));
  }
  std::string text =
      place + (place.empty() ? "" : ": ") + message.string("severity") + ": " + message.string("message");
  if (text.size() > maxDiagnosticSize) text = llvm::json::fixUTF8(text.substr(0, maxDiagnosticSize)) + "…";
  m_pending.details.diagnostics.push_back({std::move(text)});
}

llvm::Error WorkerRun::storeText(const Message& message, std::string name) {
  if (!message.flag("hasText")) return llvm::Error::success();
  m_isLlvmIr = message.flag("isLlvmIr");
  SourceText::Provenance provenance{std::move(name), m_isLlvmIr ? Language::LlvmIr : Language::Mlir};
  if (message.fields.get("unit"))
    return m_texts.addUnit(message.payload, message.number("unit"), std::move(provenance)).moveInto(m_latest);
  return m_texts.addWhole(message.payload, message.get<std::vector<std::int64_t>>("unitBounds"), std::move(provenance))
      .moveInto(m_latest);
}

llvm::Expected<bool> WorkerRun::completeStep(const Message& message, Worker& worker, const std::stop_token& stop) {
  Record record{.step = m_pending.step, .before = m_latest, .opsAfter = message.number("opsAfter")};
  if (llvm::Error error = storeText(message, llvm::formatv("after step {0}", stepCount() + 1))) return error;
  record.after = m_latest;
  record.step.changed = message.flag("changed");
  record.step.seconds = message.fields.getNumber("seconds");

  StepDetails& details = m_pending.details;
  details.outcome = message.flag("failed")    ? Outcome::Failed
                    : message.flag("skipped") ? Outcome::Skipped
                                              : Outcome::Done;
  const auto pins = message.get<std::vector<std::int64_t>>("pins");
  if (pins.size() == details.diagnostics.size())
    for (auto [diagnostic, pin] : llvm::zip(details.diagnostics, pins))
      diagnostic.op = pin < 0 ? OpId::None : idAt<OpId>(pin);
  if (details.outcome == Outcome::Skipped) record.step.pass += " (skipped)";
  return publishPending(std::move(record), worker.takeOutput(message.fields.getInteger("printed")), stop);
}

bool WorkerRun::publishPending(Record record, const std::string& output, const std::stop_token& stop) {
  Pending pending = std::exchange(m_pending, {});
  m_isAnnounced = false;
  std::string& messages = record.step.messages;
  for (const PinnedDiagnostic& diagnostic : pending.details.diagnostics) messages += diagnostic.text + "\n";
  if (const std::size_t unlisted = pending.diagnosticCount - pending.details.diagnostics.size())
    messages += llvm::formatv("[{0} more diagnostics]\n", unlisted);
  messages += output;
  {
    const std::lock_guard lock(m_recordsMutex);
    m_records.push_back(std::move(record));
  }
  return publish(std::move(pending.details), stop);
}

RunStatus WorkerRun::refusal(const Message& message, Worker& worker) {
  RunStatus status{RunState::Refused, message.string("message")};
  if (message.fields.get("entry")) {
    status.faultyEntry = message.number("entry");
    status.problem = llvm::formatv("pass {0} of the pipeline: {1}", *status.faultyEntry + 1, status.problem);
  }
  for (const PinnedDiagnostic& diagnostic : llvm::ArrayRef(m_pending.details.diagnostics).take_front(10))
    status.problem += "\n" + diagnostic.text;
  // The parser of an option's value writes to standard error.
  const std::string output = worker.takeOutput();
  if (!output.empty()) status.problem += "\n" + llvm::StringRef(output).trim(": \n").str();
  return status;
}

RunStatus WorkerRun::afterDeath(Worker& worker, const std::stop_token& stop) {
  const ProcessExit exit = worker.process().wait();
  const bool wasInPass = m_isAnnounced && ownStepCount() < allowedSteps();
  if (!wasInPass && stop.stop_requested()) return {RunState::Stopped};
  if (!wasInPass)
    return {RunState::Refused,
            llvm::formatv("irscope-opt ended with {0} outside any pass\n{1}", exit.text(), worker.takeOutput())};

  Record record{.step = m_pending.step, .before = m_latest};
  record.step.messages = stop.stop_requested() ? "stopped while it was running\n" : exit.text() + "\n";
  m_pending.details.outcome = stop.stop_requested() ? Outcome::Stopped : Outcome::Crashed;
  m_pending.details.signal = stop.stop_requested() ? 0 : exit.signal;
  publishPending(std::move(record), withTidyStack(worker.takeOutput()), stop);
  return statusOfLastStep();
}

WorkerRun::Record WorkerRun::record(std::uint32_t index) const {
  const std::lock_guard lock(m_recordsMutex);
  return m_records[index];
}

llvm::Expected<SourceTextPtr> WorkerRun::ownText(std::uint32_t index, Side side) const {
  const Record known = record(index);
  const VersionId version = side == Side::Before ? known.before : known.after;
  if (version != VersionId::None) return m_texts.text(version, *input());
  if (request().outcomeOnly) return failure("this run keeps no IR");
  return failure("{0} did not come to its end, so there is no IR after it", known.step.pass);
}

std::vector<ObservedLink> WorkerRun::ownLinks(std::uint32_t index) const {
  const StepId id = idOfOwn(index);
  const Record known = record(index);
  const StepDetails more = details(id);
  if (input()->language() != Language::Mlir || known.opsAfter == 0 || more.outcome == Outcome::Failed) return {};
  const std::optional<SnapshotPtr> before = llvm::expectedToOptional(snapshot(id, Side::Before));
  const std::optional<SnapshotPtr> after = llvm::expectedToOptional(snapshot(id, Side::After));
  if (!before || !after) return {};
  if (known.before != known.after)
    return m_lineage.links(*this, jobStep(id), (*before)->ops().size(), (*after)->ops().size());
  std::vector<ObservedLink> same;
  for (const OpId op : (*after)->ops()) same.push_back({op, op});
  return same;
}

} // namespace

RunPtr makeWorkerRun(RunRequest request) { return std::make_shared<WorkerRun>(std::move(request)); }

} // namespace irscope
