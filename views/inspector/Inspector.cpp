#include "views/inspector/Inspector.h"

#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/snapshot/Symbols.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"
#include "views/text/TextPainter.h"

#include <QEvent>

namespace irscope {
namespace {

// Qt lays rich text out on the GUI thread, so the page is kept short.
constexpr std::size_t longestValue = 400;
constexpr std::size_t mostEntries = 24;
constexpr std::size_t mostUses = 40;

class Page {
public:
  Page(const Inspector::Subject& subject, const Theme& theme)
      : m_subject(subject), m_snapshot(*subject.snapshot), m_op(m_snapshot.op(subject.op)), m_theme(theme) {}

  QString write() {
    writeHeading();
    writeOperands();
    writeResults();
    writeAttributes();
    writeOrigin();
    return m_html;
  }

private:
  QString code(std::string_view text, Style style) const {
    return QString("<code style='color:%1'>%2</code>")
        .arg(colourOf(style, m_theme).name(), toQString(text.substr(0, 2 * longestValue)).toHtmlEscaped());
  }
  QString expanded(std::string_view text, Style style) const {
    return code(expandAliases(m_snapshot, text, longestValue), style);
  }
  QString faint(const QString& html) const {
    return QString("<span style='color:%1'>%2</span>").arg(m_theme.faintText.name(), html);
  }
  QString link(OpId op) const {
    return QString("<a href='op:%1' style='color:%2; text-decoration:none'>%3</a> %4")
        .arg(QString::number(indexOf(op)), m_theme.accent.name(),
             toQString(m_snapshot.name(op).substr(0, longestValue)).toHtmlEscaped(),
             faint(QString("line&nbsp;%1").arg(m_snapshot.line(op))));
  }
  void section(const QString& title) { m_html += "<p style='margin:10px 0 2px 0'><b>" + faint(title) + "</b></p>"; }
  void line(const QString& html, int indent = 0) {
    m_html += QString("<p style='margin:%1px 0 0 %2px'>").arg(indent > 0 ? 0 : 2).arg(indent * 12) + html + "</p>";
  }
  /// Writes the first `most` items, and says how many are left.
  template <typename Items, typename Write>
  void list(const Items& items, std::size_t most, Write write) {
    for (std::size_t index = 0; index < std::min<std::size_t>(items.size(), most); ++index) write(items[index]);
    if (items.size() > most) line(faint(QString("and %L1 more").arg(items.size() - most)), 1);
  }
  void writeType(ValueId value) {
    if (const std::string_view type = typeOf(m_snapshot, value); !type.empty()) line(expanded(type, Style::Type), 1);
  }

  void writeHeading();
  void writeOperands();
  void writeResults();
  void writeAttributes();
  void writeOrigin();

  const Inspector::Subject& m_subject;
  const Snapshot& m_snapshot;
  const Op& m_op;
  const Theme& m_theme;
  QString m_html;
};

void Page::writeHeading() {
  QString title = "<b>" + code(m_snapshot.name(m_subject.op), Style::OpName) + "</b>";
  if (const std::string_view symbol = symbolOf(m_snapshot, m_subject.op); !symbol.empty())
    title += ' ' + code('@' + std::string(symbol.substr(0, longestValue)), Style::Symbol);
  line(title);

  QString place = faint(QString("Line %1").arg(m_snapshot.line(m_subject.op)));
  if (m_subject.diff) {
    place += faint(m_subject.side == Side::Before ? ", before" : ", after");
    if (const ChangeKind kind = m_subject.diff->kind(m_subject.side, m_subject.op); kind != ChangeKind::Same)
      place += QString(" · <b style='color:%1'>%2</b>").arg(colourOf(kind, m_theme).name(), toQString(nameOf(kind)));
  }
  line(place);
  if (m_op.parent != OpId::None) line(faint("In ") + link(m_op.parent));
  if (const std::size_t nested = m_snapshot.descendants(m_subject.op).size(); nested > 0)
    line(faint(QString(nested == 1 ? "Holds %L1 op" : "Holds %L1 ops").arg(nested)));
  if (const std::string layer = layerOf(m_snapshot, m_subject.op); !layer.empty())
    line(faint("Layer ") + code(layer, Style::String));
  if (m_op.damaged)
    line(QString("<span style='color:%1'>This op could not be read in full.</span>").arg(m_theme.error.name()));
}

void Page::writeOperands() {
  if (m_op.uses.empty()) return;
  section("Operands");
  list(m_op.uses, mostEntries, [this](UseId id) {
    const Use& use = m_snapshot.use(id);
    const QString name = code(m_snapshot.text(use.text), Style::Value);
    if (use.value == ValueId::None) return line(name + faint(" is not defined"));
    line(name + faint(m_snapshot.isResult(use.value) ? " from " : " argument of ") +
         link(m_snapshot.value(use.value).op));
    writeType(use.value);
  });
}

void Page::writeResults() {
  if (m_op.results.empty()) return;
  section("Results");
  const std::size_t usesEach = std::max<std::size_t>(2, mostUses / m_op.results.size());
  list(m_op.results, mostEntries, [&](ValueId value) {
    const std::span<const UseId> uses = m_snapshot.usesOf(value);
    line(code(m_snapshot.text(m_snapshot.value(value).name), Style::Value) +
         faint(uses.empty() ? " unused" : QString(uses.size() == 1 ? " %L1 use" : " %L1 uses").arg(uses.size())));
    writeType(value);
    list(uses, usesEach, [this](UseId use) { line(faint("→&nbsp;") + link(m_snapshot.use(use).user), 1); });
  });
}

void Page::writeAttributes() {
  const auto attributes = attributesOf(m_snapshot, m_subject.op);
  if (attributes.empty()) return;
  section("Attributes");
  list(attributes, mostEntries, [this](const DictionaryEntry& entry) {
    line(code(entry.key, Style::Attribute) +
         (entry.value.empty() ? QString() : " = " + expanded(entry.value, Style::Plain)));
  });
}

void Page::writeOrigin() {
  const std::string_view location = m_snapshot.locationText(m_subject.op);
  if (location.empty()) return;
  section("Location");
  line(expanded(location, Style::Plain));
}

} // namespace

Inspector::Inspector(QWidget* parent) : QTextBrowser(parent) {
  setAccessibleName("Inspector");
  setFrameShape(NoFrame);
  setOpenLinks(false);
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  document()->setDocumentMargin(8);
  document()->setDefaultStyleSheet(QString("code { font-family: '%1' }").arg(codeFont().family()));
  setPlaceholderText("Select an op to see its operands, results, attributes and location.");
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
    // While a new page is being written, the links are those of another snapshot.
    if (!m_job.isRunning()) Q_EMIT opPicked(idAt<OpId>(url.path().toUInt()));
  });
}

void Inspector::inspect(Subject subject) {
  if (subject == m_subject) return;
  m_subject = std::move(subject);
  refresh();
}

void Inspector::refresh() {
  if (m_subject.op == OpId::None || !isVisible()) {
    m_job.cancel();
    clear();
    return;
  }
  m_job.start([subject = m_subject,
               theme = &Theme::of(palette())](const std::stop_token&) { return Page(subject, *theme).write(); },
              [this](const QString& html) { setHtml(html); });
}

void Inspector::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) refresh();
  QTextBrowser::changeEvent(event);
}

void Inspector::showEvent(QShowEvent* event) {
  refresh();
  QTextBrowser::showEvent(event);
}

} // namespace irscope
