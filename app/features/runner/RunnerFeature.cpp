#include "app/features/Features.h"
#include "app/features/runner/Debugger.h"
#include "app/features/runner/PipelineEditor.h"
#include "app/features/runner/RunnerParts.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "pass_runner/client/SavedRun.h"
#include "views/pipeline/Icons.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

struct Controls {
  QAction *back, *step, *run, *stop, *stepInto, *stepOut, *skip, *restart, *startHere;
};

Controls addControls(Workbench& workbench, Debugger& debugger) {
  const auto add = [&](const char* id, const QString& text, const QKeySequence& shortcut, void (Debugger::*run)()) {
    return workbench.addCommand(Menu::Run, id, text, shortcut, [&debugger, run] { (debugger.*run)(); });
  };
  const Controls controls{.back = add("run.back", "Back", Qt::SHIFT | Qt::Key_F10, &Debugger::back),
                          .step = add("run.step", "Step", Qt::Key_F10, &Debugger::step),
                          .run = add("run.run", "Run", Qt::Key_F5, &Debugger::resume),
                          .stop = add("run.stop", "Stop", Qt::SHIFT | Qt::Key_F5, &Debugger::stop),
                          .stepInto = add("run.step-into", "Step into Rewrites", Qt::Key_F11, &Debugger::stepInto),
                          .stepOut = add("run.step-out", "Step Out", Qt::SHIFT | Qt::Key_F11, &Debugger::stepOut),
                          .skip = add("run.skip", "Skip This Pass or Rewrite", {}, &Debugger::skip),
                          .restart =
                              add("run.restart", "Restart", Qt::CTRL | Qt::SHIFT | Qt::Key_F5, &Debugger::restart),
                          .startHere = add("run.start-here", "Start Pipeline Here", {}, &Debugger::startHere)};
  using enum ControlIcon;
  for (const auto& [action, icon] :
       {std::pair(controls.back, Back), std::pair(controls.step, Step), std::pair(controls.stepInto, Into),
        std::pair(controls.run, Run), std::pair(controls.stop, Stop)}) {
    action->setIcon(controlIcon(icon));
    workbench.addTool(ToolGroup::Run, action);
  }
  controls.stepInto->setIconText("Into");
  return controls;
}

void showState(const Controls& controls, Workbench& workbench, Debugger& debugger) {
  const Session& session = workbench.session();
  const bool isOpen = session.trace() != nullptr;
  const bool isAtStep = isOpen && session.currentStep() != StepId::Input;
  const std::optional<RunStatus> status = debugger.run() ? std::optional(debugger.run()->status()) : std::nullopt;
  for (QAction* action :
       {controls.step, controls.run, controls.stepInto, controls.stepOut, controls.restart, controls.startHere})
    action->setEnabled(isOpen);
  controls.back->setEnabled(isAtStep);
  controls.skip->setEnabled(isAtStep && status);
  controls.stop->setEnabled(debugger.isBusy() || (status && !status->hasEnded()));

  if (!debugger.isBusy() && (!status || status->state != RunState::Running)) return workbench.hideProgress("run");
  const bool isInPass = status && status->state == RunState::Running && status->next;
  workbench.showProgress("run", isInPass ? QString("Running %1").arg(toQString(status->next->pass)) : "Running", -1,
                         [&debugger] { debugger.stop(); });
}

QJsonValue saveState(const Debugger& debugger) {
  const std::string json = llvm::formatv("{0}", toJson(SavedRun{debugger.settings(), debugger.breakpoints()}));
  return QJsonDocument::fromJson(QByteArray::fromStdString(json)).object();
}

void restoreState(const QJsonValue& state, Workbench& workbench, Debugger& debugger, PipelineEditor& editor) {
  if (!state.isObject()) return;
  llvm::Expected<SavedRun> saved = savedRunFromJson(QJsonDocument(state.toObject()).toJson().toStdString());
  if (!saved) return workbench.session().report(Severity::Warning, toQString(llvm::toString(saved.takeError())));
  editor.keepChoice();
  debugger.setPipeline(std::move(saved->settings.pipeline));
  debugger.setCompiler(std::move(saved->settings.compiler), /*isTrusted=*/false);
  debugger.setVerify(saved->settings.verify);
  debugger.setBreakpoints(std::move(saved->breakpoints));
  workbench.showPane("passes");
}

} // namespace

void installRunner(Workbench& workbench) {
  Session& session = workbench.session();
  const auto approve = [&workbench](const Compiler& compiler) { return askToStart(compiler, workbench.window()); };
  auto& debugger = *new Debugger(session, approve, workbench.window());

  const Controls controls = addControls(workbench, debugger);
  workbench.addSeparator(Menu::Run);
  auto& editor = *new PipelineEditor(workbench, debugger);
  installRunSettings(workbench, debugger);
  workbench.addSeparator(Menu::Run);
  installPassOutput(workbench);
  installBreakpoints(workbench, debugger, editor);
  installFaultFinding(workbench, debugger);
  installReduction(workbench, debugger);

  const auto show = [controls, &workbench, &debugger] { showState(controls, workbench, debugger); };
  show();
  QObject::connect(&debugger, &Debugger::stateChanged, &debugger, show);
  QObject::connect(&session, &Session::currentStepChanged, &debugger, show);
  workbench.addSavedState(
      "runner", [&debugger] { return saveState(debugger); },
      [&](const QJsonValue& state) { restoreState(state, workbench, debugger, editor); });
}

} // namespace irscope
