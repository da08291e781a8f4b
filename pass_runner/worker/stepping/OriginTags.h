#pragma once

#include <mlir/IR/Operation.h>

namespace irscope {

/// Finds out which op a pass makes from which. Passes hand locations on from old ops to new ones, so each op's
/// location is replaced with its number. The true locations are lost.
class OriginTags {
public:
  /// Tags the ops before the pass. The first must enclose the others.
  explicit OriginTags(llvm::ArrayRef<mlir::Operation*> before);

  std::size_t size() const { return m_size; }
  /// Pairs of positions, in the ops given before and in those given now, one after the other.
  std::vector<std::int64_t> linksTo(llvm::ArrayRef<mlir::Operation*> after) const;

private:
  /// Folding strips constants of their locations, so they are known by what they hold as well.
  using Constant = std::tuple<mlir::Operation*, mlir::Attribute, mlir::Type>;
  static std::optional<Constant> asConstant(mlir::Operation* op);

  std::size_t m_size;
  llvm::DenseMap<Constant, std::int64_t> m_constants;
};

} // namespace irscope
