#pragma once

#include "ir_model/npu/schedule/TaskGraph.h"
#include "pass_runner/worker/verify/Program.h"

namespace irscope::verify {

/// A schedule, run one task at a time on simulated memories at the addresses that it declares. Running it may trap,
/// so use it in a child only.
class Simulation {
public:
  struct Order {
    std::string name; ///< "in random order 2"
    std::vector<npu::TaskId> tasks;
  };

  /// Whether the function's work is done by `VPURT.Task` ops.
  static bool isSchedule(mlir::Operation* function);

  /// Takes the function out of its module, and moves the kernels to the module's top level, ready to be compiled.
  static llvm::Expected<Simulation> extract(mlir::Operation* function);

  /// Orders that the barriers and queues allow: random ones, and for each of the first races one that loses it.
  /// An order lacks the tasks that a deadlock keeps from running.
  llvm::ArrayRef<Order> orders() const { return m_orders; }
  std::size_t taskCount() const { return m_tasks.size(); }

  llvm::Expected<std::vector<Bytes>> run(const Program& kernels, const Signature& signature,
                                         llvm::ArrayRef<Bytes> inputs, const Order& order) const;

private:
  class Reader;

  /// A section and its index, such as "CMX_NN" and a tile.
  using MemoryKey = std::pair<std::string, std::int64_t>;

  struct Memory {
    std::size_t size = 0;
    Bytes constant;
  };

  struct Operand {
    MemoryKey memory;
    std::size_t offset = 0;
    View view; ///< Without data.
  };

  struct Task {
    std::string kernel; ///< Empty for a DMA.
    std::vector<Operand> operands;
    llvm::SmallVector<std::int64_t> scalars;
  };

  std::map<MemoryKey, Memory> m_memories;
  std::vector<Task> m_tasks;
  std::vector<Order> m_orders;
};

} // namespace irscope::verify
