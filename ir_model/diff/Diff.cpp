#include "ir_model/diff/DiffData.h"
#include "ir_model/diff/LooseText.h"
#include "ir_model/diff/Matching.h"
#include "ir_model/diff/Verbatim.h"
#include "ir_model/syntax/Cursor.h"
#include "ir_model/syntax/Lexer.h"

#include <algorithm>
#include <future>
#include <map>

namespace irscope {
namespace {

/// With fewer ops than this, a second thread costs more than it saves.
constexpr std::uint32_t minOpsForTwoThreads = 4000;
/// Of an atom longer than this, such as a constant in hexadecimal, only the bytes that differ are marked.
constexpr std::uint32_t longAtom = 48;

/// The snapshot's only top-level op, if that is a module; else None.
OpId enclosingModule(const Snapshot& snapshot) {
  const OpId first{0};
  if (snapshot.ops().empty() || snapshot.op(first).subtreeEnd != snapshot.ops().last) return OpId::None;
  return snapshot.name(first) == "module" || snapshot.name(first) == "builtin.module" ? first : OpId::None;
}

/// MLIR wraps a file in a module unless it is one, so the two spellings are the same IR.
void findImplicitModule(DiffSide& side, const DiffSide& other) {
  const OpId module = enclosingModule(*side.snapshot);
  if (module == OpId::None || enclosingModule(*other.snapshot) != OpId::None || side.op(module).damaged) return;
  const auto isBlank = [](std::string_view text) { return !Lexer(text).next(); };
  if (!other.snapshot->ops().empty() && std::ranges::all_of(side.snapshot->ownText(module), isBlank))
    side.root = module;
}

void count(DiffCounts& counts, ChangeKind kind) {
  switch (kind) {
  case ChangeKind::Same: break;
  case ChangeKind::Added: ++counts.added; break;
  case ChangeKind::Removed: ++counts.removed; break;
  case ChangeKind::Changed: ++counts.changed; break;
  case ChangeKind::Moved: ++counts.moved; break;
  }
}

ChangeKind kindOf(Diff::Data& data, Side side, OpId op) {
  const OpId other = data.side(side).counterpart(op);
  if (other == OpId::None && op == data.side(side).root) return ChangeKind::Same;
  if (other == OpId::None) return side == Side::Before ? ChangeKind::Removed : ChangeKind::Added;
  const std::uint32_t before = indexOf(side == Side::Before ? op : other);
  if (data.changed.test(before)) return ChangeKind::Changed;
  return data.moved.test(before) ? ChangeKind::Moved : ChangeKind::Same;
}

/// Calls `visit(Side, OpId, ChangeKind)` once for each op that differs.
template <typename Visit>
void forEachChange(Diff::Data& data, Visit visit) {
  for (const OpId op : data.before.snapshot->ops())
    if (kindOf(data, Side::Before, op) == ChangeKind::Removed) visit(Side::Before, op, ChangeKind::Removed);
  for (const OpId op : data.after.snapshot->ops())
    if (const ChangeKind kind = kindOf(data, Side::After, op); kind != ChangeKind::Same) visit(Side::After, op, kind);
}

/// The atoms of an op and of its block headers, in which counterparts have equal hashes.
std::vector<Atom> atomsOf(Diff::Data& data, Side side, OpId op) {
  const auto shared = [side](const auto& counterparts, auto id) -> Hash {
    if (side == Side::After) return indexOf(id);
    return indexOf(counterparts[indexOf(id)]);
  };
  const auto value = [&](ValueId id) { return shared(data.valueCounterparts, id); };
  const auto block = [&](BlockId id) { return shared(data.blockCounterparts, id); };
  DiffSide& own = data.side(side);
  std::vector<Atom> atoms;
  own.text.appendAtoms(op, data.locations, {value, block}, atoms);
  forEachBlock(*own.snapshot, op, [&](BlockId id) {
    const Block& header = own.snapshot->block(id);
    const bool isEntry = own.snapshot->region(header.region).entry == id;
    if (!isEntry) atoms.push_back({mix(block(id), 0), header.label});
    own.text.appendAtoms(id, data.locations, atoms);
  });
  return atoms;
}

/// Whether the op's text may have left a mnemonic out: it has a `<` that follows no name.
bool hasBareAngle(const Snapshot& snapshot, OpId op) {
  static constexpr CharSet precedes(" (<[");
  return llvm::any_of(snapshot.ownText(op), [](std::string_view text) {
    for (std::size_t at = 0; (at = text.find('<', at + 1)) != std::string_view::npos;)
      if (precedes(text[at - 1])) return true;
    return false;
  });
}

bool differOnlyInMnemonics(std::span<const Atom> a, std::span<const Atom> b) {
  const Hash angle = hashOf("<");
  bool skippedAny = false;
  for (; !a.empty() && !b.empty(); a = a.subspan(1), b = b.subspan(1)) {
    if (a.front().hash == b.front().hash) continue;
    if (a.front().hash == angle) std::swap(a, b);
    if (b.front().hash != angle || !a.front().isMnemonic || a.size() < 2 || a[1].hash != angle) return false;
    a = a.subspan(1);
    skippedAny = true;
  }
  return skippedAny && a.empty() && b.empty();
}

void forgiveMissingMnemonics(Diff::Data& data) {
  const Snapshot &before = *data.before.snapshot, &after = *data.after.snapshot;
  if (before.source().language() != Language::Mlir || (before.aliases().empty() && after.aliases().empty())) return;
  for (const unsigned index : data.changed.set_bits()) {
    const OpId op = idAt<OpId>(index), other = data.before.counterpart(op);
    if ((hasBareAngle(before, op) || hasBareAngle(after, other)) &&
        differOnlyInMnemonics(atomsOf(data, Side::Before, op), atomsOf(data, Side::After, other)))
      data.changed.reset(index);
  }
}

std::vector<Hash> hashesOf(std::span<const Atom> atoms) {
  std::vector<Hash> hashes(atoms.size());
  std::ranges::transform(atoms, hashes.begin(), &Atom::hash);
  return hashes;
}

/// The atoms that are not marked. Two texts of one length are compared place by place unless that marks far more, so
/// that 512x1024 against 256x512 shows two changed dimensions and not one that has moved.
std::vector<IndexPair> alikeAtoms(std::span<const Atom> before, std::span<const Atom> after) {
  std::vector<IndexPair> common = commonSubsequence(hashesOf(before), hashesOf(after));
  if (before.size() != after.size()) return common;
  std::vector<IndexPair> inPlace;
  for (std::uint32_t at = 0; at < before.size(); ++at)
    if (before[at].hash == after[at].hash) inPlace.push_back({at, at});
  return before.size() - inPlace.size() <= 2 * (before.size() - common.size()) ? inPlace : common;
}

/// The part of `range` that is left once what it shares with `other` at both ends is taken away.
ByteRange withoutSharedEnds(ByteRange range, std::string_view text, std::string_view other) {
  const auto head = static_cast<std::uint32_t>(std::ranges::mismatch(text, other).in1 - text.begin());
  text.remove_prefix(head);
  other.remove_prefix(head);
  const auto tail = std::mismatch(text.rbegin(), text.rend(), other.rbegin(), other.rend()).first - text.rbegin();
  return {range.begin + head, range.end - static_cast<std::uint32_t>(tail)};
}

/// Sorts ranges, and joins those that only spaces part.
std::vector<ByteRange> joined(std::vector<ByteRange> ranges, const Snapshot& snapshot) {
  std::ranges::sort(ranges, {}, &ByteRange::begin);
  std::vector<ByteRange> result;
  for (const ByteRange range : ranges) {
    if (range.empty()) continue;
    const bool continues = !result.empty() && (range.begin <= result.back().end ||
                                               snapshot.text({result.back().end, range.begin}).find_first_not_of(' ') ==
                                                   std::string_view::npos);
    if (continues) {
      result.back().end = std::max(result.back().end, range.end);
    } else {
      result.push_back(range);
    }
  }
  return result;
}

} // namespace

std::string_view nameOf(ChangeKind kind) {
  static constexpr std::array<std::string_view, 5> names{"same", "added", "removed", "changed", "moved"};
  return names[indexOf(kind)];
}

Diff::Data::Data(SnapshotPtr beforeSnapshot, SnapshotPtr afterSnapshot, DiffOptions options)
    : before(beforeSnapshot, resourcesThatDiffer(*beforeSnapshot, *afterSnapshot)),
      after(afterSnapshot, resourcesThatDiffer(*afterSnapshot, *beforeSnapshot)),
      locations(options.locations ? Locations::Kept : Locations::Dropped) {}

Diff::Diff(std::unique_ptr<Data> data) : m_data(std::move(data)) {}
Diff::~Diff() = default;

const SnapshotPtr& Diff::snapshot(Side side) const { return m_data->side(side).snapshot; }
OpId Diff::counterpart(Side side, OpId op) const { return m_data->side(side).counterpart(op); }
ChangeKind Diff::kind(Side side, OpId op) const { return kindOf(*m_data, side, op); }
const DiffCounts& Diff::counts() const { return m_data->counts; }
std::span<const TextChange> Diff::textChanges() const { return m_data->textChanges; }

bool Diff::isMoved(Side side, OpId op) const {
  const OpId other = counterpart(side, op);
  return other != OpId::None && m_data->moved.test(indexOf(side == Side::Before ? op : other));
}

BlockId Diff::counterpart(BlockId before) const { return m_data->blockCounterparts[indexOf(before)]; }
ValueId Diff::counterpart(ValueId before) const { return m_data->valueCounterparts[indexOf(before)]; }

std::vector<ByteRange> Diff::differingRanges(Side side, OpId op) const {
  if (kind(side, op) != ChangeKind::Changed) return {};
  const OpId other = counterpart(side, op);
  const std::scoped_lock lock(m_data->textMutex);
  // The sides are always compared in the same order, so that their ranges agree.
  const std::vector<Atom> before = atomsOf(*m_data, Side::Before, side == Side::Before ? op : other);
  const std::vector<Atom> after = atomsOf(*m_data, Side::After, side == Side::After ? op : other);
  std::vector<ByteRange> ranges;
  forEachGap(alikeAtoms(before, after), sizesOf(before, after), [&](IndexPair at, IndexPair end) {
    std::span own = std::span(before).subspan(at.before, end.before - at.before);
    std::span facing = std::span(after).subspan(at.after, end.after - at.after);
    if (side == Side::After) std::swap(own, facing);
    if (own.size() == 1 && facing.size() == 1 && own[0].range.size() > longAtom && facing[0].range.size() > longAtom) {
      ranges.push_back(withoutSharedEnds(own[0].range, snapshot(side)->text(own[0].range),
                                         snapshot(opposite(side))->text(facing[0].range)));
    } else {
      for (const Atom& atom : own) ranges.push_back(atom.range);
    }
  });
  return joined(std::move(ranges), *snapshot(side));
}

std::vector<OpKindCounts> Diff::countsByOpKind() const {
  std::array<std::vector<DiffCounts>, 2> byName;
  for (const Side side : {Side::Before, Side::After}) byName[indexOf(side)].resize(snapshot(side)->names().size());
  forEachChange(*m_data, [&](Side side, OpId op, ChangeKind kind) {
    count(byName[indexOf(side)][indexOf(snapshot(side)->op(op).name)], kind);
  });

  std::map<std::string_view, DiffCounts> merged;
  for (const NameId name : snapshot(Side::After)->names())
    merged[snapshot(Side::After)->name(name)] = byName[indexOf(Side::After)][indexOf(name)];
  for (const NameId name : snapshot(Side::Before)->names())
    merged[snapshot(Side::Before)->name(name)].removed = byName[indexOf(Side::Before)][indexOf(name)].removed;
  std::vector<OpKindCounts> kinds;
  for (const auto& [name, counts] : merged)
    if (counts.total() > 0) kinds.push_back({name, counts});
  std::ranges::stable_sort(kinds, std::greater(), [](const OpKindCounts& kind) { return kind.counts.total(); });
  return kinds;
}

DiffPtr computeDiff(SnapshotPtr before, SnapshotPtr after, DiffOptions options, const std::stop_token& stop) {
  const bool isLarge = std::min(before->ops().size(), after->ops().size()) >= minOpsForTwoThreads;
  auto data = std::make_unique<Diff::Data>(std::move(before), std::move(after), options);
  findImplicitModule(data->before, data->after);
  findImplicitModule(data->after, data->before);
  matchVerbatimOps(data->before, data->after);
  auto other =
      std::async(isLarge ? std::launch::async : std::launch::deferred, [&] { data->before.takeFingerprints(stop); });
  data->after.takeFingerprints(stop);
  other.get();
  if (stop.stop_requested()) return nullptr;

  matchOps(data->before, data->after, stop);
  if (stop.stop_requested()) return nullptr;
  compareMatchedOps(*data);
  forgiveMissingMnemonics(*data);
  data->textChanges = compareLooseText(data->before, data->after);
  forEachChange(*data, [&](Side, OpId, ChangeKind kind) { count(data->counts, kind); });
  data->before.prints = std::vector<Fingerprint>();
  data->after.prints = std::vector<Fingerprint>();
  return std::make_shared<const Diff>(std::move(data));
}

} // namespace irscope
