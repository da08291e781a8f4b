#pragma once

#include <string_view>

namespace irscope {

/// Whether a large IR text holds `part`. It hops between the places of a byte of `part` that is rare in IR, so that
/// memchr does nearly all the work.
inline bool mentions(std::string_view text, std::string_view part) {
  const std::size_t rare = part.find_first_not_of(" .,:<>()%_acdefilmnoprstuvx");
  if (rare == std::string_view::npos) return text.find(part) != std::string_view::npos;
  for (std::size_t at = rare; (at = text.find(part.substr(rare), at)) != std::string_view::npos; ++at)
    if (text.substr(at - rare).starts_with(part)) return true;
  return false;
}

} // namespace irscope
