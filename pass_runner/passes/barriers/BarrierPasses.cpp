#include "pass_runner/passes/barriers/BarrierPasses.h"

#include "ir_model/npu/planning/BarrierPlan.h"
#include "ir_model/syntax/Lexer.h"
#include "pass_runner/worker/foreign/ForeignOps.h"
#include "pass_runner/worker/foreign/NpuOps.h"
#include "pass_runner/worker/foreign/PrintedModule.h"

#include <mlir/Pass/Pass.h>

namespace irscope {
namespace {

/// What a barrier's declaration says between its id and its type, such as "<{isFinalBarrier}>".
std::string attributesOf(mlir::Operation* declaration) {
  const std::string text = foreignText(declaration);
  Lexer lexer(text);
  if (Lexer id = lexer; id.accept("<") && id.next().kind == TokenKind::Number && id.accept(">")) lexer = id;
  return llvm::StringRef(lexer.rest()).rsplit("->").first.trim().str();
}

std::string attributesOf(const npu::Barrier& barrier) {
  if (barrier.isFinal) return "<{isFinalBarrier}>";
  return barrier.isStart ? "<{isStartBarrier}>" : "";
}

/// Gives a schedule's ops the barriers of a plan, and touches only those that the plan changes.
class PlanWriter {
public:
  PlanWriter(const PrintedModule& printed, const npu::Schedule& schedule, const npu::BarrierPlan& plan)
      : m_printed(printed), m_schedule(schedule), m_plan(plan) {}

  mlir::LogicalResult write() {
    declareBarriers();
    for (const auto [before, after] : llvm::zip(m_schedule.tasks, m_plan.tasks)) {
      if (stemFrom(after.waits, before.waits) && stemFrom(after.updates, before.updates)) continue;
      if (mlir::failed(
              vpu::setTaskBarriers(m_printed.runtimeOp(after.op), valuesOf(after.waits), valuesOf(after.updates))))
        return mlir::failure();
    }
    return eraseOldDeclarations();
  }

private:
  /// The order of the declarations is the order in which barriers take turns at an id.
  void declareBarriers() {
    mlir::Operation* firstTask = m_printed.runtimeOp(m_schedule.tasks.front().op);
    mlir::OpBuilder builder = mlir::OpBuilder::atBlockBegin(firstTask->getBlock());
    if (!m_schedule.barriers.empty() && m_schedule.barriers.front().op < m_schedule.tasks.front().op)
      builder.setInsertionPoint(m_printed.runtimeOp(m_schedule.barriers.front().op));

    for (const npu::Barrier& barrier : m_plan.barriers) {
      mlir::Operation* declaration = declare(barrier, builder);
      builder.setInsertionPointAfter(declaration);
      m_declarations.push_back(declaration);
    }
  }

  mlir::Operation* declare(const npu::Barrier& barrier, mlir::OpBuilder& builder) const {
    mlir::Operation* old = m_printed.runtimeOp(barrier.op);
    if (!old) {
      const mlir::Location location = barrier.producers.empty()
                                          ? builder.getUnknownLoc()
                                          : m_printed.runtimeOp(m_plan.task(barrier.producers.front()).op)->getLoc();
      return vpu::declareBarrier(builder, location, barrier.physicalId, attributesOf(barrier)).getDefiningOp();
    }
    const npu::Barrier& was = m_schedule.barrier(m_schedule.barrierAt(barrier.op));
    const bool sameRole = was.isFinal == barrier.isFinal && was.isStart == barrier.isStart;
    if (sameRole && was.physicalId == barrier.physicalId) {
      old->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
      return old;
    }
    const mlir::Value replacement = vpu::declareBarrier(builder, old->getLoc(), barrier.physicalId,
                                                        sameRole ? attributesOf(old) : attributesOf(barrier));
    old->getResult(0).replaceAllUsesWith(replacement);
    return replacement.getDefiningOp();
  }

  bool stemFrom(llvm::ArrayRef<npu::BarrierId> planned, llvm::ArrayRef<npu::BarrierId> written) const {
    return llvm::equal(planned, written, [&](npu::BarrierId after, npu::BarrierId before) {
      return m_plan.barrier(after).op == m_schedule.barrier(before).op;
    });
  }

  llvm::SmallVector<mlir::Value> valuesOf(llvm::ArrayRef<npu::BarrierId> barriers) const {
    llvm::SmallVector<mlir::Value> values;
    for (const npu::BarrierId barrier : barriers) values.push_back(m_declarations[indexOf(barrier)]->getResult(0));
    return values;
  }

  mlir::LogicalResult eraseOldDeclarations() const {
    const llvm::DenseSet<mlir::Operation*> kept(m_declarations.begin(), m_declarations.end());
    for (const npu::Barrier& barrier : m_schedule.barriers) {
      mlir::Operation* old = m_printed.runtimeOp(barrier.op);
      if (kept.contains(old)) continue;
      for (mlir::Operation* user : llvm::to_vector(old->getUsers())) {
        if (mlir::failed(setForeignClause(user, "enqueueTarget", {}, {}))) return mlir::failure();
        mlir::emitRemark(user->getLoc(), "this task's enqueueTarget went with the barrier that it named");
      }
      if (!old->use_empty()) return old->emitOpError("is used by something other than a task's clauses");
      old->erase();
    }
    return mlir::success();
  }

  const PrintedModule& m_printed;
  const npu::Schedule& m_schedule;
  const npu::BarrierPlan& m_plan;
  std::vector<mlir::Operation*> m_declarations;
};

std::string figuresOf(const npu::TaskGraph& graph) {
  std::size_t waits = 0;
  for (const npu::Task& task : graph.tasks) waits += task.waits.size();
  return llvm::formatv("{0} barriers and {1} waits", graph.barriers.size(), waits);
}

/// Reads each schedule of the module, asks `Derived::plan` for its barriers, and writes them.
template <typename Derived>
class BarrierPass : public mlir::PassWrapper<Derived, mlir::OperationPass<mlir::ModuleOp>> {
public:
  BarrierPass() = default;
  BarrierPass(const BarrierPass& other) : mlir::PassWrapper<Derived, mlir::OperationPass<mlir::ModuleOp>>(other) {}

  void runOnOperation() override {
    llvm::Expected<npu::Target> fallback = m_target.empty() ? npu::Target() : npu::loadTarget(m_target);
    if (!fallback) return fail(this->getOperation(), fallback.takeError());

    const PrintedModule printed(this->getOperation());
    bool foundTasks = false;
    for (const npu::Schedule& schedule : npu::readSchedules(printed.snapshot(), *fallback)) {
      if (schedule.stage != npu::Stage::Tasks || schedule.tasks.empty()) continue;
      foundTasks = true;
      mlir::Operation* function = printed.runtimeOp(schedule.tasks.front().op)->getParentOp();
      llvm::Expected<npu::BarrierPlan> plan = static_cast<Derived*>(this)->plan(schedule, function);
      if (!plan) return fail(function, plan.takeError());
      if (mlir::failed(PlanWriter(printed, schedule, *plan).write())) return this->signalPassFailure();
      mlir::emitRemark(function->getLoc())
          << "@" << schedule.name << " had " << figuresOf(schedule) << ", and has " << figuresOf(*plan);
    }
    if (!foundTasks) mlir::emitRemark(this->getOperation().getLoc(), "there is no VPURT.Task, so nothing was changed");
  }

private:
  void fail(mlir::Operation* at, llvm::Error error) {
    mlir::emitError(at->getLoc(), llvm::toString(std::move(error)));
    this->signalPassFailure();
  }

  mlir::Pass::Option<std::string> m_target{
      *this, "target", llvm::cl::desc("The target's name or file, for what the IR does not declare")};
};

struct InsertBarriersPass : BarrierPass<InsertBarriersPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InsertBarriersPass)

  llvm::StringRef getName() const override { return "NpuInsertBarriers"; }
  llvm::StringRef getArgument() const override { return "npu-insert-barriers"; }
  llvm::StringRef getDescription() const override { return "Add the barriers that a schedule's memory accesses need"; }

  static llvm::Expected<npu::BarrierPlan> plan(const npu::Schedule& schedule, mlir::Operation* function) {
    for (const npu::Unmodelled& gap : schedule.unmodelled)
      mlir::emitWarning(function->getLoc()) << "ordering may still be missing around '"
                                            << llvm::StringRef(schedule.snapshot->name(gap.op)) << "': " << gap.reason;
    function->removeAttr(npu::barriersPendingAttribute);
    return npu::insertBarriers(schedule);
  }
};

struct OptimizeBarriersPass : BarrierPass<OptimizeBarriersPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OptimizeBarriersPass)

  llvm::StringRef getName() const override { return "NpuOptimizeBarriers"; }
  llvm::StringRef getArgument() const override { return "npu-optimize-barriers"; }
  llvm::StringRef getDescription() const override { return "Remove the waits and barriers that add no order"; }

  static llvm::Expected<npu::BarrierPlan> plan(const npu::Schedule& schedule, mlir::Operation* /*function*/) {
    return npu::optimizeBarriers(schedule);
  }
};

struct AssignBarriersPass : BarrierPass<AssignBarriersPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AssignBarriersPass)

  AssignBarriersPass() = default;
  AssignBarriersPass(const AssignBarriersPass& other) : BarrierPass(other) {}

  llvm::StringRef getName() const override { return "NpuAssignBarriers"; }
  llvm::StringRef getArgument() const override { return "npu-assign-barriers"; }
  llvm::StringRef getDescription() const override {
    return "Give each barrier a physical id, within the target's limits";
  }

  llvm::Expected<npu::BarrierPlan> plan(const npu::Schedule& schedule, mlir::Operation* /*function*/) const {
    return npu::assignBarrierIds(schedule, barriers == 0 ? std::nullopt : std::optional(barriers.getValue()));
  }

  Option<unsigned> barriers{*this, "barriers",
                            llvm::cl::desc("Use at most this many ids; 0 for all that the target has")};
};

} // namespace

void registerBarrierPasses() {
  mlir::PassRegistration<InsertBarriersPass>();
  mlir::PassRegistration<OptimizeBarriersPass>();
  mlir::PassRegistration<AssignBarriersPass>();
}

} // namespace irscope
