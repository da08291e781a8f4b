#pragma once

#include "ir_model/trace/Trace.h"

#include <QDialog>

class QFormLayout;
class QSpinBox;

namespace irscope {

/// Asks for two steps of a trace, to compare the IR after the one with the IR after the other.
class StepPairDialog : public QDialog {
  Q_OBJECT

public:
  StepPairDialog(QWidget* parent, TracePtr trace, StepId left, StepId right);

Q_SIGNALS:
  void chosen(irscope::StepId left, irscope::StepId right);

private:
  QSpinBox* addChooser(QFormLayout& form, const QString& label, const QString& name, StepId step);

  TracePtr m_trace;
};

} // namespace irscope
