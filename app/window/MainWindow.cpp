#include "app/window/MainWindow.h"

#include "app/documents/Documents.h"
#include "app/features/Features.h"
#include "app/session/Session.h"
#include "app/window/Appearance.h"
#include "app/window/PaneArea.h"
#include "ir_model/support/Installation.h"
#include "views/chrome/CommandPalette.h"
#include "views/chrome/MessageBar.h"
#include "views/chrome/ProgressStrip.h"

#include <QtWidgets>

namespace irscope {

MainWindow::MainWindow()
    : m_session(std::make_unique<Session>()), m_panes(new PaneArea), m_progress(new ProgressStrip) {
  setWindowTitle("IRScope");
  setWindowIcon(QIcon(QString::fromStdString(resourcePath("icons/irscope.svg"))));
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  createBars();
  installAppearance(*this);
  m_documents = new Documents(*this);
  createCentre();
  // The order is that of tabs and menu entries.
  for (const auto install :
       {installSteps, installText, installSchedule, installDataflow, installProblems, installFind, installRunner,
        installOutline, installInspector, installHistory, installCompare, installNotes, installReport})
    install(*this);
  addWindowCommands();
  if (restoreGeometry(QSettings().value("window/geometry").toByteArray())) return;
  // Leave room for the frame that the window manager adds.
  resize((screen()->availableSize() - QSize(4, 30)).boundedTo({1680, 1020}));
}

MainWindow::~MainWindow() {
  // Features hold on to the session and to this workbench, so they go first, deaf to what their end sets off.
  m_session->disconnect();
  for (QObject* child : findChildren<QObject*>()) child->blockSignals(true);
  const auto isFeature = [](QObject* child) {
    return !child->isWidgetType() && !qobject_cast<QAction*>(child) && !qobject_cast<QLayout*>(child);
  };
  QList<QPointer<QObject>> features;
  for (QObject* child : children())
    if (isFeature(child)) features.prepend(child);
  for (const auto& feature : features) delete feature;
  delete centralWidget();
}

void MainWindow::createBars() {
  for (const auto& [menu, title] : {std::pair(Menu::File, "&File"),
                                    {Menu::Edit, "&Edit"},
                                    {Menu::View, "&View"},
                                    {Menu::Go, "&Go"},
                                    {Menu::Compare, "&Compare"},
                                    {Menu::Run, "&Run"},
                                    {Menu::Export, "Ex&port"},
                                    {Menu::Help, "&Help"}})
    m_menus[menu] = menuBar()->addMenu(title);
  m_panesMenu = m_menus[Menu::View]->addMenu("Panes");
  m_tools = addToolBar("Tools");
  m_tools->setObjectName("tools");
  m_tools->setMovable(false);
  m_tools->setIconSize({16, 16});
  m_tools->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  for (const ToolGroup group :
       {ToolGroup::File, ToolGroup::Pipeline, ToolGroup::Run, ToolGroup::Search, ToolGroup::Export})
    m_toolGroupEnds[group] = group == ToolGroup::Export ? nullptr : m_tools->addSeparator();
  statusBar()->addPermanentWidget(m_progress);
  connect(m_session.get(), &Session::busyChanged, this, [this] {
    if (m_session->isBusy())
      showProgress("frame", "Reading the step", -1, nullptr);
    else
      hideProgress("frame");
  });
}

void MainWindow::createCentre() {
  auto* messages = new MessageBar;
  auto* pages = new QStackedWidget;
  pages->addWidget(m_documents->startPage());
  pages->addWidget(m_panes);
  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(messages);
  layout->addWidget(pages, 1);
  connect(m_session.get(), &Session::reported, messages, &MessageBar::showMessage);
  connect(m_session.get(), &Session::traceReplaced, messages, &MessageBar::hide);
  connect(m_session.get(), &Session::opened, pages, [this, pages] {
    pages->setCurrentWidget(m_panes);
    if (m_panes->centralWidget()) m_panes->centralWidget()->setFocus();
  });
}

void MainWindow::addWindowCommands() {
  addSeparator(Menu::File);
  addCommand(Menu::File, "file.quit", "Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });
  addSeparator(Menu::View);
  QAction* enlarge = addCommand(Menu::View, "view.enlarge-pane", "Enlarge or Restore the Focused Pane",
                                Qt::CTRL | Qt::Key_M, [this] { m_panes->toggleEnlarged(); });
  connect(m_panes, &PaneArea::enlargedChanged, this, [this, enlarge](bool isEnlarged) {
    statusBar()->showMessage(isEnlarged ? enlarge->shortcut().toString() + " brings the other panes back." : "");
  });
  QAction* movable = addCommand(Menu::View, "view.move-panes", "Rearrange Panes", {}, nullptr);
  movable->setCheckable(true);
  connect(movable, &QAction::toggled, m_panes, &PaneArea::setMovable);
  addCommand(Menu::View, "view.reset-layout", "Restore Default Layout", {}, [this] { m_panes->arrangeByDefault(); });
  addCommand(Menu::Help, "help.commands", "Command Palette…", Qt::CTRL | Qt::SHIFT | Qt::Key_P,
             [this] { showCommands(false); });
  addCommand(Menu::Help, "help.shortcuts", "Keyboard Shortcuts…", Qt::Key_F1, [this] { showCommands(true); });
  addCommand(Menu::Help, "help.about", "About IRScope", {}, [this] {
    QMessageBox::about(this, "About IRScope",
                       "IRScope " IRSCOPE_VERSION
                       "\nExplores MLIR and debugs passes.\n\nApache-2.0 WITH LLVM-exception");
  });
}

void MainWindow::showCommands(bool onlyWithShortcuts) {
  QList<CommandPalette::Entry> entries;
  const std::function<void(QWidget*, const QString&)> collect = [&](QWidget* menu, const QString& group) {
    for (QAction* action : menu->actions()) {
      if (action->menu())
        collect(action->menu(), action->text().remove('&'));
      else if (!action->isSeparator() && (!onlyWithShortcuts || !action->shortcut().isEmpty()))
        entries.append({group, action});
    }
  };
  collect(menuBar(), {});
  (new CommandPalette(onlyWithShortcuts ? "Keyboard Shortcuts" : "Commands", entries, this))->open();
}

void MainWindow::addPane(const QString& id, const QString& title, PanePlace place, QWidget* pane) {
  m_panes->addPane(id, title, place, pane);
  m_panesMenu->addAction("Show " + title, this, [this, id, pane] {
    showPane(id);
    pane->setFocus();
  });
}

void MainWindow::showPane(const QString& id) { m_panes->showPane(id); }

void MainWindow::preferPane(const QString& id, const QString& insteadOf) { m_panes->preferPane(id, insteadOf); }

QAction* MainWindow::addCommand(Menu menu, const QString& id, const QString& text, const QKeySequence& shortcut,
                                std::function<void()> run) {
  auto* action = new QAction(text, this);
  action->setObjectName(id);
  action->setShortcut(shortcut);
  if (!shortcut.isEmpty())
    action->setToolTip(QString("%1 (%2)").arg(action->iconText(), shortcut.toString(QKeySequence::NativeText)));
  if (run) connect(action, &QAction::triggered, this, std::move(run));
  m_menus[menu]->addAction(action);
  return action;
}

void MainWindow::addSeparator(Menu menu) { m_menus[menu]->addSeparator(); }

void MainWindow::addTool(ToolGroup group, QAction* action) { m_tools->insertAction(m_toolGroupEnds[group], action); }

void MainWindow::addTool(ToolGroup group, QWidget* widget) { m_tools->insertWidget(m_toolGroupEnds[group], widget); }

void MainWindow::showProgress(const QString& id, const QString& text, double fraction, std::function<void()> cancel) {
  m_progress->setProgress(id, text, fraction, std::move(cancel));
}

void MainWindow::hideProgress(const QString& id) { m_progress->remove(id); }

void MainWindow::addSavedState(const QString& key, std::function<QJsonValue()> save,
                               std::function<void(const QJsonValue&)> restore) {
  m_documents->addSavedState(key, {std::move(save), std::move(restore)});
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(m_documents->mayDiscard([this] { close(); }));
  if (!event->isAccepted()) return;
  QSettings().setValue("window/geometry", saveGeometry());
  m_panes->saveArrangement();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  QStringList paths;
  for (const QUrl& url : event->mimeData()->urls())
    if (url.isLocalFile()) paths.append(url.toLocalFile());
  m_session->requestOpen(paths);
}

} // namespace irscope
