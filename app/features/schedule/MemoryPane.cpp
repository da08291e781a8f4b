#include "app/features/schedule/SchedulePane.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/schedule/BufferTable.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

class MemoryPane final : public SchedulePane {
public:
  explicit MemoryPane(Workbench& workbench);

private:
  Painter painter() override;
  void scheduleChanged() override;
  void selectionChanged() override;

  void addTable();
  void fillTable();
  void showPeak();
  void selectInTable();
  void describePoint(Side side, std::optional<QPointF> point);
  QString chosenMemory() const { return m_memory->currentIndex() > 0 ? m_memory->currentText() : QString(); }

  QComboBox* m_memory;
  QComboBox* m_colouring;
  QToolButton* m_tableToggle;
  QToolButton* m_peakToggle;
  QTableView* m_table = new QTableView;
  BufferTable* m_buffers = new BufferTable(this);
  bool m_showsAllTiles = false; ///< By the user's choice. A pane is too short for that to be the default.
  bool m_followingSelection = false;
  LatestJob m_describing;
};

MemoryPane::MemoryPane(Workbench& workbench)
    : SchedulePane(workbench, "cmx", "CMX", "CMX Map"), m_memory(addChoice("memory", "Memory", {"All tiles"})),
      m_colouring(addChoice("colouring", "Colour of buffers", {"By engine", "By layer"})),
      m_tableToggle(addToggle("show-table", "Table", "List the buffers in a sortable table")),
      m_peakToggle(addToggle("peak", "Peak", "Select and list the buffers that are live when the most bytes are")) {
  addTable();
  connect(&m_session, &Session::opened, this, [this] {
    const QSignalBlocker quietly(m_memory);
    m_memory->setCurrentIndex(0);
    m_showsAllTiles = false;
  });
  connect(m_memory, &QComboBox::currentIndexChanged, this, [this](int choice) {
    m_showsAllTiles = choice == 0;
    fillTable();
    redraw(Canvas::View::Reset);
  });
  connect(m_peakToggle, &QToolButton::toggled, this, &MemoryPane::showPeak);
  connect(m_colouring, &QComboBox::currentIndexChanged, this, [this] { redraw(Canvas::View::Keep); });
  for (const Side side : {Side::Before, Side::After}) {
    Canvas& canvas = canvasOn(side);
    connect(&canvas, &Canvas::activated, &canvas, &Canvas::zoomToSelection);
    connect(&canvas, &Canvas::hovered, this,
            [this, side](std::optional<QPointF> point) { describePoint(side, point); });
    // For those who have no pointer to rest on the map.
    connect(&canvas, &Canvas::picked, this, [this, side](const Pick& pick) {
      const PicturePtr& picture = canvasOn(side).picture();
      if (const std::optional<QRectF> place = picture && !underMouse() ? picture->locate(pick.subject) : std::nullopt)
        describePoint(side, QPointF(place->left(), place->center().y()));
    });
  }
}

void MemoryPane::addTable() {
  m_table->setObjectName("cmx.table");
  m_table->setAccessibleName("Buffers");
  m_table->setModel(m_buffers);
  m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
  m_table->setSelectionMode(QAbstractItemView::SingleSelection);
  m_table->setTabKeyNavigation(false);
  m_table->setShowGrid(false);
  m_table->setWordWrap(false);
  m_table->verticalHeader()->hide();
  m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
  m_table->horizontalHeader()->setResizeContentsPrecision(50);
  m_table->horizontalHeader()->setMaximumSectionSize(180);
  m_table->horizontalHeader()->setHighlightSections(false);
  m_table->sortByColumn(BufferTable::From, Qt::AscendingOrder);
  m_table->setSortingEnabled(true);
  m_splitter->addWidget(m_table);
  m_splitter->setStretchFactor(2, 1);
  m_table->hide();

  // A header cannot take the keyboard, so Enter sorts by the current column.
  connect(new QShortcut(Qt::Key_Return, m_table, nullptr, nullptr, Qt::WidgetShortcut), &QShortcut::activated, this,
          [this] {
            const QHeaderView& header = *m_table->horizontalHeader();
            const int column =
                m_table->currentIndex().isValid() ? m_table->currentIndex().column() : header.sortIndicatorSection();
            const bool again =
                header.sortIndicatorSection() == column && header.sortIndicatorOrder() == Qt::AscendingOrder;
            m_table->sortByColumn(column, again ? Qt::DescendingOrder : Qt::AscendingOrder);
          });
  connect(m_tableToggle, &QToolButton::toggled, this, [this](bool shown) {
    m_table->setVisible(shown);
    m_splitter->setSizes({width(), width(), width()});
    fillTable();
  });
  connect(m_buffers, &QAbstractItemModel::modelReset, this, [this] {
    m_table->resizeColumnsToContents();
    selectInTable();
  });
  connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& rows) {
    if (rows.empty() || m_followingSelection) return;
    const ScheduleIndex& index = *scheduleOn(leadingSide());
    const npu::BufferId buffer = m_buffers->bufferAt(rows.front().top());
    Selection selection{leadingSide(), {index.schedule.buffer(buffer).op}};
    llvm::append_range(selection.ops, index.userOpsOf({&buffer, 1}));
    m_session.select(std::move(selection));
  });
}

void MemoryPane::fillTable() {
  m_buffers->setSchedule(m_tableToggle->isChecked() ? scheduleOn(leadingSide()) : nullptr, chosenMemory(),
                         m_peakToggle->isChecked());
}

void MemoryPane::showPeak() {
  if (const ScheduleIndexPtr index = scheduleOn(leadingSide()); index && m_peakToggle->isChecked()) {
    m_memory->setCurrentText(memoryToShow({index}, chosenMemory()));
    m_table->sortByColumn(BufferTable::Bytes, Qt::DescendingOrder);
    m_tableToggle->setChecked(true);
    m_session.select({leadingSide(), liveAtFullest(*index, chosenMemory())});
    canvasOn(leadingSide()).zoomToSelection();
  }
  fillTable();
  redraw(Canvas::View::Keep);
}

void MemoryPane::selectInTable() {
  const std::vector<OpId> ops = m_buffers->rowCount() == 0 ? std::vector<OpId>() : m_session.selectedOn(leadingSide());
  const int row = ops.empty() ? -1 : m_buffers->rowOf(ops.front());
  const QScopedValueRollback following(m_followingSelection, true);
  if (row < 0) return m_table->clearSelection();
  const QModelIndex current = m_table->currentIndex();
  // The pieces of a distributed buffer have a row each, and the user may be on any of them.
  if (current.isValid() && m_table->selectionModel()->isSelected(current) &&
      scheduleOn(leadingSide())->schedule.buffer(m_buffers->bufferAt(current.row())).op == ops.front())
    return;
  m_table->setCurrentIndex(m_buffers->index(row, m_table->horizontalHeader()->sortIndicatorSection()));
}

void MemoryPane::selectionChanged() {
  const Side side = leadingSide();
  if (scheduleOn(side) && !m_showsAllTiles)
    m_memory->setCurrentText(memoryToShow({scheduleOn(side), side, m_session.selectedOn(side)}, chosenMemory()));
  redraw(Canvas::View::Keep);
  selectInTable();
}

void MemoryPane::scheduleChanged() {
  m_describing.cancel();
  if (const ScheduleIndexPtr& index = scheduleOn(leadingSide())) {
    const QSignalBlocker quietly(m_memory);
    const QString chosen = chosenMemory();
    const QStringList names = memoryNames(index->schedule);
    const bool hadTiles = m_memory->findText("CMX", Qt::MatchStartsWith) >= 0, hasTiles = !names.filter("CMX").empty();
    m_memory->clear();
    m_memory->addItem(hasTiles ? "All tiles" : "All");
    m_memory->addItems(names);
    // DDR stays only while there is nothing else, so that stepping a pipeline leads on to CMX.
    const bool stays = names.contains(chosen) && (hadTiles || !hasTiles);
    if (!m_showsAllTiles) m_memory->setCurrentText(memoryToShow({index}, stays ? chosen : QString()));
  }
  fillTable();
}

SchedulePane::Painter MemoryPane::painter() {
  const MemoryOptions options{chosenMemory(), static_cast<Colouring>(m_colouring->currentIndex()),
                              m_peakToggle->isChecked()};
  return [options](const ScheduleView& view, const std::stop_token&) { return memorySheet(view, options); };
}

void MemoryPane::describePoint(Side side, std::optional<QPointF> point) {
  const auto map = std::static_pointer_cast<const MemoryLayout>(canvasOn(side).picture());
  m_describing.cancel();
  if (!map || !point) return setStatus({});
  m_describing.start([map, point](const std::stop_token&) { return map->describePoint(*point); },
                     [this](const QString& text) { setStatus(text); });
}

/// Writes the schedule that a pane shows as trace events.
} // namespace

void installMemoryPane(Workbench& workbench) { new MemoryPane(workbench); }

} // namespace irscope
