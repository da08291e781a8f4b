#include "pass_runner/worker/foreign/Load.h"

#include "ir_model/reader/Reader.h"
#include "pass_runner/worker/foreign/ForeignDialect.h"
#include "pass_runner/worker/foreign/Restore.h"
#include "pass_runner/worker/foreign/Spelling.h"

#include <mlir/AsmParser/AsmParser.h>
#include <mlir/Bytecode/BytecodeReader.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

namespace irscope {
namespace {

/// Each type that has to be learned from a use costs one more parse. This bounds the bytes parsed for that.
constexpr std::size_t reparseBudget = std::size_t{1} << 28;

/// Holds back what a parse reports, until it is known whether that parse counts.
class HeldDiagnostics {
public:
  explicit HeldDiagnostics(mlir::MLIRContext& context) : m_context(context) {
    m_handler.emplace(&context, [this](mlir::Diagnostic& diagnostic) { m_held.push_back(std::move(diagnostic)); });
  }

  const std::vector<mlir::Diagnostic>& held() const { return m_held; }
  void stopHolding() { m_handler.reset(); }
  void release() {
    stopHolding();
    for (mlir::Diagnostic& diagnostic : m_held) m_context.getDiagEngine().emit(std::move(diagnostic));
  }

private:
  mlir::MLIRContext& m_context;
  std::vector<mlir::Diagnostic> m_held;
  std::optional<mlir::ScopedDiagnosticHandler> m_handler;
};

/// Foreign syntax need not show a value's type, but the parser says what type an upstream user expects.
bool learnType(const mlir::Diagnostic& error, llvm::SourceMgr& parsed, const StockText& stock, const Snapshot& snapshot,
               StockText::KnownTypes& types) {
  const auto place = llvm::dyn_cast<mlir::FileLineColLoc>(error.getLocation());
  const auto expected = llvm::find_if(error.getArguments(), [](const mlir::DiagnosticArgument& argument) {
    return argument.getKind() == mlir::DiagnosticArgument::DiagnosticArgumentKind::Type;
  });
  if (!place || expected == error.getArguments().end() || !llvm::StringRef(error.str()).starts_with("use of value"))
    return false;
  const llvm::SMLoc use = parsed.FindLocForLineAndColumn(parsed.getMainFileID(), place.getLine(), place.getColumn());
  const auto offset = use.isValid() ? stock.originOf(use.getPointer() - stock.text().data()) : std::nullopt;
  const ValueId value = offset ? snapshot.valueAt(*offset) : ValueId::None;
  if (value == ValueId::None || !hasForeignSyntax(snapshot, snapshot.value(value).op, *place.getContext()))
    return false;
  return types.try_emplace(indexOf(value), llvm::formatv("{0}", expected->getAsType())).second;
}

mlir::OwningOpRef<mlir::ModuleOp> finishModule(mlir::Block& parsed, llvm::StringRef name,
                                               const mlir::ParserConfig& config) {
  auto module = mlir::detail::constructContainerOpForParserIfNecessary<mlir::ModuleOp>(
      &parsed, config.getContext(), mlir::FileLineColLoc::get(config.getContext(), name, 0, 0));
  if (module && config.shouldVerifyAfterParse() && mlir::failed(mlir::verify(*module))) return nullptr;
  return module;
}

mlir::OwningOpRef<mlir::ModuleOp> loadForeign(const Snapshot& snapshot, const mlir::ParserConfig& config) {
  mlir::MLIRContext& context = *config.getContext();
  StockText::KnownTypes types;
  StockText stock(snapshot, context, types);
  // Where nothing is foreign, MLIR's parser explains the damage better.
  for (const Diagnostic& diagnostic : snapshot.diagnostics())
    if (diagnostic.severity == Severity::Error && stock.isEdited()) {
      mlir::emitError(locationAt(snapshot, diagnostic.where.begin, context), diagnostic.message);
      return nullptr;
    }

  for (std::size_t spent = 0;; spent += stock.text().size()) {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(stock.text(), snapshot.source().name()), {});
    mlir::Block parsed;
    mlir::AsmParserState definitions;
    HeldDiagnostics diagnostics(context);
    if (mlir::succeeded(mlir::parseAsmSourceFile(sources, &parsed, config, &definitions))) {
      diagnostics.release();
      if (mlir::failed(restoreForeignIr(parsed, definitions, snapshot, stock, context))) return nullptr;
      return finishModule(parsed, snapshot.source().name(), config);
    }
    if (spent > reparseBudget || diagnostics.held().empty() ||
        !learnType(diagnostics.held().front(), sources, stock, snapshot, types)) {
      diagnostics.release();
      return nullptr;
    }
    stock = StockText(snapshot, context, types);
  }
}

mlir::OwningOpRef<mlir::ModuleOp> parse(const std::shared_ptr<llvm::SourceMgr>& sources,
                                        const mlir::ParserConfig& config) {
  mlir::MLIRContext& context = *config.getContext();
  const llvm::MemoryBufferRef buffer = *sources->getMemoryBuffer(sources->getMainFileID());

  HeldDiagnostics diagnostics(context);
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::parseSourceFile<mlir::ModuleOp>(sources, config);
  diagnostics.stopHolding();
  if (!module && !mlir::isBytecode(buffer) && buffer.getBufferSize() <= SourceText::maxSize) {
    const SnapshotPtr snapshot = readSnapshot(std::make_shared<SourceText>(
        buffer.getBuffer(), sources, SourceText::Provenance{buffer.getBufferIdentifier().str()}));
    return loadForeign(*snapshot, config);
  }
  diagnostics.release();
  return module;
}

} // namespace

mlir::OwningOpRef<mlir::ModuleOp> loadModule(const std::shared_ptr<llvm::SourceMgr>& sources,
                                             const mlir::ParserConfig& config) {
  config.getContext()->allowUnregisteredDialects();
  mlir::OwningOpRef<mlir::ModuleOp> module = parse(sources, config);
  // Foreign ops that we printed in generic form, or as bytecode, still have their spelling.
  if (module)
    module->walk([&](mlir::Operation* op) {
      if (!op->getDialect() && op->hasAttr(Spelling::attributeName))
        loadForeignDialect(*config.getContext(), op->getName().getDialectNamespace());
    });
  return module;
}

mlir::OwningOpRef<mlir::ModuleOp> loadModule(llvm::StringRef text, llvm::StringRef name, mlir::MLIRContext& context) {
  const auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name), {});
  return loadModule(sources, mlir::ParserConfig(&context));
}

} // namespace irscope
