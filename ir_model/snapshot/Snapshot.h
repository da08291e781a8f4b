#pragma once

#include "ir_model/support/Ids.h"
#include "ir_model/text/SourceText.h"

#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <span>

namespace irscope {

// Each of these is valid only in the snapshot that issued it.
enum class OpId : std::uint32_t { None = 0xffffffff };
enum class ValueId : std::uint32_t { None = 0xffffffff };
enum class UseId : std::uint32_t { None = 0xffffffff };
enum class BlockId : std::uint32_t { None = 0xffffffff };
enum class RegionId : std::uint32_t { None = 0xffffffff };
enum class NameId : std::uint32_t { None = 0xffffffff };

/// Ops lie in preorder, so everything nested in an op is the run of ids up to its `subtreeEnd`.
struct Op {
  NameId name = NameId::None; ///< As written, without quotes: "return" stays "return".
  OpId parent = OpId::None;
  OpId subtreeEnd = OpId::None;
  BlockId block = BlockId::None;   ///< None at the top level.
  ByteRange text;                  ///< From the first result to the end of the location.
  ByteRange nameText;              ///< With its quotes in generic form.
  std::uint32_t locationBegin = 0; ///< Where the trailing location starts; `text.end` if there is none.
  IdRange<ValueId> results;
  IdRange<UseId> uses; ///< In the order written.
  IdRange<RegionId> regions;
  bool damaged = false; ///< A diagnostic says why.
  bool hasSuccessors = false;
};

/// A result, or an argument of a block.
struct Value {
  ByteRange name;                ///< "%x". The values of `%x:2` share it.
  OpId op = OpId::None;          ///< The op that gives the result, or whose region has the argument.
  BlockId block = BlockId::None; ///< None for a result, and for an argument named by a function without a body.
  std::uint32_t number = 0;      ///< Position among the op's results or the block's arguments.
};

struct Use {
  ByteRange text;                ///< "%x" or "%x#1".
  ValueId value = ValueId::None; ///< None if nothing in scope defines it.
  OpId user = OpId::None;
};

/// Blocks lie in the order of the text. Every region that holds an op or has arguments has at least one.
struct Block {
  RegionId region = RegionId::None;
  BlockId next = BlockId::None; ///< In the same region.
  ByteRange label;              ///< "^bb1"; empty for an entry block without one.
  ByteRange header;             ///< From the label to the colon.
  IdRange<OpId> ops;            ///< Nested ones included.
  IdRange<ValueId> arguments;   ///< Also those that the owner's syntax names, as in `scf.for %i = ...`.
};

struct Region {
  OpId owner = OpId::None;
  ByteRange text; ///< With its braces.
  BlockId entry = BlockId::None;
};

/// A block named by a terminator.
struct Successor {
  OpId op = OpId::None;
  ByteRange text;
  BlockId block = BlockId::None; ///< None if the region has no such block.
};

/// `#name = value` or `!name = value` at the top level. In LLVM IR: named types, attribute groups and metadata.
struct Alias {
  ByteRange name; ///< With its sigil.
  ByteRange value;
};

/// `key: value` in a `{-# ... #-}` trailer.
struct Resource {
  ByteRange group; ///< "builtin" or "mlir_reproducer", say.
  ByteRange key;
  ByteRange value;
};

enum class Severity : std::uint8_t { Error, Warning, Note };

constexpr const char* nameOf(Severity severity) {
  return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

struct Diagnostic {
  Severity severity = Severity::Error;
  ByteRange where;
  std::string message;
};

/// What a reader fills in.
struct SnapshotTables {
  std::vector<std::string_view> names; ///< Distinct op names; they point into the text or at literals.
  std::vector<Op> ops;
  std::vector<Value> values;
  std::vector<Use> uses;
  std::vector<Block> blocks;
  std::vector<Region> regions;
  std::vector<Successor> successors; ///< Sorted by op.
  std::vector<Alias> aliases;        ///< In the order of the text.
  std::vector<Resource> resources;
  std::vector<std::uint32_t> chunkStarts; ///< Offsets of the `// -----` lines. No name reaches across one.
  std::vector<Diagnostic> diagnostics;
};

/// The structure of one IR text, as byte ranges into it. Never changes once built, so any thread may read it.
class Snapshot {
public:
  /// Ops that share a block, a parent or the top level, in order.
  class Siblings;

  Snapshot(SourceTextPtr source, SnapshotTables tables);
  /// For text whose bytes equal those of `twin`, at another place in a log. Much quicker than reading it.
  Snapshot(SourceTextPtr source, const Snapshot& twin);
  ~Snapshot();

  const SourceText& source() const { return *m_source; }
  const SourceTextPtr& sourcePtr() const { return m_source; }
  std::string_view text(ByteRange range) const { return m_source->slice(range); }

  IdRange<OpId> ops() const { return {OpId{0}, idAt<OpId>(m_tables.ops.size())}; }
  IdRange<ValueId> values() const { return {ValueId{0}, idAt<ValueId>(m_tables.values.size())}; }
  IdRange<UseId> uses() const { return {UseId{0}, idAt<UseId>(m_tables.uses.size())}; }
  IdRange<BlockId> blocks() const { return {BlockId{0}, idAt<BlockId>(m_tables.blocks.size())}; }
  IdRange<NameId> names() const { return {NameId{0}, idAt<NameId>(m_tables.names.size())}; }
  std::span<const Alias> aliases() const { return m_tables.aliases; }
  std::span<const Resource> resources() const { return m_tables.resources; }
  std::span<const std::uint32_t> chunkStarts() const { return m_tables.chunkStarts; }
  std::span<const Diagnostic> diagnostics() const { return m_tables.diagnostics; }

  const Op& op(OpId id) const { return m_tables.ops[indexOf(id)]; }
  const Value& value(ValueId id) const { return m_tables.values[indexOf(id)]; }
  const Use& use(UseId id) const { return m_tables.uses[indexOf(id)]; }
  const Block& block(BlockId id) const { return m_tables.blocks[indexOf(id)]; }
  const Region& region(RegionId id) const { return m_tables.regions[indexOf(id)]; }
  std::string_view name(NameId id) const { return m_tables.names[indexOf(id)]; }
  std::string_view name(OpId id) const { return name(op(id).name); }
  std::span<const Successor> successors(OpId id) const;

  bool encloses(OpId outer, OpId inner) const { return outer < inner && inner < op(outer).subtreeEnd; }
  bool isResult(ValueId id) const { return op(value(id).op).results.contains(id); }
  IdRange<OpId> descendants(OpId id) const { return {idAt<OpId>(indexOf(id) + 1), op(id).subtreeEnd}; }
  /// The ops directly in any region of `parent`; with OpId::None, the top level.
  Siblings children(OpId parent) const;
  Siblings opsIn(BlockId id) const;

  /// The text of an op after its name, less its regions and location: one piece more than it has regions.
  llvm::SmallVector<std::string_view, 2> ownText(OpId id) const;
  /// The trailing `loc(...)`, or empty.
  std::string_view locationText(OpId id) const { return text({op(id).locationBegin, op(id).text.end}); }
  /// The line of the user's file on which the op starts.
  std::uint64_t line(OpId id) const { return m_source->positionAt(op(id).text.begin).line; }

  /// The innermost op whose text holds the offset, or None.
  OpId opAt(std::uint32_t offset) const;
  /// The value that is defined or used at the offset, or None.
  ValueId valueAt(std::uint32_t offset) const;
  /// The first call indexes all uses, in linear time.
  std::span<const UseId> usesOf(ValueId id) const;
  /// The alias of that name ("#map") in the chunk that holds the offset, or null.
  const Alias* findAlias(std::string_view name, std::uint32_t offset) const;

  std::size_t unresolvedUseCount() const;
  bool hasErrors() const;
  /// Bytes held, text included.
  std::size_t memoryUse() const;

private:
  struct Indexes;

  SourceTextPtr m_source;
  SnapshotTables m_tables;
  std::unique_ptr<Indexes> m_indexes;
};

class Snapshot::Siblings {
public:
  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = OpId;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = OpId;
    const Snapshot* snapshot = nullptr;
    OpId id{};
    OpId operator*() const { return id; }
    Iterator& operator++() {
      id = snapshot->op(id).subtreeEnd;
      return *this;
    }
    Iterator operator++(int) {
      const Iterator old = *this;
      ++*this;
      return old;
    }
    bool operator==(const Iterator&) const = default;
  };

  Siblings(const Snapshot& snapshot, IdRange<OpId> run) : m_snapshot(&snapshot), m_run(run) {}
  Iterator begin() const { return {m_snapshot, m_run.first}; }
  Iterator end() const { return {m_snapshot, m_run.last}; }
  bool empty() const { return m_run.empty(); }

private:
  const Snapshot* m_snapshot;
  IdRange<OpId> m_run;
};

inline Snapshot::Siblings Snapshot::children(OpId parent) const {
  return {*this, parent == OpId::None ? ops() : descendants(parent)};
}
inline Snapshot::Siblings Snapshot::opsIn(BlockId id) const { return {*this, block(id).ops}; }

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace irscope
