#pragma once

#include "views/canvas/Picture.h"

#include <QPixmap>
#include <QWidget>

namespace irscope {

/// Shows a picture with its marks, legend and minimap, and reports what the user picks.
///
/// Dragging or Shift+arrows pan; the wheel, + and - zoom; Shift+drag zooms to a rectangle; 0 or Home fits; arrows move
/// the selection; Ctrl+click or Ctrl+arrows add to it; F zooms to it; Escape clears it.
class Canvas : public QWidget {
  Q_OBJECT

public:
  enum class View : std::uint8_t { Reset, Keep };

  explicit Canvas(QWidget* parent = nullptr);

  void setPicture(PicturePtr picture, View view = View::Reset);
  /// Shows plain text instead of a picture: why there is none, and what would fill the pane. A picture set afterwards
  /// can still keep the view.
  void setMessage(const QString& message);
  void setMarks(Marks marks);
  /// Notes that belong to the present picture and not to the user. They get a column beside it.
  void setRemarks(std::vector<Callout> remarks);

  const PicturePtr& picture() const { return m_picture; }
  const QString& message() const { return m_message; }
  const Marks& marks() const { return m_marks; }
  Viewport viewport() const;
  /// The middle of a subject in the widget, if the picture has it.
  std::optional<QPoint> positionOf(const Subject& subject) const;

  void fit();
  /// Fills the widget with a part of the scene.
  void showPart(const QRectF& part);
  /// Pans to the selection unless it is in view, and zooms in if it would be too small to see.
  void revealSelection();
  void zoomToSelection();
  void zoomBy(QSizeF factor, QPointF aboutPixel);
  void panBy(QPointF pixels);

  QSize sizeHint() const override { return {800, 260}; }

Q_SIGNALS:
  /// A click or an arrow key. A pick without an op asks for the selection to be cleared.
  void picked(const irscope::Pick& pick, bool addToSelection);
  /// A double click, or Enter on the selection.
  void activated(const irscope::Pick& pick);
  void menuRequested(const irscope::Pick& pick, QPoint globalPosition);
  /// The view has been panned or zoomed, by the user or otherwise.
  void moved();
  /// The scene point under the pointer, or none once it has left.
  void hovered(std::optional<QPointF> scenePoint);

protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

private:
  enum class Drag : std::uint8_t { None, Pressed, Pan, Minimap, Rectangle };

  double remarksWidth() const;
  QRectF plotArea() const;
  std::optional<Viewport> minimap() const;
  void paintMinimap(QPainter& painter, const Viewport& map);
  void goHome();
  QSizeF scaleToFit(const QRectF& part) const;
  void setScale(QSizeF scale, QPointF scenePoint, QPointF atPixel);
  void centreOn(QPointF scenePoint);
  void moveSelection(QPoint direction, bool add);
  Pick pickAt(QPointF pixel) const;
  Pick pickOfSelection() const;

  PicturePtr m_picture;
  QString m_message;
  Marks m_marks;
  std::vector<Callout> m_remarks;
  QPointF m_origin; ///< The scene point at the top left of the plot area.
  QSizeF m_scale{1, 1};
  bool m_atHome = true; ///< The user has not panned or zoomed, so resizing fits again.
  QPixmap m_thumbnail;
  QRectF m_thumbnailScene;
  Drag m_drag = Drag::None;
  QPointF m_dragStart, m_dragLast;
};

} // namespace irscope
