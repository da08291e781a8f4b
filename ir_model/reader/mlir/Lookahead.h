#pragma once

#include "ir_model/syntax/Cursor.h"

#include <cstdint>

// Without a dialect's grammar, the shape of the nearby text has to say where ops end and what braces and names mean.
// These functions hold those judgements. None of them moves the reader.
namespace irscope {

/// Looks backwards from a position, over white space.
struct Behind {
  const char* begin;
  const char* at;

  /// The nearest other byte, or zero. Moves to just after it.
  char last();
  std::string_view word();
  bool endsWith(std::string_view text);
};

enum class OpStart : std::uint8_t {
  No,
  BareWord, ///< A word without a dialect: an op or a keyword.
  Yes,
};

/// Whether an op starts here, at a token.
OpStart opStartAt(Cursor cursor);
/// Where a second op starts on the same row, judging from the value name at the cursor: `%x = a.b` or `return %x`.
/// Null if none does at or after `earliest`.
const char* findOpStartWithinRow(Cursor cursor, const char* earliest);
/// Whether a word that starts a line is followed as a keyword would be, by a bracket, `:` or `=`.
bool readsAsKeyword(Cursor cursor);
/// `do {...} while`, as opposed to the `do` that carries an op on.
bool atDoWhileLoop(Cursor cursor);
/// From just after an opening bracket to past its partner. If that does not come before the next row that starts an op
/// or alias, the bracket is damage: stops at the end of this row, and returns false.
bool skipGroupInStatement(Cursor& cursor);
/// `^bb1:` or `^bb1(...):`, as opposed to a successor.
bool atBlockLabel(Cursor cursor);
/// `#name =` or `!name =`.
bool atAliasDefinition(Cursor cursor);
/// The comment `// -----` alone on its line.
bool atChunkSeparator(Cursor cursor);
/// Whether the text so far cannot be a whole op: it ends in `,`, `:`, `=` or `->`.
bool promisesMore(Behind behind);

struct BraceContext {
  Behind behind;
  std::size_t depth = 0; ///< Of the brackets that are open in the op.
  char innermost = 0;
  bool inGenericOp = false;
};

/// Whether the `{` at the cursor opens a region, rather than a dictionary or a list of operands.
bool opensRegion(Cursor cursor, BraceContext context);

/// A value's name in the text of an op that may be a use, or may name an argument of the op's next region.
struct Mention {
  std::string_view text;
  const char* group = nullptr; ///< The innermost bracket around it.
};

enum class Role : std::uint8_t {
  Use,
  ArgumentUnlessEverDefined, ///< A use if the name is in scope, now or further down.
  ArgumentUnlessDefined,     ///< A use if the name is in scope already.
  Argument,
};

/// Judges the mentions of one op that come before one of its regions.
class RoleJudge {
public:
  /// `header` runs from the end of the op's name, or of its previous region, to the region's brace.
  RoleJudge(std::string_view header, bool followsRegion);

  Role roleOf(const Mention& mention);
  /// Whether the mention is a parameter in `@symbol(%x: type)`.
  bool isParameter(const Mention& mention) const;

private:
  bool groupIsBound(const char* group);

  const char* m_begin;
  const char* m_end;
  bool m_followsRegion;
  const char* m_lastGroup = nullptr;
  bool m_lastGroupIsBound = false;
};

/// Where a location printed by -mlir-pretty-debuginfo starts at the end of `text`; null if there is none.
const char* findPrettyLocation(std::string_view text);

} // namespace irscope
