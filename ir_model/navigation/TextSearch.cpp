#include "ir_model/navigation/TextSearch.h"

#include "ir_model/support/Failure.h"

#include <llvm/ADT/StringExtras.h>

#include <re2/re2.h>

namespace irscope {
namespace {

/// Searched in one go; the search can be stopped between two.
constexpr std::size_t pieceSize = 1 << 22;

bool hasCapital(const SearchQuery& query) {
  for (std::size_t index = 0; index < query.pattern.size(); ++index) {
    // `\S` and its like are not letters.
    if (query.isRegex && query.pattern[index] == '\\')
      ++index;
    else if (llvm::isUpper(query.pattern[index]))
      return true;
  }
  return false;
}

} // namespace

llvm::Expected<std::vector<ByteRange>> searchText(const SourceText& source, const SearchQuery& query,
                                                  const std::stop_token& stop) {
  RE2::Options options(RE2::Quiet);
  options.set_never_nl(true);
  options.set_literal(!query.isRegex);
  options.set_case_sensitive(hasCapital(query));
  if (const RE2 asTyped(query.pattern, options); !asTyped.ok()) return failure("{0}", asTyped.error());
  const RE2 regex(query.isRegex ? "(?m)" + query.pattern : query.pattern, options);

  std::vector<ByteRange> matches;
  for (std::string_view rest = source.bytes(); !rest.empty() && !stop.stop_requested();) {
    const std::string_view piece = rest.substr(0, rest.find('\n', pieceSize));
    rest.remove_prefix(piece.size());
    const re2::StringPiece text(piece.data(), piece.size());
    re2::StringPiece match;
    for (std::size_t at = 0; at < piece.size() && regex.Match(text, at, piece.size(), RE2::UNANCHORED, &match, 1);) {
      at = (match.data() - piece.data()) + std::max<std::size_t>(match.size(), 1);
      if (!match.empty()) matches.push_back(source.rangeOf({match.data(), match.size()}));
      if (matches.size() == mostMatches || stop.stop_requested()) return matches;
    }
  }
  return matches;
}

} // namespace irscope
