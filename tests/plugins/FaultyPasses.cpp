// A pass plugin whose passes go wrong in the ways that real ones do. Each does so only where it meets the op that its
// option `on` names, so that there is something to reduce a case to.

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>
#include <mlir/Transforms/WalkPatternRewriteDriver.h>

#include <csignal>
#include <thread>

namespace irscope::test {

template <typename Derived>
struct TriggeredPass : mlir::PassWrapper<Derived, mlir::OperationPass<>> {
  TriggeredPass() = default;
  TriggeredPass(const TriggeredPass& other) : mlir::PassWrapper<Derived, mlir::OperationPass<>>(other) {}

  llvm::StringRef getArgument() const override { return Derived::argument; }
  llvm::StringRef getDescription() const override { return "Goes wrong on purpose"; }
  void runOnOperation() override {
    this->getOperation()->walk([this](mlir::Operation* op) {
      if (op->getName().getStringRef() == on && (feeder.empty() || isFed(op))) static_cast<Derived*>(this)->goWrong(op);
    });
  }
  bool isFed(mlir::Operation* op) const {
    return llvm::any_of(op->getOperands(), [this](mlir::Value value) {
      return value.getDefiningOp() && value.getDefiningOp()->getName().getStringRef() == feeder;
    });
  }

  mlir::Pass::Option<std::string> on{*this, "on", llvm::cl::desc("The op that sets it off"),
                                     llvm::cl::init("arith.mulf")};
  mlir::Pass::Option<std::string> feeder{*this, "fed-by",
                                         llvm::cl::desc("Only where an op of this name gives an operand")};
};

struct CrashPass : TriggeredPass<CrashPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CrashPass)
  static constexpr llvm::StringLiteral argument = "test-crash";
  void goWrong(mlir::Operation*) {
    llvm::errs() << "about to crash\n";
    std::raise(SIGSEGV);
    // LLVM's handler returns, to let a real fault happen again.
    std::raise(SIGSEGV);
  }
};

struct HangPass : TriggeredPass<HangPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HangPass)
  static constexpr llvm::StringLiteral argument = "test-hang";
  void goWrong(mlir::Operation*) {
    while (true) std::this_thread::sleep_for(std::chrono::seconds(1));
  }
};

struct FailPass : TriggeredPass<FailPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FailPass)
  static constexpr llvm::StringLiteral argument = "test-fail";
  void goWrong(mlir::Operation* op) {
    op->emitError("cannot handle this op");
    signalPassFailure();
  }
};

/// Right for the ops that commute, and wrong for the others.
struct SwapOperands : mlir::RewritePattern {
  explicit SwapOperands(mlir::MLIRContext* context) : RewritePattern(MatchAnyOpTypeTag(), 1, context) {}

  mlir::LogicalResult matchAndRewrite(mlir::Operation* op, mlir::PatternRewriter& rewriter) const override {
    if (op->getName().getDialectNamespace() != "arith" || op->getNumOperands() != 2) return mlir::failure();
    rewriter.modifyOpInPlace(op, [op] { op->setOperands({op->getOperand(1), op->getOperand(0)}); });
    return mlir::success();
  }
};

struct MiscompilePass : mlir::PassWrapper<MiscompilePass, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MiscompilePass)
  llvm::StringRef getArgument() const override { return "test-miscompile"; }
  llvm::StringRef getDescription() const override { return "Swaps the operands of all binary arith ops"; }
  void runOnOperation() override {
    mlir::RewritePatternSet patterns(&getContext());
    patterns.add<SwapOperands>(&getContext());
    mlir::walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

} // namespace irscope::test

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "FaultyPasses", "1", [] {
            using namespace irscope::test;
            mlir::PassRegistration<CrashPass>();
            mlir::PassRegistration<HangPass>();
            mlir::PassRegistration<FailPass>();
            mlir::PassRegistration<MiscompilePass>();
          }};
}
