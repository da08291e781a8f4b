#pragma once

#include "ir_model/reader/mlir/Lookahead.h"
#include "ir_model/reader/mlir/ValueScopes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/Twine.h>

namespace irscope {

/// One pass over MLIR text. ParserStructure.cpp reads what lies between ops, and ParserOps.cpp what lies in one.
class Parser {
public:
  /// What ends a region. Indentation is the better guide once braces are known not to balance.
  enum class Trust : std::uint8_t { Braces, Indentation };

  /// What an earlier reading of the same text has shown.
  struct Assumptions {
    Trust trust = Trust::Braces;
    bool splitsChunks = true;
    llvm::DenseSet<std::uint32_t> arguments; ///< Offsets of names that looked like uses.
  };

  Parser(const SourceText& source, Assumptions assumed);

  /// Call once.
  SnapshotTables read();
  std::size_t unbalancedBraces() const { return m_unbalancedBraces; }
  /// Offsets of names in a clause before a region that nothing turned out to define.
  const llvm::DenseSet<std::uint32_t>& likelyArguments() const { return m_likelyArguments; }

private:
  /// The op being read. Nested ops share the stacks below, each using the part above its `first...` marks.
  struct OpenOp {
    OpId id = OpId::None;
    bool isGeneric = false;
    std::uint32_t indentation = 0;
    const char* pieceBegin = nullptr; ///< After the name or the latest region.
    const char* end = nullptr;        ///< After the last token of the rows read so far.
    std::string_view location;
    std::size_t firstBracket = 0, firstMention = 0, firstUse = 0, firstRegion = 0;
    std::optional<ValueScopes::Scope> outerScope; ///< Set while arguments named by the op's own syntax are in scope.
  };
  struct OpenRegion {
    OpId owner = OpId::None;
    std::size_t firstSuccessor = 0;
    BlockId entry = BlockId::None;
    BlockId current = BlockId::None;
    std::size_t firstBlock = 0;
  };

  void readChunk();
  void readAlias();
  bool atTopLevelOp() const;
  void skipForeignRow();
  void readRegion(OpenOp& owner);
  bool readRegionBody(const OpenOp& owner, OpenRegion& region);
  void startBlock(OpenRegion& region);
  void readBlockLabel(OpenRegion& region);
  void defineArgument(OpenRegion& region, std::string_view name);
  void linkSuccessors(const OpenRegion& region);
  void reportUnresolvedUses();

  void readOp(OpId parent, BlockId block);
  IdRange<ValueId> readResults(OpId op);
  void readOpBody(OpenOp& op);
  void endOpBefore(OpenOp& op, const char* at);
  bool readBracket(OpenOp& op);
  void openBrace(OpenOp& op);
  void readLocation(OpenOp& op);
  bool continuesOnNextRow(OpenOp& op);
  bool bareWordStartsOp(const OpenOp& op, Cursor next, std::uint32_t indentation) const;
  void settleMentions(OpenOp& op, OpenRegion* region);
  void leaveOpScope(OpenOp& op);
  void finishOp(OpenOp& op);
  void defineResults(IdRange<ValueId> results);

  /// Skips white space and comments, but not a chunk separator. False at one of those, or at the end.
  bool skipToToken(Cursor& cursor) const;
  /// Of the row that holds `at`.
  std::uint32_t indentationAt(const char* at) const;
  bool startsRow(const char* at) const;
  std::uint32_t offsetOf(const char* at) const { return at - m_begin; }
  Op& record(OpId id) { return m_tables.ops[indexOf(id)]; }
  void report(Severity severity, std::string_view where, const llvm::Twine& message);
  void reportDamage(OpId op, std::string_view where, const llvm::Twine& message);

  const SourceText& m_source;
  const char* m_begin;
  Cursor m_cursor;
  Assumptions m_assumed;
  SnapshotTables m_tables;
  ValueScopes m_scopes;
  llvm::DenseMap<llvm::StringRef, NameId> m_nameIds;
  std::uint32_t m_depth = 0;
  std::size_t m_unbalancedBraces = 0;
  bool m_isCutShort = false; ///< The chunk ended inside an op, and that has been reported.
  const char* m_lastForeignRowEnd = nullptr;
  llvm::DenseSet<std::uint32_t> m_doubtfulUses, m_likelyArguments;

  std::vector<const char*> m_brackets;
  std::vector<Mention> m_mentions;
  std::vector<Use> m_openUses;
  std::vector<Region> m_openRegions;
  std::vector<BlockId> m_openBlocks;
  std::vector<Successor> m_openSuccessors;
};

} // namespace irscope
