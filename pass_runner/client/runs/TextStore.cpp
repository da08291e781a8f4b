#include "pass_runner/client/runs/TextStore.h"

#include "ir_model/support/Failure.h"
#include "ir_model/support/Ids.h"
#include "pass_runner/protocol/Weights.h"

#include <llvm/Support/Compression.h>

namespace irscope {
namespace zstd = llvm::compression::zstd;

/// Below this size, setting up the compressor costs more than it saves.
constexpr std::size_t minCompressed = 4096;

llvm::Expected<BlobFile::Blob> BlobFile::add(std::string_view bytes) {
  if (!m_file)
    if (llvm::Error error = ScratchFile::create().moveInto(m_file)) return error;
  llvm::SmallVector<std::uint8_t, 0> compressed;
  if (bytes.size() >= minCompressed)
    zstd::compress(llvm::arrayRefFromStringRef(bytes), compressed, zstd::BestSpeedCompression);
  const std::string_view stored =
      bytes.size() >= minCompressed ? std::string_view(llvm::toStringRef(compressed)) : bytes;
  llvm::Expected<std::uint64_t> offset = m_file->append(stored);
  if (!offset) return offset.takeError();
  return Blob{*offset, static_cast<std::uint32_t>(stored.size()), static_cast<std::uint32_t>(bytes.size())};
}

llvm::Expected<std::string> BlobFile::get(Blob blob) const {
  std::string stored = m_file->read(blob.offset, blob.storedSize);
  if (stored.size() != blob.storedSize) return failure("cannot read a step back from its temporary file");
  if (blob.size < minCompressed) return stored;
  std::string bytes(blob.size, '\0');
  std::size_t size = blob.size;
  if (llvm::Error error =
          zstd::decompress(llvm::arrayRefFromStringRef(stored), reinterpret_cast<std::uint8_t*>(bytes.data()), size))
    return error;
  return bytes;
}

llvm::Expected<BlobFile::Blob> BlobFile::addNumbers(std::span<const std::int64_t> numbers) {
  return add({reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
}

llvm::Expected<std::vector<std::int64_t>> BlobFile::getNumbers(Blob blob) const {
  llvm::Expected<std::string> bytes = get(blob);
  if (!bytes) return bytes.takeError();
  std::vector<std::int64_t> numbers(bytes->size() / sizeof(std::int64_t));
  std::ranges::copy(*bytes, reinterpret_cast<char*>(numbers.data()));
  return numbers;
}

llvm::Expected<VersionId> TextStore::addWhole(std::string_view text, std::span<const std::int64_t> unitBounds,
                                              SourceText::Provenance provenance) {
  Version version{.provenance = std::move(provenance)};
  if (llvm::Error error = m_blobs.add(text).moveInto(version.text)) return error;
  if (llvm::Error error = m_blobs.addNumbers(unitBounds).moveInto(version.unitBounds)) return error;
  return append(std::move(version));
}

llvm::Expected<VersionId> TextStore::addUnit(std::string_view text, std::uint32_t unit,
                                             SourceText::Provenance provenance) {
  Version version{.unit = unit, .provenance = std::move(provenance)};
  if (llvm::Error error = m_blobs.add(text).moveInto(version.text)) return error;
  return append(std::move(version));
}

VersionId TextStore::append(Version version) {
  const std::lock_guard lock(m_mutex);
  m_versions.push_back(std::move(version));
  return idAt<VersionId>(m_versions.size() - 1);
}

llvm::Expected<SourceTextPtr> TextStore::text(VersionId id, const SourceText& input) const {
  std::unique_lock lock(m_mutex);
  if (m_recent[1].first == id) std::swap(m_recent[0], m_recent[1]);
  if (m_recent[0].first == id) return m_recent[0].second;
  SourceText::Provenance provenance = m_versions[indexOf(id)].provenance;
  lock.unlock();

  llvm::Expected<std::string> bytes = compose(id);
  if (!bytes) return bytes.takeError();
  *bytes = withWeights(std::move(*bytes), input.bytes());
  if (bytes->size() > SourceText::maxSize) return failure("the module is larger than 4 GB");
  SourceTextPtr source = SourceText::fromString(std::move(*bytes), std::move(provenance));
  lock.lock();
  m_recent[1] = std::exchange(m_recent[0], {id, source});
  return source;
}

llvm::Expected<std::string> TextStore::compose(VersionId id) const {
  std::map<std::uint32_t, BlobFile::Blob> newestUnits;
  std::unique_lock lock(m_mutex);
  auto version = m_versions.begin() + indexOf(id);
  for (; version->unit; --version) newestUnits.try_emplace(*version->unit, version->text);
  const Version whole = *version;
  lock.unlock();

  llvm::Expected<std::string> base = m_blobs.get(whole.text);
  if (!base || newestUnits.empty()) return base;
  llvm::Expected<std::vector<std::int64_t>> bounds = m_blobs.getNumbers(whole.unitBounds);
  if (!bounds) return bounds.takeError();

  std::string composed;
  composed.reserve(base->size());
  std::size_t copied = 0;
  for (const auto& [unit, blob] : newestUnits) {
    llvm::Expected<std::string> replacement = m_blobs.get(blob);
    if (!replacement) return replacement.takeError();
    const std::size_t begin = std::size_t{2} * unit;
    composed.append(*base, copied, (*bounds)[begin] - copied).append(*replacement);
    copied = (*bounds)[begin + 1];
  }
  return std::move(composed.append(*base, copied));
}

} // namespace irscope
