#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/tasks/TaskList.h"

#include <span>

namespace irscope::lowering {
namespace {

/// Weights are fetched during the previous layer only while the two layers need no more of CMX than this together.
constexpr double prefetchCmxShare = 0.6;

using Tasks = std::vector<Task>;
/// Tasks that share buffers in CMX, and so must run on one tile: as a rule, all the work on one tile of a result.
using Job = std::span<Task>;

/// The tasks that fill one buffer in CMX from outside: a DMA, after a fill if the tile is padded.
struct Load {
  std::size_t storage;
  Tasks tasks;
};

/// What a tile does with one set of buffers. Double buffering overlaps each step with its two neighbours.
struct Step {
  std::vector<Load> loads;
  Tasks work;
  Tasks stores;
};

bool isStore(const TaskList& list, const Task& task) { return !task.kernel && !list.isInCmx(task.outputs.front()); }

std::vector<Job> splitIntoJobs(TaskList& list) {
  std::vector<std::size_t> lastUse(list.storages.size());
  for (auto [position, task] : llvm::enumerate(list.tasks))
    for (const View& view : task.views())
      if (list.isInCmx(view)) lastUse[view.storage] = position;

  std::vector<Job> jobs;
  std::size_t first = 0, reach = 0;
  for (auto [position, task] : llvm::enumerate(list.tasks)) {
    for (const View& view : task.views()) reach = std::max(reach, lastUse[view.storage]);
    if (reach > position) continue;
    jobs.push_back(std::span(list.tasks).subspan(first, position + 1 - first));
    first = position + 1;
  }
  return jobs;
}

/// Whether the job reads outside CMX, computes inside it, and only then stores to somewhere else. The parts of such a
/// job can be moved apart, and such jobs can be reordered if they are tiles of the same result.
bool isOrdinary(const TaskList& list, Job job) {
  auto firstStore = llvm::find_if(job, [&](const Task& task) { return isStore(list, task); });
  llvm::SmallDenseSet<std::size_t> stored;
  for (const Task& task : llvm::make_range(firstStore, job.end())) {
    if (!isStore(list, task) || !list.isInCmx(task.inputs.front())) return false;
    stored.insert(task.outputs.front().storage);
  }
  return !stored.empty() && std::all_of(job.begin(), firstStore, [&](const Task& task) {
    return llvm::all_of(task.outputs, [&](const View& view) { return list.isInCmx(view); }) &&
           llvm::none_of(task.inputs, [&](const View& view) { return stored.contains(view.storage); });
  });
}

bool areOfOneLayer(const TaskList& list, Job first, Job second) {
  return isOrdinary(list, first) && isOrdinary(list, second) && first.back().location == second.back().location &&
         first.back().outputs.front().storage == second.back().outputs.front().storage;
}

bool bringTheSame(const Load& left, const Load& right) {
  return llvm::equal(left.tasks, right.tasks, [](const Task& one, const Task& other) {
    View place = other.outputs.front();
    place.storage = one.outputs.front().storage;
    return one.kernel == other.kernel && one.inputs == other.inputs && one.scalars == other.scalars &&
           one.outputs.front() == place;
  });
}

/// Cuts the jobs that one tile does for one layer into steps.
class TileQueue {
public:
  TileQueue(TaskList& list, const Chip& chip, std::int64_t tile) : m_list(list), m_chip(chip), m_tile(tile) {}

  void add(Job job) {
    for (Task& task : job) {
      task.engine = task.kernel ? m_tile : portFor(0);
      for (const View& view : task.views())
        if (m_list.isInCmx(view)) m_list.storages[view.storage].index = m_tile;
    }
    startStep();
    if (!isOrdinary(m_list, job)) return m_steps.back().work.assign(job.begin(), job.end());

    llvm::SmallDenseSet<std::size_t> loaded;
    for (const Task& task : job)
      if (isLoadDma(task)) loaded.insert(task.outputs.front().storage);
    for (Task& task : job) {
      if (isStore(m_list, task))
        addStore(task);
      else if (readsNoCmx(task) && task.outputs.size() == 1 && loaded.contains(task.outputs.front().storage))
        addToLoad(task);
      else
        addWork(task, loaded);
    }
  }

  std::vector<Step> takeSteps() { return std::move(m_steps); }

private:
  /// A source, and which operand its tiles are. Each slot has one buffer in a step.
  using Slot = std::pair<std::size_t, std::size_t>;

  bool readsNoCmx(const Task& task) const {
    return llvm::none_of(task.inputs, [&](const View& view) { return m_list.isInCmx(view); });
  }
  bool isLoadDma(const Task& task) const { return !task.kernel && readsNoCmx(task); }

  /// A tile keeps to its own ports if there are enough to go round.
  std::int64_t portFor(std::size_t operand) const {
    return (m_tile + m_chip.tiles * std::int64_t(operand)) % m_chip.dmaPorts;
  }

  void startStep() {
    m_steps.emplace_back();
    m_slotsInStep.clear();
  }

  void addToLoad(Task& task) {
    const View& place = task.outputs.front();
    Load& load = m_pending.try_emplace(place.storage, Load{place.storage}).first->second;
    // A tile away from the border needs no padding.
    if (!task.kernel && m_list.coversStorage(place)) load.tasks.clear();
    load.tasks.push_back(std::move(task));
  }

  void addStore(Task& task) {
    if (std::optional<Load> load = takePending(task.inputs.front())) m_steps.back().loads.push_back(std::move(*load));
    m_steps.back().stores.push_back(std::move(task));
  }

  std::optional<Load> takePending(const View& view) {
    auto entry = m_pending.find(view.storage);
    if (entry == m_pending.end()) return std::nullopt;
    Load load = std::move(entry->second);
    m_pending.erase(entry);
    return load;
  }

  static Slot slotOf(const Load& load, std::size_t operand) {
    const Task& last = load.tasks.back();
    return {last.inputs.empty() ? load.storage : last.inputs.front().storage, operand};
  }

  void addWork(Task& task, llvm::SmallDenseSet<std::size_t>& loaded) {
    for (auto [operand, view] : llvm::enumerate(task.inputs))
      if (auto load = m_pending.find(view.storage);
          load != m_pending.end() && m_slotsInStep.contains(slotOf(load->second, operand)))
        startStep();

    for (auto [operand, view] : llvm::enumerate(task.views())) {
      loaded.erase(view.storage);
      if (std::optional<Load> load = takePending(view)) {
        for (Task& part : load->tasks)
          if (!part.kernel) part.engine = portFor(operand);
        // An output changes, so it cannot serve a later step.
        if (operand >= task.inputs.size() || !isStillHeld(*load, slotOf(*load, operand)))
          m_steps.back().loads.push_back(std::move(*load));
      }
      view.storage = m_standIns.lookup_or(view.storage, view.storage);
    }
    m_steps.back().work.push_back(std::move(task));
  }

  /// Whether the slot's last buffer has the same contents, and now stands in for the new one.
  bool isStillHeld(const Load& load, Slot slot) {
    m_slotsInStep.insert(slot);
    auto [held, isNew] = m_held.try_emplace(slot, load);
    if (!isNew && bringTheSame(held->second, load) &&
        m_list.storages[held->second.storage].type == m_list.storages[load.storage].type) {
      m_standIns[load.storage] = held->second.storage;
      return true;
    }
    held->second = load;
    return false;
  }

  TaskList& m_list;
  const Chip& m_chip;
  std::int64_t m_tile;
  std::vector<Step> m_steps;
  llvm::SmallDenseSet<Slot> m_slotsInStep;
  llvm::DenseMap<std::size_t, Load> m_pending; ///< By storage: loads that no task has used yet.
  llvm::DenseMap<Slot, Load> m_held;
  llvm::DenseMap<std::size_t, std::size_t> m_standIns;
};

/// Lays the steps of all tiles out in one order. Queues follow it, and so do the lifetimes that allocation sees: the
/// buffers of neighbouring steps overlap in it, so they get different addresses and their tasks can run together.
class Sequencer {
public:
  Sequencer(const TaskList& list, const Chip& chip, bool doubleBuffer)
      : m_list(list), m_chip(chip), m_doubleBuffer(doubleBuffer) {}

  void addLayer(std::vector<std::vector<Step>> tiles) {
    if (m_doubleBuffer) prefetchWeights(tiles);
    finishLayer();
    m_tiles = std::move(tiles);
    m_stepCount = 0;
    for (const std::vector<Step>& steps : m_tiles) m_stepCount = std::max(m_stepCount, std::ssize(steps));
    emitLoads(0);
    for (std::ptrdiff_t step = 0; step + 1 < m_stepCount; ++step) {
      if (m_doubleBuffer) emitLoads(step + 1);
      emitWork(step);
      emitStores(m_doubleBuffer ? step - 1 : step);
      if (!m_doubleBuffer) emitLoads(step + 1);
    }
  }

  Tasks finish() {
    finishLayer();
    return std::move(m_order);
  }

private:
  /// The last step waits for the next layer, whose weights may go before it.
  void finishLayer() {
    emitWork(m_stepCount - 1);
    emitStores(m_stepCount - 2);
    emitStores(m_stepCount - 1);
  }

  void prefetchWeights(std::vector<std::vector<Step>>& next) {
    for (auto [tile, steps] : llvm::enumerate(next)) {
      std::int64_t bytes = tile < m_tiles.size() ? bytesStillToUse(m_tiles[tile]) : 0;
      for (Load& load : steps.front().loads) {
        std::int64_t withLoad = bytes + storageBytes(m_list.storages[load.storage].type);
        if (!isOfFixedData(load) || double(withLoad) > prefetchCmxShare * double(m_chip.freeCmxBytes())) continue;
        bytes = withLoad;
        emit(load.tasks);
      }
    }
  }

  bool isOfFixedData(const Load& load) const {
    return llvm::all_of(load.tasks, [&](const Task& task) {
      return llvm::all_of(task.inputs, [&](const View& view) {
        return llvm::is_contained({Section::Input, Section::Constant}, m_list.storages[view.storage].section);
      });
    });
  }

  std::int64_t bytesStillToUse(llvm::ArrayRef<Step> steps) const {
    llvm::SmallDenseSet<std::size_t> seen;
    std::int64_t bytes = 0;
    for (const Step& step : steps.take_back(2))
      for (const Task& task : llvm::concat<const Task>(step.work, step.stores))
        for (const View& view : task.views())
          if (m_list.isInCmx(view) && seen.insert(view.storage).second)
            bytes += storageBytes(m_list.storages[view.storage].type);
    return bytes;
  }

  void forEachTile(std::ptrdiff_t step, llvm::function_ref<void(Step&)> visit) {
    for (std::vector<Step>& steps : m_tiles)
      if (step >= 0 && step < std::ssize(steps)) visit(steps[step]);
  }

  void emitLoads(std::ptrdiff_t step) {
    forEachTile(step, [&](Step& each) {
      for (Load& load : each.loads) emit(load.tasks);
    });
  }
  void emitWork(std::ptrdiff_t step) {
    forEachTile(step, [&](Step& each) { emit(each.work); });
  }
  void emitStores(std::ptrdiff_t step) {
    forEachTile(step, [&](Step& each) { emit(each.stores); });
  }

  /// Leaves `tasks` empty, so nothing is emitted twice.
  void emit(Tasks& tasks) {
    llvm::move(tasks, std::back_inserter(m_order));
    tasks.clear();
  }

  const TaskList& m_list;
  const Chip& m_chip;
  bool m_doubleBuffer;
  std::vector<std::vector<Step>> m_tiles; ///< Of the layer under way.
  std::ptrdiff_t m_stepCount = 0;
  Tasks m_order;
};

/// Each tile takes a run of neighbouring jobs, which tend to share an operand.
std::vector<std::vector<Step>> shareOut(TaskList& list, const Chip& chip, llvm::ArrayRef<Job> jobs) {
  std::vector<std::vector<Step>> tiles;
  for (std::int64_t tile = 0; !jobs.empty(); ++tile) {
    std::size_t count = llvm::divideCeil(jobs.size(), chip.tiles - tile);
    TileQueue queue(list, chip, tile);
    for (Job job : jobs.take_front(count)) queue.add(job);
    tiles.push_back(queue.takeSteps());
    jobs = jobs.drop_front(count);
  }
  return tiles;
}

} // namespace

void distribute(TaskList& list, const Chip& chip, bool doubleBuffer) {
  std::vector<Job> allJobs = splitIntoJobs(list);
  Sequencer sequencer(list, chip, doubleBuffer);
  for (llvm::ArrayRef<Job> jobs = allJobs; !jobs.empty();) {
    std::size_t count = 1;
    while (count < jobs.size() && areOfOneLayer(list, jobs[count - 1], jobs[count])) ++count;
    sequencer.addLayer(shareOut(list, chip, jobs.take_front(count)));
    jobs = jobs.drop_front(count);
  }
  list.tasks = sequencer.finish();
}

} // namespace irscope::lowering
