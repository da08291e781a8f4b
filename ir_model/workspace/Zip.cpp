#include "ir_model/workspace/Zip.h"

#include "ir_model/support/Failure.h"
#include "ir_model/text/SourceText.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace irscope {

llvm::Expected<std::unique_ptr<ZipWriter>> ZipWriter::create(const std::string& path) {
  // Saving through a symbolic link replaces the file, not the link.
  std::error_code ignored;
  const std::string resolved = std::filesystem::weakly_canonical(path, ignored);
  const std::string& destination = resolved.empty() ? path : resolved;
  if (std::filesystem::exists(destination, ignored) && !std::filesystem::is_regular_file(destination, ignored))
    return failure("cannot write {0}: it is not a regular file", path);
  auto file = llvm::sys::fs::TempFile::create(
      (std::filesystem::path(destination).parent_path() / ".irscope-%%%%%%%%").string());
  if (!file) return failure("cannot write {0}: {1}", path, llvm::toString(file.takeError()));
  if (const auto permissions = llvm::sys::fs::getPermissions(destination))
    ignored = llvm::sys::fs::setPermissions(file->FD, *permissions);
  std::unique_ptr<ZipWriter> writer(new ZipWriter(destination, std::move(*file)));
  archive_write_set_format_zip(writer->m_archive);
  archive_write_set_options(writer->m_archive, "zip:compression-level=1");
  if (auto error = writer->check(archive_write_open_fd(writer->m_archive, writer->m_file.FD) == ARCHIVE_OK))
    return error;
  return writer;
}

ZipWriter::ZipWriter(std::string path, llvm::sys::fs::TempFile file)
    : m_path(std::move(path)), m_file(std::move(file)), m_archive(archive_write_new()) {}

ZipWriter::~ZipWriter() {
  archive_write_free(m_archive);
  if (!m_file.TmpName.empty()) llvm::consumeError(m_file.discard());
}

llvm::Error ZipWriter::check(bool succeeded) const {
  if (succeeded) return llvm::Error::success();
  return failure("cannot write {0}: {1}", m_path,
                 std::strerror(archive_errno(m_archive) > 0 ? archive_errno(m_archive) : errno));
}

llvm::Error ZipWriter::startEntry(const std::string& name) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_perm(entry.get(), 0644);
  return check(archive_write_header(m_archive, entry.get()) == ARCHIVE_OK);
}

llvm::Error ZipWriter::append(std::string_view bytes) {
  // libarchive takes at most 2 GB in one call.
  while (!bytes.empty()) {
    const la_ssize_t written = archive_write_data(m_archive, bytes.data(), bytes.size());
    if (written <= 0) return check(false);
    bytes.remove_prefix(written);
  }
  return llvm::Error::success();
}

llvm::Error ZipWriter::add(const std::string& name, std::string_view bytes) {
  if (auto error = startEntry(name)) return error;
  return append(bytes);
}

llvm::Error ZipWriter::commit() {
  if (auto error = check(archive_write_close(m_archive) == ARCHIVE_OK && fsync(m_file.FD) == 0)) return error;
  if (auto error = m_file.keep(m_path))
    return failure("cannot write {0}: {1}", m_path, llvm::toString(std::move(error)));
  return llvm::Error::success();
}

llvm::Expected<std::shared_ptr<const ZipReader>> ZipReader::open(const std::string& path) {
  // "Volatile" means read, not mapped: another program may truncate the file while it is open.
  auto bytes = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  if (!bytes) return failure("cannot read {0}: {1}", path, bytes.getError().message());
  return std::make_shared<const ZipReader>(std::move(*bytes));
}

llvm::Error ZipReader::read(const std::string& name, llvm::function_ref<llvm::Error(std::string_view)> consume) const {
  const std::unique_ptr<archive, decltype(&archive_read_free)> zip(archive_read_new(), archive_read_free);
  const auto damaged = [&](const char* why) {
    return failure("{0} is damaged: {1}", m_bytes->getBufferIdentifier(), why);
  };
  archive_read_support_format_zip_seekable(zip.get());
  if (archive_read_open_memory(zip.get(), m_bytes->getBufferStart(), m_bytes->getBufferSize()) != ARCHIVE_OK)
    return damaged("it is cut short, or is no workspace");
  for (archive_entry* entry = nullptr; archive_read_next_header(zip.get(), &entry) == ARCHIVE_OK;) {
    if (!archive_entry_pathname(entry) || name != archive_entry_pathname(entry)) continue;
    const void* piece = nullptr;
    std::size_t size = 0;
    for (la_int64_t offset = 0;;) {
      const int status = archive_read_data_block(zip.get(), &piece, &size, &offset);
      if (status == ARCHIVE_EOF) return llvm::Error::success();
      if (status != ARCHIVE_OK) return damaged((name + " does not unpack").c_str());
      if (auto error = consume({static_cast<const char*>(piece), size})) return error;
    }
  }
  return damaged((name + " is missing").c_str());
}

llvm::Expected<std::string> ZipReader::read(const std::string& name) const {
  std::string bytes;
  const auto append = [&](std::string_view piece) -> llvm::Error {
    if (bytes.size() + piece.size() > SourceText::maxSize)
      return failure("{0} in {1} is over the limit of 4 GB", name, m_bytes->getBufferIdentifier());
    bytes += piece;
    return llvm::Error::success();
  };
  if (auto error = read(name, append)) return error;
  return bytes;
}

} // namespace irscope
