#include "pass_runner/client/runs/LineageReplay.h"

#include "ir_model/support/Failure.h"

namespace irscope {

llvm::Error LineageReplay::replayUpTo(const Run& run, std::int64_t jobStep) {
  if (!m_worker) {
    Job job = run.job();
    job.watch = Watch::Lineage;
    if (llvm::Error error = Worker::start("run", job, run.input()->bytes()).moveInto(m_worker)) return error;
  }
  const std::stop_callback killIfAbandoned(run.abandoned(), [this] { m_worker->process().kill(); });
  m_worker->channel().send("allow", llvm::json::Object{{"steps", jobStep}});
  while (run.request().silentSteps + std::ssize(m_steps) < jobStep) {
    const std::optional<Message> message = m_worker->channel().receive();
    if (!message) return failure("the replay ended early");
    if (message->kind != "step") continue;
    llvm::Expected<BlobFile::Blob> pairs = m_blobs.addNumbers(message->get<std::vector<std::int64_t>>("links"));
    if (!pairs) return pairs.takeError();
    m_steps.push_back({message->number("first"), message->number("countBefore"), message->number("countAfter"),
                       message->number("opsAfter"), *pairs});
  }
  return llvm::Error::success();
}

std::vector<ObservedLink> LineageReplay::links(const Run& run, std::int64_t jobStep, std::uint32_t opsBefore,
                                               std::uint32_t opsAfter) {
  const std::lock_guard lock(m_mutex);
  const auto index = static_cast<std::size_t>(jobStep - run.request().silentSteps - 1);
  if (index >= m_steps.size() && !m_hasEnded) m_hasEnded = llvm::errorToBool(replayUpTo(run, jobStep));
  if (m_hasEnded) m_worker.reset();
  if (index >= m_steps.size()) return {};

  const Observed& step = m_steps[index];
  const auto pairs = llvm::expectedToOptional(m_blobs.getNumbers(step.pairs));
  if (!pairs || step.opsAfter != opsAfter || opsBefore - step.countBefore != opsAfter - step.countAfter) return {};

  std::vector<ObservedLink> links;
  const auto link = [&](std::size_t before, std::size_t after) {
    links.push_back({idAt<OpId>(before), idAt<OpId>(after)});
  };
  for (std::size_t op = 0; op < step.first; ++op) link(op, op);
  for (std::size_t at = 0; at < pairs->size(); at += 2) link(step.first + (*pairs)[at], step.first + (*pairs)[at + 1]);
  for (std::size_t op = step.first + step.countAfter; op < opsAfter; ++op) link(op + opsBefore - opsAfter, op);
  return links;
}

} // namespace irscope
