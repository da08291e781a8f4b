#pragma once

#include <filesystem>
#include <string_view>

namespace irscope {

/// Where a file or folder of `resources/` is, built or installed; for example "targets".
std::filesystem::path resourcePath(std::string_view relative);

/// Where one of our own programs is; for example "irscope-opt".
std::filesystem::path programPath(std::string_view name);

} // namespace irscope
