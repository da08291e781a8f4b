#pragma once

#include "ir_model/input/Cleaning.h"
#include "ir_model/trace/LogScanner.h"

namespace irscope {

/// Takes the bytes of one file as they come, and decodes, cleans, stores and scans them.
class Intake {
public:
  /// `isOnDisk` says that the store can read the same bytes from the user's file.
  Intake(std::shared_ptr<StoredText> store, bool isOnDisk)
      : m_store(std::move(store)), m_scanner(m_store), m_isStoredAsIs(isOnDisk) {}

  llvm::Error append(std::string_view bytes);
  bool hasSeenHeader() const { return m_scanner.hasSeenHeader(); }
  /// The dumps that are known to be over.
  ScannedLog finishedDumps() const;

  struct Contents {
    ScannedLog log;
    std::uint64_t size = 0; ///< Of the text in the store.
  };
  /// What the file holds if it ends here. More may still be appended.
  llvm::Expected<Contents> contentsSoFar();

private:
  llvm::Error takeLines(std::string_view lines, LogScanner& scanner);

  std::shared_ptr<StoredText> m_store;
  LogScanner m_scanner;
  bool m_isStoredAsIs;
  bool m_hasStarted = false;
  bool m_hasMacLineEnds = false;
  std::unique_ptr<Transcoder> m_transcoder;
  LineCleaner m_cleaner;
  std::string m_partialLine;
};

} // namespace irscope
