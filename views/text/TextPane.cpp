#include "views/text/TextPane.h"

#include "ir_model/diff/Summary.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"
#include "views/text/TextView.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QScrollBar>
#include <QToolBar>

namespace irscope {
namespace {

using namespace std::chrono_literals;

/// How long the last picture stays while a diff is made. Showing the texts unaligned at once would flicker.
constexpr auto patience = 120ms;
constexpr std::size_t mostKindsOfChange = 30;

QLabel* makeLabel(const QString& name) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setTextFormat(Qt::RichText);
  label->setContentsMargins(8, 3, 8, 3);
  // Long text is cut off; it must not widen the window.
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  return label;
}

QString coloured(const QString& text, const QColor& colour) {
  return QString("<span style='color:%1'>%2</span>").arg(colour.name(), text.toHtmlEscaped());
}

QString totalsOf(const DiffCounts& counts, const Theme& theme) {
  QString html;
  for (const auto& [kind, count] : {std::pair(ChangeKind::Added, counts.added),
                                    {ChangeKind::Removed, counts.removed},
                                    {ChangeKind::Changed, counts.changed},
                                    {ChangeKind::Moved, counts.moved}})
    if (count > 0)
      html += "<b>" + coloured(signOf(kind) + QString::number(count), colourOf(kind, theme)) + "</b>&nbsp;&nbsp;";
  return html;
}

} // namespace

TextPane::TextPane(QWidget* parent)
    : QWidget(parent), m_view(new TextView), m_tools(new QToolBar), m_summary(makeLabel("changeSummary")),
      m_titles{makeLabel("beforeTitle"), makeLabel("afterTitle")} {
  m_tools->setAccessibleName("Text tools");
  m_tools->setToolButtonStyle(Qt::ToolButtonTextOnly);
  m_tools->setContentsMargins({});
  m_tools->layout()->setContentsMargins({});
  auto* titles = new QHBoxLayout; titles->addWidget(m_titles.before, 1); titles->addWidget(m_titles.after, 1); titles->addSpacing(m_view->verticalScrollBar()->sizeHint().width());
  auto* bar = new QHBoxLayout; bar->addWidget(m_summary, 1); bar->addWidget(m_tools);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(0);
  column->addLayout(bar); column->addLayout(titles);
  column->addWidget(m_view, 1);
  setFocusProxy(m_view);

  m_patience.setSingleShot(true);
  m_patience.setInterval(patience);
  connect(&m_patience, &QTimer::timeout, this, &TextPane::prepare);
  setContent({});
}

bool TextPane::isCurrent() const { return m_isCurrent && m_view->textLayout(); }

void TextPane::setContent(TextContent content) {
  m_content = std::move(content);
  m_isCurrent = false;
  m_job.cancel();
  const bool awaitsDiff = m_content.snapshots.before && m_content.snapshots.after && !m_content.diff;
  if (awaitsDiff)
    m_patience.start();
  else
    prepare();
}

void TextPane::setMode(TextMode mode) {
  if (std::exchange(m_mode, mode) != mode) prepare();
}

void TextPane::prepare() {
  m_patience.stop();
  if (!m_content.snapshots.before && !m_content.snapshots.after) {
    const QString& reason = m_content.missing.after.isEmpty() ? m_content.missing.before : m_content.missing.after;
    m_view->showMessage(reason.isEmpty() ? "Open an IR file or a pass log to read it here." : reason);
    m_changes.clear();
    updateHeader();
    return;
  }
  m_job.start(
      [snapshots = m_content.snapshots, diff = m_content.diff, mode = m_mode](const std::stop_token&) {
        return std::pair(std::make_shared<const TextDocument>(snapshots, diff, mode),
                         diff ? toQString(summaryOf(*diff, mostKindsOfChange)) : QString());
      },
      [this](std::pair<TextDocumentPtr, QString> result) {
        m_changes = std::move(result.second);
        m_view->setDocument(std::move(result.first));
        m_isCurrent = true;
        updateHeader();
        Q_EMIT documentShown();
      });
}

void TextPane::updateHeader() {
  const Theme& theme = Theme::of(palette());
  const TextDocument* document = m_view->textLayout() ? &m_view->textLayout()->document() : nullptr;
  const auto show = [](QLabel* label, const QString& html) {
    label->setText("<nobr>" + html + "</nobr>");
    label->setToolTip(html.isEmpty() ? html : "<p>" + html + "</p>");
  };
  const auto titleOf = [this](Side side) { return "<b>" + m_content.titles[side].toHtmlEscaped() + "</b>"; };

  const bool hasTwoColumns = document && document->hasTwoColumns();
  const bool isUnified =
      document && !hasTwoColumns && document->snapshot(Side::Before) && document->snapshot(Side::After);
  m_titles.before->setVisible(hasTwoColumns);
  show(m_titles.before, titleOf(Side::Before));
  show(m_titles.after, isUnified ? titleOf(Side::Before) + " → " + titleOf(Side::After)
                                 : titleOf(document ? document->mainSide() : Side::After));

  QString summary;
  if (m_content.diff && m_content.diff->isEmpty())
    summary = coloured("No change in the IR.", theme.faintText);
  else if (m_content.diff)
    summary = totalsOf(m_content.diff->counts(), theme) + m_changes.toHtmlEscaped();
  else if (m_content.snapshots.before && m_content.snapshots.after)
    summary = coloured("Comparing…", theme.faintText);
  else if (const Side absent = document ? opposite(document->mainSide()) : Side::After; document && !m_content.missing[absent].isEmpty())
 summary = coloured((absent == Side::Before ? "No IR before: " : "No IR after: ") + m_content.missing[absent], theme.warning);
  // A lone title needs no row of its own.
  m_titles.after->setVisible(!summary.isEmpty());
  show(m_summary, summary.isEmpty() ? titleOf(Side::After) : summary);
}

void TextPane::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) updateHeader();
  QWidget::changeEvent(event);
}

} // namespace irscope
