#pragma once

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

#include <string>

namespace irscope::test {

/// A module in a context of its own, with every dialect and pass of the worker.
class LoadedModule {
public:
  explicit LoadedModule(llvm::StringRef text);

  explicit operator bool() const { return static_cast<bool>(m_module); }
  mlir::ModuleOp operator*() const { return *m_module; }
  /// Runs a comma-separated list of passes on the module.
  bool run(llvm::StringRef passes);
  std::string text(bool withLocations = false) const;
  /// A line "location: message" for each diagnostic so far.
  const std::string& messages() const { return m_messages; }

private:
  std::string m_messages;
  mlir::MLIRContext m_context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> m_module;
};

} // namespace irscope::test
