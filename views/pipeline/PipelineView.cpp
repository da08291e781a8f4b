#include "views/pipeline/PipelineView.h"

#include "views/pipeline/Icons.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

namespace irscope {
namespace {

QString wordFor(PipelineView::Progress progress) {
  switch (progress) {
  case PipelineView::Progress::Waiting: return "still to run";
  case PipelineView::Progress::Next: return "runs next";
  case PipelineView::Progress::Done: return "has run";
  case PipelineView::Progress::Failed: return "failed";
  }
  return {};
}

} // namespace

PipelineView::PipelineView(QWidget* parent)
    : QWidget(parent), m_buttons(new QToolBar), m_list(new QListWidget), m_status(new QLabel) {
  m_list->setObjectName("pipeline.passes");
  m_list->setAccessibleName("Passes of the pipeline");
  m_list->setFrameShape(QFrame::NoFrame);
  m_list->setIconSize(passIconSize);
  m_list->setUniformItemSizes(true);
  m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  m_list->setDragDropMode(QAbstractItemView::InternalMove);
  m_list->setContextMenuPolicy(Qt::ActionsContextMenu);
  m_status->setObjectName("pipeline.status");
  m_status->setTextFormat(Qt::PlainText);
  m_status->setWordWrap(true);
  m_status->setMargin(4);
  m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  setFocusProxy(m_list);

  addButton("add", "Add", "Add Pass…", Qt::Key_Insert,
            [this] { Q_EMIT addRequested(currentRow() < 0 ? m_list->count() : currentRow() + 1); });
  m_rowButtons = {
      addButton("options", "Options", "Options…", Qt::Key_F2, [this] { Q_EMIT optionsRequested(currentRow()); }),
      addButton("up", "↑", "Move Up", Qt::CTRL | Qt::Key_Up,
                [this] { Q_EMIT moveRequested(currentRow(), std::max(0, currentRow() - 1)); }),
      addButton("down", "↓", "Move Down", Qt::CTRL | Qt::Key_Down,
                [this] { Q_EMIT moveRequested(currentRow(), std::min(m_list->count() - 1, currentRow() + 1)); }),
      addButton("remove", "×", "Remove", Qt::Key_Delete, [this] { Q_EMIT removeRequested(currentRow()); })};
  addButton("text", "Text", "Edit as Text…", {}, [this] { Q_EMIT textRequested(); });
  addButton("save", "Save", "Save Pipeline…", {}, [this] { Q_EMIT saveRequested(); });

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(m_buttons);
  layout->addWidget(m_list, 1);
  layout->addWidget(m_status);

  connect(m_list, &QListWidget::currentRowChanged, this, &PipelineView::updateButtons);
  connect(m_list, &QListWidget::itemActivated, this,
          [this](QListWidgetItem* item) { Q_EMIT optionsRequested(m_list->row(item)); });
  connect(m_list, &QListWidget::itemChanged, this, [this](QListWidgetItem* item) {
    Q_EMIT enableRequested(m_list->row(item), item->checkState() == Qt::Checked);
  });
  // Queued, because the list must finish the drop before its rows are set anew.
  connect(
      m_list->model(), &QAbstractItemModel::rowsMoved, this,
      [this](const QModelIndex&, int from, int, const QModelIndex&, int before) {
        Q_EMIT moveRequested(from, before > from ? before - 1 : before);
      },
      Qt::QueuedConnection);
  updateButtons();
}

QAction* PipelineView::addButton(const QString& name, const QString& label, const QString& text,
                                 const QKeySequence& shortcut, std::function<void()> run) {
  QAction* action = m_buttons->addAction(text, this, std::move(run));
  action->setObjectName("pipeline." + name);
  action->setIconText(label);
  action->setShortcut(shortcut);
  action->setShortcutContext(Qt::WidgetShortcut);
  if (!shortcut.isEmpty())
    action->setToolTip(action->toolTip() + " (" + shortcut.toString(QKeySequence::NativeText) + ")");
  QWidget* button = m_buttons->widgetForAction(action);
  button->setAccessibleName(text);
  button->setFixedWidth(fontMetrics().horizontalAdvance(label) + 12);
  m_list->addAction(action);
  return action;
}

void PipelineView::addRowAction(QAction* action) { m_list->addAction(action); }

void PipelineView::setRows(const std::vector<Row>& rows) {
  if (rows == m_rows) return;
  m_rows = rows;
  showRows();
}

void PipelineView::showRows() {
  const QSignalBlocker quiet(m_list);
  const Theme& theme = Theme::of(palette());
  while (m_list->count() > std::ssize(m_rows)) delete m_list->item(m_list->count() - 1);
  for (int index = 0; const Row& row : m_rows) {
    QListWidgetItem* item = index < m_list->count() ? m_list->item(index) : new QListWidgetItem(m_list);
    ++index;
    item->setText(row.text);
    item->setToolTip(asRichText((row.text + "\n" + row.description).trimmed()));
    item->setData(Qt::AccessibleDescriptionRole, wordFor(row.progress));
    item->setCheckState(row.enabled ? Qt::Checked : Qt::Unchecked);
    item->setIcon(passIcon(row, theme));
    item->setForeground(row.enabled ? theme.text : theme.faintText);
    if (row.progress == Progress::Next && !m_list->hasFocus()) m_list->scrollToItem(item);
  }
  updateButtons();
}

int PipelineView::currentRow() const { return m_list->currentRow(); }

void PipelineView::setCurrentRow(int row) { m_list->setCurrentRow(row); }

void PipelineView::setStatus(const QString& text) { m_status->setText(text); }

void PipelineView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) showRows();
  QWidget::changeEvent(event);
}

void PipelineView::updateButtons() {
  for (QAction* action : m_rowButtons) action->setEnabled(currentRow() >= 0);
}

} // namespace irscope
