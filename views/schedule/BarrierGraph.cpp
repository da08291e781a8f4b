#include "views/schedule/BarrierGraph.h"

#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

namespace irscope {

using namespace npu;

namespace {

constexpr std::size_t neighbourhoodTasks = 60;
constexpr std::size_t findingTasks = 24;
constexpr std::size_t barriersPerTask = 12;

class GraphBuilder {
public:
  explicit GraphBuilder(const ScheduleView& view) : m_view(view), m_index(*view.index), m_schedule(m_index.schedule) {}

  std::uint32_t addTask(TaskId task, Tone tone);
  std::uint32_t addBarrier(BarrierId barrier, Tone tone);
  std::uint32_t addNode(GraphNode node);
  void addEdge(GraphEdge edge) { m_graph.edges.push_back(std::move(edge)); }
  /// Adds the barriers of the tasks added so far.
  void addBarriersOfTasks(llvm::function_ref<Tone(BarrierId)> toneOfBarrier);
  /// Adds the waits, updates and queue order among all that was added.
  Graph finish(std::vector<LegendEntry> legend);

private:
  void addBarrierEdges(BarrierId barrier, std::uint32_t node);
  bool addQueueEdges();

  const ScheduleView& m_view;
  const ScheduleIndex& m_index;
  const Schedule& m_schedule;
  Graph m_graph;
  std::map<TaskId, std::uint32_t> m_tasks;
  std::map<BarrierId, std::uint32_t> m_barriers;
};

QString withSign(Tone tone, const QString& text) { return signOf(tone).isEmpty() ? text : signOf(tone) + ' ' + text; }

std::uint32_t GraphBuilder::addNode(GraphNode node) {
  m_graph.nodes.push_back(std::move(node));
  return m_graph.nodes.size() - 1;
}

std::uint32_t GraphBuilder::addTask(TaskId task, Tone tone) {
  if (const auto known = m_tasks.find(task); known != m_tasks.end()) return known->second;
  const Tone fault = m_index.taskFaults[indexOf(task)];
  GraphNode node{withSign(fault == Tone::Plain && m_view.diff ? tone : fault, toQString(m_schedule.kindOf(task))),
                 {toQString(m_schedule.queueOf(task).name) + " · line " + QString::number(lineOf(m_schedule, task))},
                 taskTooltip(m_index, task),
                 m_view.subjectOf(m_schedule.task(task).op),
                 tone};
  if (const std::string layer = m_schedule.layerOf(task); !layer.empty())
    node.details += elided(toQString(layer), {.size = 11}, 150);
  return m_tasks[task] = addNode(std::move(node));
}

std::uint32_t GraphBuilder::addBarrier(BarrierId id, Tone tone) {
  if (const auto known = m_barriers.find(id); known != m_barriers.end()) return known->second;
  const Barrier& barrier = m_schedule.barrier(id);
  const Tone fault = m_index.barrierFaults[indexOf(id)];
  QStringList details;
  if (m_schedule.stage == Stage::Tasks)
    details += toQString(m_schedule.nameOf(id)) + " · " + barrierSlots(m_schedule, id);
  return m_barriers[id] =
             addNode({withSign(fault == Tone::Plain && m_view.diff ? tone : fault, barrierIds(m_schedule, id)) +
                          (barrier.isStart ? " start" : "") + (barrier.isFinal ? " final" : ""),
                      details, barrierTooltip(m_index, id), m_view.subjectOf(barrier.op), tone, Shape::Hexagon});
}

void GraphBuilder::addBarriersOfTasks(llvm::function_ref<Tone(BarrierId)> toneOfBarrier) {
  const bool isWhole = fitsOneGraph(m_schedule);
  for (const auto& [task, node] : m_tasks)
    for (const llvm::ArrayRef<BarrierId> used :
         {llvm::ArrayRef(m_schedule.task(task).waits), llvm::ArrayRef(m_schedule.task(task).updates)})
      for (const BarrierId barrier : isWhole ? used : used.take_front(barriersPerTask))
        addBarrier(barrier, toneOfBarrier(barrier));
}

void GraphBuilder::addBarrierEdges(BarrierId id, std::uint32_t node) {
  const Barrier& barrier = m_schedule.barrier(id);
  std::size_t hidden = 0;
  for (const bool produces : {true, false})
    for (const TaskId task : produces ? barrier.producers : barrier.consumers) {
      const auto user = m_tasks.find(task);
      hidden += user == m_tasks.end() ? 1 : 0;
      if (user == m_tasks.end()) continue;
      const Tone tone = m_graph.nodes[node].tone;
      addEdge({.from = produces ? user->second : node,
               .to = produces ? node : user->second,
               .tooltip =
                   taskName(m_schedule, task) + (produces ? " updates " : " waits for ") + barrierName(m_schedule, id),
               .tone = tone == m_graph.nodes[user->second].tone && (standsOut(tone) || tone == Tone::Faint)
                           ? tone
                           : Tone::Plain,
               .weight = 2});
    }
  if (hidden > 0) m_graph.nodes[node].details += grouped(hidden) + " more not shown";
}

bool GraphBuilder::addQueueEdges() {
  const std::size_t before = m_graph.edges.size();
  std::map<QueueId, TaskId> lastInQueue;
  for (const auto& [task, node] : m_tasks) {
    if (!m_schedule.queueOf(task).keepsOrder()) continue;
    const auto [last, isFirst] = lastInQueue.try_emplace(m_schedule.task(task).queue, task);
    if (isFirst) continue;
    const TaskId previous = std::exchange(last->second, task);
    const std::uint32_t between = m_schedule.task(task).position - m_schedule.task(previous).position - 1;
    const bool onPath =
        m_graph.nodes[node].tone == Tone::Accent && m_graph.nodes[m_tasks[previous]].tone == Tone::Accent;
    addEdge({.from = m_tasks[previous],
             .to = node,
             .label = between == 0 ? QString() : countedText(between, "task"),
             .tooltip = "Order of queue " + toQString(m_schedule.queueOf(task).name),
             .tone = onPath ? Tone::Accent : Tone::Plain,
             .dashed = true,
             .weight = 3});
  }
  return m_graph.edges.size() > before;
}

Graph GraphBuilder::finish(std::vector<LegendEntry> legend) {
  for (const auto& [barrier, node] : m_barriers) addBarrierEdges(barrier, node);
  if (!m_barriers.empty()) {
    legend.push_back({m_schedule.stage == Stage::Async ? "token" : "B virtual id, # physical id, slots in → out",
                      Tone::Plain, Shape::Hexagon});
    legend.push_back({"updates, waits", Tone::Plain, Shape::Line});
  }
  if (addQueueEdges()) legend.push_back({"queue order", Tone::Plain, Shape::DashedLine});
  m_graph.legend = std::move(legend);
  m_graph.standIn = [index = m_view.index, side = m_view.side, tasks = m_tasks](const Subject& subject) {
    const auto found = subject.side == side ? tasks.find(index->schedule.taskAt(subject.op)) : tasks.end();
    return found == tasks.end() ? std::nullopt : std::optional(found->second);
  };
  return std::move(m_graph);
}

/// Each task of a deadlock is held up by the next. This adds the links that are not a barrier between the two.
void addHoldUps(GraphBuilder& builder, const Schedule& schedule, const Finding& deadlock, Tone tone) {
  const std::vector<TaskId>& cycle = deadlock.tasks;
  for (std::size_t step = 0; step < std::min(cycle.size(), findingTasks); ++step) {
    const bool skips = step + 1 == findingTasks && cycle.size() > findingTasks;
    const TaskId held = cycle[step], holder = cycle[skips ? 0 : (step + 1) % cycle.size()];
    const auto isBetween = [&](BarrierId id) {
      return llvm::is_contained(schedule.task(holder).updates, id) && llvm::is_contained(deadlock.barriers, id);
    };
    if (!skips && std::ranges::any_of(schedule.task(held).waits, isBetween)) continue;
    const bool isQueued = schedule.task(held).queue == schedule.task(holder).queue && holder < held;
    builder.addEdge({.from = builder.addTask(holder, tone),
                     .to = builder.addTask(held, tone),
                     .label = skips      ? "through " + countedText(cycle.size() - findingTasks, "more task")
                              : isQueued ? "is ahead in the queue"
                                         : "holds up a barrier id",
                     .tone = tone,
                     .dashed = true});
  }
}

/// The bytes that both tasks touch, between the two of them.
void addRace(GraphBuilder& builder, const ScheduleView& view, const RacingPair& pair, Tone tone) {
  const Schedule& schedule = view.index->schedule;
  const Access &first = schedule.access(pair.first), &second = schedule.access(pair.second);
  const Buffer& buffer = schedule.buffer(first.buffer);
  const ByteSet::Overlap overlap = first.bytes.overlapWith(second.bytes);
  const std::uint32_t bytes = builder.addNode(
      {countedText(overlap.byteCount, "byte") + " of " + toQString(schedule.memory(buffer.memory).name),
       {(buffer.hasAddress ? "at " : "at offset ") + grouped(overlap.hull.begin) + "–" + grouped(overlap.hull.end - 1)},
       bufferTooltip(*view.index, first.buffer),
       view.subjectOf(buffer.op),
       tone,
       Shape::Box});
  for (const Access* access : {&first, &second})
    builder.addEdge({.from = builder.addTask(access->task, tone),
                     .to = bytes,
                     .label = (access->writes ? "writes " : "reads ") + toQString(schedule.nameOf(access->buffer)),
                     .tone = tone});
  builder.addEdge({.from = builder.addTask(first.task, tone),
                   .to = builder.addTask(second.task, tone),
                   .label = "nothing orders these",
                   .tone = tone,
                   .dashed = true,
                   .weight = 0});
}

void addBuffer(GraphBuilder& builder, const ScheduleView& view, BufferId id, Tone tone) {
  const Schedule& schedule = view.index->schedule;
  const Buffer& buffer = schedule.buffer(id);
  const QString tooltip = bufferTooltip(*view.index, id);
  const std::uint32_t node = builder.addNode({toQString(schedule.nameOf(id)),
                                              {tooltip.section('\n', 1, 1)},
                                              tooltip,
                                              view.subjectOf(buffer.op),
                                              tone,
                                              Shape::Box});
  for (const AccessId access : view.index->accessesTo(id) | std::views::take(4))
    builder.addEdge({.from = builder.addTask(schedule.access(access).task, Tone::Plain),
                     .to = node,
                     .label = schedule.access(access).writes ? "writes" : "reads"});
}

} // namespace

bool fitsOneGraph(const Schedule& schedule) { return schedule.tasks.size() <= 200 && schedule.barriers.size() <= 600; }

std::vector<TaskId> tasksToGraph(const ScheduleIndex& index, std::span<const OpId> focus) {
  const Schedule& schedule = index.schedule;
  if (fitsOneGraph(schedule)) return {schedule.taskIds().begin(), schedule.taskIds().end()};
  std::vector<TaskId> found;
  const auto visit = [&found](TaskId task) {
    if (task != TaskId::None && found.size() < neighbourhoodTasks && !llvm::is_contained(found, task))
      found.push_back(task);
  };
  const auto visitUsers = [&](BarrierId id) {
    // A few of each, so that one crowded barrier does not take every place.
    for (const TaskId task : schedule.barrier(id).producers | std::views::take(8)) visit(task);
    for (const TaskId task : schedule.barrier(id).consumers | std::views::take(8)) visit(task);
  };
  for (const OpId op : focus | std::views::take(neighbourhoodTasks)) {
    visit(schedule.taskAt(op));
    if (const BarrierId barrier = schedule.barrierAt(op); barrier != BarrierId::None) visitUsers(barrier);
  }
  if (found.empty()) visit(TaskId{0});
  for (std::size_t next = 0; next < found.size(); ++next) {
    const TaskId task = found[next];
    for (const BarrierId barrier :
         llvm::concat<const BarrierId>(schedule.task(task).waits, schedule.task(task).updates))
      visitUsers(barrier);
    visit(schedule.previousInQueue(task));
    visit(schedule.nextInQueue(task));
  }
  std::ranges::sort(found);
  return found;
}

Graph barrierGraph(const ScheduleView& view, const Emphasis& emphasis, std::span<const TaskId> tasks) {
  const Schedule& schedule = view.index->schedule;
  GraphBuilder builder(view);
  for (const TaskId task : tasks) builder.addTask(task, emphasis.tasks[indexOf(task)]);
  builder.addBarriersOfTasks([&](BarrierId barrier) { return emphasis.barriers[indexOf(barrier)]; });
  if (fitsOneGraph(schedule))
    for (const BarrierId unused : schedule.barrierIds()) builder.addBarrier(unused, emphasis.barriers[indexOf(unused)]);

  std::vector<LegendEntry> legend = emphasis.legend;
  std::size_t races = 0;
  for (const Finding& finding : view.index->checked->findings) {
    if (finding.pairs.empty() || races == findingTasks) continue;
    const TaskId first = schedule.access(finding.pairs.front().first).task,
                 second = schedule.access(finding.pairs.front().second).task;
    if (!std::ranges::binary_search(tasks, first) || !std::ranges::binary_search(tasks, second)) continue;
    builder.addEdge({.from = builder.addTask(first, {}),
                     .to = builder.addTask(second, {}),
                     .tooltip = toQString(finding.title),
                     .tone = toneOf(finding),
                     .dashed = true});
    if (races++ == 0) legend.push_back({"race", Tone::Error, Shape::DashedLine});
  }
  return builder.finish(std::move(legend));
}

Graph findingGraph(const ScheduleView& view, const Finding& finding) {
  const Schedule& schedule = view.index->schedule;
  const Tone tone = toneOf(finding);
  const bool isRace = !finding.pairs.empty();
  GraphBuilder builder(view);
  if (isRace) addRace(builder, view, finding.pairs.front(), tone);
  for (const TaskId task : finding.tasks | std::views::take(isRace ? 2 : findingTasks)) builder.addTask(task, tone);
  for (const BarrierId barrier : finding.barriers | std::views::take(findingTasks))
    builder.addBarrier(barrier, isRace ? Tone::Added : tone);
  builder.addBarriersOfTasks([](BarrierId) { return Tone::Plain; });
  if (finding.kind == FindingKind::Deadlock) addHoldUps(builder, schedule, finding, tone);
  // A task at each end of the barriers that it names shows how they tie in.
  for (const BarrierId id : finding.barriers | std::views::take(4))
    for (const auto* users : {&schedule.barrier(id).producers, &schedule.barrier(id).consumers})
      for (const TaskId task : *users | std::views::take(isRace ? 2 : 4)) builder.addTask(task, Tone::Plain);
  for (const BufferId buffer : finding.buffers | std::views::take(isRace ? 0 : 4))
    addBuffer(builder, view, buffer, tone);
  std::vector<LegendEntry> legend{{toQString(nameOf(finding.kind)), tone}, {"task nearby", Tone::Plain}};
  if (isRace && !finding.barriers.empty())
    legend.push_back({"a wait for this would mend it", Tone::Added, Shape::Hexagon});
  return builder.finish(std::move(legend));
}

} // namespace irscope
