#include "app/features/Features.h"
#include "app/session/Notebook.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/notes/NotesPane.h"

#include <QAction>

namespace irscope {
namespace {

class NotesFeature : public QObject {
public:
  explicit NotesFeature(Workbench& workbench)
      : QObject(workbench.window()), m_window(workbench.window()), m_session(workbench.session()),
        m_notebook(m_session.notebook()) {
    auto* pane = new NotesPane;
    workbench.addPane("notes", "Notes", PanePlace::LeftBottom, pane);
    connect(&m_notebook, &Notebook::changed, pane, [this, pane] { pane->setAnnotations(m_notebook.annotations()); });
    connect(pane, &NotesPane::showRequested, this, &NotesFeature::show);
    connect(pane, &NotesPane::editRequested, this,
            [this](int index) { write(m_notebook.annotations()[index], index); });
    connect(pane, &NotesPane::removeRequested, this, &NotesFeature::remove);
    connect(&m_session, &Session::noteRequested, this, &NotesFeature::addNote);
    addCommands(workbench);
  }

private:
  void addCommands(Workbench& workbench) {
    QUndoStack* history = &m_notebook.history();
    workbench.addSeparator(Menu::Edit);
    QAction* undo = workbench.addCommand(Menu::Edit, "edit.undo", "Undo Annotation", QKeySequence::Undo,
                                         [history] { history->undo(); });
    QAction* redo = workbench.addCommand(Menu::Edit, "edit.redo", "Redo Annotation", Qt::CTRL | Qt::SHIFT | Qt::Key_Z,
                                         [history] { history->redo(); });
    undo->setEnabled(false);
    redo->setEnabled(false);
    connect(history, &QUndoStack::canUndoChanged, undo, &QAction::setEnabled);
    connect(history, &QUndoStack::canRedoChanged, redo, &QAction::setEnabled);
    workbench.addCommand(Menu::Edit, "notes.add", "Add or Edit Note…", Qt::Key_N, [this] { addNote({}, OpId::None); });
    workbench.addCommand(Menu::Edit, "notes.highlight", "Toggle Highlight", Qt::Key_H,
                         [this] { toggle(NoteKind::Highlight); });
    workbench.addCommand(Menu::Edit, "notes.bookmark", "Toggle Bookmark", Qt::Key_B,
                         [this] { toggle(NoteKind::Bookmark); });
  }

  /// An annotation without text on the selected op, or on the step if none is selected.
  std::optional<Annotation> onSelection(NoteKind kind, OpId source) {
    const Frame& frame = m_session.frame();
    const Selection& selection = m_session.selection();
    if (!m_session.trace()) return std::nullopt;
    if (frame.isComparison) {
      m_session.report(Severity::Note,
                       "Notes belong to steps. Choose a step to leave this comparison, then add the note.");
      return std::nullopt;
    }
    Annotation annotation{.kind = kind, .step = frame.step};
    if (selection.ops.empty()) return annotation;
    annotation.side = selection.side;
    annotation.op = OpAnchor::of(*frame.snapshot(selection.side), selection.first());
    if (source != OpId::None) annotation.source = OpAnchor::of(*frame.snapshot(selection.side), source);
    return annotation;
  }

  /// The position of the annotation of the same kind in the same place, whatever its text.
  std::optional<int> findLike(Annotation wanted) const {
    for (const auto [index, each] : llvm::enumerate(m_notebook.annotations())) {
      wanted.text = each.text;
      if (wanted == each) return index;
    }
    return std::nullopt;
  }

  void addNote(const QString& suggestedText, OpId source) {
    std::optional<Annotation> note = onSelection(NoteKind::Text, source);
    if (!note) return;
    const std::optional<int> existing = findLike(*note);
    note->text = existing ? m_notebook.annotations()[*existing].text : suggestedText.toStdString();
    write(*note, existing);
  }

  void write(Annotation annotation, std::optional<int> replaced) {
    const std::optional<QString> text = askForNoteText(m_window, annotation);
    if (!text) return;
    annotation.text = text->toStdString();
    if (text->isEmpty() && annotation.kind == NoteKind::Text) {
      if (replaced) remove(*replaced);
      return;
    }
    std::vector<Annotation> all = m_notebook.annotations();
    (replaced && *replaced < std::ssize(all) ? all[*replaced] : all.emplace_back()) = std::move(annotation);
    m_notebook.edit("Write Note", std::move(all));
  }

  void toggle(NoteKind kind) {
    const std::optional<Annotation> mark = onSelection(kind, OpId::None);
    if (!mark) return;
    if (const std::optional<int> existing = findLike(*mark)) return remove(*existing);
    std::vector<Annotation> all = m_notebook.annotations();
    all.push_back(*mark);
    m_notebook.edit("Mark", std::move(all));
  }

  void remove(int index) {
    std::vector<Annotation> all = m_notebook.annotations();
    all.erase(all.begin() + index);
    m_notebook.edit("Remove", std::move(all));
  }

  void show(int index) {
    const Annotation annotation = m_notebook.annotations()[index];
    if (annotation.op)
      m_session.goToOp(annotation.step, annotation.side, *annotation.op);
    else
      m_session.goTo(annotation.step);
  }

  QWidget* m_window;
  Session& m_session;
  Notebook& m_notebook;
};

} // namespace

void installNotes(Workbench& workbench) { new NotesFeature(workbench); }

} // namespace irscope
