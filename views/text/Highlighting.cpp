#include "views/text/Highlighting.h"

#include "ir_model/syntax/Lexer.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Unicode.h>

#include <QLocale>

namespace irscope {
namespace {

/// How much of a row is split into tokens; the rest is folded or, in an unfolded row, drawn plain.
constexpr std::uint32_t foldedRowBudget = 4096;
constexpr std::uint32_t unfoldedRowBudget = 1 << 16;
/// How much of a folded constant stays in view.
constexpr std::uint32_t constantHead = 24;

bool isContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }

bool isContainerType(std::string_view word) {
  return llvm::is_contained({"tensor", "memref", "vector", "complex", "tuple"}, word);
}

bool isScalarType(llvm::StringRef word) {
  if (llvm::is_contained({"index", "none", "ptr", "void", "half", "bfloat", "float", "double", "label"}, word))
    return true;
  for (const llvm::StringRef prefix : {"i", "si", "ui", "f", "bf", "tf"})
    if (word.size() > prefix.size() && word.starts_with(prefix) && llvm::isDigit(word[prefix.size()])) return true;
  return false;
}

Style styleOf(const Token& token, Language language) {
  switch (token.kind) {
  case TokenKind::Value: return Style::Value;
  case TokenKind::Block: return Style::Block;
  case TokenKind::Symbol: return Style::Symbol;
  case TokenKind::Attribute: return Style::Attribute;
  case TokenKind::Type: return language == Language::Mlir ? Style::Type : Style::Attribute;
  case TokenKind::Number: return Style::Number;
  case TokenKind::String: return Style::String;
  case TokenKind::Comment: return Style::Comment;
  case TokenKind::Word: break;
  default: return Style::Punctuation;
  }
  if (isContainerType(token.text) || isScalarType(token.text)) return Style::Type;
  if (language != Language::MachineIr) return Style::Plain;
  if (token.text.starts_with("bb.")) return Style::Block;
  if (token.text.starts_with('$')) return Style::Value;
  return token.text.size() > 1 && llvm::isUpper(token.text[0]) && llvm::isUpper(token.text[1]) ? Style::OpName
                                                                                               : Style::Plain;
}

Span labelled(ByteRange source, Style style, std::uint8_t depth, QString label) {
  const auto width = static_cast<std::uint32_t>(label.size());
  return {source, style, depth, std::move(label), width};
}

class RowHighlighter {
public:
  RowHighlighter(const Snapshot& snapshot, ByteRange row, Abridgement abridgement)
      : m_snapshot(snapshot), m_language(snapshot.source().language()), m_row(row), m_abridgement(abridgement),
        m_budget(abridgement.constants ? foldedRowBudget : unfoldedRowBudget) {}

  void split(std::span<const ByteRange> constants);
  void markOps(std::span<const OpId> ops);
  void markGroups();
  std::vector<Span> finish();

private:
  std::string_view textOf(const Span& span) const { return m_snapshot.text(span.source); }
  std::uint32_t characterStart(std::uint32_t offset) const;
  bool startsComment(const Token& token) const;
  bool lex(ByteRange piece);
  void addWords(ByteRange comment);
  void addUnsplit(ByteRange range, Style style);
  std::size_t groupEnd(std::size_t open) const;
  void merge(std::size_t first, std::size_t last, Style style, const QString& label);
  void markLocation(std::size_t first, std::size_t last);
  void markType(std::size_t open);

  const Snapshot& m_snapshot;
  Language m_language;
  ByteRange m_row;
  Abridgement m_abridgement;
  std::uint32_t m_budget;
  int m_depth = 0;
  bool m_inComment = false;
  std::vector<Span> m_spans;
};

std::uint32_t RowHighlighter::characterStart(std::uint32_t offset) const {
  const std::string_view bytes = m_snapshot.source().bytes();
  for (int back = 0; back < 3 && offset > m_row.begin && isContinuationByte(bytes[offset]); ++back) --offset;
  return offset;
}

bool RowHighlighter::startsComment(const Token& token) const {
  if (m_language == Language::Mlir) return token.kind == TokenKind::Comment;
  return token.text == ";" || (m_language == Language::MachineIr && m_spans.empty() && token.text.starts_with('#'));
}

/// False if the budget ran out, in which case the rest of the row has been dealt with.
bool RowHighlighter::lex(ByteRange piece) {
  const bool fits = piece.size() <= m_budget;
  if (!fits) piece.end = std::max(piece.begin, characterStart(piece.begin + m_budget));
  m_budget -= piece.size();
  Lexer lexer(m_snapshot.text(piece));
  while (const Token token = lexer.nextOrComment()) {
    const ByteRange range = m_snapshot.source().rangeOf(token.text);
    m_inComment = m_inComment || startsComment(token);
    if (m_inComment) {
      addWords({range.begin, piece.end});
      break;
    }
    Style style = styleOf(token, m_language);
    if (m_language == Language::MachineIr && !m_spans.empty() && textOf(m_spans.back()) == "$")
      style = m_spans.back().style = Style::Value;
    m_spans.push_back({range, style, static_cast<std::uint8_t>(std::clamp(m_depth, 0, 255)), {}, range.size()});
    m_spans.back().isComma = token.text == ",";

    if (token.kind == TokenKind::Open) ++m_depth;
    if (token.kind == TokenKind::Close && m_depth > 0) --m_depth;
  }
  if (!fits) addUnsplit({piece.end, m_row.end}, m_inComment ? Style::Comment : Style::Plain);
  return fits;
}

/// A span for each, so that lines break between them.
void RowHighlighter::addWords(ByteRange comment) {
  for (const llvm::StringRef word : llvm::split(m_snapshot.text(comment), ' '))
    if (!word.empty())
      m_spans.push_back(
          {m_snapshot.source().rangeOf(word), Style::Comment, 0, {}, static_cast<std::uint32_t>(word.size())});
}

void RowHighlighter::addUnsplit(ByteRange range, Style style) {
  const auto depth = static_cast<std::uint8_t>(std::clamp(m_depth, 0, 255));
  if (m_abridgement.constants) {
    const QString size = QLocale::c().formattedDataSize(range.size(), 1, QLocale::DataSizeSIFormat);
    m_spans.push_back(labelled(range, Style::Folded, depth, " … " + size + ' '));
  } else {
    m_spans.push_back({range, style, depth, {}, range.size()});
  }
}

void RowHighlighter::split(std::span<const ByteRange> constants) {
  std::uint32_t at = m_row.begin;
  for (const ByteRange& constant : constants) {
    if (!m_abridgement.constants && constant.size() < unfoldedRowBudget / 4) continue;
    const std::uint32_t cut = characterStart(constant.begin + constantHead);
    if (!lex({at, constant.begin})) return;
    const int depth = m_depth;
    if (!lex({constant.begin, cut})) return;
    addUnsplit({cut, constant.end}, Style::String);
    m_depth = depth;
    at = constant.end;
  }
  lex({at, m_row.end});
}

void RowHighlighter::markOps(std::span<const OpId> ops) {
  const auto spansFrom = [this](std::uint32_t offset) {
    return std::ranges::lower_bound(m_spans, offset, {}, [](const Span& span) { return span.source.begin; });
  };
  for (const OpId id : ops) {
    const Op& op = m_snapshot.op(id);
    for (auto span = spansFrom(op.nameText.begin); span != m_spans.end() && span->source.end <= op.nameText.end; ++span)
      if (!span->label) span->style = Style::OpName;
    const auto location = spansFrom(op.locationBegin);
    const auto end = spansFrom(op.text.end);
    if (location < end) markLocation(location - m_spans.begin(), end - m_spans.begin() - 1);
  }
  const bool isLabel = m_language == Language::LlvmIr && m_spans.size() > 1 && m_spans[0].source.begin == m_row.begin &&
                       textOf(m_spans[1]) == ":";
  if (isLabel) m_spans[0].style = Style::Block;
}

/// The span that closes the bracket at `open`, or the last of the row.
std::size_t RowHighlighter::groupEnd(std::size_t open) const {
  std::size_t last = open;
  while (last + 1 < m_spans.size() && m_spans[last + 1].depth > m_spans[open].depth) ++last;
  return last;
}

void RowHighlighter::merge(std::size_t first, std::size_t last, Style style, const QString& label) {
  m_spans[first] =
      labelled({m_spans[first].source.begin, m_spans[last].source.end}, style, m_spans[first].depth, label);
  m_spans.erase(m_spans.begin() + first + 1, m_spans.begin() + last + 1);
}

void RowHighlighter::markLocation(std::size_t first, std::size_t last) {
  if (m_abridgement.locations && first > 0 && textOf(m_spans[first - 1]) != "=") {
    m_spans[first].source.begin = m_spans[first - 1].source.end;
    merge(first, last, Style::Comment, "");
    return;
  }
  for (std::size_t index = first; index <= last; ++index)
    if (!m_spans[index].label) m_spans[index].style = Style::Comment;
}

void RowHighlighter::markType(std::size_t open) {
  const std::size_t last = groupEnd(open);
  const int inside = m_spans[open].depth + 1;
  // The shape and the element type take the type's colour; layouts and memory spaces keep their own.
  std::size_t comma = open;
  for (; comma < last && !(m_spans[comma].depth == inside && textOf(m_spans[comma]) == ","); ++comma)
    if (!m_spans[comma].label) m_spans[comma].style = Style::Type;
  if (textOf(m_spans[last]) != ">") return;
  m_spans[last].style = Style::Type;
  if (!m_abridgement.types) return;

  constexpr std::uint32_t longestShape = 32;
  constexpr std::uint32_t longestRest = 14;
  const std::uint32_t end = m_spans[last].source.begin;
  if (m_spans[comma].source.begin - m_spans[open].source.end > longestShape && open + 1 < last)
    merge(open + 1, last - 1, Style::Folded, "…");
  else if (comma + 1 < last && end - m_spans[comma].source.end > longestRest)
    merge(comma + 1, last - 1, Style::Folded, "…");
}

void RowHighlighter::markGroups() {
  if (m_language != Language::Mlir) return;
  for (std::size_t index = 0; index + 1 < m_spans.size(); ++index) {
    const std::string_view text = textOf(m_spans[index]);
    const std::string_view next = textOf(m_spans[index + 1]);
    if (m_spans[index].style == Style::Plain && text == "loc" && next == "(")
      markLocation(index, groupEnd(index + 1));
    else if (m_spans[index].style == Style::Type && next == "<" && (isContainerType(text) || text.starts_with('!')))
      markType(index + 1);
  }
}

/// Gives text outside ASCII spans of its own, as its bytes are not its columns.
std::vector<Span> RowHighlighter::finish() {
  if (m_row.size() <= foldedRowBudget && llvm::isASCII(m_snapshot.text(m_row))) return std::move(m_spans);
  constexpr std::uint32_t longestRun = 24;
  const std::string_view bytes = m_snapshot.source().bytes();
  std::vector<Span> spans;
  for (const Span& span : m_spans) {
    if (span.label || span.width > unfoldedRowBudget) {
      spans.push_back(span);
      continue;
    }
    // Outside strings, the lexer may have cut a character into its bytes.
    for (std::uint32_t at = std::max(span.source.begin, spans.empty() ? 0 : spans.back().source.end);
         at < span.source.end;) {
      const bool isAscii = llvm::isASCII(bytes[at]);
      ByteRange run{at, at + 1};
      while (run.end < span.source.end && llvm::isASCII(bytes[run.end]) == isAscii &&
             (isAscii || run.size() < longestRun))
        ++run.end;
      while (!isAscii && run.end < m_row.end && run.size() < longestRun + 4 && isContinuationByte(bytes[run.end]))
        ++run.end;
      spans.push_back({run, span.style, span.depth, {}, run.size()});
      if (!isAscii) {
        spans.back() = labelled(run, span.style, span.depth, toQString(m_snapshot.text(run)));
        if (const int width = llvm::sys::unicode::columnWidthUTF8(m_snapshot.text(run)); width > 0)
          spans.back().width = width;
      }
      at = run.end;
    }
  }
  return spans;
}

} // namespace

QColor colourOf(Style style, const Theme& theme) {
  const auto pick = [&theme](QRgb light, QRgb dark) { return QColor(theme.isDark ? dark : light); };
  switch (style) {
  case Style::Plain: return theme.text;
  case Style::Punctuation: return pick(0x4d5560, 0xaab2bd);
  case Style::OpName: return pick(0x0b4ea2, 0x7cb8fa);
  case Style::Value: return pick(0x7a33a3, 0xd2a8f5);
  case Style::Block:
  case Style::Symbol: return pick(0xa8245e, 0xf59ac0);
  case Style::Attribute: return pick(0x7d5400, 0xdfbf6f);
  case Style::Type: return pick(0x0a6670, 0x6ccfd6);
  case Style::Number: return pick(0xa63c06, 0xf2a272);
  case Style::String: return pick(0x2c6a1a, 0xa2d287);
  case Style::Comment:
  case Style::Folded: break;
  }
  return theme.faintText;
}

std::vector<Span> highlight(const Snapshot& snapshot, ByteRange row, std::span<const OpId> ops,
                            std::span<const ByteRange> constants, Abridgement abridgement) {
  RowHighlighter highlighter(snapshot, row, abridgement);
  highlighter.split(constants);
  highlighter.markOps(ops);
  highlighter.markGroups();
  return highlighter.finish();
}

} // namespace irscope
