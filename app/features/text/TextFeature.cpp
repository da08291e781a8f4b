#include "app/features/Features.h"
#include "app/features/pictures/Pictures.h"
#include "app/features/text/Navigator.h"
#include "app/features/text/SearchBox.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/lineage/Lineage.h"
#include "ir_model/support/Failure.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"
#include "views/text/DiffPicture.h"
#include "views/text/TextPane.h"
#include "views/text/TextView.h"

#include <QActionGroup>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QToolBar>
#include <QToolButton>

namespace irscope {
namespace {

constexpr std::size_t smallestPreview = 4'000'000;
constexpr std::size_t largestCopy = 256'000'000;

/// Ties the centre pane to the session, and gives it its commands.
class TextFeature : public QObject {
public:
  explicit TextFeature(Workbench& workbench);

private:
  void showFrame();
  void showPreview();
  void showSelection();
  void showNotes();
  void showBlame();
  void selectOpAtCaret();
  void copy();
  void foldAllLikeThis();
  void zoom(int level);
  llvm::Expected<Sheet> sheet() const;

  QAction* addCommand(Menu menu, const QString& id, const QString& text, const QKeySequence& shortcut,
                      std::function<void()> run);
  void addGoCommands();
  void addEditCommands();
  void addFoldCommands();
  void addDisplayCommands();
  void addModeCommands(QMenu& menu);

  Workbench& m_workbench;
  Session& m_session;
  TextPane* m_pane = new TextPane;
  TextView& m_view = m_pane->view();
  Navigator* m_navigator = nullptr;
  QMenu* m_contextMenu = new QMenu(m_pane);
  QAction* m_blameAction = nullptr;
  int m_zoom = 0;

  LatestJob m_previewJob, m_blameJob{Urgency::Later};
};

TextFeature::TextFeature(Workbench& workbench)
    : QObject(workbench.window()), m_workbench(workbench), m_session(workbench.session()) {
  workbench.addPane("text", "Text", PanePlace::Centre, m_pane);

  connect(&m_session, &Session::frameChanged, this, &TextFeature::showFrame);
  connect(&m_session, &Session::diffChanged, this, [this] {
    if (m_session.frame().diff != m_pane->content().diff) showFrame();
  });
  connect(&m_session, &Session::currentStepChanged, this, &TextFeature::showPreview);
  connect(&m_session, &Session::notesChanged, this, &TextFeature::showNotes);
  connect(&m_session, &Session::selectionChanged, this, [this] {
    const Selection& selection = m_session.selection();
    if (m_pane->isCurrent() && !selection.ops.empty() && selection.first() != m_view.opAtCaret())
      m_navigator->rememberPlace();
    showSelection();
  });
  connect(m_pane, &TextPane::documentShown, this, [this] {
    showNotes();
    showBlame();
    showSelection();
  });
  connect(&m_view, &TextView::caretMoved, this, &TextFeature::selectOpAtCaret);
  connect(&m_view, &TextView::selectionDismissed, this, [this] { m_session.select({}); });
  connect(&m_view, &TextView::stepRequested, this, [this](StepId step) { m_session.goTo(step); });
  connect(&m_view, &TextView::zoomRequested, this, [this](int steps) { zoom(m_zoom + steps); });
  m_navigator = new Navigator(m_session, *m_pane);

  m_contextMenu->setObjectName("text-menu");
  m_view.setContextMenuPolicy(Qt::CustomContextMenu);
  connect(&m_view, &QWidget::customContextMenuRequested, this, [this](QPoint position) {
    if (m_pane->isCurrent()) m_contextMenu->popup(m_view.viewport()->mapToGlobal(position));
  });
  addGoCommands();
  addEditCommands();
  addFoldCommands();
  addDisplayCommands();
  addExportCommand(workbench, "export.diff", "Diff", m_pane, [this] { return sheet(); });
  zoom(QSettings().value("text/zoom").toInt());
}

void TextFeature::showFrame() {
  const Frame& frame = m_session.frame();
  m_previewJob.cancel();
  m_blameJob.cancel();
  m_workbench.hideProgress("blame");
  PerSide<QString> missing{frame.beforeMissing, frame.afterMissing};
  if (m_session.trace() && !frame.after && missing.after.isEmpty()) missing.after = "Reading…";
  m_pane->setContent({{frame.before, frame.after}, {frame.beforeTitle, frame.afterTitle}, missing, frame.diff});
}

/// While the pane is empty, a large text is worth showing before its structure is known.
void TextFeature::showPreview() {
  if (m_view.textLayout() || !m_session.isBusy()) return;
  m_previewJob.start(
      [trace = m_session.trace(), step = m_session.currentStep()](const std::stop_token&) -> SnapshotPtr {
        // The frame will say what is wrong, if anything is.
        const SourceTextPtr text = llvm::expectedToOptional(trace->text(step, Side::After)).value_or(nullptr);
        if (!text || text->bytes().size() < smallestPreview) return nullptr;
        return std::make_shared<const Snapshot>(text, SnapshotTables());
      },
      [this](const SnapshotPtr& snapshot) {
        if (snapshot) m_pane->setContent({.snapshots = {nullptr, snapshot}, .isPreview = true});
      });
}

void TextFeature::showSelection() {
  if (m_pane->isCurrent())
    m_view.setSelectedOps({m_session.selectedOn(Side::Before), m_session.selectedOn(Side::After)},
                          m_session.selection().side);
}

void TextFeature::showNotes() {
  if (!m_pane->isCurrent()) return;
  m_view.rearrange([this](TextLayout& layout) {
    for (const Side side : bothSides) layout.setNotes(side, m_session.notesOn(side));
  });
}

void TextFeature::showBlame() {
  m_blameJob.cancel();
  m_workbench.hideProgress("blame");
  if (!m_pane->isCurrent()) return;
  const auto show = [this](std::shared_ptr<const Blame> blame) {
    m_view.rearrange([&blame](TextLayout& layout) { layout.setBlame(std::move(blame)); });
  };
  if (!m_blameAction->isChecked() || m_session.frame().isComparison) return show(nullptr);

  const auto nameOf = [trace = m_session.trace()](StepId id) {
    if (id == StepId::Input) return QString("input");
    const Step step = trace->step(id);
    return QString("%1 %2").arg(indexOf(id)).arg(toQString(step.shortName()));
  };
  // The gutter takes its room at once, so that the text does not jump when it is filled.
  show(std::make_shared<const Blame>(Blame{{}, nameOf}));

  m_workbench.showProgress("blame", "Finding the pass that last touched each op", -1,
                           [this] { m_blameAction->trigger(); });
  const TracePosition position{m_session.frame().step, m_view.textLayout()->document().mainSide()};
  m_blameJob.start([lineage = Lineage::of(m_session.trace()),
                    position](const std::stop_token& stop) { return lineage->blame(position, stop); },
                   [this, show, nameOf](std::vector<StepId> steps) {
                     m_workbench.hideProgress("blame");
                     show(std::make_shared<const Blame>(Blame{std::move(steps), nameOf}));
                   });
}

void TextFeature::selectOpAtCaret() {
  if (!m_pane->isCurrent()) return;
  if (const OpId op = m_view.opAtCaret(); op != OpId::None) m_session.select({m_view.caret().side, {op}});
}

void TextFeature::copy() {
  const std::string_view text = m_view.textToCopy();
  if (text.size() > largestCopy)
    return m_navigator->tell("That is over 256 MB, too much for the clipboard. `irscope show` writes a whole module.");
  auto* data = new QMimeData;
  data->setData("text/plain", QByteArray(text.data(), std::ssize(text)));
  QGuiApplication::clipboard()->setMimeData(data);
}

void TextFeature::foldAllLikeThis() {
  const Side side = m_view.caret().side;
  const Snapshot& snapshot = *m_session.frame().snapshot(side);
  OpId model = m_view.opAtCaret();
  if (model != OpId::None && snapshot.op(model).regions.empty()) model = snapshot.op(model).parent;
  if (model == OpId::None) return m_navigator->tell("There is no region here.");
  m_view.goTo({side, snapshot.op(model).text.begin});
  std::vector<OpId> alike;
  for (const OpId op : snapshot.ops())
    if (snapshot.op(op).name == snapshot.op(model).name && !snapshot.encloses(op, model)) alike.push_back(op);
  m_view.rearrange([&](TextLayout& layout) { layout.foldRegionsOf(side, alike); });
}

void TextFeature::zoom(int level) {
  m_zoom = std::clamp(level, -4, 20);
  QSettings().setValue("text/zoom", m_zoom);
  QFont font = codeFont();
  font.setPointSizeF(font.pointSizeF() + m_zoom);
  m_view.setCodeFont(font);
}

llvm::Expected<Sheet> TextFeature::sheet() const {
  if (!m_pane->isCurrent()) return failure("no text is shown yet");
  const TextDocumentPtr& document = m_view.textLayout()->documentPtr();
  const Marks marks = marksOf(m_session);
  std::vector<Subject> keptInView = marks.selected;
  for (const Callout& note : marks.notes) keptInView.push_back(note.subject);

  // Selected lines are the part to export; a selected word is not.
  const Side side = m_view.caret().side;
  std::optional<Hunk> rows;
  if (const ByteRange selected = m_view.marks().selectedText[side]; !selected.empty())
    rows = {document->rowOf({side, selected.begin}), document->rowOf({side, selected.end - 1}) + 1};
  if (rows && rows->end - rows->begin < 2) rows.reset();
  return diffSheet(document, {m_session.frame().beforeTitle, m_session.frame().afterTitle}, m_view.options(),
                   keptInView, rows);
}

/// A command that needs text, and does nothing without it.
QAction* TextFeature::addCommand(Menu menu, const QString& id, const QString& text, const QKeySequence& shortcut,
                                 std::function<void()> run) {
  return m_workbench.addCommand(menu, id, text, shortcut, [this, run = std::move(run)] {
    if (m_pane->isCurrent()) run();
  });
}

void TextFeature::addGoCommands() {
  m_workbench.addSeparator(Menu::Go);
  for (const bool forward : {false, true}) {
    QAction* action =
        addCommand(Menu::Go, forward ? "next-change" : "previous-change", forward ? "Next Change" : "Previous Change",
                   forward ? QKeySequence(Qt::Key_F7) : QKeySequence(Qt::SHIFT | Qt::Key_F7),
                   [this, forward] { m_view.goToChange(forward); });
    action->setIconText(forward ? "↓" : "↑");
    action->setToolTip(action->text() + " (" + action->shortcut().toString() + ')');
    m_pane->tools().addAction(action);
    action->setEnabled(false);
    connect(m_pane, &TextPane::documentShown, action,
            [this, action] { action->setEnabled(!m_view.textLayout()->document().changes().empty()); });
  }
  addCommand(Menu::Go, "other-side", "Other Side", Qt::Key_F6, [this] { m_view.switchSide(); });
  m_contextMenu->addActions({
      addCommand(Menu::Go, "go-to-definition", "Go to Definition", Qt::Key_F12,
                 [this] { m_navigator->goToDefinition(); }),
      addCommand(Menu::Go, "next-use", "Go to Next Use", Qt::SHIFT | Qt::Key_F12,
                 [this] { m_navigator->goToNextUse(); }),
  });
  addCommand(Menu::Go, "go-to-line", "Go to Line…", Qt::CTRL | Qt::Key_G, [this] { m_navigator->askForLine(); });
  m_contextMenu->addAction(
      addCommand(Menu::Go, "go-back", "Go Back", Qt::ALT | Qt::Key_Left, [this] { m_navigator->goBack(); }));
  addCommand(Menu::Go, "go-forward", "Go Forward", Qt::ALT | Qt::Key_Right, [this] { m_navigator->goForward(); });
}

void TextFeature::addEditCommands() {
  m_workbench.addSeparator(Menu::Edit);
  QAction* copyAction = addCommand(Menu::Edit, "copy-text", "Copy", QKeySequence::Copy, [this] { copy(); });
  copyAction->setShortcutContext(Qt::WidgetShortcut);
  m_view.addAction(copyAction);
  m_contextMenu->addSeparator();
  m_contextMenu->addAction(copyAction);
  m_contextMenu->addAction("Add Note…", this, [this] { m_session.requestNote(); });

  auto* search = new SearchBox(*m_pane, *m_navigator);
  m_workbench.addTool(ToolGroup::Search, search);
  m_workbench.addCommand(Menu::Edit, "search", "Search…", Qt::CTRL | Qt::Key_F, [search] { search->begin(); });
  addCommand(Menu::Edit, "next-match", "Next Match", Qt::Key_F3, [search] { search->goToMatch(true); });
  addCommand(Menu::Edit, "previous-match", "Previous Match", Qt::SHIFT | Qt::Key_F3,
             [search] { search->goToMatch(false); });
}

void TextFeature::addFoldCommands() {
  m_workbench.addSeparator(Menu::View);
  m_contextMenu->addSeparator();
  m_contextMenu->addActions({
      addCommand(Menu::View, "fold", "Fold", Qt::CTRL | Qt::Key_BracketLeft, [this] { m_view.foldAtCaret(); }),
      addCommand(Menu::View, "unfold", "Unfold", Qt::CTRL | Qt::Key_BracketRight, [this] { m_view.unfoldAtCaret(); }),
      addCommand(Menu::View, "fold-alike", "Fold All Like This", {}, [this] { foldAllLikeThis(); }),
      addCommand(Menu::View, "unfold-all", "Unfold All", {}, [this] { m_view.rearrange(&TextLayout::unfoldAll); }),
  });
}

void TextFeature::addModeCommands(QMenu& menu) {
  auto* group = new QActionGroup(this);
  for (const auto& [mode, id, text, key] : {std::tuple(TextMode::SideBySide, "side-by-side", "Side by Side", Qt::Key_1),
                                            std::tuple(TextMode::Unified, "unified", "Unified", Qt::Key_2),
                                            std::tuple(TextMode::AfterOnly, "after-only", "After Only", Qt::Key_3)}) {
    QAction* action = m_workbench.addCommand(Menu::View, id, text, Qt::CTRL | key, [this, mode, id] {
      QSettings().setValue("text/mode", id);
      m_pane->setMode(mode);
    });
    action->setCheckable(true);
    menu.addAction(group->addAction(action));
    if (QSettings().value("text/mode", "side-by-side") == id) action->trigger();
  }
}

void TextFeature::addDisplayCommands() {
  auto* menu = new QMenu(m_pane);
  m_workbench.addSeparator(Menu::View);
  addModeCommands(*menu);
  menu->addSeparator();
  m_workbench.addSeparator(Menu::View);

  const auto addSwitch = [&](const QString& id, const QString& text, const QKeySequence& shortcut,
                             bool TextOptions::* option) {
    QAction* action = m_workbench.addCommand(Menu::View, id, text, shortcut, [this, id, option] {
      TextOptions options = m_view.options();
      options.*option = !(options.*option);
      QSettings().setValue("text/" + id, options.*option);
      m_view.setOptions(options);
    });
    action->setCheckable(true);
    action->setChecked(m_view.options().*option);
    if (QSettings().value("text/" + id, action->isChecked()).toBool() != action->isChecked()) action->trigger();
    menu->addAction(action);
  };
  addSwitch("collapse-unchanged", "Collapse Unchanged Lines", {}, &TextOptions::collapseUnchanged);
  addSwitch("wrap-lines", "Wrap Lines", Qt::ALT | Qt::Key_Z, &TextOptions::wrap);
  addSwitch("hide-locations", "Hide Locations", {}, &TextOptions::hideLocations);
  addSwitch("shorten-types", "Shorten Types", {}, &TextOptions::shortenTypes);
  m_blameAction = m_workbench.addCommand(Menu::View, "blame", "Blame Gutter", {}, [this] { showBlame(); });
  m_blameAction->setCheckable(true);
  menu->addAction(m_blameAction);

  m_workbench.addSeparator(Menu::View);
  m_workbench.addCommand(Menu::View, "larger-text", "Larger Text", {}, [this] { zoom(m_zoom + 1); })
      ->setShortcuts({Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal});
  m_workbench.addCommand(Menu::View, "smaller-text", "Smaller Text", Qt::CTRL | Qt::Key_Minus,
                         [this] { zoom(m_zoom - 1); });
  m_workbench.addCommand(Menu::View, "normal-text", "Normal Text Size", Qt::CTRL | Qt::Key_0, [this] { zoom(0); });

  auto* button = new QToolButton;
  button->setText("Display ");
  button->setMenu(menu);
  button->setPopupMode(QToolButton::InstantPopup);
  m_pane->tools().addWidget(button);
}

} // namespace

void installText(Workbench& workbench) { new TextFeature(workbench); }

} // namespace irscope
