#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <QAbstractItemModel>

namespace irscope {

/// The ops of a snapshot as a tree, built as it is opened. Where an op has very many children they are gathered into
/// groups, so no level is long.
class OutlineModel : public QAbstractItemModel {
public:
  enum Column : std::uint8_t { Name, Line, ColumnCount };

  using QAbstractItemModel::QAbstractItemModel;

  /// The snapshot's rows must already be indexed. It may be null.
  void setSnapshot(SnapshotPtr snapshot);
  const SnapshotPtr& snapshot() const { return m_snapshot; }
  /// For a group, None.
  OpId opAt(const QModelIndex& index) const;
  QModelIndex indexOf(OpId op) const;

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  bool hasChildren(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;

private:
  struct Node {
    IdRange<OpId> ops; ///< One op, or a run of siblings, with all that is nested in them.
    bool isGroup = true;
    const Node* parent = nullptr;
    int row = 0;
    mutable std::vector<Node> children;
    mutable QString label;

    IdRange<OpId> inside() const { return isGroup ? ops : IdRange<OpId>{ops[1], ops.last}; }
  };

  const Node& nodeAt(const QModelIndex& index) const;
  const std::vector<Node>& childrenOf(const Node& node) const;
  std::vector<OpId> boundariesIn(IdRange<OpId> run) const;
  QString labelOf(const Node& node) const;

  SnapshotPtr m_snapshot;
  Node m_root;
};

} // namespace irscope
