#include "app/commands/CommandLine.h"
#include "app/session/Session.h"
#include "app/window/MainWindow.h"

#include <llvm/Support/raw_ostream.h>

#include <QApplication>

int main(int argc, char** argv) {
  if (const std::optional<int> status = irscope::runCommandLine(argc, argv)) return *status;

  // Qt would abort with a page about plugins.
  if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
      qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
    llvm::errs() << "irscope: the window needs a display; irscope --help lists the commands that need none\n";
    return 2;
  }
  const QApplication application(argc, argv);
  const QStringList inputs = QApplication::arguments().mid(1);
  for (const QString& input : inputs) {
    if (input == "-" || !input.startsWith('-')) continue;
    llvm::errs() << "irscope: unknown option " << input.toStdString() << " (see irscope --help)\n";
    return 2;
  }
  irscope::MainWindow window;
  if (!inputs.empty()) window.session().requestOpen(inputs);
  window.show();
  return QApplication::exec();
}
