#include "ir_model/trace/Pairing.h"

#include "ir_model/trace/Lines.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

namespace irscope {
namespace {

/// What the pass ran on, in words that are the same before and after it.
std::string_view anchorOf(const Dump& dump) { return dump.header.scope.empty() ? dump.subject : dump.header.scope; }

bool runsOnModule(const Dump& dump) { return startsWithAny(anchorOf(dump), {"builtin.module", "module"}); }

bool couldEnclose(const Dump& outer, const Dump& inner) {
  // With the scope in its headers, a log was written by one thread.
  return !outer.header.scope.empty() || outer.key == inner.key || outer.countInside(inner.key) > 0 ||
         (runsOnModule(outer) && inner.coverage != Coverage::Module);
}

/// An After dump closes the latest open Before dump of the same pass, on the same op if there is one.
std::vector<PassRun> matchSides(std::span<const DumpPtr> dumps) {
  constexpr std::size_t searchedRuns = 512; // More than any machine has threads.
  const bool hasPasses = std::ranges::any_of(dumps, [](const DumpPtr& dump) {
    return dump->header.kind != HeaderKind::NoPass && dump->header.kind != HeaderKind::Start;
  });
  std::vector<PassRun> runs;
  llvm::StringMap<std::vector<LogIndex>> openByPass;
  for (LogIndex index = 0; index < dumps.size(); ++index) {
    const Dump& dump = *dumps[index];
    const HeaderKind kind = dump.header.kind;
    if (kind == HeaderKind::Start || (kind == HeaderKind::NoPass && hasPasses)) continue;
    std::vector<LogIndex>& open = openByPass[dump.header.pass];
    if (kind == HeaderKind::Before) {
      open.push_back(runs.size());
      runs.push_back({.before = index, .end = index + 1});
      continue;
    }
    const auto last = open.rbegin() + static_cast<std::ptrdiff_t>(std::min(open.size(), searchedRuns));
    auto match = std::find_if(open.rbegin(), last, [&](LogIndex run) {
      const Dump& before = *dumps[runs[run].before];
      return anchorOf(before) == anchorOf(dump) && before.key == dump.key;
    });
    // The pass may have renamed or deleted what it ran on, or changed its language.
    if (match == last) match = open.rbegin();
    if (match == open.rend()) {
      runs.push_back({.after = index, .end = index + 1});
      continue;
    }
    runs[*match].after = index;
    runs[*match].end = index + 1;
    open.erase(std::prev(match.base()));
  }
  return runs;
}

void nestBetweenSides(std::span<const DumpPtr> dumps, std::vector<PassRun>& runs) {
  constexpr std::size_t maxOpenRuns = 1024;
  std::vector<LogIndex> open;
  for (LogIndex index = 0; index < runs.size(); ++index) {
    PassRun& run = runs[index];
    std::erase_if(open, [&](LogIndex other) { return runs[other].end <= run.firstDump(); });
    const auto parent = std::find_if(open.rbegin(), open.rend(), [&](LogIndex other) {
      return run.end < runs[other].end && couldEnclose(*dumps[runs[other].before], *dumps[run.firstDump()]);
    });
    if (parent != open.rend()) {
      run.depth = runs[*parent].depth + 1;
      runs[*parent].firstChild = std::min(runs[*parent].firstChild, index);
    }
    if (run.end > run.firstDump() + 2 && open.size() < maxOpenRuns) open.push_back(index);
  }
}

/// A log of one side does not show nesting, but MLIR's inliner is known to canonicalize each function that it visits.
/// Whether a neighbouring canonicalizer was its own cannot be told.
void nestInsideInliner(std::span<const DumpPtr> dumps, std::vector<PassRun>& runs) {
  const auto isOneSided = [](const PassRun& run) { return run.before == noIndex || run.after == noIndex; };
  for (LogIndex index = 0; index < runs.size(); ++index) {
    PassRun& inliner = runs[index];
    const Dump& dump = *dumps[inliner.firstDump()];
    if (!isOneSided(inliner) || dump.language != Language::Mlir) continue;
    if (dump.header.pass != "Inliner" && dump.header.argument != "inline") continue;
    const bool childrenFollow = inliner.after == noIndex;
    const int direction = childrenFollow ? 1 : -1;
    for (LogIndex at = index + direction; at < runs.size(); at += direction) {
      PassRun& child = runs[at];
      const Dump& childDump = *dumps[child.firstDump()];
      if ((childrenFollow ? child.after : child.before) != noIndex || child.isNestingGuessed) break;
      if (!childDump.header.pass.starts_with("Canonicalizer") || runsOnModule(childDump)) break;
      child.depth = inliner.depth + 1;
      child.isNestingGuessed = inliner.isNestingGuessed = true;
      inliner.firstChild = std::min(inliner.firstChild, at);
      inliner.end = std::max(inliner.end, child.end);
    }
  }
}

} // namespace

std::vector<PassRun> pairDumps(std::span<const DumpPtr> dumps) {
  std::vector<PassRun> runs = matchSides(dumps);
  nestBetweenSides(dumps, runs);
  nestInsideInliner(dumps, runs);
  return runs;
}

} // namespace irscope
