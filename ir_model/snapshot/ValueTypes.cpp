#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/syntax/Cursor.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <re2/re2.h>

// Custom syntax shows types in a few common ways. Where an op follows none of them, or is known to show the type of an
// operand rather than of its result, the answer is "unknown" and not a guess.
namespace irscope {
namespace {

using Types = llvm::SmallVector<std::string_view, 8>;

/// Results whose type is fixed, and not written.
constexpr std::pair<std::string_view, std::string_view> impliedTypes[] = {
    {"affine.apply", "index"},  {"affine.min", "index"},
    {"affine.max", "index"},    {"memref.dim", "index"},
    {"tensor.dim", "index"},    {"memref.rank", "index"},
    {"tensor.rank", "index"},   {"linalg.index", "index"},
    {"gpu.thread_id", "index"}, {"gpu.block_id", "index"},
    {"gpu.block_dim", "index"}, {"gpu.grid_dim", "index"},
    {"index.add", "index"},     {"index.sub", "index"},
    {"index.mul", "index"},     {"index.constant", "index"},
    {"vector.vscale", "index"}, {"operation", "!pdl.operation"},
    {"type", "!pdl.type"},      {"attribute", "!pdl.attribute"},
    {"operand", "!pdl.value"},  {"pdl_interp.get_defining_op", "!pdl.operation"}};
/// The written type is that of the operands; the result is `i1`, or a shape of them.
constexpr std::string_view comparisons[] = {"arith.cmpi", "arith.cmpf", "llvm.icmp",  "llvm.fcmp",  "cmpi",
                                            "cmpf",       "comb.icmp",  "complex.eq", "complex.neq"};
/// The written type is that of a container, and the result is its element.
constexpr std::string_view elementReaders[] = {"memref.load", "affine.load", "tensor.extract", "load",
                                               "memref.generic_atomic_rmw"};
/// The result has the first of the types written, not the last.
constexpr std::string_view resultFirst[] = {"vector.extract", "llvm.insertelement", "complex.create",
                                            "math.fpowi",     "complex.powi",       "llvm.intr.powi"};
/// Patterns for the ops of which no written type is the result's. Case does not count.
constexpr std::string_view resultNotShown[] = {
    // Predicates and queries, in any dialect.
    R"(.*(cmp|[._]eq|equal|than|ordered|distinct|witness|length|_offset))",
    R"(.*\.(is(_.*|nan|inf|finite|normal)|logical_.*|cstr_.*))",
    // Parts and products of what is written.
    R"(.*(extract(value|element|dynamic)|compositeextract|outerproduct|shufflevector|await|address_of|dereference))",
    R"((llvm\.cmpxchg|tt\.load|emitc\.load|vector\.(shuffle|interleave|to_elements)|complex\.(re|im|abs|angle)))",
    R"(spirv\..*(atomic.*|bitfieldinsert|image))",
    // Dialects that mostly write the types of operands.
    R"((async\.(runtime\..*|add_to_group)|(irdl|pdl_interp|ptr|shape|smt|sparse_tensor|nvgpu|nvvm|rocdl|arm_sve)\..*))"};
constexpr std::string_view loopsOverIndex[] = {"scf.for", "scf.forall", "scf.parallel", "affine.for",
                                               "affine.parallel"};

bool isTypeName(std::string_view word) {
  static constexpr std::string_view named[] = {"tensor", "memref", "vector", "index", "complex", "tuple", "none"};
  const std::size_t digit = word.find_first_of("0123456789");
  static constexpr std::string_view scalars[] = {"i", "si", "ui", "f", "bf", "tf"};
  return digit == std::string_view::npos ? llvm::is_contained(named, word)
                                         : llvm::is_contained(scalars, word.substr(0, digit));
}

/// The type with which `text` starts, or empty.
std::string_view leadingType(std::string_view text) {
  Lexer lexer(text);
  const Token first = lexer.next();
  if (first.text == "(") {
    lexer.skipGroup();
    if (!lexer.accept("->")) return {};
    if (lexer.accept("(") || (lexer.next() && lexer.accept("<"))) lexer.skipGroup();
  } else if (first.kind != TokenKind::Type && (first.kind != TokenKind::Word || !isTypeName(first.text))) {
    return {};
  } else if (lexer.accept("<")) {
    lexer.skipGroup();
  }
  return {first.text.data(), lexer.rest().data()};
}

/// The types of `a, b` or `(a, b)`. An entry that ties a result to an operand gives that operand's name.
Types typeList(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('(') && leadingType(text).empty()) text = insideBrackets(text).value_or("");
  Types types = splitList(text);
  for (std::string_view& entry : types)
    entry = leadingType(entry.starts_with('%') ? splitList(entry, "as").back() : entry);
  return types;
}

/// What follows the last top-level arrow, conversion keyword and colon of an op.
struct Signature {
  std::optional<std::string_view> afterArrow, afterConversion, afterColon;
};

Signature signatureOf(const Snapshot& snapshot, OpId op) {
  Signature signature;
  for (const std::string_view piece : snapshot.ownText(op)) {
    Lexer lexer(piece);
    while (const Token token = lexer.next()) {
      if (token.kind == TokenKind::Open) lexer.skipGroup();
      if (token.text == "->") signature.afterArrow = lexer.rest();
      if (token.text != ":" && token.text != "to" && token.text != "into" && token.text != "as") continue;
      if (!leadingType(lexer.rest()).empty() || lexer.peek().text == "(")
        (token.text == ":" ? signature.afterColon : signature.afterConversion) = lexer.rest();
    }
  }
  return signature;
}

std::string_view elementOf(std::string_view shaped) {
  std::string_view inside = insideBrackets(shaped).value_or("");
  static constexpr CharSet isExtent("0123456789?*");
  for (Cursor cursor{inside.begin(), inside.end()}; !cursor.take(isExtent).empty() && cursor.accept('x');)
    inside = cursor.rest();
  return leadingType(inside);
}

bool showsNoResult(std::string_view name) {
  static const RE2 pattern("(?i)" + llvm::join(llvm::ArrayRef(resultNotShown), "|"));
  return RE2::FullMatch({name.data(), name.size()}, pattern);
}

/// Whether there is one type for each operand outside brackets, as in `%a, %b : T, U`.
bool listsOperands(std::string_view own, const Types& types) {
  std::size_t operands = 0;
  Lexer lexer(own);
  while (const Token token = lexer.next()) {
    if (token.kind == TokenKind::Open) lexer.skipGroup();
    operands += token.kind == TokenKind::Value ? 1 : 0;
  }
  return operands == types.size();
}

std::string_view resultType(const Snapshot& snapshot, const Value& value) {
  const std::string_view name = snapshot.name(value.op);
  const std::uint32_t count = snapshot.op(value.op).results.size();
  const Signature signature = signatureOf(snapshot, value.op);
  const std::string_view own = trimmed(snapshot.ownText(value.op).front());
  if (name.ends_with("constant") && own.starts_with('@') && signature.afterColon)
    return leadingType(*signature.afterColon);
  if (signature.afterArrow) {
    const Types types = typeList(*signature.afterArrow);
    // Results that the list leaves out, such as the token of `async.execute`, come first.
    if (types.size() <= count)
      return value.number + types.size() >= count ? types[value.number + types.size() - count] : "";
    return types[value.number];
  }
  for (const auto& [op, type] : impliedTypes)
    if (op == name) return type;
  if (name.starts_with("gpu.") && own.starts_with("async")) return value.number + 1 == count ? "!gpu.async.token" : "";
  const bool isHidden = !llvm::is_contained(comparisons, name) && showsNoResult(name);
  if (isHidden && !signature.afterConversion) return {};
  if (own == "true" || own == "false") return "i1";
  if (const std::string_view first = leadingType(own); !first.empty() && count == 1) return first;
  if (signature.afterConversion) {
    const Types types = typeList(*signature.afterConversion);
    if (count == 1 || types.size() == count) return types.empty() ? "" : types[value.number];
  }
  if (!signature.afterColon) {
    // In destination-passing style the results are typed like the outputs.
    const auto outputs = splitList(findClause(own, "outs").value_or(""), ":");
    const Types types = outputs.size() == 2 ? typeList(outputs.back()) : Types();
    return types.size() == count ? types[value.number] : "";
  }
  const Types types = typeList(*signature.afterColon);
  if (types.size() < count || isHidden) return {};
  if (llvm::is_contained(comparisons, name))
    return types.front().starts_with("tensor") || types.front().starts_with("vector") ? "" : "i1";
  if (llvm::is_contained(elementReaders, name)) return elementOf(resolveAlias(snapshot, types.front()));
  if (llvm::is_contained(resultFirst, name)) return types.front();
  const bool selects = llvm::StringRef(name).ends_with_insensitive("select");
  if (!llvm::all_equal(types) && count == 1 && !selects && listsOperands(own, types)) return {};
  return types[types.size() - count + value.number];
}

std::string_view argumentType(const Snapshot& snapshot, const Value& value) {
  const Op& owner = snapshot.op(value.op);
  Lexer after(snapshot.text({value.name.end, owner.text.end}));
  if (after.accept(":")) return leadingType(after.rest());
  if (!llvm::is_contained(loopsOverIndex, snapshot.name(value.op)) || value.block == BlockId::None) return {};
  // A loop's arguments are its induction variables, then one for each result.
  const std::uint32_t fromEnd = snapshot.block(value.block).arguments.size() - value.number;
  const bool carriesValues = snapshot.name(value.op).find("parallel") == std::string_view::npos;
  if (carriesValues && fromEnd <= owner.results.size())
    return typeOf(snapshot, owner.results[owner.results.size() - fromEnd]);
  const auto written = signatureOf(snapshot, value.op).afterColon;
  return written ? leadingType(*written) : "index";
}

} // namespace

std::string_view typeOf(const Snapshot& snapshot, ValueId id) {
  if (snapshot.source().language() != Language::Mlir) return {};
  return snapshot.isResult(id) ? resultType(snapshot, snapshot.value(id)) : argumentType(snapshot, snapshot.value(id));
}

} // namespace irscope
