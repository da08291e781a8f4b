#include "views/report/HtmlListing.h"

#include "views/support/Strings.h"
#include "views/support/Theme.h"
#include "views/text/Highlighting.h"
#include "views/text/TextPainter.h"

namespace irscope {
namespace {

constexpr qsizetype listingBudget = 1'200'000, diffBudget = 700'000;
constexpr std::uint32_t mostExcerptRows = 3;

QString classOf(Style style) { return QChar('a' + static_cast<int>(style)); }

QString gap(std::uint32_t rows, const QString& what) {
  return QString("<div class=gap>… %L1 %2</div>\n").arg(rows).arg(what);
}

} // namespace

HtmlListing::HtmlListing(TextDocumentPtr document, std::span<const TextPlace> wanted)
    : m_document(std::move(document)), m_side(m_document->mainSide()) {
  const SourceText& source = m_document->source(m_side);
  qsizetype size = 0;
  const auto list = [&](std::uint32_t first, std::uint32_t end) {
    for (std::uint32_t row = first; row < std::min(end, source.rowCount()) && size < listingBudget; ++row)
      if (!m_listed.contains(row)) size += (m_listed[row] = line(m_side, row, QString("L%1").arg(row))).size();
  };
  for (const TextPlace place : wanted) {
    if (place.side != m_side) continue;
    const std::uint32_t row = source.rowAt(place.offset);
    list(row - std::min(row, contextRows), row + (2 * contextRows));
  }
  list(0, source.rowCount());
}

QString HtmlListing::styleSheet() {
  const Theme& theme = Theme::light();
  QString rules;
  for (std::size_t index = 0; index < styleCount; ++index) {
    const auto style = static_cast<Style>(index);
    rules += QString("i.%1{color:%2%3}")
                 .arg(classOf(style), colourOf(style, theme).name(), style == Style::OpName ? ";font-weight:bold" : "");
  }
  for (const ChangeKind kind : {ChangeKind::Added, ChangeKind::Removed, ChangeKind::Changed, ChangeKind::Moved})
    rules +=
        QString(".%1{background:%2}.%1>b::after{content:'%3';color:%4}")
            .arg(toQString(nameOf(kind)), rowFillOf(kind, theme).name(), signOf(kind), colourOf(kind, theme).name());
  return rules + QString("mark{background:%1}.pair>:first-child mark{background:%2}")
                     .arg(differenceFillOf(Side::After, theme).name(), differenceFillOf(Side::Before, theme).name());
}

QString HtmlListing::code(Side side, std::uint32_t index, bool marksDifferences) const {
  const Snapshot& snapshot = *m_document->snapshot(side);
  const ByteRange row = snapshot.source().row(index);
  const std::vector<OpId> ops = m_document->opsIn(side, row);
  const std::vector<ByteRange> differences =
      marksDifferences ? m_document->differencesIn(side, row, ops) : std::vector<ByteRange>();

  // A page cannot unfold, so it folds less than the window does.
  std::vector<ByteRange> constants = m_document->constantsIn(side, row);
  std::erase_if(constants, [](ByteRange constant) { return constant.size() < 1000; });

  QString html, opening, closing;
  std::uint32_t at = row.begin;
  for (const Span& span : highlight(snapshot, row, ops, constants, {})) {
    const bool differs = std::ranges::any_of(
        differences, [&](ByteRange part) { return part.begin < span.source.end && span.source.begin < part.end; });
    const bool isColoured = span.style != Style::Plain && span.style != Style::Punctuation;
    const QString tags = QString(differs ? "<mark>" : "") + (isColoured ? "<i class=" + classOf(span.style) + '>' : "");
    const QString space(std::min<qsizetype>(span.source.begin - at, 200), u' ');
    html += tags == opening ? space : closing + space + tags;
    html += (span.label ? *span.label : toQString(snapshot.text(span.source))).toHtmlEscaped();
    opening = tags;
    closing = QString(isColoured ? "</i>" : "") + (differs ? "</mark>" : "");
    at = span.source.end;
  }
  return QString("<b>%1</b><code>").arg(snapshot.source().positionAt(row.begin).line) + html + closing + "</code>";
}

QString HtmlListing::line(Side side, std::uint32_t row, const QString& id) const {
  return (id.isEmpty() ? "<p>" : "<p id=" + id + '>') + code(side, row, false) + "</p>\n";
}

QString HtmlListing::linkTo(TextPlace place) const {
  if (place.side != m_side) return {};
  const std::uint32_t row = m_document->source(m_side).rowAt(place.offset);
  return m_listed.contains(row) ? QString("#L%1").arg(row) : QString();
}

QString HtmlListing::listing() const {
  QString html;
  std::uint32_t next = 0;
  const auto skipTo = [&](std::uint32_t row) {
    if (row > next) html += gap(row - next, "lines are left out of this page; the download has them");
    next = row + 1;
  };
  for (const auto& [row, text] : m_listed) {
    skipTo(row);
    html += text;
  }
  skipTo(m_document->source(m_side).rowCount());
  return "<div class=ir>" + html + "</div>";
}

QString HtmlListing::excerpt(TextPlace place) const {
  const Snapshot& snapshot = *m_document->snapshot(place.side);
  const std::uint32_t first = snapshot.source().rowAt(place.offset);
  const OpId op = snapshot.opAt(place.offset);
  const bool startsOp = op != OpId::None && snapshot.op(op).text.begin == place.offset;
  const std::uint32_t last = startsOp ? snapshot.source().rowAt(snapshot.op(op).text.end - 1) : first;
  QString html;
  for (std::uint32_t row = first; row <= last && row < first + mostExcerptRows; ++row)
    html += line(place.side, row, {});
  return "<div class=ir>" + html + "</div>";
}

QString HtmlListing::diff() const {
  QString html = "<div class='pair titles'><div>Before</div><div>After</div></div>";
  auto stretch = m_document->unchangedStretches().begin();
  for (std::uint32_t index = 0; index < m_document->rowCount();) {
    if (stretch != m_document->unchangedStretches().end() && stretch->begin == index) {
      html += gap(stretch->end - index, "unchanged lines");
      index = stretch++->end;
      continue;
    }
    if (html.size() > diffBudget) {
      html += gap(m_document->rowCount() - index, "more rows are left out of this page");
      break;
    }
    const AlignedRow row = m_document->row(index++);
    html += "<div class=pair>";
    for (const Side side : bothSides)
      html += row.row(side) == AlignedRow::none
                  ? "<p class=absent></p>"
                  : "<p class=" + toQString(nameOf(row.kindOn(side))) + '>' + code(side, row.row(side), true) + "</p>";
    html += "</div>\n";
  }
  return "<div class=ir>" + html + "</div>";
}

} // namespace irscope
