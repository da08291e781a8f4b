#include "ir_model/diff/CanonicalText.h"

#include "ir_model/reader/mlir/Lookahead.h"
#include "ir_model/syntax/Fragments.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace irscope {
namespace {

/// A constant longer than this is one atom, so that megabytes of weights cost one pass of the hash function.
constexpr std::size_t longConstant = 4096;
/// An alias that stands for more atoms than this is shown to differ as a whole.
constexpr std::uint64_t maxSpelledOut = 512;

// What stands in for text that a diff is blind to.
constexpr Hash useMark = 0x75736521, successorMark = 0x73756321, definitionMark = 0x64656621, regionMark = 0x72656721;
constexpr Hash locationMark = 0x6c6f6321, droppedMark = 0x6e6f6e65;

/// The names that alias nodes refer to, as a graph for llvm::scc_iterator.
struct ReferenceNode {
  llvm::SmallVector<ReferenceNode*, 2> references;
};

/// After these a location is the value of an attribute, and so part of the IR.
bool introducesValue(std::string_view token) {
  return token.size() == 1 && std::string_view("=[(<,:").find(token.front()) != std::string_view::npos;
}

/// Whether a word such as "x8xf32" goes on with the dimensions that `previous` began.
bool continuesShape(Token previous, std::string_view word) {
  return word.front() == 'x' && previous.text.data() + previous.text.size() == word.data() &&
         (previous.kind == TokenKind::Number || previous.text == "?" || previous.text == "*" || previous.text == "]");
}

template <typename Emit>
void splitShape(std::string_view word, Emit emit) {
  while (word.starts_with('x')) {
    emit(word.substr(0, 1));
    word.remove_prefix(1);
    const std::size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
    if (digits == 0) break;
    emit(word.substr(0, digits));
    word.remove_prefix(digits);
  }
  if (!word.empty()) emit(word);
}

/// Takes the `<...>` of a long constant.
std::optional<std::string_view> takeLongConstant(Lexer& lexer) {
  Lexer ahead = lexer;
  if (ahead.rest().size() <= longConstant || !ahead.accept("<")) return std::nullopt;
  const std::string_view elements = ahead.skipGroup();
  if (elements.size() <= longConstant) return std::nullopt;
  lexer = ahead;
  return elements;
}

/// Takes the `!dbg !12` that may follow a comma or a function's signature in LLVM IR.
bool takeDebugAttachment(Token token, Lexer& lexer) {
  if (token.text != "!dbg" && !(token.text == "," && lexer.accept("!dbg"))) return false;
  lexer.next();
  return true;
}

} // namespace
} // namespace irscope

template <>
struct llvm::GraphTraits<irscope::ReferenceNode*> {
  using NodeRef = irscope::ReferenceNode*;
  using ChildIteratorType = NodeRef*;
  static NodeRef getEntryNode(NodeRef node) { return node; }
  // NOLINTBEGIN(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef node) { return node->references.begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->references.end(); }
  // NOLINTEND(readability-identifier-naming)
};

namespace irscope {

struct CanonicalText::Context {
  Locations locations = Locations::Kept;
  bool insideLocation = false;
  bool keepsValueNames = true; ///< Where the reader may have missed a use.
};

/// A polynomial hash of a run of atoms. Runs join without being read again, so an alias hashes like its spelling, even
/// where that spelling would not fit in memory.
struct CanonicalText::Digest {
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
  static constexpr std::uint64_t base = 0x0b7e151628aed2a7;

  std::uint64_t value = 0;
  std::uint64_t power = 1;
  std::uint64_t atoms = 0; ///< Stops counting past maxSpelledOut.

  static std::uint64_t reduce(__uint128_t number) {
    const std::uint64_t folded = static_cast<std::uint64_t>(number & prime) + static_cast<std::uint64_t>(number >> 61);
    return folded >= prime ? folded - prime : folded;
  }
  void append(const Digest& next) {
    value = reduce(static_cast<__uint128_t>(value) * next.power + next.value);
    power = reduce(static_cast<__uint128_t>(power) * next.power);
    atoms = std::min(atoms + next.atoms, maxSpelledOut + 1);
  }
  void append(Hash atom) { append(Digest{reduce(atom), base, 1}); }
};

struct CanonicalText::AliasNode : ReferenceNode {
  enum class State : std::uint8_t { Unread, Read, Resolved };

  State state = State::Unread;
  bool isLocation = false;
  std::string_view value; ///< Of a location, what lies inside `loc(...)`.
  Digest digest;

  Context context() const { return {Locations::Kept, isLocation}; }
};

CanonicalText::CanonicalText(const Snapshot& snapshot, llvm::StringMap<Hash> changedResources)
    : m_snapshot(snapshot), m_isLlvm(snapshot.source().language() == Language::LlvmIr),
      m_changedResources(std::move(changedResources)) {
  for (const NameId id : snapshot.names()) {
    llvm::StringRef name = snapshot.name(id);
    if (!name.consume_front("builtin.")) name.consume_front("func.");
    m_names.push_back(hashOf(name));
  }
}

CanonicalText::~CanonicalText() = default;

template <typename Sink>
void CanonicalText::scan(std::string_view text, Context context, Sink& sink) {
  const auto literal = [&](std::string_view piece) { sink.atom(hashOf(piece), piece); };
  Lexer lexer(text);
  Token previous;
  for (Token token = lexer.next(); token; previous = std::exchange(token, lexer.next())) {
    if (m_isLlvm && token.text == ";") {
      lexer = Lexer(lexer.rest().substr(std::min(lexer.rest().find('\n'), lexer.rest().size())));
    } else if (m_isLlvm && context.locations == Locations::Dropped && takeDebugAttachment(token, lexer)) {
      continue;
    } else if (token.kind == TokenKind::Value && !context.keepsValueNames) {
      sink.atom(definitionMark, token.text);
    } else if (token.kind == TokenKind::Attribute || token.kind == TokenKind::Type || token.kind == TokenKind::Value) {
      AliasNode* alias = findAlias(token.text);
      if (alias && alias->isLocation && !context.insideLocation) sink.atom(locationMark, token.text);
      alias ? sink.alias(*alias, token.text) : literal(token.text);
    } else if (token.text == "loc" && !context.insideLocation && lexer.accept("(")) {
      const std::string_view inside = lexer.skipGroup();
      if (context.locations == Locations::Dropped && !introducesValue(previous.text)) continue;
      sink.atom(locationMark, token.text);
      scan(inside, {Locations::Kept, true}, sink);
    } else if (token.kind == TokenKind::Word && continuesShape(previous, token.text)) {
      splitShape(token.text, literal);
    } else if (previous.text == "<" && !m_changedResources.empty() &&
               m_changedResources.contains(unquoted(token.text))) {
      sink.atom(m_changedResources.lookup(unquoted(token.text)), token.text);
    } else {
      literal(token.text);
      if (const auto elements = token.text == "dense" ? takeLongConstant(lexer) : std::nullopt) literal(*elements);
    }
  }
}

CanonicalText::AliasNode* CanonicalText::findAlias(std::string_view name) {
  const Alias* alias = m_snapshot.findAlias(name, m_snapshot.source().rangeOf(name).begin);
  if (!alias) return nullptr;
  m_aliases.resize(m_snapshot.aliases().size());
  AliasNode& node = m_aliases[alias - m_snapshot.aliases().data()];
  if (!node.value.data()) {
    Lexer lexer(m_snapshot.text(alias->value));
    node.isLocation = lexer.accept("loc") && lexer.accept("(");
    node.value = node.isLocation ? lexer.skipGroup() : m_snapshot.text(alias->value);
  }
  return &node;
}

CanonicalText::Digest CanonicalText::digest(std::string_view text, Context context) {
  struct {
    CanonicalText& self;
    Digest digest;
    void atom(Hash hash, std::string_view) { digest.append(hash); }
    void alias(AliasNode& alias, std::string_view) { digest.append(self.resolved(alias).digest); }
  } sink{*this};
  scan(text, context, sink);
  return sink.digest;
}

/// Works without recursion, as aliases may form long chains and, in LLVM's metadata, cycles.
const CanonicalText::AliasNode& CanonicalText::resolved(AliasNode& alias) {
  if (alias.state != AliasNode::State::Unread) return alias;
  struct {
    llvm::SmallVector<AliasNode*, 8> unread;
    AliasNode* current = nullptr;
    void atom(Hash, std::string_view) {}
    void alias(AliasNode& target, std::string_view) {
      if (target.state == AliasNode::State::Resolved) return;
      current->references.push_back(&target);
      if (std::exchange(target.state, AliasNode::State::Read) == AliasNode::State::Unread) unread.push_back(&target);
    }
  } sink{{&alias}};
  alias.state = AliasNode::State::Read;
  while (!sink.unread.empty()) {
    sink.current = sink.unread.pop_back_val();
    scan(sink.current->value, sink.current->context(), sink);
  }

  if (alias.references.empty()) {
    alias.digest = digest(alias.value, alias.context());
    alias.state = AliasNode::State::Resolved;
    return alias;
  }
  for (auto group = llvm::scc_begin<ReferenceNode*>(&alias); !group.isAtEnd(); ++group) {
    llvm::SmallVector<AliasNode*, 4> members;
    for (ReferenceNode* member : *group) members.push_back(static_cast<AliasNode*>(member));
    if (group.hasCycle()) {
      resolveCycle(members);
    } else {
      members.front()->digest = digest(members.front()->value, members.front()->context());
    }
    for (AliasNode* member : members) member->state = AliasNode::State::Resolved;
  }
  return alias;
}

/// Each member is known by its text, by that of the members near it, and by the cycle as a whole. None of these depends
/// on where the cycle was entered.
void CanonicalText::resolveCycle(std::span<AliasNode* const> members) {
  constexpr int rounds = 3;
  std::vector<Hash> hashes(members.size());
  for (int round = 0; round < rounds; ++round) {
    Hash whole = 0;
    for (std::size_t index = 0; index < members.size(); ++index) {
      hashes[index] = digest(members[index]->value, members[index]->context()).value;
      whole += mix(hashes[index], round);
    }
    for (std::size_t index = 0; index < members.size(); ++index)
      members[index]->digest = {Digest::reduce(mix(hashes[index], whole)), Digest::base, maxSpelledOut + 1};
  }
}

llvm::SmallVector<Successor, 2> CanonicalText::blocksNamedBy(OpId id) {
  const Op& op = m_snapshot.op(id);
  if (!m_isLlvm || m_snapshot.name(id) != "phi" || op.block == BlockId::None) {
    const std::span<const Successor> successors = m_snapshot.successors(id);
    return {successors.begin(), successors.end()};
  }
  if (m_labels.empty())
    for (const BlockId block : m_snapshot.blocks())
      m_labels[{indexOf(m_snapshot.block(block).region), m_snapshot.text(m_snapshot.block(block).label)}] = block;

  const std::uint32_t region = indexOf(m_snapshot.block(op.block).region);
  llvm::SmallVector<Successor, 2> blocks;
  for (const std::string_view incoming : splitList(m_snapshot.text(op.text))) {
    const std::size_t sigil = incoming.rfind('%');
    if (!incoming.ends_with(']') || sigil == std::string_view::npos) continue;
    const std::string_view name = trimmed(incoming.substr(sigil, incoming.size() - 1 - sigil));
    // An entry block without a label still has a number.
    const BlockId unlabelled = m_labels.lookup_or({region, ""}, BlockId::None);
    blocks.push_back({id, m_snapshot.source().rangeOf(name), m_labels.lookup_or({region, name.substr(1)}, unlabelled)});
  }
  return blocks;
}

/// Under -mlir-pretty-debuginfo the location of an argument is written bare, after its type.
void CanonicalText::markArguments(const Block& block, std::uint32_t end, Locations locations, Parts& marks) const {
  const std::string_view ownerLocation = m_snapshot.locationText(m_snapshot.region(block.region).owner);
  const bool isPretty = !m_isLlvm && !ownerLocation.empty() && !ownerLocation.starts_with("loc");
  for (const ValueId argument : block.arguments) {
    const ByteRange name = m_snapshot.value(argument).name;
    marks.push_back({name, definitionMark});
    if (!isPretty || locations == Locations::Kept || name.end > end) continue;
    Lexer lexer(m_snapshot.text({name.end, end}));
    for (Token token = lexer.peek(); token && token.kind != TokenKind::Close && token.text != "," && token.text != "=";
         token = lexer.peek())
      if (lexer.next().kind == TokenKind::Open) lexer.skipGroup();
    const char* const declarationEnd = lexer.rest().data();
    if (const char* location = findPrettyLocation({m_snapshot.text(name).end(), declarationEnd}))
      marks.push_back({m_snapshot.source().rangeOf({location, declarationEnd}), droppedMark});
  }
}

CanonicalText::Parts CanonicalText::splitAt(ByteRange whole, std::span<const Part> marks) {
  Parts parts;
  std::uint32_t at = whole.begin;
  for (const Part& mark : marks) {
    if (mark.range.begin < at || mark.range.end > whole.end) continue;
    parts.push_back({{at, mark.range.begin}});
    if (mark.mark != droppedMark) parts.push_back(mark);
    at = mark.range.end;
  }
  parts.push_back({{at, std::max(at, whole.end)}});
  return parts;
}

CanonicalText::Parts CanonicalText::partsOf(OpId id, Locations locations) {
  const Op& op = m_snapshot.op(id);
  // In LLVM IR, words such as `tail` and the name of a global may stand before the name of the op.
  const ByteRange own{m_isLlvm || op.damaged ? op.text.begin : op.nameText.end,
                      locations == Locations::Kept || op.damaged ? op.text.end : op.locationBegin};
  Parts marks;
  if (own.begin < op.nameText.begin)
    for (const ValueId result : op.results) marks.push_back({m_snapshot.value(result).name, definitionMark});
  for (const UseId useId : op.uses) {
    const Use& use = m_snapshot.use(useId);
    marks.push_back(
        {use.text, use.value == ValueId::None ? hashOf(m_snapshot.text(use.text)) : useMark, indexOf(use.value)});
  }
  for (const Successor& successor : blocksNamedBy(id))
    if (successor.block != BlockId::None) marks.push_back({successor.text, successorMark, indexOf(successor.block)});
  for (const RegionId regionId : op.regions) {
    const Region& region = m_snapshot.region(regionId);
    marks.push_back({region.text, regionMark});
    if (region.entry != BlockId::None && m_snapshot.block(region.entry).header.empty())
      markArguments(m_snapshot.block(region.entry), region.text.begin, locations, marks);
  }
  if (marks.size() > op.uses.size()) std::ranges::sort(marks, {}, [](const Part& part) { return part.range.begin; });
  return splitAt(own, marks);
}

CanonicalText::Parts CanonicalText::partsOf(BlockId id, Locations locations) const {
  const Block& block = m_snapshot.block(id);
  if (block.header.empty()) return {Part()};
  ByteRange text{std::max(block.label.end, block.header.begin), block.header.end};
  if (m_snapshot.text(text).ends_with(':')) --text.end;
  Parts marks;
  markArguments(block, text.end, locations, marks);
  return splitAt(text, marks);
}

CanonicalText::Context CanonicalText::contextOf(OpId op, Locations locations) const {
  return {locations, false, m_isLlvm || m_snapshot.op(op).damaged};
}

Hash CanonicalText::hashText(std::span<const Part> parts, Context context) {
  const auto chunks = m_snapshot.chunkStarts();
  const auto chunk = std::ranges::upper_bound(chunks, parts.front().range.begin) - chunks.begin();
  Hash written = chunk * 4 + (context.locations == Locations::Kept ? 2 : 0) + (context.keepsValueNames ? 1 : 0);
  for (const Part& part : parts) written = mix(written, part.mark ? part.mark : hashOf(m_snapshot.text(part.range)));

  const auto [seen, isNew] = m_seen.try_emplace(asKey(written));
  if (isNew) {
    Digest whole;
    for (const Part& part : parts)
      part.mark ? whole.append(part.mark) : whole.append(digest(m_snapshot.text(part.range), context));
    seen->second = whole.value;
  }
  return seen->second;
}

Hash CanonicalText::shape(OpId id, Locations locations) {
  const Op& op = m_snapshot.op(id);
  const Hash counts = mix(op.results.size(), std::uint64_t{op.uses.size()} << 32 | op.regions.size());
  return mix(mix(name(id), counts), hashText(partsOf(id, locations), contextOf(id, locations)));
}

Hash CanonicalText::header(BlockId block, Locations locations) {
  return mix(m_snapshot.block(block).arguments.size(), hashText(partsOf(block, locations), {locations}));
}

Hash CanonicalText::location(OpId op) {
  const std::string_view text = m_snapshot.locationText(op);
  if (text.empty() || text == "[unknown]") return 0;
  static const Hash unknown = [] {
    Digest digest;
    digest.append(locationMark);
    digest.append(hashOf("unknown"));
    return digest.value;
  }();
  const Part part{m_snapshot.source().rangeOf(text)};
  const Hash hash = hashText({&part, 1}, {});
  return hash == unknown ? 0 : hash;
}

Hash CanonicalText::partOfLocation(std::string_view part) { return digest(part, {Locations::Kept, true}).value; }

Hash CanonicalText::looseText(ByteRange range) { return digest(m_snapshot.text(range), {}).value; }

void CanonicalText::appendAtoms(std::string_view text, Context context, std::optional<ByteRange> shownAs,
                                std::vector<Atom>& atoms) {
  struct {
    CanonicalText& self;
    std::optional<ByteRange> shownAs;
    std::vector<Atom>& atoms;
    ByteRange rangeOf(std::string_view piece) const {
      return shownAs.value_or(self.m_snapshot.source().rangeOf(piece));
    }
    void atom(Hash hash, std::string_view piece) { atoms.push_back({hash, rangeOf(piece), isMnemonic(piece)}); }
    void alias(AliasNode& alias, std::string_view name) {
      // An alias of an alias goes straight to the end of its chain, however long.
      AliasNode* target = &alias;
      const Digest digest = self.resolved(alias).digest;
      if (digest.atoms > maxSpelledOut || digest.atoms == 0) return atom(digest.value, name);
      while (AliasNode* next = self.findAlias(target->value)) target = next;
      self.appendAtoms(target->value, target->context(), rangeOf(name), atoms);
    }
  } sink{*this, shownAs, atoms};
  scan(text, context, sink);
}

void CanonicalText::appendAtoms(OpId id, Locations locations, References references, std::vector<Atom>& atoms) {
  const Op& op = m_snapshot.op(id);
  if (!m_isLlvm && !op.results.empty()) {
    const ByteRange results{op.text.begin, m_snapshot.value(op.results[op.results.size() - 1]).name.end};
    atoms.push_back({mix(definitionMark, op.results.size()), results});
  }
  for (const Part& part : partsOf(id, locations)) {
    switch (part.mark) {
    case 0: appendAtoms(m_snapshot.text(part.range), contextOf(id, locations), std::nullopt, atoms); break;
    case useMark: atoms.push_back({mix(useMark, references.value(idAt<ValueId>(part.id))), part.range}); break;
    case successorMark:
      atoms.push_back({mix(successorMark, references.block(idAt<BlockId>(part.id))), part.range});
      break;
    case regionMark:
      atoms.push_back({regionMark, {part.range.begin, std::min(part.range.begin + 1, part.range.end)}});
      break;
    default: atoms.push_back({part.mark, part.range});
    }
  }
}

void CanonicalText::appendAtoms(BlockId block, Locations locations, std::vector<Atom>& atoms) {
  for (const Part& part : partsOf(block, locations))
    part.mark ? atoms.push_back({part.mark, part.range})
              : appendAtoms(m_snapshot.text(part.range), {locations}, std::nullopt, atoms);
}

} // namespace irscope
