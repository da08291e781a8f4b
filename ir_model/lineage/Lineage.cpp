#include "ir_model/lineage/Lineage.h"

#include "ir_model/diff/Divergence.h"
#include "ir_model/diff/Hash.h"
#include "ir_model/snapshot/Symbols.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <list>
#include <map>

namespace irscope {
namespace {

constexpr std::size_t linkBudget = std::size_t{256} << 20;
constexpr std::size_t maxCachedSteps = 4096;
constexpr std::size_t maxTrails = 32;
constexpr std::size_t maxNamesListed = 3;

using StepLinksPtr = std::shared_ptr<const StepLinks>;

/// Counts the sides of all steps in order. The input is 1.
std::uint32_t ordinalOf(TracePosition position) {
  return position.step == StepId::Input ? 1 : 2 * indexOf(position.step) + indexOf(position.side);
}
TracePosition positionAt(std::uint32_t ordinal) { return {idAt<StepId>(ordinal / 2), idAt<Side>(ordinal % 2)}; }

bool isAt(std::optional<TracePosition> position, TracePosition wanted) {
  return position && ordinalOf(*position) == ordinalOf(wanted);
}

/// A position whose text the trace has.
struct Station {
  TracePosition position;
  Hash text = 0;
};

/// From one station to the next. Where the two are not the sides of one step, nothing that the trace knows of came
/// between them, or nothing that concerns the ops being followed.
struct Hop {
  Station earlier, later;
  StepLinksPtr links;

  bool isStep() const { return earlier.position.step == later.position.step; }
};

SnapshotPtr snapshotAt(const Trace& trace, TracePosition position) {
  return llvm::expectedToOptional(trace.snapshot(position.step, position.side)).value_or(nullptr);
}

void sortUnique(std::vector<OpId>& ops) {
  std::ranges::sort(ops);
  ops.erase(std::ranges::unique(ops).begin(), ops.end());
}

/// "3 scf.for, memref.load"
std::string namesOf(const SnapshotPtr& snapshot, std::span<const OpId> ops) {
  if (!snapshot) return {};
  std::vector<std::pair<std::string_view, std::size_t>> counts;
  for (const OpId op : ops) {
    if (!snapshot->ops().contains(op)) continue;
    const auto found = std::ranges::find(counts, snapshot->name(op), &decltype(counts)::value_type::first);
    ++(found == counts.end() ? counts.emplace_back(snapshot->name(op), 0) : *found).second;
  }
  std::ranges::stable_sort(counts, std::greater(), &decltype(counts)::value_type::second);
  std::string names;
  std::size_t listed = 0;
  for (const auto& [name, count] : std::span(counts).first(std::min(counts.size(), maxNamesListed))) {
    names += llvm::formatv("{0}{1}{2}", names.empty() ? "" : ", ", count == 1 ? "" : std::to_string(count) + " ", name);
    listed += count;
  }
  return listed < ops.size() ? llvm::formatv("{0} and {1} more", names, ops.size() - listed) : names;
}

/// Tells the steps that may concern some ops from those that ran on other functions.
class Concerns {
public:
  void set(const SnapshotPtr& snapshot, std::span<const OpId> ops) {
    m_symbols.clear();
    m_concernsAll = !snapshot;
    llvm::DenseSet<std::uint32_t> seen;
    for (const OpId start : ops) {
      if (m_concernsAll || !snapshot->ops().contains(start)) continue;
      for (OpId op = start; op != OpId::None && seen.insert(indexOf(op)).second; op = snapshot->op(op).parent)
        if (!snapshot->op(op).regions.empty()) m_symbols.insert(symbolOf(*snapshot, op));
    }
  }

  bool operator()(const Step& step) const {
    const std::string_view symbol = scopeSymbolOf(step);
    // A pass on a cycle of LLVM's call graph names several functions.
    return m_concernsAll || symbol.empty() || m_symbols.contains(symbol) || symbol.find(", ") != std::string_view::npos;
  }

private:
  llvm::StringSet<> m_symbols;
  bool m_concernsAll = false;
};

HistoryEvent::Kind kindOf(const HistoryEvent& event, std::span<const Link> links) {
  using Kind = HistoryEvent::Kind;
  if (event.before.empty()) return Kind::Created;
  if (event.after.empty()) return Kind::Erased;
  if (std::ranges::none_of(links, [](const Link& link) { return link.kind == ChangeKind::Added; })) {
    if (event.before.size() != event.after.size()) return Kind::Changed;
    return std::ranges::all_of(links, [](const Link& link) { return link.kind == ChangeKind::Moved; }) ? Kind::Moved
                                                                                                       : Kind::Changed;
  }
  if (event.before.size() == event.after.size()) return Kind::Replaced;
  return event.before.size() < event.after.size() ? Kind::Split : Kind::Fused;
}

/// What a step did to `ops`, which lie on one side of it. Ops that shared their fate are part of the event.
std::optional<HistoryEvent> eventFor(const Hop& hop, Side side, std::span<const OpId> ops) {
  HistoryEvent event{hop.later.position.step, HistoryEvent::Kind::Changed, LinkBasis::Observed};
  std::vector<OpId>& near = side == Side::Before ? event.before : event.after;
  std::vector<OpId>& far = side == Side::Before ? event.after : event.before;
  std::vector<Link> links;
  for (const OpId op : ops) {
    const std::span<const Link> own = hop.links->of(side, op);
    if (own.size() == 1 && own.front().kind == ChangeKind::Same) continue;
    near.push_back(op);
    for (const Link& link : own) far.push_back(link.op(opposite(side)));
    llvm::append_range(links, own);
  }
  if (near.empty()) return std::nullopt;
  sortUnique(far);
  for (const OpId op : far) {
    for (const Link& link : hop.links->of(opposite(side), op)) {
      near.push_back(link.op(side));
      links.push_back(link);
    }
  }
  sortUnique(near);
  event.kind = kindOf(event, links);
  event.basis = links.empty() ? LinkBasis::Diff : std::ranges::max(links, {}, &Link::basis).basis;
  return event;
}

} // namespace

/// Looks links up by the texts at their ends, because what a growing trace knows of a step can change.
class Lineage::Cache {
public:
  struct Blame {
    Station station;
    std::vector<StepId> steps;
  };

  /// Where some ops got to when they were last followed.
  struct Trail {
    std::uint32_t from = 0;
    std::vector<OpId> start;
    Station station;
    std::vector<OpId> ops;
  };

  explicit Cache(const Trace& trace) : m_trace(trace) {}

  /// Calls `visit(Hop)` from `from` towards `to` until it returns false. Leaves out steps that changed nothing, that
  /// show only a fragment, or for which `concerns(Step)` is false. Returns the last position that has text, unless the
  /// walk was cut short.
  std::optional<TracePosition> walk(TracePosition from, TracePosition to,
                                    llvm::function_ref<bool(const Step&)> concerns,
                                    llvm::function_ref<bool(const Hop&)> visit, const std::stop_token& stop) {
    std::optional<Station> current = stationAt(from);
    const std::uint32_t last = ordinalOf(to);
    const bool forwards = ordinalOf(from) < last;
    for (std::uint32_t ordinal = ordinalOf(from); current && ordinal != last && !stop.stop_requested();) {
      const TracePosition position = positionAt(forwards ? ++ordinal : --ordinal);
      if (ordinal != last && position.step != current->position.step && !matters(position.step, concerns)) continue;
      const std::optional<Station> next = stationAt(position);
      if (!next) continue;
      if (next->text != current->text) {
        Hop hop = forwards ? Hop{*current, *next} : Hop{*next, *current};
        hop.links = linksOf(hop, stop);
        if (!hop.links || !visit(hop)) return std::nullopt;
      }
      current = next;
    }
    return current && !stop.stop_requested() ? std::optional(current->position) : std::nullopt;
  }

  std::optional<Station> stationAt(TracePosition position) const {
    if (position.step > m_trace.lastStep()) return std::nullopt;
    const auto text = llvm::expectedToOptional(m_trace.text(position.step, position.side));
    return text ? std::optional(Station{position, hashOf((*text)->bytes())}) : std::nullopt;
  }

  /// The last blame that was worked out, from which that of a later step follows quickly.
  std::shared_ptr<const Blame> lastBlame() {
    const std::scoped_lock lock(m_mutex);
    return m_lastBlame;
  }
  void setLastBlame(Blame blame) {
    const std::scoped_lock lock(m_mutex);
    m_lastBlame = std::make_shared<const Blame>(std::move(blame));
  }

  /// A trail of these ops that ends on the way to `to`. Stepping with a selection then costs one step, not all so far.
  std::optional<Trail> takeTrail(std::span<const OpId> start, TracePosition from, TracePosition to) {
    std::unique_lock lock(m_mutex);
    const auto found = std::ranges::find_if(m_trails, [&](const Trail& trail) {
      const std::uint32_t end = ordinalOf(trail.station.position);
      const bool isOnTheWay = std::min(trail.from, ordinalOf(to)) <= end && end <= std::max(trail.from, ordinalOf(to));
      return trail.from == ordinalOf(from) && isOnTheWay && std::ranges::equal(trail.start, start);
    });
    if (found == m_trails.end()) return std::nullopt;
    Trail trail = std::move(*found);
    m_trails.erase(found);
    lock.unlock();
    return isCurrent(trail.station) ? std::optional(std::move(trail)) : std::nullopt;
  }
  void addTrail(Trail trail) {
    const std::scoped_lock lock(m_mutex);
    m_trails.push_front(std::move(trail));
    if (m_trails.size() > maxTrails) m_trails.pop_back();
  }

  /// Whether the trace still has the same text there.
  bool isCurrent(const Station& station) const {
    const std::optional<Station> now = stationAt(station.position);
    return now && now->text == station.text;
  }

private:
  bool matters(StepId id, llvm::function_ref<bool(const Step&)> concerns) const {
    const Step step = m_trace.step(id);
    return step.changed != false && step.coverage != Coverage::Fragment && concerns(step);
  }

  StepLinksPtr linksOf(const Hop& hop, const std::stop_token& stop) {
    const StepId step = hop.isStep() ? hop.later.position.step : StepId::Input;
    const Hash key = mix(mix(hop.earlier.text, hop.later.text), indexOf(step));
    if (StepLinksPtr known = find(key)) return known;
    const SnapshotPtr before = snapshotAt(m_trace, hop.earlier.position);
    const SnapshotPtr after = snapshotAt(m_trace, hop.later.position);
    const DiffPtr diff = before && after ? computeDiff(before, after, {}, stop) : nullptr;
    if (!diff) return nullptr;
    auto links = std::make_shared<const StepLinks>(*diff, hop.isStep() ? m_trace.observedLinks(step)
                                                                       : std::vector<ObservedLink>());

    const std::scoped_lock lock(m_mutex);
    m_links.emplace_front(key, links);
    m_bytes += links->memoryUse();
    for (; m_links.size() > maxCachedSteps || (m_bytes > linkBudget && m_links.size() > 1); m_links.pop_back())
      m_bytes -= m_links.back().second->memoryUse();
    return links;
  }

  StepLinksPtr find(Hash key) {
    const std::scoped_lock lock(m_mutex);
    const auto found = std::ranges::find(m_links, key, &std::pair<Hash, StepLinksPtr>::first);
    if (found == m_links.end()) return nullptr;
    m_links.splice(m_links.begin(), m_links, found);
    return found->second;
  }

  const Trace& m_trace;
  std::mutex m_mutex;
  std::list<std::pair<Hash, StepLinksPtr>> m_links; ///< The most recently used first.
  std::size_t m_bytes = 0;
  std::shared_ptr<const Blame> m_lastBlame;
  std::list<Trail> m_trails; ///< The newest first.
};

Lineage::Lineage(TracePtr trace) : m_trace(std::move(trace)), m_cache(std::make_unique<Cache>(*m_trace)) {}
Lineage::~Lineage() = default;

std::shared_ptr<const Lineage> Lineage::of(const TracePtr& trace) {
  static std::mutex mutex;
  static std::map<const Trace*, std::weak_ptr<const Lineage>> lineages;
  const std::scoped_lock lock(mutex);
  std::erase_if(lineages, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const Lineage> lineage = lineages[trace.get()].lock();
  if (!lineage) lineages[trace.get()] = lineage = std::make_shared<const Lineage>(trace);
  return lineage;
}

std::vector<OpId> Lineage::follow(std::span<const OpId> start, TracePosition from, TracePosition to,
                                  const std::stop_token& stop) const {
  const std::optional<Cache::Trail> trail = m_cache->takeTrail(start, from, to);
  const TracePosition resumed = trail ? trail->station.position : from;
  std::vector<OpId> ops = trail ? trail->ops : std::vector(start.begin(), start.end());
  const Side side = ordinalOf(from) < ordinalOf(to) ? Side::Before : Side::After;
  Concerns concerns;
  concerns.set(snapshotAt(*m_trace, resumed), ops);
  const auto visit = [&](const Hop& hop) {
    bool anyLeft = false;
    bool anyReplaced = false;
    for (OpId& op : ops) {
      const std::span<const Link> links = hop.links->of(side, op);
      op = links.empty() ? OpId::None : links.front().op(opposite(side));
      anyLeft |= !links.empty();
      anyReplaced |= !links.empty() && links.front().kind != ChangeKind::Same;
    }
    if (anyReplaced) concerns.set(snapshotAt(*m_trace, (side == Side::Before ? hop.later : hop.earlier).position), ops);
    return anyLeft;
  };
  if (!isAt(m_cache->walk(resumed, to, concerns, visit, stop), to)) {
    std::ranges::fill(ops, OpId::None);
  } else if (const std::optional<Station> end = m_cache->stationAt(to)) {
    m_cache->addTrail({ordinalOf(from), {start.begin(), start.end()}, *end, ops});
  }
  return stop.stop_requested() ? std::vector<OpId>() : ops;
}

std::vector<StepId> Lineage::blame(TracePosition at, const std::stop_token& stop) const {
  const SnapshotPtr snapshot = snapshotAt(*m_trace, at);
  if (!snapshot) return {};
  std::shared_ptr<const Cache::Blame> known = m_cache->lastBlame();
  if (known && (ordinalOf(known->station.position) > ordinalOf(at) || !m_cache->isCurrent(known->station)))
    known = nullptr;

  struct Untouched {
    OpId op;   ///< At `at`.
    OpId then; ///< Where the walk has got to.
  };
  std::vector<Untouched> untouched;
  for (const OpId op : snapshot->ops()) untouched.push_back({op, op});
  std::vector<StepId> steps(untouched.size(), StepId::Input);
  const auto visit = [&](const Hop& hop) {
    for (Untouched& each : untouched) {
      const std::span<const Link> links = hop.links->of(Side::After, each.then);
      const bool isTouched = links.empty() || (hop.isStep() && links.front().kind != ChangeKind::Same);
      if (isTouched && hop.isStep()) steps[indexOf(each.op)] = hop.later.position.step;
      each.then = isTouched ? OpId::None : links.front().before;
    }
    std::erase_if(untouched, [](const Untouched& each) { return each.then == OpId::None; });
    return !untouched.empty();
  };
  const auto always = [](const Step&) { return true; };
  const TracePosition start = known ? known->station.position : TracePosition();
  if (isAt(m_cache->walk(at, start, always, visit, stop), start) && known)
    for (const Untouched& each : untouched) steps[indexOf(each.op)] = known->steps[indexOf(each.then)];
  if (stop.stop_requested()) return {};
  m_cache->setLastBlame({{at, hashOf(snapshot->source().bytes())}, steps});
  return steps;
}

std::vector<HistoryEvent> Lineage::history(OpId op, TracePosition at, const std::stop_token& stop) const {
  std::vector<HistoryEvent> events;
  // Walks away from the side that the followed ops lie on.
  const auto walk = [&](Side side, TracePosition to) {
    std::vector<OpId> ops{op};
    TracePosition reached = at;
    Concerns concerns;
    concerns.set(snapshotAt(*m_trace, at), ops);
    const auto visit = [&](const Hop& hop) {
      std::vector<OpId> next;
      for (const OpId each : ops)
        for (const Link& link : hop.links->of(side, each)) next.push_back(link.op(opposite(side)));
      if (next.empty() && !hop.isStep()) return false;
      sortUnique(next);
      std::optional<HistoryEvent> event = hop.isStep() ? eventFor(hop, side, ops) : std::nullopt;
      ops = std::move(next);
      reached = (side == Side::Before ? hop.later : hop.earlier).position;
      if (event) {
        event->beforeNames = namesOf(snapshotAt(*m_trace, hop.earlier.position), event->before);
        event->afterNames = namesOf(snapshotAt(*m_trace, hop.later.position), event->after);
        events.push_back(std::move(*event));
        concerns.set(snapshotAt(*m_trace, reached), ops);
      }
      return !ops.empty();
    };
    const std::optional<TracePosition> end = m_cache->walk(at, to, concerns, visit, stop);
    return std::pair(std::move(ops), end.value_or(reached));
  };

  if (auto [ops, reached] = walk(Side::After, {}); !ops.empty()) {
    HistoryEvent& first = events.emplace_back(HistoryEvent{reached.step, HistoryEvent::Kind::Present});
    (reached.side == Side::Before ? first.beforeNames : first.afterNames) = namesOf(snapshotAt(*m_trace, reached), ops);
    (reached.side == Side::Before ? first.before : first.after) = std::move(ops);
  }
  std::ranges::reverse(events);
  walk(Side::Before, {m_trace->lastStep(), Side::After});
  return stop.stop_requested() ? std::vector<HistoryEvent>() : events;
}

} // namespace irscope
