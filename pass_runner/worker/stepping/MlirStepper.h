#pragma once

#include "pass_runner/worker/stepping/ClientLink.h"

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

/// Runs the job's passes from `firstEntry` on, in one pass manager as mlir-opt would, a step at a time. Returns
/// whether all of them succeeded. With `withLocations`, the text of each step shows locations.
bool stepMlirPasses(mlir::ModuleOp module, std::size_t firstEntry, bool withLocations, ClientLink& link,
                    DiagnosticRelay& diagnostics);

} // namespace irscope
