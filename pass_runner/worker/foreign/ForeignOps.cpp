#include "pass_runner/worker/foreign/ForeignOps.h"

#include "ir_model/syntax/Fragments.h"
#include "ir_model/syntax/Lexer.h"
#include "pass_runner/worker/foreign/ForeignDialect.h"
#include "pass_runner/worker/foreign/Spelling.h"

#include <mlir/AsmParser/AsmParser.h>

namespace irscope {
namespace {

using Hole = Spelling::Hole;

/// Looks into `{...}` and `<{...}>`.
std::optional<std::string_view> findInDictionaries(std::string_view text, std::string_view key) {
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    if (token.kind != TokenKind::Open || (token.text == "<" && lexer.peek().text == "{")) continue;
    const std::string_view group = lexer.skipGroup();
    if (token.text != "{") continue;
    if (const std::optional<std::string_view> value = findEntry(group, key)) return value;
  }
  return std::nullopt;
}

/// A piece of a format.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// With the white space in front of the keyword.
std::optional<Span> spanOfClause(std::string_view format, std::string_view keyword) {
  Lexer lexer(format);
  std::size_t previousEnd = 0;
  const auto position = [&] { return static_cast<std::size_t>(lexer.rest().data() - format.data()); };
  while (const Token token = lexer.next()) {
    const bool found = token.text == keyword && lexer.accept("(");
    if (found || token.kind == TokenKind::Open) lexer.skipGroup();
    if (found) return Span{previousEnd, position()};
    previousEnd = position();
  }
  return std::nullopt;
}

/// How many operands and slots a piece of the spelling takes.
std::pair<unsigned, unsigned> countHoles(Spelling spelling, std::size_t begin, std::size_t end) {
  spelling.format = spelling.format.slice(begin, end);
  unsigned operands = 0;
  unsigned slots = 0;
  spelling.visit([](llvm::StringRef) {},
                 [&](Hole hole, mlir::Attribute slot) {
                   operands += hole == Hole::Operand;
                   slots += slot != nullptr;
                 });
  return {operands, slots};
}

void appendClause(std::string& format, llvm::SmallVectorImpl<mlir::Attribute>& slots, llvm::StringRef keyword,
                  mlir::ValueRange values) {
  const auto comma = [&] { format += ", "; };
  format += (" " + keyword + "(").str();
  llvm::interleave(values, [&](mlir::Value) { Spelling::append(format, Hole::Operand); }, comma);
  if (!values.empty()) format += " : ";
  const auto appendType = [&](mlir::Value value) {
    Spelling::append(format, Hole::Slot);
    slots.push_back(mlir::TypeAttr::get(value.getType()));
  };
  llvm::interleave(values, appendType, comma);
  format += ")";
}

mlir::OperationName foreignName(mlir::MLIRContext* context, llvm::StringRef name) {
  const std::string full = name.contains('.') ? name.str() : (bareDialect + "." + name).str();
  loadForeignDialect(*context, llvm::StringRef(full).split('.').first);
  return {full, context};
}

} // namespace

bool isForeign(mlir::Operation* op) { return !op->isRegistered(); }

mlir::Attribute foreignAttribute(mlir::Operation* op, llvm::StringRef key) {
  if (const auto properties = llvm::dyn_cast_if_present<mlir::DictionaryAttr>(op->getPropertiesAsAttribute()))
    if (const mlir::Attribute value = properties.get(key)) return value;
  if (const mlir::Attribute value = op->getDiscardableAttr(key)) return value;

  const std::string text = foreignText(op);
  const std::optional<std::string_view> value = findInDictionaries(text, key);
  if (!value) return {};
  if (value->empty()) return mlir::UnitAttr::get(op->getContext());
  const mlir::ScopedDiagnosticHandler quiet(op->getContext(), [](mlir::Diagnostic&) {});
  const mlir::Attribute parsed = mlir::parseAttribute(*value, op->getContext());
  return parsed ? parsed : mlir::StringAttr::get(op->getContext(), *value);
}

std::optional<llvm::SmallVector<std::int64_t>> foreignIntegers(mlir::Operation* op, llvm::StringRef key) {
  const mlir::Attribute list = foreignAttribute(op, key);
  if (!list) return std::nullopt;
  const auto integers = parseIntegers(llvm::formatv("{0}", list).str());
  return integers ? std::optional(llvm::SmallVector<std::int64_t>(*integers)) : std::nullopt;
}

std::string foreignText(mlir::Operation* op) {
  std::string text;
  llvm::raw_string_ostream out(text);
  if (const std::optional<Spelling> spelling = Spelling::of(op))
    spelling->visit([&](llvm::StringRef part) { out << part; },
                    [&](Hole hole, mlir::Attribute slot) {
                      if (hole == Hole::Slot) out << slot;
                    });
  return text;
}

mlir::LogicalResult setForeignClause(mlir::Operation* op, llvm::StringRef keyword, mlir::ValueRange values,
                                     llvm::ArrayRef<llvm::StringRef> after) {
  const std::optional<Spelling> old = Spelling::of(op);
  if (!old) return op->emitOpError() << "is in generic form, so its '" << keyword << "' clause cannot be changed";

  Span span;
  if (const std::optional<Span> present = spanOfClause(old->format, keyword))
    span = *present;
  else
    for (const llvm::StringRef earlier : after)
      if (const std::optional<Span> found = spanOfClause(old->format, earlier))
        span.begin = span.end = std::max(span.end, found->end);

  const auto [operandsBefore, slotsBefore] = countHoles(*old, 0, span.begin);
  const auto [operandsWithin, slotsWithin] = countHoles(*old, span.begin, span.end);
  std::string format = old->format.take_front(span.begin).str();
  llvm::SmallVector<mlir::Attribute> slots(old->slots.take_front(slotsBefore));
  if (!values.empty()) appendClause(format, slots, keyword, values);
  format += old->format.drop_front(span.end);
  llvm::append_range(slots, old->slots.drop_front(slotsBefore + slotsWithin));

  op->setOperands(operandsBefore, operandsWithin, llvm::to_vector(values));
  op->setDiscardableAttr(Spelling::attributeName,
                         Spelling{format, old->resultNames, slots}.toAttribute(op->getContext()));
  return mlir::success();
}

ForeignOpBuilder::ForeignOpBuilder(mlir::Location location, llvm::StringRef name)
    : m_state(location, foreignName(location.getContext(), name)) {}

ForeignOpBuilder& ForeignOpBuilder::text(const llvm::Twine& text) {
  Spelling::append(m_format, text.str());
  return *this;
}

ForeignOpBuilder& ForeignOpBuilder::attribute(mlir::Attribute attribute) {
  Spelling::append(m_format, Hole::Slot);
  m_slots.push_back(attribute);
  return *this;
}

ForeignOpBuilder& ForeignOpBuilder::type(mlir::Type type) { return attribute(mlir::TypeAttr::get(type)); }

ForeignOpBuilder& ForeignOpBuilder::operand(mlir::Value value) {
  Spelling::append(m_format, Hole::Operand);
  m_state.addOperands(value);
  return *this;
}

ForeignOpBuilder& ForeignOpBuilder::clause(llvm::StringRef keyword, mlir::ValueRange values) {
  appendClause(m_format, m_slots, keyword, values);
  m_state.addOperands(values);
  return *this;
}

ForeignOpBuilder& ForeignOpBuilder::result(mlir::Type type) {
  m_state.addTypes(type);
  return this->type(type);
}

ForeignOpBuilder& ForeignOpBuilder::regionArgument(mlir::Type type) {
  Spelling::append(m_format, Hole::Argument);
  m_slots.push_back(Spelling::argumentSlot(m_state.getContext(), m_state.regions.size(), m_regionArguments.size()));
  m_regionArguments.push_back(type);
  return *this;
}

ForeignOpBuilder& ForeignOpBuilder::region() {
  Spelling::append(m_format, Hole::Region);
  mlir::Block& block = m_state.addRegion()->emplaceBlock();
  for (const mlir::Type type : std::exchange(m_regionArguments, {})) block.addArgument(type, m_state.location);
  return *this;
}

ForeignOpBuilder& ForeignOpBuilder::resultName(llvm::StringRef name) {
  m_resultName = name;
  return *this;
}

mlir::Operation* ForeignOpBuilder::create(mlir::OpBuilder& builder) {
  m_state.addAttribute(Spelling::attributeName,
                       Spelling{m_format, m_resultName, m_slots}.toAttribute(builder.getContext()));
  return builder.create(m_state);
}

} // namespace irscope
