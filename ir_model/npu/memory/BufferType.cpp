#include "ir_model/npu/memory/BufferType.h"

#include "ir_model/npu/target/Target.h"
#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/support/Failure.h"
#include "ir_model/syntax/Lexer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

#include <numeric>

namespace irscope::npu {
namespace {

/// No extent, stride or element count is larger, so the product of two that fit a tensor cannot overflow in bits.
constexpr std::int64_t maxExtent = std::int64_t{1} << 44;
constexpr std::int64_t maxSparseChannels = 1 << 20;
constexpr std::size_t maxRank = 64;

std::optional<std::uint64_t> scalarBits(llvm::StringRef name) {
  if (name == "index") return 64;
  if (name == "tf32") return 32;
  std::uint64_t bits = 0;
  if (name.drop_while(llvm::isAlpha).consumeInteger(10, bits) || bits == 0 || bits > 1024) return std::nullopt;
  return bits;
}

/// Quantized and quantile types give their storage type first.
std::optional<std::uint64_t> elementBits(const Snapshot& snapshot, std::string_view text) {
  std::uint64_t factor = 1;
  for (int depth = 0; depth < 4; ++depth) {
    text = resolveAlias(snapshot, text);
    const Token first = Lexer(text).next();
    if (first.text == "complex") {
      factor = 2;
    } else if (first.kind == TokenKind::Word && first.text != "quantile") {
      const auto bits = scalarBits(first.text);
      return bits ? std::optional(*bits * factor) : std::nullopt;
    } else if (!llvm::StringRef(first.text).contains_insensitive("quant")) {
      break;
    }
    text = insideBrackets(text).value_or("");
    if (const Token inner = Lexer(text).next(); resolveAlias(snapshot, inner.text) != inner.text) text = inner.text;
  }
  return std::nullopt;
}

llvm::Error parseShape(const Snapshot& snapshot, llvm::StringRef text, BufferType& type) {
  std::uint64_t elements = 1;
  for (std::uint64_t size = 0; !text.consumeInteger(10, size);
       text = text.ltrim().drop_while([](char c) { return c == 'x'; }).ltrim()) {
    elements = llvm::SaturatingMultiply(elements, std::max<std::uint64_t>(size, 1));
    if (elements > maxExtent || type.shape.size() == maxRank) return failure("it is too large");
    type.shape.push_back(size);
  }
  if (text.starts_with("?") || text.starts_with("*")) return failure("its shape is dynamic");
  const auto bits = elementBits(snapshot, text);
  if (!bits) return failure("the size of '{0}' is unknown", text.take_front(60));
  type.elementBits = *bits;
  type.order.resize(type.shape.size());
  std::iota(type.order.begin(), type.order.end(), 0);
  return llvm::Error::success();
}

llvm::Error parseOrder(std::string_view map, BufferType& type) {
  const auto sides = splitList(insideBrackets(map).value_or(""), "->");
  Extents order;
  if (sides.size() == 2) {
    const auto dimensions = splitList(insideBrackets(sides[0]).value_or(""));
    for (const std::string_view result : splitList(insideBrackets(sides[1]).value_or("")))
      order.push_back(llvm::find(dimensions, result) - dimensions.begin());
  }
  if (!std::ranges::is_permutation(order, type.order))
    return failure("its layout is not a permutation of its dimensions");
  type.order = order;
  return llvm::Error::success();
}

llvm::Error parseStrides(std::string_view list, BufferType& type) {
  const auto strides = parseExtents(list);
  if (!strides || strides->size() != type.shape.size())
    return failure("its strides are dynamic or do not fit its shape");
  type.strides = *strides;
  return llvm::Error::success();
}

/// Reads `dense<[1, 2]>`, `dense<1>` or `dense<"0x...">` of 64-bit integers.
std::optional<Extents> parseCounts(std::string_view text, std::size_t size) {
  if (!text.starts_with("dense<")) return std::nullopt;
  const std::string_view data = insideBrackets(text).value_or("");
  Extents counts;
  if (std::string bytes; data.starts_with("\"0x") && llvm::tryGetFromHex(unquoted(data).substr(2), bytes)) {
    for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8)
      counts.push_back(llvm::support::endian::read64le(&bytes[at]));
  } else if (const auto splat = parseInteger(data)) {
    counts.push_back(*splat);
  } else {
    counts = parseExtents(data).value_or(Extents());
  }
  if (counts.size() == 1) counts.resize(size, counts.front());
  const bool valid =
      counts.size() == size && llvm::all_of(counts, [](std::int64_t n) { return n >= 0 && n < 1 << 30; });
  return valid ? std::optional(counts) : std::nullopt;
}

llvm::Error parseSparsity(const Snapshot& snapshot, std::string_view parameters, BufferType& type) {
  const auto axis = parseInteger(findEntry(parameters, "axis").value_or("0"));
  const auto alignment = parseInteger(findEntry(parameters, "alignment").value_or("1"));
  std::optional<Extents> counts;
  if (axis && std::size_t(*axis) < type.shape.size() && type.shape[*axis] <= maxSparseChannels)
    counts = parseCounts(resolveAlias(snapshot, findEntry(parameters, "numElems").value_or("")), type.shape[*axis]);
  if (!counts || !alignment || *alignment < 1 || *alignment > 1 << 20)
    return failure("the element counts of its sparse weights are elided or unreadable");
  type.sparseAxis = *axis;
  for (const std::int64_t count : *counts)
    type.sparseChannelBytes.push_back(llvm::alignTo(llvm::divideCeil(count * type.elementBits, 8), *alignment));
  return llvm::Error::success();
}

llvm::Error parseLayoutEntry(const Snapshot& snapshot, DictionaryEntry entry, BufferType& type) {
  const std::string_view value = resolveAlias(snapshot, entry.value);
  if (entry.key == "order") return parseOrder(value, type);
  if (entry.key == "strides") return parseStrides(value, type);
  if (entry.key == "sparsityCompression" || entry.key == "compressionScheme")
    return parseSparsity(snapshot, insideBrackets(value).value_or(""), type);
  if (entry.key == "allocSize") {
    const auto size = parseInteger(value);
    if (!size || *size < 0 || *size > maxExtent) return failure("its allocSize is unreadable");
    type.allocSize = *size;
  }
  if (entry.key == "swizzlingScheme")
    type.swizzlingKey = std::clamp<std::int64_t>(
        parseInteger(findEntry(insideBrackets(value).value_or(""), "key").value_or("")).value_or(0), 0, 16);
  return llvm::Error::success();
}

llvm::Error parseHalos(const Snapshot& snapshot, std::string_view list, bool outward, BufferType& type) {
  for (const std::string_view halo : splitList(insideBrackets(resolveAlias(snapshot, list)).value_or(""))) {
    const std::string_view parameters = insideBrackets(resolveAlias(snapshot, halo)).value_or("");
    const auto shape = parseExtents(findEntry(parameters, "shape"));
    const auto offsets = parseExtents(findEntry(parameters, "offset"));
    const auto tile = parseInteger(findEntry(parameters, "cluster_id").value_or(""));
    if (!shape || !offsets || !tile || std::uint64_t(*tile) >= maxUnits || shape->size() != type.shape.size() ||
        offsets->size() != type.shape.size())
      return failure("one of its halo regions is unreadable");
    (outward ? type.outwardHalos : type.inwardHalos).push_back({{*offsets, *shape}, std::uint32_t(*tile)});
  }
  return llvm::Error::success();
}

llvm::Error parseOutwardHalos(const Snapshot& snapshot, std::string_view list, BufferType& type) {
  for (const std::string_view halo : splitList(insideBrackets(list).value_or(""))) {
    const std::string_view parameters = insideBrackets(resolveAlias(snapshot, halo)).value_or("");
    if (llvm::Error error = parseHalos(snapshot, findEntry(parameters, "inwardHaloRegions").value_or(""), true, type))
      return error;
  }
  return llvm::Error::success();
}

void parseSpace(llvm::StringRef text, BufferType& type) {
  if (text.contains_insensitive("CMX")) type.space = Space::Cmx;
  if (text.contains("Register")) type.space = Space::Register;
  if (!text.starts_with("[")) return;
  const auto parts = splitList(insideBrackets(text).value_or(""));
  if (const auto tile = parseInteger(parts.empty() ? "" : parts.back()); tile && std::uint64_t(*tile) < maxUnits)
    type.tile = *tile;
}

/// Takes one of the parameters after the shape.
llvm::Error parseParameter(const Snapshot& snapshot, std::string_view text, BufferType& type) {
  const std::string_view inside = insideBrackets(text).value_or("");
  if (text.starts_with("affine_map")) return parseOrder(text, type);
  if (text.starts_with("inwardHaloRegions")) return parseHalos(snapshot, text, false, type);
  if (text.starts_with("outwardHaloRegions")) return parseOutwardHalos(snapshot, text, type);
  if (text.starts_with("strided")) {
    const auto parts = splitList(inside);
    const auto offset = parts.size() > 1 ? parseInteger(llvm::StringRef(parts[1]).split(':').second) : 0;
    type.offset = offset && *offset >= 0 && *offset <= maxExtent ? std::optional<std::uint64_t>(*offset) : std::nullopt;
    return parseStrides(parts.empty() ? "" : parts.front(), type);
  }
  if (type.isDistributed && findEntry(inside, "mode"))
    return distribute(snapshot, type.shape, inside).moveInto(type.pieces);
  if (text.starts_with("#VPUIP.SparsityCompression") || text.starts_with("#VPUIP.CompressionScheme"))
    return parseSparsity(snapshot, inside, type);
  if (text.starts_with('{') || text.starts_with("#VPUIP.MemRefAttr")) {
    for (const DictionaryEntry entry : dictionaryEntries(inside))
      if (llvm::Error error = parseLayoutEntry(snapshot, entry, type)) return error;
    return llvm::Error::success();
  }
  if (text.starts_with('#') && inside.empty() && text.find('.') == std::string_view::npos)
    return failure("the alias {0} in its type is not defined", text);
  parseSpace(text, type);
  return llvm::Error::success();
}

} // namespace

std::optional<Box> Box::intersect(const Box& other) const {
  Box common = *this;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    common.offsets[axis] = std::max(offsets[axis], other.offsets[axis]);
    common.shape[axis] =
        std::min(offsets[axis] + shape[axis], other.offsets[axis] + other.shape[axis]) - common.offsets[axis];
    if (common.shape[axis] <= 0) return std::nullopt;
  }
  return common;
}

llvm::SmallVector<Box, 2> Box::subtract(const Box& hole) const {
  const std::optional<Box> common = intersect(hole);
  if (!common) return {*this};
  llvm::SmallVector<Box, 2> parts;
  Box rest = *this;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto keep = [&](std::int64_t begin, std::int64_t end) {
      rest.offsets[axis] = begin;
      rest.shape[axis] = end - begin;
      return begin < end;
    };
    const std::int64_t holeEnd = common->offsets[axis] + common->shape[axis];
    if (keep(offsets[axis], common->offsets[axis])) parts.push_back(rest);
    if (keep(holeEnd, offsets[axis] + shape[axis])) parts.push_back(rest);
    keep(common->offsets[axis], holeEnd);
  }
  return parts;
}

Extents BufferType::stridesOf(const Box& piece) const {
  Extents scaled = strides;
  for (std::size_t inner = 0; inner < order.size(); ++inner) {
    const std::int64_t axis = order[inner];
    if (piece.shape[axis] >= shape[axis]) continue;
    for (std::size_t outer = 0; outer < inner; ++outer)
      scaled[order[outer]] =
          static_cast<std::int64_t>(__int128_t{scaled[order[outer]]} * piece.shape[axis] / shape[axis]);
  }
  return scaled;
}

std::uint64_t BufferType::logicalBytes() const {
  if (!sparseChannelBytes.empty()) return std::reduce(sparseChannelBytes.begin(), sparseChannelBytes.end());
  return llvm::divideCeil(std::accumulate(shape.begin(), shape.end(), elementBits, std::multiplies()), 8);
}

std::optional<Extents> parseExtents(std::optional<std::string_view> text) {
  const auto numbers = parseIntegers(text.value_or(""));
  if (!numbers || llvm::any_of(*numbers, [](std::int64_t n) { return n < 0 || n > maxExtent; })) return std::nullopt;
  return Extents(numbers->begin(), numbers->end());
}

bool isBufferType(const Snapshot& snapshot, std::string_view text) {
  const std::string_view name = Lexer(resolveAlias(snapshot, text)).next().text;
  return name == "memref" || (name.starts_with("!VPUIP.") && name.ends_with("Buffer"));
}

llvm::Expected<BufferType> parseBufferType(const Snapshot& snapshot, std::string_view text) {
  text = resolveAlias(snapshot, text);
  const std::string_view name = Lexer(text).next().text;
  BufferType type{.isDistributed = name == "!VPUIP.DistributedBuffer"};
  const auto parameters = splitList(insideBrackets(text).value_or(""));
  if ((name != "memref" && name != "!VPUIP.ITIBuffer" && !type.isDistributed) || parameters.empty())
    return name.empty() ? failure("its type is not shown") : failure("the type {0} is not modelled", name);
  if (llvm::Error error = parseShape(snapshot, parameters.front(), type)) return error;
  for (const std::string_view parameter : llvm::drop_begin(parameters))
    if (llvm::Error error = parseParameter(snapshot, resolveAlias(snapshot, parameter), type)) return error;

  if (type.strides.empty()) {
    type.strides.resize(type.shape.size());
    std::int64_t stride = 1;
    for (const std::int64_t axis : llvm::reverse(type.order))
      type.strides[axis] = std::exchange(stride, stride * type.shape[axis]);
  }
  if (type.isDistributed && type.pieces.empty()) return failure("its type does not say how it is distributed");
  if (type.pieces.empty()) type.pieces.push_back({Extents(type.shape.size(), 0), type.shape});
  return type;
}

} // namespace irscope::npu
