#pragma once

#include "ir_model/diff/Hash.h"
#include "ir_model/snapshot/Snapshot.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringMap.h>

namespace irscope {

/// The smallest piece of text that a diff tells apart. What an alias stands for has the range of the alias.
struct Atom {
  Hash hash = 0;
  ByteRange range;
  bool isMnemonic = false;
};

enum class Locations : std::uint8_t { Dropped, Kept };

/// Reads the text of one snapshot as a diff sees it: without white space, comments and the names of values and blocks,
/// and with aliases spelled out. It remembers what it has read, so one thread at a time may use it.
class CanonicalText {
public:
  /// The references to a resource in `changedResources` take on the hash given there. The snapshot must outlive this.
  CanonicalText(const Snapshot& snapshot, llvm::StringMap<Hash> changedResources);
  ~CanonicalText();

  bool hasChangedResources() const { return !m_changedResources.empty(); }

  /// Of the op's name, which is the same whether or not a default dialect is written.
  Hash name(OpId op) const { return m_names[indexOf(m_snapshot.op(op).name)]; }
  /// Of the op's own text, whichever values and blocks it names.
  Hash shape(OpId op, Locations locations = Locations::Dropped);
  /// Of the types in the header of a block.
  Hash header(BlockId block, Locations locations = Locations::Dropped);
  /// Of the op's trailing location; 0 if it has none, or an unknown one.
  Hash location(OpId op);
  /// Of one part of a location, such as a callee.
  Hash partOfLocation(std::string_view part);
  /// Of text that belongs to no op; 0 if it holds only white space and comments.
  Hash looseText(ByteRange range);

  /// The blocks that an op names: its successors or, for a phi, its predecessors.
  llvm::SmallVector<Successor, 2> blocksNamedBy(OpId op);

  /// What tells one operand or successor from another.
  struct References {
    llvm::function_ref<Hash(ValueId)> value;
    llvm::function_ref<Hash(BlockId)> block;
  };
  void appendAtoms(OpId op, Locations locations, References references, std::vector<Atom>& atoms);
  void appendAtoms(BlockId block, Locations locations, std::vector<Atom>& atoms);

private:
  struct Context;
  struct Digest;
  struct AliasNode;
  /// A stretch of an op's own text, or of a block's header.
  struct Part {
    ByteRange range;
    Hash mark = 0;        ///< What stands in for the text; 0 if the text itself counts.
    std::uint32_t id = 0; ///< The value or block referred to.
  };
  using Parts = llvm::SmallVector<Part, 32>;

  void markArguments(const Block& block, std::uint32_t end, Locations locations, Parts& marks) const;
  static Parts splitAt(ByteRange whole, std::span<const Part> marks);
  Parts partsOf(OpId op, Locations locations);
  Parts partsOf(BlockId block, Locations locations) const;
  Context contextOf(OpId op, Locations locations) const;
  Hash hashText(std::span<const Part> parts, Context context);

  template <typename Sink>
  void scan(std::string_view text, Context context, Sink& sink);
  Digest digest(std::string_view text, Context context);
  AliasNode* findAlias(std::string_view name);
  const AliasNode& resolved(AliasNode& alias);
  void resolveCycle(std::span<AliasNode* const> members);
  void appendAtoms(std::string_view text, Context context, std::optional<ByteRange> shownAs, std::vector<Atom>& atoms);

  const Snapshot& m_snapshot;
  const bool m_isLlvm;
  llvm::StringMap<Hash> m_changedResources;
  std::vector<Hash> m_names;
  llvm::DenseMap<std::pair<std::uint32_t, llvm::StringRef>, BlockId> m_labels; ///< Of LLVM IR, by region.
  std::vector<AliasNode> m_aliases;                                            ///< As in the snapshot.
  llvm::DenseMap<Hash, Hash> m_seen; ///< By the hash of the text as written. Most ops repeat an earlier one.
};

} // namespace irscope
