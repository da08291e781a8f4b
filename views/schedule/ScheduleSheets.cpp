#include "views/schedule/ScheduleSheets.h"

#include "ir_model/npu/order/ChromeTrace.h"
#include "ir_model/support/Failure.h"
#include "views/schedule/Lanes.h"
#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

namespace irscope {

using namespace npu;

namespace {

constexpr std::size_t maxRemarks = 4;

QString functionName(const Schedule& schedule) { return '@' + toQString(schedule.name); }

QString targetFact(const Schedule& schedule) {
  const std::string& name = schedule.target.name.empty() ? schedule.target.architecture : schedule.target.name;
  return name.empty() ? "target unknown" : "target " + toQString(name);
}

QString summaryOf(const CheckedSchedule& checked) {
  const Schedule& schedule = checked.schedule;
  if (schedule.stage == Stage::Bufferized)
    return countedText(schedule.tasks.size(), "op") + " in order; no tasks or barriers yet";
  const auto errors = std::ranges::count(checked.findings, Severity::Error, &Finding::severity);
  return countedText(schedule.tasks.size(), "task") + ", " +
         countedText(schedule.barriers.size(), schedule.stage == Stage::Async ? "token" : "barrier") + ", " +
         countedText(schedule.queues.size(), "queue") + ": " +
         (errors > 0 ? countedText(errors, "error") : toQString(nameOf(checked.verdict())));
}

/// The finding as a note on the most telling thing of its own that the picture has, or else on the whole picture.
Callout remarkOn(const Picture& picture, const ScheduleView& view, const Finding& finding) {
  std::vector<OpId> ops = finding.ops;
  if (!finding.pairs.empty()) std::ranges::reverse(ops); // The second task is the one that lacks a wait.
  const bool isMap = picture.zoom() == Zoom::Free;
  for (const BufferId buffer : finding.buffers)
    ops.insert(isMap ? ops.begin() : ops.end(), view.index->schedule.buffer(buffer).op);
  const auto drawn = std::ranges::find_if(ops, [&](OpId op) { return picture.locate(view.subjectOf(op)).has_value(); });
  return {NoteKind::Text, toQString(finding.message), view.subjectOf(drawn == ops.end() ? OpId::None : *drawn)};
}

/// The findings that are selected, or else the first few errors.
std::vector<Callout> remarksOn(const Picture& picture, const ScheduleView& view) {
  const std::vector<Finding>& findings = view.index->checked->findings;
  const auto isSelected = [&view](const Finding& finding) {
    return !view.selected.empty() && finding.ops == view.selected;
  };
  const bool anySelected = std::ranges::any_of(findings, isSelected);
  std::vector<Callout> remarks;
  for (const Finding& finding : findings) {
    if (remarks.size() == maxRemarks) break;
    if (anySelected ? !isSelected(finding) : finding.severity != Severity::Error) continue;
    remarks.push_back(remarkOn(picture, view, finding));
  }
  return remarks;
}

bool isDrawable(const Schedule& schedule, MemoryId id) {
  return schedule.memory(id).kind != MemoryKind::External &&
         std::ranges::find(schedule.buffers, id, &Buffer::memory) != schedule.buffers.end();
}

IdRange<MemoryId> memoryIds(const Schedule& schedule) {
  return {MemoryId{0}, idAt<MemoryId>(schedule.memories.size())};
}

} // namespace

const char* const noScheduleMessage =
    "This IR has no schedule to draw: no function holds VPURT.Task, async.execute or memref allocations.";

QStringList scheduleNames(const Analysis& analysis) {
  QStringList names;
  llvm::StringMap<int> seen;
  for (const CheckedSchedulePtr& checked : analysis.schedules) {
    const int count = ++seen[checked->schedule.name];
    names += toQString(checked->schedule.name) + (count == 1 ? "" : QStringLiteral(" (%1)").arg(count));
  }
  return names;
}

std::optional<std::size_t> chooseSchedule(const Analysis& analysis, const QString& name) {
  if (analysis.schedules.empty()) return std::nullopt;
  if (const qsizetype named = scheduleNames(analysis).indexOf(name); named >= 0) return named;
  return std::ranges::max_element(analysis.schedules, {},
                                  [](const CheckedSchedulePtr& checked) {
                                    return std::tuple(checked->verdict() == Verdict::Faulty, checked->schedule.stage,
                                                      checked->schedule.tasks.size());
                                  }) -
         analysis.schedules.begin();
}

llvm::Expected<Sheet> barrierSheet(const ScheduleView& view, const BarrierOptions& options,
                                   const std::stop_token& stop) {
  const Schedule& schedule = view.index->schedule;
  if (schedule.tasks.empty()) return failure("@{0} has no tasks", schedule.name);
  Emphasis emphasis = emphasisOf(view, options.longestChain);
  Sheet sheet{.title = "Tasks and barriers of " + functionName(schedule),
              .facts = {targetFact(schedule), summaryOf(*view.index->checked)}};
  const QString sentence = emphasis.sentence;
  if (options.layout == BarrierLayout::Lanes ||
      (options.layout == BarrierLayout::GraphIfSmall && !fitsOneGraph(schedule))) {
    sheet.picture = lanesPicture(view, std::move(emphasis));
  } else {
    const std::vector<TaskId> tasks = tasksToGraph(*view.index, options.focus);
    if (tasks.size() < schedule.tasks.size())
      sheet.facts += "only " + countedText(tasks.size(), "task") + " of " + grouped(schedule.tasks.size()) +
                     (options.focus.empty() ? ", from the start" : ", around the selection");
    Graph graph = barrierGraph(view, emphasis, tasks);
    graph.direction = options.direction;
    if (llvm::Error error = drawGraph(std::move(graph), stop).moveInto(sheet.picture)) return error;
  }
  if (!sentence.isEmpty()) sheet.facts += sentence;
  sheet.marks.notes = remarksOn(*sheet.picture, view);
  return sheet;
}

QStringList memoryNames(const Schedule& schedule) {
  QStringList names;
  for (const MemoryId id : memoryIds(schedule))
    if (isDrawable(schedule, id)) names += toQString(schedule.memory(id).name);
  return names;
}

QString memoryToShow(const ScheduleView& view, const QString& present) {
  const Schedule& schedule = view.index->schedule;
  std::vector<BufferId> wanted = view.pickedBuffers();
  if (wanted.empty())
    for (const TaskId task : view.selectedTasks())
      for (const Access& access : schedule.accessesOf(task))
        if (schedule.memory(schedule.buffer(access.buffer).memory).kind == MemoryKind::Cmx)
          wanted.push_back(access.buffer);
  std::erase_if(wanted,
                [&](BufferId id) { return schedule.memory(schedule.buffer(id).memory).kind == MemoryKind::External; });
  const auto nameOf = [&](BufferId id) { return toQString(schedule.memory(schedule.buffer(id).memory).name); };
  if (!wanted.empty())
    return std::ranges::find(wanted, present, nameOf) == wanted.end() ? nameOf(wanted.front()) : present;
  if (!present.isEmpty()) return present;

  std::tuple<bool, bool, std::uint64_t> best;
  QString name;
  for (const auto& [buffer, fault] : llvm::zip(schedule.buffers, view.index->bufferFaults)) {
    const Memory& memory = schedule.memory(buffer.memory);
    const std::tuple interest(fault == Tone::Error, memory.kind == MemoryKind::Cmx, memory.peak);
    if (memory.kind != MemoryKind::External && interest > best) best = interest, name = toQString(memory.name);
  }
  return name;
}

std::vector<OpId> liveAtFullest(const ScheduleIndex& index, const QString& memory) {
  const Schedule& schedule = index.schedule;
  const auto wanted = idAt<MemoryId>(std::ranges::find(schedule.memories, memory.toStdString(), &Memory::name) -
                                     schedule.memories.begin());
  std::vector<const Buffer*> live;
  for (const auto& [number, buffer] : llvm::enumerate(schedule.buffers))
    if (buffer.memory == wanted && index.isLiveAtFullest(idAt<BufferId>(number))) live.push_back(&buffer);
  std::ranges::stable_sort(live, std::greater(), [](const Buffer* buffer) { return buffer->span.size(); });
  std::vector<OpId> ops;
  for (const Buffer* buffer : live) ops.push_back(buffer->op);
  return ops;
}

llvm::Expected<Sheet> memorySheet(const ScheduleView& view, const MemoryOptions& options) {
  const Schedule& schedule = view.index->schedule;
  std::vector<MemoryId> memories;
  for (const MemoryId id : memoryIds(schedule)) {
    const Memory& memory = schedule.memory(id);
    const bool wanted = options.memory.isEmpty()
                            ? memory.kind == MemoryKind::Cmx || memories.empty()
                            : options.memory.compare(toQString(memory.name), Qt::CaseInsensitive) == 0;
    if (wanted && isDrawable(schedule, id)) memories.push_back(id);
  }
  if (memories.empty()) {
    const QStringList names = memoryNames(schedule);
    if (names.empty()) return failure("nothing in @{0} touches a buffer in CMX or DDR", schedule.name);
    return failure("@{0} has no buffers in '{1}'; it has some in {2}", schedule.name, options.memory.toStdString(),
                   names.join(", ").toStdString());
  }
  const Memory& fullest =
      schedule.memory(*std::ranges::max_element(memories, {}, [&](MemoryId id) { return schedule.memory(id).peak; }));
  Sheet sheet{memoryPicture(view, memories, options.colouring),
              (memories.size() == 1 ? toQString(fullest.name) : "CMX") + " map of " + functionName(schedule),
              {targetFact(schedule), toQString(fullest.name) + ": " + peakText(schedule, fullest)}};
  if (options.tellFullest) {
    const Sample most = view.index->memoryMap(idAt<MemoryId>(&fullest - schedule.memories.data())).fullest;
    sheet.facts += "the most is live at " + timeText(*view.index, static_cast<double>(most.time)) + ": " +
                   countedText(most.value, "byte") + " in " +
                   countedText(liveAtFullest(*view.index, toQString(fullest.name)).size(), "buffer");
  }
  sheet.marks.notes = remarksOn(*sheet.picture, view);
  return sheet;
}

llvm::Expected<Sheet> findingSheet(const ScheduleView& view, const Finding& finding, Graph::Direction direction,
                                   const std::stop_token& stop) {
  const Schedule& schedule = view.index->schedule;
  Graph graph = findingGraph(view, finding);
  if (graph.nodes.empty()) return failure("this finding involves no task, barrier or buffer: {0}", finding.message);
  graph.direction = direction;
  Sheet sheet{.title = toQString(finding.title),
              .facts = {targetFact(schedule), toQString(nameOf(finding.kind)) + " in " + functionName(schedule)}};
  if (llvm::Error error = drawGraph(std::move(graph), stop).moveInto(sheet.picture)) return error;
  sheet.marks.notes = {remarkOn(*sheet.picture, view, finding)};
  return sheet;
}

QByteArray chromeTrace(const ScheduleIndex& index) {
  std::string json;
  llvm::raw_string_ostream out(json);
  writeChromeTrace(index.schedule, index.timeline, out);
  return QByteArray::fromStdString(json);
}

} // namespace irscope
