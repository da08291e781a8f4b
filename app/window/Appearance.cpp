#include "app/window/Appearance.h"

#include "app/window/Workbench.h"
#include "views/support/Theme.h"

#include <QAction>
#include <QApplication>
#include <QSettings>
#include <QToolTip>

namespace irscope {
namespace {

void applyTheme(bool dark) {
  const QPalette palette = (dark ? Theme::dark() : Theme::light()).palette();
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

} // namespace

void installAppearance(Workbench& workbench) {
  static constexpr const char* key = "window/dark";
  const bool dark = QSettings().value(key, Theme::of(QApplication::palette()).isDark).toBool();
  applyTheme(dark);
  QAction* action = workbench.addCommand(Menu::View, "view.dark", "Dark Theme", {}, [] {});
  action->setCheckable(true);
  action->setChecked(dark);
  QObject::connect(action, &QAction::toggled, [](bool checked) {
    QSettings().setValue(key, checked);
    applyTheme(checked);
  });
}

} // namespace irscope
