#pragma once

#include <mlir/Dialect/Linalg/IR/Linalg.h>

namespace irscope::lowering {

/// An index that is `constant` plus a multiple of each loop counter, none of them negative.
struct LinearIndex {
  llvm::SmallVector<std::int64_t, 8> coefficients;
  std::int64_t constant = 0;
};

std::optional<LinearIndex> asLinearIndex(mlir::AffineExpr expression, unsigned loops);

/// Whether the op works on static tensors, each box of its loops reads a box of each input, and each point of its
/// parallel loops owns one element of each result. Only such ops can be cut into tiles or vectors.
bool isRegular(mlir::linalg::LinalgOp op);

/// Whether the op sums products of two tensors, as matrix products and convolutions do: the work of a DPU.
bool isContraction(mlir::linalg::LinalgOp op);

/// Whether the op costs nothing to repeat in each of its users: it only rearranges a tensor, or reads none.
bool isFreeToRepeat(mlir::linalg::LinalgOp op);

/// Whether the op's result depends on what the operand holds.
bool readsContents(mlir::linalg::LinalgOp op, mlir::OpOperand& operand);

/// The type in which memory holds an element: `index` takes 64 bits, and other integers a power of two bytes, as they
/// do in kernels compiled by LLVM. Null for a type without a known size.
mlir::Type storageType(mlir::Type element);
std::int64_t elementBytes(mlir::Type element);
std::int64_t storageBytes(mlir::ShapedType type);

} // namespace irscope::lowering
