#include "views/compare/StepPairDialog.h"

#include "views/support/Strings.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>

namespace irscope {

StepPairDialog::StepPairDialog(QWidget* parent, TracePtr trace, StepId left, StepId right)
    : QDialog(parent), m_trace(std::move(trace)) {
  setObjectName("compare-steps");
  setWindowTitle("Compare Two Steps");
  setAttribute(Qt::WA_DeleteOnClose);
  setMinimumWidth(520);
  auto* form = new QFormLayout(this);
  const QSpinBox* leftChooser = addChooser(*form, "&Left: after step", "left-step", left);
  const QSpinBox* rightChooser = addChooser(*form, "&Right: after step", "right-step", right);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Ok)->setText("Compare");
  form->addRow(buttons);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(this, &QDialog::accepted, this,
          [=, this] { Q_EMIT chosen(idAt<StepId>(leftChooser->value()), idAt<StepId>(rightChooser->value())); });
}

QSpinBox* StepPairDialog::addChooser(QFormLayout& form, const QString& label, const QString& name, StepId step) {
  auto* number = new QSpinBox;
  number->setObjectName(name);
  number->setAccessibleName(QString(label).remove('&'));
  number->setRange(0, static_cast<int>(m_trace->stepCount()));
  number->setValue(static_cast<int>(indexOf(step)));
  number->selectAll();
  auto* pass = new QLabel;
  pass->setTextFormat(Qt::PlainText);
  pass->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  const auto showPass = [this, pass](int index) {
    if (index == 0) return pass->setText("the input");
    const Step chosen = m_trace->step(idAt<StepId>(index));
    pass->setText(toQString(chosen.shortName()) + "  " + toQString(chosen.scope));
  };
  connect(number, &QSpinBox::valueChanged, this, showPass);
  showPass(number->value());

  auto* caption = new QLabel(label);
  caption->setBuddy(number);
  auto* row = new QHBoxLayout;
  row->addWidget(number);
  row->addWidget(pass, 1);
  form.addRow(caption, row);
  return number;
}

} // namespace irscope
