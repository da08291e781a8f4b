#include "views/report/Report.h"
#include "views/support/Strings.h"

#include <QRegularExpression>

namespace irscope {
namespace {

constexpr std::size_t mostEntries = 10;
constexpr qsizetype longestMessages = 4000;

/// Makes text read as itself within a paragraph or an item of a list.
QString escaped(QString text) {
  static const QRegularExpression markup(R"(([\\`*_\[\]<>|~&#$@]|^[-+=]|(?<=^\d|^\d\d)[.)]))",
                                         QRegularExpression::MultilineOption);
  return text.trimmed().replace(markup, "\\\\1").replace('\n', "  \n  ");
}

QString fenced(const QString& text) {
  QString fence = "```";
  while (text.contains(fence)) fence += '`';
  return fence + '\n' + text.trimmed() + '\n' + fence;
}

QString listOf(const Report& report, std::span<const Report::Entry> entries) {
  QStringList items;
  for (const Report::Entry& entry : entries.first(std::min(entries.size(), mostEntries))) {
    QStringList places;
    for (const TextPlace place : entry.places) places += report.describe(place);
    items += (entry.severity ? "- " + entry.kind() + ": **" : "- **") + escaped(entry.title) + "**" +
             (places.isEmpty() ? "" : " (" + places.join(", ") + ')') +
             (entry.text.isEmpty() ? "" : ": " + escaped(entry.text));
  }
  if (entries.size() > mostEntries) items += QString("- and %1 more").arg(entries.size() - mostEntries);
  return items.join('\n');
}

} // namespace

QString Report::Entry::kind() const {
  if (!severity) return "note";
  return severity == Severity::Note ? "advice" : toQString(nameOf(*severity));
}

QString Report::describe(TextPlace place) const {
  return QString(place.side == Side::Before ? "line %1 before the step" : "line %1")
      .arg(document->source(place.side).positionAt(place.offset).line);
}

QString toMarkdown(const Report& report) {
  QStringList blocks("## " + escaped(report.title.simplified()));
  if (!report.description.isEmpty()) blocks += escaped(report.description);
  QStringList facts;
  for (const auto& [name, value] : report.facts) facts += "- **" + name + ":** " + escaped(value);
  if (!report.changes.isEmpty()) facts += "- **Changes:** " + escaped(report.changes);
  if (!report.verdict.isEmpty()) facts += "- **Schedule:** " + escaped(report.verdict);
  blocks += facts.join('\n');

  if (!report.messages.isEmpty())
    blocks << "### Compiler output"
           << fenced(report.messages.left(longestMessages) + (report.messages.size() > longestMessages ? "\n…" : ""));
  if (!report.findings.empty()) blocks << "### Findings" << listOf(report, report.findings);
  if (!report.notes.empty()) blocks << "### Notes" << listOf(report, report.notes);
  if (!report.attachments.empty()) blocks += "### To reproduce";
  for (const Report::Attachment& attachment : report.attachments) {
    blocks << "Download " + escaped(attachment.fileName) + " from the HTML report, and run:"
           << fenced(attachment.command);
    if (!attachment.caveats.isEmpty()) blocks += escaped(attachment.caveats.join(' '));
  }
  blocks += escaped(report.privacy);
  return blocks.join("\n\n") + '\n';
}

} // namespace irscope
