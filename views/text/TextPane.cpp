#include "views/text/TextPane.h"

#include "ir_model/diff/Summary.h"
#include "views/chrome/ElidedLabel.h"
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

void showText(QLabel& label, const QString& text, bool isTitle) {
  QFont font;
  font.setBold(isTitle);
  label.setFont(font);
  label.setText(text);
  label.setToolTip(text.isEmpty() ? text : asRichText(text));
}

QString totalsOf(const DiffCounts& counts, const Theme& theme) {
  QString html;
  for (const auto& [kind, count] : {std::pair(ChangeKind::Added, counts.added),
                                    {ChangeKind::Removed, counts.removed},
                                    {ChangeKind::Changed, counts.changed},
                                    {ChangeKind::Moved, counts.moved}})
    if (count > 0)
      html += QString("&nbsp;&nbsp;<b style='color:%1'>%2%3</b>")
                  .arg(colourOf(kind, theme).name(), signOf(kind), QString::number(count));
  return html;
}

} // namespace

TextPane::TextPane(QWidget* parent)
    : QWidget(parent), m_view(new TextView), m_tools(new QToolBar), m_totals(new QLabel),
      m_summary(new ElidedLabel("change-summary")),
      m_titles{new ElidedLabel("before-title", Qt::ElideMiddle), new ElidedLabel("after-title", Qt::ElideMiddle)} {
  m_tools->setAccessibleName("Text tools");
  m_tools->setToolButtonStyle(Qt::ToolButtonTextOnly);
  m_tools->setContentsMargins({});
  m_tools->layout()->setContentsMargins({});
  auto* titles = new QHBoxLayout;
  titles->addWidget(m_titles.before, 1);
  titles->addWidget(m_titles.after, 1);
  titles->addSpacing(m_view->verticalScrollBar()->sizeHint().width());
  auto* bar = new QHBoxLayout;
  bar->addWidget(m_totals);
  bar->addWidget(m_summary, 1);
  bar->addWidget(m_tools);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(0);
  column->addLayout(bar);
  column->addLayout(titles);
  column->addWidget(m_view, 1);
  setFocusProxy(m_view);

  m_patience.setSingleShot(true);
  m_patience.setInterval(patience);
  connect(&m_patience, &QTimer::timeout, this, &TextPane::prepare);
  setContent({});
}

bool TextPane::isCurrent() const { return m_isCurrent && !m_content.isPreview && m_view->textLayout(); }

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
        if (!m_content.isPreview) Q_EMIT documentShown();
      });
}

QString TextPane::summary() const {
  const PerSide<SnapshotPtr>& snapshots = m_content.snapshots;
  if (m_content.isPreview) return "Reading the ops…";
  if (m_content.diff) return m_content.diff->isEmpty() ? "No change in the IR." : m_changes;
  if (snapshots.before && snapshots.after) return "Comparing…";
  if (snapshots.before) return "No IR after: " + m_content.missing.after;
  return snapshots.after && !m_content.missing.before.isEmpty() ? "No IR before: " + m_content.missing.before : "";
}

void TextPane::updateHeader() {
  const TextDocument* document = m_view->textLayout() ? &m_view->textLayout()->document() : nullptr;
  const bool hasTwoColumns = document && document->hasTwoColumns();
  const bool isUnified =
      document && !hasTwoColumns && document->snapshot(Side::Before) && document->snapshot(Side::After);
  const PerSide<QString>& titles = m_content.titles;
  showText(*m_titles.before, titles.before, true);
  showText(*m_titles.after,
           isUnified ? titles.before + " → " + titles.after : titles[document ? document->mainSide() : Side::After],
           true);
  m_titles.before->setVisible(hasTwoColumns);

  m_totals->setText(totalsOf(m_content.diff ? m_content.diff->counts() : DiffCounts(), Theme::of(palette())));
  m_totals->setVisible(!m_totals->text().isEmpty());
  // A lone title needs no row of its own.
  const QString text = summary();
  m_titles.after->setVisible(!text.isEmpty());
  showText(*m_summary, text.isEmpty() ? titles.after : text, text.isEmpty());
}

void TextPane::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) updateHeader();
  QWidget::changeEvent(event);
}

} // namespace irscope
