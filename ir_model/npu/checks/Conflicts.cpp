#include "ir_model/npu/checks/Conflicts.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

// Accesses are replayed in a legal order against a map of the address space that holds the last write of each stretch
// and the reads since. A write remembers what it replaced, and which older accesses it was not ordered with. So a
// search into the past stops at the first write that is ordered, and goes on only where it is finding races.
namespace irscope::npu {
namespace {

constexpr std::uint32_t none = 0xffffffff;
constexpr std::size_t maxHits = 500'000;
/// A set with more runs is always entered as its hull.
constexpr std::uint64_t maxRunsToEnter = 1 << 16;

/// Entering a strided access as its hull is quicker, unless many unordered ones interleave.
enum class Grain : std::uint8_t { Hulls, Runs };

class Sweep {
public:
  Sweep(const Schedule& schedule, const Ordering& ordering, ConflictScope scope, std::span<const AccessId> accesses,
        Grain grain)
      : m_schedule(schedule), m_ordering(ordering), m_scope(scope), m_accesses(accesses), m_grain(grain),
        m_visited(accesses.size(), none), m_reportedTo(accesses.size(), none), m_superseded(accesses.size()) {
    m_stretches[0] = {};
    m_stretches[~std::uint64_t{0}] = {};
  }

  enum class Outcome : std::uint8_t { Done, TooCoarse, TooMany };

  Outcome run(std::vector<RacingPair>& pairs, const std::stop_token& stop) {
    m_pairs = &pairs;
    for (m_current = 0; m_current < m_accesses.size() && !stop.stop_requested(); ++m_current) {
      const ByteSet& bytes = accessAt(m_current).bytes;
      m_pieceIsExact = bytes.isContiguous() || (m_grain == Grain::Runs && bytes.runCount() <= maxRunsToEnter);
      if (m_pieceIsExact)
        bytes.forEachRun([&](Span run) { enter(run); });
      else
        enter(bytes.hull());
      if (m_grain == Grain::Hulls && m_falseAlarms > 16 * m_accesses.size() + 10'000) return Outcome::TooCoarse;
      if (m_scope == ConflictScope::All && pairs.size() > maxHits) return Outcome::TooMany;
    }
    return Outcome::Done;
  }

private:
  // An `access` below is a position in m_accesses.
  struct History {
    std::uint32_t write = none;
    std::uint32_t reads = none;
  };
  struct Read {
    std::uint32_t access = none;
    std::uint32_t earlier = none;
  };
  struct Replaced {
    Span span;
    History history;
  };
  struct Write {
    std::uint32_t access = none;
    std::uint32_t visited = none;
    std::size_t firstReplaced = 0, endReplaced = 0;
    std::size_t firstUnordered = 0, endUnordered = 0; ///< All other older accesses here end before this one does.
  };
  using Stretches = std::map<std::uint64_t, History>;

  const Access& accessAt(std::uint32_t position) const { return m_schedule.access(m_accesses[position]); }

  Stretches::iterator splitAt(std::uint64_t address, Stretches::iterator holder) {
    return holder->first == address ? holder : m_stretches.emplace_hint(std::next(holder), address, holder->second);
  }

  void enter(Span piece) {
    ++m_search;
    m_piece = piece;
    const auto first = splitAt(piece.begin, std::prev(m_stretches.upper_bound(piece.begin)));
    auto last = first;
    while (std::next(last)->first <= piece.end) ++last;
    last = splitAt(piece.end, last);
    if (accessAt(m_current).writes)
      enterWrite(first, last);
    else
      enterRead(first, last);
  }

  void enterRead(Stretches::iterator first, Stretches::iterator last) {
    for (auto stretch = first; stretch != last; ++stretch) {
      History& history = stretch->second;
      search(history);
      if (m_reads.empty() || m_reads.back().access != m_current || m_reads.back().earlier != history.reads)
        m_reads.push_back({m_current, history.reads});
      history.reads = m_reads.size() - 1;
    }
  }

  void enterWrite(Stretches::iterator first, Stretches::iterator last) {
    Write write{.access = m_current, .firstReplaced = m_replaced.size(), .firstUnordered = m_unordered.size()};
    for (auto stretch = first; stretch != last; ++stretch) {
      search(stretch->second);
      m_replaced.push_back({{stretch->first, std::next(stretch)->first}, stretch->second});
    }
    write.endReplaced = m_replaced.size();
    write.endUnordered = m_unordered.size();
    m_stretches.erase(std::next(first), last);
    first->second = {std::uint32_t(m_writes.size()), none};
    m_writes.push_back(write);
  }

  void search(History start) {
    for (m_pending.push_back(start); !m_pending.empty();) {
      const History history = m_pending.pop_back_val();
      if (accessAt(m_current).writes)
        for (std::uint32_t read = history.reads; read != none; read = m_reads[read].earlier) meet(m_reads[read].access);
      if (history.write == none || m_writes[history.write].visited == m_search) continue;
      Write& write = m_writes[history.write];
      write.visited = m_search;
      if (meet(write.access)) {
        for (std::size_t index = write.firstUnordered; index < write.endUnordered; ++index) meet(m_unordered[index]);
        continue;
      }
      for (std::size_t index = write.firstReplaced; index < write.endReplaced; ++index)
        if (m_replaced[index].span.overlaps(m_piece)) m_pending.push_back(m_replaced[index].history);
    }
  }

  /// Compares an older access with the current one. Returns true if what ends before it cannot conflict either.
  bool meet(std::uint32_t position) {
    const Access& older = accessAt(position);
    const Access& current = accessAt(m_current);
    if (!older.writes && !current.writes) return false;
    if (older.task == current.task) return false;
    if (m_ordering.precedes(older.task, current.task)) return true;
    const bool isQueued = m_ordering.queuedBefore(older.task, current.task);
    if (isQueued && current.writes && m_schedule.queueOf(current.task).order == QueueOrder::Serial) return true;

    const bool isFirstMeeting = std::exchange(m_visited[position], m_search) != m_search;
    if (isFirstMeeting && !older.bytes.runAfter(m_piece.begin).overlaps(m_piece)) {
      ++m_falseAlarms;
      return false;
    }
    if (isFirstMeeting && m_reportedTo[position] != m_current) {
      if (m_pieceIsExact || older.bytes.overlaps(current.bytes)) {
        m_reportedTo[position] = m_current;
        m_pairs->push_back({m_accesses[position], m_accesses[m_current]});
        if (m_scope == ConflictScope::Nearest && current.writes && current.bytes.plainlyCovers(older.bytes))
          m_superseded[position] = true;
      } else {
        ++m_falseAlarms;
      }
    }
    if (m_scope == ConflictScope::Nearest && m_reportedTo[position] == m_current) return true;
    if (isFirstMeeting && current.writes && !isQueued && !m_superseded[position]) m_unordered.push_back(position);
    return false;
  }

  const Schedule& m_schedule;
  const Ordering& m_ordering;
  ConflictScope m_scope;
  std::span<const AccessId> m_accesses;
  Grain m_grain;
  std::vector<RacingPair>* m_pairs = nullptr;

  Stretches m_stretches; ///< By first address; each reaches to the next.
  std::vector<Read> m_reads;
  std::vector<Write> m_writes;
  std::vector<Replaced> m_replaced;
  std::vector<std::uint32_t> m_unordered;

  std::uint32_t m_current = 0;
  std::uint32_t m_search = 0;
  Span m_piece;
  bool m_pieceIsExact = false;
  std::vector<std::uint32_t> m_visited;    ///< For each access, the last search that met it.
  std::vector<std::uint32_t> m_reportedTo; ///< For each access, the last one found to conflict with it.
  std::vector<bool> m_superseded;          ///< A write of all its bytes will follow it, and stands in for it.
  llvm::SmallVector<History, 16> m_pending;
  std::size_t m_falseAlarms = 0;
};

/// The accesses of each address space, in the order of the sequence. A buffer without an address is a space of its own.
std::vector<std::vector<AccessId>> accessesBySpace(const Schedule& schedule, const Ordering& ordering) {
  std::vector<std::vector<AccessId>> spaces(schedule.memories.size());
  llvm::DenseMap<std::uint32_t, std::size_t> spaceOfBuffer;
  for (const TaskId task : ordering.sequence())
    for (const AccessId id : schedule.task(task).accesses) {
      const BufferId buffer = schedule.access(id).buffer;
      std::size_t space = indexOf(schedule.buffer(buffer).memory);
      if (!schedule.buffer(buffer).hasAddress)
        space = spaceOfBuffer.try_emplace(indexOf(buffer), spaces.size()).first->second;
      if (space == spaces.size()) spaces.emplace_back();
      spaces[space].push_back(id);
    }
  return spaces;
}

} // namespace

Conflicts findConflicts(const Schedule& schedule, const Ordering& ordering, ConflictScope scope,
                        const std::stop_token& stop) {
  Conflicts conflicts;
  std::vector<RacingPair>& pairs = conflicts.pairs;
  for (const std::vector<AccessId>& accesses : accessesBySpace(schedule, ordering)) {
    const std::size_t earlier = pairs.size();
    Sweep::Outcome outcome = Sweep(schedule, ordering, scope, accesses, Grain::Hulls).run(pairs, stop);
    if (outcome == Sweep::Outcome::TooCoarse) {
      pairs.resize(earlier);
      outcome = Sweep(schedule, ordering, scope, accesses, Grain::Runs).run(pairs, stop);
    }
    conflicts.complete = outcome == Sweep::Outcome::Done;
    if (!conflicts.complete) break;
  }
  const auto ranksOf = [&](RacingPair pair) {
    return std::uint64_t{ordering.rank(schedule.access(pair.second).task)} << 32 |
           ordering.rank(schedule.access(pair.first).task);
  };
  std::vector<std::pair<std::uint64_t, RacingPair>> ranked;
  for (const RacingPair pair : pairs) ranked.emplace_back(ranksOf(pair), pair);
  std::ranges::stable_sort(ranked, llvm::less_first());
  pairs.clear();
  for (const auto [index, entry] : llvm::enumerate(ranked))
    if (index == 0 || ranked[index - 1].first != entry.first) pairs.push_back(entry.second);
  return conflicts;
}

} // namespace irscope::npu
