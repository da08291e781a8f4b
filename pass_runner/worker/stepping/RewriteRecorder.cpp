#include "pass_runner/worker/stepping/RewriteRecorder.h"

#include <llvm/Support/SaveAndRestore.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Pass/Pass.h>

#include <sys/wait.h>

namespace irscope {
namespace {

/// A pass that never converges must not fill the memory.
constexpr std::int64_t maxRewrites = 200'000;
constexpr std::size_t maxMissesPerRewrite = 40;

/// The surroundings of an op, for telling whether a pattern did anything: MLIR does not say. A pattern that matches
/// must change or erase its op, so the op and the blocks around it suffice. The pattern may free any of these, so
/// they are only ever reached from the scope down.
class Surroundings {
public:
  Surroundings(mlir::Operation* scope, mlir::Operation* root) : m_scope(scope) {
    for (; root && root != scope; root = root->getParentOp()) m_path.emplace_back(root->getBlock(), root);
  }

  std::pair<llvm::hash_code, std::optional<mlir::OperationFingerPrint>> state() const {
    llvm::hash_code hash(0);
    mlir::Operation* outer = m_scope;
    for (const auto [block, op] : llvm::reverse(m_path)) {
      if (!holds(outer, block)) return {hash, std::nullopt};
      bool found = false;
      for (mlir::Operation& sibling : *block) {
        hash = llvm::hash_combine(hash, &sibling);
        found |= &sibling == op;
      }
      if (!found) return {hash, std::nullopt};
      outer = op;
    }
    for (mlir::Operation* user : outer->getUsers()) hash = llvm::hash_combine(hash, user);
    return {llvm::hash_combine(hash, outer->getName()), mlir::OperationFingerPrint(outer)};
  }

private:
  static bool holds(mlir::Operation* op, mlir::Block* block) {
    return llvm::any_of(op->getRegions(), [&](mlir::Region& region) {
      return llvm::is_contained(llvm::make_pointer_range(region), block);
    });
  }

  mlir::Operation* m_scope;
  llvm::SmallVector<std::pair<mlir::Block*, mlir::Operation*>> m_path; ///< From the op outwards.
};

} // namespace

std::string patternName(const mlir::tracing::Action& action) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  action.print(stream);
  std::string name = llvm::StringRef(text).split("pattern: ").second.str();
  for (const std::string_view noise : {"(anonymous namespace)::", "{anonymous}::", "mlir::"})
    for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise, at))
      name.erase(at, noise.size());
  return name.empty() ? "Unnamed pattern" : name;
}

mlir::Operation* rootOf(const mlir::tracing::Action& action) {
  const llvm::ArrayRef<mlir::IRUnit> units = action.getContextIRUnits();
  return units.empty() ? nullptr : llvm::dyn_cast_if_present<mlir::Operation*>(units.front());
}

std::string describeOp(mlir::Operation* op) {
  const std::string name = op->getName().getStringRef().str();
  const auto symbol = op->getAttrOfType<mlir::StringAttr>(mlir::SymbolTable::getSymbolAttrName());
  return symbol ? name + " @" + symbol.str() : name;
}

void RewriteRecorder::answer(const Message& question, mlir::Operation* scope, bool isListening,
                             llvm::function_ref<void()> runPass) {
  const pid_t child = fork();
  if (child != 0) {
    if (child > 0) llvm::sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
    m_channel.send("answered");
    return;
  }

  m_scope = scope;
  m_isListening = isListening;
  m_printAt = question.kind == "print" ? std::optional<std::int64_t>(question.number("point")) : std::nullopt;
  m_printsGeneric = question.flag("generic");
  if (m_printAt == 0) printAndExit();
  runPass();
  // Moving constants, merging blocks and committing a conversion are reported to nobody.
  record({.name = "End of pass", .op = describeOp(scope), .changed = std::nullopt});
  std::_Exit(EXIT_SUCCESS);
}

void RewriteRecorder::attemptPattern(const mlir::tracing::Action& action, std::int64_t attempt,
                                     llvm::function_ref<void()> apply) {
  mlir::Operation* root = rootOf(action);
  const std::string op = describeOp(root);
  const llvm::SaveAndRestore inPattern(m_patternDepth, m_patternDepth + 1);
  m_reason.clear();
  if (m_isListening) {
    apply();
  } else {
    const Surroundings surroundings(m_scope, root);
    const auto before = surroundings.state();
    apply();
    m_matched = surroundings.state() != before;
  }

  if (m_matched) return record({.name = patternName(action), .op = op, .attempt = attempt});
  ++m_missCount;
  if (!m_printAt && m_misses.size() < maxMissesPerRewrite)
    m_misses.push_back(jsonText(patternName(action) + " on " + op + (m_reason.empty() ? "" : ": " + m_reason)));
}

void RewriteRecorder::runNestedPass(const mlir::Pass& pass, mlir::Operation* op, llvm::function_ref<void()> run) {
  const mlir::OperationFingerPrint before(op);
  {
    const llvm::SaveAndRestore inPass(m_passDepth, m_passDepth + 1);
    run();
  }
  record({.name = pass.getName().str(),
          .op = describeOp(op),
          .argument = pass.getArgument().str(),
          .changed = mlir::OperationFingerPrint(op) != before});
}

void RewriteRecorder::notifyPatternEnd(const mlir::Pattern&, mlir::LogicalResult status) {
  m_matched = mlir::succeeded(status);
}

void RewriteRecorder::notifyMatchFailure(mlir::Location location, llvm::function_ref<void(mlir::Diagnostic&)> explain) {
  if (!isRecording() || m_printAt) return;
  mlir::Diagnostic reason(location, mlir::DiagnosticSeverity::Remark);
  explain(reason);
  m_reason = reason.str();
}

void RewriteRecorder::notifyOperationReplaced(mlir::Operation* op, mlir::ValueRange) {
  if (isRecording() && m_patternDepth == 0) m_folded = op;
}

void RewriteRecorder::notifyOperationErased(mlir::Operation* op) {
  if (!isRecording() || m_patternDepth > 0 || (m_folded && m_folded != op)) return;
  const bool wasFolded = std::exchange(m_folded, nullptr) != nullptr;
  while (!m_held.empty() && m_held.back().erasedFrom == op) m_held.pop_back();
  if (isLastPoint()) {
    // No notice follows the erasure, and this process is about to end, so do it here.
    op->dropAllUses();
    op->erase();
    printAndExit();
  }
  record({.name = wasFolded ? "Fold" : "Erase unused op", .op = describeOp(op), .erasedFrom = op->getParentOp()});
}

void RewriteRecorder::notifyOperationModified(mlir::Operation* op) {
  if (isRecording() && m_patternDepth == 0 && !m_folded) record({.name = "Fold in place", .op = describeOp(op)});
}

void RewriteRecorder::record(Rewrite rewrite) {
  if (isLastPoint()) printAndExit();
  ++m_points;
  if (m_printAt) return;

  m_held.push_back({llvm::json::Object{{"name", jsonText(rewrite.name)},
                                       {"op", jsonText(rewrite.op)},
                                       {"argument", jsonText(rewrite.argument)},
                                       {"attempt", rewrite.attempt},
                                       {"changed", rewrite.changed},
                                       {"point", m_points},
                                       {"depth", m_passDepth + 1},
                                       {"converts", m_converts},
                                       {"misses", std::exchange(m_misses, {})},
                                       {"missCount", std::exchange(m_missCount, 0)}},
                    rewrite.erasedFrom});
  if (!rewrite.erasedFrom || m_points >= maxRewrites) sendHeld();
  if (m_points >= maxRewrites) std::_Exit(EXIT_FAILURE);
}

void RewriteRecorder::sendHeld() {
  for (Held& held : std::exchange(m_held, {})) m_channel.send("rewrite", std::move(held.fields));
}

void RewriteRecorder::printAndExit() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  m_module->print(stream, mlir::OpPrintingFlags().enableDebugInfo(m_withLocations).printGenericOpForm(m_printsGeneric));
  m_channel.send("text", {}, text);
  std::_Exit(EXIT_SUCCESS);
}

} // namespace irscope
