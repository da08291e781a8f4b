#include "ir_model/input/Cleaning.h"

#include "ir_model/trace/Lines.h"

#include <llvm/ADT/StringExtras.h>

#include <re2/re2.h>

namespace irscope {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view utf8Mark = "\xef\xbb\xbf";
constexpr std::string_view noBreakSpace = "\xc2\xa0";

/// The line without a leading time, as GitHub, GitLab, Azure, Jenkins, Docker and `ts` write it.
std::string_view withoutTimestamp(std::string_view line) {
  static const RE2 timestamp(R"((?:\[(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\])"
                             R"(|(?:\d{4}-\d\d-\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d(?:[.,]\d+)?)"
                             R"((?:Z \d\d[OE]\+?|Z|[+-]\d\d:?\d\d)?)(?:[ \t]|$))",
                             RE2::Latin1);
  if (line.empty() || !(llvm::isDigit(line[0]) || line[0] == '[' || llvm::isUpper(line[0]))) return line;
  re2::StringPiece rest(line.data(), line.size());
  RE2::Consume(&rest, timestamp);
  return {rest.data(), rest.size()};
}

void removeEscapes(std::string& line) {
  static const RE2 escape(R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z]))", RE2::Latin1);
  RE2::GlobalReplace(&line, escape, "");
}

/// Pages and chat programs indent with no-break spaces. Those in string literals are the program's own.
void appendWithPlainSpaces(std::string_view line, std::string& out) {
  for (bool inString = false; !line.empty(); line.remove_prefix(1)) {
    const bool isNoBreakSpace = !inString && line.starts_with(noBreakSpace);
    if (isNoBreakSpace) line.remove_prefix(1);
    inString ^= line.front() == '"' && !out.ends_with('\\');
    out += isNoBreakSpace ? ' ' : line.front();
  }
}

} // namespace

std::unique_ptr<Transcoder> Transcoder::forTextStartingWith(std::string_view bytes) {
  static constexpr std::pair<std::string_view, const char*> marks[] = {{"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                                       {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                                       {"\xff\xfe", "UTF-16LE"},
                                                                       {"\xfe\xff", "UTF-16BE"},
                                                                       {utf8Mark, "UTF-8"}};
  for (const auto& [mark, encoding] : marks)
    if (bytes.starts_with(mark)) return std::make_unique<Transcoder>(encoding, mark == utf8Mark ? 1 : mark.size());
  return nullptr;
}

std::string_view Transcoder::convert(std::string_view bytes) {
  m_input += bytes;
  m_output.resize(m_input.size() * 2);
  char* in = m_input.data();
  char* out = m_output.data();
  std::size_t inLeft = m_input.size();
  std::size_t outLeft = m_output.size();
  while (::iconv(m_converter.get(), &in, &inLeft, &out, &outLeft) == static_cast<std::size_t>(-1) && errno == EILSEQ) {
    const std::size_t skipped = std::min(inLeft, m_unitSize);
    in += skipped;
    inLeft -= skipped;
    *out++ = '?';
    --outLeft;
  }
  m_input.erase(0, m_input.size() - inLeft);
  std::string_view text(m_output.data(), out);
  if (std::exchange(m_atStart, false) && text.starts_with(utf8Mark)) text.remove_prefix(utf8Mark.size());
  return text;
}

/// Looks at each of the first lines, where text may have been pasted above the log, and then at one line a block.
bool LineCleaner::looksTimestamped(std::string_view lines) {
  constexpr std::size_t thoroughLines = 200;
  while (!m_hasTimestamps && !lines.empty()) {
    const std::string_view line = takeLine(lines);
    m_hasTimestamps = withoutTimestamp(line).size() != line.size();
    if (++m_linesProbed > thoroughLines) break;
  }
  return m_hasTimestamps;
}

std::optional<std::string_view> LineCleaner::clean(std::string_view lines) {
  const bool hasEscapes = contains(lines, '\x1b');
  const bool hasNoBreakSpaces = contains(lines, noBreakSpace);
  if (!looksTimestamped(lines) && !hasEscapes && !hasNoBreakSpaces && !contains(lines, '\r')) return std::nullopt;

  const std::size_t originalSize = lines.size();
  std::string plain;
  if (hasEscapes) {
    removeEscapes(plain.assign(lines));
    lines = plain;
    looksTimestamped(lines);
  }
  const bool endsWithBreak = lines.ends_with('\n');
  m_output.clear();
  while (!lines.empty()) {
    std::string_view line = takeLine(lines);
    while (line.ends_with('\r')) line.remove_suffix(1);
    if (m_hasTimestamps) line = withoutTimestamp(line);
    if (hasNoBreakSpaces)
      appendWithPlainSpaces(line, m_output);
    else
      m_output += line;
    if (endsWithBreak || !lines.empty()) m_output += '\n';
  }
  if (m_output.size() == originalSize) return std::nullopt;
  return m_output;
}

} // namespace irscope
