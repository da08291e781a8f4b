#pragma once

#include "tests/app/WindowDriver.h"
#include "tests/support/Files.h"
#include "views/text/TextPane.h"
#include "views/text/TextView.h"

#include <QAction>
#include <QSettings>

namespace irscope::test {

/// A window, and the ways in which a user works its centre pane.
class TextDriver : public WindowDriver {
public:
  ~TextDriver() { QSettings().clear(); }

  void openText(std::string_view text, std::string_view name = "in.mlir") {
    open(folder.write(name, text));
    waitForText();
  }
  void waitForText() {
    waitUntil([this] { return !session().isBusy() && pane.isCurrent(); }, "the text");
    view.setFocus();
  }
  void goToStep(std::uint32_t step) {
    waitUntil([&] { return session().trace()->stepCount() >= step; }, "the steps");
    session().goTo(idAt<StepId>(step));
    waitForText();
  }
  void run(const QString& command) { find<QAction>(command).trigger(); }

  const TextLayout& layout() const { return *view.textLayout(); }
  TextPlace placeOf(std::string_view text, Side side = Side::After) const {
    const std::size_t offset = layout().document().source(side).bytes().find(text);
    REQUIRE(offset != std::string_view::npos);
    return {side, static_cast<std::uint32_t>(offset)};
  }
  bool isInView(std::string_view text, Side side = Side::After) const {
    return view.rectOf(placeOf(text, side)).has_value();
  }
  /// In the left half of the text's first character.
  QPoint pointOf(std::string_view text, Side side = Side::After) const {
    REQUIRE(isInView(text, side));
    return view.rectOf(placeOf(text, side))->topLeft().toPoint() + QPoint(2, 6);
  }
  void clickAt(QPoint point, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mouseClick(view.viewport(), Qt::LeftButton, modifiers, point);
  }
  void click(std::string_view text, Side side = Side::After) { clickAt(pointOf(text, side)); }

  std::uint64_t caretLine() const {
    return layout().document().source(view.caret().side).positionAt(view.caret().offset).line;
  }
  void waitForLine(std::uint64_t line) {
    waitUntil([&] { return pane.isCurrent() && caretLine() == line; }, "the caret to move");
  }
  std::string selectedName() {
    const Selection& selection = session().selection();
    return selection.ops.empty() ? ""
                                 : std::string(session().frame().snapshot(selection.side)->name(selection.first()));
  }

  TempFolder folder;
  TextPane& pane = find<TextPane>("text");
  TextView& view = pane.view();
};

} // namespace irscope::test
