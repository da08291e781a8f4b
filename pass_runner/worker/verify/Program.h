#pragma once

#include "pass_runner/worker/verify/Lowering.h"
#include "pass_runner/worker/verify/Values.h"

#include <llvm/Support/Error.h>
#include <mlir/IR/BuiltinOps.h>

namespace mlir {
class ExecutionEngine;
}

namespace irscope::verify {

/// Memory that nothing has written holds this byte. Any float made of it is a NaN, which spreads to the results.
inline constexpr char poison = '\xff';

/// The most memory that executed IR may hold.
inline constexpr std::size_t memoryLimit = std::size_t{8} << 30;

/// The constant's elements as executed code reads them, with seeded ones for elided data. Nothing for other kinds.
std::optional<Bytes> bytesOf(mlir::ElementsAttr constant);

/// A module of upstream dialects, compiled for this machine. Running it may trap or hang, so use it in a child only.
class Program {
public:
  /// Lowers the module in place; it must outlive the program. Foreign ops outside functions are dropped.
  /// `onExhaustion` must not return; it is called when the running code exceeds the memory limit.
  static llvm::Expected<Program> compile(mlir::ModuleOp module, BoundsChecks checks, void (*onExhaustion)());
  Program(Program&&) noexcept;
  ~Program();

  /// Takes a pointer to each scalar of a function's LLVM signature, and then one to its result.
  using Entry = void (*)(void**);
  llvm::Expected<Entry> entry(llvm::StringRef function) const;

  /// For a function that takes memrefs and then indices.
  static void callKernel(Entry kernel, llvm::ArrayRef<View> buffers, llvm::ArrayRef<std::int64_t> scalars);

  /// Calls a function however its signature has been lowered, and gives its outputs.
  llvm::Expected<std::vector<Bytes>> call(const Signature& signature, std::vector<Bytes> inputs) const;

private:
  Program(mlir::ModuleOp module, std::unique_ptr<mlir::ExecutionEngine> engine);

  mlir::ModuleOp m_module;
  std::unique_ptr<mlir::ExecutionEngine> m_engine;
};

} // namespace irscope::verify
