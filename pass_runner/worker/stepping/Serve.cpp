#include "pass_runner/worker/stepping/Serve.h"

#include "ir_model/support/Failure.h"
#include "pass_runner/worker/Registration.h"
#include "pass_runner/worker/foreign/Load.h"
#include "pass_runner/worker/stepping/LlvmStepper.h"
#include "pass_runner/worker/stepping/MlirStepper.h"
#include "pass_runner/worker/verify/Verifier.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Signals.h>
#include <mlir/Dialect/DLTI/DLTI.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Target/LLVMIR/Dialect/All.h>
#include <mlir/Target/LLVMIR/Import.h>
#include <mlir/Tools/Plugins/DialectPlugin.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

#include <malloc.h>

namespace irscope {
namespace {

constexpr int keptFreeMemory = 256 << 20;

/// A plugin may bring dialects, passes or both.
llvm::Error loadPlugin(const std::string& path, mlir::DialectRegistry& registry) {
  llvm::Expected<mlir::DialectPlugin> dialects = mlir::DialectPlugin::load(path);
  const bool hasDialects = static_cast<bool>(dialects);
  if (hasDialects)
    dialects->registerDialectRegistryCallbacks(registry);
  else
    llvm::consumeError(dialects.takeError());

  llvm::Expected<mlir::PassPlugin> passes = mlir::PassPlugin::load(path);
  if (!passes && !hasDialects) return passes.takeError();
  if (passes)
    passes->registerPassRegistryCallbacks();
  else
    llvm::consumeError(passes.takeError());
  return llvm::Error::success();
}

/// One job. The process ends with it, so modules are never destroyed: that would only take time.
class Server {
public:
  Server(ClientLink& link, const mlir::DialectRegistry& registry)
      : m_link(link), m_context(registry, mlir::MLIRContext::Threading::DISABLED), m_diagnostics(m_context, link) {
    m_context.printOpOnDiagnostic(false);
  }

  void runOnMlir(const std::string& input) {
    if (const mlir::ModuleOp module = load(input))
      runMlirPasses(module, m_link.job().resume.firstEntry, llvm::StringRef(input).contains(" loc("));
  }

  void runOnLlvmIr(const std::string& input) {
    std::unique_ptr<llvm::Module> module = loadLlvmModule(input, m_llvmContext, m_link);
    const std::vector<JobPass>& passes = m_link.job().passes;
    const std::size_t importEntry = std::ranges::find(passes, importLlvmPass.str(), &JobPass::name) - passes.begin();
    if (!module || !stepLlvmPasses(*module, importEntry, m_link)) return;
    if (importEntry < passes.size()) {
      if (const mlir::ModuleOp imported = importToMlir(std::move(module), importEntry))
        runMlirPasses(imported, importEntry + 1, /*withLocations=*/false);
      return;
    }
    std::string text;
    llvm::raw_string_ostream(text) << *module.release();
    m_link.sendResult(text);
  }

  /// Compares each module that the client sends with the first.
  void checkResults(const std::string& original) {
    const mlir::ModuleOp reference = load(original);
    if (!reference) return;
    m_diagnostics.mute();
    Verifier verifier(reference);
    while (const std::optional<Message> request = m_link.channel().receive()) {
      const mlir::OwningOpRef<mlir::ModuleOp> module = loadModule(request->payload, "step", m_context);
      const Verdict verdict = module ? verifier.check(*module) : Verdict{.message = "MLIR cannot read this IR back"};
      m_link.channel().send("verdict", llvm::json::Object{{"same", verdict.kind == Verdict::Kind::Same},
                                                          {"failed", verdict.kind == Verdict::Kind::Failed},
                                                          {"message", jsonText(verdict.message)}});
    }
  }

private:
  mlir::ModuleOp load(const std::string& text) {
    const auto sources = std::make_shared<llvm::SourceMgr>();
    sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, m_link.job().inputName), llvm::SMLoc());
    const mlir::ParserConfig config(&m_context, /*verifyAfterParse=*/true, &m_resources);
    const mlir::ModuleOp module = loadModule(sources, config).release();
    const bool hasChunks = llvm::StringRef(text).contains("\n// -----\n");
    if (!module)
      m_link.sendRefusal(hasChunks
                             ? "MLIR does not accept the input as one module; choose one of the cases between its '// "
                               "-----' lines, with --case N or by selecting an op in it before starting the pipeline"
                             : "MLIR does not accept the input");
    m_diagnostics.takeLocations();
    return module;
  }

  void runMlirPasses(mlir::ModuleOp module, std::size_t firstEntry, bool withLocations) {
    stepMlirPasses(module, m_resources, firstEntry, withLocations || m_link.job().showsLocations, m_link,
                   m_diagnostics);
  }

  mlir::ModuleOp importToMlir(std::unique_ptr<llvm::Module> source, std::size_t entry) {
    mlir::DialectRegistry translations;
    translations.insert<mlir::DLTIDialect>();
    mlir::registerAllFromLLVMIRTranslations(translations);
    m_context.appendDialectRegistry(translations);

    m_link.beginStep({.pass = "ImportLLVM", .argument = importLlvmPass.str(), .scope = "[module]", .entry = entry});
    m_link.startClock();
    mlir::ModuleOp module = mlir::translateLLVMIRToModule(std::move(source), &m_context).release();
    m_link.stopClock();
    PassEnd end{.changed = static_cast<bool>(module), .failed = !module};
    if (module && m_link.watch() == Watch::Text) {
      llvm::raw_string_ostream stream(end.text.emplace().text);
      module->print(stream);
    }
    m_diagnostics.takeLocations();
    m_link.endStep(std::move(end));
    return module;
  }

  ClientLink& m_link;
  mlir::MLIRContext m_context;
  llvm::LLVMContext m_llvmContext;
  DiagnosticRelay m_diagnostics;
  mlir::FallbackAsmResourceMap m_resources;
};

} // namespace

void serve() {
  // A stack with exported names comes at once. Symbolising libLLVM would take seconds, even for Stop.
  setenv("LLVM_DISABLE_SYMBOLIZATION", "1", /*overwrite=*/0);
  llvm::sys::Process::PreventCoreFiles();
  llvm::sys::PrintStackTraceOnErrorSignal("");

  // Each printing allocates and frees the same large buffers; handing them back to the kernel takes longer than
  // printing.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, keptFreeMemory);

  const Channel channel(STDIN_FILENO);
  const std::optional<Message> request = channel.receive();
  if (!request) {
    llvm::errs() << "irscope-opt: --serve is for irscope's own use\n";
    std::_Exit(EXIT_FAILURE);
  }
  ClientLink link(channel, request->get<Job>("job"), request->payload);

  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  for (const std::string& plugin : link.job().plugins) {
    if (llvm::Error error = loadPlugin(plugin, registry)) {
      link.sendRefusal(llvm::toString(std::move(error)));
      std::_Exit(EXIT_FAILURE);
    }
  }

  Server server(link, registry);
  if (request->kind == "verify")
    server.checkResults(request->payload);
  else if (link.job().isLlvmIr)
    server.runOnLlvmIr(request->payload);
  else
    server.runOnMlir(request->payload);
  std::_Exit(EXIT_SUCCESS);
}

} // namespace irscope
