#pragma once

#include "ir_model/find/Counting.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QTableView;

namespace irscope {

class DialectChart;

/// A search through all steps, its results, and the chart of op counts.
class FindPane : public QWidget {
  Q_OBJECT

public:
  explicit FindPane(QWidget* parent = nullptr);

  DialectChart& chart() { return *m_chart; }
  /// Puts the cursor in the search field, with `opName` in it unless that is empty.
  void startSearch(const QString& opName);
  void setMatches(TracePtr trace, Matches matches);
  /// Shown in place of results.
  void setMessage(const QString& message);

Q_SIGNALS:
  void searchRequested(irscope::PatternKind kind, const QString& text);
  void stepRequested(irscope::StepId step);
  void changePicked(const irscope::CountChange& change);
  void shown();

protected:
  void showEvent(QShowEvent* event) override;

private:
  class Results;

  QComboBox* m_kind;
  QLineEdit* m_text;
  Results* m_results;
  QTableView* m_list;
  QLabel* m_status;
  DialectChart* m_chart;
};

} // namespace irscope
