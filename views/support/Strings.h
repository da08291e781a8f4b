#pragma once

#include <QString>

#include <string_view>

namespace irscope {

inline QString toQString(std::string_view text) { return QString::fromUtf8(text.data(), std::ssize(text)); }

/// For tooltips and labels, where Qt would otherwise take a user's text for markup.
inline QString asRichText(const QString& text) {
  return "<span style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</span>";
}

} // namespace irscope
