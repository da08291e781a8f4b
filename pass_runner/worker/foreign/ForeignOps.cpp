#include "pass_runner/worker/foreign/ForeignOps.h"

#include "ir_model/syntax/Fragments.h"
#include "ir_model/syntax/Lexer.h"
#include "pass_runner/worker/foreign/ForeignDialect.h"
#include "pass_runner/worker/foreign/Spelling.h"

#include <mlir/AsmParser/AsmParser.h>

namespace irscope {
namespace {

using Hole = Spelling::Hole;

/// What the `{...}` and `<{...}>` of a text hold.
llvm::SmallVector<DictionaryEntry> entriesIn(std::string_view text) {
  llvm::SmallVector<DictionaryEntry> entries;
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    if (token.kind != TokenKind::Open || (token.text == "<" && lexer.peek().text == "{")) continue;
    const std::string_view group = lexer.skipGroup();
    if (token.text == "{") llvm::append_range(entries, dictionaryEntries(group));
  }
  return entries;
}

mlir::Attribute parseQuietly(llvm::StringRef text, mlir::MLIRContext* context, std::size_t* length = nullptr) {
  const mlir::ScopedDiagnosticHandler quiet(context, [](mlir::Diagnostic&) {});
  return mlir::parseAttribute(text, context, {}, length);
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

void appendTypes(std::string& format, llvm::SmallVectorImpl<mlir::Attribute>& slots, mlir::ValueRange values) {
  const auto appendType = [&](mlir::Value value) {
    Spelling::append(format, Hole::Slot);
    slots.push_back(mlir::TypeAttr::get(value.getType()));
  };
  llvm::interleave(values, appendType, [&] { format += ", "; });
}

void appendClause(std::string& format, llvm::SmallVectorImpl<mlir::Attribute>& slots, llvm::StringRef keyword,
                  mlir::ValueRange values) {
  format += (" " + keyword + "(").str();
  llvm::interleave(values, [&](mlir::Value) { Spelling::append(format, Hole::Operand); }, [&] { format += ", "; });
  if (!values.empty()) format += " : ";
  appendTypes(format, slots, values);
  format += ")";
}

mlir::OperationName foreignName(mlir::MLIRContext* context, llvm::StringRef name) {
  const std::string full = name.contains('.') ? name.str() : (bareDialect + "." + name).str();
  loadForeignDialect(*context, llvm::StringRef(full).split('.').first);
  return {full, context};
}

} // namespace

bool isForeign(mlir::Operation* op) { return !op->isRegistered(); }

mlir::DictionaryAttr foreignAttributes(mlir::Operation* op) {
  mlir::MLIRContext* context = op->getContext();
  mlir::NamedAttrList attributes(op->getDiscardableAttrDictionary());
  attributes.erase(Spelling::attributeName);
  if (const auto properties = llvm::dyn_cast_if_present<mlir::DictionaryAttr>(op->getPropertiesAsAttribute()))
    for (const mlir::NamedAttribute property : properties) attributes.set(property.getName(), property.getValue());

  const std::string text = foreignText(op);
  for (const auto [key, written] : entriesIn(text)) {
    const mlir::Attribute value = written.empty() ? mlir::UnitAttr::get(context) : parseQuietly(written, context);
    if (!key.empty()) attributes.set(key, value ? value : mlir::StringAttr::get(context, written));
  }
  return attributes.getDictionary(context);
}

std::optional<llvm::SmallVector<std::int64_t>> integersOf(mlir::Attribute list) {
  if (!list) return std::nullopt;
  const auto integers = parseIntegers(llvm::formatv("{0}", list).str());
  return integers ? std::optional(llvm::SmallVector<std::int64_t>(*integers)) : std::nullopt;
}

std::optional<DeclaredData> declaredData(mlir::Operation* op) {
  const std::optional<Spelling> spelling = Spelling::of(op);
  if (!spelling) {
    const auto content = foreignAttributes(op).getAs<mlir::ElementsAttr>("content");
    return content ? std::optional(DeclaredData{content}) : std::nullopt;
  }
  // Data in a slot must not go through text: a resource that is parsed again loses its blob.
  DeclaredData data;
  std::string text;
  spelling->visit([&](llvm::StringRef part) { (data.elements ? data.rest : text) += part; },
                  [&](Hole /*hole*/, mlir::Attribute slot) {
                    if (!data.elements && llvm::StringRef(text).rtrim().ends_with("=") &&
                        llvm::isa_and_present<mlir::ElementsAttr>(slot))
                      data.elements = llvm::cast<mlir::ElementsAttr>(slot);
                    else if (slot)
                      (data.elements ? data.rest : text) += llvm::formatv("{0}", slot);
                  });
  if (data.elements) return data;

  const auto sides = splitList(text, "=");
  if (sides.size() != 2) return std::nullopt;
  std::size_t length = 0;
  data.elements = llvm::dyn_cast_if_present<mlir::ElementsAttr>(parseQuietly(sides[1], op->getContext(), &length));
  if (!data.elements) return std::nullopt;
  data.rest = sides[1].substr(length);
  return data;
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

void respellTypes(mlir::Operation* op) {
  const std::optional<Spelling> old = Spelling::of(op);
  if (!old) return;
  const auto parts = splitList(old->format, ":");
  if (parts.size() < 2 || splitList(parts.back(), "->").size() > 2) return;
  const std::size_t kept = parts.back().data() - old->format.data();
  std::string format = old->format.take_front(kept).str();
  llvm::SmallVector<mlir::Attribute> slots(old->slots.take_front(countHoles(*old, 0, kept).second));
  appendTypes(format, slots, op->getOperands());
  if (op->getNumOperands() > 0 && op->getNumResults() > 0) format += " -> ";
  appendTypes(format, slots, op->getResults());
  op->setDiscardableAttr(Spelling::attributeName,
                         Spelling{format, old->resultNames, slots}.toAttribute(op->getContext()));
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
