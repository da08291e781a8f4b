#include "views/schedule/Emphasis.h"

#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

namespace irscope {

using namespace npu;

namespace {

Tone precedesTone() { return categoryTone(4); }
Tone followsTone() { return categoryTone(3); }
Tone besideTone() { return categoryTone(6); }

void showEngines(Emphasis& emphasis, const ScheduleIndex& index) {
  for (const TaskId task : index.schedule.taskIds()) {
    const Tone fault = index.taskFaults[indexOf(task)];
    emphasis.tasks[indexOf(task)] = fault == Tone::Plain ? toneOf(index.schedule.queueOf(task).engine) : fault;
  }
  emphasis.barriers = index.barrierFaults;
  emphasis.legend = engineLegend(index.schedule);
}

void showChanges(Emphasis& emphasis, const ScheduleView& view) {
  const Schedule& schedule = view.index->schedule;
  for (auto&& [tone, task] : llvm::zip(emphasis.tasks, schedule.tasks)) {
    tone = view.changeOf(task.op);
    if (tone == Tone::Faint && task.body != OpId::None && view.changeOf(task.body) != Tone::Faint) tone = Tone::Changed;
  }
  for (auto&& [tone, barrier] : llvm::zip(emphasis.barriers, schedule.barriers)) tone = view.changeOf(barrier.op);
  emphasis.legend = changeLegend();
}

void showRelations(Emphasis& emphasis, const ScheduleIndex& index, TaskId task) {
  const std::array tones{Tone::Accent, precedesTone(), followsTone(), besideTone()};
  std::array<std::uint64_t, 4> counts{};
  for (auto&& [tone, relation] : llvm::zip(emphasis.tasks, relationsTo(index.checked->ordering, task))) {
    tone = tones[indexOf(relation)];
    ++counts[indexOf(relation)];
  }
  std::ranges::fill(emphasis.barriers, Tone::Plain);
  for (const BarrierId barrier :
       llvm::concat<const BarrierId>(index.schedule.task(task).waits, index.schedule.task(task).updates))
    emphasis.barriers[indexOf(barrier)] = Tone::Accent;
  emphasis.legend = {
      {"must precede", precedesTone()}, {"may run beside", besideTone()}, {"must follow", followsTone()}};
  emphasis.sentence = taskName(index.schedule, task) + ": " + grouped(counts[indexOf(Relation::Before)]) +
                      " must precede it, " + grouped(counts[indexOf(Relation::Beside)]) + " may run beside it, " +
                      grouped(counts[indexOf(Relation::After)]) + " must follow";
}

void showPath(Emphasis& emphasis, std::vector<PathStep> path, const QString& meaning) {
  for (const PathStep& step : path) {
    emphasis.tasks[indexOf(step.task)] = Tone::Accent;
    if (step.through != BarrierId::None) emphasis.barriers[indexOf(step.through)] = Tone::Accent;
  }
  emphasis.path = std::move(path);
  emphasis.legend = {{meaning, Tone::Accent}};
}

void showOrderOfPair(Emphasis& emphasis, const ScheduleIndex& index, TaskId one, TaskId other) {
  const Ordering& ordering = index.checked->ordering;
  if (ordering.precedes(other, one)) std::swap(one, other);
  const QString first = taskName(index.schedule, one), second = taskName(index.schedule, other);
  std::vector<PathStep> path = pathBetween(ordering, one, other);
  if (path.empty()) {
    for (const TaskId task : {one, other}) {
      const Tone fault = index.taskFaults[indexOf(task)];
      emphasis.tasks[indexOf(task)] = fault == Tone::Plain ? Tone::Accent : fault;
    }
    std::ranges::fill(emphasis.barriers, Tone::Plain);
    emphasis.sentence = ordering.canRun(one) && ordering.canRun(other)
                            ? "No path orders " + first + " and " + second + ": they may run at the same time"
                            : "A deadlock keeps " + (ordering.canRun(one) ? second : first) + " from ever running";
    return;
  }
  QStringList links;
  for (const PathStep& step : llvm::drop_begin(path)) {
    const QString link = step.through == BarrierId::None ? "queue " + toQString(index.schedule.queueOf(step.task).name)
                                                         : barrierName(index.schedule, step.through);
    if (links.empty() || links.back() != link) links += link;
  }
  emphasis.sentence = first + " ends before " + second + " starts, through " +
                      (links.size() > 8 ? countedText(path.size() - 2, "task") : links.join(" → "));
  showPath(emphasis, std::move(path), "the path that orders them");
}

void showLongest(Emphasis& emphasis, const ScheduleIndex& index) {
  showPath(emphasis, longestChain(index.checked->ordering), "longest chain");
  std::uint64_t cycles = 0;
  for (const PathStep& step : emphasis.path)
    cycles += index.timeline.tasks[indexOf(step.task)].end - index.timeline.tasks[indexOf(step.task)].begin;
  emphasis.sentence = "Longest chain: " + countedText(emphasis.path.size(), "task") +
                      (index.timeline.inCycles ? ", " + countedText(cycles, "cycle") : "");
}

void showUsersOfBarrier(Emphasis& emphasis, const Schedule& schedule, BarrierId id) {
  const Barrier& barrier = schedule.barrier(id);
  for (const TaskId task : barrier.producers) emphasis.tasks[indexOf(task)] = precedesTone();
  for (const TaskId task : barrier.consumers) emphasis.tasks[indexOf(task)] = followsTone();
  emphasis.barriers[indexOf(id)] = Tone::Accent;
  emphasis.legend = {{"producer", precedesTone()}, {"consumer", followsTone()}};
  if (barrier.physicalId) {
    for (const BarrierId other : schedule.barrierIds())
      if (other != id && schedule.barrier(other).physicalId == barrier.physicalId)
        emphasis.barriers[indexOf(other)] = besideTone();
    emphasis.legend.push_back({"same physical id", besideTone(), Shape::Hexagon});
  }
  emphasis.sentence = barrierIds(schedule, id) + ": " + countedText(barrier.producers.size(), "producer") + ", " +
                      countedText(barrier.consumers.size(), "consumer") + ", slots " + barrierSlots(schedule, id);
}

void showUsersOfBuffers(Emphasis& emphasis, const ScheduleIndex& index, std::span<const BufferId> buffers) {
  for (const BufferId buffer : buffers)
    for (const AccessId id : index.accessesTo(buffer)) {
      const Access& access = index.schedule.access(id);
      Tone& tone = emphasis.tasks[indexOf(access.task)];
      if (tone != precedesTone()) tone = access.writes ? precedesTone() : followsTone();
    }
  const QString name = toQString(index.schedule.nameOf(buffers.front()));
  emphasis.legend = {{"writes " + name, precedesTone()}, {"reads " + name, followsTone()}};
  emphasis.sentence = "Buffer " + name + " is touched by " + countedText(index.userOpsOf(buffers).size(), "task");
}

} // namespace

std::vector<TaskId> ScheduleView::selectedTasks() const {
  std::vector<TaskId> tasks;
  std::set<TaskId> seen;
  for (const OpId op : selected)
    if (const TaskId task = index->schedule.taskAt(op); task != TaskId::None && seen.insert(task).second)
      tasks.push_back(task);
  return tasks;
}

std::vector<BufferId> ScheduleView::pickedBuffers() const {
  return selected.empty() ? std::vector<BufferId>() : index->buffersAt(selected.front());
}

Tone ScheduleView::changeOf(OpId op) const {
  switch (diff->kind(side, op)) {
  case ChangeKind::Added: return Tone::Added;
  case ChangeKind::Removed: return Tone::Removed;
  case ChangeKind::Changed: return Tone::Changed;
  case ChangeKind::Moved: return Tone::Moved;
  case ChangeKind::Same: break;
  }
  return Tone::Faint;
}

Emphasis emphasisOf(const ScheduleView& view, bool showLongestChain) {
  const ScheduleIndex& index = *view.index;
  const Schedule& schedule = index.schedule;
  Emphasis emphasis{std::vector(schedule.tasks.size(), Tone::Faint),
                    std::vector(schedule.barriers.size(), Tone::Faint)};
  const std::vector<TaskId> tasks = view.selectedTasks();
  const bool pickedTask = !view.selected.empty() && schedule.taskAt(view.selected.front()) != TaskId::None;
  const BarrierId barrier = view.selected.size() == 1 ? schedule.barrierAt(view.selected.front()) : BarrierId::None;

  if (showLongestChain)
    showLongest(emphasis, index);
  else if (view.diff)
    showChanges(emphasis, view);
  else if (pickedTask && tasks.size() == 1)
    showRelations(emphasis, index, tasks.front());
  else if (pickedTask && tasks.size() == 2)
    showOrderOfPair(emphasis, index, tasks[0], tasks[1]);
  else if (barrier != BarrierId::None)
    showUsersOfBarrier(emphasis, schedule, barrier);
  else if (const std::vector<BufferId> buffers = view.pickedBuffers(); !buffers.empty())
    showUsersOfBuffers(emphasis, index, buffers);
  else
    showEngines(emphasis, index);

  std::vector<Tone> faults = index.taskFaults;
  llvm::append_range(faults, index.barrierFaults);
  addFaultLegend(emphasis.legend, faults);
  return emphasis;
}

Tone toneOf(Engine engine) { return engine == Engine::Other ? categoryTone(7) : categoryTone(indexOf(engine)); }

std::vector<LegendEntry> engineLegend(const Schedule& schedule) {
  constexpr std::array names{"DMA", "DPU", "SHAVE", "M2I", "other"};
  std::vector<LegendEntry> legend;
  for (const Queue& queue : schedule.queues)
    if (legend.empty() || legend.back().tone != toneOf(queue.engine))
      legend.push_back({names[indexOf(queue.engine)], toneOf(queue.engine)});
  return legend;
}

std::vector<LegendEntry> changeLegend() {
  return {{"− removed", Tone::Removed},
          {"+ added", Tone::Added},
          {"~ changed", Tone::Changed},
          {"↕ moved", Tone::Moved},
          {"same", Tone::Faint}};
}

void addFaultLegend(std::vector<LegendEntry>& legend, std::span<const Tone> faults) {
  if (llvm::is_contained(faults, Tone::Error)) legend.push_back({"! error", Tone::Error});
  if (llvm::is_contained(faults, Tone::Warning)) legend.push_back({"? warning", Tone::Warning});
}

bool standsOut(Tone tone) { return Tone::Accent <= tone && tone < Tone::Category; }

QString signOf(Tone tone) {
  switch (tone) {
  case Tone::Added: return "+";
  case Tone::Removed: return "−";
  case Tone::Changed: return "~";
  case Tone::Moved: return "↕";
  case Tone::Error: return "!";
  case Tone::Warning: return "?";
  default: return {};
  }
}

} // namespace irscope
