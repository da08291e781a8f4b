#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace irscope::test {

/// A file of the project, such as "resources/samples/conv-block.mlir".
std::filesystem::path projectFile(std::string_view relative);

/// A third-party file beside the checkout, such as "samples/gru-source.mlir". Tag such cases [shared].
std::filesystem::path sharedFile(std::string_view relative);

/// A program of the LLVM release that we build against, such as "mlir-opt" or "FileCheck".
std::filesystem::path llvmTool(std::string_view name);

/// Every file at any depth below a folder, sorted.
std::vector<std::filesystem::path> filesBelow(const std::filesystem::path& folder);

std::string readFile(const std::filesystem::path& path);

/// A new private folder, removed with its contents on destruction.
class TempFolder {
public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return m_path; }
  /// Writes a file, making its folders, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view contents) const;

private:
  std::filesystem::path m_path;
};

} // namespace irscope::test
