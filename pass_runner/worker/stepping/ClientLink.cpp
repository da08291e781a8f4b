#include "pass_runner/worker/stepping/ClientLink.h"

#include <cstdio>

namespace irscope {

bool ClientLink::isSkipped(std::int64_t step, std::int64_t attempt) const {
  return llvm::any_of(m_job.skips, [&](const Skip& skip) { return skip.step == step && skip.attempt == attempt; });
}

void ClientLink::beginStep(const PassStart& start, llvm::function_ref<void(const Message&)> answer) {
  if (++m_step <= m_job.silentSteps) return;
  send("next", llvm::json::Object{{"step", m_step},
                                  {"pass", jsonText(start.pass)},
                                  {"argument", jsonText(start.argument)},
                                  {"options", jsonText(start.options)},
                                  {"scope", jsonText(start.scope)},
                                  {"entry", start.entry},
                                  {"nested", start.isNested}});
  while (m_step > m_allowed) {
    const std::optional<Message> message = m_channel.receive();
    if (!message) std::_Exit(EXIT_SUCCESS);
    if (message->kind == "allow")
      m_allowed = message->number("steps");
    else if (answer)
      answer(*message);
  }
}

void ClientLink::endStep(PassEnd end) {
  if (m_step <= m_job.silentSteps) return;
  end.details["changed"] = end.changed;
  end.details["failed"] = end.failed;
  end.details["skipped"] = skips(Skip::wholePass);
  end.details["seconds"] = m_elapsed.count();
  sendWithText("step", std::move(end.details), end.text);
}

void ClientLink::sendDiagnostic(const WorkerDiagnostic& diagnostic) {
  if (m_step > 0 && m_step <= m_job.silentSteps) return;
  send("diagnostic", llvm::json::Object{{"severity", diagnostic.severity},
                                        {"message", jsonText(diagnostic.message)},
                                        {"place", jsonText(diagnostic.place)},
                                        {"row", diagnostic.row},
                                        {"column", diagnostic.column}});
}

void ClientLink::sendResult(std::string_view text) { send("result", {}, text); }

void ClientLink::sendRefusal(llvm::StringRef message, std::optional<std::size_t> entry) {
  llvm::json::Object fields{{"message", jsonText(message)}};
  if (entry) fields["entry"] = *entry;
  send("refusal", std::move(fields));
}

void ClientLink::send(llvm::StringRef kind, llvm::json::Object fields, std::string_view payload) {
  // What passes print goes to a file. Its length tells the client which step printed what.
  llvm::outs().flush();
  std::fflush(stdout);
  fields["printed"] = static_cast<std::int64_t>(lseek(STDERR_FILENO, 0, SEEK_CUR));
  if (!m_channel.send(kind, std::move(fields), payload)) std::_Exit(EXIT_SUCCESS);
}

void ClientLink::sendWithText(llvm::StringRef kind, llvm::json::Object fields, const std::optional<TextUpdate>& text) {
  if (!text) return send(kind, std::move(fields));
  fields["hasText"] = true;
  fields["isLlvmIr"] = text->isLlvmIr;
  if (text->unit)
    fields["unit"] = *text->unit;
  else
    fields["unitBounds"] = text->unitBounds;
  send(kind, std::move(fields), text->text);
}

} // namespace irscope
