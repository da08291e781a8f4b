#include "views/schedule/Wording.h"

#include "ir_model/npu/checks/Wording.h"
#include "ir_model/support/Counted.h"
#include "views/support/Strings.h"

#include <QLocale>

namespace irscope {

using namespace npu;

namespace {

constexpr std::size_t maxListed = 8;

template <typename Range, typename Name>
QString listed(const Range& items, Name name, const QString& separator = ", ") {
  QStringList names;
  for (const auto& item : items | std::views::take(maxListed)) names += name(item);
  if (std::size(items) > maxListed) names += grouped(std::size(items) - maxListed) + " more";
  return names.join(separator);
}

QString spanText(Span span) { return span.empty() ? "no bytes" : grouped(span.begin) + "–" + grouped(span.end - 1); }

QString accessText(const Schedule& schedule, const Access& access) {
  const Buffer& buffer = schedule.buffer(access.buffer);
  QString text = (access.writes ? "Writes " : "Reads ") + toQString(schedule.nameOf(access.buffer)) + ": " +
                 toQString(schedule.memory(buffer.memory).name) + ", " + countedText(access.bytes.byteCount(), "byte");
  if (buffer.hasAddress) text += " at " + spanText(access.bytes.hull());
  return access.bytes.isContiguous() ? text : text + " in " + countedText(access.bytes.runCount(), "run");
}

template <typename Id>
void addFindings(QStringList& lines, const ScheduleIndex& index, Tone fault, std::vector<Id> Finding::* named, Id id) {
  if (fault == Tone::Plain) return;
  std::size_t count = 0;
  for (const Finding& finding : index.checked->findings) {
    if (finding.severity == Severity::Note || count == 3) return;
    if (!llvm::is_contained(finding.*named, id)) continue;
    lines += (finding.severity == Severity::Error ? "Error: " : "Warning: ") + toQString(finding.title);
    ++count;
  }
}

} // namespace

QString grouped(std::uint64_t number) {
  static const QLocale english(QLocale::English);
  return english.toString(qulonglong{number});
}

QString countedText(std::uint64_t number, const QString& noun) {
  return QString::fromStdString(counted(number, noun.toStdString()));
}

QString roundedBytes(double bytes) {
  constexpr std::array units{" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return QString::number(bytes, 'g', bytes >= 999.5 ? 4 : 3) + units[unit];
}

QString timeText(const ScheduleIndex& index, double time) {
  return (index.timeline.inCycles ? "cycle " : "level ") + grouped(static_cast<std::uint64_t>(std::max(time, 0.0)));
}

QString periodText(const ScheduleIndex& index, double begin, double end) {
  const auto within = [&](double time) { return grouped(std::llround(std::clamp(time, 0.0, index.length))); };
  return (index.timeline.inCycles ? "cycles " : "levels ") + within(begin) + " to " + within(end) + " of " +
         within(index.length);
}

std::uint64_t lineOf(const Schedule& schedule, TaskId task) { return schedule.snapshot->line(schedule.task(task).op); }

QString taskName(const Schedule& schedule, TaskId task) { return toQString(briefly(schedule, task)); }

QString barrierName(const Schedule& schedule, BarrierId barrier) {
  return schedule.stage == Stage::Async ? toQString(schedule.nameOf(barrier)) : 'B' + QString::number(indexOf(barrier));
}

QString barrierIds(const Schedule& schedule, BarrierId barrier) {
  const std::optional<std::int64_t> physical = schedule.barrier(barrier).physicalId;
  return physical ? barrierName(schedule, barrier) + " #" + QString::number(*physical) : barrierName(schedule, barrier);
}

QString barrierSlots(const Schedule& schedule, BarrierId barrier) {
  return grouped(schedule.slotsOf(schedule.barrier(barrier).producers)) + " → " +
         grouped(schedule.slotsOf(schedule.barrier(barrier).consumers));
}

std::optional<double> shareOfCapacity(const Schedule& schedule, const Memory& memory) {
  if (memory.kind != MemoryKind::Cmx || memory.capacity.value_or(0) == 0 || schedule.addressesPending)
    return std::nullopt;
  return static_cast<double>(memory.peak) / static_cast<double>(*memory.capacity);
}

QString percentText(double share) { return QString::number(100 * share, 'f', 1) + " %"; }

QString peakText(const Schedule& schedule, const Memory& memory) {
  if (const std::optional<double> share = shareOfCapacity(schedule, memory))
    return "peak " + grouped(memory.peak) + " of " + countedText(*memory.capacity, "byte") + " (" +
           percentText(*share) + ')';
  return "peak " + countedText(memory.peak, "byte") + (schedule.addressesPending ? ", at provisional addresses" : "");
}

QString taskTooltip(const ScheduleIndex& index, TaskId id) {
  const Schedule& schedule = index.schedule;
  const Task& task = schedule.task(id);
  QStringList lines(taskName(schedule, id));
  if (const std::string layer = schedule.layerOf(id); !layer.empty()) lines += "Layer " + toQString(layer);
  lines += QStringLiteral("Task %1 of %2 on ").arg(task.position + 1).arg(schedule.queueOf(id).tasks.size()) +
           toQString(schedule.queueOf(id).name) + (task.outOfOrder ? ", out of order" : "");
  if (task.cycles) lines += "Cycles " + grouped(task.cycles->begin) + " to " + grouped(task.cycles->end);
  const auto barrier = [&](BarrierId used) {
    return barrierName(schedule, used) +
           (schedule.stage == Stage::Async ? QString() : " (" + toQString(schedule.nameOf(used)) + ')');
  };
  if (!task.waits.empty()) lines += "Waits for " + listed(task.waits, barrier);
  if (!task.updates.empty()) lines += "Updates " + listed(task.updates, barrier);
  if (task.slots != 1) lines += "Takes " + countedText(task.slots, "slot");
  if (!task.accesses.empty())
    lines += listed(schedule.accessesOf(id), [&](const Access& access) { return accessText(schedule, access); }, "\n");
  addFindings(lines, index, index.taskFaults[indexOf(id)], &Finding::tasks, id);
  return lines.join('\n');
}

QString barrierTooltip(const ScheduleIndex& index, BarrierId id) {
  const Schedule& schedule = index.schedule;
  const Barrier& barrier = schedule.barrier(id);
  QStringList lines((schedule.stage == Stage::Async ? "Token " : "Barrier ") + toQString(schedule.nameOf(id)) +
                    (barrier.isStart ? ", start" : "") + (barrier.isFinal ? ", final" : ""));
  if (schedule.stage == Stage::Tasks)
    lines += "Virtual id " + QString::number(indexOf(id)) +
             (barrier.physicalId ? ", physical id " + QString::number(*barrier.physicalId) : ", no physical id");
  const auto users = [&](std::span<const TaskId> tasks, const QString& noun) {
    if (tasks.empty()) return "No " + noun;
    return countedText(tasks.size(), noun) + ", " + countedText(schedule.slotsOf(tasks), "slot") +
           (tasks.size() == 1 ? ": line " : ": lines ") +
           listed(tasks, [&](TaskId task) { return QString::number(lineOf(schedule, task)); });
  };
  lines += {users(barrier.producers, "producer"), users(barrier.consumers, "consumer")};
  if (schedule.stage == Stage::Tasks && schedule.target.maxProducerSlots && schedule.target.maxSlots)
    lines += QStringLiteral("Slot limits: %1 for producers, %2 in all")
                 .arg(*schedule.target.maxProducerSlots)
                 .arg(*schedule.target.maxSlots);
  lines += "Opens at " + timeText(index, index.barrierPlaces[indexOf(id)].time);
  addFindings(lines, index, index.barrierFaults[indexOf(id)], &Finding::barriers, id);
  return lines.join('\n');
}

QString bufferTooltip(const ScheduleIndex& index, BufferId id) {
  const Schedule& schedule = index.schedule;
  const Buffer& buffer = schedule.buffer(id);
  QStringList lines("Buffer " + toQString(schedule.nameOf(id)) + " on line " +
                    QString::number(schedule.snapshot->line(buffer.op)) + (buffer.isSpill ? ", spilled" : ""));
  lines += toQString(schedule.memory(buffer.memory).name) + ", " + countedText(buffer.span.size(), "byte") +
           (buffer.hasAddress ? " at " + spanText(buffer.span) : ", no address yet");
  if (const std::string layer = schedule.layerOf(buffer.firstTask); !layer.empty())
    lines += "Layer " + toQString(layer);
  lines += "Live over " + periodText(index, index.boxOf(id).begin, index.boxOf(id).end);
  lines += listed(
      index.accessesTo(id),
      [&](AccessId access) {
        return (schedule.access(access).writes ? "Written by " : "Read by ") +
               taskName(schedule, schedule.access(access).task);
      },
      "\n");
  addFindings(lines, index, index.bufferFaults[indexOf(id)], &Finding::buffers, id);
  return lines.join('\n');
}

} // namespace irscope
