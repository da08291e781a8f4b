#pragma once

#include "views/problems/ProblemList.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QPlainTextEdit;
class QTreeWidget;

namespace irscope {

class StepFigures;

/// The verdict on the current frame, its problems with the explanation of one, and the figures of each step.
class ProblemsPane : public QWidget {
  Q_OBJECT

public:
  explicit ProblemsPane(QWidget* parent = nullptr);

  void setProblems(ProblemList list);
  const ProblemList& problems() const { return m_list; }
  /// Null if none is current.
  const Problem* currentProblem() const;
  /// Picks the problem after or before the current one, going round at the ends.
  void pickNeighbour(int direction);
  /// Shown after the current problem's explanation, until another becomes current.
  void setRemark(const QString& remark);

  StepFigures& steps() { return *m_steps; }
  /// A button above the list; also an entry of the list's context menu.
  void addButton(QAction* action);

Q_SIGNALS:
  void shown();
  void currentProblemChanged();
  void problemPicked(const irscope::Problem& problem);

protected:
  void showEvent(QShowEvent* event) override;
  void changeEvent(QEvent* event) override;

private:
  void pickCurrent();
  void paintSigns();

  ProblemList m_list;
  QHBoxLayout* m_bar;
  QLabel* m_verdict;
  QLabel* m_figures;
  QTreeWidget* m_rows;
  QPlainTextEdit* m_explanation;
  StepFigures* m_steps;
};

} // namespace irscope
