#include "ir_model/npu/checks/BarrierRules.h"
#include "ir_model/npu/planning/BarrierPlan.h"
#include "tests/ir_model/npu/Schedules.h"

#include <bitset>
#include <random>

using namespace irscope;
using namespace irscope::npu;
using namespace irscope::test;

namespace {

constexpr int memoryBytes = 128;
constexpr int maxTasks = 128;
/// Two tiles of CMX, then DDR.
using Bytes = std::bitset<3 * memoryBytes>;
using Pairs = std::set<std::pair<int, int>>;

struct PlainTask {
  char engine = 'm'; ///< DMA, 'p' for DPU, 's' for SHAVE.
  int queue = 0;
  bool outOfOrder = false;
  Bytes reads, writes;
  std::vector<int> waits, updates;
};

/// A random schedule as text, and beside it in a form that owes nothing to the code under test.
class RandomSchedule {
public:
  RandomSchedule(unsigned seed, int taskCount, int shaveWeight, bool allowCycles)
      : m_random(seed), m_generation(pick(3)), m_text(std::array{"NPU37XX", "NPU40XX", "NPU50XX"}[m_generation]) {
    const int barrierCount = 1 + pick(taskCount);
    const int density = 1 + pick(4);
    std::vector<int> cuts;
    for (int barrier = 0; barrier < barrierCount; ++barrier) {
      m_text.barrier("b" + std::to_string(barrier));
      cuts.push_back(pick(taskCount));
    }
    for (int index = 0; index < taskCount; ++index) {
      PlainTask& task = tasks.emplace_back();
      for (int barrier = 0; barrier < barrierCount; ++barrier) {
        if (pick(2 + std::abs(index - cuts[barrier]) * 3) >= density || pick(3) == 0) continue;
        const bool updates = (index < cuts[barrier]) != (allowCycles && pick(20) == 0);
        (updates ? task.updates : task.waits).push_back(barrier);
      }
      addBody(task, pick(3 + shaveWeight));
    }
  }

  std::string text() const { return m_text.text(); }

  /// Whether the end of one task leads to the start of another, from the whole closure of starts and ends.
  std::vector<std::bitset<2 * maxTasks>> closure() const {
    const int count = std::ssize(tasks);
    std::vector<std::bitset<2 * maxTasks>> leads(2 * count);
    for (int b = 0; b < count; ++b) {
      leads[2 * b].set(2 * b + 1);
      int distance = 0;
      for (int a = count - 1; a >= 0; --a) {
        if (std::ranges::find_first_of(tasks[a].updates, tasks[b].waits) != tasks[a].updates.end())
          leads[2 * a + 1].set(2 * b);
        if (a >= b || !sameQueue(a, b) || (tasks[a].engine == 's' && m_generation < 2)) continue;
        ++distance;
        leads[2 * a].set(2 * b);
        leads[2 * a + 1].set(2 * b + 1);
        const bool serial = tasks[b].engine != 'p' && !tasks[b].outOfOrder;
        if (serial || (tasks[b].engine == 'm' && m_generation > 0 && distance >= 3)) leads[2 * a + 1].set(2 * b);
      }
    }
    for (int via = 0; via < 2 * count; ++via)
      for (auto& from : leads)
        if (from[via]) from |= leads[via];
    return leads;
  }

  Pairs races() const {
    const auto leads = closure();
    Pairs pairs;
    for (int b = 0; b < std::ssize(tasks); ++b)
      for (int a = 0; a < b; ++a) {
        if (leads[2 * a + 1][2 * b] || leads[2 * b + 1][2 * a]) continue;
        Bytes common = tasks[a].writes & tasks[b].reads;
        if (tasks[a].engine != 'm' || !sameQueue(a, b)) common |= (tasks[a].writes | tasks[a].reads) & tasks[b].writes;
        if (common.any()) pairs.emplace(a, b);
      }
    return pairs;
  }

  bool deadlocks() const {
    std::vector<bool> done(tasks.size());
    const auto canStart = [&](int b) {
      for (int a = 0; a < std::ssize(tasks); ++a)
        if (!done[a] && ((a < b && sameQueue(a, b)) ||
                         std::ranges::find_first_of(tasks[a].updates, tasks[b].waits) != tasks[a].updates.end()))
          return false;
      return true;
    };
    for (bool progress = true; std::exchange(progress, false);)
      for (int task = 0; task < std::ssize(tasks); ++task)
        if (!done[task] && canStart(task)) done[task] = progress = true;
    return std::ranges::count(done, false) > 0;
  }

  std::vector<PlainTask> tasks;

private:
  int pick(int count) { return static_cast<int>(m_random() % count); }
  bool sameQueue(int a, int b) const { return tasks[a].engine == tasks[b].engine && tasks[a].queue == tasks[b].queue; }

  /// Rows of 4-bit or 8-bit elements, with or without gaps.
  std::string operand(int memory, Bytes& bytes) {
    const int bits = pick(4) == 0 ? 4 : 8;
    const int width = 1 + pick(8);
    const int rows = 1 + pick(4);
    const int stride = pick(2) == 0 ? width : 1 + pick(16);
    const int address = pick(memoryBytes - 64);
    for (int row = 0; row < rows; ++row)
      for (int column = 0; column < width; ++column)
        bytes.set(memory * memoryBytes + address + (row * stride + column) * bits / 8);
    const std::string type = "memref<" + std::to_string(rows) + "x" + std::to_string(width) + "xui" +
                             std::to_string(bits) + ", {strides = [" + std::to_string(stride) + ", 1]}, " +
                             (memory == 2 ? "@DDR>" : "@CMX_NN>");
    return m_text.buffer((memory == 2 ? "<DDR> <" : "<CMX_NN> [" + std::to_string(memory) + "] <") +
                             std::to_string(address) + ">",
                         type);
  }

  void addBody(PlainTask& task, int kind) {
    std::string barriers;
    for (const int barrier : task.waits) barriers += " b" + std::to_string(barrier);
    barriers += ">";
    for (const int barrier : task.updates) barriers += " b" + std::to_string(barrier);
    const int unit = pick(2);
    const int source = pick(3);
    const std::string from = operand(source, task.reads);
    const std::string to = operand(pick(3), task.writes);
    task.engine = kind < 2 ? 'm' : kind == 2 ? 'p' : 's';
    task.queue = 2 * unit;
    if (task.engine == 'm') {
      task.outOfOrder = pick(2) == 0;
      task.queue += m_generation > 0 && source == 2;
      m_text.dma(barriers, unit, from, to, task.outOfOrder ? "is_out_of_order, " : "");
    } else if (task.engine == 'p') {
      m_text.dpu(barriers, unit, from, to);
    } else {
      const int list = m_generation == 2 ? pick(2) : 0;
      task.queue += list;
      m_text.kernel(barriers, unit, from, to, list);
    }
  }

  std::mt19937 m_random;
  int m_generation;
  ScheduleText m_text;
};

/// Most are small. Some are long and full of SHAVE tasks, so that the spare chains of the ordering run out.
RandomSchedule scheduleFor(unsigned seed, bool allowCycles = false) {
  if (seed % 100 == 0) return {seed, maxTasks, 30, allowCycles};
  return {seed, 2 + static_cast<int>(seed % 15), 1, allowCycles};
}

Pairs racesOf(const CheckedSchedule& result) {
  Pairs pairs;
  for (const Finding& finding : result.findings)
    for (const RacingPair pair : finding.pairs)
      pairs.insert(std::minmax<int>({int(indexOf(result.schedule.access(pair.first).task)),
                                     int(indexOf(result.schedule.access(pair.second).task))}));
  return pairs;
}

bool has(const CheckedSchedule& result, FindingKind kind) {
  return std::ranges::find(result.findings, kind, &Finding::kind) != result.findings.end();
}

bool keepsOrder(const Ordering& before, const Ordering& after) {
  for (const TaskId first : before.graph().taskIds())
    for (const TaskId second : before.graph().taskIds())
      if (before.precedes(first, second) && !after.precedes(first, second)) return false;
  return true;
}

} // namespace

TEST_CASE("The checker finds the races and deadlocks that brute force finds", "[npu]") {
  int racy = 0;
  int deadlocked = 0;
  constexpr int seeds = 3000;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const RandomSchedule random = scheduleFor(seed, seed % 3 == 1);
    const CheckedSchedulePtr result = checked(random.text(), {}, {.allPairs = seed % 2 == 0});
    CAPTURE(seed);
    REQUIRE(has(*result, FindingKind::Deadlock) == random.deadlocks());
    if (has(*result, FindingKind::Deadlock)) {
      ++deadlocked;
      continue;
    }
    const Pairs expected = random.races();
    REQUIRE(racesOf(*result) == expected);
    racy += !expected.empty();
  }
  CHECK(racy > seeds / 10);
  CHECK(deadlocked > seeds / 100);
  CHECK(racy + deadlocked < seeds * 9 / 10);
}

TEST_CASE("Order queries agree with the closure of starts and ends", "[npu]") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const RandomSchedule random = scheduleFor(seed);
    const CheckedSchedulePtr result = checked(random.text());
    const auto leads = random.closure();
    const auto expected = [&](TaskId first, TaskId second) {
      return leads[2 * indexOf(first) + 1][2 * indexOf(second)];
    };
    const std::vector<TaskId> order = randomExecutionOrder(result->schedule, seed);
    const TaskId chosen = order[seed % order.size()];
    const std::vector<Relation> relations = relationsTo(result->ordering, chosen);
    int disagreements = order.size() != random.tasks.size();
    for (const auto [position, task] : llvm::enumerate(order)) {
      for (const auto [otherPosition, other] : llvm::enumerate(order)) {
        disagreements += result->ordering.precedes(task, other) != expected(task, other);
        disagreements += expected(task, other) && otherPosition < position;
      }
      disagreements += (relations[indexOf(task)] == Relation::Before) != expected(task, chosen);
      disagreements += (relations[indexOf(task)] == Relation::After) != expected(chosen, task);
      const std::vector<PathStep> path = pathBetween(result->ordering, chosen, task);
      disagreements +=
          expected(chosen, task) != (!path.empty() && path.front().task == chosen && path.back().task == task);
    }
    CAPTURE(seed);
    REQUIRE(disagreements == 0);
  }
}

TEST_CASE("Plans keep the order, remove every race and stay within the limits", "[npu]") {
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const CheckedSchedulePtr input = checked(scheduleFor(seed).text());
    const auto mended = applied(input->schedule, valueOf(insertBarriers(input->schedule)));
    REQUIRE_FALSE(has(*mended, FindingKind::Race));
    REQUIRE_FALSE(has(*mended, FindingKind::Deadlock));
    REQUIRE(keepsOrder(input->ordering, mended->ordering));

    const auto optimized = applied(mended->schedule, valueOf(optimizeBarriers(mended->schedule)));
    REQUIRE(keepsOrder(mended->ordering, optimized->ordering));
    REQUIRE(keepsOrder(optimized->ordering, mended->ordering));
    REQUIRE(redundantWaits(optimized->ordering).empty());

    Schedule cramped = (seed % 2 == 0 ? optimized : mended)->schedule;
    cramped.target.workloadManagement = true;
    cramped.target.maxSlots = 2 + seed % 7 * 3;
    cramped.barriers.push_back({.op = cramped.function, .isFinal = true});
    cramped.addUpdate(TaskId{0}, idAt<BarrierId>(cramped.barriers.size() - 1));
    const std::uint32_t idCount = 2 + seed / 2 % 6;
    const auto assigned = applied(cramped, valueOf(assignBarrierIds(cramped, idCount)));
    REQUIRE(findingsOf(*assigned).empty());
    REQUIRE(keepsOrder(mended->ordering, assigned->ordering));
    REQUIRE(llvm::all_of(assigned->schedule.barriers,
                         [&](const Barrier& barrier) { return barrier.physicalId && *barrier.physicalId < idCount; }));
    REQUIRE(llvm::count_if(assigned->schedule.barriers, [](const Barrier& barrier) { return barrier.isFinal; }) == 1);
  }
}

TEST_CASE("Strided byte sets equal the bytes that their elements cover", "[npu]") {
  std::mt19937 random(7);
  const auto make = [&](std::bitset<512>& bytes) {
    const std::uint64_t unit = random() % 3 == 0 ? 1 : 8;
    const std::uint64_t first = random() % 40 * unit;
    const std::uint64_t run = (1 + random() % 6) * unit;
    const ByteSet::Repeat inner{1 + random() % 5, random() % 13 * unit};
    const ByteSet::Repeat outer{1 + random() % 4, random() % 7 * 12 * unit};
    for (std::uint64_t i = 0; i < inner.count; ++i)
      for (std::uint64_t o = 0; o < outer.count; ++o)
        for (std::uint64_t bit = 0; bit < run; ++bit)
          bytes.set((first + i * inner.strideBits + o * outer.strideBits + bit) / 8);
    return *ByteSet::strided(first, run, {outer, inner});
  };
  for (int round = 0; round < 3000; ++round) {
    std::bitset<512> a, b, listed;
    const ByteSet setA = make(a);
    const ByteSet setB = make(b);
    setA.forEachRun([&](Span run) {
      for (std::uint64_t byte = run.begin; byte < run.end; ++byte) listed.set(byte);
    });
    CAPTURE(round);
    REQUIRE((listed == a && setA.byteCount() == a.count()));
    REQUIRE((setA.overlaps(setB) == (a & b).any() && setA.overlapWith(setB).byteCount == (a & b).count()));
  }
}
