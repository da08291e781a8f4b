#pragma once

#include <llvm/Support/Error.h>

#include <memory>
#include <string>

namespace irscope {

/// A temporary file without a name, so that nothing is left behind however the program ends. Any thread may read it.
class ScratchFile {
public:
  static llvm::Expected<std::unique_ptr<ScratchFile>> create();
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;

  int descriptor() const { return m_descriptor; }
  std::uint64_t size() const;
  /// Returns where the bytes start. The descriptor's position does not move.
  llvm::Expected<std::uint64_t> append(std::string_view bytes);
  /// Fewer bytes if the file ends first.
  std::string read(std::uint64_t offset, std::uint64_t size) const;
  /// The bytes from `begin` to `end` for showing to the user: the middle is left out if there are very many.
  std::string excerpt(std::uint64_t begin, std::uint64_t end) const;

private:
  explicit ScratchFile(int descriptor) : m_descriptor(descriptor) {}

  int m_descriptor;
};

} // namespace irscope
