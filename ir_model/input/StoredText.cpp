#include "ir_model/input/StoredText.h"

#include "ir_model/support/Failure.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace irscope {
namespace {

/// Null if there is not enough memory.
std::shared_ptr<char> allocateText(std::size_t size) {
  constexpr std::size_t hugePage = std::size_t{2} << 20;
  if (size < hugePage) return {static_cast<char*>(std::malloc(std::max<std::size_t>(size, 1))), std::free};
  // Faulting in small pages would cost more than the read itself.
  char* memory = static_cast<char*>(std::aligned_alloc(hugePage, llvm::alignTo(size, hugePage)));
  if (!memory) return nullptr;
  ::madvise(memory, size, MADV_HUGEPAGE);
  // A fault inside read() holds a lock that every other thread needs to get memory, the GUI's too; one here does not.
  for (std::size_t at = 0; at < size; at += hugePage) memory[at] = 0;
  return {memory, std::free};
}

llvm::Expected<std::shared_ptr<OpenFile>> createUnnamedFile() {
  int descriptor = -1;
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createTemporaryFile("irscope", "", descriptor, path))
    return failure("cannot create a temporary file (see TMPDIR): {0}", error.message());
  ::unlink(path.c_str());
  return std::make_shared<OpenFile>(descriptor);
}

} // namespace

OpenFile::~OpenFile() { ::close(m_descriptor); }

llvm::Expected<std::shared_ptr<OpenFile>> OpenFile::open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be cancelled.
  const int descriptor =
      path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return failure("cannot open {0}: {1}", path, llvm::sys::StrError());
  return std::make_shared<OpenFile>(descriptor);
}

bool OpenFile::readAt(std::uint64_t offset, char* into, std::uint64_t size) const {
  for (std::uint64_t done = 0; done < size;) {
    const ssize_t count =
        llvm::sys::RetryAfterSignal(-1, ::pread, m_descriptor, into + done, size - done, offset + done);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

llvm::Error StoredText::write(std::uint64_t offset, std::string_view text) {
  if (offset < m_spooledFrom) {
    if (!m_spool->file)
      if (llvm::Error error = createUnnamedFile().moveInto(m_spool->file)) return error;
    const std::lock_guard lock(m_mutex);
    m_spooledFrom = offset;
    m_spoolStart = m_spool->size;
  }
  std::uint64_t at = m_spoolStart + offset - m_spooledFrom;
  while (!text.empty()) {
    const ssize_t count =
        llvm::sys::RetryAfterSignal(-1, ::pwrite, m_spool->file->descriptor(), text.data(), text.size(), at);
    if (count < 0)
      return failure("cannot write the text of {0} to a temporary file (see TMPDIR): {1}", m_name,
                     llvm::sys::StrError());
    text.remove_prefix(count);
    at += count;
  }
  m_spool->size = std::max(m_spool->size, at);
  return llvm::Error::success();
}

llvm::Expected<SourceTextPtr> StoredText::read(std::uint64_t offset, std::uint64_t size, Language language,
                                               std::uint64_t firstLine) const {
  if (size > SourceText::maxSize)
    return failure("{0}:{1}: this IR is {2} MB long; the limit is {3} MB", m_name, firstLine, size >> 20,
                   SourceText::maxSize >> 20);
  const std::shared_ptr<char> bytes = allocateText(size);
  if (!bytes) return failure("{0}:{1}: not enough memory for {2} MB of IR", m_name, firstLine, size >> 20);

  std::unique_lock lock(m_mutex);
  const std::uint64_t inOriginal = offset < m_spooledFrom ? std::min(size, m_spooledFrom - offset) : 0;
  const std::uint64_t spoolOffset = m_spoolStart + offset + inOriginal - m_spooledFrom;
  lock.unlock();

  if (inOriginal > 0) {
    std::shared_ptr<OpenFile> file = m_file;
    if (!file)
      if (llvm::Error error = OpenFile::open(m_name).moveInto(file)) return error;
    if (!file->readAt(offset, bytes.get(), inOriginal)) return overwritten();
  }
  if (inOriginal < size && !m_spool->file->readAt(spoolOffset, bytes.get() + inOriginal, size - inOriginal))
    return failure("cannot read the text of {0} back from its temporary file", m_name);

  SourceText::Provenance provenance{m_name, language};
  if (firstLine != 1) provenance.origins.push_back({0, firstLine});
  return std::make_shared<const SourceText>(std::string_view(bytes.get(), size), bytes, std::move(provenance));
}

llvm::Error StoredText::overwritten() const {
  return failure("{0} was truncated or rewritten after it was opened and no longer holds this text; open it again",
                 m_name);
}

} // namespace irscope
