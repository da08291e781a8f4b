#pragma once

#include "ir_model/input/ByteSource.h"
#include "ir_model/input/Intake.h"
#include "ir_model/input/Open.h"
#include "ir_model/input/PlainText.h"
#include "ir_model/support/Failure.h"

namespace irscope {

/// One file on its way from bytes to dumps.
class FileReader {
public:
  /// `keepOpen` is for a file that may be deleted or replaced while its text is still wanted.
  static llvm::Expected<FileReader> open(const std::string& path, const OpenOptions& options, std::stop_token stop,
                                         std::shared_ptr<Spool> spool, bool keepOpen) {
    auto source = ByteSource::open(path, std::move(stop));
    if (!source) return source.takeError();
    const std::shared_ptr<OpenFile> file = (*source)->plainFile();
    auto store = std::make_shared<StoredText>((*source)->name(), keepOpen ? file : nullptr, std::move(spool));
    return FileReader(std::move(*source), std::move(store), options);
  }

  /// False if there is nothing more for now.
  llvm::Expected<bool> readBlock() {
    llvm::Expected<std::string_view> block = m_source->next();
    if (!block && !m_intake.hasSeenHeader()) return block.takeError();
    if (!block) {
      m_notices.push_back({Severity::Error, llvm::toString(block.takeError())});
      m_hasFailed = true;
      return false;
    }
    if (block->empty()) return false;
    const bool isBytecode = !std::exchange(m_hasBytes, true) && block->starts_with("ML\xefR");
    if (llvm::Error error = isBytecode ? convertBytecode(*block) : m_intake.append(*block)) return error;
    return true;
  }

  /// True if the end of what is there now has been reached for good, or for a plain file for now.
  bool isAtEnd() const { return isExhausted() || m_source->plainFile(); }
  bool isExhausted() const { return m_source->isExhausted() || m_hasFailed; }
  const ByteSource& source() const { return *m_source; }
  Intake& intake() { return m_intake; }
  const std::vector<Notice>& notices() const { return m_notices; }

  llvm::Expected<PlainIr> plainIr(std::uint64_t size) const {
    llvm::Expected<SourceTextPtr> text = m_store->read(0, size, Language::Mlir, 1);
    if (!text) return text.takeError();
    return findIr(*text);
  }

  /// For a file of a folder that has no header. It shows a whole module, after any number of passes.
  llvm::Expected<DumpPtr> asOneDump(std::uint64_t size, const std::string& stage) const {
    llvm::Expected<PlainIr> ir = plainIr(size);
    if (!ir) return ir.takeError();
    if (!ir->text) return failure("{0} holds no IR", m_source->name());
    const std::string_view text = ir->text->bytes();
    const auto& origins = ir->text->provenance().origins;
    return std::make_shared<const Dump>(Dump{.header = {.kind = HeaderKind::NoPass, .pass = stage},
                                             .store = m_store,
                                             .offset = ir->offset,
                                             .size = text.size(),
                                             .firstLine = origins.empty() ? 1 : origins[0].line,
                                             .hash = Dump::hashOf(text),
                                             .language = ir->text->language(),
                                             .isComplete = true});
  }

private:
  FileReader(std::unique_ptr<ByteSource> source, std::shared_ptr<StoredText> store, const OpenOptions& options)
      : m_source(std::move(source)), m_store(std::move(store)), m_intake(m_store, m_source->plainFile() != nullptr),
        m_options(&options) {}

  llvm::Error convertBytecode(std::string_view block) {
    if (!m_options->convertBytecode)
      return failure("{0} is MLIR bytecode; turn it into text with the compiler that wrote it", m_source->name());
    std::string bytecode;
    while (!block.empty() || (!isAtEnd() && !m_source->isStopped())) {
      bytecode += block;
      if (llvm::Error error = m_source->next().moveInto(block)) return error;
    }
    llvm::Expected<std::string> text = m_options->convertBytecode(bytecode);
    if (!text)
      return failure("cannot read the bytecode in {0}: {1}", m_source->name(), llvm::toString(text.takeError()));
    m_intake = Intake(m_store, false);
    return m_intake.append(*text);
  }

  std::unique_ptr<ByteSource> m_source;
  std::shared_ptr<StoredText> m_store;
  Intake m_intake;
  const OpenOptions* m_options;
  std::vector<Notice> m_notices;
  bool m_hasBytes = false;
  bool m_hasFailed = false;
};

} // namespace irscope
