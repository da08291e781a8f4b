#include "views/history/HistoryView.h"

#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <QLabel>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QVBoxLayout>

#include <ranges>

namespace irscope {
namespace {

using Kind = HistoryEvent::Kind;
enum Role : std::uint16_t { TitleRole = Qt::UserRole, StoryRole, BasisRole, KindRole };

QString storyOf(const HistoryEvent& event) {
  const QString before = toQString(event.beforeNames);
  const QString after = toQString(event.afterNames);
  switch (event.kind) {
  case Kind::Present: return "already there: " + before + after;
  case Kind::Created: return "created " + after;
  case Kind::Changed: return "changed " + (after.isEmpty() ? before : after);
  case Kind::Moved: return "moved " + after;
  case Kind::Replaced: return QString("replaced %1 with %2").arg(before, after);
  case Kind::Split: return QString("split %1 into %2").arg(before, after);
  case Kind::Fused: return QString("fused %1 into %2").arg(before, after);
  case Kind::Erased: break;
  }
  return "erased " + before;
}

QString explanationOf(LinkBasis basis) {
  switch (basis) {
  case LinkBasis::Observed: return "The worker saw this happen while the pass ran.";
  case LinkBasis::Diff: return "Worked out by comparing the IR before and after the step.";
  case LinkBasis::Location: break;
  }
  return "Worked out from the locations that the ops share.";
}

QColor colourOf(Kind kind, const Theme& theme) {
  switch (kind) {
  case Kind::Present: return theme.faintText;
  case Kind::Created: return theme.added;
  case Kind::Erased: return theme.removed;
  case Kind::Moved: return theme.moved;
  case Kind::Changed: return theme.changed;
  default: return theme.accent;
  }
}

/// Paints a row as a stop on a line: the step and the basis above, what happened below.
class EventDelegate : public QStyledItemDelegate {
public:
  explicit EventDelegate(QListWidget* list) : QStyledItemDelegate(list), m_list(list) {}

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const int width = m_list->viewport()->width();
    const QRect story = option.fontMetrics.boundingRect(0, 0, std::max(40, width - indent - margin), 0,
                                                        Qt::TextWordWrap, index.data(StoryRole).toString());
    return {width, option.fontMetrics.height() + story.height() + 2 * margin};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Theme& theme = Theme::of(option.palette);
    const int lineHeight = option.fontMetrics.height();
    painter->save();
    if (option.state & QStyle::State_Selected) painter->fillRect(option.rect, theme.selectionFill);
    if (option.state & QStyle::State_HasFocus)
      painter->fillRect(QRect(option.rect.topLeft(), QSize(2, option.rect.height())), theme.accent);

    const QPoint dot(option.rect.left() + indent / 2, option.rect.top() + margin + lineHeight / 2);
    const bool isLast = index.row() + 1 == index.model()->rowCount();
    painter->setPen(QPen(theme.grid, 2));
    painter->drawLine(dot.x(), index.row() == 0 ? dot.y() : option.rect.top(), dot.x(),
                      isLast ? dot.y() : option.rect.bottom());
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    painter->setBrush(colourOf(static_cast<Kind>(index.data(KindRole).toInt()), theme));
    painter->drawEllipse(QPointF(dot), 4.5, 4.5);

    const QRect text = option.rect.adjusted(indent, margin, -margin, 0);
    const QString basis = index.data(BasisRole).toString();
    painter->setPen(theme.faintText);
    painter->drawText(text, Qt::AlignRight, basis);
    painter->setPen(theme.text);
    painter->drawText(text.adjusted(0, lineHeight, 0, 0), Qt::TextWordWrap, index.data(StoryRole).toString());
    QFont bold = option.font;
    bold.setBold(true);
    painter->setFont(bold);
    const int room = text.width() - option.fontMetrics.horizontalAdvance(basis) - margin;
    painter->drawText(text, Qt::AlignLeft,
                      QFontMetrics(bold).elidedText(index.data(TitleRole).toString(), Qt::ElideRight, room));
    painter->restore();
  }

private:
  static constexpr int indent = 26;
  static constexpr int margin = 5;

  QListWidget* m_list;
};

QLabel* plainLabel(const QString& name) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  label->setMargin(8);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  return label;
}

} // namespace

HistoryView::HistoryView(QWidget* parent)
    : QWidget(parent), m_heading(plainLabel("historyHeading")), m_message(plainLabel("historyMessage")),
      m_list(new QListWidget) {
  m_message->setAlignment(Qt::AlignCenter);
  m_message->setForegroundRole(QPalette::PlaceholderText);
  m_list->setAccessibleName("History of the selected op");
  m_list->setFrameShape(QFrame::NoFrame);
  m_list->setItemDelegate(new EventDelegate(m_list));
  m_list->setResizeMode(QListView::Adjust);
  m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  m_list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  setFocusProxy(m_list);

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(m_heading);
  layout->addWidget(m_list, 1);
  layout->addWidget(m_message, 1);

  const auto pick = [this](const QListWidgetItem* item) {
    Q_EMIT eventPicked(HistoryEvent(m_events[m_list->row(item)]));
  };
  connect(m_list, &QListWidget::itemClicked, this, pick);
  connect(m_list, &QListWidget::itemActivated, this, pick);
}

void HistoryView::setMessage(const QString& message) {
  m_list->clear();
  m_events.clear();
  m_message->setText(message);
  m_message->show();
  m_heading->hide();
  m_list->hide();
}

void HistoryView::setHistory(const QString& heading, const Trace& trace, std::vector<HistoryEvent> events) {
  m_list->clear();
  m_events = std::move(events);
  for (const HistoryEvent& event : m_events) {
    QString title = "Input";
    if (event.step != StepId::Input) {
      const Step step = trace.step(event.step);
      title = QString("%1%2  %3")
                  .arg(event.kind == Kind::Present && event.after.empty() ? "Before " : "",
                       QString::number(indexOf(event.step)), toQString(step.shortName()));
    }
    const bool hasLinks = !event.before.empty() && !event.after.empty();
    auto* item = new QListWidgetItem(title + ": " + storyOf(event), m_list);
    item->setData(TitleRole, title);
    item->setData(StoryRole, storyOf(event));
    item->setData(BasisRole, hasLinks ? toQString(nameOf(event.basis)) : QString());
    item->setData(KindRole, indexOf(event.kind));
    item->setToolTip(asRichText(item->text() + (hasLinks ? "\n" + explanationOf(event.basis) : QString())));
  }
  m_heading->setText(heading);
  m_heading->show();
  m_list->show();
  m_message->hide();
}

void HistoryView::setCurrentStep(StepId step) {
  const int current = m_list->currentRow();
  if (current >= 0 && m_events[current].step == step) return;
  const auto events = std::views::reverse(m_events);
  const auto found = std::ranges::find(events, step, &HistoryEvent::step);
  m_list->setCurrentRow(static_cast<int>(events.end() - found) - 1);
}

void HistoryView::showEvent(QShowEvent* event) {
  QWidget::showEvent(event);
  Q_EMIT shown();
}

} // namespace irscope
