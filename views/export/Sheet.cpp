#include "views/export/Sheet.h"

#include "ir_model/support/Failure.h"
#include "views/canvas/Overlays.h"
#include "views/canvas/PainterSurface.h"
#include "views/export/SvgSurface.h"

#include <QBuffer>
#include <QFileInfo>
#include <QImage>
#include <QImageWriter>
#include <QPainter>
#include <QPdfWriter>
#include <QSaveFile>

namespace irscope {
namespace {

constexpr double margin = 20;
constexpr double leastWidth = 560;
constexpr double noteWidth = 340, noteGap = 10;
// Past these sizes viewers balk, and the picture becomes an overview.
constexpr double maxGraphSide = 14000, maxGraphArea = 40e6;
constexpr QSizeF maxChartSize(4200, 3000);
constexpr double overviewWidth = 1500;
const TextStyle titleStyle{.size = 17, .bold = true};
const TextStyle factStyle{.size = 12};

/// Where everything goes on the page.
class Page {
public:
  explicit Page(const Sheet& sheet);

  QSize size() const { return m_size; }
  void paint(Surface& surface, const Theme& theme) const;

private:
  void placeNotesBelow(const QRectF& frame, double width);
  void placeNotesBeside(const QRectF& frame);

  const Sheet& m_sheet;
  QStringList m_title, m_facts;
  std::vector<LegendEntry> m_legend;
  QRectF m_legendArea;
  Viewport m_view;
  std::vector<NoteBox> m_notes;
  QSize m_size;
};

Page::Page(const Sheet& sheet) : m_sheet(sheet), m_legend(sheet.picture->legend()) {
  const QMarginsF gutters = sheet.picture->gutters();
  const QSizeF plot = plotSizeOf(sheet);
  const double frameWidth = plot.grownBy(gutters).width();
  const double width = std::max(frameWidth, leastWidth);
  m_title = wrapped(sheet.title, titleStyle, width);
  for (const QString& paragraph : {sheet.facts.join("  ·  "), coverageOf(sheet)})
    if (!paragraph.isEmpty()) m_facts += wrapped(paragraph, factStyle, width);
  const double headingEnd = margin + static_cast<double>(m_title.size()) * lineHeight(titleStyle) +
                            static_cast<double>(m_facts.size()) * lineHeight(factStyle) + 6;
  m_legendArea = {margin, headingEnd, width, legendRows(m_legend, width) * legendRowHeight};

  const QPointF corner(std::round(margin + (width - frameWidth) / 2 + gutters.left()),
                       m_legendArea.bottom() + 10 + gutters.top());
  m_view = {partOf(sheet), {corner, plot}};
  const QRectF frame = m_view.pixels.marginsAdded(gutters);
  // Notes stand outside the picture, so that they hide none of it, on the side that keeps their leaders short.
  m_notes = noteBoxes(*sheet.picture, m_view, sheet.marks.notes, noteWidth, 200);
  if (frame.height() > frame.width())
    placeNotesBeside(frame);
  else
    placeNotesBelow(frame, width);

  QRectF all = frame.united({margin, margin, width, 1});
  for (const NoteBox& note : m_notes) all |= note.box;
  m_size = QSizeF(std::ceil(all.right() + margin), std::ceil(all.bottom() + margin)).toSize();
}

void Page::placeNotesBelow(const QRectF& frame, double width) {
  const auto wantedX = [](const NoteBox& note) { return note.target ? note.target->center().x() : 0; };
  std::ranges::stable_sort(m_notes, {}, wantedX);
  double left = margin, top = frame.bottom() + 18, bottom = top;
  for (NoteBox& note : m_notes) {
    const double last = margin + width - note.box.width();
    if (left > last) left = margin, top = bottom + noteGap;
    note.box.moveTo(std::round(std::max(left, std::min(wantedX(note) - note.box.width() / 2, last))), top);
    left = note.box.right() + noteGap;
    bottom = std::max(bottom, note.box.bottom());
  }
}

void Page::placeNotesBeside(const QRectF& frame) {
  const auto wantedY = [](const NoteBox& note) { return note.target ? note.target->center().y() : 0; };
  std::ranges::stable_sort(m_notes, {}, wantedY);
  double top = frame.top();
  for (NoteBox& note : m_notes) {
    note.box.moveTo(frame.right() + 24, std::round(std::max(top, wantedY(note) - note.box.height() / 2)));
    top = note.box.bottom() + noteGap;
  }
}

void Page::paint(Surface& surface, const Theme& theme) const {
  surface.rect({QPointF(), m_size}, theme.background);
  double top = margin;
  const auto paintRows = [&](const QStringList& rows, TextStyle style, const QColor& colour) {
    style.colour = colour;
    for (const QString& row : rows) {
      surface.text({margin, top + lineHeight(style) / 2}, row, style);
      top += lineHeight(style);
    }
  };
  paintRows(m_title, titleStyle, theme.text);
  paintRows(m_facts, factStyle, theme.faintText);
  paintLegend(surface, theme, m_legend, m_legendArea);

  const Picture& picture = *m_sheet.picture;
  // Leaders pass behind the nodes of a graph. Other pictures may paint a background, which would hide them.
  const bool isGraph = picture.isGraph();
  if (isGraph) paintLeaders(surface, theme, m_notes);
  surface.push(m_view.pixels.marginsAdded(picture.gutters()));
  picture.paint({surface, theme, m_view, m_sheet.marks.selected});
  surface.pop();
  if (!isGraph) paintLeaders(surface, theme, m_notes);
  paintNoteSigns(surface, theme, picture, m_view, m_sheet.marks.notes);
  paintNoteBoxes(surface, theme, m_notes);
}

llvm::Expected<QByteArray> renderPng(const Page& page, const Theme& theme) {
  // Twice the pixels keep text sharp on dense screens and when a tracker scales the image down.
  const double area = static_cast<double>(page.size().width()) * page.size().height();
  const int density = area < 3e6 ? 2 : 1;
  QImage image(page.size() * density, QImage::Format_RGB32);
  if (image.isNull())
    return failure("not enough memory for an image of {0} by {1} pixels", page.size().width(), page.size().height());
  image.setDevicePixelRatio(density);
  {
    QPainter painter(&image);
    PainterSurface surface(painter);
    page.paint(surface, theme);
  }
  QBuffer buffer;
  QImageWriter writer(&buffer, "png");
  writer.setCompression(30); // Flat colours shrink well at any level, and higher ones take far longer.
  if (!writer.write(image)) return failure("cannot encode the image: {0}", writer.errorString().toStdString());
  return buffer.data();
}

QByteArray renderPdf(const Page& page, const QString& title, const Theme& theme) {
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  QPdfWriter writer(&buffer);
  writer.setTitle(title);
  writer.setCreator("IRScope");
  writer.setResolution(72);
  writer.setPageSize(QPageSize(page.size(), {}, QPageSize::ExactMatch));
  writer.setPageMargins({});
  QPainter painter(&writer);
  PainterSurface surface(painter);
  page.paint(surface, theme);
  painter.end();
  return buffer.data();
}

} // namespace

QRectF partOf(const Sheet& sheet) {
  const QRectF part = sheet.part.value_or(sheet.picture->home()).intersected(sheet.picture->bounds());
  return part.isEmpty() ? sheet.picture->bounds() : part;
}

QSizeF plotSizeOf(const Sheet& sheet) {
  const QSizeF natural = sheet.picture->naturalSize(partOf(sheet)).expandedTo({1, 1});
  if (sheet.picture->zoom() == Zoom::Uniform)
    return natural * std::min({1.0, maxGraphSide / std::max(natural.width(), natural.height()),
                               std::sqrt(maxGraphArea / (natural.width() * natural.height()))});
  return {natural.width() > maxChartSize.width() ? overviewWidth : natural.width(),
          std::min(natural.height(), maxChartSize.height())};
}

llvm::Expected<ExportFormat> formatOf(const QString& path) {
  const QString suffix = QFileInfo(path).suffix().toLower();
  if (suffix == "svg") return ExportFormat::Svg;
  if (suffix == "png") return ExportFormat::Png;
  if (suffix == "pdf") return ExportFormat::Pdf;
  if (suffix == "dot" || suffix == "gv") return ExportFormat::Dot;
  return failure("cannot tell the format of '{0}': end the name in .svg, .png, .pdf or .dot", path.toStdString());
}

bool isOverview(const Sheet& sheet) {
  return plotSizeOf(sheet).width() < 0.99 * sheet.picture->naturalSize(partOf(sheet)).width();
}

QString coverageOf(const Sheet& sheet) {
  const QRectF part = partOf(sheet);
  const QString what = sheet.picture->describe(part);
  const bool isPart = sheet.part && !part.contains(sheet.picture->home());
  QStringList sentences;
  if (isPart) sentences += what.isEmpty() ? "Part of the picture." : "Part of the picture: " + what + '.';
  if (isOverview(sheet))
    sentences += (isPart || what.isEmpty() ? "Overview" : "Overview of " + what) +
                 ": too large to show in full detail. Export a smaller part to read it.";
  return sentences.join(' ');
}

llvm::Expected<QByteArray> render(const Sheet& sheet, ExportFormat format, const Theme& theme) {
  if (format == ExportFormat::Dot) {
    const QString caption = sheet.title + '\n' + sheet.facts.join("  ·  ");
    if (const std::optional<QString> source = sheet.picture->dot(partOf(sheet), caption, sheet.marks, theme))
      return source->toUtf8();
    return failure("only graphs can be written as DOT; use .svg, .png or .pdf for this picture");
  }
  const Page page(sheet);
  if (format == ExportFormat::Png) return renderPng(page, theme);
  if (format == ExportFormat::Pdf) return renderPdf(page, sheet.title, theme);
  SvgSurface surface(page.size(), sheet.title, sheet.link);
  page.paint(surface, theme);
  return surface.finish();
}

llvm::Error writeFile(const QString& path, const QByteArray& contents) {
  QSaveFile file(path);
  if (file.open(QIODevice::WriteOnly) && file.write(contents) == contents.size() && file.commit())
    return llvm::Error::success();
  return failure("cannot write '{0}': {1}", path.toStdString(), file.errorString().toStdString());
}

} // namespace irscope
