#include "tests/support/Files.h"

#include "ir_model/support/Installation.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace irscope::test {
namespace fs = std::filesystem;
namespace {

/// The build links to the resources where they lie in the checkout.
fs::path checkout() { return fs::canonical(resourcePath(".")).parent_path(); }

} // namespace

fs::path projectFile(std::string_view relative) { return checkout() / relative; }

fs::path sharedFile(std::string_view relative) { return checkout().parent_path() / "shared" / relative; }

fs::path llvmTool(std::string_view name) { return fs::path(IRSCOPE_LLVM_TOOLS_DIR) / name; }

std::vector<fs::path> filesBelow(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder))
    if (entry.is_regular_file()) files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

std::string readFile(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "irscope-test-XXXXXX";
  if (!mkdtemp(pattern.data())) throw std::runtime_error("cannot make " + pattern);
  m_path = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(m_path, ignored);
}

fs::path TempFolder::write(std::string_view name, std::string_view contents) const {
  fs::path file = m_path / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

} // namespace irscope::test
