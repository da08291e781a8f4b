#include "views/problems/StepFigures.h"

#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <QtWidgets>

namespace irscope {
namespace {

enum Column : std::uint8_t {
  StepColumn,
  VerdictColumn,
  ChangesColumn,
  TasksColumn,
  BarriersColumn,
  DmaColumn,
  PeakColumn
};

StepId stepOf(const QTreeWidgetItem& item) { return idAt<StepId>(item.data(StepColumn, Qt::UserRole).toUInt()); }

void showChanges(QTreeWidgetItem& item, const npu::StepSummary& summary) {
  constexpr std::size_t mostInTip = 10;
  QStringList counts;
  QStringList titles;
  for (const auto& [sign, faults] :
       {std::pair(QString("+"), &summary.added), std::pair(QString("−"), &summary.removed)}) {
    if (!faults->empty()) counts << sign + QString::number(faults->size());
    for (const auto& fault : std::span(*faults).first(std::min(faults->size(), mostInTip)))
      titles << sign + " " + toQString(fault.title);
  }
  item.setText(ChangesColumn, counts.join(' '));
  if (!titles.empty()) item.setToolTip(ChangesColumn, asRichText(titles.join('\n')));
}

} // namespace

QIcon severityIcon(Severity severity, const QPalette& palette) {
  const Theme& theme = Theme::of(palette);
  QPixmap pixmap(48, 48);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  if (severity == Severity::Error) {
    painter.setBrush(theme.error);
    painter.drawEllipse(4, 4, 40, 40);
    painter.setPen(QPen(theme.background, 6, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(QList<QLine>{{16, 16, 32, 32}, {32, 16, 16, 32}});
  } else if (severity == Severity::Warning) {
    painter.setBrush(theme.warning);
    painter.drawPolygon(QPolygon({{24, 3}, {47, 43}, {1, 43}}));
    painter.setPen(QPen(theme.background, 5, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(QList<QLine>{{24, 18, 24, 28}, {24, 36, 24, 37}});
  } else {
    painter.setPen(QPen(theme.faintText, 4, Qt::SolidLine, Qt::RoundCap));
    painter.drawEllipse(6, 6, 36, 36);
    painter.drawLines(QList<QLine>{{24, 15, 24, 16}, {24, 23, 24, 33}});
  }
  return pixmap;
}

StepFigures::StepFigures(QWidget* parent) : QTreeWidget(parent) {
  setAccessibleName("Verdict and figures of each step");
  setHeaderLabels({"Step", "Verdict", "Findings", "Tasks", "Barriers", "DMA bytes", "CMX peak"});
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  header()->setResizeContentsPrecision(100);
  header()->setMinimumSectionSize(fontMetrics().averageCharWidth() * 10);
  for (int column = TasksColumn; column <= PeakColumn; ++column)
    headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
  connect(this, &QTreeWidget::itemSelectionChanged, this, [this] {
    if (!selectedItems().empty()) Q_EMIT stepRequested(stepOf(*selectedItems().front()));
  });
  for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
    connect(this, signal, this, [this](QTreeWidgetItem* item) { Q_EMIT stepRequested(stepOf(*item)); });
}

void StepFigures::extend(const Trace& trace, const npu::TraceCheck& check) {
  for (const auto& summary : check.steps().subspan(topLevelItemCount())) {
    auto* item = new QTreeWidgetItem;
    const Step step = summary->step == StepId::Input ? Step{.pass = "Input"} : trace.step(summary->step);
    const QString number = summary->step == StepId::Input ? "" : QString::number(indexOf(summary->step)) + "  ";
    item->setText(StepColumn, number + toQString(step.shortName()));
    item->setData(StepColumn, Qt::UserRole, indexOf(summary->step));
    item->setText(VerdictColumn,
                  summary->verdict == npu::Verdict::NothingToCheck ? "no tasks" : toQString(nameOf(summary->verdict)));
    if (summary->verdict == npu::Verdict::Faulty)
      item->setIcon(VerdictColumn, severityIcon(Severity::Error, palette()));
    item->setSizeHint(ChangesColumn, {0, fontMetrics().height() + 4});
    showChanges(*item, *summary);
    const auto [tasks, barriers, dmaBytes, cmxPeak] = summary->totals;
    for (int column = TasksColumn; const std::uint64_t figure : {tasks, barriers, dmaBytes, cmxPeak}) {
      item->setText(column, figure == 0 ? "–" : toQString(llvm::formatv("{0:N}", figure).str()));
      item->setTextAlignment(column++, Qt::AlignRight | Qt::AlignVCenter);
    }
    addTopLevelItem(item);
  }
}

void StepFigures::setCurrentStep(StepId step) {
  const QSignalBlocker quiet(this);
  const auto rows = std::views::iota(0, topLevelItemCount());
  const auto row = std::ranges::find(rows, step, [this](int index) { return stepOf(*topLevelItem(index)); });
  setCurrentItem(row == rows.end() ? nullptr : topLevelItem(*row));
}

} // namespace irscope
