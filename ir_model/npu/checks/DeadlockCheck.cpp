#include "ir_model/npu/checks/Checks.h"
#include "ir_model/npu/order/Execution.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

constexpr std::size_t maxStepsSpelledOut = 12;

/// Why a task never starts.
struct Obstacle {
  enum class Kind : std::uint8_t { Queue, Wait, Id };
  Kind kind = Kind::Queue;
  TaskId task = TaskId::None;
  TaskId needs = TaskId::None; ///< None if the id is held by a barrier without consumers.
  BarrierId barrier = BarrierId::None;
};

class Standstill {
public:
  Standstill(const Schedule& schedule, std::vector<BarrierId> previousHolders, std::span<const TaskId> ran)
      : m_schedule(schedule), m_previousHolders(std::move(previousHolders)), m_ran(schedule.tasks.size()),
        m_stuckCount(schedule.tasks.size() - ran.size()) {
    for (const TaskId task : ran) m_ran[indexOf(task)] = true;
    for (const Queue& queue : schedule.queues) m_heads.push_back(firstStuck(queue.tasks));
    for (const Barrier& barrier : schedule.barriers) {
      m_stuckProducers.push_back(firstStuck(barrier.producers));
      m_stuckConsumers.push_back(firstStuck(barrier.consumers));
    }
  }

  /// Follows each stuck task to what it needs until the trail closes or ends. Tasks that merely lead there are left
  /// out.
  std::vector<std::vector<Obstacle>> causes() const {
    std::vector<std::vector<Obstacle>> found;
    std::vector<bool> followed = m_ran;
    std::vector<bool> idReported(m_schedule.barriers.size());
    for (TaskId task : m_schedule.taskIds()) {
      std::vector<Obstacle> trail;
      for (; task != TaskId::None && !followed[indexOf(task)]; task = trail.back().needs) {
        followed[indexOf(task)] = true;
        trail.push_back(obstacleOf(task));
      }
      if (const auto start = std::ranges::find(trail, task, &Obstacle::task); start != trail.end()) {
        found.emplace_back(start, trail.end());
      } else if (task == TaskId::None && !idReported[indexOf(trail.back().barrier)]) {
        idReported[indexOf(trail.back().barrier)] = true;
        found.push_back({trail.back()});
      }
    }
    return found;
  }

  Finding findingFor(const std::vector<Obstacle>& cycle) const {
    Finding finding{.kind = FindingKind::Deadlock,
                    .title = "Deadlock at " + briefly(m_schedule, cycle.front().task),
                    .identity = identityOf(m_schedule, cycle.front().task)};
    for (const auto [index, obstacle] : llvm::enumerate(cycle)) {
      finding.tasks.push_back(obstacle.task);
      finding.ops.push_back(m_schedule.task(obstacle.task).op);
      if (obstacle.barrier != BarrierId::None) finding.barriers.push_back(obstacle.barrier);
      if (index < maxStepsSpelledOut) finding.message += explain(obstacle) + " ";
    }
    if (cycle.size() > maxStepsSpelledOut)
      finding.message += llvm::formatv("{0:N} more tasks close the cycle. ", cycle.size() - maxStepsSpelledOut);
    finding.message += llvm::formatv("{0:N} of {1:N} tasks never run.", m_stuckCount, m_schedule.tasks.size());
    return finding;
  }

private:
  TaskId firstStuck(llvm::ArrayRef<TaskId> tasks) const {
    const auto* found = llvm::find_if(tasks, [&](TaskId task) { return !m_ran[indexOf(task)]; });
    return found == tasks.end() ? TaskId::None : *found;
  }

  Obstacle obstacleOf(TaskId id) const {
    const Task& task = m_schedule.task(id);
    if (const TaskId head = m_heads[indexOf(task.queue)];
        head != id && m_schedule.queueOf(id).order != QueueOrder::Unqueued)
      return {Obstacle::Kind::Queue, id, head};
    for (const BarrierId barrier : task.waits)
      if (const TaskId producer = m_stuckProducers[indexOf(barrier)]; producer != TaskId::None)
        return {Obstacle::Kind::Wait, id, producer, barrier};
    for (const BarrierId barrier : llvm::concat<const BarrierId>(task.waits, task.updates)) {
      const BarrierId holder = m_previousHolders[indexOf(barrier)];
      if (holder == BarrierId::None) continue;
      const TaskId consumer = m_stuckConsumers[indexOf(holder)];
      if (consumer != TaskId::None || m_schedule.barrier(holder).consumers.empty())
        return {Obstacle::Kind::Id, id, consumer, barrier};
    }
    llvm_unreachable("a task without an obstacle runs");
  }

  std::string explain(const Obstacle& obstacle) const {
    const std::string task = describe(m_schedule, obstacle.task);
    const std::string needed = obstacle.needs == TaskId::None    ? ""
                               : obstacle.needs == obstacle.task ? "that same task"
                                                                 : briefly(m_schedule, obstacle.needs);
    if (obstacle.kind == Obstacle::Kind::Queue) return llvm::formatv("{0} is queued behind {1}.", task, needed);
    const std::string barrier = describe(m_schedule, obstacle.barrier);
    if (obstacle.kind == Obstacle::Kind::Wait)
      return llvm::formatv("{0} waits for {1}, which needs {2} to end.", task, barrier, needed);
    return llvm::formatv("{0} uses {1}, but {2} holds that id {3}.", task, barrier,
                         m_schedule.nameOf(m_previousHolders[indexOf(obstacle.barrier)]),
                         needed.empty() ? "for ever, having no consumer" : "until " + needed + " starts");
  }

  const Schedule& m_schedule;
  std::vector<BarrierId> m_previousHolders;
  std::vector<bool> m_ran;
  std::size_t m_stuckCount;
  std::vector<TaskId> m_heads;
  std::vector<TaskId> m_stuckProducers;
  std::vector<TaskId> m_stuckConsumers;
};

} // namespace

void checkDeadlock(CheckedSchedule& checked) {
  const std::vector<TaskId> ran = execute(checked.schedule, {.idsTakeTurns = true});
  if (ran.size() == checked.schedule.tasks.size()) return;
  const Standstill standstill(checked.schedule, previousHolders(checked.schedule), ran);
  const std::vector<std::vector<Obstacle>> causes = standstill.causes();
  addFindings(checked, causes.size(), [&](std::size_t index) { return standstill.findingFor(causes[index]); });
}

} // namespace irscope::npu
