#pragma once

#include "views/canvas/Picture.h"

namespace irscope {

/// A picture as it is exported: with a heading, its legend and its notes. Any thread may render it.
struct Sheet {
  PicturePtr picture;
  QString title;     ///< "Barriers of @main"
  QStringList facts; ///< The input, the step, the target: one line below the title.
  Marks marks;
  std::optional<QRectF> part; ///< In scene units; without it, the whole.
  /// Optional: where a subject links to in SVG, such as "#line-12". Empty for no link.
  std::function<QString(const Subject&)> link;
};

/// The part of the scene that is exported.
QRectF partOf(const Sheet& sheet);
/// The pixels that the part gets: its natural size, if that is within reason.
QSizeF plotSizeOf(const Sheet& sheet);

enum class ExportFormat : std::uint8_t { Svg, Png, Pdf, Dot };

/// The format that a file's extension names.
llvm::Expected<ExportFormat> formatOf(const QString& path);

/// SVG comes without an XML declaration, so it can also stand inside HTML.
llvm::Expected<QByteArray> render(const Sheet& sheet, ExportFormat format, const Theme& theme);
/// Whether the part is too large to show in full detail.
bool isOverview(const Sheet& sheet);
/// The sentence with which the sheet says that it is an overview or a part; empty if it shows all in full detail.
QString coverageOf(const Sheet& sheet);

/// Replaces the file only once all of it is written.
llvm::Error writeFile(const QString& path, const QByteArray& contents);

} // namespace irscope
