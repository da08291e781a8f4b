#pragma once

#include "views/schedule/ScheduleIndex.h"

// How the schedule views put things into words. All of it is plain text.
namespace irscope {

/// "17,536"
QString grouped(std::uint64_t number);
/// "1 task", "2,000 tasks"
QString countedText(std::uint64_t number, const QString& noun);
/// "512 B", "1.5 KiB"
QString roundedBytes(double bytes);
/// "level 12" or "cycle 3,400"
QString timeText(const ScheduleIndex& index, double time);
/// "levels 12 to 40 of 900"
QString periodText(const ScheduleIndex& index, double begin, double end);

std::uint64_t lineOf(const npu::Schedule& schedule, npu::TaskId task);
/// "NNDMA on line 156"
QString taskName(const npu::Schedule& schedule, npu::TaskId task);
/// "B3": its virtual id. A token goes by its name.
QString barrierName(const npu::Schedule& schedule, npu::BarrierId barrier);
/// "B3 #1": with its physical id, if it has one.
QString barrierIds(const npu::Schedule& schedule, npu::BarrierId barrier);
/// "2 → 4": the slots of its producers and of its consumers.
QString barrierSlots(const npu::Schedule& schedule, npu::BarrierId barrier);
/// "peak 17,536 of 1,982,464 bytes (0.9 %)"
QString peakText(const npu::Schedule& schedule, const npu::Memory& memory);
/// The peak over the capacity, for a CMX tile that has both.
std::optional<double> shareOfCapacity(const npu::Schedule& schedule, const npu::Memory& memory);
/// "0.9 %"
QString percentText(double share);

QString taskTooltip(const ScheduleIndex& index, npu::TaskId task);
QString barrierTooltip(const ScheduleIndex& index, npu::BarrierId barrier);
QString bufferTooltip(const ScheduleIndex& index, npu::BufferId buffer);

} // namespace irscope
