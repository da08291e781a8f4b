#include "app/features/text/Navigator.h"

#include "app/session/Session.h"
#include "ir_model/snapshot/OpQueries.h"
#include "views/support/Strings.h"
#include "views/text/TextPane.h"
#include "views/text/TextView.h"

#include <QInputDialog>
#include <QToolTip>

namespace irscope {
namespace {

constexpr std::size_t mostVisits = 200;
constexpr auto noNameHere = "There is no value, block, symbol or alias here that this text defines.";

/// The caret stands between two characters, and either may belong to the name.
template <typename Find>
std::optional<Referent> besideCaret(std::uint32_t offset, Find find) {
  const std::optional<Referent> after = find(offset);
  return after || offset == 0 ? after : find(offset - 1);
}

std::optional<Referent> referentAtCaret(const References& references, std::uint32_t offset) {
  return besideCaret(offset, [&](std::uint32_t at) { return references.at(at); });
}

RangesPtr withDefinition(std::vector<ByteRange> uses, ByteRange definition) {
  uses.insert(std::ranges::lower_bound(uses, definition.begin, {}, &ByteRange::begin), definition);
  return std::make_shared<const std::vector<ByteRange>>(std::move(uses));
}

PerSide<RangesPtr> onlyOn(Side side, RangesPtr ranges) {
  PerSide<RangesPtr> both;
  both[side] = std::move(ranges);
  return both;
}

} // namespace

Navigator::Navigator(Session& session, TextPane& pane) : QObject(&pane), m_session(session), m_pane(pane) {
  connect(&pane, &TextPane::documentShown, this, &Navigator::adoptDocument);
  connect(&pane.view(), &TextView::caretMoved, this, &Navigator::markOccurrences);
  connect(&pane.view(), &TextView::definitionRequested, this, &Navigator::goToDefinition);
  connect(&pane.view(), &TextView::hovered, this, &Navigator::explain);
  const auto forget = [this] {
    m_back.clear();
    m_forward.clear();
    m_destination.reset();
  };
  connect(&session, &Session::traceReplaced, this, forget);
  connect(&session, &Session::frameChanged, this, [this, forget] {
    // A place in a comparison belongs to no step.
    if (std::exchange(m_inComparison, m_session.frame().isComparison) || m_inComparison) forget();
    for (LatestJob* job : {&m_lookup, &m_occurrences, &m_hover}) job->cancel();
  });
}

void Navigator::adoptDocument() {
  for (LatestJob* job : {&m_lookup, &m_occurrences, &m_hover}) job->cancel();
  for (const Side side : bothSides) {
    const SnapshotPtr& snapshot = m_pane.view().textLayout()->document().snapshot(side);
    m_references[side] = snapshot ? std::make_shared<const References>(snapshot) : nullptr;
  }
  if (const auto visit = std::exchange(m_destination, std::nullopt); visit && visit->step == m_session.frame().step)
    arrive(*visit);
}

void Navigator::tell(const QString& message) const {
  const TextView& view = m_pane.view();
  const QPointF corner = view.rectOf(view.caret()).value_or(QRectF()).bottomLeft();
  QToolTip::showText(view.viewport()->mapToGlobal(corner.toPoint()), asRichText(message), view.viewport(), {}, 3000);
}

void Navigator::markOccurrences() {
  if (!m_pane.isCurrent()) return;
  const TextPlace caret = m_pane.view().caret();
  m_lookup.cancel();
  m_occurrences.start(
      [references = m_references[caret.side], caret](const std::stop_token&) -> RangesPtr {
        const auto referent = besideCaret(caret.offset, [&](std::uint32_t at) { return references->localAt(at); });
        return referent ? withDefinition(references->usesOf(*referent), referent->definition) : nullptr;
      },
      [this, caret](RangesPtr ranges) { m_pane.view().setOccurrences(onlyOn(caret.side, std::move(ranges))); });
}

void Navigator::goToDefinition() {
  const TextPlace caret = m_pane.view().caret();
  m_lookup.start([references = m_references[caret.side],
                  caret](const std::stop_token&) { return referentAtCaret(*references, caret.offset); },
                 [this, caret](const std::optional<Referent>& referent) {
                   if (referent)
                     jumpTo({caret.side, referent->definition.begin});
                   else
                     tell(noNameHere);
                 });
}

void Navigator::goToNextUse() {
  struct Found {
    RangesPtr all;
    std::vector<ByteRange> uses;
  };
  const TextPlace caret = m_pane.view().caret();
  m_lookup.start(
      [references = m_references[caret.side], caret](const std::stop_token&) -> Found {
        const std::optional<Referent> referent = referentAtCaret(*references, caret.offset);
        if (!referent) return {};
        const std::vector<ByteRange> uses = references->usesOf(*referent);
        return {withDefinition(uses, referent->definition), uses};
      },
      [this, caret](const Found& found) {
        if (found.uses.empty()) return tell(found.all ? "This is never used." : noNameHere);
        const std::size_t next =
            (std::ranges::upper_bound(found.uses, caret.offset, {}, &ByteRange::begin) - found.uses.begin()) %
            found.uses.size();
        jumpTo({caret.side, found.uses[next].begin});
        m_occurrences.cancel();
        m_pane.view().setOccurrences(onlyOn(caret.side, found.all));
        tell(QString("Use %L1 of %L2").arg(next + 1).arg(found.uses.size()));
      });
}

void Navigator::askForLine() {
  auto* dialog = new QInputDialog(&m_pane);
  dialog->setObjectName("go-to-line-dialog");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Go to Line");
  dialog->setLabelText("Line of the file:");
  dialog->setInputMode(QInputDialog::IntInput);
  dialog->setIntRange(1, std::numeric_limits<int>::max());
  const TextPlace caret = m_pane.view().caret();
  dialog->setIntValue(static_cast<int>(m_references[caret.side]->snapshot()->source().positionAt(caret.offset).line));
  connect(dialog, &QInputDialog::intValueSelected, this, [this](int wanted) {
    if (!m_pane.isCurrent()) return;
    // In a log, the two sides are different lines of one file.
    std::optional<TextPlace> nearest;
    std::int64_t least = 0;
    for (const Side side : {m_pane.view().caret().side, opposite(m_pane.view().caret().side)}) {
      if (!m_references[side]) continue;
      const SourceText& source = m_references[side]->snapshot()->source();
      const std::uint32_t offset = source.row(rowNearLine(source, wanted)).begin;
      const std::int64_t distance = std::abs(static_cast<std::int64_t>(source.positionAt(offset).line) - wanted);
      if (!nearest || distance < least) std::tie(nearest, least) = std::pair(TextPlace{side, offset}, distance);
    }
    jumpTo(*nearest);
    m_pane.view().setFocus();
    if (least > 0) tell(QString("Line %1 is not in the text shown. This is the nearest.").arg(wanted));
  });
  dialog->open();
}

void Navigator::explain(TextPlace place, ByteRange hidden, QPoint globalPosition) {
  if (!m_pane.isCurrent()) return;
  m_hover.start(
      [references = m_references[place.side], place, hidden](const std::stop_token&) {
        if (hidden.empty()) return references->describe(place.offset);
        constexpr std::size_t longestPreview = 600;
        const Snapshot& snapshot = *references->snapshot();
        return expandAliases(snapshot, snapshot.text(hidden), longestPreview) + "\n\nClick to show all of it.";
      },
      [this, globalPosition](const std::string& text) {
        if (text.empty()) return QToolTip::hideText();
        QToolTip::showText(globalPosition, "<code>" + asRichText(toQString(text)) + "</code>",
                           m_pane.view().viewport());
      });
}

Navigator::Visit Navigator::here() const { return {m_session.frame().step, m_pane.view().caret()}; }

void Navigator::rememberPlace() {
  m_forward.clear();
  if (m_back.size() == mostVisits) m_back.erase(m_back.begin());
  if (m_back.empty() || m_back.back() != here()) m_back.push_back(here());
}

void Navigator::jumpTo(TextPlace place, std::uint32_t length) {
  if (place != m_pane.view().caret()) rememberPlace();
  m_pane.view().goTo(place, length);
}

void Navigator::travel(std::vector<Visit>& from, std::vector<Visit>& to) {
  if (from.empty()) return;
  const Visit visit = from.back();
  from.pop_back();
  to.push_back(here());
  if (visit.step == m_session.frame().step) return arrive(visit);
  m_destination = visit;
  m_session.goTo(visit.step, Selection{});
}

void Navigator::arrive(const Visit& visit) {
  // The side may have gone from view since, and the last step of a growing log may have been rewritten.
  const auto& references = m_references[visit.place.side];
  if (references && visit.place.offset <= references->snapshot()->source().bytes().size())
    m_pane.view().goTo(visit.place);
}

} // namespace irscope
