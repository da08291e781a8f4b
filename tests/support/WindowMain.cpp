#include "tests/support/Files.h"
#include "tests/support/RunTests.h"

#include <QApplication>

int main(int argc, char** argv) {
  // Tests need no display, and must neither read nor change the settings of whoever runs them.
  const irscope::test::TempFolder home;
  qputenv("QT_QPA_PLATFORM", "offscreen");
  for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"})
    qputenv(variable, home.path().c_str());
  // The offscreen platform remarks on each window that it cannot size.
  qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& message) {
    if (!message.startsWith("This plugin does not support")) fprintf(stderr, "%s\n", qPrintable(message));
  });
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("irscope");
  QApplication::setApplicationName("irscope");
  return irscope::test::runTests(argc, argv);
}
