#include "views/outline/OutlineModel.h"

#include "ir_model/snapshot/Symbols.h"
#include "views/support/Strings.h"

#include <QGuiApplication>
#include <QPalette>

namespace irscope {
namespace {

constexpr std::size_t mostChildren = 1000;
constexpr std::uint32_t mostGroups = 200;
constexpr std::uint32_t smallestGroup = 500;
constexpr std::size_t longestName = 120;

} // namespace

void OutlineModel::setSnapshot(SnapshotPtr snapshot) {
  beginResetModel();
  m_snapshot = std::move(snapshot);
  m_root = {m_snapshot ? m_snapshot->ops() : IdRange<OpId>()};
  endResetModel();
}

const OutlineModel::Node& OutlineModel::nodeAt(const QModelIndex& index) const {
  return index.isValid() ? *static_cast<const Node*>(index.constInternalPointer()) : m_root;
}

/// Where each child of a run of siblings ends. A long run is cut by arithmetic, without visiting all of its ops.
std::vector<OpId> OutlineModel::boundariesIn(IdRange<OpId> run) const {
  std::vector<OpId> ends;
  for (const OpId op : Snapshot::Siblings(*m_snapshot, run)) {
    ends.push_back(m_snapshot->op(op).subtreeEnd);
    if (ends.size() > mostChildren) break;
  }
  if (ends.size() <= mostChildren) return ends;

  ends.clear();
  const OpId parent = m_snapshot->op(run.first).parent;
  const std::uint32_t size = std::max(smallestGroup, run.size() / mostGroups);
  for (IdRange<OpId> rest = run; rest.size() > size; rest.first = ends.back()) {
    OpId child = rest[size];
    while (m_snapshot->op(child).parent != parent) child = m_snapshot->op(child).parent;
    ends.push_back(child == rest.first ? m_snapshot->op(child).subtreeEnd : child);
  }
  if (ends.back() != run.last) ends.push_back(run.last);
  return ends;
}

const std::vector<OutlineModel::Node>& OutlineModel::childrenOf(const Node& node) const {
  if (!node.children.empty() || node.inside().empty()) return node.children;
  OpId first = node.inside().first;
  for (const OpId end : boundariesIn(node.inside())) {
    node.children.push_back(
        {{first, end}, m_snapshot->op(first).subtreeEnd != end, &node, static_cast<int>(node.children.size())});
    first = end;
  }
  return node.children;
}

OpId OutlineModel::opAt(const QModelIndex& index) const {
  return nodeAt(index).isGroup ? OpId::None : nodeAt(index).ops.first;
}

QModelIndex OutlineModel::indexOf(OpId op) const {
  if (!m_root.ops.contains(op)) return {};
  const Node* node = &m_root;
  while (node->isGroup || node->ops.first != op)
    node = &*std::ranges::upper_bound(childrenOf(*node), op, {}, [](const Node& child) { return child.ops.last; });
  return createIndex(node->row, Name, node);
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, &childrenOf(nodeAt(parent))[row]) : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& child) const {
  const Node* parent = nodeAt(child).parent;
  return parent && parent != &m_root ? createIndex(parent->row, Name, parent) : QModelIndex();
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
  return hasChildren(parent) ? static_cast<int>(childrenOf(nodeAt(parent)).size()) : 0;
}

int OutlineModel::columnCount(const QModelIndex&) const { return ColumnCount; }

bool OutlineModel::hasChildren(const QModelIndex& parent) const {
  return parent.column() <= Name && !nodeAt(parent).inside().empty();
}

QString OutlineModel::labelOf(const Node& node) const {
  const OpId id = node.ops.first;
  const Op& op = m_snapshot->op(id);
  const auto cut = [](std::string_view text) { return toQString(text.substr(0, longestName)); };
  QString label = cut(m_snapshot->name(id));
  if (const std::string_view symbol = symbolOf(*m_snapshot, id); !symbol.empty())
    label += " @" + cut(symbol);
  else if (!op.results.empty())
    label.prepend(cut(m_snapshot->text(m_snapshot->value(op.results.first).name)) + " = ");
  return node.isGroup ? QString("%L1 ops from %2").arg(node.ops.size()).arg(label) : label;
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Node& node = nodeAt(index);
  if (index.column() == Line) {
    if (role == Qt::DisplayRole) return QString::number(m_snapshot->line(node.ops.first));
    if (role == Qt::TextAlignmentRole) return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::ForegroundRole) return QGuiApplication::palette().placeholderText();
    return {};
  }
  if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
  if (node.label.isNull()) node.label = labelOf(node);
  return role == Qt::DisplayRole ? node.label : asRichText(node.label);
}

} // namespace irscope
