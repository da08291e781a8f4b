#include "ir_model/find/Counting.h"

#include "ir_model/input/StoredText.h"
#include "ir_model/reader/Reader.h"
#include "ir_model/snapshot/OpQueries.h"

#include <llvm/ADT/StringMap.h>

namespace irscope {
namespace {

/// One number for each thing counted. Missing ones at the end are zero.
using Counts = llvm::SmallVector<std::int64_t, 1>;
using KnownCounts = std::optional<Counts>;
using Measure = std::function<Counts(const SourceTextPtr&)>;

Counts adjusted(Counts total, const Counts& removed, const Counts& added) {
  total.resize(std::max({total.size(), removed.size(), added.size()}));
  for (std::size_t index = 0; index < removed.size(); ++index) total[index] -= removed[index];
  for (std::size_t index = 0; index < added.size(); ++index) total[index] += added[index];
  for (std::int64_t& count : total) count = std::max<std::int64_t>(count, 0);
  return total;
}

/// Keeps the count of the whole module up to date from the parts that steps cover.
class Tally {
public:
  struct Sides {
    KnownCounts before;
    KnownCounts after;
  };

  Tally(const Trace& trace, Measure measure) : m_trace(trace), m_measure(std::move(measure)) {}

  /// Of the module after the latest step, as far as it is known.
  const KnownCounts& total() const { return m_total; }

  llvm::Error start() { return count(StepId::Input, Side::After).moveInto(m_total); }

  /// Steps must come in order. Both sides may be empty for one that changed nothing.
  llvm::Expected<Sides> advance(StepId id, const Step& step) {
    // Entering or leaving a pass moves to another moment than the end of the previous step.
    if (std::exchange(m_depth, step.depth) != step.depth) m_total.reset();
    const bool isFragment = step.coverage == Coverage::Fragment;
    if (step.coverage == Coverage::Part && !continuesItsPart(id, step)) m_total.reset();
    if (step.coverage == Coverage::Module) m_latestByScope.clear();
    if (step.changed == false && (m_total || isFragment)) return Sides{};

    Sides covered;
    if (llvm::Error error = count(id, Side::Before).moveInto(covered.before)) return error;
    if (llvm::Error error = count(id, Side::After).moveInto(covered.after)) return error;
    if (isFragment) return covered;
    if (!covered.after) return Sides{};
    if (step.changed == false) covered.before = covered.after; // They may be spelled differently.
    if (step.coverage == Coverage::Module) {
      m_total = covered.after;
      return covered;
    }
    if (m_total) {
      m_total = adjusted(*m_total, covered.before.value_or(Counts()), *covered.after);
    } else {
      llvm::Expected<SourceTextPtr> module = m_trace.text(id, Side::After);
      if (!module) return module.takeError();
      m_total = m_measure(*module);
    }
    if (!covered.before) return Sides{std::nullopt, covered.after};
    return Sides{adjusted(*m_total, *covered.after, *covered.before), m_total};
  }

private:
  /// False if an enclosing or unlogged pass changed the part after the previous step on it.
  bool continuesItsPart(StepId id, const Step& step) {
    const auto previous = std::exchange(m_latestByScope[step.scope], m_trace.coveredFingerprint(id, Side::After));
    return !previous || previous == m_trace.coveredFingerprint(id, Side::Before);
  }

  llvm::Expected<KnownCounts> count(StepId id, Side side) {
    const std::optional<std::uint64_t> fingerprint = m_trace.coveredFingerprint(id, side);
    if (fingerprint && m_byFingerprint.contains(*fingerprint)) return m_byFingerprint.at(*fingerprint);
    llvm::Expected<SourceTextPtr> text = m_trace.coveredText(id, side);
    if (!text) {
      llvm::Error error = text.takeError();
      if (error.isA<UnreadableText>()) return error;
      llvm::consumeError(std::move(error));
      return std::nullopt;
    }
    if (*text != m_lastText) m_lastCounts = m_measure(*text);
    // Without a fingerprint, it is the same object that tells that a step starts from the previous one's result.
    m_lastText = fingerprint ? nullptr : *text;
    if (fingerprint) m_byFingerprint[*fingerprint] = m_lastCounts;
    return m_lastCounts;
  }

  const Trace& m_trace;
  Measure m_measure;
  KnownCounts m_total;
  llvm::StringMap<std::optional<std::uint64_t>> m_latestByScope;
  std::uint32_t m_depth = 0;
  std::unordered_map<std::uint64_t, Counts> m_byFingerprint;
  SourceTextPtr m_lastText;
  Counts m_lastCounts;
};

template <typename Visit>
llvm::Error walk(const Trace& trace, Tally& tally, const std::stop_token& stop, const CountProgress& progress,
                 Visit visit) {
  for (std::uint32_t index = 1, count = trace.stepCount(); index <= count && !stop.stop_requested(); ++index) {
    const auto id = idAt<StepId>(index);
    llvm::Expected<Tally::Sides> sides = tally.advance(id, trace.step(id));
    if (!sides) return sides.takeError();
    visit(id, *sides);
    if (progress && index * std::uint64_t{100} / count != (index - 1) * std::uint64_t{100} / count)
      progress(static_cast<double>(index) / count);
  }
  return llvm::Error::success();
}

std::string_view dialectName(const Snapshot& snapshot, std::string_view op) {
  if (snapshot.source().language() != Language::Mlir) return "LLVM IR";
  if (const std::string_view dialect = dialectOf(op); !dialect.empty()) return dialect;
  if (op == "module") return "builtin";
  return op == "return" || op == "call" || op == "call_indirect" ? "func" : "no prefix";
}

} // namespace

const char* CountChange::verb() const {
  if (!before) return "first seen";
  if (*before == 0) return "appears";
  if (after == 0) return "vanishes";
  return after > *before ? "grows" : "shrinks";
}

llvm::Expected<Matches> findThroughTrace(const Trace& trace, const Pattern& pattern, const std::stop_token& stop,
                                         const CountProgress& progress) {
  Tally tally(trace,
              [&](const SourceTextPtr& text) { return Counts{static_cast<std::int64_t>(pattern.countIn(text))}; });
  Matches matches;
  if (llvm::Error error = tally.start()) return error;
  if (tally.total()) matches.atEnd = tally.total()->front();
  if (matches.atEnd > 0) matches.changes.push_back({StepId::Input, std::nullopt, *matches.atEnd});
  const auto visit = [&](StepId id, const Tally::Sides& sides) {
    if (tally.total()) matches.atEnd = tally.total()->front();
    if (!sides.after) return;
    CountChange change{.step = id, .after = static_cast<std::uint64_t>(sides.after->front())};
    if (sides.before) change.before = sides.before->front();
    if (change.before.value_or(0) != change.after) matches.changes.push_back(change);
  };
  if (llvm::Error error = walk(trace, tally, stop, progress, visit)) return error;
  return matches;
}

llvm::Expected<DialectCounts> countDialects(const Trace& trace, const std::stop_token& stop,
                                            const CountProgress& progress) {
  DialectCounts result;
  llvm::StringMap<std::size_t> columns;
  Tally tally(trace, [&](const SourceTextPtr& text) {
    const SnapshotPtr snapshot = readSnapshot(text);
    std::vector<std::size_t> columnOfName;
    for (const NameId name : snapshot->names()) {
      const auto [column, isNew] = columns.try_emplace(dialectName(*snapshot, snapshot->name(name)), columns.size());
      if (isNew) result.dialects.emplace_back(column->first());
      columnOfName.push_back(column->second);
    }
    Counts counts(columns.size());
    for (const OpId op : snapshot->ops()) ++counts[columnOfName[indexOf(snapshot->op(op).name)]];
    return counts;
  });
  const auto addRow = [&](auto&&...) {
    std::vector<std::uint32_t>& row = result.opsAfterStep.emplace_back();
    if (tally.total()) row.assign(tally.total()->begin(), tally.total()->end());
  };
  if (llvm::Error error = tally.start()) return error;
  addRow();
  if (llvm::Error error = walk(trace, tally, stop, progress, addRow)) return error;
  return result;
}

std::optional<std::int64_t> OpCountChanges::of(StepId id) {
  const std::optional<std::int64_t> before = opCount(id, Side::Before);
  const std::optional<std::int64_t> after = before ? opCount(id, Side::After) : std::nullopt;
  return after ? std::optional(*after - *before) : std::nullopt;
}

std::optional<std::int64_t> OpCountChanges::opCount(StepId id, Side side) {
  const std::optional<std::uint64_t> fingerprint = m_trace->coveredFingerprint(id, side);
  if (!fingerprint) {
    const std::optional<SnapshotPtr> snapshot = llvm::expectedToOptional(m_trace->snapshot(id, side));
    return snapshot ? std::optional<std::int64_t>((*snapshot)->ops().size()) : std::nullopt;
  }
  std::unique_lock lock(m_mutex);
  if (const auto found = m_byFingerprint.find(*fingerprint); found != m_byFingerprint.end()) return found->second;
  lock.unlock();
  const std::optional<SourceTextPtr> text = llvm::expectedToOptional(m_trace->coveredText(id, side));
  if (!text || (*text)->language() == Language::MachineIr) return std::nullopt;
  const std::int64_t count = readSnapshot(*text)->ops().size();
  lock.lock();
  return m_byFingerprint[*fingerprint] = count;
}

} // namespace irscope
