#pragma once

#include "views/export/Sheet.h"
#include "views/text/TextDocument.h"

namespace irscope {

/// All that a bug report says, as plain text, and with nothing private left in it. Any thread may read it.
struct Report {
  struct Fact {
    QString name, value;
  };
  /// A finding of the checker or of the reader, or a note of the user's.
  struct Entry {
    std::optional<Severity> severity; ///< Empty for a note.
    QString title, text;
    std::vector<TextPlace> places;
    std::optional<Sheet> picture;

    /// "error", "warning", "advice" or "note".
    QString kind() const;
  };
  struct Attachment {
    QString fileName;
    SourceTextPtr text;
    QString command; ///< Shows the problem, given the file.
    QStringList caveats;
  };

  QString title;       ///< What went wrong, in a line.
  QString description; ///< In the user's words.
  QString messages;    ///< What the compiler printed.
  std::vector<Fact> facts;
  QString verdict; ///< Of the schedule checks; empty without a schedule.
  std::vector<Entry> findings, notes;
  std::vector<Sheet> pictures;
  QStringList omissions;    ///< What the report would hold, but could not.
  TextDocumentPtr document; ///< Null if the trace has no text for the step.
  QString changes;          ///< Empty without a diff.
  std::vector<Attachment> attachments;
  QString privacy; ///< Says what was left out, and what was not.

  /// "line 12", or "line 12 before the step".
  QString describe(TextPlace place) const;
};

/// One page that needs no network.
llvm::Expected<QByteArray> toHtml(const Report& report);
/// A summary to paste into an issue tracker.
QString toMarkdown(const Report& report);

} // namespace irscope
