#include "pass_runner/worker/verify/Simulation.h"

#include "ir_model/npu/checks/Analysis.h"
#include "ir_model/support/Failure.h"
#include "pass_runner/worker/foreign/ForeignOps.h"
#include "pass_runner/worker/foreign/NpuOps.h"
#include "pass_runner/worker/foreign/PrintedModule.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

namespace irscope::verify {
namespace {

constexpr unsigned randomOrders = 3;
constexpr unsigned racesTried = 4;

bool isNamed(mlir::Operation& op, llvm::StringRef name) { return op.getName().getStringRef() == name; }

/// A race shows only in the orders that lose it, which in a long schedule chance may never pick.
void addLosingOrders(const npu::CheckedSchedule& checked, std::vector<Simulation::Order>& orders) {
  const npu::Schedule& schedule = checked.schedule;
  for (const npu::Finding& finding : checked.findings) {
    if (finding.pairs.empty() || orders.size() == racesTried) continue;
    const npu::TaskId first = schedule.access(finding.pairs.front().first).task;
    const npu::TaskId second = schedule.access(finding.pairs.front().second).task;
    npu::TaskGraph reversed = schedule;
    const npu::BarrierId barrier = reversed.addBarrier();
    reversed.addUpdate(second, barrier);
    reversed.addWait(first, barrier);
    if (auto tasks = npu::randomExecutionOrder(reversed, 0); tasks.size() == schedule.tasks.size())
      orders.push_back(
          {llvm::formatv("when task {0} runs before task {1}, which nothing prevents", indexOf(second), indexOf(first)),
           std::move(tasks)});
  }
}

std::vector<Simulation::Order> ordersFor(const npu::CheckedSchedule& checked) {
  const npu::Schedule& schedule = checked.schedule;
  if (schedule.barriersPending)
    return {{"in the order of the text", {schedule.taskIds().begin(), schedule.taskIds().end()}}};
  std::vector<Simulation::Order> orders;
  addLosingOrders(checked, orders);
  for (const unsigned seed : llvm::seq_inclusive(1U, randomOrders))
    orders.push_back({llvm::formatv("in random order {0}", seed), npu::randomExecutionOrder(schedule, seed)});
  return orders;
}

/// The bytes from a view's first element to the end of its last.
std::size_t extentOf(const View& view) {
  std::size_t last = 0;
  for (const auto [size, stride] : llvm::zip(view.shape, view.strides)) {
    if (size == 0) return 0;
    last = llvm::SaturatingMultiplyAdd<std::size_t>(size - 1, stride, last);
  }
  return llvm::SaturatingMultiplyAdd(last, view.elementBytes, view.elementBytes);
}

std::size_t denseBytesOf(const View& view) { return mlir::ShapedType::getNumElements(view.shape) * view.elementBytes; }

} // namespace

/// Turns a schedule's ops into plain data.
class Simulation::Reader {
public:
  explicit Reader(Simulation& simulation) : m_simulation(simulation) {}

  llvm::Error readConstants(mlir::Operation* function) {
    for (mlir::Operation& op : function->getRegion(0).getOps()) {
      if (!isNamed(op, "const.Declare")) continue;
      const std::optional<DeclaredData> data = declaredData(&op);
      std::optional<Bytes> bytes =
          data && llvm::StringRef(data->rest).trim().empty() ? bytesOf(data->elements) : std::nullopt;
      if (!bytes) return failure("a constant has data or transformations that cannot be simulated");
      const MemoryKey key{"Constant", m_constants.size()};
      m_constants[&op] = key;
      m_simulation.m_memories[key].constant = std::move(*bytes);
    }
    return llvm::Error::success();
  }

  llvm::Error readTask(mlir::Operation* op) {
    if (op->getNumRegions() != 1 || !llvm::hasSingleElement(op->getRegion(0).getOps()))
      return failure("a task does not hold exactly one op");
    mlir::Operation& work = *op->getRegion(0).op_begin();
    Task& task = m_simulation.m_tasks.emplace_back();
    for (const mlir::Value value : work.getOperands()) {
      llvm::Expected<Operand> operand = readOperand(value);
      if (!operand) return operand.takeError();
      task.operands.push_back(std::move(*operand));
    }
    if (isNamed(work, "VPUIP.NNDMA") && task.operands.size() == 2 &&
        denseBytesOf(task.operands[0].view) == denseBytesOf(task.operands[1].view))
      return llvm::Error::success();

    const std::optional<vpu::KernelCall> call = vpu::kernelCallOf(&work);
    auto kernel =
        call ? m_symbols.lookupNearestSymbolFrom<mlir::func::FuncOp>(op->getParentOp(), call->kernel) : nullptr;
    if (!kernel || kernel.isExternal()) return failure("a task's '{0}' has no kernel with a body", work.getName());
    task.kernel = kernel.getName();
    task.scalars = call->scalars;
    if (!takes(kernel, task)) return failure("a task's operands do not fit its kernel @{0}", task.kernel);
    m_kernelModules.insert(kernel->getParentOp());
    return llvm::Error::success();
  }

  void moveKernelsTo(mlir::ModuleOp top) {
    for (mlir::Operation* module : m_kernelModules)
      if (module != top) top.getBody()->getOperations().splice(top.end(), module->getRegion(0).front().getOperations());
  }

private:
  static bool takes(mlir::func::FuncOp kernel, const Task& task) {
    const llvm::ArrayRef<mlir::Type> types = kernel.getArgumentTypes();
    const auto fits = [](mlir::Type type, const Operand& operand) {
      const auto buffer = llvm::dyn_cast<mlir::MemRefType>(type);
      return buffer && buffer.getRank() == std::ssize(operand.view.shape);
    };
    return kernel.getNumResults() == 0 && types.size() == task.operands.size() + task.scalars.size() &&
           llvm::all_of_zip(types.drop_back(task.scalars.size()), task.operands, fits);
  }

  llvm::Expected<Operand> readOperand(mlir::Value value) {
    auto type = llvm::dyn_cast<mlir::MemRefType>(value.getType());
    const std::optional<ElementType> element = type ? ElementType::of(type.getElementType()) : std::nullopt;
    Operand operand;
    std::int64_t firstElement = 0;
    if (!element || !type.hasStaticShape() ||
        mlir::failed(type.getStridesAndOffset(operand.view.strides, firstElement)) || firstElement != 0 ||
        llvm::any_of(operand.view.strides, [](std::int64_t stride) { return stride < 0; }))
      return failure("a buffer of type {0} cannot be simulated", value.getType());
    operand.view.elementBytes = element->bytes();
    operand.view.shape = Shape(type.getShape());

    if (const std::optional<vpu::Placement> placement = vpu::placementOf(value)) {
      operand.memory = {placement->section.str(), placement->index.value_or(0)};
      operand.offset = placement->byteOffset;
    } else if (const auto constant = m_constants.find(value.getDefiningOp()); constant != m_constants.end()) {
      operand.memory = constant->second;
    } else {
      return failure("a task uses a buffer that is not declared at one address");
    }
    std::size_t& size = m_simulation.m_memories[operand.memory].size;
    size = std::max(size, llvm::SaturatingAdd(operand.offset, extentOf(operand.view)));
    return operand;
  }

  Simulation& m_simulation;
  mlir::SymbolTableCollection m_symbols;
  llvm::DenseMap<mlir::Operation*, MemoryKey> m_constants;
  llvm::SetVector<mlir::Operation*> m_kernelModules;
};

bool Simulation::isSchedule(mlir::Operation* function) {
  return llvm::any_of(function->getRegion(0).getOps(), [](mlir::Operation& op) { return isNamed(op, "VPURT.Task"); });
}

llvm::Expected<Simulation> Simulation::extract(mlir::Operation* function) {
  auto module = function->getParentOfType<mlir::ModuleOp>();
  const PrintedModule printed(module);
  const npu::AnalysisPtr analysis = npu::analyse(printed.snapshot());
  const auto checked = llvm::find_if(analysis->schedules, [&](const npu::CheckedSchedulePtr& candidate) {
    const npu::Schedule& schedule = candidate->schedule;
    return schedule.stage == npu::Stage::Tasks &&
           schedule.name == mlir::SymbolTable::getSymbolName(function).getValue();
  });
  if (checked == analysis->schedules.end()) return failure("its schedule cannot be read");

  Simulation simulation;
  Reader reader(simulation);
  if (llvm::Error error = reader.readConstants(function)) return error;
  for (const npu::Task& task : (*checked)->schedule.tasks)
    if (llvm::Error error = reader.readTask(printed.runtimeOp(task.op))) return error;
  std::size_t total = 0;
  for (const auto& [key, memory] : simulation.m_memories) total = llvm::SaturatingAdd(total, memory.size);
  if (total > memoryLimit) return failure("its buffers span more than {0} GB", memoryLimit >> 30);

  simulation.m_orders = ordersFor(**checked);
  reader.moveKernelsTo(module);
  function->erase();
  return simulation;
}

llvm::Expected<std::vector<Bytes>> Simulation::run(const Program& kernels, const Signature& signature,
                                                   llvm::ArrayRef<Bytes> inputs, const Order& order) const {
  std::map<MemoryKey, Bytes> memories;
  for (const auto [number, bytes] : llvm::enumerate(inputs)) memories[{"NetworkInput", number}] = bytes;
  for (const auto [number, type] : llvm::enumerate(signature.results))
    memories[{"NetworkOutput", number}].assign(type.bytes(), poison);
  for (const auto& [key, memory] : m_memories) {
    Bytes& bytes = memories.try_emplace(key, memory.constant).first->second;
    bytes.resize(std::max(bytes.size(), memory.size), poison);
  }

  llvm::StringMap<Program::Entry> entries;
  for (const npu::TaskId id : order.tasks) {
    const Task& task = m_tasks[indexOf(id)];
    llvm::SmallVector<View> views;
    for (const Operand& operand : task.operands)
      views.emplace_back(operand.view).data = memories[operand.memory].data() + operand.offset;
    if (task.kernel.empty()) {
      views[1].write(views[0].read());
      continue;
    }
    Program::Entry& entry = entries[task.kernel];
    if (!entry)
      if (llvm::Error error = kernels.entry(task.kernel).moveInto(entry)) return error;
    Program::callKernel(entry, views, task.scalars);
  }

  // An output that has grown was written past its end, and will not compare equal.
  std::vector<Bytes> outputs;
  for (const std::size_t number : llvm::seq(signature.results.size()))
    outputs.push_back(std::move(memories[{"NetworkOutput", number}]));
  for (const unsigned number : signature.writableInputs)
    outputs.push_back(std::move(memories[{"NetworkInput", number}]));
  outputs.emplace_back(); // It prints nothing.
  return outputs;
}

} // namespace irscope::verify
