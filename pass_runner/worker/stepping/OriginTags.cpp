#include "pass_runner/worker/stepping/OriginTags.h"

#include <mlir/IR/Matchers.h>

namespace irscope {

OriginTags::OriginTags(llvm::ArrayRef<mlir::Operation*> before) : m_size(before.size()) {
  llvm::DenseMap<mlir::Operation*, std::size_t> positions;
  for (const auto [position, op] : llvm::enumerate(before)) {
    positions[op] = position;
    if (const std::optional<Constant> constant = asConstant(op)) m_constants[*constant] = std::int64_t(position);
  }
  const mlir::Location unknown = mlir::UnknownLoc::get(before.front()->getContext());
  before.front()->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
    // An op that the text leaves out, such as the body of linalg.matmul, counts as part of its parent.
    const auto position = positions.find(op);
    op->setLoc(position == positions.end()
                   ? op->getParentOp()->getLoc()
                   : mlir::OpaqueLoc::get(position->second, mlir::TypeID::get<mlir::Operation*>(), unknown));
    for (mlir::Region& region : op->getRegions())
      for (mlir::Block& block : region)
        for (mlir::BlockArgument argument : block.getArguments()) argument.setLoc(op->getLoc());
  });
}

std::optional<OriginTags::Constant> OriginTags::asConstant(mlir::Operation* op) {
  mlir::Attribute value;
  if (!mlir::matchPattern(op, mlir::m_Constant(&value))) return std::nullopt;
  return Constant{op, value, op->getResult(0).getType()};
}

std::vector<std::int64_t> OriginTags::linksTo(llvm::ArrayRef<mlir::Operation*> after) const {
  std::vector<std::int64_t> links;
  for (const auto [position, op] : llvm::enumerate(after)) {
    llvm::SmallSetVector<std::int64_t, 4> origins;
    op->getLoc()->walk([&](mlir::Location part) {
      if (const auto tag = mlir::dyn_cast<mlir::OpaqueLoc>(part); tag && tag.getUnderlyingLocation() < m_size)
        origins.insert(std::int64_t(tag.getUnderlyingLocation()));
      return mlir::WalkResult::advance();
    });
    if (const std::optional<Constant> constant = origins.empty() ? asConstant(op) : std::nullopt)
      if (const auto found = m_constants.find(*constant); found != m_constants.end()) origins.insert(found->second);
    for (const std::int64_t origin : origins) links.insert(links.end(), {origin, std::int64_t(position)});
  }
  return links;
}

} // namespace irscope
