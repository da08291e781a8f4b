#pragma once

#include "ir_model/find/Counting.h"

#include <QWidget>

namespace irscope {

/// Op counts after each step, stacked by dialect, with a legend that gives the numbers for one step.
class DialectChart : public QWidget {
  Q_OBJECT

public:
  explicit DialectChart(QWidget* parent = nullptr);

  void setCounts(TracePtr trace, const DialectCounts& counts);
  /// Shown in place of the chart.
  void setMessage(const QString& message);
  void setCurrentStep(StepId step);
  /// Flags steps along the top edge.
  void setMarkedSteps(std::vector<StepId> steps);
  /// Where the step is drawn.
  QPoint pointOf(StepId step) const;

Q_SIGNALS:
  void stepRequested(irscope::StepId step);

protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

private:
  QRectF plotArea() const;
  double leftOf(double step) const;
  std::optional<StepId> stepAt(QPointF point) const;
  void paintBars(QPainter& painter) const;
  void paintAxes(QPainter& painter) const;
  void paintLegend(QPainter& painter) const;

  TracePtr m_trace;
  DialectCounts m_counts; ///< The largest dialects first; the small ones are merged into the last.
  std::uint64_t m_top = 1;
  QString m_message;
  StepId m_current = StepId::Input;
  std::optional<StepId> m_hovered;
  std::vector<StepId> m_marked;
};

} // namespace irscope
