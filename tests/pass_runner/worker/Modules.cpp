#include "tests/pass_runner/worker/Modules.h"

#include "pass_runner/worker/Registration.h"
#include "pass_runner/worker/foreign/Load.h"

#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

namespace irscope::test {

LoadedModule::LoadedModule(llvm::StringRef text) {
  if (!mlir::PassInfo::lookup("cse")) registerPasses();
  mlir::DialectRegistry registry;
  registerDialects(registry);
  m_context.appendDialectRegistry(registry);
  m_context.printOpOnDiagnostic(false);
  m_context.getDiagEngine().registerHandler([this](mlir::Diagnostic& diagnostic) {
    m_messages += llvm::formatv("{0}: {1}\n", diagnostic.getLocation(), diagnostic.str());
  });
  m_module = loadModule(text, "in.mlir", m_context);
}

bool LoadedModule::run(llvm::StringRef passes) {
  mlir::PassManager manager(&m_context, mlir::ModuleOp::getOperationName(), mlir::PassManager::Nesting::Implicit);
  return m_module && mlir::succeeded(mlir::parsePassPipeline(passes, manager)) &&
         mlir::succeeded(manager.run(*m_module));
}

std::string LoadedModule::text(bool withLocations) const {
  std::string text;
  llvm::raw_string_ostream out(text);
  if (m_module) m_module.get().print(out, mlir::OpPrintingFlags().enableDebugInfo(withLocations));
  return text;
}

} // namespace irscope::test
