#pragma once

#include <QColor>
#include <QFont>
#include <QPalette>

#include <array>

namespace irscope {

/// The colours that all views share. Hues come from the Okabe-Ito set, which survives colour blindness; views add a
/// shape or a sign wherever a colour carries meaning.
struct Theme {
  bool isDark = false;
  QColor background, panel, text, faintText, grid;
  QColor accent, selectionFill;
  QColor added, removed, changed, moved;
  QColor error, warning, ok;
  QColor noteFill, noteBorder;
  std::array<QColor, 8> categories;

  static const Theme& light();
  static const Theme& dark();
  /// The one that suits a widget's palette. Widgets ask when they paint, so they follow a change of theme.
  static const Theme& of(const QPalette& palette);

  QColor category(std::size_t index) const { return categories[index % categories.size()]; }
  /// A wash of `colour` over the background, on which `text` stays legible.
  QColor tint(const QColor& colour, double strength = 0.2) const;
  QPalette palette() const;
};

/// The monospaced font for IR.
QFont codeFont();

} // namespace irscope
