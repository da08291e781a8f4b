#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace irscope {

/// Bytes of one SourceText, from `begin` up to but not including `end`.
struct ByteRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::uint32_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool contains(std::uint32_t offset) const { return begin <= offset && offset < end; }
  bool operator==(const ByteRange&) const = default;
};

/// A place in the user's file. Both count from 1; the column counts bytes, as MLIR's does.
struct FilePosition {
  std::uint64_t line = 0;
  std::uint32_t column = 0;
};

/// Says that the text from `offset` on is the user's file from `line` on.
struct LineOrigin {
  std::uint32_t offset = 0;
  std::uint64_t line = 1;
};

enum class Language : std::uint8_t { Mlir, LlvmIr, MachineIr };

/// The UTF-8 text of one snapshot. Never changes, so any thread may read it. It is not null-terminated.
/// "Rows" count from 0 within this text; "lines" count from 1 in the user's file, which may be a log.
class SourceText {
public:
  /// Offsets are 32 bits wide.
  static constexpr std::uint64_t maxSize = 0xfff00000;

  struct Provenance {
    std::string name; ///< What messages call the file.
    Language language = Language::Mlir;
    std::vector<LineOrigin> origins; ///< Ascending. Empty if the text starts at line 1; several if it was composed.
  };

  /// `owner` keeps `bytes` alive. The caller has checked the size against maxSize.
  SourceText(std::string_view bytes, std::shared_ptr<const void> owner, Provenance provenance);
  static std::shared_ptr<const SourceText> fromString(std::string bytes, Provenance provenance);
  static std::shared_ptr<const SourceText> fromString(std::string bytes, std::string name = "<text>",
                                                      Language language = Language::Mlir);

  std::string_view bytes() const { return m_bytes; }
  std::string_view slice(ByteRange range) const { return {m_bytes.data() + range.begin, range.size()}; }
  /// The inverse of slice(); `part` must point into this text.
  ByteRange rangeOf(std::string_view part) const {
    const auto begin = static_cast<std::uint32_t>(part.data() - m_bytes.data());
    return {begin, static_cast<std::uint32_t>(begin + part.size())};
  }
  const std::string& name() const { return m_provenance.name; }
  Language language() const { return m_provenance.language; }
  const Provenance& provenance() const { return m_provenance; }

  // The first of these calls indexes the rows, in time linear in the text.
  std::uint32_t rowCount() const { return rowStarts().size(); }
  std::uint32_t rowStart(std::uint32_t index) const { return rowStarts()[index]; }
  std::uint32_t rowAt(std::uint32_t offset) const;
  /// Without the line break.
  ByteRange row(std::uint32_t index) const;
  FilePosition positionAt(std::uint32_t offset) const;

private:
  const std::vector<std::uint32_t>& rowStarts() const {
    if (!m_isIndexed.load(std::memory_order_acquire)) indexRows();
    return m_rowStarts;
  }
  void indexRows() const;

  std::string_view m_bytes;
  std::shared_ptr<const void> m_owner;
  Provenance m_provenance;
  mutable std::once_flag m_indexing;
  mutable std::atomic<bool> m_isIndexed = false; ///< Cheaper to test for each row than the flag above.
  mutable std::vector<std::uint32_t> m_rowStarts;
};

using SourceTextPtr = std::shared_ptr<const SourceText>;

} // namespace irscope
