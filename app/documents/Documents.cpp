#include "app/documents/Documents.h"

#include "app/documents/Library.h"
#include "app/documents/Loader.h"
#include "app/session/Notebook.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/support/Strings.h"

#include <QtWidgets>

namespace irscope {
namespace {

QJsonObject toQt(const llvm::json::Object& object) {
  return QJsonDocument::fromJson(
             QByteArray::fromStdString(llvm::formatv("{0}", llvm::json::Value(llvm::json::Object(object)))))
      .object();
}

llvm::json::Object fromQt(const QJsonObject& object) {
  return std::move(*llvm::cantFail(llvm::json::parse(QJsonDocument(object).toJson().toStdString())).getAsObject());
}

} // namespace

Documents::Documents(Workbench& workbench)
    : QObject(workbench.window()), m_workbench(workbench), m_session(workbench.session()), m_loader(new Loader(this)),
      m_startPage(new StartPage) {
  addCommands();
  connectLoader();
  m_startPage->setSamples(bundledSamples());
  offerFiles();
  connect(m_startPage, &StartPage::pathChosen, this, [this](const QString& path) { open({path}); });
  connect(&m_session, &Session::openRequested, this, [this](const QStringList& paths) { open(paths); });
  connect(&m_session.notebook(), &Notebook::changed, this, &Documents::updateUnsavedState);

  m_recoveryDelay.setSingleShot(true);
  m_recoveryDelay.setInterval(300);
  connect(&m_recoveryDelay, &QTimer::timeout, this, [this] {
    m_recovery.keep(currentWorkspace(), [this](const QString& why) {
      m_session.report(Severity::Warning, "Your notes would not survive a crash, so save them: " + why);
    });
  });
}

QWidget* Documents::startPage() const { return m_startPage; }

void Documents::addSavedState(const QString& key, SavedState state) { m_savedStates[key] = std::move(state); }

void Documents::addCommands() {
  QWidget* window = m_workbench.window();
  const auto folder = [this] { return QFileInfo(m_openedPath).path(); };
  QAction* browse = m_workbench.addCommand(Menu::File, "file.open", "Open…", QKeySequence::Open, [=, this] {
    open(QFileDialog::getOpenFileNames(window, "Open a File, or Two to Compare", folder()));
  });
  m_workbench.addTool(ToolGroup::File, browse);
  connect(m_startPage, &StartPage::browseRequested, browse, &QAction::trigger);
  m_workbench.addCommand(Menu::File, "file.open-folder", "Open Folder of Dumps…", {}, [=, this] {
    if (const QString path = QFileDialog::getExistingDirectory(window, "Open a Folder of Dumps", folder());
        !path.isEmpty())
      open({path});
  });
  m_recentMenu = new QMenu(window);
  m_workbench.addCommand(Menu::File, "file.recent", "Open Recent", {}, nullptr)->setMenu(m_recentMenu);

  QList<QAction*> needFile;
  needFile << m_workbench.addCommand(Menu::File, "file.reload", "Reload", Qt::CTRL | Qt::Key_R,
                                     [this] { open({m_openedPath}); });
  needFile << m_workbench.addCommand(Menu::File, "open-with-input", "Choose the Log's Input File…", {}, [=, this] {
    const QString input =
        QFileDialog::getOpenFileName(window, "Choose the File That the Logged Run Started From", folder());
    if (!input.isEmpty()) open({m_log ? QFile::decodeName(m_log->path.c_str()) : m_openedPath}, input);
  });
  m_workbench.addSeparator(Menu::File);
  needFile << m_workbench.addCommand(Menu::File, "file.save", "Save Workspace", QKeySequence::Save,
                                     [this] { save(false, false); });
  needFile << m_workbench.addCommand(Menu::File, "file.save-as", "Save Workspace As…", Qt::CTRL | Qt::SHIFT | Qt::Key_S,
                                     [this] { save(true, false); });
  needFile << m_workbench.addCommand(Menu::File, "file.save-embedded", "Save Workspace with Its Log Inside…", {},
                                     [this] { save(true, true); });
  for (QAction* action : needFile) {
    action->setEnabled(false);
    connect(&m_session, &Session::opened, action, [action] { action->setEnabled(true); });
  }
}

void Documents::connectLoader() {
  connect(m_loader, &Loader::opened, this, &Documents::show);
  connect(m_loader, &Loader::progressed, this, [this](const QString& path, double fraction) {
    m_workbench.showProgress("open", "Reading " + QFileInfo(path).fileName(), fraction, [this] {
      m_toCompare.clear();
      m_loader->cancel();
    });
  });
  connect(m_loader, &Loader::settled, this, [this] {
    m_workbench.hideProgress("open");
    // Not sooner: half of a log would seem to part from the other.
    if (m_toCompare.size() == 2 && m_toCompare.front() == m_openedPath)
      m_session.requestComparison(std::exchange(m_toCompare, {}).back());
  });
  connect(m_loader, &Loader::grew, this, [this] {
    if (m_session.trace() == m_openedTrace.lock()) m_session.traceGrew();
    reportNotices();
  });
  connect(m_loader, &Loader::failed, this,
          [this](const QString& message) { m_session.report(Severity::Error, message); });
  connect(m_loader, &Loader::replaced, this, [this] {
    // What is still at hand is now all there is to save.
    m_log.reset();
    m_session.report(Severity::Warning, QFileInfo(m_openedPath).fileName() +
                                            " has been rewritten. Reload (Ctrl+R) shows what it holds now.");
  });
}

void Documents::open(const QStringList& paths, const QString& inputPath) {
  if (paths.size() > 2)
    return m_session.report(Severity::Error,
                            "Open one file, or two to compare. For many dumps of one run, open their folder.");
  if (paths.empty() || !mayDiscard([=, this] { open(paths, inputPath); })) return;
  m_toCompare = paths;
  m_loader->open(paths.front(), inputPath);
}

void Documents::show(const QString& path, const Workspace& workspace) {
  // Notes may have been written while this was being read.
  if (!mayDiscard([this, path] { open({path}); })) return;
  const bool isRecovered = Recovery::orphans().contains(path);
  const QString input = QFile::decodeName(workspace.inputPath.c_str());
  m_openedPath = isRecovered ? input : path;
  m_workspacePath = !isRecovered && isWorkspace(QFile::encodeName(path).toStdString()) ? path : QString();
  m_openedTrace = workspace.trace;
  m_log = workspace.log;
  m_noticesReported = 0;
  m_savedAnnotations = isRecovered ? std::vector<Annotation>() : workspace.annotations;
  m_session.setTrace(workspace.trace, input, workspace.step);
  m_session.notebook().reset(workspace.annotations);
  if (isRecovered) m_recovery.adopt(path);
  if (!workspace.target.empty()) m_session.setTarget(toQString(workspace.target));

  const QJsonObject features = workspace.features.empty() ? featuresOfSample(path) : toQt(workspace.features);
  for (const auto& [key, state] : m_savedStates)
    if (features.contains(key)) state.restore(features[key]);
  if (workspace.selected) m_session.goToOp(workspace.step, Side::After, *workspace.selected);

  addRecentFile(m_openedPath);
  offerFiles();
  if (!Recovery::orphans().empty())
    m_session.report(Severity::Note, "IRScope once ended with notes unsaved. File ▸ Open Recent brings them back.");
  reportNotices();
}

void Documents::reportNotices() {
  const TracePtr trace = m_openedTrace.lock();
  const std::vector<Notice> notices = trace ? trace->notices() : std::vector<Notice>();
  if (notices.size() <= std::exchange(m_noticesReported, notices.size())) return;
  QStringList messages;
  for (const Notice& notice : notices) messages.append(toQString(notice.message));
  m_session.report(std::ranges::min(notices, {}, &Notice::severity).severity, messages.join('\n'));
}

void Documents::offerFiles() {
  QList<StartPage::Entry> entries;
  for (const QString& orphan : Recovery::orphans())
    entries.append({"Recover unsaved notes",
                    "From " + QLocale().toString(QFileInfo(orphan).lastModified(), QLocale::ShortFormat), orphan});
  entries.append(recentFiles());
  m_startPage->setRecent(entries.mid(0, 6));
  // An entry may be the sender of this very call.
  for (QAction* old : m_recentMenu->actions()) {
    m_recentMenu->removeAction(old);
    old->deleteLater();
  }
  for (const StartPage::Entry& entry : entries)
    m_recentMenu->addAction(QString(entry.title + "  —  " + entry.detail).replace('&', "&&"), this,
                            [this, path = entry.path] { open({path}); });
}

bool Documents::hasUnsavedNotes() const {
  const std::vector<Annotation> annotations = m_session.notebook().lastingAnnotations();
  return !std::ranges::is_permutation(annotations, m_savedAnnotations);
}

void Documents::updateUnsavedState() {
  const QString& shown = m_workspacePath.isEmpty() ? m_openedPath : m_workspacePath;
  const QString name = shown == "-" ? "standard input" : QDir(shown).dirName();
  m_workbench.window()->setWindowTitle(name + (hasUnsavedNotes() ? " •" : "") + " — IRScope");
  if (hasUnsavedNotes()) return m_recoveryDelay.start();
  m_recoveryDelay.stop();
  m_recovery.discard();
}

bool Documents::mayDiscard(const std::function<void()>& afterSaving) {
  if (m_saveJob.isRunning()) {
    m_session.report(Severity::Note,
                     "The workspace is still being saved. Wait for it, or cancel it in the status bar.");
    return false;
  }
  if (!hasUnsavedNotes()) return true;
  const auto choice =
      QMessageBox::warning(m_workbench.window(), "Unsaved Notes", "Save your notes in a workspace first?",
                           QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  if (choice == QMessageBox::Save) save(false, false, afterSaving);
  if (choice == QMessageBox::Discard) {
    m_session.endDetour(m_session.currentStep());
    m_session.notebook().edit("Discard Notes", m_savedAnnotations);
  }
  return choice == QMessageBox::Discard;
}

Workspace Documents::currentWorkspace() const {
  Workspace workspace{.trace = m_session.lastingTrace(),
                      .inputPath = QFile::encodeName(QFileInfo(m_session.path()).absoluteFilePath()).toStdString(),
                      .step = m_session.currentStep(),
                      .target = m_session.target().toStdString(),
                      .annotations = m_session.notebook().lastingAnnotations()};
  if (workspace.trace == m_openedTrace.lock()) workspace.log = m_log;
  const Frame& frame = m_session.frame();
  if (const auto ops = m_session.selectedOn(Side::After);
      !ops.empty() && workspace.trace == m_session.trace() && !frame.isComparison && frame.step == workspace.step)
    workspace.selected = OpAnchor::of(*frame.after, ops.front());
  QJsonObject features;
  for (const auto& [key, state] : m_savedStates) features[key] = state.save();
  workspace.features = fromQt(features);
  return workspace;
}

void Documents::save(bool askForPath, bool embedLog, const std::function<void()>& afterSaving) {
  QString path = m_workspacePath;
  if (askForPath || path.isEmpty()) {
    const QString suggestion = QFileInfo(m_openedPath).completeBaseName() + toQString(workspaceExtension);
    QFileDialog dialog(m_workbench.window(), "Save Workspace", path.isEmpty() ? suggestion : path,
                       "Workspaces (*.irscope)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(toQString(workspaceExtension));
    if (dialog.exec() != QDialog::Accepted) return;
    path = dialog.selectedFiles().front();
  }
  if (embedLog && m_log) m_log->embed = true;
  const Workspace workspace = currentWorkspace();
  m_workbench.showProgress("save", "Saving " + QFileInfo(path).fileName(), -1, [this] {
    m_saveJob.cancel();
    m_workbench.hideProgress("save");
  });
  m_saveJob.start(
      [workspace, file = QFile::encodeName(path).toStdString()](const std::stop_token& stop) {
        return toQString(llvm::toString(saveWorkspace(workspace, file, stop)));
      },
      [this, path, afterSaving, annotations = workspace.annotations](const QString& error) {
        m_workbench.hideProgress("save");
        if (!error.isEmpty()) return m_session.report(Severity::Error, error);
        m_workspacePath = path;
        m_savedAnnotations = annotations;
        updateUnsavedState();
        addRecentFile(path);
        offerFiles();
        if (afterSaving) afterSaving();
      });
}

} // namespace irscope
