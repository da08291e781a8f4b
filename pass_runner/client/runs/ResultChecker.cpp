#include "pass_runner/client/runs/ResultChecker.h"

#include "ir_model/support/Failure.h"

namespace irscope {

std::string CheckedResult::text() const {
  return (verification == Verification::Same     ? "verified: "
          : verification == Verification::Failed ? ""
                                                 : "unverified: ") +
         message;
}

llvm::Expected<CheckedResult> ResultChecker::check(const SourceText& text, const std::stop_token& stop) {
  if (m_original->language() != Language::Mlir || text.language() != Language::Mlir)
    return failure("only pipelines that start from MLIR are executed");
  if (!m_worker) {
    const Job job{.inputName = "original", .plugins = m_plugins};
    if (llvm::Error error = Worker::start("verify", job, m_original->bytes()).moveInto(m_worker)) return error;
  }
  {
    const std::stop_callback killOnStop(stop, [this] { m_worker->process().kill(); });
    m_worker->channel().send("check", {}, text.bytes());
    while (const std::optional<Message> reply = m_worker->channel().receive()) {
      if (reply->kind == "refusal") return failure("{0}", reply->string("message"));
      if (reply->kind != "verdict") continue;
      return CheckedResult{reply->flag("same")     ? Verification::Same
                           : reply->flag("failed") ? Verification::Failed
                                                   : Verification::Unverified,
                           reply->string("message")};
    }
  }
  const ProcessExit exit = std::exchange(m_worker, nullptr)->process().wait();
  return failure("the check ended with {0}", exit.text());
}

} // namespace irscope
