#pragma once

#include "views/text/TextPainter.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <QPixmap>
#include <QScrollBar>

namespace irscope {

/// A scroll bar that also shows where the changes, matches, diagnostics and selection lie. Its values are indices of
/// visible rows. A click goes straight to the place.
class OverviewStrip : public QScrollBar {
public:
  OverviewStrip();

  /// Call again whenever either changes. Both must outlive the next call; the layout may be null.
  void setContent(const TextLayout* layout, const TextMarks* marks);
  QSize sizeHint() const override;

protected:
  void paintEvent(QPaintEvent* event) override;
  void changeEvent(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

private:
  double pixelsPerIndex() const;
  QRectF thumb() const;
  void drawTicks();
  void drawChanges(QPainter& painter, const Theme& theme) const;
  void drawPlaces(QPainter& painter, Side side, std::size_t count,
                  llvm::function_ref<std::uint32_t(std::size_t)> offsetOf, const QColor& colour) const;

  const TextLayout* m_layout = nullptr;
  const TextMarks* m_marks = nullptr;
  QPixmap m_ticks;
  double m_grip = 0; ///< How far below the top of the thumb it is being dragged.
};

} // namespace irscope
