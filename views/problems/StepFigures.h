#pragma once

#include "ir_model/npu/checks/TraceAnalysis.h"

#include <QTreeWidget>

namespace irscope {

/// A row for each step that holds a schedule: its verdict, the findings that it adds and removes, and its figures.
class StepFigures : public QTreeWidget {
  Q_OBJECT

public:
  explicit StepFigures(QWidget* parent = nullptr);

  /// Adds the steps that are not yet listed.
  void extend(const Trace& trace, const npu::TraceCheck& check);
  void setCurrentStep(StepId step);

Q_SIGNALS:
  void stepRequested(irscope::StepId step);
};

/// A sign whose shape tells severities apart as well as its colour does.
QIcon severityIcon(Severity severity, const QPalette& palette);

} // namespace irscope
