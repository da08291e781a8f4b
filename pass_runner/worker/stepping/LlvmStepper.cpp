#include "pass_runner/worker/stepping/LlvmStepper.h"

#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ModuleSlotTracker.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Support/FormattedStream.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Target/TargetMachine.h>

namespace irscope {
namespace {

/// Prints a module after each step, and only the function where a pass changed no more than that.
class LlvmPrinter {
public:
  explicit LlvmPrinter(llvm::Module& module) : m_module(module) {}

  TextUpdate printWhole() {
    TextUpdate update{.isLlvmIr = true};
    llvm::raw_string_ostream stream(update.text);
    m_module.print(stream, nullptr);
    const llvm::StringRef text = update.text;

    m_units.clear();
    m_symbols = symbols();
    m_slots.emplace(&m_module, /*ShouldInitializeAllMetadata=*/false);
    std::size_t end = 0;
    for (const llvm::Function& function : m_module) {
      // Attribute groups and metadata get their numbers in the order in which the functions are printed.
      m_slots->getMachine();
      m_slots->incorporateFunction(function);
      m_slots->getLocalSlot(function.empty() ? static_cast<const llvm::Value*>(&function) : &function.front());
      if (function.isDeclaration()) continue;
      const std::size_t begin = text.find("\ndefine ", end == 0 ? 0 : end - 1) + 1;
      end = text.find("\n}\n", begin) + 3;
      m_units[&function] = {m_units.size(), llvm::xxh3_64bits(text.slice(begin, end))};
      update.unitBounds.insert(update.unitBounds.end(), {std::int64_t(begin), std::int64_t(end)});
    }
    m_attributeGroups = text.count("\nattributes #");
    const std::size_t lastMetadata = text.rfind("\n!");
    m_lastMetadata = -1;
    if (lastMetadata != llvm::StringRef::npos) text.drop_front(lastMetadata + 2).consumeInteger(10, m_lastMetadata);
    return update;
  }

  /// Empty if the text is what it was. A null function stands for a change anywhere.
  std::optional<TextUpdate> printChange(const llvm::Function* function) {
    const auto unit = m_units.find(function);
    if (unit == m_units.end() || symbols() != m_symbols) return printWhole();
    std::string printed;
    llvm::raw_string_ostream stream(printed);
    // Forget the numbers of this function's values, which the pass has changed.
    m_slots->incorporateFunction(function == &m_module.getFunctionList().front() ? m_module.getFunctionList().back()
                                                                                 : m_module.getFunctionList().front());
    static_cast<const llvm::Value*>(function)->print(stream, *m_slots);
    const llvm::StringRef text =
        llvm::StringRef(printed).substr(printed.starts_with("define ") ? 0 : printed.find("\ndefine ") + 1);
    if (m_units.size() < 2 || namesAnythingNew(text)) return printWhole();
    const std::uint64_t hash = llvm::xxh3_64bits(text);
    if (std::exchange(unit->second.hash, hash) == hash) return std::nullopt;
    return TextUpdate{.text = text.str(), .unit = unit->second.index, .isLlvmIr = true};
  }

private:
  struct Unit {
    std::size_t index;
    std::uint64_t hash;
  };

  /// Changes when a pass adds, removes or redeclares anything at the top level.
  llvm::hash_code symbols() const {
    llvm::hash_code hash(m_module.global_size());
    for (const llvm::Function& function : m_module)
      hash = llvm::hash_combine(hash, &function, function.getAttributes().getRawPointer());
    return hash;
  }

  /// Whether the text refers to an attribute group or to metadata that the last whole text does not define.
  bool namesAnythingNew(llvm::StringRef text) const {
    for (std::size_t at = text.find_first_of("#!"); at != llvm::StringRef::npos;
         at = text.find_first_of("#!", at + 1)) {
      std::int64_t number = 0;
      if (text.drop_front(at + 1).consumeInteger(10, number)) continue;
      if (number < 0 || number > (text[at] == '#' ? m_attributeGroups - 1 : m_lastMetadata)) return true;
    }
    return text.contains("<0x") || text.contains("<badref>");
  }

  llvm::Module& m_module;
  std::optional<llvm::ModuleSlotTracker> m_slots;
  llvm::DenseMap<const llvm::Function*, Unit> m_units;
  llvm::hash_code m_symbols{0};
  std::int64_t m_attributeGroups = 0;
  std::int64_t m_lastMetadata = -1;
};

/// The one function that a pass on this unit of IR may change, or null.
const llvm::Function* functionOf(const llvm::Any& ir) {
  if (const auto* function = llvm::any_cast<const llvm::Function*>(&ir)) return *function;
  if (const auto* loop = llvm::any_cast<const llvm::Loop*>(&ir)) return (*loop)->getHeader()->getParent();
  if (const auto* group = llvm::any_cast<const llvm::LazyCallGraph::SCC*>(&ir); group && (*group)->size() == 1)
    return &(*group)->begin()->getFunction();
  return nullptr;
}

std::string scopeOf(const llvm::Any& ir) {
  if (const auto* group = llvm::any_cast<const llvm::LazyCallGraph::SCC*>(&ir)) return (*group)->getName();
  const llvm::Function* function = functionOf(ir);
  if (!function) return "[module]";
  const auto* loop = llvm::any_cast<const llvm::Loop*>(&ir);
  return (loop ? "loop %" + (*loop)->getName().str() + " in function " : "") + function->getName().str();
}

/// Passes that only run other passes or manage analyses.
bool isPlumbing(llvm::StringRef pass) {
  return llvm::isSpecialPass(pass, {"PassManager", "PassAdaptor", "AnalysisManagerProxy", "DevirtSCCRepeatedPass",
                                    "ModuleInlinerWrapperPass", "RequireAnalysisPass", "InvalidateAnalysisPass",
                                    "RepeatedPass", "CoroConditionalWrapper", "VerifierPass"}) ||
         pass.contains("PassManager");
}

std::unique_ptr<llvm::TargetMachine> targetMachineFor(const llvm::Module& module) {
  std::string unknownTarget;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(module.getTargetTriple(), unknownTarget);
  if (!target) return nullptr;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(module.getTargetTriple(), "", "", llvm::TargetOptions(), std::nullopt));
}

/// The entries from `first` on that share their outermost anchor, as text. Moves `first` past them.
std::string takeGroup(llvm::ArrayRef<JobPass> passes, std::size_t& first) {
  const llvm::ArrayRef<std::string> outermost = llvm::ArrayRef(passes[first].anchors).take_front();
  const auto isInGroup = [&](const JobPass& pass) { return llvm::ArrayRef(pass.anchors).take_front() == outermost; };
  const llvm::ArrayRef<JobPass> group =
      outermost.empty() ? passes.slice(first, 1) : passes.drop_front(first).take_while(isInGroup);
  first += group.size();
  return listTextOf(group);
}

class Stepper {
public:
  Stepper(llvm::Module& module, ClientLink& link)
      : m_module(module), m_link(link), m_printer(module), m_machine(targetMachineFor(module)),
        m_builder(m_machine.get(), tuning(), std::nullopt, &m_callbacks) {
    if (m_machine && module.getDataLayoutStr().empty()) module.setDataLayout(m_machine->createDataLayout());
    m_optNone.registerCallbacks(m_callbacks);
    m_callbacks.registerShouldRunOptionalPassCallback([this](llvm::StringRef pass, llvm::Any ir) {
      if (isPlumbing(pass) || m_running || !m_link.skipsNextPass()) return true;
      begin(pass, ir);
      end(pass, llvm::PreservedAnalyses::all());
      return false;
    });
    m_callbacks.registerBeforeNonSkippedPassCallback([this](llvm::StringRef pass, llvm::Any ir) { begin(pass, ir); });
    m_callbacks.registerAfterPassCallback(
        [this](llvm::StringRef pass, llvm::Any, const llvm::PreservedAnalyses& kept) { end(pass, kept); });
    m_callbacks.registerAfterPassInvalidatedCallback(
        [this](llvm::StringRef pass, const llvm::PreservedAnalyses& kept) { end(pass, kept); });
    m_builder.registerModuleAnalyses(m_moduleAnalyses);
    m_builder.registerCGSCCAnalyses(m_groupAnalyses);
    m_builder.registerFunctionAnalyses(m_functionAnalyses);
    m_builder.registerLoopAnalyses(m_loopAnalyses);
    m_builder.crossRegisterProxies(m_loopAnalyses, m_functionAnalyses, m_groupAnalyses, m_moduleAnalyses);
  }

  bool run(std::size_t endEntry) {
    const llvm::ArrayRef<JobPass> passes = llvm::ArrayRef(m_link.job().passes).take_front(endEntry);
    std::vector<std::pair<std::size_t, llvm::ModulePassManager>> groups;
    for (auto next = static_cast<std::size_t>(m_link.job().resume.firstEntry); next < passes.size();) {
      auto& [entry, manager] = groups.emplace_back(next, llvm::ModulePassManager());
      if (llvm::Error error = m_builder.parsePassPipeline(manager, takeGroup(passes, next))) {
        m_link.sendRefusal("the input is LLVM IR, and LLVM says: " + llvm::toString(std::move(error)), entry);
        return false;
      }
    }
    sendInputIfOwed();
    for (auto& [entry, manager] : groups) {
      m_entry = entry;
      manager.run(m_module, m_moduleAnalyses);
    }
    sendInputIfOwed();
    return true;
  }

private:
  /// What `opt` uses.
  static llvm::PipelineTuningOptions tuning() {
    llvm::PipelineTuningOptions options;
    options.LoopUnrolling = true;
    return options;
  }

  void sendInputIfOwed() {
    if (m_hasPrinted || m_link.step() < m_link.job().silentSteps) return;
    m_hasPrinted = true;
    m_link.sendInput(m_link.job().watch == Watch::Text ? std::optional(m_printer.printWhole()) : std::nullopt);
  }

  void begin(llvm::StringRef pass, const llvm::Any& ir) {
    if (isPlumbing(pass) || m_running++ > 0) return;
    sendInputIfOwed();
    m_function = functionOf(ir);
    m_link.beginStep({.pass = pass.str(),
                      .argument = m_callbacks.getPassNameForClassName(pass).str(),
                      .scope = scopeOf(ir),
                      .entry = m_entry,
                      .isNested = !llvm::any_cast<const llvm::Module*>(&ir)});
    m_link.startClock();
  }

  void end(llvm::StringRef pass, const llvm::PreservedAnalyses& kept) {
    if (isPlumbing(pass) || --m_running > 0) return;
    m_link.stopClock();
    PassEnd end{.changed = !kept.areAllPreserved()};
    if (end.changed && m_link.watch() == Watch::Text) {
      end.text = m_printer.printChange(m_function);
      end.changed = end.text.has_value();
    }
    m_link.endStep(std::move(end));
  }

  llvm::Module& m_module;
  ClientLink& m_link;
  LlvmPrinter m_printer;
  std::unique_ptr<llvm::TargetMachine> m_machine;
  llvm::PassInstrumentationCallbacks m_callbacks;
  llvm::OptNoneInstrumentation m_optNone{/*DebugLogging=*/false};
  llvm::PassBuilder m_builder;
  llvm::LoopAnalysisManager m_loopAnalyses;
  llvm::FunctionAnalysisManager m_functionAnalyses;
  llvm::CGSCCAnalysisManager m_groupAnalyses;
  llvm::ModuleAnalysisManager m_moduleAnalyses;

  bool m_hasPrinted = false;
  std::size_t m_entry = 0;
  int m_running = 0; ///< Above 1 inside a pass that runs others.
  const llvm::Function* m_function = nullptr;
};

/// Relays diagnostics, and the remarks of the passes that users ask "why not?" about.
struct RemarkRelay : llvm::DiagnosticHandler {
  explicit RemarkRelay(ClientLink& link) : link(link) {}

  bool isPassedOptRemarkEnabled(llvm::StringRef pass) const override { return pass == "loop-vectorize"; }
  bool isMissedOptRemarkEnabled(llvm::StringRef pass) const override { return pass == "loop-vectorize"; }
  bool isAnyRemarkEnabled() const override { return true; }
  bool handleDiagnostics(const llvm::DiagnosticInfo& diagnostic) override {
    WorkerDiagnostic relayed{.severity = llvm::LLVMContext::getDiagnosticMessagePrefix(diagnostic.getSeverity())};
    if (const auto* remark = llvm::dyn_cast<llvm::DiagnosticInfoOptimizationBase>(&diagnostic)) {
      if (!remark->isEnabled()) return true;
      relayed.message = remark->getMsg();
    } else {
      llvm::raw_string_ostream stream(relayed.message);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
    }
    link.sendDiagnostic(relayed);
    return true;
  }

  ClientLink& link;
};

} // namespace

std::unique_ptr<llvm::Module> loadLlvmModule(llvm::StringRef text, llvm::LLVMContext& context, ClientLink& link) {
  context.setDiagnosticHandler(std::make_unique<RemarkRelay>(link));
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseAssembly({text, link.job().inputName}, problem, context);
  std::string complaints;
  llvm::raw_string_ostream stream(complaints);
  if (module && !llvm::verifyModule(*module, &stream)) return module;

  if (module)
    link.sendDiagnostic({.severity = "error", .message = complaints});
  else
    link.sendDiagnostic({.severity = "error",
                         .message = problem.getMessage().str(),
                         .row = static_cast<unsigned>(problem.getLineNo()),
                         .column = static_cast<unsigned>(problem.getColumnNo() + 1)});
  link.sendRefusal("LLVM does not accept the input");
  return nullptr;
}

bool stepLlvmPasses(llvm::Module& module, std::size_t endEntry, ClientLink& link) {
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  return Stepper(module, link).run(endEntry);
}

void listLlvmPasses() {
  llvm::PassBuilder().printPassNames(llvm::outs());
  llvm::outs() << "Module passes:\n  " << importLlvmPass << "\n";
}

} // namespace irscope
