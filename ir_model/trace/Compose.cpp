#include "ir_model/trace/Compose.h"

#include "ir_model/support/Failure.h"
#include "ir_model/syntax/Lexer.h"
#include "ir_model/trace/LineKinds.h"
#include "ir_model/trace/Lines.h"

#include <llvm/ADT/StringExtras.h>

namespace irscope {

class Composition::Builder {
public:
  Builder(std::span<const Excerpt> newer, std::vector<Segment>& segments) : m_segments(segments) {
    for (const auto [position, excerpt] : llvm::enumerate(newer)) {
      const std::vector<Part>& parts = excerpt.outline->parts();
      const auto add = [&](const Part& part) {
        const auto [entry, isNew] = m_replacements.try_emplace(part.key);
        if (isNew) m_order.emplace_back(excerpt.rank, part.key);
        entry->second = {excerpt.outline.get(), &part, position + 1};
      };
      if (excerpt.only == PartKey::None) {
        for (std::uint32_t at = 0; at < parts.size(); at = parts[at].subtreeEnd)
          if (parts[at].key != PartKey::None) add(parts[at]);
      } else if (const Part* part = excerpt.outline->find(excerpt.only)) {
        add(*part);
      }
    }
    std::ranges::stable_sort(m_order, {}, &std::pair<std::uint32_t, PartKey>::first);
    for (const auto& [key, replacement] : m_replacements)
      markPlaced(partsInside(*replacement.outline, *replacement.part), key);
  }

  void buildPart(const Outline& outline, PartKey key) {
    if (const Part* part = outline.find(key))
      emit(outline, part->lines, partsInside(outline, *part), 0, -static_cast<int>(part->indent));
  }

  void buildModule(const Outline& outline) {
    const std::string_view text = outline.source()->bytes();
    std::span<const Part> parts = outline.parts();
    const auto size = static_cast<std::uint32_t>(text.size());
    std::uint32_t closing = size;
    if (!parts.empty() && parts[0].isModule && parts[0].subtreeEnd == parts.size()) {
      const std::size_t brace = text.substr(0, parts[0].lines.end).rfind("\n}");
      parts = parts.subspan(1);
      const auto endsBefore = [&](const Part& part) { return part.lines.end <= brace + 1; };
      if (brace != std::string_view::npos && std::ranges::all_of(parts, endsBefore)) closing = brace + 1;
    }
    markPlaced(parts);
    emit(outline, {0, closing}, parts, 0, 0);
    emitUnplaced(closing < size ? 2 : 0);
    emit(outline, {closing, size}, {}, 0, 0);
  }

  void buildNewModule(Language language) {
    if (language != Language::Mlir) return emitUnplaced(0);
    m_segments.push_back({nullptr, "module {\n"});
    emitUnplaced(2);
    m_segments.push_back({nullptr, "}\n"});
  }

private:
  using Part = Outline::Part;

  struct Replacement {
    const Outline* outline = nullptr;
    const Part* part = nullptr;
    std::size_t age = 0; ///< Higher is newer; the base is 0.
    bool hasPlace = false;
    bool isEmitted = false;
  };

  static std::span<const Part> partsInside(const Outline& outline, const Part& part) {
    return {&part + 1, outline.parts().data() + part.subtreeEnd};
  }

  void markPlaced(std::span<const Part> parts, PartKey except = PartKey::None) {
    for (const Part& part : parts)
      if (const auto found = m_replacements.find(part.key); found != m_replacements.end() && part.key != except)
        found->second.hasPlace = true;
  }

  void emit(const Outline& outline, ByteRange range, std::span<const Part> parts, std::size_t age, int addedIndent) {
    const auto copyUpTo = [&](std::uint32_t end) {
      if (range.begin < end) m_segments.push_back({&outline, outline.source()->slice({range.begin, end}), addedIndent});
    };
    for (const Part& part : parts) {
      const auto found = m_replacements.find(part.key);
      if (part.lines.begin < range.begin || found == m_replacements.end()) continue;
      if (found->second.age <= age || found->second.isEmitted) continue;
      copyUpTo(part.lines.begin);
      emitReplacement(found->second, static_cast<int>(part.indent) + addedIndent);
      range.begin = part.lines.end;
    }
    copyUpTo(range.end);
  }

  void emitReplacement(Replacement& replacement, int indent) {
    replacement.isEmitted = true;
    const Part& part = *replacement.part;
    emit(*replacement.outline, part.lines, partsInside(*replacement.outline, part), replacement.age,
         indent - static_cast<int>(part.indent));
  }

  void emitUnplaced(int indent) {
    for (const auto& [rank, key] : m_order) {
      Replacement& replacement = m_replacements.at(key);
      if (replacement.hasPlace) continue;
      if (replacement.outline->source()->language() != Language::Mlir && !m_segments.empty())
        m_segments.push_back({nullptr, "\n"});
      emitReplacement(replacement, indent);
    }
  }

  std::vector<Segment>& m_segments;
  std::unordered_map<PartKey, Replacement> m_replacements;
  std::vector<std::pair<std::uint32_t, PartKey>> m_order;
};

Composition::Composition(Excerpt base, std::vector<Excerpt> newer)
    : m_base(std::move(base)), m_newer(std::move(newer)),
      m_newest((m_newer.empty() ? m_base : m_newer.back()).outline->source()) {
  if (m_newer.empty() && m_base.only == PartKey::None) {
    m_segments.push_back({m_base.outline.get(), m_newest->bytes()});
    return;
  }
  Builder builder(m_newer, m_segments);
  if (!m_base.outline)
    builder.buildNewModule(language());
  else if (m_base.only == PartKey::None)
    builder.buildModule(*m_base.outline);
  else
    builder.buildPart(*m_base.outline, m_base.only);
}

namespace {

void appendSegment(const Composition::Segment& segment, bool spellOutAliases, std::string& out) {
  if (segment.addedIndent == 0 && !spellOutAliases) {
    out += segment.lines;
    if (!out.ends_with('\n')) out += '\n';
    return;
  }
  for (std::string_view rest = segment.lines; !rest.empty(); out += '\n') {
    std::string_view line = takeLine(rest);
    if (segment.addedIndent > 0 && !line.empty() && !line.starts_with(" at ")) out.append(segment.addedIndent, ' ');
    if (segment.addedIndent < 0 && !line.starts_with(" at "))
      line.remove_prefix(std::min<std::size_t>(-segment.addedIndent, line.size() - unindented(line).size()));
    if (spellOutAliases && segment.outline->mayUseAliases(line))
      segment.outline->spellOut(line, out);
    else
      out += line;
  }
}

} // namespace

llvm::Expected<SourceTextPtr> Composition::text() const {
  if (m_newer.empty() && m_base.only == PartKey::None) return m_newest;
  if (m_segments.empty()) return failure("the dump that should hold this function does not have it");

  const Outline* withDefinitions = m_base.only == PartKey::None ? m_base.outline.get() : nullptr;
  SourceText::Provenance provenance{m_newest->name(), language()};
  std::size_t size = 0;
  for (const Segment& segment : m_segments) size += segment.lines.size();
  std::string text;
  text.reserve(size + size / 16);
  for (const Segment& segment : m_segments) {
    if (segment.outline) {
      const SourceText& source = *segment.outline->source();
      const std::uint32_t offset = source.rangeOf(segment.lines).begin;
      const auto& origins = source.provenance().origins;
      // Asking for a position indexes every row, which the start of a dump does not need.
      const std::uint64_t line = offset == 0 && !origins.empty() ? origins[0].line : source.positionAt(offset).line;
      if (provenance.origins.empty() && !text.empty())
        provenance.origins.push_back({0, std::max<std::uint64_t>(line, 2) - 1});
      provenance.origins.push_back({static_cast<std::uint32_t>(text.size()), line});
    }
    appendSegment(segment, segment.outline && segment.outline != withDefinitions, text);
    if (text.size() > SourceText::maxSize)
      return failure("the composed module is longer than the limit of {0} MB", SourceText::maxSize >> 20);
  }
  return SourceText::fromString(std::move(text), std::move(provenance));
}

namespace {

/// The lines of a composition that say something about the IR, without their indentation.
class SignificantLines {
public:
  explicit SignificantLines(const Composition& composition)
      : m_segments(composition.segments()), m_isMlir(composition.language() == Language::Mlir) {}

  /// Empty at the end.
  std::string_view next() {
    while (m_spelledRest.empty()) {
      if (m_rest.empty()) {
        if (m_segments.empty()) return {};
        m_outline = m_segments.front().outline;
        m_rest = m_segments.front().lines;
        m_segments = m_segments.subspan(1);
        m_startsSegment = true;
      }
      const std::string_view line = takeLine(m_rest);
      m_inAlias = m_isMlir && (isAliasDefinition(line) || (m_inAlias && line.starts_with(' ')));
      const std::string_view content = unindented(line);
      if (m_inAlias || content.empty() || content.starts_with("//")) continue;
      if (!m_outline || !m_outline->mayUseAliases(content)) return content;
      m_spelled.clear();
      m_outline->spellOut(content, m_spelled);
      m_spelledRest = m_spelled;
    }
    return unindented(takeLine(m_spelledRest));
  }

  /// Moves both past lines that are equal but for indentation and that use no alias. Most are, and this loop is
  /// several times quicker than taking them one by one.
  static void skipEqualLines(SignificantLines& a, SignificantLines& b) {
    if (!a.isInPlainText() || !b.isInPlainText()) return;
    const Outline* withAliases[] = {a.m_outline->hasAliases() ? a.m_outline : nullptr,
                                    b.m_outline->hasAliases() ? b.m_outline : nullptr};
    while (a.m_rest.starts_with(' ')) {
      const std::string_view left = unindented(a.m_rest);
      const std::string_view right = unindented(b.m_rest);
      const std::string_view line = left.substr(0, left.find('\n') + 1);
      if (line.empty() || !right.starts_with(line)) return;
      for (const Outline* outline : withAliases)
        if (outline && outline->mayUseAliases(line)) return;
      a.m_rest = left.substr(line.size());
      b.m_rest = right.substr(line.size());
    }
  }

  /// True once after each move to another segment.
  bool takeSegmentStart() { return std::exchange(m_startsSegment, false); }

private:
  bool isInPlainText() const { return m_isMlir && m_outline && !m_inAlias && m_spelledRest.empty(); }

  std::span<const Composition::Segment> m_segments;
  bool m_isMlir;
  const Outline* m_outline = nullptr;
  std::string_view m_rest;
  std::string m_spelled;
  std::string_view m_spelledRest;
  bool m_inAlias = false;
  bool m_startsSegment = false;
};

/// Checks that names correspond one to one.
class Renaming {
public:
  bool admits(llvm::StringRef a, llvm::StringRef b) {
    return m_forward.try_emplace(a, b).first->second == b && m_backward.try_emplace(b, a).first->second == a;
  }

private:
  llvm::StringMap<std::string> m_forward;
  llvm::StringMap<std::string> m_backward;
};

bool isSameMlirLine(llvm::StringRef a, llvm::StringRef b, Renaming* values) {
  a.consume_front("builtin.");
  b.consume_front("builtin.");
  for (Lexer left(a), right(b);;) {
    Token x = left.next();
    Token y = right.next();
    if (y.text == "<" && isMnemonic(x.text))
      x = left.next();
    else if (x.text == "<" && isMnemonic(y.text))
      y = right.next();
    if (x.kind != y.kind) return false;
    if (!x) return true;
    if (!values || x.kind != TokenKind::Value) {
      if (x.text != y.text) return false;
      continue;
    }
    const auto [xName, xResult] = llvm::StringRef(x.text).split('#');
    const auto [yName, yResult] = llvm::StringRef(y.text).split('#');
    if (xResult != yResult || !values->admits(xName, yName)) return false;
  }
}

bool isSameLlvmLine(llvm::StringRef a, llvm::StringRef b, Renaming& numbers) {
  while (!a.empty() && !b.empty() && a.front() == b.front()) {
    const bool isNumbered = a.front() == '!' || a.front() == '#';
    const auto length = [&](llvm::StringRef text) {
      return 1 + (isNumbered ? text.drop_front().take_while(llvm::isDigit).size() : 0);
    };
    const std::size_t inA = length(a);
    const std::size_t inB = length(b);
    if (isNumbered && !numbers.admits(a.take_front(inA), b.take_front(inB))) return false;
    a = a.drop_front(inA);
    b = b.drop_front(inB);
  }
  return a.empty() && b.empty();
}

} // namespace

bool isSameIr(const Composition& a, const Composition& b) {
  if (a.language() != b.language()) return false;
  SignificantLines left(a);
  SignificantLines right(b);
  Renaming renaming;
  std::optional<bool> isRenumbered;
  while (true) {
    const std::string_view x = left.next();
    const std::string_view y = right.next();
    if (x.empty() || y.empty()) return x == y;
    // Generic form numbers values across the module, and so does a printer that notes their users.
    if (!isRenumbered) isRenumbered = y.starts_with('"');
    if (!*isRenumbered && x != y) isRenumbered = notesUsers(y);
    const bool leftMoved = left.takeSegmentStart();
    if (right.takeSegmentStart() || leftMoved) renaming = {};
    const bool isSame = a.language() != Language::Mlir ? isSameLlvmLine(x, y, renaming)
                        : *isRenumbered                ? isSameMlirLine(x, y, &renaming)
                                                       : x == y || isSameMlirLine(x, y, nullptr);
    if (!isSame) return false;
    if (!*isRenumbered) SignificantLines::skipEqualLines(left, right);
  }
}

} // namespace irscope
