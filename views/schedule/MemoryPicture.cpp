#include "views/schedule/DensityImage.h"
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

struct Conflict {
  MemoryId memory;
  QRectF place;
  Tone tone;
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
  void paintDensity(const PaintRequest& request, const Band& band, const QRectF& area,
                    std::span<const BufferBox* const> boxes) const;
  void paintBoxes(const PaintRequest& request, const Band& band, std::span<const BufferBox*> boxes,
                  bool detailed) const;
  void paintAccesses(const PaintRequest& request, const Band& band, const BufferBox& box, const QColor& colour) const;
  void paintNames(const PaintRequest& request, const Band& band, std::span<const BufferBox* const> largestFirst) const;
  void paintPressure(const PaintRequest& request, const Band& band) const;
  void paintLevels(const PaintRequest& request, const Band& band, const QRectF& area) const;
  void paintConflicts(const PaintRequest& request, const Band& band) const;
  void paintSelection(const PaintRequest& request) const;

  std::vector<Tone> m_tones; ///< Of each buffer.
  std::vector<LegendEntry> m_legend;
  std::vector<Conflict> m_conflicts;
  std::vector<std::pair<double, Tone>> m_faults;
};

MemoryPicture::MemoryPicture(ScheduleView view, std::span<const MemoryId> memories, Colouring colouring)
    : MemoryLayout(std::move(view), memories) {
  const bool hasEngines =
      std::ranges::any_of(m_schedule.queues, [](const Queue& queue) { return queue.engine != Engine::Other; });
  colourBuffers(hasEngines ? colouring : Colouring::Layer);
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
  m_legend.push_back({"bytes in use", Tone::Faint, Shape::Area});
  if (std::ranges::any_of(m_bands,
                          [this](const Band& band) { return !m_schedule.memory(band.memory).reserved.empty(); }))
    m_legend.push_back({"reserved", Tone::Plain, Shape::Box});
  m_legend.push_back({"written, idle, read", Tone::Plain, Shape::Shades});
  if (hasSpills) m_legend.push_back({"⇅ spilled", Tone::Plain, Shape::DashedLine});
}

void MemoryPicture::colourBuffers(Colouring colouring) {
  m_tones.reserve(m_schedule.buffers.size());
  for (const Buffer& buffer : m_schedule.buffers)
    m_tones.push_back(m_view.diff                      ? m_view.changeOf(buffer.op)
                      : colouring == Colouring::Engine ? toneOf(m_schedule.queueOf(buffer.firstTask).engine)
                                                       : categoryTone(m_index.layerNumber(buffer.firstTask)));
  if (m_view.diff) {
    m_legend = changeLegend();
  } else if (colouring == Colouring::Engine) {
    m_legend = engineLegend(m_schedule);
    if (!m_legend.empty()) m_legend.front().text.prepend("first used by ");
  } else {
    // With more layers than colours, the colours only tell neighbours apart, and the names are on the boxes.
    const QStringList& names = m_index.layerNames();
    if (std::cmp_greater(names.size(), Theme::light().categories.size()))
      m_legend.push_back({countedText(names.size(), "layer") + ", colours in turn", categoryTone(0)});
    else
      for (const auto& [number, name] : llvm::enumerate(names))
        m_legend.push_back({name.isEmpty() ? "no layer" : elided(name, {.size = 11}, 150), categoryTone(number)});
  }
}

QRectF MemoryPicture::sceneOf(const Band& band, Span bytes, double begin, double end) const {
  return band.rectOf({begin, end, static_cast<double>(bytes.begin), static_cast<double>(bytes.end)});
}

void MemoryPicture::findConflicts() {
  std::set<std::tuple<MemoryId, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t>> seen;
  for (const Finding& finding : m_index.checked->findings)
    for (const RacingPair& pair : finding.pairs) {
      const Access &first = m_schedule.access(pair.first), &second = m_schedule.access(pair.second);
      const Band* band = bandOf(first.buffer);
      const bool isCause = &pair == &finding.pairs.front();
      if (!band || m_conflicts.size() >= (isCause ? 2 : 1) * maxConflicts) continue;
      const Span bytes = first.bytes.overlapWith(second.bytes).hull;
      const double stackedAt = m_schedule.buffer(first.buffer).hasAddress ? 0 : m_index.boxOf(first.buffer).low;
      const auto mark = [&](Period period) {
        if (!seen.emplace(band->memory, bytes.begin, bytes.end, period.begin, period.end).second) return;
        const QRectF place = sceneOf(*band, bytes, static_cast<double>(period.begin), static_cast<double>(period.end));
        m_conflicts.push_back({band->memory, place.translated(0, -stackedAt), toneOf(finding)});
      };
      // The pair that a finding is about is joined up. Doing that for all that follow from it would bury the map.
      const Period one = m_index.timeline.tasks[indexOf(first.task)],
                   other = m_index.timeline.tasks[indexOf(second.task)];
      if (isCause)
        mark({std::min(one.begin, other.begin), std::max(one.end, other.end)});
      else
        mark(one), mark(other);
    }
}

void MemoryPicture::paintAddressAxis(const PaintRequest& request, const Band& band, const QRectF& area) const {
  const Viewport& view = request.view;
  const TextStyle style{request.theme.faintText, 10, false, false, Qt::AlignRight};
  const double step = std::exp2(std::ceil(std::log2(std::max(22 / view.scaleY(), 1.0))));
  const double low = std::max(band.floor - view.scene.bottom(), 0.0),
               high = std::min(band.floor - view.scene.top(), band.height);
  for (const double address : multiplesOf(step, low, high)) {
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
  const double width = gutters().right() - 16;
  QPointF at(area.right() + 10, area.top() + 8);
  const auto addRow = [&](const QString& text, const TextStyle& style, std::optional<double> share = std::nullopt) {
    if (at.y() + 5 > area.bottom()) return;
    request.surface.text(at, elided(text, style, width), style);
    if (share)
      request.surface.text(at + QPointF(width, 0), percentText(*share),
                           {*share > 1 ? theme.error : style.colour, style.size, false, false, Qt::AlignRight});
    at.ry() += 14;
  };
  const Memory& memory = m_schedule.memory(band.memory);
  const std::optional<double> share = shareOfCapacity(m_schedule, memory);
  addRow(toQString(memory.name), {theme.text, 11, true}, share);
  addRow("peak " + countedText(memory.peak, "byte"), {share > 1 ? theme.error : theme.text, 10});
  if (memory.kind == MemoryKind::Cmx)
    addRow(memory.capacity ? "of " + grouped(*memory.capacity) : "capacity unknown", {theme.faintText, 10});
  if (share && at.y() <= area.bottom()) {
    request.surface.rect({at.x(), at.y() - 4, width, 5}, theme.grid);
    request.surface.rect({at.x(), at.y() - 4, std::clamp(*share * width, 1.0, width), 5},
                         *share > 1 ? theme.error : theme.accent);
    at.ry() += 13;
  }
  if (m_schedule.addressesPending) addRow("provisional addresses", {theme.warning, 10});
  if (m_index.memoryMap(band.memory).hasUnplaced) {
    addRow("no addresses yet:", {theme.warning, 10});
    addRow("stacked only to show sizes", {theme.warning, 10});
  }
  for (const Memory& other : m_schedule.memories)
    if (m_bands.size() == 1 && &other != &memory && other.kind != MemoryKind::External && other.peak > 0)
      addRow(toQString(other.name) + "  " + grouped(other.peak), {theme.faintText, 10},
             shareOfCapacity(m_schedule, other));
}

void MemoryPicture::paintReserved(const PaintRequest& request, const Band& band) const {
  for (const ReservedRange& range : m_schedule.memory(band.memory).reserved) {
    const QRectF scene = sceneOf(band, range.span, 0, m_index.length);
    if (static_cast<double>(range.span.begin) > band.height || !scene.intersects(request.view.scene)) continue;
    const QRectF box = pixelsOf(scene, request.view);
    request.surface.pushSubject(m_view.subjectOf(range.op), [&] { return "Reserved: " + toQString(range.name); });
    request.surface.rect(box, request.theme.tint(request.theme.faintText, 0.35));
    if (box.height() >= 14)
      request.surface.text({box.right() - 6, box.center().y()}, "reserved: " + toQString(range.name),
                           {request.theme.text, 9, false, false, Qt::AlignRight});
    request.surface.pop();
  }
}

void MemoryPicture::paintDensity(const PaintRequest& request, const Band& band, const QRectF& area,
                                 std::span<const BufferBox* const> boxes) const {
  std::array<QRgb, indexOf(Tone::Category) + std::tuple_size_v<decltype(Theme::categories)>> colours{};
  for (auto&& [tone, colour] : llvm::enumerate(colours))
    colour = colourOf(static_cast<Tone>(tone), request.theme).rgb();
  const QTransform toPixels = request.view.transform();
  const double scaleX = toPixels.m11(), scaleY = toPixels.m22(), left = toPixels.dx(),
               floor = request.view.y(band.floor);
  DensityImage density(area.toAlignedRect());
  std::vector<const BufferBox*> marked;
  for (const BufferBox* box : boxes) {
    const Tone tone = m_tones[indexOf(box->buffer)];
    density.add(left + box->begin * scaleX, left + box->end * scaleX, floor - box->high * scaleY,
                floor - box->low * scaleY, colours[indexOf(tone)]);
    if (marked.size() < maxMarks && (standsOut(tone) || m_index.bufferFaults[indexOf(box->buffer)] != Tone::Plain))
      marked.push_back(box);
  }
  density.paint(request.surface);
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

/// Leaves the boxes sorted, the largest first.
void MemoryPicture::paintBoxes(const PaintRequest& request, const Band& band, std::span<const BufferBox*> boxes,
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
}

void MemoryPicture::paintConflicts(const PaintRequest& request, const Band& band) const {
  std::size_t drawn = 0;
  for (const Conflict& conflict : m_conflicts) {
    if (conflict.memory != band.memory || !conflict.place.intersects(request.view.scene) || ++drawn > maxMarks)
      continue;
    const QColor colour = colourOf(conflict.tone, request.theme);
    request.surface.rect(pixelsOf(conflict.place, request.view, 3), request.theme.tint(colour, 0.4), {colour});
  }
}

void MemoryPicture::paintPressure(const PaintRequest& request, const Band& band) const {
  const Viewport& view = request.view;
  const double floor = std::min(view.y(band.floor), view.pixels.bottom());
  for (const Plateau& plateau : plateausOf(m_index.memoryMap(band.memory).pressure, view, m_index.length)) {
    const double top = std::max(view.y(band.floor - static_cast<double>(plateau.value)), view.pixels.top());
    if (top < floor)
      request.surface.rect({QPointF(plateau.left, top), QPointF(plateau.right, floor)},
                           translucent(request.theme.faintText, 0.14));
  }
}

void MemoryPicture::paintLevels(const PaintRequest& request, const Band& band, const QRectF& area) const {
  const Theme& theme = request.theme;
  const Memory& memory = m_schedule.memory(band.memory);
  struct Level {
    double y;
    QString name;
    QColor colour;
    double inset;
  };
  std::vector<Level> levels;
  const auto add = [&](std::uint64_t bytes, const QString& name, const QColor& colour, double inset) {
    const double y = std::round(request.view.y(band.floor - static_cast<double>(bytes))) - 0.5;
    if (bytes > 0 && y >= area.top() && y <= area.bottom()) levels.push_back({y, name, colour, inset});
  };
  if (!m_index.memoryMap(band.memory).hasUnplaced && !m_schedule.addressesPending)
    add(memory.peak, "peak", theme.faintText, 100);
  if (memory.capacity)
    add(*memory.capacity, "capacity", shareOfCapacity(m_schedule, memory) > 1 ? theme.error : theme.text, 56);
  for (const Level& level : levels)
    request.surface.line({area.left(), level.y}, {area.right(), level.y}, {level.colour, 1, true});
  if (area.height() < 60) return;
  for (const Level& level : levels) {
    const TextStyle style{level.colour, 9};
    const QRectF plate(area.right() - level.inset, level.y - 5, textWidth(level.name, style) + 6, 10);
    request.surface.rect(plate, theme.background);
    request.surface.text({plate.left() + 3, level.y}, level.name, style);
  }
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
    if (!request.isThumbnail) paintPressure(request, band);
    paintReserved(request, band);
    const bool detailed = count <= maxDetailedBoxes && !request.isThumbnail;
    if (count > maxBoxes)
      paintDensity(request, band, area, boxes);
    else
      paintBoxes(request, band, boxes, detailed);
    paintConflicts(request, band);
    if (detailed) paintNames(request, band, boxes);
    if (!request.isThumbnail) paintLevels(request, band, area);
    request.surface.pop();
  }
  request.surface.push(view.pixels.adjusted(0, 0, 1, 1));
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
