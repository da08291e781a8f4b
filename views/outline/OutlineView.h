#pragma once

#include "views/outline/OutlineModel.h"

#include <QTreeView>

namespace irscope {

/// The nesting of a snapshot's ops.
class OutlineView : public QTreeView {
  Q_OBJECT

public:
  explicit OutlineView(QWidget* parent = nullptr);

  /// The snapshot's rows must already be indexed. It may be null.
  void setSnapshot(SnapshotPtr snapshot);
  const SnapshotPtr& snapshot() const { return m_model.snapshot(); }
  /// Emits nothing.
  void setCurrentOp(OpId op);

Q_SIGNALS:
  void opPicked(irscope::OpId op);

protected:
  void paintEvent(QPaintEvent* event) override;
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;

private:
  OutlineModel m_model;
};

} // namespace irscope
