#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Takes pieces of MLIR text apart: types, attributes, clauses. "Top level" means outside any brackets and strings.
// Views that are returned point into the argument and have no white space at either end.
namespace irscope {

std::string_view trimmed(std::string_view text);

/// "a, b<c, d>" gives "a" and "b<c, d>". Blank text gives nothing.
llvm::SmallVector<std::string_view, 8> splitList(std::string_view text, std::string_view separator = ",");

/// What the first top-level brackets hold: "memref<4xf16>" gives "4xf16", "[1, 2]" gives "1, 2".
std::optional<std::string_view> insideBrackets(std::string_view text);

/// What the brackets after a top-level keyword hold: "waits" in "waits(%0 : !B) updates(...)" gives "%0 : !B".
std::optional<std::string_view> findClause(std::string_view text, std::string_view keyword);

struct DictionaryEntry {
  std::string_view key;   ///< Without quotes.
  std::string_view value; ///< Empty for a unit attribute.
};

/// The entries of "a = 1, b", which is a dictionary or parameter list without its brackets.
llvm::SmallVector<DictionaryEntry, 8> dictionaryEntries(std::string_view text);
std::optional<std::string_view> findEntry(std::string_view text, std::string_view key);

/// Reads "-3", "0x10" or "3 : i64".
std::optional<std::int64_t> parseInteger(std::string_view text);
/// Reads "[1, 2]" or "array<i32: 1, 2>".
std::optional<llvm::SmallVector<std::int64_t, 6>> parseIntegers(std::string_view text);
/// The contents of a string literal, with escapes decoded. Text without quotes comes back as it is.
std::string unquoted(std::string_view text);

} // namespace irscope
