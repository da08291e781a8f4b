#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <llvm/Support/Error.h>

namespace re2 {
class RE2;
}

namespace irscope {

enum class PatternKind : std::uint8_t {
  OpName, ///< "linalg.generic", or all of "linalg.*".
  Text,
  Regex, ///< RE2's syntax. A match stays within one line.
};

/// Something to count in IR. Cheap to copy; any thread may use it.
class Pattern {
public:
  static llvm::Expected<Pattern> compile(PatternKind kind, std::string text);

  std::uint64_t countIn(const SourceTextPtr& source) const;
  /// By the op's name, or by its text less its regions.
  bool matches(const Snapshot& snapshot, OpId op) const;

private:
  Pattern(std::string name, std::shared_ptr<const re2::RE2> regex)
      : m_name(std::move(name)), m_regex(std::move(regex)) {}
  std::uint64_t countMlirOps(std::string_view text) const;
  std::uint64_t countMatches(std::string_view text) const;
  bool matchesName(std::string_view written) const;

  std::string m_name;
  std::shared_ptr<const re2::RE2> m_regex; ///< Null for an op name.
};

} // namespace irscope
