#include "ir_model/npu/schedule/Schedule.h"
#include "pass_runner/passes/kernels/Kernels.h"
#include "pass_runner/passes/memory/Traffic.h"
#include "pass_runner/passes/support/LinalgFacts.h"
#include "pass_runner/passes/support/LoweringPass.h"
#include "pass_runner/passes/tasks/TaskList.h"
#include "pass_runner/worker/foreign/NpuOps.h"

#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>

using namespace mlir;

namespace irscope::lowering {
namespace {

constexpr llvm::StringLiteral kernelModuleName = "VPU.SW";

/// A constant as memory holds it.
ElementsAttr asStored(ElementsAttr contents) {
  Type stored = storageType(contents.getElementType());
  auto integers = dyn_cast<DenseIntElementsAttr>(contents);
  if (stored == contents.getElementType() || !integers) return contents;
  return integers.mapValues(stored, [&](const APInt& value) { return value.zext(stored.getIntOrFloatBitWidth()); });
}

/// The stride of a dimension of one element says nothing, and would make a contiguous view look strided.
SmallVector<std::int64_t> significantStrides(const View& view) {
  SmallVector<std::int64_t> strides(view.strides.begin(), view.strides.end());
  std::int64_t span = 1;
  for (auto [size, stride] : llvm::reverse(llvm::zip(view.sizes, strides))) {
    if (size == 1) stride = span;
    span = size * stride;
  }
  return strides;
}

/// Writes a task list as the body of a function: declarations first, then the tasks.
class ScheduleWriter {
public:
  ScheduleWriter(const TaskList& list, Block& body)
      : m_list(list), m_context(body.getParent()->getContext()), m_builder(OpBuilder::atBlockEnd(&body)),
        m_bases(list.storages.size()) {}

  void write() {
    for (const Task& task : m_list.tasks)
      for (const View& view : task.views()) place(view.storage);
    std::vector<SmallVector<Value, 3>> operands;
    for (const Task& task : m_list.tasks)
      operands.push_back(llvm::map_to_vector<3>(task.views(), [&](const View& view) { return declare(view); }));
    for (auto [task, buffers] : llvm::zip(m_list.tasks, operands)) writeTask(task, buffers);
  }

private:
  /// Each allocation gets addresses of its own, however many that takes; npu-allocate packs them.
  void place(std::size_t id) {
    if (m_bases[id]) return;
    const Storage& storage = m_list.storages[id];
    vpu::Placement base{sectionName(storage.section), storage.index};
    if (storage.section == Section::Constant) {
      base.index = m_constantCount++;
      ElementsAttr contents = asStored(storage.contents);
      vpu::declareConstant(m_builder, storage.location,
                           MemRefType::get(storage.type.getShape(), contents.getElementType()), contents);
    } else if (storage.section == Section::Cmx || storage.section == Section::Ddr) {
      if (storage.section == Section::Ddr) base.index.reset();
      std::int64_t& next = m_nextAddress[base.index.value_or(-1)];
      base.byteOffset = std::exchange(next, llvm::alignTo(next + storageBytes(storage.type), npu::cmxAlignment));
    }
    m_bases[id] = base;
  }

  Value declare(const View& view) {
    const Storage& storage = m_list.storages[view.storage];
    Type element = storageType(storage.type.getElementType());
    MemRefType type =
        vpu::bufferType(view.sizes, element, significantStrides(view),
                        m_list.isInCmx(view) ? vpu::cmxSpace(m_context, storage.index) : vpu::ddrSpace(m_context));
    Value& buffer = m_declared[{view.storage, view.offset, type}];
    if (!buffer) {
      vpu::Placement placement = *m_bases[view.storage];
      placement.byteOffset += view.offset * elementBytes(element);
      buffer = vpu::declareBuffer(m_builder, storage.location, placement, type);
    }
    return buffer;
  }

  void writeTask(const Task& task, ArrayRef<Value> buffers) {
    ArrayRef<Value> inputs = buffers.take_front(task.inputs.size()), outputs = buffers.take_back(task.outputs.size());
    func::FuncOp kernel = task.kernel;
    if (!kernel) {
      vpu::createDmaTask(m_builder, task.location, task.engine, inputs.front(), outputs.front());
      return;
    }
    auto symbol = SymbolRefAttr::get(m_context, kernelModuleName, FlatSymbolRefAttr::get(kernel));
    if (runsOnDpu(kernel) && outputs.size() == 1)
      vpu::createDpuTask(m_builder, task.location, task.engine, symbol, inputs, outputs.front());
    else
      vpu::createShaveTask(m_builder, task.location, task.engine, symbol, inputs, outputs, task.scalars);
  }

  const TaskList& m_list;
  MLIRContext* m_context;
  OpBuilder m_builder;
  std::vector<std::optional<vpu::Placement>> m_bases; ///< By storage.
  DenseMap<std::int64_t, std::int64_t> m_nextAddress; ///< By tile; DDR is -1.
  DenseMap<std::tuple<std::size_t, std::int64_t, Type>, Value> m_declared;
  std::int64_t m_constantCount = 0;
};

/// As in Intel's schedules, the function takes its outputs after its inputs, and returns them.
void replaceWithSchedule(func::FuncOp network, const TaskList& list) {
  OpBuilder builder(network);
  auto inDdr = [&](Type type) -> Type {
    auto buffer = cast<MemRefType>(type);
    return vpu::bufferType(buffer.getShape(), storageType(buffer.getElementType()), {},
                           vpu::ddrSpace(builder.getContext()));
  };
  SmallVector<Type> outputs = llvm::map_to_vector(network.getResultTypes(), inDdr);
  SmallVector<Type> arguments = llvm::map_to_vector(network.getArgumentTypes(), inDdr);
  llvm::append_range(arguments, outputs);

  auto schedule =
      func::FuncOp::create(builder, network.getLoc(), network.getName(), builder.getFunctionType(arguments, outputs));
  schedule->setAttr(npu::addressesPendingAttribute, builder.getUnitAttr());
  schedule->setAttr(npu::barriersPendingAttribute, builder.getUnitAttr());
  Block& body = *schedule.addEntryBlock();
  for (auto [argument, input] : llvm::zip(body.getArguments(), network.getArguments())) argument.setLoc(input.getLoc());
  ScheduleWriter(list, body).write();
  builder.setInsertionPointToEnd(&body);
  func::ReturnOp::create(builder, network.front().getTerminator()->getLoc(),
                         body.getArguments().take_back(outputs.size()));
  emitRemark(schedule.getLoc(), describeTraffic(schedule));
  network.erase();
}

/// Moves the kernels, with the constants that they use, into the module that tasks name. Other constants have become
/// `const.Declare`.
void gatherKernels(ModuleOp module, func::FuncOp firstSchedule) {
  OpBuilder builder(firstSchedule);
  auto library = module.lookupSymbol<ModuleOp>(kernelModuleName);
  if (!library) library = ModuleOp::create(builder, builder.getUnknownLoc(), kernelModuleName);
  for (auto function : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (isKernel(function)) function->moveBefore(library.getBody(), library.getBody()->end());

  DenseSet<StringRef> usedByKernels;
  library.walk([&](memref::GetGlobalOp use) { usedByKernels.insert(use.getName()); });
  for (auto global : llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
    if (usedByKernels.contains(global.getName()))
      global->moveBefore(library.getBody(), library.getBody()->begin());
    else if (global.isPrivate())
      global.erase();
  }
}

struct FormTasksPass : LoweringPass<FormTasksPass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FormTasksPass)
  static constexpr llvm::StringLiteral name = "NpuFormTasks";
  static constexpr llvm::StringLiteral argument = "npu-form-tasks";
  static constexpr llvm::StringLiteral description =
      "Unroll copies and kernel calls into DMA, DPU and SHAVE tasks, spread over the tiles and ports";

  LogicalResult lower(ModuleOp module) {
    FailureOr<Chip> chip = declaredChip(module);
    if (failed(chip)) return mlir::failure();
    SmallVector<func::FuncOp> networks = networksIn(module);
    if (networks.empty()) return refuse(module) << "it has no public func.func with a body";

    SymbolTable symbols(module);
    std::vector<TaskList> lists;
    for (func::FuncOp network : networks) {
      FailureOr<TaskList> list = unrollIntoTasks(network, symbols);
      if (failed(list)) return mlir::failure();
      distribute(lists.emplace_back(std::move(*list)), *chip, network->hasAttr(doubleBufferAttribute));
    }
    for (auto [network, list] : llvm::zip(networks, lists)) replaceWithSchedule(network, list);
    gatherKernels(module, networksIn(module).front());
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createFormTasksPass() { return std::make_unique<FormTasksPass>(); }

} // namespace irscope::lowering
