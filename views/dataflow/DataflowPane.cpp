#include "views/dataflow/DataflowPane.h"

#include "views/canvas/Canvas.h"
#include "views/chrome/ElidedLabel.h"
#include "views/support/Strings.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>

namespace irscope {
namespace {

/// The entries before this one are the values of Reach.
constexpr int controlFlowEntry = 4;

QAction* addButton(QToolBar& bar, const QString& name, const QString& text, const QString& tip) {
  QAction* action = bar.addAction(text);
  action->setObjectName(name);
  action->setToolTip(tip);
  bar.widgetForAction(action)->setFocusPolicy(Qt::TabFocus);
  return action;
}

} // namespace

DataflowPane::DataflowPane(QWidget* parent)
    : QWidget(parent), m_canvas(new Canvas), m_subject(new QComboBox), m_status(new ElidedLabel("dataflow-status")) {
  m_canvas->setObjectName("dataflow-canvas");
  m_canvas->setAccessibleName("Dataflow or control flow graph");
  setFocusProxy(m_canvas);

  auto* bar = new QToolBar;
  m_subject->setObjectName("dataflow-subject");
  m_subject->setAccessibleName("What to draw");
  m_subject->addItems({"All dataflow", "Around the selection", "Producers of the selection",
                       "Consumers of the selection", "Control flow"});
  bar->addWidget(m_subject);
  connect(m_subject, &QComboBox::currentIndexChanged, this, [this](int entry) {
    m_constants->setVisible(entry != controlFlowEntry);
    m_layers->setVisible(entry == 0);
    m_changes->setVisible(entry == 0);
    Q_EMIT choicesChanged();
  });
  const auto addSwitch = [&](const QString& name, const QString& text, const QString& tip, bool on) {
    QAction* action = addButton(*bar, name, text, tip);
    action->setCheckable(true);
    action->setChecked(on);
    connect(action, &QAction::toggled, this, &DataflowPane::choicesChanged);
    return action;
  };
  m_changes = addSwitch("dataflow-changes", "Changes",
                        "Draw the ops that the step added, removed and changed in one graph", false);
  m_layers = addSwitch("dataflow-layers", "Layers", "Group ops by the layer that their location names", true);
  m_constants = addSwitch("dataflow-constants", "Constants", "Draw constants too", false);
  m_down = addSwitch("dataflow-down", "Top Down", "Lay the graph out from top to bottom", false);
  connect(addButton(*bar, "dataflow-more", "Show More", "Draw more of the graph"), &QAction::triggered, this,
          &DataflowPane::moreRequested);

  auto* search = new QLineEdit;
  search->setObjectName("dataflow-search");
  search->setAccessibleName("Find an op in the graph");
  search->setPlaceholderText("Find op or layer");
  search->setMaximumWidth(180);
  bar->addWidget(search);
  connect(search, &QLineEdit::returnPressed, this, [this, search] { Q_EMIT searchRequested(search->text()); });

  m_status->setForegroundRole(QPalette::PlaceholderText);
  auto* top = new QHBoxLayout;
  top->addWidget(bar);
  top->addWidget(m_status, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(top);
  layout->addWidget(m_canvas, 1);
}

DataflowPane::Choices DataflowPane::choices() const {
  const bool isControlFlow = m_subject->currentIndex() == controlFlowEntry;
  const Reach reach = isControlFlow ? Reach::Everything : idAt<Reach>(m_subject->currentIndex());
  return {isControlFlow,
          reach,
          m_constants->isChecked(),
          m_layers->isChecked(),
          m_changes->isChecked() && m_changes->isEnabled() && m_subject->currentIndex() == 0,
          m_down->isChecked()};
}

void DataflowPane::choose(bool isControlFlow, Reach reach) {
  const int entry = isControlFlow ? controlFlowEntry : static_cast<int>(reach);
  if (entry == m_subject->currentIndex()) return Q_EMIT choicesChanged();
  m_subject->setCurrentIndex(entry);
}

void DataflowPane::setStatus(const QString& text) {
  m_status->setText(text);
  m_status->setToolTip(text.isEmpty() ? text : asRichText(text));
}
void DataflowPane::setCanShowChanges(bool can) { m_changes->setEnabled(can); }

void DataflowPane::showEvent(QShowEvent* event) {
  QWidget::showEvent(event);
  Q_EMIT shown();
}

} // namespace irscope
