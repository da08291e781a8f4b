#include "ir_model/trace/Outline.h"

#include "ir_model/syntax/Cursor.h"
#include "ir_model/trace/LineKinds.h"
#include "ir_model/trace/Lines.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

namespace irscope {
namespace {

// Aliases that refer to each other can spell out to a size exponential in their text.
constexpr unsigned maxAliasDepth = 500;
constexpr std::size_t maxSpelledBytes = std::size_t{256} << 20;

std::string_view leadingName(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, isNamePart)};
}

/// The length of the string literal that starts the text, quotes included. It ends with the line at the latest.
std::size_t literalLength(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\n') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return text.size();
}

/// The name that starts the text, without any quotes.
std::string_view leadingSymbol(std::string_view text) {
  if (!text.starts_with('"')) return leadingName(text);
  return text.substr(1, std::max<std::size_t>(literalLength(text), 2) - 2);
}

} // namespace

PartKey partKey(std::string_view opName, std::string_view symbol) {
  // Whether the dialect is written depends on the op around.
  const llvm::StringRef shortName = opName.substr(opName.rfind('.') + 1);
  return static_cast<PartKey>((llvm::xxh3_64bits(shortName) * 31 + llvm::xxh3_64bits(llvm::StringRef(symbol))) | 1);
}

PartKey namelessModuleKey(std::string_view firstSymbol) { return partKey("module around", firstSymbol); }

std::string OpLine::subject() const {
  const std::string fullName(isModule() ? "builtin.module" : name);
  return symbol.empty() ? fullName : fullName + " @" + std::string(symbol);
}

OpLine readOpLine(std::string_view line) {
  if (line.starts_with('"')) return {leadingSymbol(line), symbolAttribute(line)};
  OpLine op{leadingName(line)};
  for (std::string_view word = op.name; !word.empty(); word = leadingName(line)) {
    line = unindented(line.substr(word.size()));
    if (line.starts_with('{') && contains(line, "} @")) line.remove_prefix(line.find("} @") + 2);
    if (line.starts_with('@')) op.symbol = leadingSymbol(line.substr(1));
  }
  return op;
}

std::string_view symbolAttribute(std::string_view line) {
  constexpr std::string_view key = "sym_name = \"";
  const std::size_t at = line.find(key);
  return at == std::string_view::npos ? "" : leadingSymbol(line.substr(at + key.size() - 1));
}

std::string_view llvmFunctionName(std::string_view line) { return leadingSymbol(line.substr(line.find('@') + 1)); }

class Outline::MlirIndexer {
public:
  MlirIndexer(const SourceText& source, Index& index) : m_source(source), m_index(index) {}

  void run() {
    for (std::string_view rest = m_source.bytes(); !rest.empty();) {
      const std::string_view line = takeLine(rest);
      const std::string_view content = unindented(line);
      if (content.empty() || content.starts_with("//")) continue;
      const bool isInsideOpenPart = !m_open.empty() && line.size() - content.size() > innermost().indent;
      if (m_lastAlias && line.starts_with(' '))
        m_lastAlias->value = {m_lastAlias->value.begin(), line.end()};
      else if (!(isInsideOpenPart && content.front() == '%') && !line.starts_with(" at "))
        visit(line, content);
      trackBraces(content, line.size() - content.size());
      m_contentEnd = m_source.bytes().size() - rest.size();
    }
    while (!m_open.empty()) close();
  }

private:
  struct OpenPart {
    std::uint32_t index = 0;
    std::string_view name;
    std::size_t bracesAround = 0;
  };

  Part& innermost() { return m_index.parts[m_open.back().index]; }

  void visit(std::string_view line, std::string_view content) {
    const auto indent = static_cast<std::uint32_t>(line.size() - content.size());
    const char first = content.front();
    const bool continuesOp = first == '}' || first == '^' || first == ')' || first == '-' || content == "{";
    // Text that was written by hand, or that lost its indentation, has bodies in line with their ops.
    const auto goesOn = [&] { return continuesOp || m_braces.size() > m_open.back().bracesAround; };
    while (!m_open.empty() && innermost().indent + (goesOn() ? 0 : 1) > indent) close();
    if (first == '}')
      while (!m_open.empty() && innermost().indent == indent && m_braces.size() <= m_open.back().bracesAround) close();

    m_lastAlias = nullptr;
    if (first == '%') return;
    if (first == '}' && !m_open.empty() && innermost().indent == indent) {
      if (const std::string_view symbol = content.starts_with("})") ? symbolAttribute(content) : ""; !symbol.empty())
        innermost().key = partKey(m_open.back().name, symbol);
    } else if (isAliasDefinition(line)) {
      m_index.hasTypeAliases |= first == '!';
      m_lastAlias = &m_index.aliases[line.substr(0, leadingName(line.substr(1)).size() + 1)];
      m_lastAlias->value = unindented(line.substr(line.find('=') + 1));
    } else if (llvm::isAlpha(first) || first == '"') {
      open(line, content, indent);
    }
  }

  void trackBraces(std::string_view content, std::size_t indent) {
    if (content.front() == '}') {
      while (!m_braces.empty() && m_braces.back() > indent) m_braces.pop_back();
      if (!m_braces.empty() && m_braces.back() == indent) m_braces.pop_back();
    }
    if (opensRegion(content)) m_braces.push_back(indent);
  }

  void open(std::string_view line, std::string_view content, std::uint32_t indent) {
    const OpLine op = readOpLine(content);
    const bool hasRegion = opensRegion(content);
    if (op.symbol.empty() && !op.isModule() && !(content.starts_with('"') && hasRegion)) return;
    if (!op.symbol.empty() && hasRegion)
      for (const OpenPart& around : m_open)
        if (Part& part = m_index.parts[around.index]; part.isModule && part.key == PartKey::None)
          part.key = namelessModuleKey(op.symbol);
    m_open.push_back({static_cast<std::uint32_t>(m_index.parts.size()), op.name, m_braces.size()});
    m_index.parts.push_back({.key = op.symbol.empty() ? PartKey::None : partKey(op.name, op.symbol),
                             .lines = m_source.rangeOf(line),
                             .indent = indent,
                             .isModule = op.isModule()});
  }

  void close() {
    innermost().lines.end = m_contentEnd;
    innermost().subtreeEnd = m_index.parts.size();
    m_open.pop_back();
  }

  const SourceText& m_source;
  Index& m_index;
  std::vector<OpenPart> m_open;
  std::vector<std::size_t> m_braces; ///< The indentation of each line whose last brace is still open.
  Alias* m_lastAlias = nullptr;
  std::uint32_t m_contentEnd = 0;
};

void Outline::indexLlvm() const {
  std::vector<Part>& parts = m_index.parts;
  std::string_view previous;
  bool inBody = false;
  for (std::string_view rest = m_source->bytes(); !rest.empty();) {
    const std::string_view line = takeLine(rest);
    const bool starts = startsWithAny(line, {"define ", "declare "});
    if (starts)
      parts.push_back({.key = partKey({}, llvmFunctionName(line)),
                       .lines = m_source->rangeOf(previous.starts_with("; Function Attrs") ? previous : line),
                       .subtreeEnd = static_cast<std::uint32_t>(parts.size() + 1)});
    if (starts || inBody) parts.back().lines.end = m_source->bytes().size() - rest.size();
    inBody = starts ? line.starts_with("define ") : inBody && !line.starts_with('}');
    previous = line;
  }
}

void Outline::buildIndex() const {
  std::call_once(m_indexing, [this] {
    if (m_source->language() == Language::Mlir) MlirIndexer(*m_source, m_index).run();
    if (m_source->language() == Language::LlvmIr) indexLlvm();
    for (const auto [position, part] : llvm::enumerate(m_index.parts))
      if (part.key != PartKey::None && !(position == 0 && part.isModule)) m_index.byKey.emplace(part.key, position);
    m_isIndexed.store(true, std::memory_order_release);
  });
}

const Outline::Part* Outline::find(PartKey key) const {
  const auto found = index().byKey.find(key);
  return found == m_index.byKey.end() ? nullptr : &m_index.parts[found->second];
}

bool Outline::mayUseAliases(std::string_view text) const {
  return hasAliases() && (contains(text, '#') || (m_index.hasTypeAliases && contains(text, '!')));
}

void Outline::spellOut(std::string_view text, std::string& out) const {
  index();
  const std::lock_guard lock(m_spelling);
  spellOut(text, out, 0);
}

void Outline::spellOut(std::string_view text, std::string& out, unsigned depth) const {
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (c != '#' && c != '!') {
      at += c == '"' ? literalLength(text.substr(at)) : 1;
      continue;
    }
    const std::string_view name = text.substr(at, leadingName(text.substr(at + 1)).size() + 1);
    std::string_view spelling = spellingOf(name, depth);
    // Inside another location, a location is written without its keyword.
    const bool isAttributeValue = text.substr(0, at).ends_with("= ");
    if (spelling.starts_with("loc(") && !isAttributeValue) spelling = spelling.substr(4, spelling.size() - 5);
    out += text.substr(copied, at - copied);
    out += out.size() < SourceText::maxSize ? spelling : name;
    copied = at += name.size();
  }
  out += text.substr(copied);
}

std::string_view Outline::spellingOf(std::string_view name, unsigned depth) const {
  const auto found = m_index.aliases.find(name);
  if (found == m_index.aliases.end()) return name;
  Alias& alias = found->second;
  if (depth > 0 && (m_spelledBytes += alias.spelledOut.size()) > maxSpelledBytes) return name;
  if (alias.isBeingSpelled || depth > maxAliasDepth) return name;
  if (alias.spelledOut.empty()) {
    alias.isBeingSpelled = true;
    spellOut(alias.value, alias.spelledOut, depth + 1);
    alias.isBeingSpelled = false;
  }
  return alias.spelledOut;
}

} // namespace irscope
