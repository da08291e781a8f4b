#pragma once

#include "views/schedule/ScheduleIndex.h"
#include "views/support/LatestJob.h"

#include <QAbstractTableModel>

namespace irscope {

/// A row for each buffer in CMX or DDR. Cells are worked out as they are shown, and sorting runs off the GUI thread.
class BufferTable : public QAbstractTableModel {
public:
  enum Column : std::uint8_t { Name, Memory, Address, Bytes, From, Until, Layer, Line, ColumnCount };

  using QAbstractTableModel::QAbstractTableModel;

  /// Null empties the table. With a memory's name, only its buffers are listed.
  void setSchedule(ScheduleIndexPtr index, const QString& memory, bool onlyAtFullest);
  npu::BufferId bufferAt(int row) const { return m_rows[row]; }
  /// The first row of a buffer that the op declares, or -1.
  int rowOf(OpId op) const;

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& cell, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

private:
  void setRows(std::vector<npu::BufferId> rows);

  ScheduleIndexPtr m_index;
  QString m_memory;
  bool m_onlyAtFullest = false;
  std::vector<npu::BufferId> m_rows;
  int m_sortColumn = From;
  Qt::SortOrder m_order = Qt::AscendingOrder;
  LatestJob m_sorting;
};

} // namespace irscope
