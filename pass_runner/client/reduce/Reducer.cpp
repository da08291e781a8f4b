#include "pass_runner/client/reduce/Reducer.h"

#include "ir_model/reader/Reader.h"
#include "ir_model/support/Counted.h"
#include "ir_model/support/Failure.h"
#include "pass_runner/client/ReproducerFile.h"
#include "pass_runner/client/reduce/Removal.h"
#include "pass_runner/client/runs/ResultChecker.h"
#include "pass_runner/client/runs/Rewrites.h"

#include <llvm/Support/xxhash.h>

namespace irscope {
namespace {
using namespace std::chrono_literals;
using Entries = std::vector<PipelineEntry>;

/// The ops nested in `depth` others, less those that their block cannot do without.
std::vector<OpId> removableAt(const Snapshot& snapshot, std::uint32_t depth) {
  std::vector<std::uint32_t> depths(snapshot.ops().size());
  std::vector<OpId> ops;
  for (const OpId id : snapshot.ops()) {
    const Op& op = snapshot.op(id);
    depths[indexOf(id)] = op.parent == OpId::None ? 0 : depths[indexOf(op.parent)] + 1;
    if (depths[indexOf(id)] == depth && !isTerminator(snapshot, id)) ops.push_back(id);
  }
  return ops;
}

class Reducer {
public:
  Reducer(const ReduceRequest& request, std::stop_token stop, const std::function<void(const Reduction&)>& onProgress)
      : m_request(request), m_stop(std::move(stop)), m_onProgress(onProgress), m_patience(request.patience) {}

  llvm::Expected<Reduction> reduce() {
    llvm::Expected<RunPtr> first = findSymptom();
    if (!first) return first.takeError();
    if (*first && !(*first)->result()) startAtFailedStep(*first);
    first->reset();
    shrinkPipeline();
    while (shrinkIr()) shrinkPipeline();
    if (m_best.symptom.kind == Symptom::Kind::WrongResult && !m_stop.stop_requested()) findCulprit();
    m_best.wasStopped = m_stop.stop_requested();
    return std::move(m_best);
  }

private:
  SourceTextPtr textLike(std::string text) const {
    return SourceText::fromString(std::move(text), m_request.input->name(), m_best.ir->source().language());
  }

  RunPtr run(const SourceTextPtr& input, const Entries& entries, bool keepsText, bool verify) const {
    RunSettings settings = m_request.settings;
    settings.pipeline = {.entries = entries};
    settings.verify = verify;
    RunPtr run = Run::start({.base = traceOfText(input), .settings = std::move(settings), .outcomeOnly = !keepsText});
    run->finish(m_stop, m_patience);
    return run;
  }

  /// Leaves the run, if one was needed, in `ended`.
  llvm::Expected<std::optional<Symptom>> observe(const SourceTextPtr& input, const Entries& entries, bool keepsText,
                                                 bool verify, RunPtr& ended) {
    ++m_best.trials;
    const bool hasTest = !m_request.test.empty();
    if (hasTest && entries.empty()) return symptomOfTest(m_request.test, *input, m_stop);
    ended = run(input, entries, keepsText, verify);
    if (!hasTest) return symptomOf(*ended, m_stop);
    return ended->result() ? symptomOfTest(m_request.test, *ended->result(), m_stop) : std::optional<Symptom>();
  }

  llvm::Expected<RunPtr> findSymptom() {
    m_best.ir = readSnapshot(m_request.input);
    m_best.pipeline.entries = m_request.settings.pipeline.enabledEntries();
    m_best.opsAtStart = m_best.ir->ops().size();
    m_best.passesAtStart = m_best.pipeline.entries.size();

    RunPtr ended;
    const auto began = std::chrono::steady_clock::now();
    auto symptom =
        observe(m_request.input, m_best.pipeline.entries, /*keepsText=*/true, m_request.settings.verify, ended);
    if (!symptom) return symptom.takeError();
    if (m_stop.stop_requested()) return failure("stopped before any failure was seen; for a hang, give a timeout");
    if (!*symptom && ended && !ended->result()) return failure("{0}", ended->status().problem);
    if (!*symptom)
      return failure("there is nothing to reduce: {0}", !m_request.test.empty() ? "the test succeeds"
                                                        : m_request.settings.verify
                                                            ? "no pass fails or is seen to change the result"
                                                            : "no pass fails, and results are not being verified");
    m_best.symptom = std::move(**symptom);
    // Broken IR can send a healthy pass into a loop.
    if (!m_patience) m_patience = 5s + 3 * (std::chrono::steady_clock::now() - began);
    return ended;
  }

  /// Makes the case the best so far if it has the symptom.
  bool attempt(const SnapshotPtr& ir, const Entries& entries) {
    if (m_stop.stop_requested()) return false;
    const bool verify = m_best.symptom.kind == Symptom::Kind::WrongResult;
    RunPtr ended;
    const auto symptom =
        llvm::expectedToOptional(observe(ir->sourcePtr(), entries, /*keepsText=*/verify, verify, ended));
    const bool isSame = symptom && *symptom == m_best.symptom && !m_stop.stop_requested();
    if (isSame) {
      m_best.ir = ir;
      m_best.pipeline.entries = entries;
    }
    if (m_onProgress) m_onProgress(m_best);
    return isSame;
  }

  /// The same for other text, which must have fewer ops, or as many in fewer bytes.
  bool attemptSmaller(std::string text) {
    const SnapshotPtr ir = readSnapshot(textLike(std::move(text)));
    const auto sizeOf = [](const Snapshot& snapshot) {
      return std::pair(snapshot.ops().size(), snapshot.source().bytes().size());
    };
    if (ir->ops().empty() || sizeOf(*ir) >= sizeOf(*m_best.ir)) return false;
    const std::uint64_t hash = llvm::xxh3_64bits(ir->source().bytes());
    return m_tried.emplace(hash, m_best.pipeline.entries.size()).second && attempt(ir, m_best.pipeline.entries);
  }

  /// Most failures need nothing but the last good IR and the pass that failed on it.
  void startAtFailedStep(const RunPtr& failed) {
    const StepId step = failed->lastStep();
    const std::optional<SnapshotPtr> before = llvm::expectedToOptional(failed->snapshot(step, Side::Before));
    if (!before) return;
    PipelineEntry pass = entryOfStep(failed->step(step), **before);
    const Entries entries = m_best.pipeline.entries;
    const std::size_t index = failed->details(step).entry;
    // The user's own options are shorter than all options with their defaults.
    if (index < entries.size() && entries[index].name == pass.name) pass.options = entries[index].options;
    if (!attempt(*before, {pass}) && index < entries.size()) attempt(*before, {entries[index]});
  }

  void shrinkPipeline() {
    for (std::size_t index = m_best.pipeline.entries.size(); index-- > 0;) {
      Entries fewer = m_best.pipeline.entries;
      fewer.erase(fewer.begin() + std::ptrdiff_t(index));
      if (!fewer.empty() || m_best.symptom.pass.empty()) attempt(m_best.ir, fewer);
    }
    // A pass that only prepares the ground can be applied once and for all.
    while (m_best.pipeline.entries.size() > 1 && !m_stop.stop_requested()) {
      const Entries entries = m_best.pipeline.entries;
      const SourceTextPtr prepared =
          run(m_best.ir->sourcePtr(), {entries.front()}, /*keepsText=*/false, /*verify=*/false)->result();
      if (!prepared || !attempt(readSnapshot(prepared), {entries.begin() + 1, entries.end()})) break;
    }
  }

  bool shrinkIr() {
    const std::uint32_t opsBefore = m_best.ir->ops().size();
    attemptSmaller(withoutLocations(*m_best.ir));
    for (std::uint32_t depth = 0; !m_stop.stop_requested() && !removableAt(*m_best.ir, depth).empty(); ++depth) {
      removeOpsAt(depth);
      attemptSmaller(withoutUnusedDefinitions(*m_best.ir));
    }
    unwrapRegions();
    return m_best.ir->ops().size() < opsBefore && !m_stop.stop_requested();
  }

  /// Tries to do without ever shorter runs of ops. It starts at the end, where the users are.
  void removeOpsAt(std::uint32_t depth) {
    std::vector<OpId> ops = removableAt(*m_best.ir, depth);
    for (std::size_t length = ops.size(); length > 0;
         length = length == 1 ? 0 : (std::min(length, ops.size()) + 1) / 2) {
      for (std::size_t end = ops.size(); end > 0 && !m_stop.stop_requested();) {
        const std::size_t begin = end - std::min(end, length);
        if (attemptSmaller(withoutOps(*m_best.ir, std::span(ops).subspan(begin, end - begin))))
          ops = removableAt(*m_best.ir, depth);
        end = std::min(begin, ops.size());
      }
    }
  }

  /// Tries each op's body without the op, innermost first. Functions stay: a case is easier to use with them.
  void unwrapRegions() {
    for (std::uint32_t index = m_best.ir->ops().size(); index-- > 0 && !m_stop.stop_requested();) {
      const auto op = idAt<OpId>(index);
      if (!m_best.ir->descendants(op).empty() && !m_best.ir->name(op).ends_with("func"))
        attemptSmaller(withBodyInPlace(*m_best.ir, op));
    }
  }

  /// Bisects the rewrites of the failing pass for the first one after which the result is wrong.
  void findCulprit() {
    const RunPtr failed = run(m_best.ir->sourcePtr(), m_best.pipeline.entries, /*keepsText=*/true, /*verify=*/true);
    const RewriteTracePtr inside =
        llvm::expectedToOptional(RewriteTrace::enter(failed, failed->lastStep(), m_stop)).value_or(nullptr);
    if (!inside || !inside->hasRewrites()) return;
    ResultChecker checker(m_best.ir->sourcePtr(), m_request.settings.compiler.plugins);
    const auto isWrongAfter = [&](StepId id) {
      const std::optional<SourceTextPtr> text = llvm::expectedToOptional(inside->text(id, Side::After));
      const auto checked = text ? llvm::expectedToOptional(checker.check(**text, m_stop)) : std::nullopt;
      return checked && checked->verification == Verification::Failed;
    };
    const auto numbers = std::views::iota(indexOf(inside->pass()), inside->stepCount() + 1);
    const auto first = std::ranges::partition_point(
        numbers, [&](std::uint32_t number) { return !isWrongAfter(idAt<StepId>(number)); });
    if (first == numbers.end() || m_stop.stop_requested()) return;
    const Step rewrite = inside->step(idAt<StepId>(*first));
    m_best.culprit = llvm::formatv("rewrite {0}, {1} on {2}", first - numbers.begin() + 1, rewrite.pass, rewrite.scope);
  }

  const ReduceRequest& m_request;
  std::stop_token m_stop;
  const std::function<void(const Reduction&)>& m_onProgress;
  std::optional<std::chrono::duration<double>> m_patience;
  Reduction m_best;
  std::set<std::pair<std::uint64_t, std::size_t>> m_tried; ///< By the hash of the text, and the number of passes.
};

} // namespace

std::string Reduction::summary() const {
  return counted(opsAtStart, "op") + " and " + counted(passesAtStart, "pass") + " became " +
         counted(ir->ops().size(), "op") + " and " + counted(pipeline.entries.size(), "pass");
}

std::string Reduction::fileText() const {
  const std::string_view text = ir->source().bytes();
  return ir->source().language() == Language::Mlir && !pipeline.entries.empty() ? withPipeline(text, pipeline)
                                                                                : std::string(text);
}

llvm::Expected<Reduction> reduce(const ReduceRequest& request, const std::stop_token& stop,
                                 const std::function<void(const Reduction&)>& onProgress) {
  return Reducer(request, stop, onProgress).reduce();
}

} // namespace irscope
