#pragma once

#include "ir_model/syntax/Cursor.h"

#include <span>
#include <vector>

// Splits LLVM IR into statements, each a run of tokens, and tells its local names apart.
namespace irscope {

struct LlvmToken {
  std::string_view text;
  char bracket = '\0'; ///< The innermost one open around it.

  bool isLocalName() const { return text.size() > 1 && text.front() == '%'; }
};

enum class StatementEnd : std::uint8_t {
  Line,         ///< At a line break outside brackets.
  FunctionBody, ///< At the brace that opens a body, which is left for the caller.
};

/// Replaces `tokens` with those from the cursor to the end of the statement, comments aside. Also stops before a brace
/// that closes nothing. False if a bracket or string stays open; the cursor is then at the end of the first line.
bool readStatement(Cursor& cursor, StatementEnd end, std::vector<LlvmToken>& tokens);

/// `%x` can name a type or a value, and numbered ones can be both at once. Only its neighbours tell.
bool namesType(std::span<const LlvmToken> statement, std::size_t position);

bool isOpcode(std::string_view word);
bool isTerminator(std::string_view opcode);
/// `instruction` starts at its opcode.
bool givesValue(std::span<const LlvmToken> instruction);

} // namespace irscope
