#pragma once

#include "ir_model/npu/memory/BufferType.h"
#include "ir_model/npu/memory/ByteSet.h"
#include "ir_model/npu/target/Target.h"

// The bytes that lie behind a type, counted from the buffer's address. Empty results mean "cannot be worked out".
namespace irscope::npu {

struct TileBytes {
  std::uint32_t tileStep = 0; ///< Above 0 for bytes in a later tile than the buffer's own.
  ByteSet bytes;
};
using Footprint = llvm::SmallVector<TileBytes, 1>;

/// All of one tile's piece.
std::optional<Footprint> footprintOf(const BufferType& type, const Box& piece, const Target& target,
                                     std::uint64_t firstBit = 0);

/// The elements of `part` that lie in the piece. Both are positions in the whole tensor.
std::optional<ByteSet> bytesOfPart(const BufferType& type, const Box& piece, const Box& part,
                                   std::uint64_t firstBit = 0);

/// What an allocation of the type takes in each tile.
std::uint64_t allocatedBytes(const BufferType& type, const Target& target);

/// What a swizzled buffer's address must be a multiple of.
std::uint64_t swizzleAlignment(std::uint32_t key, const Target& target);

/// One side, "src" or "dst", of a `dma_descriptor`, given without its brackets.
std::optional<Footprint> descriptorFootprint(std::string_view descriptor, const std::string& side);

} // namespace irscope::npu
