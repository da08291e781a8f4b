#pragma once

#include "pass_runner/protocol/Job.h"

#include <mlir/IR/PatternMatch.h>
#include <mlir/Pass/PassManager.h>

namespace irscope {

/// The values of all options of a pass, as "a=1 b=2".
std::string optionsOf(const mlir::Pass& pass);

/// Fills a pass manager from a job's entries, and remembers which pass came from which.
class PipelineBuilder {
public:
  /// With a listener, `canonicalize` reports to it; it is the one stock pass that can.
  PipelineBuilder(mlir::PassManager& manager, std::string target, mlir::RewriterBase::Listener* listener)
      : m_manager(manager), m_target(std::move(target)), m_listener(listener) {}

  llvm::Error add(const JobPass& pass, std::size_t entry);

  /// Empty for the passes of a registered pipeline, which cannot be seen from outside. A marker runs before them.
  std::optional<std::size_t> entryOf(const mlir::Pass& pass) const;
  bool reportsToListener(const mlir::Pass& pass) const { return m_listening.contains(&pass); }
  static bool isMarker(const mlir::Pass& pass);

private:
  llvm::Error addPass(const JobPass& pass, std::size_t entry, mlir::OpPassManager& manager);

  mlir::PassManager& m_manager;
  std::string m_target;
  mlir::RewriterBase::Listener* m_listener;
  llvm::DenseMap<const mlir::Pass*, std::size_t> m_entries;
  llvm::DenseSet<const mlir::Pass*> m_listening;
};

} // namespace irscope
