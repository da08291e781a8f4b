#include "views/text/DiffPicture.h"

#include "ir_model/diff/Summary.h"
#include "ir_model/support/Failure.h"
#include "views/support/Strings.h"
#include "views/text/TextPainter.h"

#include <mutex>

namespace irscope {
namespace {

constexpr int mostLines = 800;
constexpr double charactersInColumn = 92, charactersAlone = 140;
constexpr double lineSpacing = 16;
constexpr double bandHeight = 24; ///< Of the titles, and of the remark on what is left out.

class DiffPicture : public Picture {
public:
  DiffPicture(TextDocumentPtr document, PerSide<QString> titles, TextOptions options,
              std::span<const Subject> keptInView, std::optional<Hunk> rows);

  QRectF bounds() const override {
    return {0, 0, m_layout.width(), (m_lineCount * lineSpacing) + (m_leftOut.isEmpty() ? 1 : 2) * bandHeight};
  }
  void paint(const PaintRequest& request) const override;
  std::vector<LegendEntry> legend() const override;
  std::optional<QRectF> locate(const Subject& subject) const override;

private:
  std::optional<TextPlace> placeOf(const Subject& subject) const;
  void paintBand(const PaintRequest& request, const QRectF& area, const QString& text) const;

  mutable std::mutex m_mutex; ///< The layout remembers rows as it is asked for them.
  TextLayout m_layout;
  PerSide<QString> m_titles;
  LinePosition m_top;
  int m_lineCount = 0;
  QString m_leftOut;
};

TextLayout layoutFor(TextDocumentPtr document, TextOptions options) {
  const double character = textWidth(QString(100, u'0'), {.size = codeSize, .code = true}) / 100;
  const double width = std::round(character * (document->hasTwoColumns() ? 2 * charactersInColumn : charactersAlone));
  options.wrap = true;
  return {std::move(document), options, {character, lineSpacing}, width};
}

DiffPicture::DiffPicture(TextDocumentPtr document, PerSide<QString> titles, TextOptions options,
                         std::span<const Subject> keptInView, std::optional<Hunk> rows)
    : m_layout(layoutFor(std::move(document), options)), m_titles(std::move(titles)) {
  for (const Subject& subject : keptInView.first(std::min<std::size_t>(keptInView.size(), mostLines)))
    if (const auto place = placeOf(subject)) m_layout.uncover(*place);
  const VisibleRows& visible = m_layout.rows();
  const std::uint32_t rowCount = m_layout.document().rowCount();
  const Hunk wanted = rows.value_or(Hunk{0, rowCount});
  m_top = {visible.indexOf(wanted.begin), 0};
  const std::uint32_t lastIndex = visible.indexOf(wanted.end - 1);
  const LinePosition end{lastIndex, m_layout.row(lastIndex)->lineCount - 1};
  LinePosition last = std::min(end, m_layout.advance(m_top, mostLines - 1));
  if (last != end && last.index > m_top.index) last = m_layout.advance({last.index, 0}, -1);
  m_lineCount = *m_layout.distance(m_top, last, mostLines) + 1;
  if (last != end)
    m_leftOut =
        QString("Too long for one picture: %L1 more rows are left out.").arg(wanted.end - visible[last.index].rows.end);
  else if (rows)
    m_leftOut = QString("Part of the diff: %L1 of %L2 rows.").arg(wanted.end - wanted.begin).arg(rowCount);
}

std::optional<TextPlace> DiffPicture::placeOf(const Subject& subject) const {
  const SnapshotPtr& snapshot = m_layout.document().snapshot(subject.side);
  if (!snapshot || subject.op == OpId::None) return std::nullopt;
  return TextPlace{subject.side, snapshot->op(subject.op).text.begin};
}

std::optional<QRectF> DiffPicture::locate(const Subject& subject) const {
  const std::scoped_lock lock(m_mutex);
  const std::optional<TextPlace> place = placeOf(subject);
  if (!place) return std::nullopt;
  const LinePosition position = m_layout.positionOf(*place);
  const std::optional<int> line = m_layout.distance(m_top, position, m_lineCount - 1);
  if (!line) return std::nullopt;
  const ColumnGeometry column = m_layout.geometry(m_layout.columnOf(subject.side));
  return QRectF(column.left, bandHeight + (*line * lineSpacing), column.right - column.left,
                (m_layout.row(position.index)->lineCount - position.line) * lineSpacing);
}

std::vector<LegendEntry> DiffPicture::legend() const {
  std::vector<LegendEntry> entries;
  for (const auto& [kind, tone] : {std::pair(ChangeKind::Added, Tone::Added),
                                   {ChangeKind::Removed, Tone::Removed},
                                   {ChangeKind::Changed, Tone::Changed},
                                   {ChangeKind::Moved, Tone::Moved}})
    entries.push_back({signOf(kind) + ' ' + toQString(nameOf(kind)), tone, Shape::Box});
  return entries;
}

void DiffPicture::paintBand(const PaintRequest& request, const QRectF& area, const QString& text) const {
  const TextStyle style{.colour = request.theme.text, .bold = true};
  request.surface.rect(area, request.theme.panel);
  request.surface.text({area.left() + 8, area.center().y()}, elided(text, style, area.width() - 16), style);
}

void DiffPicture::paint(const PaintRequest& request) const {
  const std::scoped_lock lock(m_mutex);
  TextMarks marks;
  for (const Subject& subject : request.selected)
    if (placeOf(subject)) marks.selectedOps[subject.side].push_back(subject.op);
  for (const Side side : bothSides) std::ranges::sort(marks.selectedOps[side]);

  Surface& surface = request.surface;
  surface.push(request.view.pixels, request.view.transform());
  if (m_layout.columnCount() == 1) {
    paintBand(request, {0, 0, m_layout.width(), bandHeight}, m_titles.before + " → " + m_titles.after);
  } else {
    for (const Side side : bothSides) {
      const ColumnGeometry column = m_layout.geometry(m_layout.columnOf(side));
      paintBand(request, {column.left, 0, column.right - column.left, bandHeight}, m_titles[side]);
    }
  }
  if (!m_leftOut.isEmpty())
    paintBand(request, {0, bounds().bottom() - bandHeight, m_layout.width(), bandHeight}, m_leftOut);
  surface.push(bounds(), QTransform::fromTranslate(0, bandHeight));
  paintText(surface, m_layout, request.theme, marks, {m_top, m_lineCount});
  surface.pop();
  surface.rect(bounds().adjusted(0.5, 0.5, -0.5, -0.5), {}, {request.theme.grid});
  surface.pop();
}

} // namespace

llvm::Expected<Sheet> diffSheet(TextDocumentPtr document, const PerSide<QString>& titles, TextOptions options,
                                std::span<const Subject> keptInView, std::optional<Hunk> rows) {
  if (!document->diff()) return failure("there is no diff to draw: that takes the IR both before and after a step");
  const QString title = "Changes: " + toQString(summaryOf(*document->diff(), 4));
  return Sheet{std::make_shared<DiffPicture>(std::move(document), titles, options, keptInView, rows), title};
}

llvm::Expected<Sheet> diffSheet(const SnapshotPtr& before, const SnapshotPtr& after,
                                std::span<const Subject> keptInView) {
  return diffSheet(std::make_shared<TextDocument>(PerSide<SnapshotPtr>{before, after}, computeDiff(before, after),
                                                  TextMode::SideBySide),
                   {"Before", "After"}, {}, keptInView);
}

} // namespace irscope
