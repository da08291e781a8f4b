#include "pass_runner/client/process/ScratchFile.h"

#include "ir_model/support/Failure.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>

#include <unistd.h>

namespace irscope {

llvm::Expected<std::unique_ptr<ScratchFile>> ScratchFile::create() {
  int descriptor = -1;
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createTemporaryFile("irscope", "", descriptor, path))
    return failure("cannot make a temporary file: {0}", error.message());
  unlink(path.c_str());
  return std::unique_ptr<ScratchFile>(new ScratchFile(descriptor));
}

ScratchFile::~ScratchFile() { close(m_descriptor); }

std::uint64_t ScratchFile::size() const {
  llvm::sys::fs::file_status status;
  return llvm::sys::fs::status(m_descriptor, status) ? 0 : status.getSize();
}

llvm::Expected<std::uint64_t> ScratchFile::append(std::string_view bytes) {
  const std::uint64_t start = size();
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        llvm::sys::RetryAfterSignal(-1, pwrite, m_descriptor, bytes.data() + done, bytes.size() - done, start + done);
    if (written < 0) return failure("cannot write to a temporary file: {0}", llvm::sys::StrError());
    done += written;
  }
  return start;
}

std::string ScratchFile::read(std::uint64_t offset, std::uint64_t size) const {
  std::string bytes(size, '\0');
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count =
        llvm::sys::RetryAfterSignal(-1, pread, m_descriptor, bytes.data() + done, size - done, offset + done);
    if (count <= 0) break;
    done += count;
  }
  bytes.resize(done);
  return bytes;
}

std::string ScratchFile::excerpt(std::uint64_t begin, std::uint64_t end) const {
  constexpr std::uint64_t kept = 16 << 10;
  if (end <= begin) return {};
  if (end - begin <= 2 * kept) return read(begin, end - begin);
  return llvm::formatv("{0}\n[{1} bytes left out]\n{2}", read(begin, kept), end - begin - 2 * kept,
                       read(end - kept, kept));
}

} // namespace irscope
