#include "app/features/Features.h"
#include "app/features/report/Gathering.h"
#include "app/session/Notebook.h"
#include "app/session/Session.h"
#include "app/window/Workbench.h"
#include "views/report/ReportDialog.h"
#include "views/support/LatestJob.h"
#include "views/support/Strings.h"

#include <QFileDialog>
#include <QTimer>

namespace irscope {
namespace {

using namespace std::chrono_literals;

/// One report, from its dialog opening to its file being written. What is saved is the very page that was previewed.
class Draft : public QObject {
public:
  Draft(ReportDialog& dialog, ReportRequest request)
      : QObject(&dialog), m_dialog(dialog), m_request(std::move(request)) {
    m_typingPause.setSingleShot(true);
    connect(&m_typingPause, &QTimer::timeout, this, &Draft::prepare);
    connect(&dialog, &ReportDialog::choicesChanged, this, [this] {
      m_job.cancel();
      m_dialog.showStatus("Preparing the report…");
      m_typingPause.start(200ms);
    });
    connect(&dialog, &ReportDialog::saveRequested, this, &Draft::askForFile);
    prepare();
  }

private:
  struct Prepared {
    Report report;
    QByteArray html;
    QString error;
  };

  void prepare() {
    m_request.description = m_dialog.description().toStdString();
    m_request.disclosure = m_dialog.disclosure();
    m_dialog.showStatus("Preparing the report…");
    m_job.start(
        [request = m_request](const std::stop_token& stop) {
          Prepared prepared{gatherReport(request, stop)};
          if (!stop.stop_requested())
            prepared.error = toQString(llvm::toString(toHtml(prepared.report).moveInto(prepared.html)));
          return prepared;
        },
        [this](const Prepared& prepared) {
          if (!prepared.error.isEmpty()) return m_dialog.showStatus("Cannot make the report: " + prepared.error);
          m_html = prepared.html;
          m_dialog.showPreview(prepared.report, m_html.size());
        });
  }

  void askForFile() {
    auto* chooser = new QFileDialog(&m_dialog, "Save the Report", {}, "HTML (*.html)");
    chooser->setObjectName("report-file-dialog");
    chooser->setAttribute(Qt::WA_DeleteOnClose);
    chooser->setAcceptMode(QFileDialog::AcceptSave);
    chooser->setDefaultSuffix("html");
    chooser->selectFile(QFileInfo(toQString(m_request.trace->name())).completeBaseName() + "-report.html");
    connect(chooser, &QFileDialog::fileSelected, this, &Draft::save);
    chooser->open();
  }

  void save(const QString& path) {
    m_job.start([path, html = m_html](const std::stop_token&) { return llvm::toString(writeFile(path, html)); },
                [this](const std::string& error) {
                  if (error.empty())
                    m_dialog.accept();
                  else
                    m_dialog.showSaveError(toQString(error));
                });
  }

  ReportDialog& m_dialog;
  ReportRequest m_request;
  QByteArray m_html;
  QTimer m_typingPause;
  LatestJob m_job;
};

} // namespace

void installReport(Workbench& workbench) {
  workbench.addSeparator(Menu::Export);
  workbench.addCommand(Menu::Export, "report", "Bug Report…", Qt::CTRL | Qt::SHIFT | Qt::Key_E, [&workbench] {
    Session& session = workbench.session();
    if (!session.trace())
      return session.report(Severity::Note, "Open a file first. A report is about its current step.");
    auto* dialog = new ReportDialog(workbench.window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    new Draft(*dialog, {session.trace(), session.currentStep(), session.notebook().annotations(),
                        session.target().toStdString()});
    dialog->open();
  });
}

} // namespace irscope
