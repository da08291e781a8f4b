#include "views/pipeline/Icons.h"

#include "views/support/Theme.h"

namespace irscope {
namespace {

QIcon painted(QSize size, const std::function<void(QPainter&)>& paint) {
  constexpr int densestScreen = 4;
  QPixmap pixmap(size * densestScreen);
  pixmap.fill(Qt::transparent);
  {
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.scale(densestScreen, densestScreen);
    painter.setPen(Qt::NoPen);
    paint(painter);
  }
  QIcon icon(pixmap);
  icon.addPixmap(pixmap, QIcon::Selected);
  return icon;
}

} // namespace

QIcon controlIcon(ControlIcon icon) {
  const auto triangle = [](double base, double tip) { return QPolygonF({{base, 3}, {tip, 8}, {base, 13}}); };
  const std::map<ControlIcon, std::vector<QPolygonF>> shapes{
      {ControlIcon::Back, {triangle(14, 6), QRectF(3, 3, 2, 10)}},
      {ControlIcon::Step, {triangle(2, 10), QRectF(11, 3, 2, 10)}},
      {ControlIcon::Into, {QPolygonF({{3, 3}, {13, 3}, {8, 10.5}}), QRectF(3, 11.5, 10, 2)}},
      {ControlIcon::Run, {triangle(1, 8), triangle(8, 15)}},
      {ControlIcon::Stop, {QRectF(3.5, 3.5, 9, 9)}}};
  return painted({16, 16}, [&](QPainter& painter) {
    painter.setBrush(icon == ControlIcon::Stop ? QColor(0xe0484d) : QColor(0x3385de));
    for (const QPolygonF& shape : shapes.at(icon)) painter.drawPolygon(shape);
  });
}

QIcon passIcon(const PipelineView::Row& row, const Theme& theme) {
  using enum PipelineView::Progress;
  return painted(passIconSize, [&](QPainter& painter) {
    painter.setBrush(theme.error);
    if (row.hasBreakpoint) painter.drawEllipse(QPointF(5, 7), 4.2, 4.2);
    painter.translate(11, 0);
    painter.setBrush(row.progress == Next ? theme.accent : theme.faintText);
    if (row.progress == Waiting && row.enabled) painter.drawEllipse(QPointF(6, 7), 1.5, 1.5);
    if (row.progress == Next) painter.drawPolygon(QPolygonF({{2, 2}, {11, 7}, {2, 12}}));
    painter.setPen(QPen(row.progress == Done ? theme.ok : theme.error, 1.8, Qt::SolidLine, Qt::RoundCap));
    if (row.progress == Done) painter.drawPolyline(QPolygonF({{2, 7.5}, {5, 10.5}, {11, 3.5}}));
    if (row.progress == Failed) painter.drawLines(QList<QLineF>{{2.5, 3, 10.5, 11}, {10.5, 3, 2.5, 11}});
  });
}

} // namespace irscope
