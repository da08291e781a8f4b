#include "ir_model/support/Installation.h"

#include <llvm/Support/FileSystem.h>

namespace irscope {
namespace {

const std::filesystem::path& prefix() {
  static const auto path =
      std::filesystem::path(llvm::sys::fs::getMainExecutable("", nullptr)).parent_path().parent_path();
  return path;
}

} // namespace

std::filesystem::path resourcePath(std::string_view relative) { return prefix() / "share/irscope" / relative; }

std::filesystem::path programPath(std::string_view name) { return prefix() / "bin" / name; }

} // namespace irscope
