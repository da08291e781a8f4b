#include "ir_model/trace/LogScanner.h"

#include "ir_model/trace/LineKinds.h"
#include "ir_model/trace/Lines.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

namespace irscope {
namespace {

constexpr std::size_t hashBlock = 8192;
constexpr std::size_t maxMessageLine = 2000;
constexpr std::size_t maxMessagesPerDump = std::size_t{32} << 10;
constexpr std::size_t maxMessagesInAll = std::size_t{24} << 20;
constexpr std::size_t maxReport = std::size_t{8} << 20;

std::uint64_t chained(std::uint64_t state, std::string_view block) {
  const std::array<std::uint64_t, 2> pair{state, llvm::xxh3_64bits(llvm::StringRef(block))};
  return llvm::xxh3_64bits({reinterpret_cast<const std::uint8_t*>(pair.data()), sizeof pair});
}

bool hasNoBody(HeaderKind kind) {
  return kind == HeaderKind::Unchanged || kind == HeaderKind::Withheld || kind == HeaderKind::Ignored;
}

bool isLlvmLine(std::string_view line) {
  return startsWithAny(line, {" ", ";", "}", "@", "%", "!", "$", "^", "define ", "declare ", "attributes #", "target ",
                              "source_filename", "module asm", "uselistorder"}) ||
         isLlvmLabel(line);
}

} // namespace

void TextHasher::add(std::string_view text) {
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, hashBlock - m_partialBlock.size());
    text.remove_prefix(piece.size());
    if (piece.size() == hashBlock) {
      m_state = chained(m_state, piece);
    } else if ((m_partialBlock += piece).size() == hashBlock) {
      m_state = chained(m_state, m_partialBlock);
      m_partialBlock.clear();
    }
  }
}

std::uint64_t TextHasher::value() const { return chained(m_state, m_partialBlock); }

llvm::Expected<SourceTextPtr> Dump::load() const {
  if (text) return text;
  llvm::Expected<SourceTextPtr> loaded = store->read(offset, size, language, firstLine);
  if (!loaded) return loaded;
  if (hashOf((*loaded)->bytes()) != hash) return store->overwritten();
  return loaded;
}

std::uint64_t Dump::hashOf(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  TextHasher hasher;
  hasher.add(text);
  return hasher.value();
}

void LogScanner::feed(std::string_view lines) {
  m_block = lines;
  const char* const end = lines.data() + lines.size();
  for (const char* at = lines.data(); at < end; ++m_line) {
    const auto* lineEnd = static_cast<const char*>(std::memchr(at, '\n', end - at));
    if (!lineEnd) lineEnd = end;
    const std::string_view line(at, lineEnd);
    if (*at == ' ' && m_state == State::MlirBody) {
      if (line.back() == '{') noteInnerPart(line);
      if (m_line <= m_lastProbedLine) m_dump->notesUsers |= notesUsers(line);
      m_bodyEnd = m_blockOffset + (lineEnd - lines.data());
    } else if (*at != ' ' || m_state != State::StrayModule || line.back() == '=') {
      m_lineOffset = m_blockOffset + (at - lines.data());
      scanLine(line);
    }
    at = lineEnd + (lineEnd < end);
  }
  hashBodySoFar();
  m_blockOffset += lines.size();
  m_block = {};
}

void LogScanner::scanLine(std::string_view line) {
  const bool isIndentedIr = m_dump && m_state != State::BeforeBody && line.starts_with(' ');
  if (std::optional<DumpHeader> header = isIndentedIr ? std::nullopt : parseDumpHeader(line)) {
    endDump();
    m_dump = Dump{.header = std::move(*header), .headerLine = m_line, .store = m_store};
    m_state = State::BeforeBody;
    if (hasNoBody(m_dump->header.kind)) endDump();
    return;
  }
  if (m_dump) {
    if (line.empty()) return;
    if (continuesBody(line)) {
      m_bodyEnd = m_lineOffset + line.size();
      return;
    }
    if (m_state != State::BeforeBody) endDump();
  }
  scanOutsideBody(line);
}

bool LogScanner::continuesBody(std::string_view line) {
  switch (m_state) {
  case State::BeforeBody: return startsBody(line);
  case State::Aliases: return isAliasDefinition(line) || line.starts_with(' ') || startsMlirOp(line);
  case State::MlirBody: return continuesMlirBody(line);
  case State::AfterMlirBody: return continuesAfterMlirBody(line);
  case State::Resources:
    if (line.starts_with("#-}")) m_state = State::AfterMlirBody;
    return startsWithAny(line, {" ", "#-}"});
  case State::LlvmBody: return continuesLlvmBody(line);
  case State::MachineBody:
    if (m_dump->isComplete || tellsOfCrash(line)) return false;
    m_dump->isComplete = line.starts_with("# End machine code");
    return true;
  default: return false;
  }
}

bool LogScanner::startsBody(std::string_view line) {
  if (line.starts_with(' ')) return false;
  Dump& dump = *m_dump;
  if (line.starts_with("# Machine code for function ")) {
    dump.language = Language::MachineIr;
    dump.coverage = Coverage::Fragment;
    dump.header.function = llvm::StringRef(line).split("function ").second.split(": ").first.rtrim(':');
    dump.subject = "machine function @" + dump.header.function;
    dump.key = partKey("machine", dump.header.function);
    m_state = State::MachineBody;
  } else if (startsWithAny(line, {";", "define ", "declare "}) || isLlvmLabel(line)) {
    dump.language = Language::LlvmIr;
    dump.coverage = line.starts_with("; ModuleID") ? Coverage::Module : Coverage::Fragment;
    dump.subject = dump.coverage == Coverage::Module ? "module" : "loop";
    dump.isComplete = true;
    m_state = State::LlvmBody;
    m_followsLoopComment = true;
    if (dump.coverage != Coverage::Module) continuesLlvmBody(line);
  } else if (isAliasDefinition(line)) {
    m_state = State::Aliases;
  } else if (!startsMlirOp(line)) {
    return false;
  }
  dump.offset = m_hashedTo = m_lineOffset;
  dump.firstLine = m_line;
  return true;
}

bool LogScanner::startsMlirOp(std::string_view line) {
  const OpLine op = readOpLine(line);
  if (op.symbol.empty() && !op.isModule() && languageStartedBy(line) != Language::Mlir) return false;
  Dump& dump = *m_dump;
  dump.isGeneric = line.starts_with('"');
  dump.coverage = op.isModule() ? Coverage::Module : op.symbol.empty() ? Coverage::Fragment : Coverage::Part;
  dump.subject = op.subject();
  dump.key = partKey(op.name, op.symbol);
  dump.isComplete = !opensRegion(line);
  m_isNameless = op.isModule() && op.symbol.empty();
  m_hasNamelessModule = false;
  m_unindentedRegions = 0;
  m_lastProbedLine = m_line + 8;
  m_state = dump.isComplete ? State::AfterMlirBody : State::MlirBody;
  return true;
}

bool LogScanner::continuesMlirBody(std::string_view line) {
  if (!line.starts_with('}')) {
    noteInnerPart(line);
    m_unindentedRegions += opensRegion(line);
    return line.starts_with('^') || !tellsOfCrash(line);
  }
  if (opensRegion(line)) return true;
  if (m_unindentedRegions > 0) {
    --m_unindentedRegions;
    return true;
  }
  Dump& dump = *m_dump;
  dump.isComplete = true;
  m_state = State::AfterMlirBody;
  // Before MLIR had properties, the generic form gave the symbol after the region.
  if (const std::string_view symbol = dump.isGeneric ? symbolAttribute(line) : ""; !symbol.empty()) {
    const std::string name = dump.subject;
    if (dump.coverage == Coverage::Fragment) dump.coverage = Coverage::Part;
    dump.subject = OpLine{name, symbol}.subject();
    dump.key = partKey(name, symbol);
  }
  return true;
}

bool LogScanner::continuesAfterMlirBody(std::string_view line) {
  if (line.starts_with("{-#")) {
    m_state = State::Resources;
    return true;
  }
  // Aliases after a blank line belong to whatever is printed next. A pretty call site goes on with " at".
  return m_lineOffset == m_bodyEnd + 1 && (isAliasDefinition(line) || line.starts_with(" at "));
}

bool LogScanner::continuesLlvmBody(std::string_view line) {
  if (line.starts_with("; ModuleID") || !isLlvmLine(line)) return false;
  // A loop is known by its first block after the preheader, which is its header.
  if (m_dump->coverage == Coverage::Fragment && m_followsLoopComment && !line.starts_with(';'))
    m_dump->key = partKey("loop", line.substr(0, line.find(':')));
  m_followsLoopComment = line.starts_with("; Loop:");
  if (line.starts_with('}')) m_dump->isComplete = true;
  if (line.starts_with("define ")) m_dump->isComplete = false;
  if (m_dump->coverage != Coverage::Module && startsWithAny(line, {"define ", "declare "})) noteLlvmFunction(line);
  return true;
}

void LogScanner::noteLlvmFunction(std::string_view line) {
  Dump& dump = *m_dump;
  const std::string_view symbol = llvmFunctionName(line);
  if (dump.coverage == Coverage::Part) {
    dump.innerKeys.push_back(partKey({}, symbol));
    return;
  }
  dump.coverage = Coverage::Part;
  dump.subject = "@" + std::string(symbol);
  dump.key = partKey({}, symbol);
}

void LogScanner::noteInnerPart(std::string_view line) {
  line = unindented(line);
  if (line.starts_with('%') || line.starts_with('}') || !opensRegion(line)) return;
  const OpLine op = readOpLine(line);
  if (op.symbol.empty()) {
    m_hasNamelessModule |= op.isModule();
    return;
  }
  if (std::exchange(m_isNameless, false)) m_dump->key = namelessModuleKey(op.symbol);
  if (std::exchange(m_hasNamelessModule, false)) m_dump->innerKeys.push_back(namelessModuleKey(op.symbol));
  m_dump->innerKeys.push_back(partKey(op.name, op.symbol));
}

void LogScanner::scanOutsideBody(std::string_view line) {
  if (m_state == State::Report) return scanReportLine(line);
  // Standard output is buffered, so a report's first rule may cut into a line of the final module.
  if (line.ends_with("----===")) {
    if (m_dump) endDump();
    m_stateAroundReport = std::exchange(m_state, State::Report);
    m_log.reports.emplace_back();
    return;
  }
  if (m_state == State::StrayModule) {
    const bool closes = !m_isStrayLlvm && line.starts_with('}');
    if (closes || isDiagnostic(line) || tellsOfCrash(line)) m_state = State::Messages;
    if (closes || m_state == State::StrayModule) return;
  }
  m_isStrayLlvm = line.starts_with("; ModuleID");
  const bool startsModule = m_isStrayLlvm || (opensRegion(line) && readOpLine(line).isModule());
  if (m_state == State::Messages && startsModule)
    m_state = State::StrayModule;
  else if (!isAliasDefinition(line))
    addMessage(line);
}

void LogScanner::scanReportLine(std::string_view line) {
  PassReport& report = m_log.reports.back();
  if (line.ends_with("----===")) return;
  if (report.title.empty()) {
    report.title = llvm::StringRef(line).trim(" .");
    report.isTiming = containsAny(line, {"Execution time report", "Pass execution timing report"});
    if (report.isTiming || contains(line, "Pass statistics report")) return;
    m_log.reports.pop_back();
    m_state = m_stateAroundReport;
    return scanOutsideBody(line);
  }
  if (report.text.size() < maxReport) (report.text += line) += '\n';
  if (report.isTiming ? line.ends_with(" Total") : line.empty()) m_state = m_stateAroundReport;
}

void LogScanner::addMessage(std::string_view line) {
  std::string& messages = m_log.trailingMessages;
  if (line.empty()) return;
  const bool isFull = messages.size() > maxMessagesPerDump || m_messageBytes > maxMessagesInAll;
  // The line that says what went wrong often comes after pages of debug output.
  if (isFull && (line.starts_with(' ') || messages.size() > 2 * maxMessagesPerDump ||
                 !(contains(line, "error: ") || tellsOfCrash(line)))) {
    if (m_droppedLines++ == 0) m_firstDroppedLine = m_line;
    return;
  }
  messages += line.substr(0, maxMessageLine);
  messages += line.size() > maxMessageLine ? "…\n" : "\n";
}

std::string LogScanner::takeMessages() {
  if (m_droppedLines > 0)
    m_log.trailingMessages += llvm::formatv("({0} more lines, from line {1} of the log)\n",
                                            std::exchange(m_droppedLines, 0), m_firstDroppedLine);
  m_messageBytes += m_log.trailingMessages.size();
  return std::exchange(m_log.trailingMessages, {});
}

void LogScanner::hashBodySoFar() {
  if (!m_dump || m_state == State::BeforeBody) return;
  // What an earlier block left unhashed can only be line breaks.
  for (; m_hashedTo < std::min(m_blockOffset, m_bodyEnd); ++m_hashedTo) m_hasher.add("\n");
  if (m_hashedTo >= m_bodyEnd) return;
  m_hasher.add(m_block.substr(m_hashedTo - m_blockOffset, m_bodyEnd - m_hashedTo));
  m_hashedTo = m_bodyEnd;
}

void LogScanner::endDump() {
  if (m_dump && m_dump->header.kind != HeaderKind::Ignored) {
    hashBodySoFar();
    if (m_state != State::BeforeBody) {
      const bool hasLineBreak = m_bodyEnd < m_blockOffset + m_block.size();
      m_dump->size = m_bodyEnd + hasLineBreak - m_dump->offset;
      m_dump->hash = std::exchange(m_hasher, {}).value();
    }
    m_dump->messagesBefore = takeMessages();
    m_dump->innerKeys.shrink_to_fit();
    m_dump->sortedInnerKeys = m_dump->innerKeys;
    std::ranges::sort(m_dump->sortedInnerKeys);
    m_log.dumps.push_back(std::make_shared<const Dump>(std::move(*m_dump)));
  }
  m_dump.reset();
  m_state = State::Messages;
}

void LogScanner::finish() {
  endDump();
  m_log.trailingMessages = takeMessages();
}

void LogScanner::finishIfComplete() {
  const bool endsWithBlankLine = m_bodyEnd + 1 < m_blockOffset;
  if (m_dump && m_dump->isComplete && m_state == State::AfterMlirBody && endsWithBlankLine) endDump();
}

} // namespace irscope
