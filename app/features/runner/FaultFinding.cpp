#include "app/commands/RunOptions.h"
#include "app/features/runner/Debugger.h"
#include "app/features/runner/RunnerParts.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "pass_runner/client/ReproducerFile.h"
#include "views/pipeline/Dialogs.h"
#include "views/support/Strings.h"
#include "views/support/Theme.h"

namespace irscope {
namespace {

/// QPlainTextEdit would freeze the window on more.
constexpr std::size_t maxEditedSize = 8 << 20;

class FaultFinding : public QObject {
public:
  FaultFinding(Workbench& workbench, Debugger& debugger)
      : QObject(&debugger), m_workbench(workbench), m_session(workbench.session()), m_debugger(debugger) {}

  void editIr();
  void compareWithPreviousRun();
  void saveReproducer();

private:
  using Report = std::pair<Severity, QString>;

  void report(const Report& outcome) { m_session.report(outcome.first, outcome.second); }
  static Report reportOf(llvm::Error error) { return {Severity::Error, toQString(llvm::toString(std::move(error)))}; }

  Workbench& m_workbench;
  Session& m_session;
  Debugger& m_debugger;
  LatestJob m_saving;
};

void FaultFinding::editIr() {
  const Frame& frame = m_session.frame();
  if (frame.isComparison || !frame.after || frame.step != m_session.currentStep() || m_debugger.rewrites())
    return report({Severity::Note, "To edit the IR, go to the input or to a whole pass that has IR after it."});
  const SourceText& source = frame.after->source();
  if (source.bytes().size() > maxEditedSize)
    return report({Severity::Note, "IR of more than 8 MB cannot be edited here. Edit it as a file, and open that."});

  auto* dialog = new CheckedDialog("edit-dialog", "Edit IR",
                                   "Your edit becomes a step, and the remaining passes run on it. No file is changed.",
                                   "Continue from This", m_workbench.window());
  auto* text = new QPlainTextEdit(toQString(source.bytes()));
  text->setFont(codeFont());
  text->setLineWrapMode(QPlainTextEdit::NoWrap);
  text->setAccessibleName("IR");
  if (const std::vector<OpId> selected = m_session.selectedOn(Side::After); !selected.empty()) {
    const std::uint32_t row = source.rowAt(frame.after->op(selected.front()).text.begin);
    text->setTextCursor(QTextCursor(text->document()->findBlockByNumber(static_cast<int>(row))));
  }
  dialog->addWidget(text, 1);
  dialog->resize(1000, 700);
  dialog->ask([this, text, language = source.language()] {
    m_debugger.continueFromEdit(SourceText::fromString(text->toPlainText().toStdString(), "your edit", language));
    return QString();
  });
}

void FaultFinding::compareWithPreviousRun() {
  const TracePtr& previous = m_debugger.previousRun();
  const TracePtr& present = m_session.trace();
  const StepId step = m_session.currentStep();
  // Edits shift the numbers, so the runs are matched by how many passes each has done.
  const auto passesUpTo = [](const TracePtr& trace, StepId last) {
    return std::ranges::count_if(IdRange<StepId>{nextStep(StepId::Input), nextStep(last)},
                                 [&](StepId id) { return Run::thatMade(trace, id) != nullptr; });
  };
  StepId counterpart = StepId::Input;
  const bool isAtEnd = step == present->lastStep() && m_debugger.run()->status().state == RunState::Finished;
  for (auto passes = passesUpTo(present, step); (passes > 0 || isAtEnd) && counterpart < previous->lastStep();) {
    counterpart = nextStep(counterpart);
    passes -= Run::thatMade(previous, counterpart) ? 1 : 0;
  }
  m_session.compare({previous, counterpart, Side::After, "Previous run"}, {present, step, Side::After, "This run"});
}

void FaultFinding::saveReproducer() {
  const TracePtr trace = m_session.lastingTrace();
  const StepId current =
      std::min(m_session.currentStep(), m_debugger.rewrites() ? m_debugger.rewrites()->pass() : trace->lastStep());
  const StepId step =
      current != StepId::Input && trace->step(current).failed ? current : firstFailedStep(*trace).value_or(current);
  const QString path =
      QFileDialog::getSaveFileName(m_workbench.window(), QString("Save Reproducer for Step %1").arg(indexOf(step)),
                                   QFileInfo(m_session.path()).dir().filePath("reproducer.mlir"), "MLIR (*.mlir)");
  if (path.isEmpty()) return;
  m_saving.start(
      [=](const std::stop_token&) -> Report {
        llvm::Expected<ReproducerFile> file = makeReproducer(trace, step);
        if (!file) return reportOf(file.takeError());
        if (llvm::Error error = writeText(path, file->text)) return reportOf(std::move(error));
        return {
            file->caveats.empty() ? Severity::Note : Severity::Warning,
            QString(
                "Saved step %1 as %2. mlir-opt, irscope-opt and programs like them run it with --run-reproducer. %3")
                .arg(QString::number(indexOf(step)), path, toQString(llvm::join(file->caveats, " ")))
                .trimmed()};
      },
      [this](const Report& outcome) { report(outcome); });
}

} // namespace

void installFaultFinding(Workbench& workbench, Debugger& debugger) {
  auto* tools = new FaultFinding(workbench, debugger);
  const auto add = [&](const char* id, const QString& text, void (FaultFinding::*run)()) {
    return workbench.addCommand(Menu::Run, id, text, {}, [=] { (tools->*run)(); });
  };
  QAction* edit = add("run.edit-ir", "Edit IR and Continue…", &FaultFinding::editIr);
  QAction* compare = add("run.compare-previous", "Compare with Previous Run", &FaultFinding::compareWithPreviousRun);
  QAction* reproducer = add("run.reproducer", "Save Reproducer…", &FaultFinding::saveReproducer);

  Session& session = workbench.session();
  const auto enable = [=, &session, &debugger] {
    edit->setEnabled(session.trace() != nullptr);
    compare->setEnabled(debugger.previousRun() != nullptr);
    reproducer->setEnabled(session.trace() && session.trace()->stepCount() > 0);
  };
  enable();
  QObject::connect(&debugger, &Debugger::stateChanged, tools, enable);
  QObject::connect(&session, &Session::stepsChanged, tools, enable);
}

} // namespace irscope
