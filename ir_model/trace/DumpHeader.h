#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace irscope {

enum class HeaderKind : std::uint8_t {
  Before,
  After,
  Start,     ///< LLVM's dump of its input.
  Unchanged, ///< The pass ran and changed nothing. No IR follows.
  Withheld,  ///< The pass ran, but its result was filtered out or deleted. No IR follows.
  NoPass,    ///< IR that something other than the pass manager printed.
  Ignored,   ///< One of LLVM's pass managers and adaptors.
};

/// What the line above a dump says.
struct DumpHeader {
  HeaderKind kind = HeaderKind::After;
  bool failed = false;
  std::string pass; ///< For NoPass, a label.
  std::string argument;
  std::optional<std::string> options;
  std::string scope;    ///< "func.func @f", "@f", "loop %l in @f"; empty if the header does not say.
  std::string function; ///< In LLVM's logs, the function that the scope is or lies in.
};

/// Empty if the line is no header.
std::optional<DumpHeader> parseDumpHeader(std::string_view line);

} // namespace irscope
