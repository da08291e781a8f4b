#pragma once

#include "ir_model/trace/Dump.h"

namespace irscope {

/// Splits a log into dumps and messages in one pass, without keeping its IR. It leans on the printers' layout, in
/// which only the outermost lines of a dump are not indented. A copy can be finished while the original goes on.
class LogScanner {
public:
  explicit LogScanner(std::shared_ptr<const StoredText> store) : m_store(std::move(store)) {}

  /// Takes whole lines; only the very last may lack its line break.
  void feed(std::string_view lines);
  /// Ends the dump that is being read.
  void finish();
  /// Ends that dump only if all of it has been printed, as far as can be told.
  void finishIfComplete();

  ScannedLog takeResult() && { return std::move(m_log); }
  bool hasSeenHeader() const { return m_dump || !m_log.dumps.empty(); }
  std::uint64_t bytesFed() const { return m_blockOffset; }

private:
  enum class State : std::uint8_t {
    Messages,
    StrayModule, ///< The compiler's output, in the same stream.
    Report,
    BeforeBody,
    Aliases,
    MlirBody,
    AfterMlirBody,
    Resources,
    LlvmBody,
    MachineBody,
  };

  void scanLine(std::string_view line);
  bool continuesBody(std::string_view line);
  bool startsBody(std::string_view line);
  bool startsMlirOp(std::string_view line);
  bool continuesMlirBody(std::string_view line);
  bool continuesAfterMlirBody(std::string_view line);
  bool continuesLlvmBody(std::string_view line);
  void noteInnerPart(std::string_view line);
  void noteLlvmFunction(std::string_view line);
  void scanOutsideBody(std::string_view line);
  void scanReportLine(std::string_view line);
  void addMessage(std::string_view line);
  std::string takeMessages();
  void hashBodySoFar();
  void endDump();

  std::shared_ptr<const StoredText> m_store;
  ScannedLog m_log;
  State m_state = State::Messages;
  State m_stateAroundReport = State::Messages;
  bool m_isStrayLlvm = false;

  std::string_view m_block;
  std::uint64_t m_blockOffset = 0;
  std::uint64_t m_line = 1;
  std::uint64_t m_lineOffset = 0;

  std::optional<Dump> m_dump;
  std::uint64_t m_bodyEnd = 0; ///< Blank lines count only once more of the body follows them.
  std::uint64_t m_hashedTo = 0;
  TextHasher m_hasher;
  bool m_isNameless = false;          ///< The dump is of a module without a symbol, and has no key yet.
  bool m_hasNamelessModule = false;   ///< The same for a module inside it.
  std::uint64_t m_lastProbedLine = 0; ///< The first lines of a body show how it was printed.
  std::uint64_t m_unindentedRegions = 0;
  bool m_followsLoopComment = false;

  std::uint64_t m_droppedLines = 0;
  std::uint64_t m_firstDroppedLine = 0;
  std::size_t m_messageBytes = 0; ///< Kept so far in all dumps.
};

} // namespace irscope
