#pragma once

#include <mlir/IR/BuiltinOps.h>

#include <memory>
#include <string>

namespace irscope {

struct Verdict {
  enum class Kind : std::uint8_t {
    Same,       ///< The results are the reference's, within the tolerance.
    Unverified, ///< This IR cannot be executed, or nothing before it could.
    Failed,     ///< The results differ, or execution trapped or never ended.
  };
  Kind kind = Kind::Unverified;
  std::string message; ///< One sentence for the user: the largest error, the first difference, or why nothing ran.
};

/// Executes IR on seeded inputs and compares its results with those of the first IR that could be executed. The work
/// is done in a child process, so a trap costs only the verdict. The module is never changed.
class Verifier {
public:
  /// Executes the IR that the pipeline starts from.
  explicit Verifier(mlir::ModuleOp original);
  ~Verifier();

  /// Call with the whole module after each step, while no other thread changes it. IR that is the same as at the last
  /// call is not executed again.
  Verdict check(mlir::ModuleOp module);

private:
  struct State;
  std::unique_ptr<State> m_state;
};

} // namespace irscope
