#pragma once

#include "pass_runner/worker/stepping/ClientLink.h"

#include <llvm/ADT/StringSet.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinOps.h>

namespace irscope {

/// Prints a module after each step. After a pass on one function of many it prints that function alone, which keeps a
/// run linear in the size of the module. It also knows which ops the text shows: the nth of them is the client's nth.
class ModulePrinter {
public:
  ModulePrinter(mlir::ModuleOp module, bool withLocations, const WeightIndex& weights)
      : m_module(module), m_withLocations(withLocations), m_weights(weights) {}

  /// `isVerified` saves the printer from verifying; IR that is not may come out in generic form.
  TextUpdate printWhole(bool isVerified);
  /// Prints what is needed after a change within `scope`, which has been verified.
  TextUpdate printChange(mlir::Operation* scope);
  /// What mlir-opt prints at the end. Every change since the first printing must have been printed.
  std::string printResult(mlir::FallbackAsmResourceMap& resources);

  /// The shown ops that a pass on `scope` can have touched, in order.
  std::vector<mlir::Operation*> shownOps(mlir::Operation* scope) const;
  /// The position of the first of those among all shown ops.
  std::size_t firstShown(mlir::Operation* scope) const;
  std::size_t shownCount() const { return m_shownCount; }

private:
  std::optional<std::size_t> unitOf(mlir::Operation* scope) const;
  bool fitsInto(llvm::StringRef unitText) const;
  mlir::OpPrintingFlags flags(bool isVerified) const;

  mlir::ModuleOp m_module;
  bool m_withLocations;
  const WeightIndex& m_weights;
  std::vector<std::vector<mlir::Operation*>> m_units; ///< The shown ops of each top-level op, itself first.
  llvm::DenseMap<mlir::Operation*, std::size_t> m_unitIndex;
  std::size_t m_shownCount = 0;
  std::string m_plainText; ///< The module as it is now, without locations; empty unless it was just printed so.
  bool m_hasTopLevelValues = false;
  llvm::StringSet<> m_resources; ///< Those that the last whole text holds.
};

} // namespace irscope
