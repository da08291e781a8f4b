#pragma once

#include "ir_model/trace/Trace.h"

namespace irscope {

/// A pass log that arrives in pieces, such as a child compiler's standard error. Use it from one thread at a time.
/// The text goes to an unnamed temporary file, not to memory.
class LogStream {
public:
  /// `input`, which may be null, is what the compiler was given.
  explicit LogStream(std::string name, SourceTextPtr input = nullptr);
  ~LogStream();

  /// Outlives the stream. It changes only in publish() and finish().
  TracePtr trace() const;
  /// Takes any piece; it need not end with a line.
  llvm::Error append(std::string_view bytes);
  /// Brings the trace up to date, less a dump that is still being printed. Takes time linear in the number of steps
  /// and may compare dumps, so call it a few times a second, off the GUI thread.
  void publish();
  /// The same when nothing more will come.
  llvm::Error finish();

private:
  struct State;
  std::unique_ptr<State> m_state;
};

} // namespace irscope
