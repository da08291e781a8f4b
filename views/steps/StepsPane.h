#pragma once

#include "views/steps/StepsModel.h"
#include "views/support/LatestJob.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTableView;
class QTimer;

namespace irscope {

class OpCountChanges;

/// The list of steps, with a filter above it and a summary below.
class StepsPane : public QWidget {
  Q_OBJECT

public:
  explicit StepsPane(QWidget* parent = nullptr);

  /// Null for none.
  void setTrace(TracePtr trace);
  /// Call when the trace has grown.
  void refresh();
  /// Emits nothing.
  void setCurrentStep(StepId step);
  StepFilter filter() const;
  void setFilter(const StepFilter& filter);
  /// Asks for the listed step above (-1) or below (+1) the current one.
  void requestNeighbour(int direction);

Q_SIGNALS:
  void stepRequested(irscope::StepId step);
  /// The user wants to name the file that the logged run started from.
  void inputFileRequested();

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  void buildList();
  void connectWidgets();
  void applyFilter();
  void selectCurrent();
  void showState();
  void arrangeRows();
  void fitColumns();
  std::pair<int, int> visibleRows() const;
  QString summary() const;
  void countVisibleRows();

  StepsModel* m_model;
  QLineEdit* m_words;
  QCheckBox* m_hideUnchanged;
  QTableView* m_list;
  QLabel* m_summary;
  QPushButton* m_chooseInput;
  QTimer* m_countSoon;

  StepId m_current = StepId::Input;
  bool m_isSelecting = false;
  std::shared_ptr<OpCountChanges> m_opCounts;
  LatestJob m_counting{Urgency::Later};
};

} // namespace irscope
