#include "tests/app/WindowDriver.h"

#include "app/documents/Recovery.h"

#include <QtWidgets>

namespace irscope::test {

void waitUntil(const std::function<bool()>& condition, const char* what) {
  constexpr int patienceInMilliseconds = 120'000;
  if (!QTest::qWaitFor(condition, patienceInMilliseconds)) FAIL("timed out waiting for " << what);
}

void answerDialog(const std::function<void(QDialog&)>& answer) {
  auto* poll = new QTimer(QApplication::instance());
  QObject::connect(poll, &QTimer::timeout, [poll, answer, opener = QApplication::activeModalWidget()] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (!dialog || dialog == opener) return;
    poll->stop();
    poll->deleteLater();
    answer(*dialog);
  });
  poll->start(5);
}

void answerFileDialog(const std::filesystem::path& path) {
  answerDialog([path](QDialog& dialog) {
    auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
    name->setText(QString::fromStdString(path));
    dialog.accept();
  });
}

WindowDriver::FreshSettings::FreshSettings() {
  QSettings().clear();
  // A window that an earlier test did not close has left its notes for recovery, as a crashed one would.
  for (const QString& orphan : Recovery::orphans()) QFile::remove(orphan);
}

WindowDriver::WindowDriver() {
  window.resize(1500, 950);
  window.show();
  REQUIRE(QTest::qWaitForWindowActive(&window));
}

void WindowDriver::open(const std::filesystem::path& path) {
  const TracePtr old = session().trace();
  session().requestOpen({QString::fromStdString(path)});
  waitUntil([&] { return session().trace() != old && !session().isBusy(); }, "the file to open");
}

void WindowDriver::waitForStep(std::uint32_t step) {
  waitUntil([&] { return indexOf(session().frame().step) == step && !session().isBusy(); }, "a step");
}

void WindowDriver::press(QKeyCombination key) {
  // No window manager hands the focus back after a dialog.
  window.activateWindow();
  REQUIRE(QTest::qWaitForWindowActive(&window));
  QTest::keyClick(window.focusWidget() ? window.focusWidget() : &window, key.key(), key.keyboardModifiers());
}

void WindowDriver::clickTool(const QString& action) {
  QWidget* button = find<QToolBar>("tools").widgetForAction(&find<QAction>(action));
  waitUntil([button] { return button->isEnabled(); }, "a button to be enabled");
  QTest::mouseClick(button, Qt::LeftButton);
}

std::string WindowDriver::message() {
  const auto& label = find<QLabel>("message");
  return label.isVisible() ? label.text().toStdString() : "";
}

void WindowDriver::writeNote(const QString& text) {
  answerDialog([text](QDialog& dialog) {
    dialog.findChild<QPlainTextEdit*>()->insertPlainText(text);
    QTest::mouseClick(dialog.findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Ok), Qt::LeftButton);
  });
  press(Qt::Key_N);
}

} // namespace irscope::test
