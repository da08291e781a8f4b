#include "ir_model/support/Failure.h"
#include "ir_model/support/Installation.h"
#include "views/report/HtmlListing.h"
#include "views/report/Report.h"

#include <llvm/ADT/STLExtras.h>

#include <QCryptographicHash>
#include <QFile>
#include <QLocale>

namespace irscope {
namespace {

/// A larger attachment is compressed, and the page's script unpacks it.
constexpr qsizetype largestPlainAttachment = 300'000;
constexpr std::size_t mostExcerpts = 4;
constexpr std::size_t mostEntriesWithExcerpts = 20;

llvm::Expected<QString> readResource(std::string_view name) {
  QFile file(resourcePath(name));
  if (!file.open(QIODevice::ReadOnly))
    return failure("cannot read '{0}': {1}", file.fileName().toStdString(), file.errorString().toStdString());
  return QString::fromUtf8(file.readAll());
}

QString element(const QString& tag, const QString& text) {
  return text.isEmpty() ? text : '<' + tag + '>' + text.toHtmlEscaped() + "</" + tag.section(' ', 0, 0) + ">\n";
}

class Page {
public:
  explicit Page(const Report& report);

  QString body();

private:
  void section(const QString& id, const QString& title, const QString& html);
  QString facts() const;
  QString entries(std::span<const Report::Entry> list) const;
  QString figure(Sheet sheet) const;
  QString attachments() const;

  const Report& m_report;
  std::optional<HtmlListing> m_listing;
  QString m_contents, m_sections;
};

Page::Page(const Report& report) : m_report(report) {
  std::vector<TextPlace> wanted;
  for (const auto* list : {&report.notes, &report.findings})
    for (const Report::Entry& entry : *list) llvm::append_range(wanted, entry.places);
  if (report.document) m_listing.emplace(report.document, wanted);
}

void Page::section(const QString& id, const QString& title, const QString& html) {
  if (html.isEmpty()) return;
  m_contents += element("a href=#" + id, title);
  m_sections += "<section id=" + id + '>' + element("h2", title) + html + "</section>\n";
}

QString Page::facts() const {
  QString html;
  for (const auto& [name, value] : m_report.facts) html += element("dt", name) + element("dd", value);
  return "<dl>" + html + "</dl>";
}

QString Page::figure(Sheet sheet) const {
  sheet.link = [this](const Subject& subject) {
    const Side side = m_report.document->mainSide();
    return m_listing->linkTo({side, m_report.document->snapshot(side)->op(subject.op).text.begin});
  };
  const QByteArray svg = llvm::cantFail(render(sheet, ExportFormat::Svg, Theme::light()));
  return "<figure tabindex=0 aria-label=\"" + sheet.title.toHtmlEscaped() + "\">" + QString::fromUtf8(svg) +
         "</figure>\n";
}

QString Page::entries(std::span<const Report::Entry> list) const {
  QString html;
  for (const auto& [index, entry] : llvm::enumerate(list)) {
    html += "<article class=" + entry.kind() + "><h3>" + element("span", entry.kind()) + entry.title.toHtmlEscaped() +
            "</h3>" + element("p class=prose", entry.text);
    if (entry.picture) html += figure(*entry.picture);
    for (const auto& [count, place] : llvm::enumerate(entry.places)) {
      const QString link = m_listing->linkTo(place);
      html += element(link.isEmpty() ? "span class=place" : "a class=place href=" + link, m_report.describe(place));
      if (entry.severity != Severity::Note && count < mostExcerpts && index < mostEntriesWithExcerpts)
        html += m_listing->excerpt(place);
    }
    html += "</article>\n";
  }
  return html;
}

QString Page::attachments() const {
  QString html;
  for (const Report::Attachment& attachment : m_report.attachments) {
    const std::string_view text = attachment.text->bytes();
    QByteArray bytes = QByteArray::fromRawData(text.data(), std::ssize(text));
    const bool isLarge = bytes.size() > largestPlainAttachment;
    // Qt puts four bytes of length before the zlib stream.
    if (isLarge) bytes = qCompress(bytes, 3).sliced(4);
    html += QString("<p><a class=download %1download=\"%2\" href=\"data:application/octet-stream;base64,%3\">Download "
                    "%2</a> %4</p>")
                .arg(isLarge ? "data-deflated " : "", attachment.fileName.toHtmlEscaped(),
                     QString::fromLatin1(bytes.toBase64()),
                     QLocale::c().formattedDataSize(std::ssize(text), 1, QLocale::DataSizeSIFormat));
    html += element("pre", attachment.command) + element("p class=faint", attachment.caveats.join(' '));
  }
  return html;
}

QString Page::body() {
  const Report& report = m_report;
  section("output", "Compiler output", element("pre", report.messages));
  section("findings", "Findings", element("p class=prose", report.verdict) + entries(report.findings));
  section("notes", "Notes", entries(report.notes));
  section("reproduce", "To reproduce", attachments());
  if (!report.changes.isEmpty())
    section("changes", "What the step changed",
            element("p", report.changes) + (report.document->changes().empty() ? "" : m_listing->diff()));
  QString figures;
  for (const Sheet& sheet : report.pictures) figures += figure(sheet);
  section("pictures", "Pictures", figures);
  section("omissions", "Not in this report", element("p class=prose", report.omissions.join('\n')));
  if (m_listing)
    section("ir", report.document->mainSide() == Side::Before ? "IR before the step" : "IR", m_listing->listing());
  return "<header>" + element("h1", report.title) + element("p class=prose", report.description) + facts() +
         element("p class=faint", report.privacy) + "</header>\n<nav>" + m_contents + "</nav>\n<main>" + m_sections +
         "</main>";
}

} // namespace

llvm::Expected<QByteArray> toHtml(const Report& report) {
  llvm::Expected<QString> style = readResource("report/report.css");
  if (!style) return style.takeError();
  llvm::Expected<QString> script = readResource("report/report.js");
  if (!script) return script.takeError();

  // The policy lets our one script run, and nothing be fetched.
  const QByteArray hash = QCryptographicHash::hash(script->toUtf8(), QCryptographicHash::Sha256).toBase64();
  const QString head = "<meta charset=utf-8>\n<meta name=viewport content='width=device-width'>\n"
                       "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
                       "style-src 'unsafe-inline'; "
                       "script-src 'sha256-" +
                       QString::fromLatin1(hash) + "'\">\n<link rel=icon href='data:,'>\n" +
                       element("title", report.title) + "<style>" + *style + HtmlListing::styleSheet() + "</style>\n";
  return ("<!DOCTYPE html>\n<html lang=en>\n<head>\n" + head + "</head>\n<body>\n" + Page(report).body() +
          "\n<script>" + *script + "</script>\n</body>\n</html>\n")
      .toUtf8();
}

} // namespace irscope
