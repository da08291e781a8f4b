#pragma once

#include "app/session/Session.h"
#include "app/window/MainWindow.h"
#include "tests/support/Catch.h"

#include <QTest>

#include <filesystem>

class QDialog;

namespace irscope::test {

/// Turns the event loop until the condition holds. Fails the test if it does not within a generous time.
void waitUntil(const std::function<bool()>& condition, const char* what = "a condition");

/// Calls `answer` with the next modal dialog, once it is up. Call this before the click or key that opens it.
void answerDialog(const std::function<void(QDialog&)>& answer);
/// Types the path into the next file dialog and accepts it.
void answerFileDialog(const std::filesystem::path& path);

/// A real, shown main window with fresh settings, and the ways in which a user works it.
class WindowDriver {
public:
  WindowDriver();

  Session& session() { return window.session(); }
  template <typename Child>
  Child& find(const QString& objectName) {
    auto* child = window.findChild<Child*>(objectName);
    if (!child) FAIL("the window has no " << objectName.toStdString());
    return *child;
  }

  /// Returns when the first frame is up.
  void open(const std::filesystem::path& path);
  void waitForStep(std::uint32_t step);
  /// Sends a key to whatever has the focus, so shortcuts work.
  void press(QKeyCombination key);
  /// Clicks the tool bar's button for the action of that name.
  void clickTool(const QString& action);
  /// The text of the message bar; empty while it is hidden.
  std::string message();
  /// Presses N, types the text and saves it.
  void writeNote(const QString& text);

  /// Comes first, because the window reads its settings as it is built.
  struct FreshSettings {
    FreshSettings();
  } freshSettings;
  MainWindow window;
};

} // namespace irscope::test
