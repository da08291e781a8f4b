#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace irscope {

/// The pass pipeline that a crash reproducer names, in MLIR's textual form; empty for any other text.
std::optional<std::string> reproducerPipeline(std::string_view text);

} // namespace irscope
