#include "views/steps/StepsPane.h"

#include "ir_model/find/Counting.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <QtWidgets>

namespace irscope {
namespace {

constexpr int cellMargin = 3;
constexpr int markWidth = 14;
constexpr int indentPerLevel = 12;

/// Each result has a shape of its own, so that colour is never the only sign.
void paintMark(QPainter& painter, QPointF centre, const Step& step, const Theme& theme) {
  const auto circle = [&](const QPen& pen, const QBrush& brush, double radius) {
    painter.setPen(pen);
    painter.setBrush(brush);
    painter.drawEllipse(centre, radius, radius);
  };
  if (step.failed) {
    painter.setPen(QPen(theme.error, 2.2, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(centre + QPointF(-3.5, -3.5), centre + QPointF(3.5, 3.5));
    painter.drawLine(centre + QPointF(-3.5, 3.5), centre + QPointF(3.5, -3.5));
  } else if (!step.changed) {
    circle(QPen(theme.faintText, 1.2), Qt::NoBrush, 3.5);
  } else if (!*step.changed) {
    circle(Qt::NoPen, theme.faintText, 1.3);
  } else if (step.sincePreviousDump) {
    circle(QPen(theme.accent, 1.2), Qt::NoBrush, 3.5);
    painter.setBrush(theme.accent);
    painter.drawPie(QRectF(centre - QPointF(3.5, 3.5), QSizeF(7, 7)), 90 * 16, 180 * 16);
  } else {
    circle(Qt::NoPen, theme.accent, 4);
  }
}

class StepDelegate : public QStyledItemDelegate {
public:
  StepDelegate(const StepsModel& model, QObject* parent) : QStyledItemDelegate(parent), m_model(model) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Theme& theme = Theme::of(option.palette);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setFont(option.font);
    if (option.state & QStyle::State_Selected) painter->fillRect(option.rect, theme.selectionFill);
    QRect line = option.rect.adjusted(cellMargin, 2, -cellMargin, -2);
    const bool hasTwoLines = line.height() >= 2 * option.fontMetrics.height();
    if (hasTwoLines && m_model.stepAt(index.row()) != StepId::Input) line.setHeight(option.fontMetrics.height());
    if (index.column() == StepsModel::Pass) {
      paintPass(*painter, line, index, hasTwoLines, theme);
    } else {
      const bool isCount = index.column() == StepsModel::Ops && m_model.opCountChangeAt(index.row()).value_or(0) != 0;
      painter->setPen(isCount ? theme.text : theme.faintText);
      painter->drawText(line, Qt::AlignRight | Qt::AlignVCenter, index.data().toString());
    }
    painter->restore();
  }

private:
  void paintPass(QPainter& painter, QRect line, const QModelIndex& index, bool hasTwoLines, const Theme& theme) const {
    const QFontMetrics metrics = painter.fontMetrics();
    const auto write = [&](const QString& text, const QColor& colour, int width) {
      const QString shown = metrics.elidedText(text, Qt::ElideMiddle, width);
      painter.setPen(colour);
      painter.drawText(line, Qt::AlignLeft | Qt::AlignVCenter | Qt::TextSingleLine, shown);
      return metrics.horizontalAdvance(shown + ' ');
    };
    const StepId id = m_model.stepAt(index.row());
    const Step step = id == StepId::Input ? Step{} : m_model.trace()->step(id);
    line.setLeft(line.left() + indentPerLevel * static_cast<int>(std::min(step.depth, 6U)));
    if (id != StepId::Input) paintMark(painter, QPointF(line.left() + 4, line.center().y() + 1), step, theme);
    line.setLeft(line.left() + markWidth);

    const QString scope = innerScopeOf(step);
    const QColor colour = step.failed ? theme.error : step.changed == false ? theme.faintText : theme.text;
    const int titleWidth = write(index.data().toString(), colour, line.width());
    if (!hasTwoLines) {
      line.setLeft(line.left() + titleWidth);
      write(scope, theme.faintText, line.width());
    } else if (id != StepId::Input) {
      line.translate(0, line.height());
      QFont small = painter.font();
      small.setPointSizeF(small.pointSizeF() * 0.9);
      painter.setFont(small);
      const QString time = index.siblingAtColumn(StepsModel::Time).data().toString();
      write(scope.isEmpty() ? "module" : scope, theme.faintText, line.width() - metrics.horizontalAdvance(time));
      painter.drawText(line, Qt::AlignRight | Qt::AlignVCenter, time);
    }
  }

  const StepsModel& m_model;
};

} // namespace

StepsPane::StepsPane(QWidget* parent)
    : QWidget(parent), m_model(new StepsModel(this)), m_words(new QLineEdit),
      m_hideUnchanged(new QCheckBox("Hide no-ops")), m_list(new QTableView), m_summary(new QLabel),
      m_chooseInput(new QPushButton("Choose the Input File…")), m_countSoon(new QTimer(this)) {
  m_words->setObjectName("steps-filter");
  m_words->setAccessibleName("Filter steps");
  m_words->setPlaceholderText("Pass or function");
  m_words->setClearButtonEnabled(true);
  m_hideUnchanged->setObjectName("steps-hide-unchanged");
  m_hideUnchanged->setToolTip("Hide the steps that changed nothing");
  m_summary->setObjectName("steps-summary");
  m_summary->setTextFormat(Qt::PlainText);
  m_summary->setWordWrap(true);
  m_summary->setMargin(cellMargin);
  m_chooseInput->setToolTip(
      "The log starts after its first pass. The file that the run started from supplies the IR before it.");
  m_countSoon->setSingleShot(true);
  buildList();

  auto* filters = new QHBoxLayout;
  filters->setContentsMargins(cellMargin, cellMargin, cellMargin, cellMargin);
  filters->setSpacing(6);
  filters->addWidget(m_words, 1);
  filters->addWidget(m_hideUnchanged);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(filters);
  layout->addWidget(m_list, 1);
  layout->addWidget(m_summary);
  layout->addWidget(m_chooseInput);
  setFocusProxy(m_list);

  connectWidgets();
  showState();
}

void StepsPane::buildList() {
  m_list->setObjectName("steps-list");
  m_list->setAccessibleName("Steps");
  m_list->setModel(m_model);
  m_list->setItemDelegate(new StepDelegate(*m_model, m_list));
  m_list->setSelectionBehavior(QAbstractItemView::SelectRows);
  m_list->setSelectionMode(QAbstractItemView::SingleSelection);
  m_list->setTabKeyNavigation(false);
  m_list->setShowGrid(false);
  m_list->setFrameShape(QFrame::NoFrame);
  m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  m_list->verticalHeader()->hide();
  m_list->verticalHeader()->setMinimumSectionSize(1);
  QHeaderView* header = m_list->horizontalHeader();
  header->setHighlightSections(false);
  header->setSectionsClickable(false);
  header->setMinimumSectionSize(1);
  header->setDefaultSectionSize(1);
  header->setSectionResizeMode(QHeaderView::Fixed);
  header->setSectionResizeMode(StepsModel::Pass, QHeaderView::Stretch);
}

void StepsPane::connectWidgets() {
  connect(m_words, &QLineEdit::textChanged, this, &StepsPane::applyFilter);
  connect(m_words, &QLineEdit::returnPressed, m_list, qOverload<>(&QWidget::setFocus));
  connect(m_hideUnchanged, &QCheckBox::toggled, this, &StepsPane::applyFilter);
  connect(m_chooseInput, &QPushButton::clicked, this, &StepsPane::inputFileRequested);
  connect(m_list->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
    if (!m_isSelecting && index.isValid()) Q_EMIT stepRequested(m_model->stepAt(index.row()));
  });
  // A comparison leaves the current row as it is, and a click on it leads back.
  connect(m_list, &QTableView::activated, this,
          [this](const QModelIndex& index) { Q_EMIT stepRequested(m_model->stepAt(index.row())); });
  connect(m_countSoon, &QTimer::timeout, this, &StepsPane::countVisibleRows);
  connect(m_list->verticalScrollBar(), &QScrollBar::valueChanged, m_countSoon, [this] {
    fitColumns();
    m_countSoon->start(50);
  });
  connect(m_list->verticalScrollBar(), &QScrollBar::rangeChanged, m_countSoon, [this] { m_countSoon->start(50); });
}

void StepsPane::setTrace(TracePtr trace) {
  m_counting.cancel();
  m_opCounts = trace ? std::make_shared<OpCountChanges>(trace) : nullptr;
  m_current = StepId::Input;
  m_model->setTrace(std::move(trace));
  for (const int column : {StepsModel::Number, StepsModel::Ops, StepsModel::Time}) m_list->setColumnWidth(column, 1);
  selectCurrent();
  showState();
}

void StepsPane::refresh() {
  {
    const QScopedValueRollback guard(m_isSelecting, true);
    m_model->refresh();
  }
  // The user may be scrolling through a log that is still growing.
  if (!m_list->currentIndex().isValid() || m_model->stepAt(m_list->currentIndex().row()) != m_current) selectCurrent();
  showState();
}

void StepsPane::setCurrentStep(StepId step) {
  m_current = step;
  selectCurrent();
  showState();
}

StepFilter StepsPane::filter() const { return {m_words->text(), m_hideUnchanged->isChecked()}; }

void StepsPane::setFilter(const StepFilter& filter) {
  m_words->setText(filter.words);
  m_hideUnchanged->setChecked(filter.hidesUnchanged);
}

void StepsPane::requestNeighbour(int direction) {
  const int row = m_model->rowOf(m_current) + direction;
  if (row >= 0 && row < m_model->rowCount()) Q_EMIT stepRequested(m_model->stepAt(row));
}

void StepsPane::applyFilter() {
  m_model->setFilter(filter());
  selectCurrent();
  showState();
}

void StepsPane::selectCurrent() {
  const QScopedValueRollback guard(m_isSelecting, true);
  m_model->keep(m_current);
  const QModelIndex index = m_model->index(m_model->rowOf(m_current), StepsModel::Pass);
  m_list->setCurrentIndex(index);
  m_list->scrollTo(index);
}

QString StepsPane::summary() const {
  if (!m_model->trace()) return "Open a pass log, or run a pipeline, to see its steps.";
  const std::uint32_t count = m_model->trace()->stepCount();
  if (count == 0) return "No steps yet. Run a pipeline on this IR, or open a pass log.";
  const QLocale locale;
  QString text = locale.toString(count) + (count == 1 ? " step" : " steps");
  if (const auto listed = static_cast<std::uint32_t>(m_model->rowCount() - 1); listed < count)
    text = locale.toString(listed) + " of " + text;
  text += ", " + locale.toString(m_model->changedCount()) + " with changes";
  if (m_model->failedCount() > 0) text += ", " + locale.toString(m_model->failedCount()) + " failed";
  if (m_current == StepId::Input || indexOf(m_current) > count) return text;
  if (const Step step = m_model->trace()->step(m_current); step.sincePreviousDump && step.changed != false)
    text += QString("\nStep %1 shows what changed since the previous dump.").arg(indexOf(m_current));
  return text;
}

/// The figures take only the room that they have needed so far, and leave the rest to the names of passes.
void StepsPane::fitColumns() {
  const auto [first, last] = visibleRows();
  for (const int column : {StepsModel::Number, StepsModel::Ops, StepsModel::Time}) {
    int width =
        fontMetrics().horizontalAdvance(m_model->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString()) + 4;
    for (int row = first; row <= last; ++row)
      width = std::max(width, fontMetrics().horizontalAdvance(m_model->index(row, column).data().toString()));
    if (width + 2 * cellMargin > m_list->columnWidth(column)) m_list->setColumnWidth(column, width + 2 * cellMargin);
  }
}

std::pair<int, int> StepsPane::visibleRows() const {
  const int last = m_list->rowAt(m_list->viewport()->height() - 1);
  return {std::max(m_list->rowAt(0), 0), last < 0 ? m_model->rowCount() - 1 : last};
}

void StepsPane::showState() {
  const TracePtr& trace = m_model->trace();
  m_summary->setText(summary());
  const StepId first = idAt<StepId>(1);
  m_chooseInput->setVisible(trace && trace->stepCount() > 0 && m_current <= first && trace->step(first).line > 0 &&
                            !trace->coveredFingerprint(first, Side::Before));
  arrangeRows();
  if (!m_countSoon->isActive()) m_countSoon->start(50);
}

/// In a narrow pane a pass, its function and its time do not fit on one line.
void StepsPane::arrangeRows() {
  const int roomForOneLine = fontMetrics().averageCharWidth() * (m_model->hasTimes() ? 64 : 54);
  const bool hasTwoLines = m_model->hasInnerScopes() && width() < roomForOneLine;
  const int height = fontMetrics().height() * (hasTwoLines ? 2 : 1) + 4;
  m_list->setColumnHidden(StepsModel::Time, hasTwoLines || !m_model->hasTimes());
  if (m_list->verticalHeader()->defaultSectionSize() != height) {
    m_list->verticalHeader()->setDefaultSectionSize(height);
    m_list->scrollTo(m_list->currentIndex());
  }
  fitColumns();
}

void StepsPane::resizeEvent(QResizeEvent*) { arrangeRows(); }

/// One step at a time, so that counting never takes more than one thread from the panes that the user waits for.
void StepsPane::countVisibleRows() {
  fitColumns();
  if (m_counting.isRunning()) return;
  const auto [first, last] = visibleRows();
  for (int row = first; row <= last; ++row) {
    if (!m_model->lacksOpCountChange(row)) continue;
    const StepId step = m_model->stepAt(row);
    m_counting.start([counts = m_opCounts, step](const std::stop_token&) { return counts->of(step); },
                     [this, step](std::optional<std::int64_t> change) {
                       m_model->setOpCountChange(step, change);
                       countVisibleRows();
                     });
    return;
  }
}

} // namespace irscope
