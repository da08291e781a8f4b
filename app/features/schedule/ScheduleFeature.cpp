#include "app/features/Features.h"
#include "app/features/schedule/SchedulePane.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/support/Strings.h"

namespace irscope {
namespace {

class ChromeTraceExport : public QObject {
public:
  ChromeTraceExport(Workbench& workbench, const SchedulePane& pane)
      : QObject(workbench.window()), m_workbench(workbench), m_pane(pane) {}

  void ask() {
    const ScheduleIndexPtr index = m_pane.scheduleOn(m_pane.leadingSide());
    if (!index) return m_workbench.session().report(Severity::Error, QString("Cannot export: ") + noScheduleMessage);
    auto* dialog =
        new QFileDialog(m_workbench.window(), "Export Chrome Trace", {}, "Chrome trace, for Perfetto (*.json)");
    dialog->setObjectName("export-dialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("json");
    dialog->selectFile("schedule-trace.json");
    connect(dialog, &QFileDialog::fileSelected, this, [this, index](const QString& path) {
      m_writing.start(
          [index, path](const std::stop_token&) { return llvm::toString(writeFile(path, chromeTrace(*index))); },
          [this](const std::string& error) {
            if (!error.empty()) m_workbench.session().report(Severity::Error, "Cannot export: " + toQString(error));
          });
    });
    dialog->open();
  }

private:
  Workbench& m_workbench;
  const SchedulePane& m_pane;
  LatestJob m_writing;
};

} // namespace

void installSchedule(Workbench& workbench) {
  auto* traceExport = new ChromeTraceExport(workbench, installBarrierPane(workbench));
  installMemoryPane(workbench);
  workbench.addCommand(Menu::Export, "export.chrome-trace", "Export Chrome Trace…", {},
                       [traceExport] { traceExport->ask(); });
}

} // namespace irscope
