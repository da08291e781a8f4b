#include "ir_model/trace/Trace.h"

#include "ir_model/reader/Reader.h"
#include "ir_model/support/Memory.h"

#include <algorithm>
#include <list>

namespace irscope {
namespace {

constexpr std::size_t cacheBudget = std::size_t{512} << 20;
constexpr std::size_t maxCachedSnapshots = 256;
/// Both sides of a step stay, however large they are.
constexpr std::size_t minCachedSnapshots = 2;

bool hasSameBytes(const SourceText& a, const SourceText& b) {
  return &a == &b || (a.language() == b.language() && a.bytes() == b.bytes());
}

bool hasSamePlace(const SourceText& a, const SourceText& b) {
  const auto sameOrigin = [](LineOrigin x, LineOrigin y) { return x.offset == y.offset && x.line == y.line; };
  return a.name() == b.name() && std::ranges::equal(a.provenance().origins, b.provenance().origins, sameOrigin);
}

class SingleTextTrace final : public Trace {
public:
  SingleTextTrace(SourceTextPtr text, std::vector<Notice> notices)
      : m_text(std::move(text)), m_notices(std::move(notices)) {}

  std::string name() const override { return m_text->name(); }
  std::uint32_t stepCount() const override { return 0; }
  Step step(StepId) const override { return {}; }
  llvm::Expected<SourceTextPtr> text(StepId, Side) const override { return m_text; }
  std::vector<Notice> notices() const override { return m_notices; }

private:
  SourceTextPtr m_text;
  std::vector<Notice> m_notices;
};

} // namespace

/// Looks snapshots up by their text, not their step, because what a growing trace knows of a step can change.
class Trace::Cache {
public:
  SnapshotPtr snapshotOf(const SourceTextPtr& source) {
    const std::shared_ptr<Entry> entry = entryFor(source);
    // Threads that want the same text wait for one reading; others go on.
    std::call_once(entry->read, [&] {
      SnapshotPtr snapshot = readOrShare(entry->source);
      const std::lock_guard lock(m_mutex);
      entry->bytes = snapshot->memoryUse();
      entry->snapshot = std::move(snapshot);
      evict();
    });
    return entry->snapshot;
  }

private:
  struct Entry {
    SourceTextPtr source;
    std::once_flag read;
    SnapshotPtr snapshot;
    std::size_t bytes = 0;
  };

  std::shared_ptr<Entry> entryFor(const SourceTextPtr& source) {
    const std::lock_guard lock(m_mutex);
    const auto found = std::ranges::find_if(m_entries, [&](const auto& entry) {
      return hasSamePlace(*entry->source, *source) && hasSameBytes(*entry->source, *source);
    });
    if (found != m_entries.end())
      m_entries.splice(m_entries.begin(), m_entries, found);
    else
      m_entries.emplace_front(std::make_shared<Entry>())->source = source;
    return m_entries.front();
  }

  /// A pass that changes nothing prints the same text again, on other lines of the log.
  SnapshotPtr readOrShare(const SourceTextPtr& source) {
    std::unique_lock lock(m_mutex);
    const auto found = std::ranges::find_if(
        m_entries, [&](const auto& entry) { return entry->snapshot && hasSameBytes(*entry->source, *source); });
    const SnapshotPtr twin = found == m_entries.end() ? nullptr : (*found)->snapshot;
    lock.unlock();
    if (!twin) return readSnapshot(source);
    return std::make_shared<const Snapshot>(
        std::make_shared<const SourceText>(twin->source().bytes(), twin->sourcePtr(), source->provenance()), *twin);
  }

  void evict() {
    std::size_t bytes = 0;
    for (const auto& entry : m_entries) bytes += entry->bytes;
    while (m_entries.size() > minCachedSnapshots && (bytes > cacheBudget || m_entries.size() > maxCachedSnapshots)) {
      bytes -= m_entries.back()->bytes;
      m_entries.pop_back();
    }
  }

  std::mutex m_mutex;
  std::list<std::shared_ptr<Entry>> m_entries; ///< The most recently used first.
};

Trace::Trace() : m_cache(std::make_unique<Cache>()) {}
Trace::~Trace() = default;

std::vector<ObservedLink> Trace::observedLinks(StepId) const { return {}; }
std::vector<Notice> Trace::notices() const { return {}; }
llvm::Expected<SourceTextPtr> Trace::coveredText(StepId id, Side side) const { return text(id, side); }
std::optional<std::uint64_t> Trace::coveredFingerprint(StepId, Side) const { return std::nullopt; }

llvm::Expected<SnapshotPtr> Trace::snapshot(StepId id, Side side) const {
  return withinMemory(name(), [&]() -> llvm::Expected<SnapshotPtr> {
    llvm::Expected<SourceTextPtr> source = text(id, side);
    if (!source) return source.takeError();
    return m_cache->snapshotOf(*source);
  });
}

TracePtr traceOfText(SourceTextPtr text, std::vector<Notice> notices) {
  return std::make_shared<SingleTextTrace>(std::move(text), std::move(notices));
}

} // namespace irscope
