#include "app/features/Features.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/steps/StepsPane.h"

#include <QAction>
#include <QJsonObject>

namespace irscope {
namespace {

/// The next failed step after the current one, going round at the end.
void goToFailure(Session& session) {
  const std::uint32_t count = session.trace() ? session.trace()->stepCount() : 0;
  for (std::uint32_t distance = 0; distance < count; ++distance) {
    const auto id = idAt<StepId>((indexOf(session.currentStep()) + distance) % count + 1);
    if (session.trace()->step(id).failed) return session.goTo(id);
  }
  session.report(Severity::Note, "No step is marked as failed.");
}

} // namespace

void installSteps(Workbench& workbench) {
  Session* session = &workbench.session();
  auto* pane = new StepsPane;
  workbench.addPane("steps", "Steps", PanePlace::LeftTop, pane);

  QObject::connect(session, &Session::traceReplaced, pane, [=] {
    pane->setTrace(session->trace());
    pane->setCurrentStep(session->currentStep());
  });
  QObject::connect(session, &Session::stepsChanged, pane, &StepsPane::refresh);
  QObject::connect(session, &Session::currentStepChanged, pane, [=] { pane->setCurrentStep(session->currentStep()); });
  QObject::connect(pane, &StepsPane::stepRequested, session, [=](StepId step) { session->goTo(step); });
  QObject::connect(pane, &StepsPane::inputFileRequested, pane, [window = workbench.window()] {
    if (auto* choose = window->findChild<QAction*>("open-with-input")) choose->trigger();
  });

  workbench.addCommand(Menu::Go, "previous-step", "Previous Step", Qt::ALT | Qt::Key_Up,
                       [=] { pane->requestNeighbour(-1); });
  workbench.addCommand(Menu::Go, "next-step", "Next Step", Qt::ALT | Qt::Key_Down, [=] { pane->requestNeighbour(1); });
  workbench.addCommand(Menu::Go, "failed-step", "Failed Step", {}, [=] { goToFailure(*session); });
  workbench.addSeparator(Menu::Go);

  workbench.addSavedState(
      "steps",
      [=] { return QJsonObject{{"filter", pane->filter().words}, {"hide_unchanged", pane->filter().hidesUnchanged}}; },
      [=](const QJsonValue& state) {
        pane->setFilter({state["filter"].toString(), state["hide_unchanged"].toBool()});
      });
}

} // namespace irscope
