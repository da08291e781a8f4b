#include "pass_runner/worker/OptDriver.h"

#include "pass_runner/worker/Registration.h"
#include "pass_runner/worker/foreign/Load.h"

#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/ToolOutputFile.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Support/FileUtilities.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

// MlirOptMain has no way to replace its parser, so the common path is ours and the rest is left to it.
namespace irscope {
namespace {

/// Whether a flag asks for something that only stock MLIR's driver does, and that foreign dialects have no use for.
bool needsStockDriver(const mlir::MlirOptMainConfig& config) {
  return config.shouldShowDialects() || config.shouldListPasses() || config.shouldEmitBytecode() ||
         config.bytecodeVersionToEmit() || !config.getIrdlFile().empty() || config.shouldUseExplicitModule() ||
         config.shouldVerifyRoundtrip() || config.shouldEmitRemarks() || !config.getReproducerFilename().empty() ||
         config.getDiagnosticVerbosityLevel() != mlir::VerbosityLevel::ErrorsWarningsAndRemarks;
}

mlir::LogicalResult runPasses(const std::shared_ptr<llvm::SourceMgr>& sources, mlir::MLIRContext& context,
                              const mlir::MlirOptMainConfig& config, llvm::raw_ostream& out) {
  mlir::DefaultTimingManager timing;
  mlir::applyDefaultTimingManagerCLOptions(timing);
  mlir::TimingScope total = timing.getRootScope();

  mlir::FallbackAsmResourceMap resources;
  mlir::ParserConfig parserConfig(&context, config.shouldVerifyOnParsing(), &resources);
  mlir::PassReproducerOptions reproducer;
  if (config.shouldRunReproducer()) reproducer.attachResourceParser(parserConfig);
  const mlir::OwningOpRef<mlir::ModuleOp> module = loadModule(sources, parserConfig);
  if (!module) return mlir::failure();

  mlir::PassManager manager((*module)->getName(), mlir::PassManager::Nesting::Implicit);
  manager.enableVerifier(config.shouldVerifyPasses());
  if (mlir::failed(mlir::applyPassManagerCLOptions(manager))) return mlir::failure();
  manager.enableTiming(total);
  if (config.shouldRunReproducer() && mlir::failed(reproducer.apply(manager))) return mlir::failure();
  if (mlir::failed(config.setupPassPipeline(manager)) || mlir::failed(manager.run(*module))) return mlir::failure();

  mlir::AsmState state(*module, mlir::OpPrintingFlags(), nullptr, &resources);
  (*module)->print(out, state);
  out << '\n';
  return mlir::success();
}

mlir::LogicalResult processChunk(std::unique_ptr<llvm::MemoryBuffer> chunk, const mlir::DialectRegistry& registry,
                                 const mlir::MlirOptMainConfig& config, llvm::raw_ostream& out) {
  const auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(chunk), llvm::SMLoc());
  mlir::MLIRContext context(registry);
  const mlir::tracing::InstallDebugHandler debugging(context, config.getDebugConfig());
  if (!config.shouldVerifyDiagnostics()) {
    const mlir::SourceMgrDiagnosticHandler printer(*sources, &context);
    return runPasses(sources, context, config, out);
  }
  context.printOpOnDiagnostic(false);
  mlir::SourceMgrDiagnosticVerifierHandler verifier(*sources, &context, config.verifyDiagnosticsLevel());
  // The expected diagnostics decide, whether or not the passes succeed.
  std::ignore = runPasses(sources, context, config, out);
  return verifier.verify();
}

} // namespace

int runAsMlirOpt(int argc, char** argv) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  const auto [inputName, outputName] =
      mlir::registerAndParseCLIOptions(argc, argv, "IRScope's pass driver\n", registry);
  const mlir::MlirOptMainConfig config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (needsStockDriver(config))
    return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, inputName, outputName, registry));

  const llvm::InitLLVM llvmSetup(argc, argv);
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input = mlir::openInputFile(inputName, &problem);
  const std::unique_ptr<llvm::ToolOutputFile> output = input ? mlir::openOutputFile(outputName, &problem) : nullptr;
  if (!output) {
    llvm::errs() << problem << '\n';
    return EXIT_FAILURE;
  }
  const auto process = [&](std::unique_ptr<llvm::MemoryBuffer> chunk, llvm::raw_ostream& out) {
    return processChunk(std::move(chunk), registry, config, out);
  };
  if (mlir::failed(mlir::splitAndProcessBuffer(std::move(input), process, output->os(), config.inputSplitMarker(),
                                               config.outputSplitMarker())))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}

} // namespace irscope
