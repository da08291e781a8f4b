#include "views/schedule/MemoryChart.h"
#include "views/schedule/TimeAxis.h"
#include "views/schedule/Wording.h"
#include "views/support/Strings.h"

#include <cmath>

namespace irscope {

using namespace npu;

namespace {

// Levels of detail, by the number of buffers in view.
constexpr std::size_t maxBoxes = 900;         // Past it, a band is an image of how much of the time its bytes are live.
constexpr std::size_t maxDetailedBoxes = 400; // Up to it, boxes show their accesses and names.
constexpr std::size_t maxRuns = 200, maxConflicts = 5000, maxMarks = 400;

/// The pixels of a rectangle, cut to about the view and never too small to see.
QRectF pixelsOf(const QRectF& scene, const Viewport& view, double least = 1) {
  const QRectF exact = view.map(scene), limit = view.pixels.adjusted(-4, -4, 4, 4);
  const double left = std::round(std::clamp(exact.left(), limit.left(), limit.right()));
  const double bottom = std::round(std::clamp(exact.bottom(), limit.top(), limit.bottom()));
  return {QPointF(left, std::min(std::round(std::max(exact.top(), limit.top())), bottom - least)),
          QPointF(std::max(std::round(std::min(exact.right(), limit.right())), left + least), bottom)};
}

QColor translucent(QColor colour, double opacity) {
  colour.setAlphaF(static_cast<float>(opacity));
  return colour;
}

/// Averages any number of rectangles into an image, in constant time for each: it adds their corners to a table of
/// differences and sums that once.
class Coverage {
public:
  explicit Coverage(const QRect& pixels)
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
                                               static_cast<int>(70 + 160 * std::min(weight, 1.0F)));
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

class MemoryPicture final : public MemoryLayout {
public:
  MemoryPicture(ScheduleView view, std::span<const MemoryId> memories, Colouring colouring);

  std::vector<LegendEntry> legend() const override { return m_legend; }
  void paint(const PaintRequest& request) const override;

private:
  void colourBuffers(Colouring colouring);
  void findConflicts();
  QRectF sceneOf(const Band& band, Span bytes, double begin, double end) const;
  void paintAddressAxis(const PaintRequest& request, const Band& band, const QRectF& area) const;
  void paintSummary(const PaintRequest& request, const Band& band, const QRectF& area) const;
  void paintReserved(const PaintRequest& request, const Band& band) const;
  void paintCoverage(const PaintRequest& request, const Band& band, const QRectF& area,
                     std::span<const BufferBox* const> boxes) const;
  void paintBoxes(const PaintRequest& request, const Band& band, std::vector<const BufferBox*> boxes,
                  bool detailed) const;
  void paintAccesses(const PaintRequest& request, const Band& band, const BufferBox& box, const QColor& colour) const;
  void paintNames(const PaintRequest& request, const Band& band, std::span<const BufferBox* const> largestFirst) const;
  void paintLevels(const PaintRequest& request, const Band& band) const;
  void paintSelection(const PaintRequest& request) const;

  std::vector<Tone> m_tones; ///< Of each buffer.
  std::vector<LegendEntry> m_legend;
  std::vector<std::pair<QRectF, Tone>> m_conflicts;
  std::vector<std::pair<double, Tone>> m_faults;
};

MemoryPicture::MemoryPicture(ScheduleView view, std::span<const MemoryId> memories, Colouring colouring)
    : MemoryLayout(std::move(view), memories) {
  colourBuffers(colouring);
  findConflicts();
  std::vector<Tone> faults;
  bool hasSpills = false;
  for (const Band& band : m_bands)
    for (const BufferBox& box : m_index.memoryMap(band.memory).boxes) {
      hasSpills |= m_schedule.buffer(box.buffer).isSpill;
      const Tone fault = m_index.bufferFaults[indexOf(box.buffer)];
      if (fault != Tone::Plain) faults.push_back(fault), m_faults.emplace_back(box.begin, fault);
    }
  std::ranges::sort(m_faults);
  addFaultLegend(m_legend, faults);
  if (!m_conflicts.empty()) m_legend.push_back({"racing bytes", Tone::Error, Shape::Box});
  m_legend.push_back({"bytes in use", Tone::Plain, Shape::Line});
  m_legend.push_back({"darker while read, darkest while written", Tone::Plain, Shape::Box});
  if (hasSpills) m_legend.push_back({"⇅ spilled", Tone::Plain, Shape::DashedLine});
}

void MemoryPicture::colourBuffers(Colouring colouring) {
  m_tones.reserve(m_schedule.buffers.size());
  for (const Buffer& buffer : m_schedule.buffers)
    m_tones.push_back(m_view.diff                      ? m_view.changeOf(buffer.op)
                      : colouring == Colouring::Engine ? toneOf(m_schedule.queueOf(buffer.firstTask).engine)
                                                       : categoryTone(m_index.layerNumber(buffer.firstTask)));
  if (m_view.diff) {
    m_legend = changeLegend(m_view.side);
  } else if (colouring == Colouring::Engine) {
    m_legend = engineLegend(m_schedule);
    if (!m_legend.empty()) m_legend.front().text.prepend("first used by ");
  } else {
    // With more layers than colours, the colours only tell neighbours apart, and the names are on the boxes.
    const QStringList& names = m_index.layerNames();
    if (std::cmp_greater(names.size(), Theme::light().categories.size()))
      m_legend.push_back({counted(names.size(), "layer") + ", colours in turn", categoryTone(0)});
    else
      for (const auto& [number, name] : llvm::enumerate(names))
        m_legend.push_back({name.isEmpty() ? "no layer" : elided(name, {.size = 11}, 150), categoryTone(number)});
  }
}

QRectF MemoryPicture::sceneOf(const Band& band, Span bytes, double begin, double end) const {
  return band.rectOf({begin, end, static_cast<double>(bytes.begin), static_cast<double>(bytes.end)});
}

void MemoryPicture::findConflicts() {
  for (const Finding& finding : m_index.checked->findings)
    for (const RacingPair& pair : finding.pairs) {
      const Access &first = m_schedule.access(pair.first), &second = m_schedule.access(pair.second);
      const Band* band = bandOf(first.buffer);
      if (!band || m_conflicts.size() == maxConflicts) continue;
      const Period one = m_index.timeline.tasks[indexOf(first.task)],
                   other = m_index.timeline.tasks[indexOf(second.task)];
      const double stackedAt = m_schedule.buffer(first.buffer).hasAddress ? 0 : m_index.boxOf(first.buffer).low;
      const QRectF place = sceneOf(*band, first.bytes.overlapWith(second.bytes).hull,
                                   static_cast<double>(std::min(one.begin, other.begin)),
                                   static_cast<double>(std::max(one.end, other.end)));
      m_conflicts.emplace_back(place.translated(0, -stackedAt),
                               finding.severity == Severity::Error ? Tone::Error : Tone::Warning);
    }
}

void MemoryPicture::paintAddressAxis(const PaintRequest& request, const Band& band, const QRectF& area) const {
  const Viewport& view = request.view;
  const TextStyle style{request.theme.faintText, 10, false, false, Qt::AlignRight};
  const double step = std::exp2(std::ceil(std::log2(std::max(22 / view.scaleY(), 1.0))));
  const double low = std::max(band.floor - view.scene.bottom(), 0.0),
               high = std::min(band.floor - view.scene.top(), band.height);
  for (double address = std::ceil(low / step) * step; address <= high; address += step) {
    const double y = std::round(view.y(band.floor - address));
    request.surface.rect({area.left() - 3, y, area.width() + 3, 1},
                         request.theme.tint(request.theme.grid, address == 0 ? 1 : 0.5));
    // Rounded units only while they are exact.
    const QString label = step >= 1024 && high < 100 * step ? grouped(std::llround(address / 1024)) + " KiB"
                                                            : grouped(std::llround(address));
    if (y > area.top() + 6)
      request.surface.text({area.left() - 6, y - (address == 0 ? 2 : 0)}, address == 0 ? "0" : label, style);
  }
}

void MemoryPicture::paintSummary(const PaintRequest& request, const Band& band, const QRectF& area) const {
  const Theme& theme = request.theme;
  const Memory& memory = m_schedule.memory(band.memory);
  const bool limited = memory.kind == MemoryKind::Cmx && memory.capacity.value_or(0) > 0;
  const double share = limited ? static_cast<double>(memory.peak) / static_cast<double>(*memory.capacity) : 0;
  const QColor colour = share > 1 ? theme.error : theme.text;
  const double width = gutters().right() - 16;
  QPointF at(area.right() + 10, area.top() + 8);
  const auto addRow = [&](const QString& text, const TextStyle& style) {
    if (at.y() + 5 <= area.bottom()) request.surface.text(at, elided(text, style, width), style);
    at.ry() += 14;
  };
  if (limited)
    request.surface.text(at + QPointF(width, 0), QString::number(100 * share, 'f', 1) + " %",
                         {colour, 11, false, false, Qt::AlignRight});
  addRow(toQString(memory.name), {theme.text, 11, true});
  addRow("peak " + counted(memory.peak, "byte"), {colour, 10});
  if (memory.kind == MemoryKind::Cmx)
    addRow(limited ? "of " + grouped(*memory.capacity) : "capacity unknown", {theme.faintText, 10});
  if (limited && at.y() <= area.bottom()) {
    request.surface.rect({at.x(), at.y() - 4, width, 5}, theme.grid);
    request.surface.rect({at.x(), at.y() - 4, std::clamp(share * width, 1.0, width), 5},
                         share > 1 ? theme.error : theme.accent);
    at.ry() += 12;
  }
  if (!m_index.memoryMap(band.memory).hasUnplaced) return;
  addRow("no addresses yet:", {theme.warning, 10});
  addRow("stacked only to show sizes", {theme.warning, 10});
}

void MemoryPicture::paintReserved(const PaintRequest& request, const Band& band) const {
  for (const ReservedRange& range : m_schedule.memory(band.memory).reserved) {
    const QRectF scene = sceneOf(band, range.span, 0, m_index.length);
    if (static_cast<double>(range.span.begin) > band.height || !scene.intersects(request.view.scene)) continue;
    const QRectF box = pixelsOf(scene, request.view);
    request.surface.pushSubject(m_view.subjectOf(range.op), [&] { return "Reserved: " + toQString(range.name); });
    request.surface.rect(box, request.theme.tint(request.theme.faintText, 0.35));
    if (box.height() >= 9)
      request.surface.text({box.right() - 6, box.center().y()}, "reserved: " + toQString(range.name),
                           {request.theme.text, 9, false, false, Qt::AlignRight});
    request.surface.pop();
  }
}

void MemoryPicture::paintCoverage(const PaintRequest& request, const Band& band, const QRectF& area,
                                  std::span<const BufferBox* const> boxes) const {
  std::array<QRgb, indexOf(Tone::Category) + std::tuple_size_v<decltype(Theme::categories)>> colours{};
  for (auto&& [tone, colour] : llvm::enumerate(colours))
    colour = colourOf(static_cast<Tone>(tone), request.theme).rgb();
  const QTransform toPixels = request.view.transform();
  const double scaleX = toPixels.m11(), scaleY = toPixels.m22(), left = toPixels.dx(),
               floor = request.view.y(band.floor);
  Coverage coverage(area.toAlignedRect());
  std::vector<const BufferBox*> marked;
  for (const BufferBox* box : boxes) {
    const Tone tone = m_tones[indexOf(box->buffer)];
    coverage.add(left + box->begin * scaleX, left + box->end * scaleX, floor - box->high * scaleY,
                 floor - box->low * scaleY, colours[indexOf(tone)]);
    if (marked.size() < maxMarks && (standsOut(tone) || m_index.bufferFaults[indexOf(box->buffer)] != Tone::Plain))
      marked.push_back(box);
  }
  coverage.paint(request.surface);
  // A few would vanish in the average; many colour it by themselves.
  if (marked.size() < maxMarks) paintBoxes(request, band, marked, false);
}

void MemoryPicture::paintAccesses(const PaintRequest& request, const Band& band, const BufferBox& box,
                                  const QColor& colour) const {
  const Viewport& view = request.view;
  const double stackedAt = m_schedule.buffer(box.buffer).hasAddress ? 0 : box.low;
  const auto lowest = static_cast<std::uint64_t>(std::max(band.floor - view.scene.bottom() - stackedAt, 0.0));
  const double highest = band.floor - view.scene.top() - stackedAt;
  for (const AccessId id : m_index.accessesTo(box.buffer)) {
    const Access& access = m_schedule.access(id);
    const Period period = m_index.timeline.tasks[indexOf(access.task)];
    const auto begin = static_cast<double>(period.begin), end = static_cast<double>(period.end);
    if (end <= view.scene.left() || begin >= view.scene.right() || (end - begin) * view.scaleX() < 3) continue;
    const auto paintRun = [&](Span run) {
      request.surface.rect(pixelsOf(sceneOf(band, run, begin, end).translated(0, -stackedAt), view),
                           translucent(colour, access.writes ? 0.45 : 0.2));
    };
    const double pitch = static_cast<double>(access.bytes.hull().size()) /
                         static_cast<double>(std::max<std::uint64_t>(access.bytes.runCount(), 1)) * view.scaleY();
    if (pitch < 3) {
      paintRun(access.bytes.hull());
      continue;
    }
    Span run = access.bytes.runAfter(lowest);
    for (std::size_t count = 0; !run.empty() && static_cast<double>(run.begin) < highest && count < maxRuns;
         ++count, run = access.bytes.runAfter(run.end))
      paintRun(run);
  }
}

void MemoryPicture::paintNames(const PaintRequest& request, const Band& band,
                               std::span<const BufferBox* const> largestFirst) const {
  const TextStyle style{request.theme.text, 10};
  std::vector<QRectF> taken;
  for (const BufferBox* box : llvm::reverse(largestFirst)) {
    const QRectF area = pixelsOf(band.rectOf(*box), request.view).intersected(request.view.pixels);
    if (area.height() < 9 || area.width() < 22) continue;
    const Buffer& buffer = m_schedule.buffer(box->buffer);
    const Tone fault = m_index.bufferFaults[indexOf(box->buffer)];
    QString name = signOf(fault == Tone::Plain ? m_tones[indexOf(box->buffer)] : fault) + (buffer.isSpill ? "⇅" : "") +
                   toQString(m_schedule.nameOf(box->buffer));
    for (const QString& more : {roundedBytes(static_cast<double>(buffer.span.size())),
                                area.width() > 140 ? toQString(m_schedule.layerOf(buffer.firstTask)) : QString()})
      if (!more.isEmpty() && textWidth(name + "  " + more, style) + 6 <= area.width()) name += "  " + more;
    QRectF label(area.left() + 3, area.top() + std::min(1.0, (area.height() - 12) / 2), textWidth(name, style), 12);
    // Views of the same bytes lie on each other, so their names go one below another.
    const auto collides = [&] {
      return std::ranges::any_of(
          taken, [&](const QRectF& other) { return other.intersects(label.adjusted(0, 1.5, 0, -1.5)); });
    };
    while (collides()) label.translate(0, 12);
    if (label.right() > area.right() || label.center().y() + 3 > area.bottom()) continue;
    taken.push_back(label);
    request.surface.text({label.left(), label.center().y()}, name, style);
  }
}

void MemoryPicture::paintBoxes(const PaintRequest& request, const Band& band, std::vector<const BufferBox*> boxes,
                               bool detailed) const {
  std::ranges::stable_sort(boxes, std::greater(),
                           [](const BufferBox* box) { return (box->end - box->begin) * (box->high - box->low); });
  for (const BufferBox* box : boxes) {
    const Buffer& buffer = m_schedule.buffer(box->buffer);
    const Tone fault = m_index.bufferFaults[indexOf(box->buffer)];
    const QColor colour = colourOf(m_tones[indexOf(box->buffer)], request.theme);
    const QColor outline = fault == Tone::Plain ? colour : colourOf(fault, request.theme);
    const QRectF area = pixelsOf(band.rectOf(*box), request.view, fault == Tone::Plain ? 1 : 3);
    request.surface.pushSubject(m_view.subjectOf(buffer.op), [&] { return bufferTooltip(m_index, box->buffer); });
    if (area.width() < 4 || area.height() < 4) {
      request.surface.rect(area, translucent(outline, 0.8));
    } else {
      if (detailed) paintAccesses(request, band, *box, colour);
      request.surface.rect(area, translucent(colour, detailed ? 0.15 : 0.4),
                           {outline, fault == Tone::Plain ? 1.0 : 2.0, buffer.isSpill});
    }
    request.surface.pop();
  }
  if (detailed) paintNames(request, band, boxes);
}

void MemoryPicture::paintLevels(const PaintRequest& request, const Band& band) const {
  const Viewport& view = request.view;
  const Theme& theme = request.theme;
  const auto yOf = [&](std::uint64_t bytes) {
    return std::round(std::clamp(view.y(band.floor - static_cast<double>(bytes)), view.pixels.top() - 4,
                                 view.pixels.bottom() + 4)) -
           0.5;
  };
  std::vector<QLineF> steps;
  for (const Plateau& plateau : plateausOf(m_index.memoryMap(band.memory).pressure, view, m_index.length)) {
    const QPointF start(plateau.left + 0.5, yOf(plateau.value));
    if (!steps.empty()) steps.emplace_back(steps.back().p2(), start);
    steps.emplace_back(start, QPointF(plateau.right + 0.5, start.y()));
  }
  request.surface.lines(steps, {translucent(theme.text, 0.55)});

  const Memory& memory = m_schedule.memory(band.memory);
  const auto paintLevel = [&](std::uint64_t bytes, const QString& name, const QColor& colour, bool onRight) {
    const double y = yOf(bytes);
    if (bytes == 0 || static_cast<double>(bytes) > band.height || y < view.pixels.top() || y > view.pixels.bottom())
      return;
    request.surface.line({view.pixels.left(), y}, {view.pixels.right(), y}, {colour, 1, true});
    if (y - 10 > view.pixels.top())
      request.surface.text({view.pixels.right() - (onRight ? 4 : 64), y - 6}, name,
                           {colour, 9, false, false, Qt::AlignRight});
  };
  if (!m_index.memoryMap(band.memory).hasUnplaced) paintLevel(memory.peak, "peak", theme.faintText, false);
  if (memory.capacity)
    paintLevel(*memory.capacity, "capacity", memory.peak > *memory.capacity ? theme.error : theme.text, true);
}

void MemoryPicture::paintSelection(const PaintRequest& request) const {
  const Viewport& view = request.view;
  bool bufferIsPicked = false;
  for (const Subject& subject : request.selected.first(std::min(request.selected.size(), maxMarks))) {
    if (subject.side != m_view.side) continue;
    const TaskId task = m_index.buffersAt(subject.op).empty() ? m_schedule.taskAt(subject.op) : TaskId::None;
    if (task != TaskId::None) {
      const Period period = m_index.timeline.tasks[indexOf(task)];
      const QRectF column(static_cast<double>(period.begin), view.scene.top(),
                          static_cast<double>(period.end - period.begin), view.scene.height());
      request.surface.rect(pixelsOf(column, view), translucent(request.theme.accent, 0.12));
    }
    // The tasks of a picked buffer come along with it, but their other buffers are beside the point.
    if (task != TaskId::None && bufferIsPicked) continue;
    for (const BufferId buffer : buffersOf(subject.op)) {
      bufferIsPicked |= task == TaskId::None;
      const QRectF place = bandOf(buffer)->rectOf(m_index.boxOf(buffer));
      if (place.intersects(view.scene))
        request.surface.rect(pixelsOf(place, view).adjusted(-1.5, -1.5, 1.5, 1.5), {}, {request.theme.accent, 2}, 2);
    }
  }
}

void MemoryPicture::paint(const PaintRequest& request) const {
  const Viewport& view = request.view;
  if (!request.isThumbnail) paintTimeAxis(request, m_index, gutters().left());
  std::vector<std::vector<const BufferBox*>> visible;
  std::size_t count = 0;
  for (const Band& band : m_bands) count += visible.emplace_back(boxesIn(band, view.scene)).size();

  for (auto&& [band, boxes] : llvm::zip(m_bands, visible)) {
    const QRectF area =
        view.map(QRectF(0, band.floor - band.height, m_index.length, band.height)).intersected(view.pixels);
    if (area.height() < 1) continue;
    if (!request.isThumbnail) {
      paintAddressAxis(request, band, area);
      paintSummary(request, band, area);
    }
    request.surface.push(view.pixels.adjusted(0, 0, 1, 1));
    paintReserved(request, band);
    if (count > maxBoxes)
      paintCoverage(request, band, area, boxes);
    else
      paintBoxes(request, band, std::move(boxes), count <= maxDetailedBoxes && !request.isThumbnail);
    if (!request.isThumbnail) paintLevels(request, band);
    request.surface.pop();
  }
  request.surface.push(view.pixels.adjusted(0, 0, 1, 1));
  std::size_t drawn = 0;
  for (const auto& [place, tone] : m_conflicts)
    if (place.intersects(view.scene) && ++drawn <= maxMarks)
      request.surface.rect(pixelsOf(place, view, 3), translucent(colourOf(tone, request.theme), 0.2),
                           {colourOf(tone, request.theme)});
  paintSelection(request);
  request.surface.pop();
  paintFaultFlags(request, m_faults);
}

} // namespace

std::shared_ptr<const MemoryLayout> memoryPicture(ScheduleView view, std::span<const MemoryId> memories,
                                                  Colouring colouring) {
  return std::make_shared<const MemoryPicture>(std::move(view), memories, colouring);
}

} // namespace irscope
