#include "ir_model/find/Pattern.h"

#include "ir_model/reader/Reader.h"
#include "ir_model/support/Failure.h"
#include "ir_model/syntax/Cursor.h"

#include <re2/re2.h>

namespace irscope {
namespace {

constexpr CharSet isResultListPart("%_$.-:, ", true);

/// The printer leaves these dialects out where it can: `func.return` is written `return`.
std::string_view withoutDefaultDialect(std::string_view name) {
  for (const std::string_view dialect : {"func.", "builtin."})
    if (name.starts_with(dialect) && !name.ends_with('*')) return name.substr(dialect.size());
  return name;
}

/// True if only indentation and a list of results come before `at` on its line.
bool isOpNamePosition(const char* begin, const char* at) {
  const auto skipBack = [&](const CharSet& set) {
    while (at > begin && set(at[-1])) --at;
  };
  skipBack(isBlank);
  if (at > begin && at[-1] == '=') {
    const char* equals = --at;
    skipBack(isResultListPart);
    if (Cursor{at, equals}.skipTrivia().peek() != '%') return false;
    skipBack(isBlank);
  }
  return at == begin || at[-1] == '\n';
}

} // namespace

llvm::Expected<Pattern> Pattern::compile(PatternKind kind, std::string text) {
  if (text.empty()) return failure("there is nothing to search for");
  if (kind == PatternKind::OpName) {
    const std::string_view stem = llvm::StringRef(text).drop_back(text.ends_with('*'));
    if (stem.empty() || !std::ranges::all_of(stem, isWordPart))
      return failure("'{0}' is not an op name such as linalg.generic or linalg.*", text);
    return Pattern(std::move(text), nullptr);
  }
  RE2::Options options(RE2::Quiet);
  options.set_never_nl(true);
  options.set_never_capture(true);
  options.set_literal(kind == PatternKind::Text);
  if (const RE2 asTyped(text, options); !asTyped.ok()) return failure("bad regular expression: {0}", asTyped.error());
  return Pattern({}, std::make_shared<const RE2>(kind == PatternKind::Text ? text : "(?m)" + text, options));
}

std::uint64_t Pattern::countIn(const SourceTextPtr& source) const {
  if (m_regex) return countMatches(source->bytes());
  if (source->language() == Language::Mlir) return countMlirOps(source->bytes());
  const SnapshotPtr snapshot = readSnapshot(source);
  return std::ranges::count_if(snapshot->ops(), [&](OpId op) { return matchesName(snapshot->name(op)); });
}

bool Pattern::matches(const Snapshot& snapshot, OpId op) const {
  if (!m_regex) return matchesName(snapshot.name(op));
  llvm::SmallVector<std::string_view, 2> pieces = snapshot.ownText(op);
  pieces.front() = snapshot.text({snapshot.op(op).text.begin, snapshot.source().rangeOf(pieces.front()).end});
  pieces.back() = snapshot.text({snapshot.source().rangeOf(pieces.back()).begin, snapshot.op(op).text.end});
  return std::ranges::any_of(pieces, [this](std::string_view piece) { return countMatches(piece) > 0; });
}

bool Pattern::matchesName(std::string_view written) const {
  if (m_name.ends_with('*')) return written.starts_with(std::string_view(m_name).substr(0, m_name.size() - 1));
  return written == m_name || written == withoutDefaultDialect(m_name);
}

/// A printer starts each op on a line of its own, so looking around each occurrence of the name is enough, and an
/// order of magnitude faster than reading the IR.
std::uint64_t Pattern::countMlirOps(std::string_view text) const {
  const std::string_view needle = llvm::StringRef(withoutDefaultDialect(m_name)).drop_back(m_name.ends_with('*'));
  std::uint64_t count = 0;
  Cursor cursor{text.data(), text.data() + text.size()};
  while (const void* found = ::memmem(cursor.at, cursor.end - cursor.at, needle.data(), needle.size())) {
    const char* start = cursor.at = static_cast<const char*>(found);
    while (start > text.data() && isWordPart(start[-1])) --start;
    cursor.take(isWordPart);
    const bool isQuoted = start > text.data() && start[-1] == '"' && cursor.rest().starts_with("\"(");
    count += matchesName({start, cursor.at}) && isOpNamePosition(text.data(), start - isQuoted);
  }
  return count;
}

std::uint64_t Pattern::countMatches(std::string_view text) const {
  const re2::StringPiece whole(text.data(), text.size());
  std::uint64_t count = 0;
  re2::StringPiece match;
  for (std::size_t at = 0; at < text.size() && m_regex->Match(whole, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    count += !match.empty();
    at = match.data() - text.data() + std::max<std::size_t>(match.size(), 1);
  }
  return count;
}

} // namespace irscope
