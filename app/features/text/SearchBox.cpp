#include "app/features/text/SearchBox.h"

#include "app/features/text/Navigator.h"
#include "ir_model/navigation/TextSearch.h"
#include "views/support/Strings.h"
#include "views/text/TextPane.h"
#include "views/text/TextView.h"

#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QToolButton>

namespace irscope {
namespace {

struct Found {
  PerSide<RangesPtr> matches;
  bool isCutShort = false;
  QString error;
};

Found searchBothSides(const TextDocument& document, const SearchQuery& query, const std::stop_token& stop) {
  Found found;
  for (const Side side : bothSides) {
    if (!document.snapshot(side)) continue;
    auto matches = searchText(document.source(side), query, stop);
    if (!matches) return {.error = toQString(llvm::toString(matches.takeError()))};
    found.isCutShort |= matches->size() == mostMatches;
    std::erase_if(*matches, [&](ByteRange match) { return !document.shows({side, match.begin}); });
    found.matches[side] = std::make_shared<const std::vector<ByteRange>>(std::move(*matches));
  }
  return found;
}

} // namespace

SearchBox::SearchBox(TextPane& pane, Navigator& navigator)
    : m_pane(pane), m_navigator(navigator), m_pattern(new QLineEdit), m_isRegex(new QToolButton), m_count(new QLabel) {
  m_pattern->setObjectName("search-pattern");
  m_pattern->setAccessibleName("Search the text");
  m_pattern->setPlaceholderText("Search (Ctrl+F)");
  m_pattern->setToolTip("Case matters only if you type a capital letter.");
  m_pattern->setClearButtonEnabled(true);
  m_pattern->setMinimumWidth(110);
  m_pattern->setMaximumWidth(260);
  m_isRegex->setObjectName("search-is-regex");
  m_isRegex->setText(".*");
  m_isRegex->setAccessibleName("Regular expression");
  m_isRegex->setToolTip("Regular expression, in RE2's syntax (Alt+X)");
  m_isRegex->setShortcut(Qt::ALT | Qt::Key_X);
  m_isRegex->setCheckable(true);
  m_isRegex->setAutoRaise(true);
  m_count->setObjectName("search-count");
  m_count->setMinimumWidth(fontMetrics().horizontalAdvance("No matches"));
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(4, 0, 4, 0);
  row->setSpacing(3);
  for (QWidget* part : std::initializer_list<QWidget*>{m_pattern, m_isRegex, m_count}) row->addWidget(part);
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);

  connect(m_pattern, &QLineEdit::textChanged, this, [this] { search(true); });
  connect(m_isRegex, &QToolButton::toggled, this, [this] { search(true); });
  connect(&pane, &TextPane::documentShown, this, [this] { search(false); });
}

void SearchBox::begin() {
  constexpr std::size_t longestPattern = 200;
  const TextView& view = m_pane.view();
  if (m_pane.isCurrent() && !m_isRegex->isChecked() && !view.marks().selectedText[view.caret().side].empty())
    if (const std::string_view selected = view.textToCopy();
        selected.size() <= longestPattern && selected.find('\n') == std::string_view::npos)
      m_pattern->setText(toQString(selected));
  m_pattern->setFocus();
  m_pattern->selectAll();
}

void SearchBox::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Escape)
    m_pane.setFocus();
  else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
    goToMatch(!event->modifiers().testFlag(Qt::ShiftModifier));
  else
    QWidget::keyPressEvent(event);
}

void SearchBox::search(bool thenGo) {
  m_job.cancel();
  m_count->setToolTip({});
  if (m_pattern->text().isEmpty() || !m_pane.isCurrent()) {
    m_pane.view().setMatches({});
    m_count->clear();
    return;
  }
  m_count->setText("Searching…");
  m_job.start([document = m_pane.view().textLayout()->documentPtr(),
               query = SearchQuery{m_pattern->text().toStdString(), m_isRegex->isChecked()}](
                  const std::stop_token& stop) { return searchBothSides(*document, query, stop); },
              [this, thenGo](const Found& found) {
                if (!m_pane.isCurrent()) return m_count->clear();
                m_pane.view().setMatches(found.matches);
                m_isCutShort = found.isCutShort;
                if (!found.error.isEmpty()) {
                  m_count->setText("Bad pattern");
                  m_count->setToolTip(asRichText(found.error));
                } else if (thenGo) {
                  show(rankOf(m_pane.view().caret()));
                } else {
                  showCount(std::nullopt);
                }
              });
}

std::size_t SearchBox::matchCount(Side side) const {
  const RangesPtr& matches = m_pane.view().marks().matches[side];
  return matches ? matches->size() : 0;
}

std::size_t SearchBox::rankOf(TextPlace place) const {
  const std::size_t earlier = place.side == Side::Before ? matchCount(Side::After) : 0;
  const RangesPtr& matches = m_pane.view().marks().matches[place.side];
  if (!matches) return earlier;
  return earlier + (std::ranges::lower_bound(*matches, place.offset, {}, &ByteRange::begin) - matches->begin());
}

void SearchBox::goToMatch(bool forward) {
  if (m_pattern->text().isEmpty()) return begin();
  if (!m_pane.isCurrent() || m_job.isRunning()) return;
  const TextPlace caret = m_pane.view().caret();
  const bool isOnMatch = !m_pane.view().marks().selectedText[caret.side].empty();
  const std::size_t total = matchCount(Side::Before) + matchCount(Side::After);
  show(forward ? rankOf({caret.side, caret.offset + isOnMatch}) : rankOf(caret) + total - 1);
}

void SearchBox::show(std::size_t rank) {
  const std::size_t after = matchCount(Side::After);
  const std::size_t total = after + matchCount(Side::Before);
  if (total == 0) return showCount(std::nullopt);
  rank %= total;
  const Side side = rank < after ? Side::After : Side::Before;
  const ByteRange match = (*m_pane.view().marks().matches[side])[rank < after ? rank : rank - after];
  m_navigator.jumpTo({side, match.begin}, match.size());
  showCount(rank);
}

void SearchBox::showCount(std::optional<std::size_t> rank) {
  const std::size_t total = matchCount(Side::Before) + matchCount(Side::After);
  const QString all = QString(m_isCutShort ? "the first %L1" : "%L1").arg(total);
  if (total == 0)
    m_count->setText("No matches");
  else if (rank)
    m_count->setText(QString("%L1 of %2").arg(*rank + 1).arg(all));
  else
    m_count->setText(all + (total == 1 ? " match" : " matches"));
  if (matchCount(Side::Before) > 0)
    m_count->setToolTip(QString("%L1 before, %L2 after").arg(matchCount(Side::Before)).arg(matchCount(Side::After)));
}

} // namespace irscope
