#include "ir_model/npu/reading/Views.h"

#include "ir_model/npu/reading/OpSyntax.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

constexpr int maxViewDepth = 500;

/// The result starts at the same byte as the first operand.
bool isCast(std::string_view name) {
  return isOneOf(name, {"VPUIP.GenericReshape", "VPUIP.PermuteCast", "VPUIP.ShapeCast", "VPUIP.QuantizeCast",
                        "VPUIP.DistributedCast", "VPUIP.ViewOp", "VPUIP.WorkloadCast", "Core.ReinterpretCast",
                        "builtin.unrealized_conversion_cast"});
}

/// The result's type gives its offset from the start of the allocation.
bool isUpstreamView(std::string_view name) {
  return isOneOf(name, {"memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.reinterpret_cast",
                        "memref.cast", "memref.transpose", "memref.memory_space_cast", "memref.reshape"});
}

/// The result is some part of the first operand.
bool isVagueView(std::string_view name) {
  return isOneOf(name,
                 {"memref.view", "memref.extract_strided_metadata", "memref.assume_alignment", "VPUIP.ExtractFlatSlice",
                  "VPUIP.NonDistributedCastOp", "VPUIP.UngroupSparseBuffer", "VPUIP.UngroupBoundedBuffer"});
}

bool isBundle(std::string_view name) { return isOneOf(name, {"VPUIP.GroupSparseBuffer", "VPUIP.GroupBoundedBuffer"}); }

bool isConstant(std::string_view name) {
  return isOneOf(name, {"const.Declare", "memref.get_global", "arith.constant"});
}

View unknown(std::string_view problem) { return {.problem = problem}; }

View vague(View view, std::string_view problem) {
  if (view.problem.empty()) view.problem = problem;
  return view;
}

/// The type that ends an op's text, after its last "->", "to", "into" or ":".
std::string_view trailingType(const Snapshot& snapshot, OpId op) {
  Lexer lexer(snapshot.ownText(op).front());
  std::string_view type;
  while (const Token token = lexer.next()) {
    if (token.kind == TokenKind::Open) lexer.skipGroup();
    if (isOneOf(token.text, {"->", "to", "into", ":"})) type = lexer.rest();
  }
  return trimmed(type);
}

/// `<CMX_NN> [0, 1] <64> {swizzlingKey = 5} -> type`, or `<64> -> type`.
struct Declaration {
  std::string_view section;
  Extents indices;
  std::optional<std::int64_t> address;
  std::uint32_t swizzlingKey = 0;
  std::string_view type;
};

Declaration parseDeclaration(std::string_view text) {
  Declaration declaration;
  Lexer lexer(text);
  for (Token token = lexer.next(); token && token.text != "->"; token = lexer.next()) {
    if (token.kind == TokenKind::String) declaration.section = token.text.substr(1, token.text.size() - 2);
    if (token.kind != TokenKind::Open && token.text != "<") continue;
    const std::string_view inside = trimmed(lexer.skipGroup());
    if (token.text == "[") {
      declaration.indices =
          parseExtents(std::string_view(token.text.data(), lexer.rest().data())).value_or(Extents{-1});
    } else if (token.text == "{" || inside.starts_with('{')) {
      const auto key = findEntry(token.text == "{" ? inside : insideBrackets(inside).value_or(""), "swizzlingKey");
      if (key) declaration.swizzlingKey = std::clamp<std::int64_t>(parseInteger(*key).value_or(0), 0, 16);
    } else if (const auto number = parseInteger(inside)) {
      declaration.address = number;
    } else {
      declaration.section = inside;
    }
  }
  declaration.type = trimmed(lexer.rest());
  return declaration;
}

/// Moves a view to the first element of a `VPUIP.SubView %x [offsets] [sizes] [steps]`.
bool applyOffsets(View& view, const BufferType& source, std::string_view text) {
  const auto offsets = parseExtents(text);
  if (!offsets || offsets->size() != source.shape.size()) return false;
  for (const auto [place, piece] : llvm::zip_equal(view.places, source.pieces)) {
    const Extents strides = source.stridesOf(piece);
    for (const auto [axis, offset] : llvm::enumerate(*offsets)) {
      if (offset > 0 && (piece.shape[axis] != source.shape[axis] || offset >= source.shape[axis])) return false;
      place.firstBit =
          llvm::SaturatingMultiplyAdd<std::uint64_t>(offset, strides[axis] * source.elementBits, place.firstBit);
    }
    if (place.firstBit >= ByteSet::maxAddress) return false;
  }
  return true;
}

} // namespace

bool isAllocation(std::string_view name) {
  return isOneOf(name, {"memref.alloc", "memref.alloca", "VPURT.Alloc", "VPURT.AllocDistributed"});
}

bool touchesNothing(std::string_view name) {
  return isOneOf(name, {"VPURT.DeclareBuffer", "VPUIP.StaticAlloc", "VPUIP.SubView", "VPUIP.ConcatView",
                        "memref.dealloc", "memref.dim", "async.await", "return", "func.return"}) ||
         name.ends_with(".yield") || isCast(name) || isUpstreamView(name) || isVagueView(name) || isBundle(name) ||
         isAllocation(name) || isConstant(name);
}

Views::Views(Schedule& schedule) : m_schedule(schedule), m_snapshot(*schedule.snapshot) {}

const View& Views::of(ValueId value) {
  static const View undefined = unknown("it is not defined");
  static const View tooDeep = unknown("it lies behind too many views");
  if (value == ValueId::None) return undefined;
  if (const View* known = m_known.lookup(indexOf(value))) return *known;
  if (m_depth == maxViewDepth) return tooDeep;
  ++m_depth;
  View view = resolve(value);
  --m_depth;
  return *(m_known[indexOf(value)] = &m_views.emplace_back(std::move(view)));
}

const TypeFacts& Views::factsOf(std::string_view typeText) {
  std::unique_ptr<TypeFacts>& facts = m_types[typeText.empty() ? "" : typeText];
  if (facts) return *facts;
  facts = std::make_unique<TypeFacts>();
  if (llvm::Error error = parseBufferType(m_snapshot, typeText).moveInto(facts->type)) {
    facts->problem = llvm::toString(std::move(error));
    return *facts;
  }
  for (const Box& piece : facts->type->pieces)
    facts->footprints.push_back(footprintOf(*facts->type, piece, m_schedule.target));
  return *facts;
}

View Views::resolve(ValueId value) {
  if (!m_snapshot.isResult(value)) return ofArgument(value);
  const OpId op = m_snapshot.value(value).op;
  const std::string_view name = m_snapshot.name(op);
  const IdRange<UseId> uses = m_snapshot.op(op).uses;
  if (name == "VPURT.DeclareBuffer" || name == "VPUIP.StaticAlloc") return ofDeclaration(value);
  if (isAllocation(name)) return ofAllocation(value);
  if (isConstant(name)) return {.kind = View::Kind::Constant, .facts = &factsOf(typeOf(m_snapshot, value))};
  if (isBundle(name)) {
    View bundle{.kind = View::Kind::Bundle};
    for (const UseId use : uses)
      if (const View& part = of(use); part.kind != View::Kind::Bundle) bundle.parts.push_back(&part);
    return bundle;
  }
  if (uses.empty()) return ofComputedResult(value);
  if (name == "async.await") return of(uses.first);
  if (name == "VPUIP.SubView" || isCast(name) || isUpstreamView(name)) return ofReinterpretation(value, of(uses.first));
  if (isVagueView(name)) return vague(of(uses.first), "it is a view whose bytes are not modelled");
  return ofComputedResult(value);
}

/// `%x as %arg` and `%arg = %x` give a region's argument the buffer that is written beside it.
View Views::ofArgument(ValueId id) {
  const Value& value = m_snapshot.value(id);
  if (value.op == m_schedule.function) return ofFunctionArgument(id);
  for (const UseId use : m_snapshot.op(value.op).uses) {
    const ByteRange text = m_snapshot.use(use).text;
    const bool follows = text.end <= value.name.begin;
    const ByteRange between = follows ? ByteRange{text.end, value.name.begin} : ByteRange{value.name.end, text.begin};
    if (trimmed(m_snapshot.text(between)) == (follows ? "as" : "=")) return of(use);
  }
  if (!isBufferType(m_snapshot, typeOf(m_snapshot, id))) return {.kind = View::Kind::NotBuffer};
  return unknown("it is an argument of a block");
}

View Views::ofFunctionArgument(ValueId value) {
  const std::string_view typeText = typeOf(m_snapshot, value);
  if (!isBufferType(m_snapshot, typeText)) return {.kind = View::Kind::NotBuffer};
  View view = rooted(value, factsOf(typeText), 0, {});
  view.hasAddress = view.memory != MemoryKind::Cmx && view.kind == View::Kind::Memory && view.places.size() == 1;
  if (!view.hasAddress) return view;
  // A function takes its inputs, and then a buffer for each result.
  const auto sides = splitList(m_snapshot.ownText(m_schedule.function).front(), "->");
  const std::size_t results = sides.size() < 2            ? 0
                              : sides[1].starts_with('(') ? splitList(*insideBrackets(sides[1])).size()
                                                          : 1;
  const std::size_t arguments = m_snapshot.block(m_snapshot.value(value).block).arguments.size();
  const std::size_t inputs =
      results < arguments && m_schedule.stage != Stage::Bufferized ? arguments - results : arguments;
  const std::uint32_t number = m_snapshot.value(value).number;
  view.memory = MemoryKind::External;
  view.section = m_schedule.stage == Stage::Bufferized ? "Argument"
                 : number < inputs                     ? "NetworkInput"
                                                       : "NetworkOutput";
  view.places.front().index = number < inputs ? number : number - inputs;
  return view;
}

View Views::rooted(ValueId value, const TypeFacts& facts, std::uint64_t address, llvm::ArrayRef<std::int64_t> indices) {
  if (!facts.type) return unknown(facts.problem);
  const BufferType& type = *facts.type;
  if (type.space == Space::Register) return {.kind = View::Kind::Register, .facts = &facts};
  if (!indices.empty() && indices.size() != type.pieces.size())
    return unknown("its list of tiles does not fit its type");
  View view{.kind = View::Kind::Memory,
            .memory = type.space == Space::Cmx ? MemoryKind::Cmx : MemoryKind::Ddr,
            .root = value,
            .rootFacts = &facts,
            .rootAddress = address,
            .facts = &facts};
  for (std::size_t piece = 0; piece < type.pieces.size(); ++piece) {
    const std::int64_t index = !indices.empty() ? indices[piece] : type.isDistributed ? piece : type.tile.value_or(0);
    if (index < 0 || index > 0xffff) return unknown("its index is out of range");
    view.places.push_back({std::uint32_t(index), address * 8});
  }
  return view;
}

View Views::ofDeclaration(ValueId value) {
  const OpId op = m_snapshot.value(value).op;
  const Declaration declared = parseDeclaration(m_snapshot.ownText(op).front());
  const std::string_view section = declared.section;
  const TypeFacts& facts = factsOf(declared.type);
  if (isOneOf(section, {"Constant", "SW_KernelText", "CSRAM"})) return {.kind = View::Kind::Constant, .facts = &facts};
  if (isOneOf(section, {"Register", "MAC_Accumulators"})) return {.kind = View::Kind::Register, .facts = &facts};
  if (!declared.address || std::uint64_t(*declared.address) >= ByteSet::maxAddress / 8)
    return unknown("its address is unreadable or out of range");
  View view = rooted(value, facts, *declared.address, declared.indices);
  if (view.kind != View::Kind::Memory) return view;

  if (isOneOf(section, {"NetworkInput", "NetworkOutput", "ProfilingOutput", "FunctionInput", "FunctionOutput"})) {
    view.memory = MemoryKind::External;
    view.section = section;
  } else if (section == "CMX_NN" || section == "DDR") {
    view.memory = section == "DDR" ? MemoryKind::Ddr : MemoryKind::Cmx;
  } else if (!section.empty()) {
    return unknown("its section is not one that is modelled");
  }
  if (view.memory == MemoryKind::Cmx) {
    const bool allocates = section.empty() || m_schedule.stage == Stage::Async;
    checkAlignment(op, *declared.address,
                   allocates ? std::max(declared.swizzlingKey, facts.type->swizzlingKey) : declared.swizzlingKey,
                   allocates);
  }
  return view;
}

void Views::checkAlignment(OpId op, std::uint64_t address, std::uint32_t swizzlingKey, bool isAllocation) {
  const std::uint64_t alignment = swizzlingKey > 0 ? swizzleAlignment(swizzlingKey, m_schedule.target)
                                  : isAllocation   ? cmxAlignment
                                                   : 1;
  if (address % alignment != 0) m_schedule.misalignments.push_back({op, address, alignment, swizzlingKey > 0});
}

View Views::ofAllocation(ValueId value) {
  const OpId op = m_snapshot.value(value).op;
  const bool hasOneResult = m_snapshot.op(op).results.size() == 1;
  View view = rooted(value, factsOf(hasOneResult ? trailingType(m_snapshot, op) : typeOf(m_snapshot, value)), 0, {});
  view.hasAddress = false;
  return view;
}

View Views::ofReinterpretation(ValueId value, const View& source) {
  const OpId op = m_snapshot.value(value).op;
  const TypeFacts& facts = factsOf(trailingType(m_snapshot, op));
  View view = source;
  if (source.kind == View::Kind::Constant) view.facts = &facts;
  if (source.kind == View::Kind::Bundle) return vague(view, "it is a view of several buffers at once");
  if (source.kind != View::Kind::Memory || !source.problem.empty()) return view;
  if (!facts.type) return vague(view, facts.problem);
  if (facts.type->pieces.size() != source.places.size())
    return vague(view, "it is a view that changes the number of tiles");

  const std::string_view name = m_snapshot.name(op);
  if (name == "VPUIP.SubView" && !applyOffsets(view, source.type(), m_snapshot.ownText(op).front()))
    return vague(source, "it is a view across the tiles of a distributed buffer, or out of bounds");
  if (isUpstreamView(name)) {
    if (!facts.type->offset) return vague(view, "its offset is dynamic");
    for (View::Place& place : view.places)
      place.firstBit = view.rootAddress * 8 + *facts.type->offset * facts.type->elementBits;
  }
  view.facts = &facts;
  return view;
}

/// A result stands for the buffer that its op was given to write, or that its region yields.
View Views::ofComputedResult(ValueId id) {
  const Value& value = m_snapshot.value(id);
  const Op& op = m_snapshot.op(value.op);
  const std::string_view name = m_snapshot.name(value.op);
  if (name == "async.execute") {
    const OpId last = idAt<OpId>(indexOf(op.subtreeEnd) - 1);
    const bool yieldsIt = m_snapshot.name(last) == "async.yield" && value.number <= m_snapshot.op(last).uses.size();
    if (value.number == 0) return {.kind = View::Kind::NotBuffer};
    return yieldsIt ? of(m_snapshot.op(last).uses[value.number - 1]) : unknown("its region does not yield it");
  }
  std::uint32_t outputsBefore = 0;
  const OpSyntax syntax(m_snapshot, value.op);
  for (const OpSyntax::Operand& operand : syntax.operands())
    if (isOutputClause(operand.clause) && outputsBefore++ == value.number) return of(operand.use);
  const std::string_view type = typeOf(m_snapshot, id);
  if (!type.empty() && !isBufferType(m_snapshot, type)) return {.kind = View::Kind::NotBuffer};
  if (isOneOf(name, {"call", "func.call"}) && op.results.size() <= op.uses.size())
    return vague(of(op.uses[op.uses.size() - op.results.size() + value.number]), "it is the result of a call");
  return unknown("it is made by an op that is not modelled");
}

} // namespace irscope::npu
