#include "app/features/runner/PipelineEditor.h"

#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "ir_model/input/Reproducer.h"
#include "views/pipeline/PipelineView.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

namespace irscope {
namespace {
namespace fs = std::filesystem;

constexpr const char* defaultPipeline = "npu";
constexpr const char* defaultLlvmPipeline = "default<O2>";

QString messageOf(llvm::Error error) { return toQString(llvm::toString(std::move(error))); }

} // namespace

PipelineEditor::PipelineEditor(Workbench& workbench, Debugger& debugger)
    : QObject(&debugger), m_workbench(workbench), m_debugger(debugger), m_picker(new QComboBox),
      m_view(new PipelineView) {
  m_picker->setObjectName("pipeline");
  m_picker->setAccessibleName("Pipeline");
  m_picker->setToolTip("The pipeline that Step and Run apply");
  m_picker->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  workbench.addTool(ToolGroup::Pipeline, m_picker);
  workbench.addPane("passes", "Pipeline", PanePlace::LeftBottom, m_view);
  connectView();

  Session& session = workbench.session();
  connect(m_picker, &QComboBox::currentIndexChanged, this, &PipelineEditor::pick);
  connect(&debugger, &Debugger::settingsChanged, this, [this] {
    fillPicker();
    showPipeline();
  });
  connect(&debugger, &Debugger::breakpointsChanged, this, &PipelineEditor::showPipeline);
  connect(&debugger, &Debugger::stateChanged, this, &PipelineEditor::showPipeline);
  connect(&debugger, &Debugger::paused, this, [this](const QString& reason) {
    m_pauseReason = reason;
    showPipeline();
    m_workbench.showPane("passes");
  });
  connect(&session, &Session::currentStepChanged, this, [this] {
    if (m_debugger.isBusy()) return;
    m_pauseReason.clear();
    showPipeline();
  });
  connect(&session, &Session::opened, this, [this] { m_adaptsToFile = true; });
  connect(&session, &Session::frameChanged, this, &PipelineEditor::adaptToFile);
  choose(defaultPipeline);
}

void PipelineEditor::connectView() {
  using Entries = std::vector<PipelineEntry>;
  connect(m_view, &PipelineView::addRequested, this, [this](int row) { askForPass(row, /*isNew=*/true); });
  connect(m_view, &PipelineView::optionsRequested, this, [this](int row) { askForPass(row, /*isNew=*/false); });
  connect(m_view, &PipelineView::textRequested, this, &PipelineEditor::askForText);
  connect(m_view, &PipelineView::saveRequested, this, &PipelineEditor::askForName);
  connect(m_view, &PipelineView::removeRequested, this,
          [this](int row) { edit([&](Entries& entries) { entries.erase(entries.begin() + row); }); });
  connect(m_view, &PipelineView::enableRequested, this,
          [this](int row, bool enabled) { edit([&](Entries& entries) { entries[row].enabled = enabled; }); });
  connect(m_view, &PipelineView::moveRequested, this, [this](int from, int to) {
    edit([&](Entries& entries) {
      const PipelineEntry moved = entries[from];
      entries.erase(entries.begin() + from);
      entries.insert(entries.begin() + to, moved);
    });
    m_view->setCurrentRow(to);
  });

  m_view->addRowAction(m_workbench.addCommand(Menu::Run, "run.to-pass", "Run to Selected Pass", Qt::CTRL | Qt::Key_F10,
                                              [this] { runToCurrentRow(); }));
  m_workbench.addCommand(Menu::Run, "run.add-pass", "Add Pass…", {},
                         [this] { askForPass(int(m_debugger.settings().pipeline.entries.size()), /*isNew=*/true); });
  m_workbench.addCommand(Menu::Run, "run.pipeline-text", "Edit Pipeline as Text…", {}, [this] { askForText(); });
  m_workbench.addCommand(Menu::Run, "run.save-pipeline", "Save Pipeline…", {}, [this] { askForName(); });
  m_workbench.addCommand(Menu::Run, "run.open-pipeline", "Open Pipeline…", {}, [this] {
    const QString path =
        QFileDialog::getOpenFileName(m_workbench.window(), "Open Pipeline", {}, "Pipelines (*.json);;All files (*)");
    if (!path.isEmpty()) choose(path.toStdString());
  });
}

void PipelineEditor::choose(const std::string& nameFileOrText) {
  if (llvm::Expected<Pipeline> pipeline = resolvePipeline(nameFileOrText)) {
    m_debugger.setPipeline(std::move(*pipeline));
  } else {
    m_workbench.session().report(Severity::Error, messageOf(pipeline.takeError()));
    fillPicker();
  }
}

std::optional<PipelineEntry> PipelineEditor::focusedEntry() const {
  if (!m_view->hasFocus() || m_view->currentRow() < 0) return std::nullopt;
  return m_debugger.settings().pipeline.entries[m_view->currentRow()];
}

void PipelineEditor::edit(const std::function<void(std::vector<PipelineEntry>&)>& change) {
  Pipeline pipeline = m_debugger.settings().pipeline;
  change(pipeline.entries);
  if (pipeline.entries == m_debugger.settings().pipeline.entries) return;
  pipeline.name.clear();
  pipeline.description.clear();
  m_debugger.setPipeline(std::move(pipeline));
}

void PipelineEditor::adaptToFile() {
  const SnapshotPtr& shown = m_workbench.session().frame().after;
  if (!shown || m_debugger.run()) return;
  const Language previous = std::exchange(m_language, shown->source().language());
  if (!std::exchange(m_adaptsToFile, false)) return;
  if (const std::optional<std::string> text = reproducerPipeline(shown->source().bytes())) {
    // Never by name: a file must not get to say which other file is read.
    llvm::Expected<Pipeline> own = parsePipeline(*text);
    if (!own)
      return m_workbench.session().report(Severity::Warning,
                                          QString("The reproducer's %1").arg(messageOf(own.takeError())));
    m_debugger.setPipeline(std::move(*own));
    m_workbench.showPane("passes");
  } else if ((previous == Language::Mlir) != (m_language == Language::Mlir)) {
    choose(m_language == Language::Mlir ? defaultPipeline : defaultLlvmPipeline);
  }
}

void PipelineEditor::fillPicker() {
  const QSignalBlocker quiet(m_picker);
  const Pipeline& chosen = m_debugger.settings().pipeline;
  m_picker->clear();
  for (const fs::path& file : pipelineFiles())
    m_picker->addItem(toQString(file.stem().native()), toQString(file.native()));
  const QString name = chosen.name.empty() ? "custom" : toQString(chosen.name);
  if (chosen.name.empty() || m_picker->findText(name) < 0) m_picker->addItem(name);
  m_picker->setCurrentIndex(chosen.name.empty() ? m_picker->count() - 1 : m_picker->findText(name));
}

void PipelineEditor::pick(int index) {
  const QString file = m_picker->itemData(index).toString();
  if (!file.isEmpty()) choose(file.toStdString());
}

void PipelineEditor::showPipeline() {
  std::vector<PipelineView::Row> rows;
  const std::size_t reached = m_debugger.reachedEntry();
  const std::optional<std::size_t> faulty =
      m_debugger.run() && !m_debugger.isRunStale() ? m_debugger.run()->status().faultyEntry : std::nullopt;
  std::size_t index = 0;
  for (const PipelineEntry& entry : m_debugger.settings().pipeline.entries) {
    PipelineView::Row row{.text = toQString(entry.text()), .enabled = entry.enabled};
    const auto pass = std::ranges::find(m_passes, toQString(entry.name), &PassDialog::Pass::name);
    if (pass != m_passes.end()) row.description = pass->description;
    row.hasBreakpoint = std::ranges::any_of(m_debugger.breakpoints(), [&](const Breakpoint& breakpoint) {
      return breakpoint.enabled && breakpoint.kind == BreakKind::Pass && breakpoint.text == entry.name;
    });
    if (entry.enabled) {
      using enum PipelineView::Progress;
      row.progress = index == faulty ? Failed : index < reached ? Done : index == reached && !faulty ? Next : Waiting;
      ++index;
    }
    rows.push_back(std::move(row));
  }
  m_view->setRows(rows);
  m_view->setStatus(m_pauseReason.isEmpty() ? statusText() : m_pauseReason);
}

QString PipelineEditor::statusText() const {
  const RunSettings& settings = m_debugger.settings();
  const RunPtr& run = m_debugger.run();
  if (settings.pipeline.entries.empty() && settings.compiler.isBuiltIn()) return "The pipeline is empty. Add a pass.";
  if (m_debugger.rewrites()) return "Inside a pass, one rewrite at a time. Shift+F11 steps out.";
  if (!run) {
    const QString tool =
        settings.compiler.isBuiltIn() ? "" : QString("Runs in %1. ").arg(toQString(settings.compiler.command[0]));
    return tool + "F10 runs one pass, F5 all.";
  }
  if (m_debugger.isRunStale()) return "The settings have changed. Step and Run repeat the passes that this affects.";

  const RunStatus status = run->status();
  const QString next =
      status.next ? QString("%1 on %2").arg(toQString(status.next->pass), toQString(status.next->scope)) : "";
  switch (status.state) {
  case RunState::Running: return next.isEmpty() ? "Running…" : QString("Running %1…").arg(next);
  case RunState::Paused: return QString("Next: %1").arg(next);
  case RunState::Finished: return "All passes have run.";
  case RunState::Failed: return "A pass failed. The Run menu can skip it, reduce the case or save a reproducer.";
  case RunState::Refused: return "The pipeline could not run.";
  case RunState::Stopped: return "Stopped. Step and Run go on from the last complete step.";
  }
  return {};
}

void PipelineEditor::loadPasses() {
  const std::pair wanted(m_debugger.isCompilerTrusted() ? m_debugger.settings().compiler : Compiler(), m_language);
  if (std::exchange(m_listed, wanted) == wanted) return;
  m_passes.clear();
  m_passesNote = "Asking the compiler for its passes…";
  using Listing = std::pair<std::vector<PassDialog::Pass>, QString>;
  m_listing.start(
      [wanted](const std::stop_token& stop) -> Listing {
        llvm::Expected<std::vector<RegisteredPass>> listed = listPasses(wanted.first, wanted.second, stop);
        if (!listed) return {{}, messageOf(listed.takeError())};
        std::vector<PassDialog::Pass> passes;
        for (const RegisteredPass& pass : *listed) {
          passes.push_back({{toQString(pass.name), toQString(pass.description)}});
          for (const PassOption& option : pass.options)
            passes.back().options.push_back({toQString(option.name), toQString(option.description)});
        }
        return {passes, {}};
      },
      [this](Listing listing) {
        std::tie(m_passes, m_passesNote) = std::move(listing);
        if (m_passes.empty()) m_listed.reset();
        if (m_passDialog) m_passDialog->setPasses(m_passes, m_passesNote);
        showPipeline();
      });
}

void PipelineEditor::askForPass(int row, bool isNew) {
  const PipelineEntry old = isNew ? PipelineEntry() : m_debugger.settings().pipeline.entries[row];
  m_passDialog = new PassDialog({toQString(old.name), toQString(old.options), toQString(llvm::join(old.anchors, " "))},
                                m_workbench.window());
  loadPasses();
  m_passDialog->setPasses(m_passes, m_passesNote);
  m_passDialog->ask([=, this]() -> QString {
    const PassDialog::Choice choice = m_passDialog->choice();
    PipelineEntry entry{choice.name.toStdString(), choice.options.toStdString(), {}, old.enabled};
    for (const QString& anchor : choice.anchors.split(' ', Qt::SkipEmptyParts))
      entry.anchors.push_back(anchor.toStdString());
    if (entry.name.empty()) return "Choose a pass.";
    if (llvm::Error error = parsePipeline(entry.text()).takeError()) return messageOf(std::move(error));
    edit([&](std::vector<PipelineEntry>& entries) {
      if (isNew) entries.emplace(entries.begin() + row);
      entries[row] = entry;
    });
    m_view->setCurrentRow(row);
    return {};
  });
}

void PipelineEditor::askForText() {
  const Pipeline& pipeline = m_debugger.settings().pipeline;
  const QString shown = toQString(m_language == Language::Mlir ? pipeline.text() : pipeline.listText());
  auto* dialog = new CheckedDialog("pipeline-text-dialog", "Pipeline as Text",
                                   "MLIR's or LLVM's textual form, or a comma-separated list of passes.", "Apply",
                                   m_workbench.window());
  auto* text = new QPlainTextEdit(shown);
  text->setFont(codeFont());
  text->setTabChangesFocus(true);
  dialog->addField("&Pipeline:", text, 1);
  dialog->ask([=, this]() -> QString {
    if (text->toPlainText() == shown) return {};
    llvm::Expected<Pipeline> parsed = parsePipeline(text->toPlainText().toStdString());
    if (!parsed) return messageOf(parsed.takeError());
    m_debugger.setPipeline(std::move(*parsed));
    return {};
  });
}

void PipelineEditor::askForName() {
  const fs::path folder = userPipelineFolder();
  auto* dialog = new CheckedDialog(
      "savePipelineDialog", "Save Pipeline",
      QString("It is saved in %1, and then appears in the list of pipelines and works with --pipeline.")
          .arg(toQString(folder.native())),
      "Save", m_workbench.window());
  auto* field = new QLineEdit;
  dialog->addField("&Name:", field);
  dialog->ask([=, this, warnedAbout = QString()]() mutable -> QString {
    const QString name = field->text().trimmed();
    if (name.isEmpty() || name.contains('/') || name.startsWith('.'))
      return "Give a name, without '/' or a leading '.'.";
    const fs::path file = folder / (name + ".json").toStdString();
    const std::vector<fs::path> files = pipelineFiles();
    const auto namesake = std::ranges::find(files, file.filename(), &fs::path::filename);
    if (namesake != files.end() && *namesake != file) return "A bundled pipeline has that name.";
    if (namesake != files.end() && std::exchange(warnedAbout, name) != name)
      return "You have a pipeline of that name. Save again to replace it.";
    QDir().mkpath(toQString(folder.native()));
    if (llvm::Error error = writePipelineFile(m_debugger.settings().pipeline, file)) return messageOf(std::move(error));
    choose(file);
    return {};
  });
}

void PipelineEditor::runToCurrentRow() {
  const std::vector<PipelineEntry>& entries = m_debugger.settings().pipeline.entries;
  if (!m_workbench.session().trace()) return;
  if (m_view->currentRow() < 0) {
    Q_EMIT m_debugger.paused("Select the pass to run to.");
    return;
  }
  m_debugger.runToEntry(std::ranges::count_if(std::span(entries).first(m_view->currentRow()), &PipelineEntry::enabled));
}

} // namespace irscope
