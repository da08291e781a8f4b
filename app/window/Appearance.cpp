#include "app/window/Appearance.h"

#include "app/window/Workbench.h"
#include "views/support/Theme.h"

#include <QAction>
#include <QApplication>
#include <QPainter>
#include <QProxyStyle>
#include <QSettings>
#include <QStyleOption>
#include <QToolTip>

namespace irscope {
namespace {

/// Fusion outlines a box with the window's colour, darkened, which cannot be seen on a dark window.
class VisibleBoxes : public QProxyStyle {
public:
  VisibleBoxes() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    QProxyStyle::drawPrimitive(element, option, painter, widget);
    const Theme& theme = Theme::of(option->palette);
    if (element != PE_IndicatorCheckBox || !theme.isDark) return;
    painter->save();
    painter->setPen(theme.faintText);
    painter->setBrush(Qt::NoBrush);
    painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
    painter->restore();
  }
};

void applyTheme(bool dark) {
  const QPalette palette = (dark ? Theme::dark() : Theme::light()).palette();
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

} // namespace

void installAppearance(Workbench& workbench) {
  static constexpr const char* key = "window/dark";
  const bool dark = QSettings().value(key, Theme::of(QApplication::palette()).isDark).toBool();
  if (!dynamic_cast<VisibleBoxes*>(QApplication::style())) QApplication::setStyle(new VisibleBoxes);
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
