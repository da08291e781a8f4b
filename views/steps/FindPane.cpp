#include "views/steps/FindPane.h"

#include "views/steps/DialectChart.h"
#include "views/steps/StepsModel.h"
#include "views/support/Strings.h"

#include <QtWidgets>

namespace irscope {

class FindPane::Results : public QAbstractTableModel {
public:
  enum Column : std::uint8_t { Number, Change, Count, Pass, ColumnCount };

  using QAbstractTableModel::QAbstractTableModel;

  void set(TracePtr trace, std::vector<CountChange> changes) {
    beginResetModel();
    m_trace = std::move(trace);
    m_changes = std::move(changes);
    endResetModel();
  }
  const CountChange& changeAt(int row) const { return m_changes[row]; }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(m_changes.size());
  }
  int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : ColumnCount; }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    static const std::array<QString, ColumnCount> titles{"Step", "Change", "Matches", "Pass"};
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles[section] : QVariant();
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (role == Qt::ToolTipRole) return asRichText(passText(m_changes[index.row()].step));
    if (role != Qt::DisplayRole) return {};
    const CountChange& change = m_changes[index.row()];
    const QLocale locale;
    switch (index.column()) {
    case Number: return QString::number(indexOf(change.step));
    case Change: return change.verb();
    case Count:
      return (change.before ? locale.toString(qulonglong{*change.before}) + " → " : "") +
             locale.toString(qulonglong{change.after});
    default: return passText(change.step);
    }
  }

private:
  QString passText(StepId id) const {
    if (id == StepId::Input) return "Input";
    const Step step = m_trace->step(id);
    return stepTitle(step) + (step.scope.empty() ? "" : " on " + toQString(step.scope)) +
           (step.sincePreviousDump ? ", since the previous dump" : "");
  }

  TracePtr m_trace;
  std::vector<CountChange> m_changes;
};

FindPane::FindPane(QWidget* parent)
    : QWidget(parent), m_kind(new QComboBox), m_text(new QLineEdit), m_results(new Results(this)),
      m_list(new QTableView), m_status(new QLabel), m_chart(new DialectChart) {
  m_kind->setObjectName("find-kind");
  m_kind->setAccessibleName("What to search for");
  m_kind->addItems({"Op name", "Text or type", "Regex"}); // In the order of PatternKind.
  m_text->setObjectName("find-text");
  m_text->setAccessibleName("Search through all steps");
  m_text->setClearButtonEnabled(true);
  m_status->setObjectName("find-status");
  m_status->setTextFormat(Qt::PlainText);
  m_status->setWordWrap(true);
  m_chart->setObjectName("find-chart");
  m_list->setObjectName("find-results");
  m_list->setAccessibleName("Steps at which the number of matches changes");
  m_list->setModel(m_results);
  m_list->setSelectionBehavior(QAbstractItemView::SelectRows);
  m_list->setSelectionMode(QAbstractItemView::SingleSelection);
  m_list->setTabKeyNavigation(false);
  m_list->setShowGrid(false);
  m_list->setWordWrap(false);
  m_list->verticalHeader()->hide();
  m_list->verticalHeader()->setMinimumSectionSize(1);
  m_list->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 5);
  m_list->horizontalHeader()->setStretchLastSection(true);
  m_list->horizontalHeader()->setHighlightSections(false);
  m_list->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);

  auto* search = new QWidget;
  auto* grid = new QGridLayout(search);
  grid->setContentsMargins(4, 4, 4, 4);
  grid->setSpacing(4);
  grid->addWidget(m_kind, 0, 0);
  grid->addWidget(m_text, 0, 1);
  grid->addWidget(m_list, 1, 0, 1, 2);
  grid->addWidget(m_status, 2, 0, 1, 2);
  auto* splitter = new QSplitter;
  splitter->addWidget(search);
  splitter->addWidget(m_chart);
  splitter->setSizes({2000, 3000});
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(splitter);
  setFocusProxy(m_text);

  const auto request = [this] {
    Q_EMIT searchRequested(static_cast<PatternKind>(m_kind->currentIndex()), m_text->text());
  };
  const auto showExample = [this] {
    static const std::array<QString, 3> examples{"memref.copy, or linalg.*", "tensor<8x16xf32>", R"(x(f16|bf16)>)"};
    m_text->setPlaceholderText(examples[m_kind->currentIndex()]);
  };
  showExample();
  connect(m_text, &QLineEdit::returnPressed, this, request);
  connect(m_text, &QLineEdit::textChanged, this, [request](const QString& text) {
    if (text.isEmpty()) request();
  });
  connect(m_kind, &QComboBox::currentIndexChanged, this, showExample);
  connect(m_kind, &QComboBox::activated, this, request);
  const auto goToRow = [this](const QModelIndex& index) {
    if (index.isValid()) Q_EMIT changePicked(m_results->changeAt(index.row()));
  };
  connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [goToRow](const QItemSelection& rows) { goToRow(rows.indexes().value(0)); });
  connect(m_list, &QTableView::activated, this, goToRow);
  connect(m_chart, &DialectChart::stepRequested, this, &FindPane::stepRequested);
}

void FindPane::startSearch(const QString& opName) {
  if (!opName.isEmpty()) {
    m_kind->setCurrentIndex(static_cast<int>(PatternKind::OpName));
    m_text->setText(opName);
    Q_EMIT searchRequested(PatternKind::OpName, opName);
  }
  m_text->setFocus();
  m_text->selectAll();
}

void FindPane::setMatches(TracePtr trace, Matches matches) {
  std::vector<StepId> steps;
  for (const CountChange& change : matches.changes)
    if (change.before) steps.push_back(change.step);
  const QString atEnd = QLocale().toString(qulonglong{matches.atEnd.value_or(0)}) + " at the end.";
  if (matches.changes.empty() && matches.atEnd.value_or(0) == 0)
    m_status->setText("No match at any step.");
  else if (steps.empty())
    m_status->setText("No step changes the number of matches; " + atEnd);
  else
    m_status->setText(
        QString("The number changes at %L1 %2; ").arg(steps.size()).arg(steps.size() == 1 ? "step" : "steps") + atEnd);
  m_chart->setMarkedSteps(std::move(steps));
  m_results->set(std::move(trace), std::move(matches.changes));
  for (const int column : {Results::Number, Results::Change, Results::Count}) m_list->resizeColumnToContents(column);
}

void FindPane::setMessage(const QString& message) {
  m_results->set(nullptr, {});
  m_chart->setMarkedSteps({});
  m_status->setText(message);
}

void FindPane::showEvent(QShowEvent*) { Q_EMIT shown(); }

} // namespace irscope
