#include "views/outline/OutlineView.h"

#include <QHeaderView>
#include <QPainter>

namespace irscope {

OutlineView::OutlineView(QWidget* parent) : QTreeView(parent) {
  setAccessibleName("Outline");
  setModel(&m_model);
  setFrameShape(NoFrame);
  setHeaderHidden(true);
  setUniformRowHeights(true);
  setIndentation(12);
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(OutlineModel::Name, QHeaderView::Stretch);
}

void OutlineView::setSnapshot(SnapshotPtr snapshot) {
  if (snapshot == m_model.snapshot()) return;
  m_model.setSnapshot(std::move(snapshot));
  if (m_model.rowCount() == 0) return;
  const OpId last = m_model.snapshot()->ops()[m_model.snapshot()->ops().size() - 1];
  header()->resizeSection(OutlineModel::Line,
                          fontMetrics().horizontalAdvance(QString::number(m_model.snapshot()->line(last)) + "00"));

  // Open the module, and a function that is alone in it.
  QModelIndex only;
  for (int depth = 0; depth < 2 && m_model.rowCount(only) == 1; ++depth) expand(only = m_model.index(0, 0, only));
}

void OutlineView::setCurrentOp(OpId op) {
  const QSignalBlocker blocker(this);
  const QModelIndex index = m_model.indexOf(op);
  setCurrentIndex(index);
  scrollTo(index);
}

void OutlineView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  const OpId op = selected.isEmpty() ? OpId::None : m_model.opAt(selected.front().topLeft());
  if (op != OpId::None) Q_EMIT opPicked(op);
}

void OutlineView::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (m_model.hasChildren()) return;
  QString reason = "Open IR to see its ops here.";
  if (snapshot())
    reason = snapshot()->source().language() == Language::MachineIr ? "Machine IR is shown as text only."
                                                                    : "This text holds no ops.";
  QPainter painter(viewport());
  painter.setPen(palette().placeholderText().color());
  painter.drawText(viewport()->rect().adjusted(12, 8, -12, -8), Qt::AlignCenter | Qt::TextWordWrap, reason);
}

} // namespace irscope
