#include "views/text/TextView.h"

#include "views/support/Strings.h"
#include "views/support/Theme.h"

#include <llvm/ADT/STLExtras.h>

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

#include <ranges>

namespace irscope {
namespace {

/// The first byte of a row that is not indentation.
std::uint32_t contentStart(const SourceText& source, ByteRange row) {
  const std::size_t indent = source.slice(row).substr(0, longestLine).find_first_not_of(" \t");
  return row.begin + (indent == std::string_view::npos ? 0 : indent);
}

/// The row at which reading starts: the top, unless the first op is behind a long list of aliases.
std::uint32_t firstRowToRead(const Snapshot& snapshot) {
  constexpr std::size_t fewAliases = 6;
  if (snapshot.ops().empty() || snapshot.aliases().size() <= fewAliases) return 0;
  const std::uint32_t firstOp = snapshot.op(OpId{0}).text.begin;
  return snapshot.aliases()[fewAliases].name.begin < firstOp ? snapshot.source().rowAt(firstOp) : 0;
}

} // namespace

TextView::TextView(QWidget* parent) : TextViewport(parent) {
  setObjectName("text-view");
  setAccessibleName("IR text");
  setFocusPolicy(Qt::StrongFocus);
  viewport()->setMouseTracking(true);
}

void TextView::setDocument(TextDocumentPtr next) {
  std::uint32_t topRow = 0;
  bool isSameText = false;
  if (const TextLayout* layout = textLayout()) {
    const Side main = document().mainSide();
    isSameText = document().snapshot(main) == next->snapshot(main) && document().diff() == next->diff();
    const Hit hit = hitAt(top(), layout->columnOf(main), 0);
    const std::uint32_t documentRow = hit.row->entry.rows.begin;
    topRow =
        document().row(documentRow).row(main) == AlignedRow::none ? documentRow : document().row(documentRow).row(main);
    if (marks().pickedOp[m_caret.side] != OpId::None) {
      const Op& picked = document().snapshot(m_caret.side)->op(marks().pickedOp[m_caret.side]);
      m_pickedLine = layout->distance(top(), layout->positionOf({m_caret.side, picked.text.begin}), linesInView() - 1);
    }
  }
  m_dragPoint.reset();
  replaceDocument(std::move(next));

  const Side main = document().mainSide();
  const SourceText& source = document().source(main);
  if (topRow == 0 && !isSameText) topRow = firstRowToRead(*document().snapshot(main));
  TextPlace start{main, source.row(std::min(topRow, source.rowCount() - 1)).begin};
  LinePosition position = textLayout()->positionOf(start);
  if (!isSameText && !document().changes().empty()) {
    const std::uint32_t first = document().changes().front().begin;
    position = {textLayout()->rows().indexOf(first - std::min(first, contextRows + 1)), 0};
    // One wrapped row of context can fill the view.
    const LinePosition change{textLayout()->rows().indexOf(first), 0};
    if (!textLayout()->distance(position, change, linesInView() / 2))
      position = textLayout()->advance(change, -linesInView() / 4);
  }
  scrollTo(position);
  start = startOfRow(textLayout()->rows()[top().index].rows.begin, main).value_or(start);
  setCaret(start, start.offset);
}

void TextView::setSelectedOps(const PerSide<std::vector<OpId>>& ops, Side preferred) {
  const PerSide<OpId> previous = marks().pickedOp;
  changeMarks([&](TextMarks& marks) {
    for (const Side side : bothSides) {
      marks.selectedOps[side] = document().snapshot(side) ? ops[side] : std::vector<OpId>();
      marks.pickedOp[side] = marks.selectedOps[side].empty() ? OpId::None : ops[side].front();
      std::ranges::sort(marks.selectedOps[side]);
    }
  });
  for (const Side side : {preferred, opposite(preferred)}) {
    const OpId picked = marks().pickedOp[side];
    if (picked == OpId::None) continue;
    const TextPlace place{side, document().snapshot(side)->op(picked).text.begin};
    if (!document().shows(place)) continue;
    const bool isNews = picked != previous[side] || side != m_caret.side;
    const bool caretIsThere = side == m_caret.side && opAtCaret() == picked;
    if (m_pickedLine || (isNews && !caretIsThere)) {
      reveal(place, std::exchange(m_pickedLine, std::nullopt));
      setCaret(place, place.offset);
    }
    return;
  }
}

OpId TextView::opAtCaret() const {
  const SourceText& source = document().source(m_caret.side);
  const ByteRange row = source.row(source.rowAt(m_caret.offset));
  if (row.empty()) return OpId::None;
  return document().snapshot(m_caret.side)->opAt(std::clamp(m_caret.offset, contentStart(source, row), row.end - 1));
}

std::string_view TextView::textToCopy() const {
  const Snapshot& snapshot = *document().snapshot(m_caret.side);
  if (m_anchor != m_caret.offset) return snapshot.text(marks().selectedText[m_caret.side]);
  const OpId op = opAtCaret();
  return snapshot.text(op != OpId::None ? snapshot.op(op).text
                                        : snapshot.source().row(snapshot.source().rowAt(m_caret.offset)));
}

void TextView::setCaret(TextPlace place, std::uint32_t anchor) {
  m_caret = place;
  m_anchor = anchor;
  m_goalX.reset();
  PerSide<ByteRange> selected;
  selected[place.side] = {std::min(anchor, place.offset), std::max(anchor, place.offset)};
  setSelectedText(selected);
}

void TextView::moveCaret(TextPlace place, bool extend) {
  if (extend && place.side != m_caret.side) {
    // In one column the sides take turns. Selected text stays on the side where it began.
    const std::uint32_t row = document().row(document().rowOf(place)).row(m_caret.side);
    if (row == AlignedRow::none || document().hasTwoColumns()) return;
    place = {m_caret.side, document().source(m_caret.side).row(row).end};
  }
  m_pickedLine.reset();
  setCaret(place, extend ? m_anchor : place.offset);
  Q_EMIT caretMoved();
}

void TextView::goTo(TextPlace place, std::uint32_t length) {
  if (!document().shows(place)) {
    place = *startOfRow(document().rowOf(place), Side::After);
    length = 0;
  }
  if (length > 1) rearrange([&](TextLayout& layout) { layout.uncover({place.side, place.offset + length - 1}); });
  reveal(place);
  m_pickedLine.reset();
  setCaret(place, place.offset + length);
  Q_EMIT caretMoved();
}

std::optional<TextPlace> TextView::startOfRow(std::uint32_t documentRow, Side preferred) const {
  for (const Side side : {preferred, opposite(preferred)}) {
    const std::uint32_t row = document().row(documentRow).row(side);
    if (row == AlignedRow::none) continue;
    const SourceText& source = document().source(side);
    if (const TextPlace place{side, contentStart(source, source.row(row))}; document().shows(place)) return place;
  }
  return std::nullopt;
}

void TextView::goToChange(bool forward) {
  const std::span<const Hunk> changes = document().changes();
  if (changes.empty()) return;
  const std::uint32_t row = document().rowOf(m_caret);
  auto change = forward ? std::ranges::upper_bound(changes, row, {}, &Hunk::begin)
                        : std::ranges::lower_bound(changes, row, {}, &Hunk::begin);
  if (forward && change == changes.end()) change = changes.begin();
  if (!forward) change = std::prev(change == changes.begin() ? changes.end() : change);
  goTo(*startOfRow(change->begin, Side::After));
}

void TextView::switchSide() {
  if (!document().hasTwoColumns()) return;
  const Side other = opposite(m_caret.side);
  const SourceText& source = document().source(other);
  const std::uint32_t here = document().rowOf(m_caret);
  const auto rows = std::views::iota(0U, source.rowCount() - 1);
  const auto isAbove = [&](std::uint32_t row) { return document().rowOf({other, source.row(row).begin}) < here; };
  goTo({other, contentStart(source, source.row(std::ranges::partition_point(rows, isAbove) - rows.begin()))});
}

void TextView::foldAtCaret() {
  const Snapshot& snapshot = *document().snapshot(m_caret.side);
  bool folded = false;
  rearrange([&](TextLayout& layout) { folded = layout.fold(document().rowOf(m_caret)); });
  const OpId op = opAtCaret();
  if (folded || op == OpId::None || snapshot.op(op).block == BlockId::None) return;
  goTo({m_caret.side, snapshot.region(snapshot.block(snapshot.op(op).block).region).text.begin});
  rearrange([this](TextLayout& layout) { layout.fold(document().rowOf(m_caret)); });
}

void TextView::unfoldAtCaret() {
  rearrange([this](TextLayout& layout) {
    const std::uint32_t row = document().rowOf(m_caret);
    const std::uint32_t index = layout.rows().indexOf(row);
    // The caret never rests on a collapsed stretch, so one that is next to it counts.
    for (const std::uint32_t near : {index, index + 1, index - 1})
      if (near < layout.rows().size() && layout.rows()[near].collapsed && !layout.row(index)->folded)
        return layout.expand(layout.rows()[near].rows);
    layout.unfold(row);
  });
}

void TextView::paintEvent(QPaintEvent* event) {
  TextViewport::paintEvent(event);
  const std::optional<QRectF> area = hasFocus() ? rectOf(m_caret) : std::nullopt;
  if (!area) return;
  const ColumnGeometry column = textLayout()->geometry(textLayout()->columnOf(m_caret.side));
  if (area->left() < column.text || area->left() > column.right) return;
  QPainter(viewport())
      .fillRect(QRectF(area->left() - 1, area->top() + 1, 2, area->height() - 2), Theme::of(palette()).text);
}

/// The nearest place that many lines from the caret which has text in the caret's column.
TextPlace TextView::placeAtDistance(int lines, double x) const {
  const TextLayout& layout = *textLayout();
  const int column = layout.columnOf(m_caret.side);
  const int step = lines < 0 ? -1 : 1;
  LinePosition position = layout.advance(layout.positionOf(m_caret), lines);
  constexpr int farthest = 2000;
  for (int tried = 0; tried < farthest; ++tried) {
    const Hit hit = hitAt(position, column, x);
    if (hit.cell && position.line < hit.cell->text.lineCount()) return {hit.cell->side, hit.boundary};
    const LinePosition next = layout.advance(position, step);
    if (next == position) return m_caret;
    position = next;
  }
  return *startOfRow(layout.rows()[position.index].rows.begin, m_caret.side);
}

TextPlace TextView::placeBeside(bool forward, bool byToken) const {
  const TextLayout& layout = *textLayout();
  const Hit hit = hitAt(layout.positionOf(m_caret), layout.columnOf(m_caret.side), 0);
  constexpr double farRight = 1e6;
  if (!hit.cell || hit.cell->side != m_caret.side ||
      (forward ? m_caret.offset >= hit.cell->text.range().end : m_caret.offset <= hit.cell->text.range().begin))
    return forward ? placeAtDistance(1, -farRight) : placeAtDistance(-1, farRight);

  const std::uint32_t crossed = forward ? m_caret.offset : m_caret.offset - 1;
  const Span* span = hit.cell->text.spanHolding(crossed);
  if (span && (byToken || span->label)) return {m_caret.side, forward ? span->source.end : span->source.begin};
  return {m_caret.side, forward ? crossed + 1 : crossed};
}

std::optional<TextPlace> TextView::placeForKey(const QKeyEvent& event) {
  const bool far = event.modifiers().testFlag(Qt::ControlModifier);
  const SourceText& source = document().source(m_caret.side);
  const ByteRange row = source.row(source.rowAt(m_caret.offset));
  switch (event.key()) {
  case Qt::Key_Left: return placeBeside(false, far);
  case Qt::Key_Right: return placeBeside(true, far);
  case Qt::Key_Up: return placeAtDistance(-1, *m_goalX);
  case Qt::Key_Down: return placeAtDistance(1, *m_goalX);
  case Qt::Key_PageUp:
  case Qt::Key_PageDown: {
    const int lines = std::max(1, linesInView() - 1) * (event.key() == Qt::Key_PageUp ? -1 : 1);
    scrollTo(textLayout()->advance(top(), lines));
    const TextPlace place = placeAtDistance(lines, *m_goalX);
    return place == m_caret ? std::nullopt : std::optional(place);
  }
  case Qt::Key_Home: return TextPlace{m_caret.side, far ? 0 : contentStart(source, row)};
  case Qt::Key_End: return TextPlace{m_caret.side, far ? source.row(source.rowCount() - 1).end : row.end};
  default: return std::nullopt;
  }
}

void TextView::keyPressEvent(QKeyEvent* event) {
  if (!textLayout() || event->modifiers().testFlag(Qt::AltModifier)) return event->ignore();
  if (event->matches(QKeySequence::SelectAll))
    return setCaret({m_caret.side, 0}, document().source(m_caret.side).bytes().size());
  if (event->key() == Qt::Key_Escape) {
    setCaret(m_caret, m_caret.offset);
    Q_EMIT selectionDismissed();
    return;
  }
  const double goalX = *(m_goalX = m_goalX.value_or(xOf(m_caret)));
  const std::optional<TextPlace> place = placeForKey(*event);
  if (!place) return event->ignore();
  const bool isVertical =
      llvm::is_contained({Qt::Key_Up, Qt::Key_Down, Qt::Key_PageUp, Qt::Key_PageDown}, event->key());
  moveCaret(*place, event->modifiers().testFlag(Qt::ShiftModifier));
  if (isVertical) m_goalX = goalX;

  const LinePosition position = textLayout()->positionOf(m_caret);
  scrollTo(std::clamp(top(), textLayout()->advance(position, 1 - linesInView()), position));
  scrollSidewaysTo(m_caret);
}

/// Works whatever is under the pointer that is not text. False if there is nothing of the kind.
bool TextView::pressControl(const Hit& hit) {
  const Hunk rows = hit.row->entry.rows;
  const bool onArrow = hit.cell && hit.area == Hit::Area::Fold;
  if (hit.row->entry.collapsed) {
    rearrange([rows](TextLayout& layout) { layout.expand(rows); });
  } else if (hit.cell && hit.area == Hit::Area::Blame && hit.cell->blame) {
    moveCaret(*startOfRow(rows.begin, hit.cell->side), false);
    Q_EMIT stepRequested(*hit.cell->blame);
  } else if (hit.span && hit.span->style == Style::Folded) {
    rearrange([&hit](TextLayout& layout) { layout.uncover({hit.cell->side, hit.offset}); });
  } else if (hit.row->folded && (onArrow || hit.isPastEnd)) {
    rearrange([rows](TextLayout& layout) { layout.unfold(rows.begin); });
  } else if (onArrow && hit.cell->fold == Cell::Fold::Open) {
    rearrange([rows](TextLayout& layout) { layout.fold(rows.begin); });
  } else {
    return false;
  }
  return true;
}

void TextView::mousePressEvent(QMouseEvent* event) {
  if (!textLayout()) return;
  const Hit hit = hitAt(event->position());
  if (event->button() == Qt::LeftButton && pressControl(hit)) return;
  if (!hit.cell) return;
  const Side side = hit.cell->side;
  if (event->button() == Qt::RightButton) {
    if (!marks().selectedText[side].contains(hit.offset)) moveCaret({side, hit.offset}, false);
  } else if (event->button() != Qt::LeftButton) {
    event->ignore();
  } else if (event->modifiers().testFlag(Qt::ControlModifier)) {
    moveCaret({side, hit.offset}, false);
    Q_EMIT definitionRequested();
  } else {
    moveCaret({side, hit.boundary}, event->modifiers().testFlag(Qt::ShiftModifier) && side == m_caret.side);
    m_dragPoint = event->position();
  }
}

void TextView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (!textLayout()) return;
  const Hit hit = hitAt(event->position());
  if (!hit.span || hit.span->label) return mousePressEvent(event);
  setCaret({hit.cell->side, hit.span->source.begin}, hit.span->source.end);
}

void TextView::dragTo(QPointF point) {
  const int line = static_cast<int>(std::floor(point.y() / textLayout()->lineHeight()));
  const Hit hit = hitAt(textLayout()->advance(top(), line), textLayout()->columnOf(m_caret.side), point.x());
  // Selecting text leaves the selected op alone.
  const QSignalBlocker blocker(this);
  if (hit.cell) moveCaret({hit.cell->side, hit.boundary}, true);
}

void TextView::mouseMoveEvent(QMouseEvent* event) {
  if (!textLayout()) return;
  if (m_dragPoint) {
    m_dragPoint = event->position();
    dragTo(*m_dragPoint);
    if (!m_dragScroll.isActive()) m_dragScroll.start(40, this);
    return;
  }
  const Hit hit = hitAt(event->position());
  const bool isControl = hit.row->entry.collapsed || (hit.span && hit.span->style == Style::Folded) ||
                         (hit.cell && hit.area == Hit::Area::Blame && hit.cell->blame) ||
                         (hit.cell && hit.area == Hit::Area::Fold && hit.cell->fold != Cell::Fold::None);
  viewport()->setCursor(isControl                                 ? Qt::PointingHandCursor
                        : hit.cell && hit.area == Hit::Area::Text ? Qt::IBeamCursor
                                                                  : Qt::ArrowCursor);
}

void TextView::mouseReleaseEvent(QMouseEvent*) { m_dragPoint.reset(); }

void TextView::timerEvent(QTimerEvent* event) {
  if (event->timerId() != m_dragScroll.timerId()) return TextViewport::timerEvent(event);
  if (!m_dragPoint || !textLayout()) return m_dragScroll.stop();
  const double outside = m_dragPoint->y() - std::clamp<double>(m_dragPoint->y(), 0, viewport()->height());
  scrollTo(textLayout()->advance(top(), static_cast<int>(outside / 6)));
  dragTo(*m_dragPoint);
  scrollSidewaysTo(m_caret);
}

void TextView::wheelEvent(QWheelEvent* event) {
  if (!event->modifiers().testFlag(Qt::ControlModifier)) return TextViewport::wheelEvent(event);
  const auto [steps, rest] = std::div(m_zoomRest + event->angleDelta().y(), QWheelEvent::DefaultDeltasPerStep);
  m_zoomRest = rest;
  if (steps != 0) Q_EMIT zoomRequested(steps);
}

void TextView::showToolTip(const QHelpEvent& event) {
  const Hit hit = hitAt(event.pos());
  if (hit.span) {
    Q_EMIT hovered({hit.cell->side, hit.offset}, hit.span->style == Style::Folded ? hit.span->source : ByteRange{},
                   event.globalPos());
  } else if (hit.cell && hit.area == Hit::Area::Blame && hit.cell->blame) {
    QToolTip::showText(event.globalPos(), asRichText(textLayout()->blame()->nameOf(*hit.cell->blame)), this);
  } else {
    QToolTip::hideText();
  }
}

bool TextView::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !textLayout()) return TextViewport::viewportEvent(event);
  showToolTip(*static_cast<QHelpEvent*>(event));
  return true;
}

} // namespace irscope
