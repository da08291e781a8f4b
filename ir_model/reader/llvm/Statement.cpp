#include "ir_model/reader/llvm/Statement.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace irscope {
namespace {

constexpr CharSet isSigil("%@!#$^");
constexpr CharSet isOpening("([{<");
constexpr CharSet isClosing(")]}>");

constexpr std::string_view terminators[] = {"ret",    "br",          "switch",   "indirectbr", "invoke",     "callbr",
                                            "resume", "catchswitch", "catchret", "cleanupret", "unreachable"};
constexpr llvm::StringLiteral otherOpcodes =
    "fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor extractelement "
    "insertelement shufflevector extractvalue insertvalue alloca load store fence cmpxchg atomicrmw getelementptr "
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast addrspacecast icmp "
    "fcmp phi select freeze call va_arg landingpad catchpad cleanuppad uselistorder";

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return llvm::is_contained(words, word);
}

/// LLVM's strings have no escaped quote. False if the line ends first.
bool skipLiteral(Cursor& cursor) {
  for (++cursor.at; !cursor.atEnd() && *cursor.at != '\n';)
    if (*cursor.at++ == '"') return true;
  return false;
}

/// Keeps a bracket that is never closed from taking the rest of the file with it.
bool nextLineStartsStatement(Cursor cursor) {
  ++cursor.at;
  const bool isIndented = !cursor.take(isBlank).empty();
  const bool isNamed = isSigil(cursor.peek());
  cursor.at += isNamed;
  const std::string_view word = cursor.take(isNamePart);
  cursor.take(isBlank);
  if (isNamed) return cursor.peek() == '=';
  return isOneOf(word, {"define", "declare", "attributes", "ret", "br", "store", "call", "switch"}) ||
         (!isIndented && !word.empty() && cursor.peek() == ':');
}

/// The printer breaks `invoke`, `callbr` and `landingpad` over several lines; people break any long list.
bool nextLineContinues(Cursor cursor, std::span<const LlvmToken> tokens) {
  if (!tokens.empty() && isOneOf(tokens.back().text, {",", "=", "section"})) return !nextLineStartsStatement(cursor);
  ++cursor.at;
  cursor.take(isBlank);
  const std::string_view word = cursor.take(isNamePart);
  if (word.empty()) return !tokens.empty() && (cursor.peek() == '[' || cursor.peek() == '<' || cursor.peek() == ',');
  return cursor.peek() != ':' && isOneOf(word, {"to", "unwind", "cleanup", "catch", "filter"});
}

} // namespace

bool readStatement(Cursor& cursor, StatementEnd end, std::vector<LlvmToken>& tokens) {
  tokens.clear();
  const Cursor start = cursor;
  llvm::SmallVector<char, 8> open;
  bool isIntact = true;
  bool hasName = false;
  for (cursor.take(isBlank); isIntact && !cursor.atEnd(); cursor.take(isBlank)) {
    const char c = *cursor.at;
    if (c == ';') {
      cursor.skipRow();
      continue;
    }
    if (c == '\n') {
      const bool goesOn = !open.empty() || end == StatementEnd::FunctionBody ? !nextLineStartsStatement(cursor)
                                                                             : nextLineContinues(cursor, tokens);
      if (!goesOn) break;
      ++cursor.at;
      continue;
    }
    if (open.empty() &&
        (c == '}' || (c == '{' && hasName && cursor.at[-1] != '!' && end == StatementEnd::FunctionBody)))
      break;
    const char* begin = cursor.at;
    if (isClosing(c) && !open.empty()) open.pop_back();
    const char bracket = open.empty() ? '\0' : open.back();
    if (isOpening(c)) open.push_back(c);
    hasName |= c == '@';
    cursor.at += c != '"';
    if (c == '"' || (isSigil(c) && cursor.peek() == '"'))
      isIntact = skipLiteral(cursor);
    else if (isSigil(c) || isNamePart(c))
      cursor.take(isNamePart);
    tokens.push_back({{begin, cursor.at}, bracket});
  }
  if (isIntact && open.empty()) return true;
  cursor = start;
  cursor.skipRow();
  std::erase_if(tokens, [&](const LlvmToken& token) { return token.text.data() >= cursor.at; });
  return false;
}

bool namesType(std::span<const LlvmToken> statement, std::size_t position) {
  const LlvmToken& token = statement[position];
  const std::string_view before = position > 0 ? statement[position - 1].text : "";
  const std::string_view after = position + 1 < statement.size() ? statement[position + 1].text : "";
  if (token.bracket == '{' || token.bracket == '<') return true;
  if (token.bracket == '(' && (before == "(" || before == ",")) return true;
  if (before == "within") return false;
  if (after == "(") return after.data() != token.text.data() + token.text.size();
  if (!isOneOf(after, {"", ",", ")", "]", "to", "unwind", "syncscope", "unordered", "monotonic", "acquire", "release",
                       "acq_rel", "seq_cst"}))
    return true;
  if (before == ",")
    return llvm::any_of(statement.first(std::min<std::size_t>(position, 3)),
                        [](const LlvmToken& word) { return word.text == "va_arg"; });
  return isOneOf(before, {"alloca", "inalloca", "swifterror", "load", "volatile", "atomic", "getelementptr", "inbounds",
                          "nuw", "nusw", "to", "x", "landingpad"}) &&
         (before != "swifterror" || token.bracket == '\0');
}

bool isTerminator(std::string_view opcode) { return llvm::is_contained(terminators, opcode); }

bool isOpcode(std::string_view word) {
  static const llvm::StringSet<> others(llvm::from_range, llvm::split(otherOpcodes, ' '));
  return others.contains(word) || isTerminator(word) || word.starts_with("#dbg_");
}

bool givesValue(std::span<const LlvmToken> instruction) {
  const std::string_view opcode = instruction.front().text;
  if (isOneOf(opcode, {"call", "invoke", "callbr"}))
    return llvm::none_of(instruction, [](const LlvmToken& token) { return token.text == "void" && !token.bracket; });
  if (isTerminator(opcode)) return opcode == "catchswitch";
  return !isOneOf(opcode, {"store", "fence", "uselistorder"}) && !opcode.starts_with('#');
}

} // namespace irscope
