#include "ir_model/diff/Divergence.h"

#include "ir_model/diff/Sequences.h"
#include "ir_model/reader/Reader.h"
#include "ir_model/snapshot/Symbols.h"
#include "ir_model/trace/Outline.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

namespace irscope {
namespace {

/// How many steps ahead the names of passes are aligned once two runs are out of step.
constexpr std::size_t lookAhead = 400;

struct PassRun {
  StepId id = StepId::Input;
  Hash pass = 0;
  bool mayChange = true;
  bool failed = false;
};
using PassRuns = std::vector<PassRun>;

/// A nested module without a name is known by what it holds.
std::string keyOfContents(const Trace& trace, StepId id) {
  const SourceTextPtr text = llvm::expectedToOptional(trace.coveredText(id, Side::After)).value_or(nullptr);
  if (!text) return {};
  const Outline outline(text);
  const auto named = llvm::find_if(outline.parts(), [](const Outline::Part& part) { return !part.isModule; });
  return named == outline.parts().end() ? "" : std::to_string(llvm::to_underlying(named->key));
}

/// The steps of a trace, by what they ran on.
struct Scopes {
  struct Scope {
    std::string symbol;       ///< Empty where the text of a step is to be taken whole.
    bool standsAlone = false; ///< Its steps are compared by the text that they cover, and no others concern it.
    PassRuns steps;
  };

  Scopes(const Trace& trace, bool byArgument) {
    for (std::uint32_t index = 1; index <= trace.stepCount(); ++index) {
      const Step step = trace.step(idAt<StepId>(index));
      // What a nested pass did shows in the pass around it, and logs differ in how much they can tell of it.
      if (step.depth > 0) continue;
      const PassRun run{idAt<StepId>(index), hashOf(byArgument ? step.shortName() : step.pass),
                        step.changed != false || step.failed, step.failed};
      const bool isFragment = step.coverage == Coverage::Fragment;
      const std::string_view symbol = isFragment ? std::string_view() : scopeSymbolOf(step);
      if (step.coverage == Coverage::Module && symbol.empty()) {
        whole.steps.push_back(run);
        continue;
      }
      const std::string key = isFragment       ? "fragment " + step.scope
                              : symbol.empty() ? "around " + keyOfContents(trace, run.id)
                                               : "@" + std::string(symbol);
      const auto [entry, isNew] = parts.try_emplace(key, Scope{std::string(symbol), symbol.empty()});
      if (isNew) order.push_back(key);
      entry->second.steps.push_back(run);
    }
  }

  Scope whole;
  llvm::StringMap<Scope> parts;
  std::vector<std::string> order;
};

bool namesArguments(const Trace& trace) {
  for (std::uint32_t index = 1; index <= trace.stepCount(); ++index)
    if (!trace.step(idAt<StepId>(index)).argument.empty()) return true;
  return false;
}

/// The op with that symbol alone, followed by the aliases that it may use. The snapshot itself if it holds no more.
SnapshotPtr narrowed(SnapshotPtr snapshot, std::string_view symbol) {
  const auto ops = snapshot->ops();
  const auto found = std::find_if(ops.begin(), ops.end(),
                                  [&](OpId op) { return !symbol.empty() && symbolOf(*snapshot, op) == symbol; });
  if (found == ops.end() || (*found == ops.first && snapshot->op(*found).subtreeEnd == ops.last)) return snapshot;

  const SourceText& source = snapshot->source();
  SourceText::Provenance provenance{source.name(), source.language()};
  std::string text;
  const auto append = [&](ByteRange range) {
    provenance.origins.push_back({static_cast<std::uint32_t>(text.size()), source.positionAt(range.begin).line});
    text.append(source.slice(range)).push_back('\n');
  };
  append(snapshot->op(*found).text);
  for (const Alias& alias : snapshot->aliases())
    append({source.row(source.rowAt(alias.name.begin)).begin, alias.value.end});
  return readSnapshot(SourceText::fromString(std::move(text), std::move(provenance)));
}

/// Follows one scope through both runs.
class ScopeComparison {
public:
  ScopeComparison(const Trace& a, const Trace& b, const Scopes::Scope& scope, DiffOptions options,
                  const std::stop_token& stop, std::uint32_t& unreadPairs)
      : m_a(a), m_b(b), m_symbol(scope.symbol), m_standsAlone(scope.standsAlone), m_options(options), m_stop(stop),
        m_unreadPairs(unreadPairs) {}

  /// `a` and `b` are the scope's own steps; `aroundA` and `aroundB` are those that ran on something around it.
  std::optional<Divergence> run(const PassRuns& a, const PassRuns& b, const PassRuns& aroundA, const PassRuns& aroundB,
                                StepId limit) {
    while (!m_stop.stop_requested() && m_agreedA < limit) {
      const PassRun* nextA = nextChange(a, m_agreedA);
      const PassRun* nextB = nextChange(b, m_agreedB);
      if (!nextA && !nextB) break;
      if (nextA && nextB && agree(*nextA, *nextB)) continue;
      const PassRuns restA = following(a, aroundA, m_agreedA);
      const PassRuns restB = following(b, aroundB, m_agreedB);
      if (const std::optional<Divergence> found = realign(restA, restB, nextA, nextB)) return withDiff(*found);
    }
    return std::nullopt;
  }

  /// Finds what no scope of both runs accounts for, such as a function that only one of them has.
  std::optional<Divergence> compareEnds() const {
    const Divergence ends = withDiff({m_a.lastStep(), m_b.lastStep(), Divergence::Cause::OtherPasses});
    // A module that is pieced together from its functions has them in the order in which threads got to them.
    if (!ends.diff || (ends.diff->counts().total() == ends.diff->counts().moved && ends.diff->textChanges().empty()))
      return std::nullopt;
    return ends;
  }

private:
  static PassRuns::const_iterator firstAfter(const PassRuns& runs, StepId id) {
    return std::ranges::upper_bound(runs, id, {}, &PassRun::id);
  }

  /// The first step counts as one, since it may be the first to show that the inputs differ.
  static const PassRun* nextChange(const PassRuns& runs, StepId after) {
    const auto next = std::find_if(firstAfter(runs, after), runs.end(),
                                   [&](const PassRun& run) { return run.mayChange || after == StepId::Input; });
    return next == runs.end() ? nullptr : &*next;
  }

  static PassRuns following(const PassRuns& own, const PassRuns& around, StepId after) {
    const auto window = [&](const PassRuns& runs) {
      const std::span rest(firstAfter(runs, after), runs.end());
      return rest.first(std::min(rest.size(), lookAhead));
    };
    PassRuns merged;
    std::ranges::merge(window(own), window(around), std::back_inserter(merged), {}, &PassRun::id, &PassRun::id);
    return merged;
  }

  /// The runs disagree after their next changes. Compares them at the first pass, from there on, that both have.
  std::optional<Divergence> realign(const PassRuns& a, const PassRuns& b, const PassRun* nextA, const PassRun* nextB) {
    const auto passesOf = [](const PassRuns& runs) {
      std::vector<Hash> passes(runs.size());
      std::ranges::transform(runs, passes.begin(), &PassRun::pass);
      return passes;
    };
    PassRun atA{m_a.lastStep()}, atB{m_b.lastStep()};
    StepId sharedA = m_agreedA, sharedB = m_agreedB;
    bool isShared = false;
    for (const IndexPair pair : commonSubsequence(passesOf(a), passesOf(b))) {
      isShared = (nextA && nextA->id <= a[pair.before].id) || (nextB && nextB->id <= b[pair.after].id);
      if (isShared) {
        atA = a[pair.before];
        atB = b[pair.after];
        break;
      }
      sharedA = a[pair.before].id;
      sharedB = b[pair.after].id;
    }
    const bool extraInA = nextA && nextA->mayChange && (!isShared || nextA->id < atA.id);
    const bool extraInB = nextB && nextB->mayChange && (!isShared || nextB->id < atB.id);
    if (!isShared) atA.failed = nextA && nextA->failed, atB.failed = nextB && nextB->failed;
    if (agree(atA, atB)) return std::nullopt;

    using Cause = Divergence::Cause;
    if (extraInA && extraInB) return Divergence{nextA->id, nextB->id, Cause::OtherPasses};
    if (extraInA && !isSameIr(nextA->id, Side::After, sharedB, Side::After).value_or(true))
      return Divergence{nextA->id, sharedB, Cause::OnlyInA};
    if (extraInB && !isSameIr(sharedA, Side::After, nextB->id, Side::After).value_or(true))
      return Divergence{sharedA, nextB->id, Cause::OnlyInB};
    const bool inputsDiffer =
        m_agreedA == StepId::Input && isSameIr(atA.id, Side::Before, atB.id, Side::Before) == false;
    if (inputsDiffer && !extraInA && !extraInB) return Divergence{atA.id, atB.id, Cause::Inputs};
    return Divergence{atA.id, atB.id, isShared && !extraInA && !extraInB ? Cause::SamePass : Cause::OtherPasses};
  }

  /// Moves on past the two steps unless they are known to differ.
  bool agree(const PassRun& a, const PassRun& b) {
    const std::optional<bool> same = isSameIr(a.id, Side::After, b.id, Side::After);
    if (a.failed != b.failed || same == false) return false;
    if (!same) ++m_unreadPairs;
    m_agreedA = a.id;
    m_agreedB = b.id;
    return true;
  }

  SourceTextPtr textOf(const Trace& trace, StepId id, Side side) const {
    const Step step = id == StepId::Input ? Step() : trace.step(id);
    const bool coversScope =
        m_standsAlone || step.coverage == Coverage::Fragment || (!m_symbol.empty() && scopeSymbolOf(step) == m_symbol);
    return llvm::expectedToOptional(coversScope ? trace.coveredText(id, side) : trace.text(id, side)).value_or(nullptr);
  }

  DiffPtr diffOf(const SourceTextPtr& a, const SourceTextPtr& b) const {
    if (!a || !b) return nullptr;
    if (m_latest.a != a || m_latest.b != b)
      m_latest = {
          a, b,
          computeDiff(narrowed(readSnapshot(a), m_symbol), narrowed(readSnapshot(b), m_symbol), m_options, m_stop)};
    return m_latest.diff;
  }

  std::optional<bool> isSameIr(StepId a, Side sideA, StepId b, Side sideB) const {
    const SourceTextPtr left = textOf(m_a, a, sideA);
    const SourceTextPtr right = textOf(m_b, b, sideB);
    if (left && right && left->bytes() == right->bytes()) return true;
    const DiffPtr diff = diffOf(left, right);
    return diff ? std::optional(diff->isEmpty()) : std::nullopt;
  }

  Divergence withDiff(Divergence found) const {
    found.diff = diffOf(textOf(m_a, found.a, Side::After), textOf(m_b, found.b, Side::After));
    return found;
  }

  const Trace& m_a;
  const Trace& m_b;
  const std::string_view m_symbol;
  const bool m_standsAlone;
  const DiffOptions m_options;
  const std::stop_token& m_stop;
  std::uint32_t& m_unreadPairs;
  /// The pair at which the runs part is asked about several times.
  mutable struct {
    SourceTextPtr a, b;
    DiffPtr diff;
  } m_latest;
  StepId m_agreedA = StepId::Input;
  StepId m_agreedB = StepId::Input;
};

std::string describeExtraPass(const std::string& extra, const Trace& other, StepId agreed) {
  if (agreed != other.lastStep())
    return llvm::formatv(
        "The runs part at {0}, a pass that the other run does not have there; it is compared with {1}.", extra,
        nameOfStep(other, agreed));
  const std::vector<Notice> notices = other.notices();
  const bool crashed = std::ranges::find(notices, Severity::Error, &Notice::severity) != notices.end();
  return llvm::formatv("One run {0} after {1}, and agrees with the other up to there. The other goes on with {2}.",
                       crashed ? "crashes" : "ends", nameOfStep(other, agreed), extra);
}

} // namespace

std::string nameOfStep(const Trace& trace, StepId id) {
  if (id == StepId::Input) return "the input of " + trace.name();
  const Step step = trace.step(id);
  return llvm::formatv("step {0} of {1} ({2}{3}{4}{5})", indexOf(id), trace.name(), step.shortName(),
                       step.scope.empty() ? "" : " on ", step.scope, step.failed ? ", failed" : "");
}

std::string_view scopeSymbolOf(const Step& step) {
  const auto [op, symbol] = llvm::StringRef(step.scope).split('@');
  return step.coverage == Coverage::Module && op.ends_with("module ") ? llvm::StringRef() : symbol;
}

RunComparison compareRuns(const Trace& a, const Trace& b, DiffOptions options, const std::stop_token& stop) {
  // The names of passes drift between versions; their arguments do not, but old logs lack them.
  const bool byArgument = namesArguments(a) && namesArguments(b);
  const Scopes scopesA(a, byArgument);
  const Scopes scopesB(b, byArgument);
  RunComparison result;
  const auto compare = [&](const Scopes::Scope& inA, const Scopes::Scope& inB) {
    const PassRuns none;
    const bool isInModule = !inA.symbol.empty();
    const StepId limit = result.divergence ? result.divergence->a : idAt<StepId>(a.stepCount() + 1);
    const auto found = ScopeComparison(a, b, inA, options, stop, result.unreadPairs)
                           .run(inA.steps, inB.steps, isInModule ? scopesA.whole.steps : none,
                                isInModule ? scopesB.whole.steps : none, idAt<StepId>(indexOf(limit) + 1));
    const auto place = [](const Divergence& divergence) { return std::pair(divergence.a, divergence.b); };
    if (found && (!result.divergence || place(*found) < place(*result.divergence))) result.divergence = found;
  };
  for (const std::string& key : scopesA.order)
    if (const auto other = scopesB.parts.find(key); other != scopesB.parts.end())
      compare(scopesA.parts.at(key), other->second);
  compare(scopesA.whole, scopesB.whole);
  if (!result.divergence)
    result.divergence = ScopeComparison(a, b, scopesA.whole, options, stop, result.unreadPairs).compareEnds();
  return stop.stop_requested() ? RunComparison() : result;
}

std::string describe(const RunComparison& comparison, const Trace& a, const Trace& b) {
  if (!comparison.divergence) {
    if (comparison.unreadPairs == 0) return "The runs hold the same IR after every pass that both have.";
    return "The runs hold the same IR wherever both show it, but some steps could not be compared: a log lacks their "
           "IR.";
  }
  const std::string inA = nameOfStep(a, comparison.divergence->a);
  const std::string inB = nameOfStep(b, comparison.divergence->b);
  switch (comparison.divergence->cause) {
  case Divergence::Cause::SamePass: return llvm::formatv("The runs part at {0} and {1}.", inA, inB);
  case Divergence::Cause::Inputs:
    return llvm::formatv("The runs start from different IR, first seen at {0} and {1}.", inA, inB);
  case Divergence::Cause::OnlyInA: return describeExtraPass(inA, b, comparison.divergence->b);
  case Divergence::Cause::OnlyInB: return describeExtraPass(inB, a, comparison.divergence->a);
  case Divergence::Cause::OtherPasses: break;
  }
  return llvm::formatv("The runs go on with different passes, and differ at {0} and {1}.", inA, inB);
}

} // namespace irscope
