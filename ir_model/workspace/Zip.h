#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <optional>

struct archive;

namespace irscope {

/// Writes a zip file beside its destination, and moves it there only once it is whole and on disk.
class ZipWriter {
public:
  static llvm::Expected<std::unique_ptr<ZipWriter>> create(const std::string& path);
  /// Without commit(), removes what was written.
  ~ZipWriter();

  llvm::Error add(const std::string& name, std::string_view bytes);
  /// For an entry too large to hold at once: startEntry(), then append() its pieces.
  llvm::Error startEntry(const std::string& name);
  llvm::Error append(std::string_view bytes);
  llvm::Error commit();

private:
  ZipWriter(std::string path, llvm::sys::fs::TempFile file);
  llvm::Error check(bool succeeded) const;

  std::string m_path;
  llvm::sys::fs::TempFile m_file;
  archive* m_archive;
};

/// A zip file held in memory, still compressed. Any thread may read entries; their checksums are verified.
class ZipReader {
public:
  static llvm::Expected<std::shared_ptr<const ZipReader>> open(const std::string& path);
  explicit ZipReader(std::unique_ptr<llvm::MemoryBuffer> bytes) : m_bytes(std::move(bytes)) {}

  /// Hands the entry to `consume` in pieces.
  llvm::Error read(const std::string& name, llvm::function_ref<llvm::Error(std::string_view)> consume) const;
  llvm::Expected<std::string> read(const std::string& name) const;

private:
  std::unique_ptr<llvm::MemoryBuffer> m_bytes;
};

} // namespace irscope
