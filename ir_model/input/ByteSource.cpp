#include "ir_model/input/ByteSource.h"

#include "ir_model/support/Failure.h"

#include <llvm/Support/Errno.h>

#include <archive.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace irscope {
namespace {

/// Small enough to stay in the processor's cache while it is checked, scanned and hashed.
constexpr std::size_t blockSize = std::size_t{128} << 10;
constexpr std::size_t sampleSize = 4096;
constexpr int quietMilliseconds = 100;

struct stat statusOf(const OpenFile& file) {
  struct stat status{};
  ::fstat(file.descriptor(), &status);
  return status;
}

bool holds(const OpenFile& file, std::uint64_t offset, const std::string& expected) {
  std::string found(expected.size(), '\0');
  return file.readAt(offset, found.data(), found.size()) && found == expected;
}

} // namespace

ByteSource::ByteSource(const std::string& path, std::shared_ptr<OpenFile> file, std::stop_token stop)
    : m_path(path), m_name(path == "-" ? "<stdin>" : path), m_file(std::move(file)), m_stop(std::move(stop)),
      m_archive(archive_read_new(), archive_read_free), m_block(std::make_unique_for_overwrite<char[]>(blockSize)),
      m_isRegular(path != "-" && S_ISREG(statusOf(*m_file).st_mode)) {}

ByteSource::~ByteSource() = default;

llvm::Expected<std::unique_ptr<ByteSource>> ByteSource::open(const std::string& path, std::stop_token stop) {
  auto file = OpenFile::open(path);
  if (!file) return file.takeError();
  std::unique_ptr<ByteSource> source(new ByteSource(path, std::move(*file), std::move(stop)));
  if (llvm::Error error = source->startDecompressing()) return error;
  return source;
}

llvm::Error ByteSource::startDecompressing() {
  archive* reader = m_archive.get();
  // Not every filter: some of the others run outside programs.
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);
  const auto supply = [](archive* asking, void* context, const void** block) -> la_ssize_t {
    auto& self = *static_cast<ByteSource*>(context);
    std::optional<std::ptrdiff_t> count;
    while (!count && !self.m_stop.stop_requested()) count = self.readBlock();
    if (count.value_or(0) < 0) archive_set_error(asking, errno, "%s", llvm::sys::StrError().c_str());
    if (count > 0 && !self.m_isPlainFile && archive_filter_count(asking) <= 1)
      self.m_pending.append(self.m_block.get(), *count);
    *block = self.m_block.get();
    return count.value_or(0);
  };
  archive_entry* entry = nullptr;
  const bool opened = archive_read_open(reader, this, nullptr, supply, nullptr) == ARCHIVE_OK;
  if (opened && archive_filter_count(reader) == 1) {
    // libarchive takes the first end of a file as final, and waits on a quiet pipe; a growing log needs neither.
    m_archive.reset();
    m_isPlainFile = m_isRegular;
    return llvm::Error::success();
  }
  if (!opened || archive_read_next_header(reader, &entry) < ARCHIVE_WARN)
    return failure("cannot read {0}: {1}", m_name, llvm::StringRef(archive_error_string(reader)));
  m_exhausted = entry == nullptr || archive_format(reader) == ARCHIVE_FORMAT_EMPTY;
  return llvm::Error::success();
}

std::optional<std::ptrdiff_t> ByteSource::readBlock() {
  pollfd request{m_file->descriptor(), POLLIN, 0};
  if (!m_isRegular && ::poll(&request, 1, quietMilliseconds) <= 0) return std::nullopt;
  const ssize_t count = ::read(m_file->descriptor(), m_block.get(), blockSize);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  if (count > 0) m_offset += count;
  return count;
}

llvm::Expected<std::string_view> ByteSource::nextDecompressed() {
  const void* block = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  const int status = archive_read_data_block(m_archive.get(), &block, &size, &offset);
  m_exhausted = status == ARCHIVE_EOF || status < ARCHIVE_WARN;
  if (status < ARCHIVE_WARN)
    return failure("cannot decompress all of {0}: {1}", m_name, llvm::StringRef(archive_error_string(m_archive.get())));
  return m_exhausted ? std::string_view() : std::string_view(static_cast<const char*>(block), size);
}

llvm::Expected<std::string_view> ByteSource::next() {
  if (m_exhausted || m_stop.stop_requested()) return std::string_view();
  if (m_archive) return nextDecompressed();

  std::string_view block = m_pending;
  if (!m_head.empty() || block.empty()) {
    const std::optional<std::ptrdiff_t> count = readBlock();
    if (count.value_or(0) < 0) return failure("cannot read {0}: {1}", m_name, llvm::sys::StrError());
    m_exhausted = count == 0 && !m_isRegular;
    block = {m_block.get(), static_cast<std::size_t>(count.value_or(0))};
  }
  if (m_head.empty()) m_head = block.substr(0, sampleSize);
  if (!block.empty()) m_tail = block.substr(block.size() - std::min(block.size(), sampleSize));
  return block;
}

double ByteSource::fractionRead() const {
  if (!m_isRegular) return -1;
  return static_cast<double>(m_offset) /
         std::max<double>({1, static_cast<double>(m_offset), static_cast<double>(statusOf(*m_file).st_size)});
}

bool ByteSource::wasReplaced() const {
  if (!m_isPlainFile) return false;
  const struct stat ours = statusOf(*m_file);
  // A file that was only deleted can still be read.
  if (struct stat named{};
      ::stat(m_path.c_str(), &named) == 0 && (named.st_ino != ours.st_ino || named.st_dev != ours.st_dev))
    return true;
  return !holds(*m_file, 0, m_head) || !holds(*m_file, m_offset - m_tail.size(), m_tail);
}

} // namespace irscope
