#pragma once

#include "ir_model/snapshot/Snapshot.h"

#include <llvm/Support/Error.h>

namespace irscope::npu {

/// One number for each dimension, in logical order. None is negative.
using Extents = llvm::SmallVector<std::int64_t, 5>;

/// A block of elements.
struct Box {
  Extents offsets;
  Extents shape;

  /// Empty where the two do not meet. They have the same rank.
  std::optional<Box> intersect(const Box& other) const;
  /// What is left of this box outside `hole`, as disjoint boxes.
  llvm::SmallVector<Box, 2> subtract(const Box& hole) const;
};

/// A block of a tile's buffer that another tile writes.
struct Halo {
  Box box;
  std::uint32_t tile = 0;
};

enum class Space : std::uint8_t { Ddr, Cmx, Register };

/// What a memref, `DistributedBuffer` or `ITIBuffer` type says about memory.
struct BufferType {
  Extents shape;
  Extents strides; ///< In elements.
  Extents order;   ///< The dimensions, outermost first.
  std::uint64_t elementBits = 0;
  std::optional<std::uint64_t> offset = 0; ///< Of a `strided<>` layout, in elements. Empty if dynamic.
  Space space = Space::Ddr;
  std::optional<std::uint32_t> tile;
  std::uint32_t swizzlingKey = 0;
  std::optional<std::uint64_t> allocSize;
  std::vector<std::uint64_t> sparseChannelBytes; ///< For sparse weights, along `sparseAxis`.
  std::size_t sparseAxis = 0;
  bool isDistributed = false;
  std::vector<Box> pieces;        ///< What each tile holds of the tensor. One piece unless distributed.
  std::vector<Halo> inwardHalos;  ///< In this buffer.
  std::vector<Halo> outwardHalos; ///< In the buffers of other tiles.

  /// The strides within one tile's piece.
  Extents stridesOf(const Box& piece) const;
  /// Of the whole tensor, without gaps.
  std::uint64_t logicalBytes() const;
};

/// True for the types above and for those that bundle them, whether or not they can be parsed.
bool isBufferType(const Snapshot& snapshot, std::string_view text);

/// `text` lies in the snapshot. The error is a phrase such as "its shape is dynamic".
llvm::Expected<BufferType> parseBufferType(const Snapshot& snapshot, std::string_view text);

/// Reads "[1, 2]", where no number is negative or absurdly large.
std::optional<Extents> parseExtents(std::optional<std::string_view> text);

/// Splits the tensor by a `DistributedBuffer`'s parameters, given without their braces.
llvm::Expected<std::vector<Box>> distribute(const Snapshot& snapshot, const Extents& shape,
                                            std::string_view parameters);

} // namespace irscope::npu
