#include "pass_runner/passes/kernels/Kernels.h"
#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"
#include "pass_runner/passes/tasks/TaskList.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

/// About what a few gigabytes of memory hold as IR.
constexpr std::size_t maxTasks = 500'000;

using Numbers = SmallVector<std::int64_t, 4>;

class Unroller {
public:
  explicit Unroller(const SymbolTable& symbols) : m_symbols(symbols) {}

  FailureOr<TaskList> unroll(func::FuncOp network) {
    if (!network.getBody().hasOneBlock()) return refuse(network) << "it branches, and a schedule has no control flow";
    for (Type type : llvm::concat<const Type>(network.getArgumentTypes(), network.getResultTypes()))
      if (!isPlainBuffer(type)) return refuse(network) << type << " is no static buffer; run npu-bufferize first";
    for (BlockArgument input : network.getArguments()) addStorage(input, Section::Input, input.getArgNumber());
    if (failed(run(network.front()))) return failure();
    for (OpOperand& result : network.front().getTerminator()->getOpOperands()) addOutput(result);
    return std::move(m_list);
  }

private:
  static bool isPlainBuffer(Type type) {
    auto buffer = dyn_cast<MemRefType>(type);
    return buffer && buffer.hasStaticShape() && buffer.getLayout().isIdentity() && storageType(buffer.getElementType());
  }

  View newStorage(MemRefType type, Location location, Section section, std::int64_t index) {
    m_list.storages.push_back({section, index, type, location});
    return {m_list.storages.size() - 1, 0, Numbers(type.getShape()), Numbers(computeStrides(type.getShape()))};
  }

  void addStorage(Value buffer, Section section, std::int64_t index = 0) {
    m_views[buffer] = newStorage(cast<MemRefType>(buffer.getType()), buffer.getLoc(), section, index);
  }

  /// A result that fills an allocation is computed right in the output; any other is copied there.
  void addOutput(OpOperand& result) {
    View view = m_views.at(result.get());
    Storage& storage = m_list.storages[view.storage];
    if (storage.section == Section::Ddr && m_list.coversStorage(view)) {
      storage.section = Section::Output;
      storage.index = result.getOperandNumber();
      return;
    }
    Location location = result.getOwner()->getLoc();
    addCopy(location, view,
            newStorage(cast<MemRefType>(result.get().getType()), location, Section::Output, result.getOperandNumber()));
  }

  void addCopy(Location location, const View& from, const View& to) {
    if (from != to && !llvm::is_contained(from.sizes, 0)) m_list.tasks.push_back({location, nullptr, {from}, {to}});
  }

  LogicalResult run(Block& block) {
    for (Operation& op : block.without_terminator()) {
      LogicalResult outcome =
          TypeSwitch<Operation*, LogicalResult>(&op)
              .Case<arith::ConstantIndexOp, affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp, scf::ForOp,
                    memref::AllocOp, memref::GetGlobalOp, memref::SubViewOp, memref::CastOp, memref::ExpandShapeOp,
                    memref::CollapseShapeOp, memref::CopyOp, memref::DeallocOp, func::CallOp>(
                  [&](auto known) { return run(known); })
              .Default(refuseAsNoTask);
      if (failed(outcome)) return failure();
    }
    return success();
  }

  static LogicalResult refuseAsNoTask(Operation* op) {
    return refuse(op) << "it is no copy, kernel call, view or loop over tiles, as npu-bufferize leaves them";
  }

  Numbers numbers(ArrayRef<OpFoldResult> mixed) const {
    Numbers values;
    for (OpFoldResult each : mixed)
      values.push_back(isa<Value>(each) ? m_numbers.lookup(cast<Value>(each)) : *getConstantIntValue(each));
    return values;
  }

  Numbers evaluate(AffineMap map, ValueRange operands) const {
    Numbers values;
    for (Value operand : operands) values.push_back(m_numbers.lookup(operand));
    SmallVector<Attribute> constants = llvm::to_vector_of<Attribute>(
        llvm::map_range(values, [&](std::int64_t value) { return Builder(map.getContext()).getIndexAttr(value); }));
    Numbers results;
    map.partialConstantFold(constants, &results);
    return results;
  }

  LogicalResult define(Operation* op, const Numbers& candidates, bool takesLargest) {
    if (candidates.empty()) return refuse(op) << "it has no value";
    m_numbers[op->getResult(0)] = takesLargest ? *llvm::max_element(candidates) : *llvm::min_element(candidates);
    return success();
  }

  LogicalResult run(arith::ConstantIndexOp op) { return define(op, {op.value()}, false); }
  LogicalResult run(affine::AffineApplyOp op) { return define(op, evaluate(op.getMap(), op.getOperands()), false); }
  LogicalResult run(affine::AffineMinOp op) { return define(op, evaluate(op.getMap(), op.getOperands()), false); }
  LogicalResult run(affine::AffineMaxOp op) { return define(op, evaluate(op.getMap(), op.getOperands()), true); }

  LogicalResult run(scf::ForOp loop) {
    Numbers bounds = numbers({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
    if (loop.getNumResults() > 0 || bounds[2] <= 0) return refuseAsNoTask(loop);
    for (std::int64_t counter = bounds[0]; counter < bounds[1]; counter += bounds[2]) {
      m_numbers[loop.getInductionVar()] = counter;
      if (failed(run(*loop.getBody()))) return failure();
      if (std::max(m_list.tasks.size(), ++m_iterations) > maxTasks)
        return emitError(loop.getLoc()) << "the schedule passes the limit of " << maxTasks
                                        << " tasks in this layer; use larger tiles or more CMX";
    }
    return success();
  }

  LogicalResult run(memref::AllocOp alloc) {
    if (!isPlainBuffer(alloc.getType())) return refuseAsNoTask(alloc);
    auto space = dyn_cast_if_present<StringAttr>(alloc.getType().getMemorySpace());
    addStorage(alloc, space && space == cmxSpaceName ? Section::Cmx : Section::Ddr);
    return success();
  }

  LogicalResult run(memref::GetGlobalOp op) {
    auto global = m_symbols.lookup<memref::GlobalOp>(op.getName());
    ElementsAttr contents = global ? global.getConstantInitValue() : nullptr;
    if (!contents || !isPlainBuffer(op.getType())) return refuse(op) << "@" << op.getName() << " is no constant";
    auto [entry, isNew] = m_constants.try_emplace(global);
    if (isNew) {
      entry->second = newStorage(op.getType(), op.getLoc(), Section::Constant, 0);
      m_list.storages.back().contents = contents;
    }
    m_views[op] = entry->second;
    return success();
  }

  LogicalResult run(memref::SubViewOp op) {
    const View& source = m_views.at(op.getSource());
    View view{source.storage, source.offset};
    Numbers offsets = numbers(op.getMixedOffsets()), sizes = numbers(op.getMixedSizes());
    Numbers steps = numbers(op.getMixedStrides());
    // Any dimensions of one element will do as the dropped ones.
    auto dropped = *computeRankReductionMask(op.getStaticSizes(), op.getType().getShape());
    for (auto [axis, stride] : llvm::enumerate(source.strides)) {
      view.offset += offsets[axis] * stride;
      if (dropped.contains(axis)) continue;
      view.sizes.push_back(sizes[axis]);
      view.strides.push_back(steps[axis] * stride);
    }
    m_views[op] = std::move(view);
    return success();
  }

  LogicalResult run(memref::CastOp op) {
    m_views[op.getResult()] = View(m_views.at(op.getSource()));
    return success();
  }

  LogicalResult run(memref::ExpandShapeOp op) { return reshape(op, op.getSrc(), op.getResultType()); }
  LogicalResult run(memref::CollapseShapeOp op) { return reshape(op, op.getSrc(), op.getResultType()); }

  LogicalResult reshape(Operation* op, Value source, MemRefType type) {
    View view = m_views.at(source);
    view.sizes.assign(type.getShape().begin(), type.getShape().end());
    view.strides = Numbers(type.getStridesAndOffset().first);
    if (!type.hasStaticShape() || llvm::any_of(view.strides, ShapedType::isDynamic)) return refuseAsNoTask(op);
    m_views[op->getResult(0)] = std::move(view);
    return success();
  }

  LogicalResult run(memref::CopyOp copy) {
    addCopy(copy.getLoc(), m_views.at(copy.getSource()), m_views.at(copy.getTarget()));
    return success();
  }

  /// Lifetimes follow from the tasks.
  static LogicalResult run(memref::DeallocOp) { return success(); }

  LogicalResult run(func::CallOp call) {
    auto kernel = m_symbols.lookup<func::FuncOp>(call.getCallee());
    if (!isKernel(kernel) || call.getNumResults() > 0) return refuseAsNoTask(call);
    Task task{call.getLoc(), kernel};
    for (auto [index, operand] : llvm::enumerate(call.getOperands())) {
      if (operand.getType().isIndex())
        task.scalars.push_back(m_numbers.lookup(operand));
      else
        (kernel.getArgAttr(index, outputAttribute) ? task.outputs : task.inputs).push_back(m_views.at(operand));
    }
    m_list.tasks.push_back(std::move(task));
    return success();
  }

  const SymbolTable& m_symbols;
  TaskList m_list;
  // Every value that is defined so far is in one of these two, since any other op is refused.
  DenseMap<Value, std::int64_t> m_numbers;
  DenseMap<Value, View> m_views;
  DenseMap<Operation*, View> m_constants;
  std::size_t m_iterations = 0;
};

} // namespace

StringRef sectionName(Section section) {
  constexpr std::array<StringLiteral, 5> names{"CMX_NN", "DDR", "NetworkInput", "NetworkOutput", "Constant"};
  return names[llvm::to_underlying(section)];
}

bool TaskList::coversStorage(const View& view) const {
  return llvm::product_of(view.sizes) == storages[view.storage].type.getNumElements();
}

FailureOr<TaskList> unrollIntoTasks(func::FuncOp network, const SymbolTable& symbols) {
  return Unroller(symbols).unroll(network);
}

} // namespace irscope::lowering
