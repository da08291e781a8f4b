#pragma once

#include "pass_runner/protocol/Channel.h"

#include <mlir/IR/Action.h>
#include <mlir/IR/PatternMatch.h>

namespace mlir {
class Pass;
}

namespace irscope {

/// The name of the pattern in an `apply-pattern` action.
std::string patternName(const mlir::tracing::Action& action);
/// The op that an action is about, or null.
mlir::Operation* rootOf(const mlir::tracing::Action& action);
/// "func.func @main".
std::string describeOp(mlir::Operation* op);

/// Follows one pass rewrite by rewrite, in a process forked for the purpose, to answer one question: which rewrites
/// there are ("rewrites"), or what the IR is after one of them ("print"). Printing only on demand keeps a pass of
/// many rewrites linear. Each rewrite ends at a numbered point, and every fork counts the same points.
class RewriteRecorder : public mlir::RewriterBase::Listener {
public:
  RewriteRecorder(Channel channel, mlir::Operation* module, bool withLocations)
      : m_channel(channel), m_module(module), m_withLocations(withLocations) {}

  /// Runs the pass in a child process that answers the question, and waits for it. If `isListening`, the pass reports
  /// to this listener; otherwise a rewrite is recognised by the change around its op.
  void answer(const Message& question, mlir::Operation* scope, bool isListening, llvm::function_ref<void()> runPass);
  /// True in that child.
  bool isRecording() const { return m_scope != nullptr; }

  void attemptPattern(const mlir::tracing::Action& action, std::int64_t attempt, llvm::function_ref<void()> apply);
  void runNestedPass(const mlir::Pass& pass, mlir::Operation* op, llvm::function_ref<void()> run);
  void noteConversion() { m_converts = true; }

private:
  struct Rewrite {
    std::string name;
    std::string op;
    std::string argument;
    std::int64_t attempt = -1;
    std::optional<bool> changed = true;
    mlir::Operation* erasedFrom = nullptr;
  };
  struct Held {
    llvm::json::Object fields;
    mlir::Operation* erasedFrom;
  };

  void notifyPatternEnd(const mlir::Pattern& pattern, mlir::LogicalResult status) override;
  void notifyMatchFailure(mlir::Location location, llvm::function_ref<void(mlir::Diagnostic&)> explain) override;
  void notifyOperationReplaced(mlir::Operation* op, mlir::ValueRange replacement) override;
  void notifyOperationErased(mlir::Operation* op) override;
  void notifyOperationModified(mlir::Operation* op) override;
  using Listener::notifyOperationReplaced;

  bool isLastPoint() const { return m_printAt == m_points + 1; }
  void record(Rewrite rewrite);
  void sendHeld();
  [[noreturn]] void printAndExit();

  Channel m_channel;
  mlir::Operation* m_module;
  bool m_withLocations;

  mlir::Operation* m_scope = nullptr;
  bool m_isListening = false;
  std::optional<std::int64_t> m_printAt;
  bool m_printsGeneric = false;
  std::int64_t m_points = 0;
  int m_patternDepth = 0;
  int m_passDepth = 0;
  bool m_converts = false;
  bool m_matched = false;
  std::string m_reason;
  mlir::Operation* m_folded = nullptr;
  llvm::json::Array m_misses; ///< Since the last rewrite.
  std::int64_t m_missCount = 0;
  std::vector<Held> m_held; ///< Erasures, which are no steps of their own if their parent goes next.
};

} // namespace irscope
