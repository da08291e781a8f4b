#include "ir_model/npu/memory/Footprint.h"

#include "ir_model/syntax/Fragments.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace irscope::npu {
namespace {

/// The tiles' memories lie this far apart in the address space that DMAs see.
constexpr std::uint64_t tilePitchBits = std::uint64_t{8} << 21;

using Repeats = llvm::SmallVector<ByteSet::Repeat, 5>;

/// Without a target, the smaller of the units in use: it finds less, but nothing false.
std::uint64_t swizzleUnit(const Target& target) { return target.swizzleUnit.value_or(512); }

Repeats repeatsOf(const Extents& shape, const Extents& strides, std::uint64_t elementBits) {
  Repeats repeats;
  for (const auto [size, stride] : llvm::zip_equal(shape, strides))
    repeats.push_back({std::uint64_t(size), stride * elementBits});
  return repeats;
}

std::uint64_t sparseBytes(const BufferType& type, const Box& piece) {
  const llvm::ArrayRef all = type.sparseChannelBytes;
  const auto channels = all.drop_front(std::min<std::size_t>(piece.offsets[type.sparseAxis], all.size()))
                            .take_front(piece.shape[type.sparseAxis]);
  return std::reduce(channels.begin(), channels.end());
}

bool stepsAcrossTiles(const BufferType& type, ByteSet::Repeat repeat, const Target& target) {
  return type.space == Space::Cmx && target.dmaChannels != false && target.cmxBytes.value_or(0) * 8 <= tilePitchBits &&
         repeat.count > 1 && repeat.count <= maxUnits && repeat.strideBits >= tilePitchBits &&
         repeat.strideBits < maxUnits * tilePitchBits;
}

} // namespace

std::optional<Footprint> footprintOf(const BufferType& type, const Box& piece, const Target& target,
                                     std::uint64_t firstBit) {
  Repeats repeats = repeatsOf(piece.shape, type.stridesOf(piece), type.elementBits);
  ByteSet::Repeat acrossTiles;
  if (const auto found = llvm::find_if(repeats, [&](auto repeat) { return stepsAcrossTiles(type, repeat, target); });
      found != repeats.end())
    std::swap(acrossTiles, *found);

  std::optional<ByteSet> bytes = type.sparseChannelBytes.empty() ? ByteSet::strided(firstBit, type.elementBits, repeats)
                                                                 : ByteSet({0, sparseBytes(type, piece)});
  if (!bytes) return std::nullopt;
  if (type.swizzlingKey > 0 && bytes->isContiguous())
    bytes = ByteSet({0, llvm::alignTo(bytes->hull().end, swizzleUnit(target))});
  Footprint footprint;
  for (std::uint64_t index = 0; index < acrossTiles.count; ++index) {
    const std::uint64_t step = index * acrossTiles.strideBits;
    footprint.push_back({std::uint32_t(step / tilePitchBits), bytes->shifted(step % tilePitchBits / 8)});
  }
  return footprint;
}

std::optional<ByteSet> bytesOfPart(const BufferType& type, const Box& piece, const Box& part, std::uint64_t firstBit) {
  if (part.shape.size() != piece.shape.size()) return std::nullopt;
  const std::optional<Box> common = piece.intersect(part);
  if (!common) return ByteSet();
  const Repeats repeats = repeatsOf(common->shape, type.stridesOf(piece), type.elementBits);
  for (const auto [axis, repeat] : llvm::enumerate(repeats))
    firstBit = llvm::SaturatingMultiplyAdd<std::uint64_t>(common->offsets[axis] - piece.offsets[axis],
                                                          repeat.strideBits, firstBit);
  return ByteSet::strided(firstBit, type.elementBits, repeats);
}

std::uint64_t allocatedBytes(const BufferType& type, const Target& target) {
  if (type.allocSize) return *type.allocSize;
  std::uint64_t bits = type.shape.empty() ? type.elementBits : 0;
  for (const Box& piece : type.pieces) {
    if (!type.sparseChannelBytes.empty()) {
      bits = std::max(bits, 8 * sparseBytes(type, piece));
      continue;
    }
    for (const auto [count, stride] : repeatsOf(piece.shape, type.stridesOf(piece), type.elementBits))
      bits = std::max(bits, std::min(llvm::SaturatingMultiply(count, stride), ByteSet::maxAddress));
  }
  return llvm::alignTo(llvm::divideCeil(bits, 8), type.swizzlingKey > 0 ? swizzleUnit(target) : 1);
}

std::uint64_t swizzleAlignment(std::uint32_t key, const Target& target) { return swizzleUnit(target) << key; }

std::optional<Footprint> descriptorFootprint(std::string_view descriptor, const std::string& side) {
  bool readable = true;
  const auto bits = [&](const std::string& key) {
    const auto value = parseInteger(findEntry(descriptor, key).value_or(""));
    readable = readable && value && *value >= 0 && *value <= 0xffffffff;
    return readable ? std::uint64_t(*value) * 8 : 0;
  };
  const ByteSet::Repeat planes{std::max<std::uint64_t>(bits("numPlanes") / 8, 1), bits(side + "PlaneStride")};
  const std::uint64_t length = bits("len");
  const std::uint64_t stride = bits(side + "Stride");
  std::uint64_t width = bits(side + "Width");
  if (!readable) return std::nullopt;
  if (length == 0) return Footprint();
  if (width == 0 || width > length) width = length;
  const auto whole = ByteSet::strided(0, width, {{length / width, stride}, planes});
  const auto rest = ByteSet::strided(llvm::SaturatingMultiply(length / width, stride), length % width, planes);
  if (!whole || !rest) return std::nullopt;
  return Footprint{{0, *whole}, {0, *rest}};
}

} // namespace irscope::npu
