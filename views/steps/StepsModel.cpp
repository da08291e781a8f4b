#include "views/steps/StepsModel.h"

#include "views/support/Strings.h"

#include <llvm/ADT/StringExtras.h>

#include <QLocale>

namespace irscope {
namespace {

QString signedCount(std::int64_t count) {
  return (count > 0 ? "+" : count < 0 ? "−" : "±") + QLocale().toString(qlonglong{std::abs(count)});
}

QString duration(double seconds) {
  if (seconds >= 1) return QString::number(seconds, 'f', 1) + " s";
  return QString::number(seconds * 1000, 'f', seconds >= 0.01 ? 0 : 1) + " ms";
}

QString resultOf(const Step& step) {
  if (step.failed) return "Failed.";
  if (!step.changed) return "The log does not tell whether it changed the IR.";
  if (!*step.changed) return "Changed nothing.";
  return step.sincePreviousDump ? "The IR changed since the previous dump; other passes may have had a part in that."
                                : "Changed the IR.";
}

} // namespace

QString stepTitle(const Step& step) { return toQString(step.shortName()); }

QString innerScopeOf(const Step& step) {
  const QString scope = toQString(step.scope);
  if (step.coverage == Coverage::Module && (scope.startsWith("builtin.module") || scope.startsWith("module")))
    return {};
  return scope.startsWith("loop") ? scope : scope.mid(std::max<qsizetype>(scope.indexOf('@'), 0));
}

void StepsModel::setTrace(TracePtr trace) {
  beginResetModel();
  m_trace = std::move(trace);
  m_kept = StepId::Input;
  m_opCountChanges.clear();
  m_rows = listRows();
  endResetModel();
}

void StepsModel::setFilter(StepFilter filter) {
  m_filter = std::move(filter);
  refresh();
}

void StepsModel::keep(StepId step) {
  m_kept = step;
  const int row = rowOf(step);
  if (!m_trace || indexOf(step) > m_trace->stepCount() || (row < rowCount() && m_rows[row] == step)) return;
  beginInsertRows({}, row, row);
  m_rows.insert(m_rows.begin() + row, step);
  endInsertRows();
}

std::vector<StepId> StepsModel::listRows() {
  m_hasTimes = m_hasInnerScopes = false;
  m_changedCount = m_failedCount = 0;
  if (!m_trace) return {};
  const std::string filterText = m_filter.words.toStdString();
  llvm::SmallVector<llvm::StringRef, 4> words;
  llvm::SplitString(filterText, words);

  std::vector<StepId> rows{StepId::Input};
  for (std::uint32_t index = 1, count = m_trace->stepCount(); index <= count; ++index) {
    const auto id = idAt<StepId>(index);
    const Step step = m_trace->step(id);
    m_hasTimes |= step.seconds.has_value();
    m_hasInnerScopes = m_hasInnerScopes || (step.line > 0 && !innerScopeOf(step).isEmpty());
    m_changedCount += step.changed == true;
    m_failedCount += step.failed;
    const auto occurs = [&](llvm::StringRef word) {
      return llvm::StringRef(step.argument).contains_insensitive(word) ||
             llvm::StringRef(step.pass).contains_insensitive(word) ||
             llvm::StringRef(step.scope).contains_insensitive(word);
    };
    const bool isHidden = m_filter.hidesUnchanged && step.changed == false && !step.failed;
    if (id == m_kept || (!isHidden && std::ranges::all_of(words, occurs))) rows.push_back(id);
  }
  return rows;
}

void StepsModel::refresh() {
  std::vector<StepId> rows = listRows();
  // What a growing log says of its latest steps is provisional.
  const StepId lastListed = m_rows.empty() ? StepId::Input : m_rows.back();
  std::erase_if(m_opCountChanges, [&](const auto& entry) { return !entry.second || entry.first >= lastListed; });

  const int oldCount = rowCount();
  if (rows.size() < m_rows.size() || !std::ranges::equal(m_rows, std::span(rows).first(oldCount))) {
    beginResetModel();
    m_rows = std::move(rows);
    endResetModel();
    return;
  }
  if (std::ssize(rows) > oldCount) {
    beginInsertRows({}, oldCount, static_cast<int>(rows.size()) - 1);
    m_rows = std::move(rows);
    endInsertRows();
  }
  if (oldCount > 0) Q_EMIT dataChanged(index(0, 0), index(oldCount - 1, ColumnCount - 1));
}

void StepsModel::setOpCountChange(StepId step, std::optional<std::int64_t> change) {
  m_opCountChanges[step] = change;
  if (const int row = rowOf(step); row < rowCount()) Q_EMIT dataChanged(index(row, Ops), index(row, Ops));
}

int StepsModel::rowOf(StepId step) const {
  return static_cast<int>(std::ranges::lower_bound(m_rows, step) - m_rows.begin());
}

bool StepsModel::lacksOpCountChange(int row) const {
  const StepId id = m_rows[row];
  if (id == StepId::Input || m_opCountChanges.contains(id)) return false;
  // In a live run, the text of a step inside a pass costs a replay of that pass.
  const Step step = m_trace->step(id);
  return step.changed == true && (step.depth == 0 || m_trace->coveredFingerprint(id, Side::After));
}

std::optional<std::int64_t> StepsModel::opCountChangeAt(int row) const {
  const auto found = m_opCountChanges.find(m_rows[row]);
  return found == m_opCountChanges.end() ? std::nullopt : found->second;
}

int StepsModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
}
int StepsModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : ColumnCount; }

QString StepsModel::describe(StepId id, const Step& step) const {
  if (id == StepId::Input) return "The IR before the first step";
  QString text = QString("Step %1: ").arg(indexOf(id)) + toQString(step.pass);
  if (!step.argument.empty() && step.argument != step.pass) text += " (" + toQString(step.argument) + ")";
  if (!step.scope.empty()) text += "\non " + toQString(step.scope);
  text += "\n" + resultOf(step);
  if (step.depth > 0) text += "\nRan inside another pass.";
  if (step.seconds) text += "\nTook " + duration(*step.seconds);
  if (step.seconds && step.secondsSharedBy > 1) text += QString(", summed over %1 steps").arg(step.secondsSharedBy);
  if (step.line > 0) text += "\nLine " + QLocale().toString(qulonglong{step.line}) + " of the log";
  return text;
}

QString StepsModel::cellText(const QModelIndex& index, const Step& step) const {
  const StepId id = m_rows[index.row()];
  if (id == StepId::Input) return index.column() == Pass ? "Input" : "";
  switch (index.column()) {
  case Number: return QString::number(indexOf(id));
  case Pass: return stepTitle(step);
  case Ops: return opCountChangeAt(index.row()) ? signedCount(*opCountChangeAt(index.row())) : "";
  default: return step.seconds ? (step.secondsSharedBy > 1 ? "Σ " : "") + duration(*step.seconds) : QString();
  }
}

QVariant StepsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const StepId id = m_rows[index.row()];
  const auto step = [&] { return id == StepId::Input ? Step{} : m_trace->step(id); };
  switch (role) {
  case Qt::DisplayRole: return cellText(index, step());
  case Qt::ToolTipRole: return asRichText(describe(id, step()));
  case Qt::AccessibleDescriptionRole: return describe(id, step());
  default: return {};
  }
}

QVariant StepsModel::headerData(int section, Qt::Orientation orientation, int role) const {
  static const std::array<QString, ColumnCount> titles{"#", "Pass", "Ops", "Time"};
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::TextAlignmentRole)
    return (Qt::AlignVCenter | (section == Pass ? Qt::AlignLeft : Qt::AlignRight)).toInt();
  return role == Qt::DisplayRole ? titles[section] : QVariant();
}

} // namespace irscope
