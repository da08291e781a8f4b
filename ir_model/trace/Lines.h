#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace irscope {

/// Removes the first line from `text` and returns it without its line break.
inline std::string_view takeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline std::string_view unindented(std::string_view line) {
  std::size_t indent = 0;
  while (indent < line.size() && (line[indent] == ' ' || line[indent] == '\t')) ++indent;
  return line.substr(indent);
}

template <typename Part>
bool contains(std::string_view text, Part part) {
  return text.find(part) != std::string_view::npos;
}

inline bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

inline bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

} // namespace irscope
