#include "app/commands/RunOptions.h"
#include "app/features/runner/Debugger.h"
#include "app/features/runner/RunnerParts.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "pass_runner/client/ReproducerFile.h"
#include "pass_runner/client/reduce/Reducer.h"
#include "views/pipeline/Dialogs.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

constexpr int progressMilliseconds = 200;
constexpr double defaultPatience = 60;
/// Offered after the user has stopped a pass: every trial that hangs costs this long.
constexpr double patienceForHangs = 2;

struct Task {
  TracePtr trace;
  RunRequest wholeRun;
  ReduceRequest request;
  QString path;
};

/// Written by the reducing thread, read by the window.
struct Progress {
  std::mutex mutex;
  std::string text;
};

/// A failed step is a case of its own, even in a log or after an edit. Without one, or if it does not fail alone, the
/// case is the whole run.
llvm::Expected<Reduction> reduceTask(Task task, const std::stop_token& stop, Progress& progress) {
  const auto note = [&](const Reduction& best) {
    const std::lock_guard lock(progress.mutex);
    progress.text = best.summary();
  };
  const std::optional<StepId> failed = task.request.test.empty() ? firstFailedStep(*task.trace) : std::nullopt;
  if (const auto before =
          failed ? llvm::expectedToOptional(task.trace->snapshot(*failed, Side::Before)) : std::nullopt) {
    ReduceRequest request = task.request;
    request.input = (*before)->sourcePtr();
    request.settings.pipeline = {.entries = {entryOfStep(task.trace->step(*failed), **before)}};
    llvm::Expected<Reduction> reduction = reduce(request, stop, note);
    if (reduction || !Run::thatMade(task.trace, *failed)) return reduction;
    llvm::consumeError(reduction.takeError());
  }
  if (llvm::Error error = task.wholeRun.base->text(task.wholeRun.from, Side::After).moveInto(task.request.input))
    return error;
  return reduce(task.request, stop, note);
}

class ReductionCommand : public QObject {
public:
  ReductionCommand(Workbench& workbench, Debugger& debugger)
      : QObject(&debugger), m_workbench(workbench), m_debugger(debugger) {
    m_action = workbench.addCommand(Menu::Run, "run.reduce", "Reduce Failure…", {}, [this] { ask(); });
    m_progressTimer.setInterval(progressMilliseconds);
    connect(&m_progressTimer, &QTimer::timeout, this, &ReductionCommand::showProgress);
    connect(&debugger, &Debugger::stateChanged, this, &ReductionCommand::updateAction);
    updateAction();
  }
  ~ReductionCommand() override { m_interrupt.request_stop(); }

private:
  using Report = std::pair<Severity, QString>;

  void updateAction() { m_action->setEnabled(m_workbench.session().trace() && !m_job.isRunning()); }

  void ask() {
    if (!m_debugger.mayStartCompiler()) return;
    auto* dialog = new CheckedDialog(
        "reduceDialog", "Reduce Failure",
        "Shrinks the pipeline and then the IR while the same crash, error, hang, wrong result or NPU finding "
        "remains. Cancelling saves the best case so far.",
        "Reduce", m_workbench.window());
    const QFileInfo source(m_workbench.session().path());
    const QString name = source.completeBaseName() + (source.suffix() == "ll" ? ".reduced.ll" : ".reduced.mlir");
    auto* path =
        new QLineEdit((QFileInfo(source.path()).isWritable() ? source.dir() : QDir::home()).absoluteFilePath(name));
    path->setObjectName("path");
    auto* test = new QLineEdit;
    test->setPlaceholderText("Optional: it gets a file with the pipeline's output, and must keep failing");
    auto* patience = new QDoubleSpinBox;
    patience->setRange(0.1, 1e5);
    patience->setDecimals(1);
    patience->setSuffix(" s");
    const bool wasStopped = m_debugger.run() && m_debugger.run()->status().state == RunState::Stopped;
    patience->setValue(wasStopped ? patienceForHangs : defaultPatience);
    dialog->addField("&Save as:", path);
    dialog->addField("Your own &test command:", test);
    dialog->addField("A pass &hangs if it takes longer than:", patience);

    dialog->ask([=, this, warnedAbout = QString()]() mutable -> QString {
      const QFileInfo file(path->text());
      if (file.isDir() || !QFileInfo(file.absolutePath()).isWritable()) return "That file cannot be written.";
      if (file.exists() && std::exchange(warnedAbout, path->text()) != path->text())
        return "That file exists. Press Reduce again to replace it.";
      start({m_workbench.session().lastingTrace(),
             m_debugger.requestFromOrigin(),
             {.settings = m_debugger.settings(),
              .test = splitCommand(test->text().toStdString()),
              .patience = std::chrono::duration<double>(patience->value())},
             file.absoluteFilePath()});
      return {};
    });
  }

  void start(Task task) {
    m_interrupt = std::stop_source();
    m_progress = std::make_shared<Progress>();
    m_job.start(
        [task = std::move(task), progress = m_progress,
         stop = m_interrupt.get_token()](const std::stop_token&) -> Report {
          llvm::Expected<Reduction> reduction = reduceTask(task, stop, *progress);
          if (llvm::Error error = reduction ? writeText(task.path, reduction->fileText()) : reduction.takeError())
            return {Severity::Error, QString("Cannot reduce: %1").arg(toQString(llvm::toString(std::move(error))))};
          const std::string cause = reduction->culprit.empty() ? "" : " by " + reduction->culprit;
          return {Severity::Note, QString("%1, and still %2. Saved as %3")
                                      .arg(toQString(reduction->summary()),
                                           toQString(reduction->symptom.description() + cause), task.path)};
        },
        [this](const Report& report) {
          m_progressTimer.stop();
          m_workbench.hideProgress("reduce");
          m_workbench.session().report(report.first, report.second);
          updateAction();
        });
    m_progressTimer.start();
    showProgress();
    updateAction();
  }

  void showProgress() {
    const std::lock_guard lock(m_progress->mutex);
    const QString text = m_progress->text.empty() ? "looking for the failure" : toQString(m_progress->text);
    m_workbench.showProgress("reduce", QString("Reducing: %1").arg(text), -1, [this] { m_interrupt.request_stop(); });
  }

  Workbench& m_workbench;
  Debugger& m_debugger;
  QAction* m_action;
  LatestJob m_job;
  std::stop_source m_interrupt;
  std::shared_ptr<Progress> m_progress;
  QTimer m_progressTimer;
};

} // namespace

void installReduction(Workbench& workbench, Debugger& debugger) { new ReductionCommand(workbench, debugger); }

} // namespace irscope
