#pragma once

#include "ir_model/text/SourceText.h"

#include <llvm/Support/Error.h>

#include <limits>

namespace irscope {

/// The error for text that an input has, or had, as opposed to text that it never held.
class UnreadableText : public llvm::ErrorInfo<UnreadableText, llvm::StringError> {
public:
  explicit UnreadableText(llvm::Error cause)
      : ErrorInfo(llvm::toString(std::move(cause)), llvm::inconvertibleErrorCode()) {}
  static inline char ID = 0; // NOLINT(readability-identifier-naming): LLVM prescribes the name.
};

/// Owns a file descriptor.
class OpenFile {
public:
  explicit OpenFile(int descriptor) : m_descriptor(descriptor) {}
  ~OpenFile();
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  /// "-" is standard input.
  static llvm::Expected<std::shared_ptr<OpenFile>> open(const std::string& path);

  int descriptor() const { return m_descriptor; }
  /// False if the file does not have that many bytes there.
  bool readAt(std::uint64_t offset, char* into, std::uint64_t size) const;

private:
  int m_descriptor;
};

/// An unnamed temporary file, made on first use, for text that is not on disk as we read it. Texts that share one
/// are written one after the other.
struct Spool {
  std::shared_ptr<OpenFile> file;
  std::uint64_t size = 0;
};

/// Keeps the cleaned text of one input within reach without holding it in memory: in the user's file for as long as
/// that needed no cleaning, and in a spool from there on. Files are read, never mapped, so one that shrinks gives an
/// error instead of a signal. One thread may add text while others read.
class StoredText {
public:
  /// Without `file`, the original is opened by name for each read; a folder may hold more files than can be open.
  StoredText(std::string name, std::shared_ptr<OpenFile> file, std::shared_ptr<Spool> spool)
      : m_name(std::move(name)), m_file(std::move(file)), m_spool(std::move(spool)) {}

  const std::string& name() const { return m_name; }
  /// Stores the text from `offset` on. After the first call, all later text must be stored this way too.
  llvm::Error write(std::uint64_t offset, std::string_view text);
  llvm::Expected<SourceTextPtr> read(std::uint64_t offset, std::uint64_t size, Language language,
                                     std::uint64_t firstLine) const;
  /// The error for text that the user's file no longer holds.
  llvm::Error overwritten() const;

private:
  std::string m_name;
  std::shared_ptr<OpenFile> m_file;
  std::shared_ptr<Spool> m_spool;

  mutable std::mutex m_mutex;
  std::uint64_t m_spooledFrom = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t m_spoolStart = 0;
};

} // namespace irscope
