#include "ir_model/trace/StepPlan.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <unordered_set>

namespace irscope {
namespace {

/// What each dump covers, seen beside the others. Empty for those that are no state of the module.
std::vector<std::optional<Coverage>> settleCoverage(std::span<const DumpPtr> dumps, std::span<const PassRun> runs) {
  std::vector<std::optional<Coverage>> coverage(dumps.size());
  for (const PassRun& run : runs)
    for (const LogIndex index : {run.before, run.after})
      if (index != noIndex && dumps[index]->size > 0) coverage[index] = dumps[index]->coverage;

  std::unordered_set<PartKey> moduleKeys;
  for (const DumpPtr& dump : dumps)
    if (dump->coverage == Coverage::Module && dump->header.scope.empty()) moduleKeys.insert(dump->key);
  std::unordered_set<PartKey> nestedModules;
  for (const DumpPtr& dump : dumps)
    for (const PartKey key : dump->innerKeys)
      if (moduleKeys.contains(key)) nestedModules.insert(key);

  const Dump* root = nullptr;
  for (const auto [dump, covers] : llvm::zip(dumps, coverage)) {
    const bool isNested =
        dump->header.scope.empty() && nestedModules.contains(dump->key) && dump->countInside(dump->key) == 0;
    if (covers == Coverage::Module && isNested) covers = Coverage::Part;
    if (covers == Coverage::Module && !root) root = dump.get();
  }
  // A function's dump does not say which module it is in, so it cannot be placed if two have that name.
  for (const auto [dump, covers] : llvm::zip(dumps, coverage)) {
    if (covers == Coverage::Module) root = dump.get();
    if (covers == Coverage::Part && root && root->countInside(dump->key) > 1) covers = Coverage::Fragment;
  }
  return coverage;
}

class Planner {
public:
  explicit Planner(StepPlan& plan) : m_plan(plan), m_dumps(plan.dumps) {}

  void run() {
    const std::vector<PassRun> runs = pairDumps(m_dumps);
    m_coverage = settleCoverage(m_dumps, runs);
    m_plan.steps.reserve(runs.size());
    for (const PassRun& run : runs) {
      if (run.firstChild < m_plan.steps.size()) m_parentOfFirstChild[run.firstChild] = m_plan.steps.size();
      m_plan.steps.push_back(describe(run));
    }
    rankParts();
    findResultsOfBeforeDumps();
    findInput();
    for (LogIndex index = 0; index < m_plan.steps.size(); ++index) place(index);
    markGaps();
  }

private:
  /// The newest or the next text of each part, and of the module around them.
  struct Sightings {
    Piece module;
    std::unordered_map<PartKey, std::pair<Piece, std::int64_t>> parts; ///< With when it was seen.
    std::int64_t clock = 0;
  };

  const Dump& dump(LogIndex index) const { return *m_dumps[index]; }
  bool hasText(LogIndex index) const { return index != noIndex && m_coverage[index]; }
  PartKey keyOf(Piece piece) const { return piece.only == PartKey::None ? dump(piece.dump).key : piece.only; }

  /// The dump that tells what the step ran on; none if neither side has IR.
  LogIndex subjectOf(const PassRun& run) const {
    return hasText(run.after) ? run.after : hasText(run.before) ? run.before : noIndex;
  }

  PartKey keyOf(const PlannedStep& planned) const {
    const LogIndex subject = subjectOf(planned.run);
    if (subject == noIndex) return partKey({}, planned.function);
    return dump(subject).key;
  }

  PlannedStep describe(const PassRun& run) const {
    const LogIndex subject = subjectOf(run);
    const Dump& first = dump(run.firstDump());
    const DumpHeader& header = first.header;
    PlannedStep planned{.step = {.pass = header.pass, .argument = header.argument, .scope = header.scope},
                        .run = run,
                        .function = header.function};
    Step& step = planned.step;
    if (step.scope.empty() && subject != noIndex) step.scope = dump(subject).subject;
    step.options = header.options;
    step.line = first.headerLine;
    step.depth = run.depth;
    step.failed = run.after != noIndex && dump(run.after).header.failed;
    step.sincePreviousDump = run.isNestingGuessed || header.kind == HeaderKind::NoPass;
    step.coverage = subject != noIndex        ? *m_coverage[subject]
                    : header.function.empty() ? Coverage::Module
                                              : Coverage::Part;
    // LLVM's legacy pass manager does not name the function; it goes through one at a time.
    if (planned.function.empty() && first.language == Language::LlvmIr && step.coverage == Coverage::Part)
      planned.function = dump(subject).subject.substr(1);
    if (planned.function.empty() && first.language == Language::LlvmIr && step.coverage == Coverage::Fragment &&
        !m_plan.steps.empty())
      planned.function = m_plan.steps.back().function;
    if (run.after != noIndex && dump(run.after).header.kind == HeaderKind::Unchanged) step.changed = false;
    return planned;
  }

  void see(Sightings& seen, Piece piece) const {
    if (m_coverage[piece.dump] == Coverage::Module && piece.only == PartKey::None) {
      seen.module = piece;
      // Clearing would take time in proportion to the largest size that the map has had.
      if (!seen.parts.empty()) seen.parts = decltype(seen.parts)();
      return;
    }
    const std::int64_t now = ++seen.clock;
    seen.parts[keyOf(piece)] = {piece, now};
    if (piece.only != PartKey::None) return;
    for (const PartKey key : dump(piece.dump).innerKeys) seen.parts[key] = {{piece.dump, key}, now};
  }

  /// `base` with those of the parts that were seen after `since`.
  template <typename Keys>
  Recipe withPartsSeen(const Sightings& seen, Piece base, std::int64_t since, const Keys& keys) const {
    std::map<std::int64_t, Piece> newer;
    for (const PartKey key : keys)
      if (const auto found = seen.parts.find(key); found != seen.parts.end() && found->second.second > since) {
        auto [piece, when] = found->second;
        if (m_coverage[piece.dump] == Coverage::Part) piece.only = PartKey::None;
        piece.rank = rankOf(keyOf(piece));
        newer.emplace(when, piece);
      }
    Recipe recipe{base};
    llvm::append_range(recipe, llvm::make_second_range(newer));
    return recipe;
  }

  Recipe moduleSeen(const Sightings& seen, Piece base) const {
    if (base.dump == noIndex && seen.parts.empty()) return {};
    return withPartsSeen(seen, base, 0, llvm::make_first_range(seen.parts));
  }

  Recipe partSeen(const Sightings& seen, const PlannedStep& planned) const {
    const PartKey key = keyOf(planned);
    const auto found = seen.parts.find(key);
    if (found == seen.parts.end() && seen.module.dump == noIndex) return {};
    const auto [base, since] =
        found != seen.parts.end() ? found->second : std::pair(Piece{seen.module.dump, key}, std::int64_t{0});
    const LogIndex subject = subjectOf(planned.run);
    if (subject == noIndex || dump(subject).innerKeys.empty()) return {base};
    return withPartsSeen(seen, base, since, dump(subject).innerKeys);
  }

  /// Threads reach functions in any order, so the first dump of the module is the better guide to theirs.
  void rankParts() {
    if (const auto module = llvm::find(m_coverage, Coverage::Module); module != m_coverage.end())
      for (const PartKey key : dump(module - m_coverage.begin()).innerKeys) m_ranks.try_emplace(key, m_ranks.size());
    for (const PlannedStep& planned : m_plan.steps)
      if (planned.step.coverage == Coverage::Part) m_ranks.try_emplace(keyOf(planned), m_ranks.size());
  }

  std::uint32_t rankOf(PartKey key) const {
    const auto found = m_ranks.find(key);
    return found == m_ranks.end() ? 0 : found->second;
  }

  /// Walking backwards, what is seen last is what the log shows first after a pass. A pass on a function cannot change
  /// the module around it, so the next dump of the module gives the rest.
  void findResultsOfBeforeDumps() {
    std::vector<PlannedStep*> waiting;
    for (PlannedStep& planned : m_plan.steps)
      if (planned.run.after == noIndex && hasText(planned.run.before)) waiting.push_back(&planned);
    std::ranges::stable_sort(waiting, std::greater(), [](const PlannedStep* planned) { return planned->run.end; });

    Sightings next;
    std::unordered_map<PartKey, LogIndex> nextFragment;
    LogIndex unseen = m_dumps.size();
    for (PlannedStep* planned : waiting) {
      for (; unseen > planned->run.end; --unseen) {
        const LogIndex index = unseen - 1;
        if (m_coverage[index] == Coverage::Fragment) nextFragment[dump(index).key] = index;
        if (m_coverage[index] == Coverage::Module || m_coverage[index] == Coverage::Part) see(next, {index});
      }
      const Dump& before = dump(planned->run.before);
      Recipe& result = planned->after.covered;
      if (planned->step.coverage == Coverage::Part) {
        result = partSeen(next, *planned);
      } else if (planned->step.coverage == Coverage::Fragment) {
        if (const auto found = nextFragment.find(before.key);
            found != nextFragment.end() && follows(found->second, planned->run.before))
          result = {{found->second}};
      } else if (next.module.dump != noIndex) {
        result = moduleSeen(next, next.module);
      } else if (!next.parts.empty()) {
        result = moduleSeen(next, {planned->run.before});
        planned->step.sincePreviousDump = true;
      }
    }
  }

  /// Whether nothing can have changed a fragment between two dumps of it. Passes on functions change loops too.
  bool follows(LogIndex later, LogIndex earlier) const {
    const Language language = dump(later).language;
    return language == Language::MachineIr || (language == Language::LlvmIr && later == earlier + 1);
  }

  /// Until the first pass on the module, a function's first Before dump shows it as it came in.
  void findInput() {
    if (!m_dumps.empty() && dump(0).header.kind == HeaderKind::Start && (dump(0).text || dump(0).size > 0)) {
      m_coverage[0] = Coverage::Module;
      advance({0});
    }
    std::unordered_set<PartKey> seen;
    for (const PlannedStep& planned : m_plan.steps) {
      if (planned.step.coverage == Coverage::Module) {
        if (&planned == m_plan.steps.data() && hasText(planned.run.before)) advance({planned.run.before});
        break;
      }
      if (planned.step.coverage == Coverage::Part && seen.insert(keyOf(planned)).second && hasText(planned.run.before))
        advance({planned.run.before});
    }
    m_plan.inputState = m_state;
  }

  LogIndex addState(LogIndex parent, Piece piece) {
    const bool isWhole = m_coverage[piece.dump] == Coverage::Module && piece.only == PartKey::None;
    piece.rank = rankOf(keyOf(piece));
    m_plan.states.push_back({isWhole ? noIndex : parent, piece, isWhole ? PartKey::None : keyOf(piece)});
    return m_plan.states.size() - 1;
  }

  LogIndex addStates(LogIndex state, const Recipe& recipe) {
    for (const Piece& piece : recipe)
      if (piece.dump != noIndex) state = addState(state, piece);
    return state;
  }

  void advance(Piece piece) {
    m_state = addState(m_state, piece);
    see(m_latest, piece);
  }

  void advanceBy(const Recipe& recipe) {
    for (const Piece& piece : recipe)
      if (piece.dump != noIndex) advance(piece);
  }

  void place(LogIndex index) {
    PlannedStep& planned = m_plan.steps[index];
    const PassRun& run = planned.run;
    for (; !m_enclosing.empty() && m_enclosing.begin()->first <= run.firstDump();
         m_enclosing.erase(m_enclosing.begin()))
      advanceBy(m_plan.steps[m_enclosing.begin()->second].after.covered);
    if (const auto parent = m_parentOfFirstChild.find(index); parent != m_parentOfFirstChild.end())
      findBefore(m_plan.steps[parent->second]);
    if (planned.step.coverage == Coverage::Fragment) return placeFragment(planned);

    if (run.firstChild > index) findBefore(planned);
    if (hasText(run.after)) planned.after.covered = {{run.after}};
    if (planned.step.changed == false) {
      planned.after = planned.before;
    } else if (run.firstChild > index && run.firstChild != noIndex && !planned.after.covered.empty()) {
      planned.after.state = addStates(m_state, planned.after.covered);
      m_enclosing.emplace(run.end, index);
    } else if (!planned.after.covered.empty()) {
      advanceBy(planned.after.covered);
      planned.after.state = m_state;
    }
  }

  void findBefore(PlannedStep& planned) {
    if (hasText(planned.run.before) && m_coverage[planned.run.before] != Coverage::Fragment) {
      planned.before.covered = {{planned.run.before}};
      advance({planned.run.before});
    } else if (planned.step.coverage == Coverage::Module) {
      planned.before.covered = moduleSeen(m_latest, m_latest.module);
    } else {
      planned.before.covered = partSeen(m_latest, planned);
    }
    if (!planned.before.covered.empty()) planned.before.state = m_state;
  }

  void placeFragment(PlannedStep& planned) {
    const PassRun& run = planned.run;
    const LogIndex subject = subjectOf(run);
    const auto previous = m_latestFragments.find(dump(subject).key);
    if (hasText(run.before))
      planned.before.covered = {{run.before}};
    else if (previous != m_latestFragments.end() && follows(subject, previous->second))
      planned.before.covered = {{previous->second}};
    if (hasText(run.after)) planned.after.covered = {{run.after}};
    m_latestFragments[dump(subject).key] = subject;
    if (const auto function = m_latest.parts.find(partKey({}, planned.function)); function != m_latest.parts.end())
      planned.enclosingFunction = function->second.first;
  }

  /// A log that prints only chosen passes does not say what ran between them.
  void markGaps() {
    const auto lacks = [&](LogIndex PassRun::* side) {
      return std::ranges::any_of(m_plan.steps,
                                 [&](const PlannedStep& planned) { return planned.run.*side == noIndex; });
    };
    const bool namesOnePass = std::ranges::all_of(
        m_plan.steps, [&](const PlannedStep& planned) { return planned.step.pass == m_plan.steps[0].step.pass; });
    if (!namesOnePass && !(lacks(&PassRun::before) && lacks(&PassRun::after))) return;
    for (PlannedStep& planned : m_plan.steps)
      if ((planned.run.before == noIndex || planned.run.after == noIndex) && !planned.step.changed &&
          !planned.before.covered.empty() && !planned.after.covered.empty())
        planned.step.sincePreviousDump = true;
  }

  StepPlan& m_plan;
  std::span<const DumpPtr> m_dumps;
  std::vector<std::optional<Coverage>> m_coverage;
  std::unordered_map<PartKey, std::uint32_t> m_ranks;

  Sightings m_latest;
  LogIndex m_state = noIndex;
  std::multimap<LogIndex, LogIndex> m_enclosing; ///< Steps whose results apply once the log reaches their ends.
  std::unordered_map<LogIndex, LogIndex> m_parentOfFirstChild;
  std::unordered_map<PartKey, LogIndex> m_latestFragments;
};

} // namespace

Recipe StepPlan::wholeModule(LogIndex state) const {
  Recipe recipe;
  std::unordered_set<PartKey> replaced;
  for (; state != noIndex && states[state].key != PartKey::None; state = states[state].parent)
    if (replaced.insert(states[state].key).second) recipe.push_back(states[state].piece);
  recipe.push_back(state == noIndex ? Piece{} : states[state].piece);
  std::ranges::reverse(recipe);
  return recipe;
}

StepPlan planSteps(std::vector<DumpPtr> dumps) {
  StepPlan plan{std::move(dumps)};
  Planner(plan).run();
  return plan;
}

} // namespace irscope
