#include "ir_model/npu/memory/BufferType.h"
#include "ir_model/npu/target/Target.h"
#include "ir_model/snapshot/OpQueries.h"
#include "ir_model/support/Failure.h"

#include <llvm/ADT/STLExtras.h>

namespace irscope::npu {
namespace {

struct Segment {
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

std::vector<Segment> split(std::int64_t size, std::int64_t count, std::int64_t alignment, bool uniform) {
  const std::int64_t units = llvm::divideCeil(size, alignment);
  std::vector<Segment> segments;
  std::int64_t offset = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    const std::int64_t share = uniform ? units / count + (index < units % count) : llvm::divideCeil(units, count);
    segments.push_back({offset, std::min(share * alignment, size - offset)});
    offset += segments.back().size;
  }
  return segments;
}

class Distribution {
public:
  Distribution(const Snapshot& snapshot, const Extents& shape, std::string_view parameters)
      : m_snapshot(snapshot), m_shape(shape), m_parameters(parameters) {}

  llvm::Expected<std::vector<Box>> pieces() {
    const auto tiles = parseInteger(entry("num_clusters").value_or(""));
    if (!tiles || *tiles < 1 || *tiles > maxUnits) return failure("its num_clusters is missing or out of range");
    m_pieces.assign(*tiles, {Extents(m_shape.size(), 0), m_shape});
    const std::string mode = unquoted(entry("mode").value_or(""));
    const auto has = [&](llvm::StringRef flag) { return llvm::StringRef(mode).contains(flag); };
    bool understood = has("DUPLICATED") || has("MULTICASTED") || mode == "NONE";
    if (entry("memory_shapes"))
      understood = takeListed("memory_shapes", &Box::shape) && takeListed("memory_offsets", &Box::offsets);
    else if (has("OVERLAPPED"))
      understood = overlap(has("SEGMENTED") ? "memory_num_tiles" : "num_tiles");
    else if (mode == "SEGMENTED")
      understood = segment();
    if (!understood) return failure("its {0} distribution cannot be worked out", mode);
    return std::move(m_pieces);
  }

private:
  std::optional<std::string_view> entry(std::string_view key) const {
    const auto value = findEntry(m_parameters, key);
    return value ? std::optional(resolveAlias(m_snapshot, *value)) : std::nullopt;
  }

  bool takeListed(std::string_view key, Extents Box::* field) {
    const auto lists = splitList(insideBrackets(entry(key).value_or("")).value_or(""));
    if (lists.size() != m_pieces.size()) return false;
    for (const auto [list, piece] : llvm::zip_equal(lists, m_pieces)) {
      const auto extents = parseExtents(list);
      if (!extents || extents->size() != m_shape.size()) return false;
      piece.*field = *extents;
    }
    return true;
  }

  /// The one axis that is split; the first if there is only one tile.
  std::optional<std::size_t> axisOf(std::string_view key) const {
    const auto counts = parseExtents(entry(key));
    if (!counts || counts->empty() || counts->size() != m_shape.size()) return std::nullopt;
    if (llvm::count_if(*counts, [](std::int64_t count) { return count > 1; }) > 1) return std::nullopt;
    return std::ranges::max_element(*counts) - counts->begin();
  }

  std::vector<Segment> splitAlong(std::size_t axis, std::int64_t size) const {
    const Extents alignments = parseExtents(entry("alignment")).value_or(Extents());
    const std::int64_t alignment = axis < alignments.size() ? std::max<std::int64_t>(alignments[axis], 1) : 1;
    return split(size, m_pieces.size(), alignment, entry("uniform_distributed_segments").has_value());
  }

  bool segment() {
    const auto axis = axisOf("num_tiles");
    if (!axis) return false;
    for (const auto [segment, piece] : llvm::zip_equal(splitAlong(*axis, m_shape[*axis]), m_pieces)) {
      piece.offsets[*axis] = segment.offset;
      piece.shape[*axis] = segment.size;
    }
    return true;
  }

  /// Each tile holds the rows, or columns, that its share of a sliding window's output needs.
  bool overlap(std::string_view axisKey) {
    const auto axis = axisOf(axisKey);
    const Extents kernel = parseExtents(entry("kernel")).value_or(Extents());
    const Extents strides = parseExtents(entry("strides")).value_or(Extents());
    if (!axis || kernel.size() != 2 || strides.size() != 2) return false;
    if (m_pieces.size() == 1) return true;
    if (*axis + 2 < m_shape.size() || m_shape.size() < 2) return false;
    const std::size_t spatial = *axis + 2 - m_shape.size();
    const std::string_view pads = insideBrackets(entry("pads").value_or("")).value_or("");
    const auto pad = [&](const char* side) {
      return std::clamp<std::int64_t>(parseInteger(findEntry(pads, side).value_or("")).value_or(0), 0, 1 << 20);
    };
    const std::int64_t before = pad(spatial == 0 ? "top" : "left");
    const std::int64_t padded = m_shape[*axis] + before + pad(spatial == 0 ? "bottom" : "right");
    if (strides[spatial] == 0 || padded < kernel[spatial]) return false;
    const std::int64_t outputs = (padded - kernel[spatial]) / strides[spatial] + 1;
    for (const auto [segment, piece] : llvm::zip_equal(splitAlong(*axis, outputs), m_pieces)) {
      const std::int64_t begin = segment.offset * strides[spatial] - before;
      const std::int64_t end =
          std::min(begin + (segment.size - 1) * strides[spatial] + kernel[spatial], m_shape[*axis]);
      piece.offsets[*axis] = std::max<std::int64_t>(begin, 0);
      piece.shape[*axis] = segment.size == 0 ? 0 : std::max<std::int64_t>(end - piece.offsets[*axis], 0);
    }
    return true;
  }

  const Snapshot& m_snapshot;
  const Extents& m_shape;
  std::string_view m_parameters;
  std::vector<Box> m_pieces;
};

} // namespace

llvm::Expected<std::vector<Box>> distribute(const Snapshot& snapshot, const Extents& shape,
                                            std::string_view parameters) {
  return Distribution(snapshot, shape, parameters).pieces();
}

} // namespace irscope::npu
