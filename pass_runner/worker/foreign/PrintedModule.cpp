#include "pass_runner/worker/foreign/PrintedModule.h"

#include "ir_model/reader/Reader.h"

namespace irscope {

PrintedModule::PrintedModule(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream out(text);
  module.print(out, mlir::OpPrintingFlags().assumeVerified().elideLargeElementsAttrs().elideLargeResourceString());
  m_snapshot = readMlir(std::move(text));

  // The printer hides some upstream ops, such as implicit terminators, but no foreign one.
  constexpr std::string_view prefix = "VPURT.";
  m_runtimeOps.resize(m_snapshot->ops().size());
  auto next = m_snapshot->ops().begin();
  module.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
    if (!op->getName().getStringRef().starts_with(prefix)) return;
    next =
        std::find_if(next, m_snapshot->ops().end(), [&](OpId id) { return m_snapshot->name(id).starts_with(prefix); });
    if (next != m_snapshot->ops().end()) m_runtimeOps[indexOf(*next++)] = op;
  });
}

} // namespace irscope
