#pragma once

#include "ir_model/text/SourceText.h"
#include "pass_runner/client/process/ScratchFile.h"

#include <optional>
#include <span>

namespace irscope {

/// Bytes kept compressed in a temporary file. One thread may add while others get.
class BlobFile {
public:
  struct Blob {
    std::uint64_t offset = 0;
    std::uint32_t storedSize = 0;
    std::uint32_t size = 0;
  };

  llvm::Expected<Blob> add(std::string_view bytes);
  llvm::Expected<std::string> get(Blob blob) const;

  llvm::Expected<Blob> addNumbers(std::span<const std::int64_t> numbers);
  llvm::Expected<std::vector<std::int64_t>> getNumbers(Blob blob) const;

private:
  std::unique_ptr<ScratchFile> m_file; ///< Made by the first add().
};

enum class VersionId : std::uint32_t { None = 0xffffffff };

/// The text of a module as it changes, with a few dozen bytes of memory for each version. A version is a whole text, or
/// the one before it with one top-level op ("unit") replaced. One thread may add while others read.
class TextStore {
public:
  /// `unitBounds` holds the begin and the end of each unit.
  llvm::Expected<VersionId> addWhole(std::string_view text, std::span<const std::int64_t> unitBounds,
                                     SourceText::Provenance provenance);
  llvm::Expected<VersionId> addUnit(std::string_view text, std::uint32_t unit, SourceText::Provenance provenance);

  /// `input` holds the weights that the texts refer to.
  llvm::Expected<SourceTextPtr> text(VersionId id, const SourceText& input) const;

private:
  struct Version {
    BlobFile::Blob text;
    BlobFile::Blob unitBounds;
    std::optional<std::uint32_t> unit;
    SourceText::Provenance provenance;
  };

  VersionId append(Version version);
  llvm::Expected<std::string> compose(VersionId id) const;

  BlobFile m_blobs;
  mutable std::mutex m_mutex;
  std::vector<Version> m_versions;
  /// The two sides of a step, which its neighbours ask for again.
  mutable std::array<std::pair<VersionId, SourceTextPtr>, 2> m_recent{{{VersionId::None, {}}, {VersionId::None, {}}}};
};

} // namespace irscope
