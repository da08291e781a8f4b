#pragma once

#include "ir_model/trace/Trace.h"

#include <array>
#include <stop_token>

namespace irscope {

/// An op that is both changed and moved counts as changed. What is nested in a moved op does not count as moved.
enum class ChangeKind : std::uint8_t { Same, Added, Removed, Changed, Moved };

/// "added", "removed" and so on.
std::string_view nameOf(ChangeKind kind);

constexpr Side opposite(Side side) { return side == Side::Before ? Side::After : Side::Before; }

struct DiffOptions {
  bool locations = false; ///< An op whose location differs counts as changed.
};

/// Counted in ops, nested ones included.
struct DiffCounts {
  std::uint32_t added = 0;
  std::uint32_t removed = 0;
  std::uint32_t changed = 0;
  std::uint32_t moved = 0;

  std::uint32_t total() const { return added + removed + changed + moved; }
  bool operator==(const DiffCounts&) const = default;
};

struct OpKindCounts {
  std::string_view name; ///< Points into one of the snapshots.
  DiffCounts counts;
};

/// A difference that belongs to no op: a resource, text that could not be read as ops, a line of machine IR.
/// The range on a side that does not have it is empty.
struct TextChange {
  ChangeKind kind = ChangeKind::Changed;
  ByteRange before;
  ByteRange after;
};

/// Which op of one snapshot is which op of another, and how the two differ. Blind to the names of values, blocks and
/// aliases, and to whether aliases are spelled out. Never changes once built, so any thread may read it.
class Diff {
public:
  struct Data;
  explicit Diff(std::unique_ptr<Data> data);
  ~Diff();

  const SnapshotPtr& snapshot(Side side) const;
  /// The same op on the other side, or None if it was added or removed. A module that the other side leaves implicit
  /// has none either, though it is Same.
  OpId counterpart(Side side, OpId op) const;
  /// What a block or value of the snapshot before is in the snapshot after, or None.
  BlockId counterpart(BlockId before) const;
  ValueId counterpart(ValueId before) const;
  /// Whether the op has another parent or place among its siblings, changed or not.
  bool isMoved(Side side, OpId op) const;
  /// Describes the op's own text, operands and block headers. What is nested in it does not count.
  ChangeKind kind(Side side, OpId op) const;
  /// The parts of a changed op that differ, ascending. Worked out on each call, in time linear in the op's own text.
  /// Empty on a side where text is only missing.
  std::vector<ByteRange> differingRanges(Side side, OpId op) const;

  const DiffCounts& counts() const;
  /// The counts of each kind of op that has any, largest first.
  std::vector<OpKindCounts> countsByOpKind() const;
  std::span<const TextChange> textChanges() const;
  /// True if the two snapshots hold the same IR.
  bool isEmpty() const { return counts().total() == 0 && textChanges().empty(); }

private:
  std::unique_ptr<Data> m_data;
};

using DiffPtr = std::shared_ptr<const Diff>;

/// Null only if stopped. A search that grows too costly is cut short; the result is then larger than the smallest
/// possible, and still true.
DiffPtr computeDiff(SnapshotPtr before, SnapshotPtr after, DiffOptions options = {}, const std::stop_token& stop = {});

} // namespace irscope
