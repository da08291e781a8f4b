#pragma once

#include "ir_model/input/StoredText.h"

#include <stop_token>

struct archive;

namespace irscope {

/// The bytes of a file or pipe, decompressed, a block at a time.
class ByteSource {
public:
  static llvm::Expected<std::unique_ptr<ByteSource>> open(const std::string& path, std::stop_token stop);
  ~ByteSource();

  /// The next block, valid until the next call. Empty at the present end of a file, when a pipe has been quiet for a
  /// moment, and once stopped.
  llvm::Expected<std::string_view> next();
  /// True when nothing more can come. A plain file can always grow.
  bool isExhausted() const { return m_exhausted; }
  bool isStopped() const { return m_stop.stop_requested(); }
  /// The file, if its bytes are the ones that next() returns; otherwise null.
  std::shared_ptr<OpenFile> plainFile() const { return m_isPlainFile ? m_file : nullptr; }
  /// Negative if the size is unknown.
  double fractionRead() const;
  /// True if the path no longer names a file that starts with what was read.
  bool wasReplaced() const;
  const std::string& name() const { return m_name; }

private:
  ByteSource(const std::string& path, std::shared_ptr<OpenFile> file, std::stop_token stop);
  llvm::Error startDecompressing();
  /// Empty if a pipe has nothing yet. Zero is the end, and a negative count an error.
  std::optional<std::ptrdiff_t> readBlock();
  llvm::Expected<std::string_view> nextDecompressed();

  std::string m_path;
  std::string m_name;
  std::shared_ptr<OpenFile> m_file;
  std::stop_token m_stop;
  std::unique_ptr<archive, int (*)(archive*)> m_archive;
  std::unique_ptr<char[]> m_block;
  std::string m_pending; ///< Read from a pipe to tell its format, and not handed out yet.
  std::string m_head;    ///< The first and last bytes handed out, by which a rewritten file is known.
  std::string m_tail;
  std::uint64_t m_offset = 0;
  bool m_isRegular = false;
  bool m_isPlainFile = false;
  bool m_exhausted = false;
};

} // namespace irscope
