#pragma once

#include "ir_model/trace/Trace.h"

#include <QAbstractTableModel>

#include <unordered_map>

namespace irscope {

struct StepFilter {
  QString words; ///< Each must occur in the step's pass, argument or scope.
  bool hidesUnchanged = false;
};

/// The name under which lists show a step: its argument, which is what users type, or else its pass.
QString stepTitle(const Step& step);
/// "@f" for a step on "func.func @f"; empty for one on the whole module.
QString innerScopeOf(const Step& step);

/// The input and those steps of a trace that pass a filter. Rows hold only ids; the rest is fetched when painted.
class StepsModel : public QAbstractTableModel {
  Q_OBJECT

public:
  enum Column : std::uint8_t { Number, Pass, Ops, Time, ColumnCount };

  using QAbstractTableModel::QAbstractTableModel;

  /// Null for none.
  void setTrace(TracePtr trace);
  void setFilter(StepFilter filter);
  /// The current step has a row even if the filter rejects it.
  void keep(StepId step);
  /// Catches up with a trace that has grown.
  void refresh();
  void setOpCountChange(StepId step, std::optional<std::int64_t> change);

  const TracePtr& trace() const { return m_trace; }
  StepId stepAt(int row) const { return m_rows[row]; }
  /// The first row that is not above the step's place.
  int rowOf(StepId step) const;
  bool lacksOpCountChange(int row) const;
  /// Empty until it is known.
  std::optional<std::int64_t> opCountChangeAt(int row) const;
  bool hasTimes() const { return m_hasTimes; }
  bool hasInnerScopes() const { return m_hasInnerScopes; }
  std::uint32_t changedCount() const { return m_changedCount; }
  std::uint32_t failedCount() const { return m_failedCount; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  std::vector<StepId> listRows();
  QString describe(StepId id, const Step& step) const;
  QString cellText(const QModelIndex& index, const Step& step) const;

  TracePtr m_trace;
  StepFilter m_filter;
  StepId m_kept = StepId::Input;
  std::vector<StepId> m_rows;
  std::unordered_map<StepId, std::optional<std::int64_t>> m_opCountChanges;
  bool m_hasTimes = false;
  bool m_hasInnerScopes = false;
  std::uint32_t m_changedCount = 0;
  std::uint32_t m_failedCount = 0;
};

} // namespace irscope
