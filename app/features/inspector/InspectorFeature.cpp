#include "app/features/Features.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/inspector/Inspector.h"

namespace irscope {

void installInspector(Workbench& workbench) {
  Session* session = &workbench.session();
  auto* inspector = new Inspector;
  workbench.addPane("inspector", "Inspector", PanePlace::Right, inspector);
  for (const auto signal : {&Session::frameChanged, &Session::diffChanged, &Session::selectionChanged})
    QObject::connect(session, signal, inspector, [session, inspector] {
      const Selection& selection = session->selection();
      inspector->inspect(
          {session->frame().snapshot(selection.side), selection.first(), selection.side, session->frame().diff});
    });
  QObject::connect(inspector, &Inspector::opPicked, session,
                   [session](OpId op) { session->select({session->selection().side, {op}}); });
}

} // namespace irscope
