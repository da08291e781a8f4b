#include "ir_model/input/LogStream.h"

#include "ir_model/input/Intake.h"
#include "ir_model/trace/LogTrace.h"

namespace irscope {

struct LogStream::State {
  Intake intake;
  std::shared_ptr<LogTrace> trace;
};

LogStream::LogStream(std::string name, SourceTextPtr input)
    : m_state(new State{Intake(std::make_shared<StoredText>(name, nullptr, std::make_shared<Spool>()), false),
                        std::make_shared<LogTrace>(name, std::move(input))}) {}

LogStream::~LogStream() = default;

TracePtr LogStream::trace() const { return m_state->trace; }
llvm::Error LogStream::append(std::string_view bytes) { return m_state->intake.append(bytes); }
void LogStream::publish() { m_state->trace->update(m_state->intake.finishedDumps()); }

llvm::Error LogStream::finish() {
  llvm::Expected<Intake::Contents> contents = m_state->intake.contentsSoFar();
  if (!contents) return contents.takeError();
  m_state->trace->update(contents->log);
  return llvm::Error::success();
}

} // namespace irscope
