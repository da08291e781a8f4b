#pragma once

#include "views/export/Sheet.h"
#include "views/schedule/BarrierGraph.h"
#include "views/schedule/MemoryChart.h"

// The pictures of a schedule, for panes, exports and reports. None of this is for the GUI thread. A sheet's first
// fact is the target, and its last is the one that matters most. Its notes are the findings that it shows.
namespace irscope {

/// "main" for each schedule's function; "main (2)" for a second of that name.
QStringList scheduleNames(const npu::Analysis& analysis);
/// The position of the schedule of that name or else, if there are any, of the worst and then the largest.
std::optional<std::size_t> chooseSchedule(const npu::Analysis& analysis, const QString& name = {});
/// What a pane says when chooseSchedule() finds nothing.
extern const char* const noScheduleMessage;

enum class BarrierLayout : std::uint8_t { GraphIfSmall, Lanes, Graph };

struct BarrierOptions {
  BarrierLayout layout = BarrierLayout::GraphIfSmall;
  Graph::Direction direction = Graph::Direction::Down;
  bool longestChain = false;
  std::vector<OpId> focus; ///< The graph of a large schedule shows the neighbourhood of these.
};

llvm::Expected<Sheet> barrierSheet(const ScheduleView& view, const BarrierOptions& options = {},
                                   const std::stop_token& stop = {});

struct MemoryOptions {
  QString memory; ///< One of memoryNames(); if empty, every CMX tile in use, or else DDR.
  Colouring colouring = Colouring::Engine;
  bool tellFullest = false; ///< Adds a fact: when the most bytes are live.
};

/// The memories that hold buffers and can be drawn.
QStringList memoryNames(const npu::Schedule& schedule);
/// For a view with room for one memory: one that holds the selection, if possible `present`. With neither, one that
/// has an error, or else the fullest.
QString memoryToShow(const ScheduleView& view, const QString& present);
/// The ops of the buffers that are live when the most bytes of the memory are, the largest first.
std::vector<OpId> liveAtFullest(const ScheduleIndex& index, const QString& memory);
/// Its picture is a MemoryLayout.
llvm::Expected<Sheet> memorySheet(const ScheduleView& view, const MemoryOptions& options = {});

llvm::Expected<Sheet> findingSheet(const ScheduleView& view, const npu::Finding& finding,
                                   Graph::Direction direction = Graph::Direction::Down,
                                   const std::stop_token& stop = {});

/// Trace-event JSON, for Perfetto.
QByteArray chromeTrace(const ScheduleIndex& index);

} // namespace irscope
