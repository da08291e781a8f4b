#include "ir_model/diff/LooseText.h"

#include "ir_model/syntax/Fragments.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

namespace irscope {
namespace {

/// By group, key, and the number of earlier resources with both.
using ResourceMap = std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, const Resource*>;

ResourceMap resourcesOf(const Snapshot& snapshot) {
  ResourceMap resources;
  std::map<std::pair<std::string_view, std::string_view>, std::uint32_t> seen;
  for (const Resource& resource : snapshot.resources()) {
    const std::string_view group = snapshot.text(resource.group);
    const std::string_view key = snapshot.text(resource.key);
    resources[{group, key, seen[{group, key}]++}] = &resource;
  }
  return resources;
}

void compareResources(const Snapshot& before, const Snapshot& after, std::vector<TextChange>& changes) {
  const auto extent = [](const Resource* resource) { return ByteRange{resource->key.begin, resource->value.end}; };
  ResourceMap remaining = resourcesOf(after);
  for (const auto& [name, resource] : resourcesOf(before)) {
    const auto other = remaining.extract(name);
    if (!other) {
      changes.push_back({ChangeKind::Removed, extent(resource), {}});
    } else if (before.text(resource->value) != after.text(other.mapped()->value)) {
      changes.push_back({ChangeKind::Changed, extent(resource), extent(other.mapped())});
    }
  }
  for (const auto& [name, resource] : remaining) changes.push_back({ChangeKind::Added, {}, extent(resource)});
}

/// What the reader has accounted for, apart from comments. Inside an op there is more only if it reported damage.
std::vector<ByteRange> coveredRanges(const Snapshot& snapshot) {
  std::vector<ByteRange> covered;
  for (const Alias& alias : snapshot.aliases()) {
    // LLVM's named metadata, such as !llvm.module.flags, is IR even though no op refers to it.
    const llvm::StringRef name = snapshot.text(alias.name);
    const bool isLlvm = snapshot.source().language() == Language::LlvmIr;
    if (isLlvm && name.starts_with('!') && !llvm::all_of(name.drop_front(), llvm::isDigit)) continue;
    covered.push_back(
        {isLlvm ? snapshot.source().row(snapshot.source().rowAt(alias.name.begin)).begin : alias.name.begin,
         alias.value.end});
  }
  if (snapshot.diagnostics().empty()) {
    for (const OpId op : snapshot.children(OpId::None)) covered.push_back(snapshot.op(op).text);
  } else {
    for (const BlockId block : snapshot.blocks()) covered.push_back(snapshot.block(block).header);
    for (const OpId id : snapshot.ops()) {
      std::uint32_t begin = snapshot.op(id).text.begin;
      for (const RegionId region : snapshot.op(id).regions) {
        const ByteRange text = snapshot.region(region).text;
        covered.push_back({begin, text.begin + 1});
        begin = snapshot.text(text).ends_with('}') ? text.end - 1 : text.end;
      }
      covered.push_back({begin, snapshot.op(id).text.end});
    }
  }
  for (const Resource& resource : snapshot.resources()) covered.push_back({resource.key.begin, resource.value.end});
  std::ranges::sort(covered, {}, &ByteRange::begin);
  return covered;
}

struct LooseRows {
  std::vector<ByteRange> ranges;
  std::vector<Hash> hashes;

  explicit LooseRows(DiffSide& side) {
    const auto size = static_cast<std::uint32_t>(side.snapshot->source().bytes().size());
    std::uint32_t at = 0;
    for (const ByteRange covered : coveredRanges(*side.snapshot)) {
      if (covered.begin > at) addRows(side, {at, covered.begin});
      at = std::max(at, covered.end);
    }
    if (size > at) addRows(side, {at, size});
  }

  void addRows(DiffSide& side, ByteRange range) {
    const SourceText& source = side.snapshot->source();
    for (llvm::StringRef rest = source.slice(range); !(rest = rest.ltrim()).empty();) {
      llvm::StringRef row;
      std::tie(row, rest) = rest.split('\n');
      row = row.rtrim();
      // The punctuation around resources follows from the resources.
      if (row.starts_with("{-#") && !side.snapshot->hasErrors()) insideTrailer = true;
      const bool skipped = insideTrailer;
      if (row.ends_with("#-}")) insideTrailer = false;
      if (skipped) continue;
      // In the dump of one LLVM function, this comment is all that tells its attributes.
      const bool isVerbatim = source.language() == Language::MachineIr || row.starts_with("; Function Attrs:");
      const Hash hash = isVerbatim ? hashOf(row) : side.text.looseText(source.rangeOf(row));
      if (hash == 0) continue;
      ranges.push_back(source.rangeOf(row));
      hashes.push_back(hash);
    }
  }

  bool insideTrailer = false;
};

} // namespace

llvm::StringMap<Hash> resourcesThatDiffer(const Snapshot& snapshot, const Snapshot& other) {
  llvm::StringMap<Hash> differing;
  const ResourceMap others = resourcesOf(other);
  for (const auto& [name, resource] : resourcesOf(snapshot)) {
    const auto found = others.find(name);
    if (found != others.end() && other.text(found->second->value) != snapshot.text(resource->value))
      differing[unquoted(snapshot.text(resource->key))] = hashOf(snapshot.text(resource->value));
  }
  return differing;
}

std::vector<IndexPair> matchRows(std::span<const Hash> before, std::span<const Hash> after) {
  const std::vector<IndexPair> anchors = heaviestChain(uniquePairs(before, after));
  std::vector<IndexPair> pairs = anchors;
  forEachGap(anchors, sizesOf(before, after), [&](IndexPair begin, IndexPair end) {
    for (const IndexPair pair : commonSubsequence(before.subspan(begin.before, end.before - begin.before),
                                                  after.subspan(begin.after, end.after - begin.after)))
      pairs.push_back({begin.before + pair.before, begin.after + pair.after});
  });
  std::ranges::inplace_merge(pairs, pairs.begin() + std::ssize(anchors), {}, &IndexPair::before);
  return pairs;
}

std::vector<TextChange> compareLooseText(DiffSide& before, DiffSide& after) {
  std::vector<TextChange> changes;
  const LooseRows left(before);
  const LooseRows right(after);
  forEachGap(matchRows(left.hashes, right.hashes), sizesOf(left.hashes, right.hashes),
             [&](IndexPair at, IndexPair end) {
               for (; at.before < end.before; ++at.before)
                 changes.push_back({ChangeKind::Removed, left.ranges[at.before], {}});
               for (; at.after < end.after; ++at.after)
                 changes.push_back({ChangeKind::Added, {}, right.ranges[at.after]});
             });
  compareResources(*before.snapshot, *after.snapshot, changes);
  return changes;
}

} // namespace irscope
