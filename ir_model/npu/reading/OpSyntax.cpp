#include "ir_model/npu/reading/OpSyntax.h"

#include "ir_model/syntax/Lexer.h"

namespace irscope::npu {
namespace {

std::optional<std::string_view> lookUp(llvm::ArrayRef<DictionaryEntry> entries, std::string_view key) {
  for (const DictionaryEntry& entry : entries)
    if (entry.key == key) return entry.value;
  return std::nullopt;
}

} // namespace

OpSyntax::OpSyntax(const Snapshot& snapshot, OpId op) : m_snapshot(snapshot), m_op(op) {
  Lexer lexer(snapshot.ownText(op).front());
  for (Token previous; const Token token = lexer.next(); previous = token) {
    const std::string_view word = previous.kind == TokenKind::Word ? previous.text : "";
    if (token.kind == TokenKind::Number && !word.empty()) m_numbers.push_back({word, token.text});
    if (token.kind != TokenKind::Open) continue;
    const bool isDictionary = token.text == "{" || (token.text == "<" && word.empty() && lexer.accept("{"));
    const std::string_view inside = lexer.skipGroup();
    if (isDictionary) m_attributes.append(dictionaryEntries(inside));
    if (token.text == "(" && !word.empty()) m_clauses.push_back({word, inside});
  }
  const DictionaryEntry* clause = m_clauses.begin();
  for (const UseId use : snapshot.op(op).uses) {
    const char* const at = snapshot.text(snapshot.use(use).text).data();
    while (clause != m_clauses.end() && clause->value.data() + clause->value.size() <= at) ++clause;
    m_operands.push_back({clause != m_clauses.end() && clause->value.data() <= at ? clause->key : "", use});
  }
}

UseId OpSyntax::operand(std::string_view clause) const {
  for (const Operand& operand : m_operands)
    if (operand.clause == clause) return operand.use;
  return UseId::None;
}

std::optional<std::string_view> OpSyntax::clause(std::string_view name) const { return lookUp(m_clauses, name); }

std::optional<std::string_view> OpSyntax::attribute(std::string_view key) const {
  const auto value = lookUp(m_attributes, key);
  return value ? std::optional(resolveAlias(m_snapshot, *value)) : std::nullopt;
}

std::optional<std::int64_t> OpSyntax::integer(std::string_view key) const {
  const auto value = attribute(key);
  return value ? parseInteger(*value) : std::nullopt;
}

bool OpSyntax::flag(std::string_view key) const {
  const auto value = attribute(key);
  return value && *value != "false";
}

std::optional<std::int64_t> OpSyntax::numberAfter(std::string_view word) const {
  const auto number = lookUp(m_numbers, word);
  return number ? parseInteger(*number) : std::nullopt;
}

bool isOutputClause(std::string_view clause) {
  return isOneOf(clause, {"outputs", "outs", "profiling_data", "output_sparsity_map", "dynamicOutputShapes",
                          "max_per_xy_buff", "min_per_xy_buff", "min_max_per_tensor_buff"});
}

} // namespace irscope::npu
