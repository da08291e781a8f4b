#pragma once

#include "ir_model/text/SourceText.h"

#include <llvm/Support/Error.h>

#include <stop_token>

namespace irscope {

/// Case matters only if the pattern has a capital letter. No match reaches across rows.
struct SearchQuery {
  std::string pattern;
  bool isRegex = false; ///< In RE2's syntax.
};

inline constexpr std::size_t mostMatches = 1'000'000;

/// The first `mostMatches` matches that are not empty, in order. The error says what is wrong with the pattern.
llvm::Expected<std::vector<ByteRange>> searchText(const SourceText& source, const SearchQuery& query,
                                                  const std::stop_token& stop = {});

} // namespace irscope
