#pragma once

#include "views/canvas/Surface.h"

#include <cmath>

namespace irscope {

/// Averages any number of rectangles into an image, in constant time for each: it adds their corners to a table of
/// differences and sums that once.
class DensityImage {
public:
  explicit DensityImage(const QRect& pixels)
      : m_pixels(pixels), m_columns((pixels.width() + 1) / 2), m_cells((m_columns + 2) * (pixels.height() + 1)) {}

  void add(double left, double right, double top, double bottom, QRgb colour) {
    const double from = std::clamp((left - m_pixels.left()) / 2, 0.0, 1.0 * m_columns),
                 to = std::clamp((right - m_pixels.left()) / 2, from, 1.0 * m_columns);
    const int firstRow = static_cast<int>(std::clamp(top - m_pixels.top(), 0.0, m_pixels.height() - 1.0));
    const int lastRow = static_cast<int>(std::clamp(bottom - m_pixels.top(), firstRow + 1.0, 1.0 * m_pixels.height()));
    const Cell paint{1.0F * qRed(colour), 1.0F * qGreen(colour), 1.0F * qBlue(colour), 1};
    for (const auto& [edge, sign] : {std::pair(from, 1.0F), std::pair(to, -1.0F)}) {
      // An edge within a cell is shared between that cell and the next.
      const int column = static_cast<int>(edge);
      const auto past = static_cast<float>(edge - column);
      for (const auto& [row, weight] : {std::pair(firstRow, sign), std::pair(lastRow, -sign)}) {
        accumulate(cell(row, column), paint, weight * (1 - past));
        accumulate(cell(row, column + 1), paint, weight * past);
      }
    }
  }

  void paint(Surface& surface) {
    QImage image(m_columns, m_pixels.height(), QImage::Format_ARGB32);
    std::vector<Cell> above(m_columns);
    for (int row = 0; row < image.height(); ++row) {
      auto* line = reinterpret_cast<QRgb*>(image.scanLine(row));
      Cell running{};
      for (int column = 0; column < m_columns; ++column) {
        accumulate(running, cell(row, column), 1);
        accumulate(above[column], running, 1);
        const auto& [red, green, blue, weight] = above[column];
        const auto channel = [&weight](float sum) { return std::clamp(static_cast<int>(sum / weight), 0, 255); };
        line[column] = weight < 0.002F ? 0
                                       : qRgba(channel(red), channel(green), channel(blue),
                                               static_cast<int>(35 + 165 * std::sqrt(std::min(weight, 1.0F))));
      }
    }
    surface.image(QRect(m_pixels.topLeft(), QSize(2 * m_columns, m_pixels.height())), image);
  }

private:
  using Cell = std::array<float, 4>; // Red, green and blue, each times the weight; and the weight.

  static void accumulate(Cell& sum, const Cell& term, float factor) {
    for (std::size_t channel = 0; channel < sum.size(); ++channel) sum[channel] += factor * term[channel];
  }
  Cell& cell(int row, int column) { return m_cells[row * (m_columns + 2) + column]; }

  QRect m_pixels;
  int m_columns;
  std::vector<Cell> m_cells;
};

} // namespace irscope
