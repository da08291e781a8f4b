#include "ir_model/trace/LogTrace.h"

#include "ir_model/support/Failure.h"
#include "ir_model/trace/Annotations.h"
#include "ir_model/trace/Compose.h"
#include "ir_model/trace/Lines.h"

#include <llvm/ADT/Hashing.h>

#include <list>
#include <unordered_set>

namespace irscope {
namespace {

std::uint64_t fingerprintOf(const StepPlan& plan, const Recipe& recipe) {
  llvm::hash_code code(0);
  for (const Piece& piece : recipe)
    code = llvm::hash_combine(code, piece.dump == noIndex ? 0 : plan.dumps[piece.dump]->hash, piece.only);
  return code;
}

/// Tells apart, as the fingerprint does not, equal text from other lines or files.
std::uint64_t identityOf(const StepPlan& plan, const Recipe& recipe) {
  llvm::hash_code code(fingerprintOf(plan, recipe));
  for (const Piece& piece : recipe) {
    const Dump* dump = piece.dump == noIndex ? nullptr : plan.dumps[piece.dump].get();
    if (dump) code = llvm::hash_combine(code, dump->store.get(), dump->offset, dump->size, piece.rank);
  }
  return code;
}

llvm::Error missingText(const StepPlan& plan, const PlannedStep& planned, Side side) {
  const Step& step = planned.step;
  const LogIndex own = side == Side::Before ? planned.run.before : planned.run.after;
  if (own != noIndex && plan.dumps[own]->header.kind != HeaderKind::Unchanged)
    return failure("no IR follows the header on line {0} of the log", plan.dumps[own]->headerLine);
  if (step.coverage == Coverage::Fragment && plan.dumps[planned.run.firstDump()]->language != Language::MachineIr)
    return failure("the log shows {0} on its own and does not tell how it looked {1} this pass; a log printed at "
                   "module scope does",
                   step.scope, side == Side::Before ? "before" : "after");
  if (side == Side::After && own == noIndex)
    return failure(step.failed ? "the pass did not finish, so the log has no IR after it"
                               : "the log prints IR before each pass and ends before the result of this one");
  return failure("the log has no earlier dump of {0}{1}", step.scope.empty() ? "this IR" : step.scope,
                 step.coverage == Coverage::Fragment ? "" : "; the input file of the run would supply it");
}

} // namespace

struct LogTrace::Contents {
  StepPlan plan;
  std::vector<Notice> notices;

  /// Null past the end. Dumps of no pass stop being steps when a growing log shows its first pass.
  const PlannedStep* find(StepId id) const {
    return id != StepId::Input && indexOf(id) <= plan.steps.size() ? &plan.steps[indexOf(id) - 1] : nullptr;
  }
};

/// Reads dumps, and keeps the most recently used.
class LogTrace::Library {
public:
  llvm::Expected<OutlinePtr> outlineOf(const DumpPtr& dump) {
    std::unique_lock lock(m_mutex);
    if (const auto found = m_positions.find(dump.get()); found != m_positions.end()) {
      m_entries.splice(m_entries.begin(), m_entries, found->second);
      return found->second->second;
    }
    makeRoomFor(*dump);
    lock.unlock();
    llvm::Expected<SourceTextPtr> text = dump->load();
    if (!text) return llvm::make_error<UnreadableText>(text.takeError());
    auto outline = std::make_shared<const Outline>(std::move(*text));
    lock.lock();
    if (!m_positions.contains(dump.get())) {
      m_entries.emplace_front(dump, outline);
      m_positions[dump.get()] = m_entries.begin();
      m_bytes += costOf(*dump);
    }
    return outline;
  }

  llvm::Expected<Composition> compose(const StepPlan& plan, const Recipe& recipe) {
    std::vector<Excerpt> excerpts;
    for (const Piece& piece : recipe) {
      Excerpt& excerpt = excerpts.emplace_back(Excerpt{nullptr, piece.only, piece.rank});
      if (piece.dump == noIndex) continue;
      if (llvm::Error error = outlineOf(plan.dumps[piece.dump]).moveInto(excerpt.outline)) return error;
    }
    return Composition(excerpts.front(), {excerpts.begin() + 1, excerpts.end()});
  }

  llvm::Expected<SourceTextPtr> textOf(const StepPlan& plan, const Recipe& recipe) {
    const std::uint64_t key = identityOf(plan, recipe);
    std::unique_lock lock(m_mutex);
    if (const auto found = m_texts.find(key); found != m_texts.end())
      if (SourceTextPtr held = found->second.lock()) return held;
    lock.unlock();
    llvm::Expected<Composition> composition = compose(plan, recipe);
    if (!composition) return composition.takeError();
    llvm::Expected<SourceTextPtr> text = composition->text();
    if (!text || (*text)->bytes().size() < smallestSharedText) return text;
    lock.lock();
    std::erase_if(m_texts, [](const auto& entry) { return entry.second.expired(); });
    m_texts[key] = *text;
    return text;
  }

private:
  using Entries = std::list<std::pair<DumpPtr, OutlinePtr>>;
  static constexpr std::size_t smallestSharedText = 256 << 10;
  static constexpr std::uint64_t budget = std::uint64_t{32} << 20;

  static std::uint64_t costOf(const Dump& dump) { return dump.size + 1024; }

  /// Two stay whatever their size: a module, and the function that is being compared with its part.
  void makeRoomFor(const Dump& dump) {
    while (m_entries.size() > 1 && m_bytes + costOf(dump) > budget) {
      auto victim = std::prev(m_entries.end());
      const auto isModule = [](const auto& entry) { return entry.first->coverage == Coverage::Module; };
      if (m_entries.size() == 2 && isModule(*victim) && !isModule(m_entries.front())) victim = m_entries.begin();
      m_bytes -= costOf(*victim->first);
      m_positions.erase(victim->first.get());
      m_entries.erase(victim);
    }
  }

  std::mutex m_mutex;
  Entries m_entries;
  std::unordered_map<const Dump*, Entries::iterator> m_positions;
  std::uint64_t m_bytes = 0;
  /// Every pane asks for the text of the current step. While one holds it, it is not read or composed again.
  std::unordered_map<std::uint64_t, std::weak_ptr<const SourceText>> m_texts;
};

/// Settles for each step whether it changed the IR. Hashes answer for dumps that were printed alike; only where a
/// function's own dump meets its module's is text read again.
class LogTrace::ChangeFinder {
public:
  ChangeFinder(LogTrace& trace, StepPlan& plan)
      : m_trace(trace), m_plan(plan), m_printsOnlyChanges(std::ranges::any_of(plan.dumps, [](const DumpPtr& dump) {
          return dump->header.kind == HeaderKind::Start && !dump->text;
        })) {}

  void settle(PlannedStep& planned) {
    Step& step = planned.step;
    if (step.changed) return;
    if (m_printsOnlyChanges && planned.run.after != noIndex && !planned.after.covered.empty())
      step.changed = true;
    else if (!planned.before.covered.empty() && !planned.after.covered.empty())
      step.changed = compare(withoutUnchangedParts(planned.before.covered), planned.after.covered);
    else if (isLoopAsItWas(planned))
      step.changed = false;
    if (step.changed == false && planned.before.covered.empty()) planned.before = planned.after;
    if (step.changed != false) m_firstUnchangedDump = std::max(m_firstUnchangedDump, planned.run.end);
    accountForUnplacedChanges(planned);
  }

private:
  const Dump& dump(Piece piece) const { return *m_plan.dumps[piece.dump]; }

  /// If no step has changed anything since the module was last printed, that dump alone stands for it.
  Recipe withoutUnchangedParts(const Recipe& recipe) const {
    const bool isAsPrinted = recipe[0].dump != noIndex && recipe[0].dump + 1 >= m_firstUnchangedDump &&
                             m_printsOnlyResults && dump(recipe[0]).language == Language::Mlir;
    return isAsPrinted ? Recipe{recipe[0]} : recipe;
  }

  PartKey functionKeyOf(const PlannedStep& planned) const {
    return planned.function.empty() ? m_plan.dumps[planned.run.firstDump()]->key : partKey({}, planned.function);
  }

  /// What a step did to a fragment, or out of sight, shows again in the next dump of the function or module.
  void accountForUnplacedChanges(PlannedStep& planned) {
    Step& step = planned.step;
    const bool isWithheld = planned.run.after != noIndex && planned.after.covered.empty();
    if (step.coverage == Coverage::Fragment || isWithheld) {
      if (step.changed != false) m_staleParts.insert(functionKeyOf(planned));
      return;
    }
    if (m_staleParts.empty()) return;
    const auto isStaleKey = [&](PartKey key) { return m_staleParts.contains(key); };
    const bool isStale = step.coverage == Coverage::Module || m_staleParts.erase(functionKeyOf(planned)) > 0 ||
                         std::ranges::any_of(m_plan.dumps[planned.run.firstDump()]->innerKeys, isStaleKey);
    if (step.coverage == Coverage::Module) m_staleParts.clear();
    if (!isStale || planned.run.before != noIndex || step.changed != true) return;
    step.sincePreviousDump = true;
    if (!m_printsOnlyChanges) step.changed.reset();
  }

  /// The first dump of a loop has no earlier one, but its blocks may stand unchanged in the function.
  bool isLoopAsItWas(const PlannedStep& planned) {
    if (planned.enclosingFunction.dump == noIndex || planned.after.covered.empty()) return false;
    if (dump(planned.after.covered[0]).language != Language::LlvmIr || m_staleParts.contains(functionKeyOf(planned)))
      return false;
    const auto function = llvm::expectedToOptional(m_trace.m_library->textOf(m_plan, {planned.enclosingFunction}));
    const auto loop = llvm::expectedToOptional(m_trace.m_library->textOf(m_plan, planned.after.covered));
    if (!function || !loop) return false;
    for (llvm::StringRef rest = (*loop)->bytes(), block; !rest.empty();) {
      std::tie(block, rest) = rest.split("\n\n");
      if (block.starts_with(";")) block = block.split('\n').second;
      if (!contains((*function)->bytes(), std::string_view(block))) return false;
    }
    return true;
  }

  std::optional<bool> compare(const Recipe& before, const Recipe& after) {
    const std::pair fingerprints(fingerprintOf(m_plan, before), fingerprintOf(m_plan, after));
    if (fingerprints.first == fingerprints.second) return false;
    const Dump& result = dump(after.back());
    const auto isComparable = [&](Piece piece) {
      if (piece.dump == noIndex || dump(piece).text) return true;
      return dump(piece).isComplete && dump(piece).isGeneric == result.isGeneric;
    };
    if (!std::ranges::all_of(before, isComparable) || !std::ranges::all_of(after, isComparable)) return std::nullopt;
    const auto isOneDump = [&](const Recipe& recipe) {
      return recipe.size() == 1 && recipe[0].only == PartKey::None && !dump(recipe[0]).text;
    };
    // LLVM numbers a function's metadata differently from one printer to the next.
    const bool mayBeRenumbered = result.language == Language::LlvmIr && result.coverage != Coverage::Module;
    if (isOneDump(before) && isOneDump(after) && !mayBeRenumbered && !result.notesUsers) return true;

    const auto [entry, isNew] = m_trace.m_comparisons.try_emplace(fingerprints);
    if (isNew) entry->second = compareByReading(before, after);
    // Without a later dump of the module, only the functions of the result are known.
    const bool lacksModule = after.size() > 1 && after[0].dump == before[0].dump && before[0].only == PartKey::None;
    return entry->second == false && lacksModule ? std::nullopt : entry->second;
  }

  std::optional<bool> compareByReading(const Recipe& before, const Recipe& after) {
    // The user's input is not spelled as the printer would, and LLVM's function passes add declarations unseen.
    const auto isExact = [&](const Recipe& recipe) {
      return recipe[0].dump != noIndex && !dump(recipe[0]).text &&
             (recipe.size() == 1 || dump(recipe[0]).language == Language::Mlir);
    };
    if (isExact(before) && isExact(after)) return differ(before, after);
    const bool isBeforeComposed = before.size() > 1;
    const Recipe& composed = isBeforeComposed ? before : after;
    const Piece whole = (isBeforeComposed ? after : before).front();
    for (const Piece& piece : llvm::drop_begin(composed)) {
      if (whole.dump == noIndex || dump(whole).text) break;
      const PartKey key = piece.only == PartKey::None ? dump(piece).key : piece.only;
      if (dump(piece).innerKeys.empty() && differ({piece}, {{whole.dump, key}}) == true) return true;
    }
    if (composed[0].dump != noIndex && differ(before, after) == false) return false;
    return std::nullopt;
  }

  /// Empty if either cannot be read, or lacks the part.
  std::optional<bool> differ(const Recipe& before, const Recipe& after) {
    const auto a = llvm::expectedToOptional(m_trace.m_library->compose(m_plan, before));
    const auto b = llvm::expectedToOptional(m_trace.m_library->compose(m_plan, after));
    if (!a || !b || a->segments().empty() || b->segments().empty()) return std::nullopt;
    return !isSameIr(*a, *b);
  }

  LogTrace& m_trace;
  StepPlan& m_plan;
  bool m_printsOnlyChanges;
  bool m_printsOnlyResults =
      std::ranges::all_of(m_plan.steps, [](const PlannedStep& planned) { return planned.run.before == noIndex; });
  LogIndex m_firstUnchangedDump = 0;
  std::unordered_set<PartKey> m_staleParts;
};

LogTrace::LogTrace(std::string name, SourceTextPtr input)
    : m_name(std::move(name)), m_library(std::make_unique<Library>()) {
  if (input)
    m_input = std::make_shared<const Dump>(
        Dump{.header = {.kind = HeaderKind::Start}, .text = input, .language = input->language(), .isComplete = true});
  update({});
}

LogTrace::~LogTrace() = default;

void LogTrace::update(const ScannedLog& log, std::vector<Notice> notices, const std::stop_token& stop) {
  std::vector<DumpPtr> dumps;
  if (m_input && (log.dumps.empty() || log.dumps[0]->header.kind != HeaderKind::Start)) dumps.push_back(m_input);
  llvm::append_range(dumps, log.dumps);
  auto contents = std::make_shared<Contents>(Contents{planSteps(std::move(dumps)), std::move(notices)});
  StepPlan& plan = contents->plan;
  llvm::append_range(contents->notices, annotateSteps(plan, log.trailingMessages, log.reports));
  ChangeFinder changes(*this, plan);
  for (PlannedStep& planned : plan.steps) {
    if (stop.stop_requested()) return;
    changes.settle(planned);
  }
  std::shared_ptr<const Contents> old; // Freed outside the lock, for which the GUI thread may be waiting.
  const std::lock_guard lock(m_mutex);
  old = std::exchange(m_contents, std::move(contents));
}

std::shared_ptr<const LogTrace::Contents> LogTrace::contents() const {
  const std::lock_guard lock(m_mutex);
  return m_contents;
}

std::uint32_t LogTrace::stepCount() const { return contents()->plan.steps.size(); }
std::vector<Notice> LogTrace::notices() const { return contents()->notices; }

Step LogTrace::step(StepId id) const {
  const auto now = contents();
  const PlannedStep* planned = now->find(id);
  return planned ? planned->step : Step{};
}

llvm::Expected<SourceTextPtr> LogTrace::text(StepId id, Side side) const {
  const auto now = contents();
  const StepPlan& plan = now->plan;
  if (id == StepId::Input) {
    if (plan.inputState == noIndex)
      return failure("the log starts after its first pass; the input file of the run would supply the IR before it");
    return m_library->textOf(plan, plan.wholeModule(plan.inputState));
  }
  const PlannedStep* planned = now->find(id);
  if (!planned || planned->side(side).state == noIndex) return coveredText(id, side);
  return m_library->textOf(plan, plan.wholeModule(planned->side(side).state));
}

llvm::Expected<SourceTextPtr> LogTrace::coveredText(StepId id, Side side) const {
  if (id == StepId::Input) return text(id, side);
  const auto now = contents();
  const PlannedStep* planned = now->find(id);
  if (!planned) return failure("{0} has no step {1}", m_name, indexOf(id));
  if (planned->side(side).covered.empty()) return missingText(now->plan, *planned, side);
  return m_library->textOf(now->plan, planned->side(side).covered);
}

std::optional<std::uint64_t> LogTrace::coveredFingerprint(StepId id, Side side) const {
  const auto now = contents();
  const PlannedStep* planned = now->find(id);
  if (!planned || planned->side(side).covered.empty()) return std::nullopt;
  return fingerprintOf(now->plan, planned->side(side).covered);
}

} // namespace irscope
