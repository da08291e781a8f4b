#pragma once

#include "ir_model/lineage/Lineage.h"

#include <QWidget>

class QLabel;
class QListWidget;

namespace irscope {

/// The history of one op: a row for each step that touched it.
class HistoryView : public QWidget {
  Q_OBJECT

public:
  explicit HistoryView(QWidget* parent = nullptr);

  /// Shows plain text instead of a history: why there is none, and what would fill the pane.
  void setMessage(const QString& message);
  /// `heading` is plain text that names the op.
  void setHistory(const QString& heading, const Trace& trace, std::vector<HistoryEvent> events);
  /// Marks the row of a step, if it has one. Emits nothing.
  void setCurrentStep(StepId step);

  QListWidget* list() const { return m_list; }

Q_SIGNALS:
  void eventPicked(const irscope::HistoryEvent& event);
  void shown();

protected:
  void showEvent(QShowEvent* event) override;

private:
  QLabel* m_heading;
  QLabel* m_message;
  QListWidget* m_list;
  std::vector<HistoryEvent> m_events;
};

} // namespace irscope
