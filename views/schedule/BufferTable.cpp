#include "views/schedule/BufferTable.h"

#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

namespace irscope {

using namespace npu;

namespace {

/// What a column shows, or for text what it sorts by: names in the order of the IR, layers in the order of first use.
std::uint64_t numberIn(const ScheduleIndex& index, BufferId id, int column) {
  const Buffer& buffer = index.schedule.buffer(id);
  switch (column) {
  case BufferTable::Name: return indexOf(buffer.value);
  case BufferTable::Memory: return indexOf(buffer.memory);
  case BufferTable::Address: return buffer.span.begin;
  case BufferTable::Bytes: return buffer.span.size();
  case BufferTable::From: return index.timeline.buffers[indexOf(id)].begin;
  case BufferTable::Until: return index.timeline.buffers[indexOf(id)].end;
  case BufferTable::Layer: return index.layerNumber(buffer.firstTask);
  default: return index.schedule.snapshot->line(buffer.op);
  }
}

QString textIn(const ScheduleIndex& index, BufferId id, int column) {
  const Schedule& schedule = index.schedule;
  const Buffer& buffer = schedule.buffer(id);
  switch (column) {
  case BufferTable::Name: return toQString(schedule.nameOf(id)) + (buffer.isSpill ? " (spilled)" : "");
  case BufferTable::Memory: return toQString(schedule.memory(buffer.memory).name);
  case BufferTable::Address: return buffer.hasAddress ? grouped(buffer.span.begin) : "none yet";
  case BufferTable::Layer: return toQString(schedule.layerOf(buffer.firstTask));
  case BufferTable::Line: return QString::number(numberIn(index, id, column));
  default: return grouped(numberIn(index, id, column));
  }
}

std::vector<BufferId> sortedRows(const ScheduleIndex& index, const QString& memoryName, bool onlyAtFullest, int column,
                                 Qt::SortOrder order) {
  const std::string wanted = memoryName.toStdString();
  std::vector<std::pair<std::uint64_t, BufferId>> keyed;
  for (const auto& [number, buffer] : llvm::enumerate(index.schedule.buffers)) {
    const npu::Memory& memory = index.schedule.memory(buffer.memory);
    if (wanted.empty() ? memory.kind == MemoryKind::External : memory.name != wanted) continue;
    if (onlyAtFullest && !index.isLiveAtFullest(idAt<BufferId>(number))) continue;
    const std::uint64_t key = numberIn(index, idAt<BufferId>(number), column);
    keyed.emplace_back(order == Qt::AscendingOrder ? key : ~key, idAt<BufferId>(number));
  }
  std::ranges::sort(keyed);
  std::vector<BufferId> rows;
  llvm::append_range(rows, llvm::make_second_range(keyed));
  return rows;
}

} // namespace

void BufferTable::setSchedule(ScheduleIndexPtr index, const QString& memory, bool onlyAtFullest) {
  if (index == m_index && memory == m_memory && onlyAtFullest == m_onlyAtFullest) return;
  m_sorting.cancel();
  setRows({});
  m_index = std::move(index);
  m_memory = memory;
  m_onlyAtFullest = onlyAtFullest;
  sort(m_sortColumn, m_order);
}

void BufferTable::setRows(std::vector<BufferId> rows) {
  beginResetModel();
  m_rows = std::move(rows);
  endResetModel();
}

void BufferTable::sort(int column, Qt::SortOrder order) {
  m_sortColumn = column;
  m_order = order;
  if (!m_index) return;
  m_sorting.start([index = m_index, memory = m_memory, onlyAtFullest = m_onlyAtFullest, column,
                   order](const std::stop_token&) { return sortedRows(*index, memory, onlyAtFullest, column, order); },
                  [this](std::vector<BufferId> rows) { setRows(std::move(rows)); });
}

int BufferTable::rowOf(OpId op) const {
  const auto found = std::ranges::find(m_rows, op, [this](BufferId id) { return m_index->schedule.buffer(id).op; });
  return found == m_rows.end() ? -1 : static_cast<int>(found - m_rows.begin());
}

int BufferTable::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}

int BufferTable::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : ColumnCount; }

QVariant BufferTable::data(const QModelIndex& cell, int role) const {
  if (!cell.isValid()) return {};
  const BufferId buffer = bufferAt(cell.row());
  const bool isText = cell.column() == Name || cell.column() == Memory || cell.column() == Layer;
  if (role == Qt::DisplayRole) return textIn(*m_index, buffer, cell.column());
  if (role == Qt::ToolTipRole) return asRichText(bufferTooltip(*m_index, buffer));
  if (role == Qt::TextAlignmentRole)
    return static_cast<int>(Qt::AlignVCenter | (isText ? Qt::AlignLeft : Qt::AlignRight));
  return {};
}

QVariant BufferTable::headerData(int section, Qt::Orientation orientation, int role) const {
  constexpr std::array<const char*, ColumnCount> titles{"Buffer", "Memory", "Address", "Span",
                                                        "From",   "Until",  "Layer",   "Line"};
  return orientation == Qt::Horizontal && role == Qt::DisplayRole ? QVariant(titles[section]) : QVariant();
}

} // namespace irscope
