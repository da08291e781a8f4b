#include "views/problems/ProblemsPane.h"

#include "views/chrome/ElidedLabel.h"
#include "views/problems/StepFigures.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <QtWidgets>

namespace irscope {
namespace {

enum Column : std::uint8_t { TitleColumn, ChangeColumn, LineColumn };

QTreeWidgetItem* makeRow(const Problem& problem) {
  const bool isRemoved = problem.change == Problem::Change::Removed;
  const QString change = isRemoved ? "− removed" : problem.change == Problem::Change::Added ? "+ added" : "";
  auto* row = new QTreeWidgetItem({problem.title, change, QString::number(problem.line)});
  row->setToolTip(TitleColumn, asRichText(problem.title));
  row->setData(TitleColumn, Qt::AccessibleTextRole, QString(nameOf(problem.severity)) + ": " + problem.title);
  row->setTextAlignment(LineColumn, Qt::AlignRight | Qt::AlignVCenter);
  if (isRemoved) {
    QFont font;
    font.setStrikeOut(true);
    row->setFont(TitleColumn, font);
  }
  return row;
}

} // namespace

ProblemsPane::ProblemsPane(QWidget* parent)
    : QWidget(parent), m_bar(new QHBoxLayout), m_verdict(new QLabel), m_figures(new ElidedLabel("problems.figures")),
      m_rows(new QTreeWidget), m_explanation(new QPlainTextEdit), m_steps(new StepFigures) {
  QFont bold;
  bold.setBold(true);
  m_verdict->setObjectName("problems.verdict");
  m_verdict->setTextFormat(Qt::PlainText);
  m_verdict->setFont(bold);
  m_verdict->setMinimumWidth(1);
  m_bar->setContentsMargins(8, 3, 4, 3);
  m_bar->setSpacing(8);
  m_bar->addWidget(m_verdict);
  m_bar->addWidget(m_figures, 1);

  m_rows->setObjectName("problems.list");
  m_rows->setAccessibleName("Problems");
  m_rows->setHeaderLabels({"Problem", "By this step", "Line"});
  m_rows->setRootIsDecorated(false);
  m_rows->setUniformRowHeights(true);
  m_rows->setContextMenuPolicy(Qt::ActionsContextMenu);
  m_rows->header()->setStretchLastSection(false);
  m_rows->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  m_rows->header()->setSectionResizeMode(TitleColumn, QHeaderView::Stretch);
  m_explanation->setObjectName("problems.explanation");
  m_explanation->setAccessibleName("Explanation of the problem");
  m_explanation->setReadOnly(true);
  m_explanation->setTabChangesFocus(true);
  m_steps->setObjectName("problems.steps");
  m_steps->hide();
  setFocusProxy(m_rows);

  auto* problems = new QSplitter(Qt::Vertical);
  problems->addWidget(m_rows);
  problems->addWidget(m_explanation);
  problems->setSizes({600, 400});
  auto* parts = new QSplitter;
  parts->addWidget(problems);
  parts->addWidget(m_steps);
  parts->setSizes({4500, 5500});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(m_bar);
  layout->addWidget(parts, 1);

  connect(m_rows, &QTreeWidget::currentItemChanged, this, [this] {
    setRemark({});
    Q_EMIT currentProblemChanged();
  });
  connect(m_rows, &QTreeWidget::itemSelectionChanged, this, &ProblemsPane::pickCurrent);
  for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
    connect(m_rows, signal, this, &ProblemsPane::pickCurrent);
}

void ProblemsPane::setProblems(ProblemList list) {
  const QSignalBlocker quiet(m_rows);
  m_rows->clear();
  m_list = std::move(list);
  QList<QTreeWidgetItem*> rows;
  for (const Problem& problem : m_list.problems) rows << makeRow(problem);
  m_rows->addTopLevelItems(rows);
  m_rows->setColumnHidden(ChangeColumn, std::ranges::all_of(m_list.problems, [](const Problem& problem) {
                            return problem.change == Problem::Change::None;
                          }));
  m_rows->setCurrentItem(m_rows->topLevelItem(0), TitleColumn, QItemSelectionModel::NoUpdate);
  m_verdict->setText(m_list.verdict);
  m_figures->setText(m_list.figures);
  m_figures->setToolTip(asRichText(m_list.figures));
  m_explanation->setPlaceholderText("Faults in the text, and the races, deadlocks and broken limits of NPU schedules, "
                                    "are listed and explained here.");
  paintSigns();
  setRemark({});
  Q_EMIT currentProblemChanged();
}

const Problem* ProblemsPane::currentProblem() const {
  const int row = m_rows->currentIndex().row();
  return row < 0 ? nullptr : &m_list.problems[row];
}

void ProblemsPane::pickNeighbour(int direction) {
  const int count = m_rows->topLevelItemCount();
  if (count == 0) return;
  // The first problem is explained from the outset, but has yet to be picked.
  const int step = m_rows->selectedItems().empty() ? std::min(direction, 0) : direction;
  m_rows->setCurrentItem(m_rows->topLevelItem((std::max(m_rows->currentIndex().row(), 0) + step + count) % count));
  pickCurrent();
}

void ProblemsPane::pickCurrent() {
  if (!m_rows->selectedItems().empty())
    Q_EMIT problemPicked(m_list.problems[m_rows->indexOfTopLevelItem(m_rows->selectedItems().front())]);
}

void ProblemsPane::setRemark(const QString& remark) {
  const Problem* problem = currentProblem();
  m_explanation->setPlainText(problem ? problem->message + (remark.isEmpty() ? "" : "\n" + remark) : "");
}

void ProblemsPane::addButton(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  m_bar->addWidget(button);
  m_rows->addAction(action);
}

void ProblemsPane::paintSigns() {
  const Theme& theme = Theme::of(palette());
  const std::array tones{theme.text, theme.ok, theme.warning, theme.error};
  QPalette colours;
  colours.setColor(QPalette::WindowText, tones[static_cast<std::size_t>(m_list.tone)]);
  m_verdict->setPalette(colours);
  const std::array icons{severityIcon(Severity::Error, palette()), severityIcon(Severity::Warning, palette()),
                         severityIcon(Severity::Note, palette())};
  for (int row = 0; row < m_rows->topLevelItemCount(); ++row)
    m_rows->topLevelItem(row)->setIcon(TitleColumn, icons[static_cast<std::size_t>(m_list.problems[row].severity)]);
}

void ProblemsPane::showEvent(QShowEvent*) { Q_EMIT shown(); }

void ProblemsPane::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) paintSigns();
}

} // namespace irscope
