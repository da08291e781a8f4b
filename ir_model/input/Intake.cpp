#include "ir_model/input/Intake.h"

#include "ir_model/support/Failure.h"
#include "ir_model/trace/Lines.h"

namespace irscope {
namespace {

bool looksBinary(std::string_view start) {
  const auto isBinary = [](unsigned char c) { return c < '\a' || (c > '\r' && c < '\x1a'); };
  return std::ranges::count_if(start.substr(0, 1024), isBinary) > 1;
}

} // namespace

llvm::Error Intake::append(std::string_view bytes) {
  if (bytes.empty()) return llvm::Error::success();
  const bool isFirst = !std::exchange(m_hasStarted, true);
  if (isFirst) m_transcoder = Transcoder::forTextStartingWith(bytes);
  if (m_transcoder) {
    bytes = m_transcoder->convert(bytes);
    m_isStoredAsIs = false;
  }
  if (isFirst && bytes.starts_with("BC\xc0\xde"))
    return failure("{0} is LLVM bitcode; turn it into text with llvm-dis", m_store->name());
  if (isFirst && looksBinary(bytes))
    return failure("{0} is a binary file, or UTF-16 without a byte-order mark; IR and pass logs are text",
                   m_store->name());

  if (isFirst) m_hasMacLineEnds = !contains(bytes, '\n') && contains(bytes.substr(0, bytes.size() - 1), '\r');
  std::string withLineFeeds;
  if (m_hasMacLineEnds) {
    std::ranges::replace_copy(bytes, std::back_inserter(withLineFeeds), '\r', '\n');
    bytes = withLineFeeds;
    m_isStoredAsIs = false;
  }

  const std::size_t firstEnd = bytes.find('\n') + 1;
  const std::size_t lastEnd = firstEnd == 0 ? 0 : bytes.rfind('\n') + 1;
  if (firstEnd > 0) {
    if (llvm::Error error = takeLines(m_partialLine.append(bytes.substr(0, firstEnd)), m_scanner)) return error;
    m_partialLine.clear();
    if (llvm::Error error = takeLines(bytes.substr(firstEnd, lastEnd - firstEnd), m_scanner)) return error;
  }
  if (m_partialLine.size() + bytes.size() > SourceText::maxSize)
    return failure("{0} has a line longer than the limit of {1} MB", m_store->name(), SourceText::maxSize >> 20);
  // Reading on would fill the disk with an endless pipe, or with a file that unpacks to any size.
  if (!hasSeenHeader() && m_scanner.bytesFed() > SourceText::maxSize)
    return failure("{0} is longer than the limit of {1} MB for IR that is not a pass log", m_store->name(),
                   SourceText::maxSize >> 20);
  m_partialLine += bytes.substr(lastEnd);
  return llvm::Error::success();
}

llvm::Error Intake::takeLines(std::string_view lines, LogScanner& scanner) {
  if (const std::optional<std::string_view> cleaned = m_cleaner.clean(lines)) {
    lines = *cleaned;
    m_isStoredAsIs = false;
  }
  if (!m_isStoredAsIs)
    if (llvm::Error error = m_store->write(scanner.bytesFed(), lines)) return error;
  scanner.feed(lines);
  return llvm::Error::success();
}

ScannedLog Intake::finishedDumps() const {
  LogScanner copy = m_scanner;
  copy.finishIfComplete();
  return std::move(copy).takeResult();
}

llvm::Expected<Intake::Contents> Intake::contentsSoFar() {
  LogScanner copy = m_scanner;
  if (llvm::Error error = takeLines(m_partialLine, copy)) return error;
  copy.finish();
  const std::uint64_t size = copy.bytesFed();
  return Contents{std::move(copy).takeResult(), size};
}

} // namespace irscope
