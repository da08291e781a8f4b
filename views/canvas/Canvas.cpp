#include "views/canvas/Canvas.h"

#include "views/canvas/Overlays.h"
#include "views/canvas/PainterSurface.h"
#include "views/support/Strings.h"

#include <QApplication>
#include <QPainter>
#include <QToolTip>
#include <QWheelEvent>

#include <cmath>

namespace irscope {
namespace {

constexpr double footerHeight = 24;
constexpr double zoomStep = 1.3;
constexpr double legibleScale = 0.7; // Of a graph's text.

constexpr double graphMargin = 10;

/// Keeps a window of `size` within the range, or centres the range in it.
double clampedStart(double start, double size, double low, double high) {
  return size >= high - low ? (low + high - size) / 2 : std::clamp(start, low, high - size);
}

std::optional<QPoint> directionOf(int key) {
  switch (key) {
  case Qt::Key_Left: return QPoint(-1, 0);
  case Qt::Key_Right: return QPoint(1, 0);
  case Qt::Key_Up: return QPoint(0, -1);
  case Qt::Key_Down: return QPoint(0, 1);
  default: return std::nullopt;
  }
}

} // namespace

Canvas::Canvas(QWidget* parent) : QWidget(parent) {
  loadMeasuredFonts();
  setFocusPolicy(Qt::StrongFocus);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMouseTracking(true);
  setMinimumSize(160, 90);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void Canvas::setPicture(PicturePtr picture, View view) {
  const bool keep =
      view == View::Keep && (!m_atHome || (m_picture && picture && m_picture->bounds() == picture->bounds()));
  const bool wasAtHome = m_atHome;
  m_picture = std::move(picture);
  m_message.clear();
  m_remarks.clear();
  m_thumbnail = {};
  setAccessibleDescription({});
  if (!keep) return goHome();
  panBy({});
  m_atHome = wasAtHome;
  update();
}

void Canvas::setMessage(const QString& message) {
  setPicture(nullptr, View::Keep);
  m_message = message;
  setAccessibleDescription(message);
}

void Canvas::setMarks(Marks marks) {
  m_marks = std::move(marks);
  update();
}

void Canvas::setRemarks(std::vector<Callout> remarks) {
  m_remarks = std::move(remarks);
  if (m_atHome) goHome();
  update();
}

double Canvas::remarksWidth() const { return m_remarks.empty() ? 0 : std::min(420, width() / 3); }

QRectF Canvas::plotArea() const {
  QRectF area = QRectF(rect()).marginsRemoved(m_picture ? m_picture->gutters() : QMarginsF());
  area.setSize((area.size() - QSizeF(remarksWidth(), footerHeight)).expandedTo({16, 16}));
  return area;
}

Viewport Canvas::viewport() const {
  const QRectF area = plotArea();
  return {{m_origin, QSizeF(area.width() / m_scale.width(), area.height() / m_scale.height())}, area};
}

std::optional<QPoint> Canvas::positionOf(const Subject& subject) const {
  const std::optional<QRectF> place = m_picture ? m_picture->locate(subject) : std::nullopt;
  return place ? std::optional(viewport().map(place->center()).toPoint()) : std::nullopt;
}

QSizeF Canvas::scaleToFit(const QRectF& part) const {
  const QSizeF room = plotArea().size();
  if (m_picture->zoom() != Zoom::Uniform) return {room.width() / part.width(), room.height() / part.height()};
  const double scale =
      std::min({(room.width() - graphMargin) / part.width(), (room.height() - graphMargin) / part.height(), 1.0});
  return {scale, scale};
}

void Canvas::setScale(QSizeF scale, QPointF scenePoint, QPointF atPixel) {
  const QRectF bounds = m_picture->bounds();
  const QSizeF least = scaleToFit(bounds);
  if (m_picture->zoom() == Zoom::Horizontal)
    scale.setHeight(std::max(least.height(), m_picture->leastRowScale(scale.width())));
  m_scale = scale.expandedTo(least).boundedTo(m_picture->maxScale());

  const QRectF area = plotArea();
  const QSizeF size = viewport().scene.size();
  const QPointF offset = atPixel - area.topLeft();
  const double slack = m_picture->zoom() == Zoom::Uniform ? graphMargin / 2 / m_scale.width() : 0;
  m_origin = {clampedStart(scenePoint.x() - offset.x() / m_scale.width(), size.width(), bounds.left() - slack,
                           bounds.right() + slack),
              clampedStart(scenePoint.y() - offset.y() / m_scale.height(), size.height(), bounds.top() - slack,
                           bounds.bottom() + slack)};
  // Rows start at the axis, however few they are.
  if (m_picture->zoom() == Zoom::Horizontal)
    m_origin = {std::max(m_origin.x(), bounds.left()), std::max(m_origin.y(), bounds.top())};
  m_atHome = false;
  update();
  Q_EMIT moved();
}

void Canvas::goHome() {
  fit();
  if (m_picture && m_picture->zoom() == Zoom::Uniform && m_scale.width() < 0.75 * legibleScale) {
    // The whole would be a smudge, so start where the graph does; the minimap shows the rest.
    const std::optional<Pick> first = m_picture->neighbour({}, {1, 0});
    const std::optional<QRectF> start = m_picture->locateAll(m_marks.selected);
    if (const std::optional<QRectF> place = start || !first ? start : m_picture->locate(first->subject))
      setScale({legibleScale, legibleScale}, place->center(), plotArea().center());
  }
  m_atHome = true;
  update();
}

void Canvas::fit() {
  if (!m_picture) return;
  const QRectF home = m_picture->home();
  showPart(home);
  if (m_picture->zoom() == Zoom::Horizontal) setScale(m_scale, home.topLeft(), plotArea().topLeft());
  m_atHome = m_picture->zoom() != Zoom::Uniform;
}

void Canvas::showPart(const QRectF& part) {
  if (m_picture && !part.isEmpty()) setScale(scaleToFit(part), part.center(), plotArea().center());
}

void Canvas::centreOn(QPointF scenePoint) { setScale(m_scale, scenePoint, plotArea().center()); }

void Canvas::zoomBy(QSizeF factor, QPointF aboutPixel) {
  if (m_picture)
    setScale({m_scale.width() * factor.width(), m_scale.height() * factor.height()}, viewport().unmap(aboutPixel),
             aboutPixel);
}

void Canvas::panBy(QPointF pixels) {
  if (m_picture) setScale(m_scale, m_origin, plotArea().topLeft() + pixels);
}

void Canvas::zoomToSelection() {
  if (!m_picture) return;
  if (const std::optional<QRectF> place = m_picture->locateAll(m_marks.selected))
    showPart(m_picture->surroundings(*place));
}

void Canvas::revealSelection() {
  const std::optional<QRectF> place = m_picture ? m_picture->locateAll(m_marks.selected) : std::nullopt;
  if (!place) return;
  const Viewport view = viewport();
  const QRectF pixels = view.map(*place);
  if (pixels.width() < 5) {
    const double natural = m_picture->naturalSize(*place).width() / place->width();
    // A chart keeps its vertical scale, and with it the neighbours and limits that give the selection its meaning.
    const QSizeF wanted = m_picture->zoom() == Zoom::Free ? QSizeF(24 / place->width(), 0) : QSizeF(natural, natural);
    const bool keepsRows =
        view.scene.top() <= place->top() && place->bottom() <= view.scene.bottom() && wanted.height() == 0;
    setScale(m_scale.expandedTo(wanted), {place->center().x(), (keepsRows ? view.scene : *place).center().y()},
             view.pixels.center());
  } else if (!view.scene.contains(*place)) {
    const bool fits = place->width() <= view.scene.width() && place->height() <= view.scene.height();
    const QRectF focus = fits ? *place : m_picture->locate(m_marks.selected.front()).value_or(*place);
    if (fits || !view.scene.intersects(focus)) centreOn(focus.center());
  }
}

std::optional<Viewport> Canvas::minimap() const {
  if (!m_picture) return std::nullopt;
  const Viewport view = viewport();
  const auto covers = [&view](const QRectF& outer, const QRectF& inner) {
    return view.map(outer).adjusted(-2, -2, 2, 2).contains(view.map(inner));
  };
  if (covers(view.scene, m_picture->home())) return std::nullopt;
  const QRectF whole = m_picture->zoom() == Zoom::Free && covers(m_picture->home(), view.scene) ? m_picture->home()
                                                                                                : m_picture->bounds();
  if (m_picture->zoom() == Zoom::Horizontal) {
    const double mapWidth = std::round(width() * 0.26);
    return Viewport{whole, {width() - mapWidth - 6, height() - footerHeight + 3, mapWidth, footerHeight - 5}};
  }
  const QSizeF room(std::min(180.0, view.pixels.width() / 5), std::min(130, height() / 4));
  const QSizeF size =
      m_picture->zoom() == Zoom::Free ? room : whole.size().scaled(room, Qt::KeepAspectRatio).expandedTo({16, 16});
  const QPointF corner = view.pixels.bottomRight() - QPointF(size.width() + 6, size.height() + 6);
  return Viewport{whole, QRect(corner.toPoint(), size.toSize())};
}

void Canvas::paintMinimap(QPainter& painter, const Viewport& map) {
  const Theme& theme = Theme::of(palette());
  const QSize size = (map.pixels.size() * devicePixelRatioF()).toSize();
  if (m_thumbnail.size() != size || m_thumbnailScene != map.scene) {
    m_thumbnail = QPixmap(size);
    m_thumbnail.setDevicePixelRatio(devicePixelRatioF());
    m_thumbnail.fill(theme.background);
    m_thumbnailScene = map.scene;
    QPainter small(&m_thumbnail);
    PainterSurface surface(small);
    m_picture->paint({surface, theme, {map.scene, {{}, map.pixels.size()}}, {}, true});
  }
  painter.drawPixmap(map.pixels.topLeft(), m_thumbnail);
  PainterSurface surface(painter);
  surface.rect(map.pixels, {}, {colourOf(Tone::Faint, theme)});
  QColor wash = theme.accent;
  wash.setAlpha(60);
  surface.rect(map.map(viewport().scene).adjusted(-1, -1, 1, 1).intersected(map.pixels), wash, {theme.accent, 2});
}

void Canvas::paintEvent(QPaintEvent*) {
  const Theme& theme = Theme::of(palette());
  QPainter painter(this);
  painter.fillRect(rect(), theme.background);
  if (!m_picture) {
    painter.setPen(theme.faintText);
    painter.drawText(rect().adjusted(24, 8, -24, -8), Qt::AlignCenter | Qt::TextWordWrap, m_message);
    return;
  }
  PainterSurface surface(painter);
  const Viewport view = viewport();
  const QRectF footer(0, height() - footerHeight, width(), footerHeight);
  surface.push({QPointF(), footer.topRight()});
  m_picture->paint({surface, theme, view, m_marks.selected});
  paintNoteSigns(surface, theme, *m_picture, view, m_marks.notes);
  std::vector<NoteBox> notes = noteBoxes(*m_picture, view, m_marks.notes, 280, 5);

  placeBesideTargets(notes, view.pixels.adjusted(3, 3, -3, -3));
  paintLeaders(surface, theme, notes);
  // Remarks make do with their numbers: their leaders would cross the whole picture.
  QPointF corner(width() - remarksWidth() + 8, 8);
  for (NoteBox& remark : noteBoxes(*m_picture, view, m_remarks, remarksWidth() - 16, std::max(1, height() / 16 - 3))) {
    remark.box.moveTopLeft(corner);
    corner.ry() = remark.box.bottom() + 8;
    notes.push_back(std::move(remark));
  }
  paintNoteBoxes(surface, theme, notes);
  if (const double rows = m_picture->bounds().height();
      m_picture->zoom() == Zoom::Horizontal && view.scene.height() < rows - 1) {
    // Shows that there are more rows.
    const double scale = view.pixels.height() / rows;
    surface.rect({width() - 4.0, view.pixels.top() + view.scene.top() * scale, 3, view.scene.height() * scale},
                 theme.faintText, {}, 1.5);
  }
  if (m_drag == Drag::Rectangle)
    surface.rect(QRectF(m_dragStart, m_dragLast).normalized(), {}, {theme.accent, 1, true});
  surface.pop();

  surface.rect({footer.topLeft(), QSizeF(width(), 1)}, hasFocus() ? theme.accent : theme.grid);
  const std::optional<Viewport> map = minimap();
  const double legendEnd = map && map->pixels.intersects(footer) ? map->pixels.left() : width();
  paintLegend(surface, theme, m_picture->legend(), {8, footer.top() + 2, legendEnd - 16, legendRowHeight});
  if (map) paintMinimap(painter, *map);
}

void Canvas::resizeEvent(QResizeEvent*) { m_atHome ? goHome() : panBy({}); }

Pick Canvas::pickAt(QPointF pixel) const {
  return m_picture && pixel.y() < height() - footerHeight ? m_picture->pick(pixel, viewport()).value_or(Pick())
                                                          : Pick();
}

Pick Canvas::pickOfSelection() const {
  for (const Subject& subject : m_marks.selected)
    if (const std::optional<QPoint> position = positionOf(subject)) {
      const Pick there = m_picture->pick(*position, viewport()).value_or(Pick());
      return there.subject == subject ? there : Pick{subject};
    }
  return {};
}

bool Canvas::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) m_thumbnail = {};
  if (event->type() == QEvent::Leave) Q_EMIT hovered(std::nullopt);
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const QString text = pickAt(help->pos()).tooltip;
  QToolTip::showText(help->globalPos(), text.isEmpty() ? text : asRichText(text), this,
                     {help->pos() - QPoint(3, 3), QSize(7, 7)});
  return true;
}

void Canvas::wheelEvent(QWheelEvent* event) {
  if (!m_picture) return;
  const QPoint turn = event->angleDelta();
  if (std::abs(turn.x()) > std::abs(turn.y())) return panBy(QPointF(turn.x(), 0));
  const double factor = std::pow(zoomStep, turn.y() / 120.0);
  const QPointF at = event->position();
  const QRectF area = plotArea();
  const bool onlyY = event->modifiers().testFlag(Qt::ShiftModifier) || at.x() < area.left();
  const bool onlyX = event->modifiers().testFlag(Qt::ControlModifier) || at.y() < area.top() || at.y() > area.bottom();
  if (m_picture->zoom() == Zoom::Free)
    zoomBy({onlyY ? 1 : factor, onlyX && !onlyY ? 1 : factor}, at);
  else if (onlyY)
    panBy(QPointF(0, turn.y() / 3.0));
  else
    zoomBy({factor, factor}, at);
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  if (!m_picture || event->button() == Qt::RightButton) return;
  m_dragStart = m_dragLast = event->position();
  const std::optional<Viewport> map = minimap();
  m_drag = map && map->pixels.contains(m_dragStart) ? Drag::Minimap : Drag::Pressed;
  if (m_drag == Drag::Minimap) centreOn(map->unmap(m_dragStart));
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (!m_picture) return;
  const QPointF at = event->position();
  if (m_drag == Drag::Pressed) {
    if ((at - m_dragStart).manhattanLength() < QApplication::startDragDistance()) return;
    m_drag = event->modifiers().testFlag(Qt::ShiftModifier) ? Drag::Rectangle : Drag::Pan;
    setCursor(m_drag == Drag::Pan ? Qt::ClosedHandCursor : Qt::CrossCursor);
  }
  if (m_drag == Drag::None)
    Q_EMIT hovered(plotArea().contains(at) ? std::optional(viewport().unmap(at)) : std::nullopt);
  if (m_drag == Drag::Pan) panBy(at - m_dragLast);
  if (m_drag == Drag::Rectangle) update();
  if (const std::optional<Viewport> map = minimap(); map && m_drag == Drag::Minimap) centreOn(map->unmap(at));
  m_dragLast = at;
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  const Drag drag = std::exchange(m_drag, Drag::None);
  unsetCursor();
  if (drag == Drag::Rectangle) {
    const Viewport view = viewport();
    showPart(QRectF(view.unmap(m_dragStart), view.unmap(event->position())).normalized());
    update();
  } else if (drag == Drag::Pressed && event->button() == Qt::LeftButton) {
    Q_EMIT picked(pickAt(m_dragStart), event->modifiers().testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier));
  }
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  const Pick pick = pickAt(event->position());
  if (pick.subject.op != OpId::None || pick.kind == Pick::Kind::Group || !pick.tooltip.isEmpty())
    Q_EMIT activated(pick);
}

void Canvas::moveSelection(QPoint direction, bool add) {
  // When adding, go on from the one added last.
  const Subject from = add && !m_marks.selected.empty() ? m_marks.selected.back() : pickOfSelection().subject;
  const std::optional<Pick> next = m_picture->neighbour(from, direction);
  if (!next) return;
  Q_EMIT picked(*next, add);
  if (m_picture) revealSelection();
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  if (!m_picture || event->modifiers().testFlag(Qt::AltModifier)) return QWidget::keyPressEvent(event);
  const QRectF area = plotArea();
  if (const std::optional<QPoint> direction = directionOf(event->key())) {
    if (event->modifiers().testFlag(Qt::ShiftModifier)) return panBy(QPointF(*direction) * -80);
    return moveSelection(*direction, event->modifiers().testFlag(Qt::ControlModifier));
  }
  const std::optional<QPoint> selected = positionOf(pickOfSelection().subject);
  const QPointF pivot = selected && area.contains(*selected) ? QPointF(*selected) : area.center();
  switch (event->key()) {
  case Qt::Key_Plus:
  case Qt::Key_Equal: return zoomBy({zoomStep, zoomStep}, pivot);
  case Qt::Key_Minus: return zoomBy({1 / zoomStep, 1 / zoomStep}, pivot);
  case Qt::Key_0:
  case Qt::Key_Home: return fit();
  case Qt::Key_F: return zoomToSelection();
  case Qt::Key_PageUp: return panBy({0.9 * area.width(), 0});
  case Qt::Key_PageDown: return panBy({-0.9 * area.width(), 0});
  case Qt::Key_Escape: Q_EMIT picked({}, false); return;
  case Qt::Key_Return:
  case Qt::Key_Enter:
    if (selected) Q_EMIT activated(pickOfSelection());
    return;
  default: QWidget::keyPressEvent(event);
  }
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
  if (!m_picture) return;
  if (event->reason() == QContextMenuEvent::Mouse) {
    Q_EMIT menuRequested(pickAt(event->pos()), event->globalPos());
    return;
  }
  const Pick pick = pickOfSelection();
  Q_EMIT menuRequested(pick, mapToGlobal(positionOf(pick.subject).value_or(rect().center())));
}

} // namespace irscope
