#include "app/features/pictures/Pictures.h"

#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/canvas/Canvas.h"
#include "views/export/ExportDialog.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

#include <QTimer>

namespace irscope {
namespace {

void selectPick(Session& session, const Pick& pick, bool add) {
  const Subject& subject = pick.subject;
  if (subject.op == OpId::None) return add ? void() : session.select({session.selection().side, {}});
  Selection selection =
      add && session.selection().side == subject.side ? session.selection() : Selection{subject.side, {}};
  if (std::erase(selection.ops, subject.op) == 0) selection.ops.push_back(subject.op);
  // An edge is selected as both its ends, the target first.
  if (!add && subject.source != OpId::None && subject.source != subject.op) selection.ops.push_back(subject.source);
  if (!add) llvm::append_range(selection.ops, pick.related);
  session.select(std::move(selection));
}

void showMenu(Session& session, Canvas& canvas, const Pick& pick, QPoint position, QAction* exportAction,
              const std::function<void(QMenu&, const Pick&)>& extendMenu) {
  auto* menu = new QMenu(&canvas);
  menu->setObjectName("canvas-menu");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  const Subject subject = pick.subject;
  if (subject.op != OpId::None) {
    if (!llvm::is_contained(canvas.marks().selected, subject)) selectPick(session, pick, false);
    menu->addAction(subject.source == OpId::None ? "Add &Note…" : "Add &Note on This Edge…", &session,
                    [&session, subject] {
                      session.select({subject.side, {subject.op}});
                      session.requestNote({}, subject.source);
                    });
  }
  const std::vector<OpId>& ops = session.selection().ops;
  if (subject.source == OpId::None && ops.size() == 2)
    menu->addAction("Add Note from the &First Selected to the Second…", &session, [&session, ops] {
      session.select({session.selection().side, {ops[1]}});
      session.requestNote({}, ops[0]);
    });
  if (!pick.tooltip.isEmpty())
    menu->addAction("&Copy Details", [text = pick.tooltip] { QGuiApplication::clipboard()->setText(text); });
  if (extendMenu) extendMenu(*menu, pick);
  menu->addSeparator();
  menu->addAction("&Zoom to Selection\tF", &canvas, &Canvas::zoomToSelection)->setEnabled(!ops.empty());
  menu->addAction("F&it\t0", &canvas, &Canvas::fit);
  if (exportAction) menu->addAction(exportAction);
  menu->popup(position);
}

/// One pane's export: asks what to write and where, then renders it off the GUI thread.
class PaneExport : public QObject {
public:
  PaneExport(Workbench& workbench, QString id, QString name, QWidget* pane,
             std::function<llvm::Expected<Sheet>()> sheet, std::function<bool()> prepare)
      : QObject(workbench.window()), m_workbench(workbench), m_id(std::move(id)), m_name(std::move(name)), m_pane(pane),
        m_sheet(std::move(sheet)), m_prepare(std::move(prepare)) {}

  void ask();
  /// How likely it is that the user means this pane: 0 if it is hidden.
  int prominence() const;

private:
  void write(const Sheet& sheet, const Theme& theme, const QString& path);
  void complain(const std::string& message) {
    m_workbench.session().report(Severity::Error, "Cannot export: " + toQString(message));
  }

  Workbench& m_workbench;
  QString m_id, m_name;
  QWidget* m_pane;
  std::function<llvm::Expected<Sheet>()> m_sheet;
  std::function<bool()> m_prepare;
  std::list<LatestJob> m_jobs; ///< One each, so that a second export does not drop the first.
};

Canvas* canvasShowing(QWidget* pane, const PicturePtr& picture) {
  QList<Canvas*> canvases = pane->findChildren<Canvas*>();
  if (auto* itself = qobject_cast<Canvas*>(pane)) canvases += itself;
  const auto found = std::ranges::find(canvases, picture, &Canvas::picture);
  return found == canvases.end() ? nullptr : *found;
}

int PaneExport::prominence() const {
  if (m_pane->visibleRegion().isEmpty()) return 0;
  const auto* canvas = m_pane->findChild<Canvas*>();
  // The text pane has the focus most of the time, but a picture only when it shows a diff.
  if (!canvas && !m_workbench.session().frame().diff) return 0;
  const QWidget* focus = m_pane->window()->focusWidget();
  if (focus == m_pane || m_pane->isAncestorOf(focus)) return 3;
  return !canvas ? 1 : canvas->picture() ? 2 : 0;
}

void PaneExport::ask() {
  const Session& session = m_workbench.session();
  if (!session.trace()) return complain("open a file first");
  if (m_prepare && !m_prepare()) return QTimer::singleShot(30, this, &PaneExport::ask);
  llvm::Expected<Sheet> sheet = m_sheet();
  if (!sheet) return complain(llvm::toString(sheet.takeError()));
  const Frame& frame = session.frame();
  sheet->facts = (frame.isComparison ? QStringList(frame.beforeTitle + " → " + frame.afterTitle)
                                     : factsOf(*session.trace(), frame.step)) +
                 sheet->facts;
  Marks marks = marksOf(session);
  sheet->marks.selected = std::move(marks.selected);
  llvm::append_range(sheet->marks.notes, marks.notes);

  const Canvas* canvas = canvasShowing(m_pane, sheet->picture);
  const QString stem = QFileInfo(toQString(session.trace()->name())).completeBaseName() + '-' + m_id.section('.', -1);
  auto* dialog = new ExportDialog(m_workbench.window(), "Export " + m_name, stem, std::move(*sheet),
                                  canvas ? std::optional(canvas->viewport().scene) : std::nullopt);
  connect(dialog, &ExportDialog::chosen, this, &PaneExport::write);
  dialog->open();
}

/// Without a path, the picture goes to the clipboard.
void PaneExport::write(const Sheet& sheet, const Theme& theme, const QString& path) {
  struct Outcome {
    QImage image;
    std::string error;
  };
  const auto work = [sheet, &theme, path](const std::stop_token& stop) -> Outcome {
    llvm::Expected<ExportFormat> format = path.isEmpty() ? ExportFormat::Png : formatOf(path);
    llvm::Expected<QByteArray> bytes = format ? render(sheet, *format, theme) : format.takeError();
    if (!bytes) return {.error = llvm::toString(bytes.takeError())};
    if (path.isEmpty()) return {.image = QImage::fromData(*bytes)};
    return {.error = stop.stop_requested() ? "" : llvm::toString(writeFile(path, *bytes))};
  };
  m_jobs.remove_if([](const LatestJob& job) { return !job.isRunning(); });
  m_workbench.showProgress(m_id, "Exporting " + m_name, -1, [this] {
    m_jobs.clear();
    m_workbench.hideProgress(m_id);
  });
  m_jobs.emplace_back().start(
      work, [this, coverage = isOverview(sheet) ? coverageOf(sheet) : QString()](const Outcome& outcome) {
        m_workbench.hideProgress(m_id);
        if (!outcome.error.empty()) return complain(outcome.error);
        if (!outcome.image.isNull()) QGuiApplication::clipboard()->setImage(outcome.image);
        if (!coverage.isEmpty()) m_workbench.session().report(Severity::Note, "Exported. " + coverage);
      });
}

void exportWhatIsShowing(Workbench& workbench) {
  PaneExport* best = nullptr;
  for (QObject* child : workbench.window()->children())
    if (auto* candidate = dynamic_cast<PaneExport*>(child);
        candidate && candidate->prominence() > (best ? best->prominence() : 0))
      best = candidate;
  if (best)
    best->ask();
  else
    workbench.session().report(Severity::Note, "No picture is showing. Choose one from the Export menu.");
}

} // namespace

Marks marksOf(const Session& session) {
  Marks marks;
  const Side picked = session.selection().side;
  for (const Side side : {picked, picked == Side::After ? Side::Before : Side::After})
    for (const OpId op : session.selectedOn(side)) marks.selected.push_back({side, op});
  for (const Side side : {Side::After, Side::Before}) marks.addNotes(side, session.notesOn(side));
  return marks;
}

QStringList factsOf(const Trace& trace, StepId step) {
  // Exports are shared, and the folders in a path are nobody else's business.
  QStringList facts(QFileInfo(toQString(trace.name())).fileName());
  if (step != StepId::Input)
    facts += QStringLiteral("step %1 of %2: %3")
                 .arg(indexOf(step))
                 .arg(trace.stepCount())
                 .arg(toQString(trace.step(step).pass));
  else if (trace.stepCount() > 0)
    facts += "input, before any pass";
  return facts;
}

void connectCanvas(Workbench& workbench, Canvas& canvas, QAction* exportAction,
                   std::function<void(QMenu&, const Pick&)> extendMenu) {
  Session& session = workbench.session();
  QObject::connect(&session, &Session::notesChanged, &canvas, [&] { canvas.setMarks(marksOf(session)); });
  QObject::connect(&session, &Session::diffChanged, &canvas, [&] { canvas.setMarks(marksOf(session)); });
  QObject::connect(&session, &Session::selectionChanged, &canvas, [&] {
    canvas.setMarks(marksOf(session));
    // What the user clicked is in view already, and must not move from under the pointer.
    if (!canvas.hasFocus()) canvas.revealSelection();
  });
  QObject::connect(&canvas, &Canvas::picked, &session,
                   [&session](const Pick& pick, bool add) { selectPick(session, pick, add); });
  QObject::connect(
      &canvas, &Canvas::menuRequested, &session,
      [&session, &canvas, exportAction, extendMenu = std::move(extendMenu)](const Pick& pick, QPoint position) {
        showMenu(session, canvas, pick, position, exportAction, extendMenu);
      });
}

QAction* addExportCommand(Workbench& workbench, const QString& id, const QString& name, QWidget* pane,
                          std::function<llvm::Expected<Sheet>()> sheet, std::function<bool()> prepare) {
  if (!workbench.window()->findChild<QAction*>("export.current")) {
    QAction* current = workbench.addCommand(Menu::Export, "export.current", "Export Current Picture…",
                                            QKeySequence("Ctrl+E"), [&workbench] { exportWhatIsShowing(workbench); });
    current->setIconText("Export");
    workbench.addTool(ToolGroup::Export, current);
  }
  auto* paneExport = new PaneExport(workbench, id, name, pane, std::move(sheet), std::move(prepare));
  return workbench.addCommand(Menu::Export, id, "Export " + name + "…", {}, [paneExport] { paneExport->ask(); });
}

} // namespace irscope
