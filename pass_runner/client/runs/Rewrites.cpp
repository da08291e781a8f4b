#include "pass_runner/client/runs/Rewrites.h"

#include "ir_model/support/Failure.h"
#include "pass_runner/client/process/Worker.h"

namespace irscope {
namespace {

constexpr std::size_t recentTexts = 4;

Rewrite rewriteOf(const Message& message) {
  Rewrite rewrite{.step = {.pass = message.string("name"),
                           .argument = message.string("argument"),
                           .scope = message.string("op"),
                           .changed = message.fields.getBoolean("changed"),
                           .depth = message.number("depth")},
                  .attempt = message.fields.getInteger("attempt").value_or(Skip::wholePass),
                  .point = message.number("point"),
                  .converts = message.flag("converts")};
  const auto misses = message.get<std::vector<std::string>>("misses");
  if (misses.empty()) return rewrite;
  std::string& messages = rewrite.step.messages;
  messages = "Patterns that did not match since the previous rewrite:\n  " + llvm::join(misses, "\n  ") + "\n";
  if (const std::size_t unlisted = message.number("missCount") - misses.size())
    messages += llvm::formatv("  and {0} more\n", unlisted);
  return rewrite;
}

} // namespace

RewriteReplay::RewriteReplay(std::shared_ptr<const Run> run) : m_run(std::move(run)) {}
RewriteReplay::~RewriteReplay() = default;

bool RewriteReplay::canEnter(const Run& run, StepId step) {
  return run.request().settings.compiler.isBuiltIn() && !run.details(step).isLlvmPass &&
         run.details(step).outcome != Outcome::Skipped;
}

llvm::Error RewriteReplay::ask(StepId step, llvm::StringRef question, llvm::json::Object fields,
                               const std::stop_token& stop, llvm::function_ref<void(Message&)> onReply) {
  const std::int64_t wanted = m_run->jobStep(step);
  if (!m_worker || m_pausedBefore > wanted) {
    Job job = m_run->job();
    job.watch = Watch::Rewrites;
    job.silentSteps = wanted - 1;
    m_pausedBefore = 0;
    if (llvm::Error error = Worker::start("run", job, m_run->input()->bytes()).moveInto(m_worker)) return error;
  }
  {
    const auto kill = [this] { m_worker->process().kill(); };
    const std::stop_callback killOnStop(stop, kill), killIfAbandoned(m_run->abandoned(), kill);
    const Channel channel = m_worker->channel();
    // The worker reads the question only once it has run the steps allowed.
    channel.send("allow", llvm::json::Object{{"steps", wanted - 1}});
    channel.send(question, std::move(fields));
    m_pausedBefore = wanted;
    while (std::optional<Message> message = channel.receive()) {
      if (message->kind == "answered") return llvm::Error::success();
      onReply(*message);
    }
  }
  m_worker.reset();
  return stop.stop_requested() ? llvm::Error::success() : failure("the passes did not run the same way a second time");
}

llvm::Expected<std::vector<Rewrite>> RewriteReplay::list(StepId step, const std::stop_token& stop) {
  std::vector<Rewrite> rewrites;
  if (llvm::Error error = ask(step, "rewrites", {}, stop, [&](const Message& message) {
        if (message.kind == "rewrite") rewrites.push_back(rewriteOf(message));
      }))
    return error;
  return rewrites;
}

llvm::Expected<std::string> RewriteReplay::text(StepId step, std::uint32_t point, bool generic) {
  std::optional<std::string> text;
  if (llvm::Error error =
          ask(step, "print", llvm::json::Object{{"point", point}, {"generic", generic}}, {}, [&](Message& message) {
            if (message.kind == "text") text = std::move(message.payload);
          }))
    return error;
  if (text) return std::move(*text);
  // A dialect's own printer may not survive IR that is halfway through a pass.
  if (!generic) return this->text(step, point, /*generic=*/true);
  return failure("MLIR cannot print the IR at this point of the pass");
}

llvm::Expected<RewriteTracePtr> RewriteTrace::enter(const TracePtr& trace, StepId step, const std::stop_token& stop) {
  std::shared_ptr<const Run> run = Run::thatMade(trace, step);
  if (!run || !RewriteReplay::canEnter(*run, step))
    return failure("only an MLIR pass that the built-in compiler has run can be entered");
  auto replay = std::make_unique<RewriteReplay>(std::move(run));
  llvm::Expected<std::vector<Rewrite>> rewrites = replay->list(step, stop);
  if (!rewrites) return rewrites.takeError();
  return std::make_shared<const RewriteTrace>(trace, step, std::move(replay), std::move(*rewrites));
}

RewriteTrace::RewriteTrace(const TracePtr& trace, StepId step, std::unique_ptr<RewriteReplay> replay,
                           std::vector<Rewrite> rewrites)
    : Continuation(trace, previousStep(step)), m_rewrites(std::move(rewrites)), m_replay(std::move(replay)) {}

llvm::Expected<SourceTextPtr> RewriteTrace::ownText(std::uint32_t index, Side side) const {
  const std::uint32_t count = side == Side::After ? index + 1 : index;
  const std::uint32_t point = count == 0 ? 0 : m_rewrites[count - 1].point;
  const std::lock_guard lock(m_mutex);
  for (const auto& [known, text] : m_recent)
    if (known == point) return text;

  // In a conversion old and new ops stand together, which only the generic form can show.
  llvm::Expected<std::string> printed = m_replay->text(pass(), point, m_rewrites.back().converts);
  if (!printed) return printed.takeError();
  if (m_recent.size() == recentTexts) m_recent.erase(m_recent.begin());
  const std::string name = llvm::formatv("after rewrite {0}", count);
  return m_recent.emplace_back(point, SourceText::fromString(std::move(*printed), name)).second;
}

} // namespace irscope
