#pragma once

#include "pass_runner/worker/stepping/ClientLink.h"

#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinOps.h>

namespace irscope {

/// Sends a context's diagnostics to the client for as long as it lives, and remembers where they point.
class DiagnosticRelay {
public:
  DiagnosticRelay(mlir::MLIRContext& context, ClientLink& link);

  /// The locations of those sent since the last call.
  std::vector<mlir::Location> takeLocations() { return std::exchange(m_locations, {}); }
  void mute() { m_isMuted = true; }

private:
  void relay(mlir::Diagnostic& diagnostic);

  ClientLink& m_link;
  mlir::ScopedDiagnosticHandler m_handler;
  std::vector<mlir::Location> m_locations;
  bool m_isMuted = false;
};

/// Runs the job's passes from `firstEntry` on, in one pass manager as mlir-opt would, a step at a time, and sends the
/// result with the `resources` that no dialect claimed. With `withLocations`, the text of each step shows locations.
void stepMlirPasses(mlir::ModuleOp module, mlir::FallbackAsmResourceMap& resources, std::size_t firstEntry,
                    bool withLocations, ClientLink& link, DiagnosticRelay& diagnostics);

} // namespace irscope
