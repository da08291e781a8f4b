#include "views/support/Theme.h"

#include <QFontDatabase>

#include <cmath>

namespace irscope {

const Theme& Theme::light() {
  static const Theme theme{
      .isDark = false,
      .background = 0xffffff,
      .panel = 0xf3f4f6,
      .text = 0x1c2128,
      .faintText = 0x656d78,
      .grid = 0xd8dce2,
      .accent = 0x0b63c5,
      .selectionFill = 0xcfe3fb,
      .added = 0x00866a,
      .removed = 0xc84e00,
      .changed = 0xb07d00,
      .moved = 0x8a56c2,
      .error = 0xc9222b,
      .warning = 0x9a6700,
      .ok = 0x00795c,
      .noteFill = 0xfff6c2,
      .noteBorder = 0xb89b1c,
      .categories = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xa89c10, 0x7a7f87}};
  return theme;
}

const Theme& Theme::dark() {
  static const Theme theme{
      .isDark = true,
      .background = 0x181b20,
      .panel = 0x23272e,
      .text = 0xdfe3e9,
      .faintText = 0x939ca8,
      .grid = 0x3a404a,
      .accent = 0x5ba7f7,
      .selectionFill = 0x24456e,
      .added = 0x34c9a3,
      .removed = 0xf58446,
      .changed = 0xe3b53c,
      .moved = 0xb794f0,
      .error = 0xff6b6b,
      .warning = 0xe3b53c,
      .ok = 0x34c9a3,
      .noteFill = 0x4a4220,
      .noteBorder = 0xd3b73f,
      .categories = {0x3d9bdc, 0xe6a52b, 0x25b890, 0xd98cb7, 0x86cdf5, 0xea7a35, 0xd9cf4a, 0x9aa1ab}};
  return theme;
}

const Theme& Theme::of(const QPalette& palette) {
  return palette.color(QPalette::Base).lightness() < 128 ? dark() : light();
}

QColor Theme::tint(const QColor& colour, double strength) const {
  const auto mix = [strength](int from, int to) { return static_cast<int>(std::lerp(from, to, strength)); };
  return {mix(background.red(), colour.red()), mix(background.green(), colour.green()),
          mix(background.blue(), colour.blue())};
}

QPalette Theme::palette() const {
  QPalette palette(panel, panel);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText, QPalette::HighlightedText}) {
    palette.setColor(role, text);
    palette.setColor(QPalette::Disabled, role, tint(text, 0.42));
  }
  palette.setColor(QPalette::Base, background);
  palette.setColor(QPalette::AlternateBase, panel);
  palette.setColor(QPalette::ToolTipBase, panel);
  palette.setColor(QPalette::PlaceholderText, faintText);
  palette.setColor(QPalette::Highlight, selectionFill);
  palette.setColor(QPalette::Link, accent);
  palette.setColor(QPalette::Mid, grid);
  return palette;
}

QFont codeFont() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setStyleHint(QFont::Monospace);
  font.setPointSizeF(9.5);
  return font;
}

} // namespace irscope
