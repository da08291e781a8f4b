#include "pass_runner/worker/stepping/MlirStepper.h"

#include "pass_runner/worker/stepping/ModulePrinter.h"
#include "pass_runner/worker/stepping/OriginTags.h"
#include "pass_runner/worker/stepping/PipelineBuilder.h"
#include "pass_runner/worker/stepping/RewriteRecorder.h"

#include <llvm/Support/SaveAndRestore.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Rewrite/PatternApplicator.h>

namespace irscope {
namespace {

llvm::StringRef nameOf(mlir::DiagnosticSeverity severity) {
  switch (severity) {
  case mlir::DiagnosticSeverity::Error: return "error";
  case mlir::DiagnosticSeverity::Warning: return "warning";
  case mlir::DiagnosticSeverity::Remark: return "remark";
  case mlir::DiagnosticSeverity::Note: return "note";
  }
  llvm_unreachable("unknown severity");
}

/// The pass that MLIR inserts to run a nested pipeline on each op.
bool isAdaptor(const mlir::Pass& pass) { return pass.getName().ends_with("OpToOpPassAdaptor"); }

/// Watches one run of a pass manager. A step begins in the action handler, which can hold a pass back or skip it, and
/// ends in the instrumentation, which knows whether the pass and the verifier succeeded.
class Stepper {
public:
  Stepper(mlir::ModuleOp module, bool withLocations, ClientLink& link, DiagnosticRelay& diagnostics)
      : m_module(module), m_link(link), m_diagnostics(diagnostics), m_printer(module, withLocations, link.weights()),
        m_recorder(link.channel(), module, withLocations), m_toBypass(link.job().resume),
        m_manager(module->getName(), mlir::PassManager::Nesting::Implicit),
        m_builder(m_manager, link.job().target, link.job().watch == Watch::Rewrites ? &m_recorder : nullptr) {}

  void run(std::size_t firstEntry, mlir::FallbackAsmResourceMap& resources);

private:
  struct Instrumentation : mlir::PassInstrumentation {
    explicit Instrumentation(Stepper& stepper) : stepper(stepper) {}
    void runAfterPass(mlir::Pass* pass, mlir::Operation* op) override { stepper.endStep(*pass, op, false); }
    void runAfterPassFailed(mlir::Pass* pass, mlir::Operation* op) override { stepper.endStep(*pass, op, true); }
    Stepper& stepper;
  };
  /// A skipped rewrite would only be made in the driver's next sweep, so the pattern is kept off that op for good.
  using Banned = std::tuple<mlir::Operation*, mlir::Location, std::string>;

  void handle(llvm::function_ref<void()> transform, const mlir::tracing::Action& action);
  void handlePass(llvm::function_ref<void()> runPass, const mlir::Pass& pass, mlir::Operation* op);
  void handlePattern(llvm::function_ref<void()> apply, const mlir::tracing::Action& action);
  bool bypasses(mlir::Operation* op);
  void sendInputIfOwed();
  void endStep(const mlir::Pass& pass, mlir::Operation* op, bool failed);
  std::vector<std::int64_t> pinDiagnostics(mlir::Operation* scope);

  mlir::ModuleOp m_module;
  ClientLink& m_link;
  DiagnosticRelay& m_diagnostics;
  ModulePrinter m_printer;
  RewriteRecorder m_recorder;
  ResumePoint m_toBypass;
  mlir::PassManager m_manager;
  PipelineBuilder m_builder;

  bool m_hasPrinted = false;
  bool m_hasFailedStep = false;
  std::size_t m_markedEntry = 0;
  const mlir::Pass* m_running = nullptr;
  mlir::Operation* m_fingerprinted = nullptr;
  std::optional<mlir::OperationFingerPrint> m_fingerprint; ///< Of that op, when it was last looked at.
  std::optional<OriginTags> m_tags;
  std::int64_t m_attempts = 0;
  std::vector<Banned> m_banned;
};

void Stepper::run(std::size_t firstEntry, mlir::FallbackAsmResourceMap& resources) {
  const std::vector<JobPass>& passes = m_link.job().passes;
  for (std::size_t entry = firstEntry; entry < passes.size(); ++entry) {
    if (llvm::Error error = m_builder.add(passes[entry], entry))
      return m_link.sendRefusal(llvm::toString(std::move(error)), entry);
  }
  m_manager.addInstrumentation(std::make_unique<Instrumentation>(*this));
  m_module.getContext()->registerActionHandler(
      [this](llvm::function_ref<void()> transform, const mlir::tracing::Action& action) { handle(transform, action); });

  sendInputIfOwed();
  const bool succeeded = mlir::succeeded(m_manager.run(m_module));
  m_module.getContext()->registerActionHandler(nullptr);
  if (succeeded)
    m_link.sendResult(m_printer.printResult(resources));
  else if (!m_hasFailedStep)
    m_link.sendRefusal("the pipeline cannot run on this IR");
}

void Stepper::handle(llvm::function_ref<void()> transform, const mlir::tracing::Action& action) {
  // Tags are compared because libMLIR does not export the type ids of all its actions.
  if (action.getTag() == mlir::ApplyPatternAction::tag) return handlePattern(transform, action);
  if (const auto* execution = llvm::dyn_cast<mlir::PassExecutionAction>(&action))
    return handlePass(transform, execution->getPass(), execution->getOp());
  if (action.getTag() == "apply-conversion") m_recorder.noteConversion();
  transform();
}

void Stepper::handlePass(llvm::function_ref<void()> runPass, const mlir::Pass& pass, mlir::Operation* op) {
  if (PipelineBuilder::isMarker(pass)) m_markedEntry = *m_builder.entryOf(pass);
  if (isAdaptor(pass) || PipelineBuilder::isMarker(pass)) return runPass();
  if (m_running) return m_recorder.isRecording() ? m_recorder.runNestedPass(pass, op, runPass) : runPass();
  if (bypasses(op)) return;

  sendInputIfOwed();
  m_running = &pass;
  m_attempts = 0;
  m_banned.clear();
  const PassStart start{.pass = pass.getName().str(),
                        .argument = pass.getArgument().str(),
                        .options = optionsOf(pass),
                        .scope = describeOp(op),
                        .entry = m_builder.entryOf(pass).value_or(m_markedEntry),
                        .isNested = op != m_module};
  m_link.beginStep(start, [&](const Message& question) {
    m_recorder.answer(question, op, m_builder.reportsToListener(pass), [&] {
      m_diagnostics.mute();
      runPass();
    });
  });

  if (m_link.watch() == Watch::Lineage) m_tags.emplace(m_printer.shownOps(op));
  if (std::exchange(m_fingerprinted, op) != op || m_tags) m_fingerprint.emplace(op);
  m_link.startClock();
  if (!m_link.skips(Skip::wholePass)) runPass();
  m_link.stopClock();
}

void Stepper::handlePattern(llvm::function_ref<void()> apply, const mlir::tracing::Action& action) {
  const std::int64_t attempt = m_attempts++;
  mlir::Operation* root = rootOf(action);
  if (m_link.skips(attempt)) m_banned.emplace_back(root, root->getLoc(), patternName(action));
  const auto isBanned = [&](const Banned& banned) {
    return std::get<0>(banned) == root && banned == Banned(root, root->getLoc(), patternName(action));
  };
  if (llvm::any_of(m_banned, isBanned)) return;
  if (m_recorder.isRecording()) return m_recorder.attemptPattern(action, attempt, apply);
  apply();
}

bool Stepper::bypasses(mlir::Operation* op) {
  const bool onModule = op == m_module;
  if (m_toBypass.modulePasses > 0) {
    m_toBypass.modulePasses -= onModule ? 1 : 0;
    return true;
  }
  if (onModule) m_toBypass.nestedPasses = 0;
  return m_toBypass.nestedPasses-- > 0;
}

void Stepper::sendInputIfOwed() {
  if (m_hasPrinted || m_link.step() < m_link.job().silentSteps) return;
  m_hasPrinted = true;
  const Watch watch = m_link.job().watch;
  std::optional<TextUpdate> text;
  if (watch == Watch::Text || watch == Watch::Lineage) text = m_printer.printWhole(/*isVerified=*/true);
  if (watch != Watch::Text) text.reset();
  m_link.sendInput(text);
}

void Stepper::endStep(const mlir::Pass& pass, mlir::Operation* op, bool failed) {
  if (&pass != m_running) return;
  m_running = nullptr;
  m_hasFailedStep |= failed;
  const mlir::OperationFingerPrint now(op);
  PassEnd end{.changed = std::exchange(m_fingerprint, now) != now, .failed = failed};

  if (m_link.watch() == Watch::Text) {
    if (end.changed) end.text = failed ? m_printer.printWhole(/*isVerified=*/false) : m_printer.printChange(op);
    end.details = llvm::json::Object{{"pins", pinDiagnostics(op)}, {"opsAfter", m_printer.shownCount()}};
  } else if (m_link.watch() == Watch::Lineage && !failed) {
    if (end.changed) m_printer.printChange(op);
    const std::vector<mlir::Operation*> after = m_printer.shownOps(op);
    end.details = llvm::json::Object{{"first", m_printer.firstShown(op)},
                                     {"countBefore", m_tags->size()},
                                     {"countAfter", after.size()},
                                     {"opsAfter", m_printer.shownCount()},
                                     {"links", end.changed ? m_tags->linksTo(after) : std::vector<std::int64_t>()}};
  }
  m_diagnostics.takeLocations();
  m_link.endStep(std::move(end));
}

/// For each diagnostic of the step, the position of the first op that now has its location, or -1.
std::vector<std::int64_t> Stepper::pinDiagnostics(mlir::Operation* scope) {
  const std::vector<mlir::Location> locations = m_diagnostics.takeLocations();
  if (locations.empty()) return {};
  llvm::DenseMap<mlir::Location, std::int64_t> positions;
  auto position = static_cast<std::int64_t>(m_printer.firstShown(scope));
  for (mlir::Operation* op : m_printer.shownOps(scope)) positions.try_emplace(op->getLoc(), position++);
  positions.erase(mlir::UnknownLoc::get(scope->getContext()));

  std::vector<std::int64_t> pins;
  for (const mlir::Location location : locations) pins.push_back(positions.lookup_or(location, -1));
  return pins;
}

} // namespace

DiagnosticRelay::DiagnosticRelay(mlir::MLIRContext& context, ClientLink& link)
    : m_link(link), m_handler(&context, [this](mlir::Diagnostic& diagnostic) {
        relay(diagnostic);
        for (mlir::Diagnostic& note : diagnostic.getNotes()) relay(note);
      }) {}

void DiagnosticRelay::relay(mlir::Diagnostic& diagnostic) {
  if (m_isMuted) return;
  const mlir::Location location = diagnostic.getLocation();
  WorkerDiagnostic relayed{.severity = nameOf(diagnostic.getSeverity()), .message = diagnostic.str()};
  const auto file = location->findInstanceOf<mlir::FileLineColLoc>();
  if (file && file.getFilename() == m_link.job().inputName) {
    relayed.row = file.getLine();
    relayed.column = file.getColumn();
  } else if (file) {
    relayed.place = llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(), file.getLine(), file.getColumn());
  } else if (const auto name = location->findInstanceOf<mlir::NameLoc>()) {
    relayed.place = name.getName().str();
  }
  m_locations.push_back(location);
  m_link.sendDiagnostic(relayed);
}

void stepMlirPasses(mlir::ModuleOp module, mlir::FallbackAsmResourceMap& resources, std::size_t firstEntry,
                    bool withLocations, ClientLink& link, DiagnosticRelay& diagnostics) {
  Stepper(module, withLocations, link, diagnostics).run(firstEntry, resources);
}

} // namespace irscope
